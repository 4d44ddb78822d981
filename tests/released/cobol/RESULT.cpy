       01 RESULT.
           05 M    PIC 9(3).
           05 FLAG PIC X.
