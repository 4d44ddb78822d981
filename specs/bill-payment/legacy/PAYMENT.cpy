       01  PAYMENT-RECORD.
           05  PAYER-ID                PIC 9(11).
           05  OUTCOME                 PIC X.
               88  PAID                VALUE 'P'.
               88  NOTHING-DUE         VALUE 'N'.
               88  REFUSED             VALUE 'R'.
           05  AMOUNT                  PIC S9(09)V99.
           05  BALANCE-AFTER           PIC S9(10)V99.
