       01  RESULT-RECORD.
           05  OUTCOME                 PIC X.
           05  DUE-YEAR                PIC 9(5).
           05  DUE-MONTH               PIC 99.
           05  DUE-DAY                 PIC 99.
           05  FULL-CARD-YEAR          PIC 9(4).
