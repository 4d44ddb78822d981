       01  KEYED-RECORD.
           05  KEYED-ID            PIC 9(6).
           05  KEYED-AMOUNT        PIC 9(12)V99.
           05  KEYED-NOTE          PIC X(80).
