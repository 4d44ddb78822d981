       01  GIVEN-RECORD.
           05  INVOICE-DATE            PIC 9(8).
           05  TERM-MONTHS             PIC 99.
           05  CARD-YEAR               PIC 99.
