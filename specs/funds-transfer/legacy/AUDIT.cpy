       01  AUDIT.
           05  AUD-PAYER           PIC X(6).
           05  AUD-PAYEE           PIC X(6).
           05  AUD-AMOUNT          PIC 9(9)V99.
