       01  GIVEN-RECORD.
           05  AMOUNT                  PIC S9(11)V99.
           05  RATE                    PIC 9(3)V9(6).
           05  CURRENCY-CODE           PIC X(3).
           05  PARTS                   PIC 99.
