       01  ACCOUNT.
           05  ACCT-ID             PIC X(6).
           05  ACCT-BALANCE        PIC S9(9)V99 COMP-3.
