       01  TXN.
           05  TXN-ID           PIC 9(8).
           05  TXN-ACCT         PIC 9(6).
           05  TXN-KIND         PIC X.
           05  TXN-AMOUNT       PIC S9(7)V99 COMP-3.
