       01 GIVEN.
           05 KIND PIC X.
           05 N    PIC 9(5).
