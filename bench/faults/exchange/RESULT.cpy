       01  RESULT-RECORD.
           05  OUTCOME                 PIC X.
           05  CONVERTED               PIC S9(13)V99.
           05  EACH-PART               PIC S9(13)V99.
           05  LAST-PART               PIC S9(13)V99.
