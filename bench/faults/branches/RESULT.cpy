       01  RESULT-RECORD.
           05  LINE-KIND               PIC X.
           05  LINE-BRANCH             PIC 9(4).
           05  LINE-COUNT              PIC 9(7).
           05  LINE-TOTAL              PIC S9(13)V99.
           05  LINE-LARGEST            PIC 9(7)V99.
