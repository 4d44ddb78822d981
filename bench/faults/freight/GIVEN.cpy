       01  GIVEN-RECORD.
           05  SERVICE                 PIC X(3).
           05  COUNTRY                 PIC XX.
           05  ZONE                    PIC 99.
           05  WEIGHT                  PIC 9(4)V9(3).
           05  SIDE-A                  PIC 9(3).
           05  SIDE-B                  PIC 9(3).
           05  SIDE-C                  PIC 9(3).
           05  DECLARED                PIC 9(7)V99.
