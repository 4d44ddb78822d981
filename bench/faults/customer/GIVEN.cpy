       01  GIVEN-RECORD.
           05  SURNAME                 PIC X(20).
           05  POSTCODE                PIC X(5).
           05  ACCOUNT-NUMBER          PIC 9(10).
           05  POINTS                  PIC 9(7).
           05  YEARS                   PIC 99.
