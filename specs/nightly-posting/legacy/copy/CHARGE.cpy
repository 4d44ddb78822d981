       01  CHARGE.
           05  CHG-DATE         PIC X(8).
           05  CHG-ACCT         PIC 9(6).
           05  CHG-KIND         PIC X.
           05  CHG-AMOUNT       PIC S9(7)V99 COMP-3.
