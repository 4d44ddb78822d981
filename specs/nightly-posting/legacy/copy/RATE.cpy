       01  RATE.
           05  RATE-KIND        PIC X.
           05  RATE-PERCENT     PIC 9(3)V99 COMP-3.
