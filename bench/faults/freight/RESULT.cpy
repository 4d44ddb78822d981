       01  RESULT-RECORD.
           05  OUTCOME                 PIC X.
           05  PRICE                   PIC 9(9)V99.
           05  COVER                   PIC 9(7)V99.
