       01  LOOKUP-RECORD.
           05  STOCK-ITEM              PIC 9(8).
           05  ON-HAND                 PIC 9(5).
           05  UNIT-PRICE              PIC 9(5)V99.
           05  STATE                   PIC X.
