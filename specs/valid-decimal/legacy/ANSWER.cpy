       01  ANSWER-RECORD.
           05  IS-VALID                PIC X.
