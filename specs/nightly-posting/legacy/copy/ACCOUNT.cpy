       01  ACCOUNT.
           05  ACCT-ID          PIC 9(6).
           05  ACCT-NAME        PIC X(23).
           05  ACCT-STATUS      PIC X.
               88  ACCT-CLOSED  VALUE 'C'.
           05  ACCT-LIMIT       PIC S9(7)V99 COMP-3.
           05  ACCT-BALANCE     PIC S9(7)V99 COMP-3.
