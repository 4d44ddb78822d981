       01  GIVEN-RECORD.
           05  ORDER-ITEM              PIC 9(8).
           05  QUANTITY                PIC 9(5).
