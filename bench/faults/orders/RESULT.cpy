       01  RESULT-RECORD.
           05  FILLED-ITEM             PIC 9(8).
           05  OUTCOME                 PIC X.
           05  CHARGE                  PIC 9(11)V99.
