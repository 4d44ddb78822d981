       01  GIVEN-RECORD.
           05  EMPLOYEE-ID             PIC 9(6).
           05  GRADE                   PIC X.
               88  EXEMPT              VALUE 'M' 'X'.
           05  HOURS                   PIC 9(3)V9.
           05  HOURLY-RATE             PIC 9(3)V99.
           05  DEPENDANTS              PIC 99.
           05  PENSION-SO-FAR          PIC 9(6)V99.
