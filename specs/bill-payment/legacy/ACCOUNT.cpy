       01  ACCOUNT-RECORD.
           05  ACCT-ID                 PIC 9(11).
           05  BALANCE                 PIC S9(10)V99.
