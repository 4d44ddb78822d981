       01  ORDER-RECORD.
           05  CUSTOMER            PIC 9(6).
           05  QUANTITY            PIC 9(3).
           05  UNIT-PRICE          PIC 9(3)V99.
