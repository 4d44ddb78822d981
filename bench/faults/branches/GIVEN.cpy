       01  GIVEN-RECORD.
           05  BRANCH                  PIC 9(4).
           05  KIND                    PIC X.
               88  REFUND              VALUE 'R'.
               88  VOIDED              VALUE 'V'.
           05  AMOUNT                  PIC 9(7)V99.
