       01  BUCKET.
           05  BKT-ACCT         PIC 9(6).
           05  BKT-KIND         PIC X.
           05  BKT-BALANCE      PIC S9(7)V99 COMP-3.
