       01  LOAN-RECORD.
           05  LOAN-ID                 PIC 9(08) COMP.
           05  BALANCE                 PIC S9(09)V99 COMP-3.
           05  RATE                    PIC 9(02)V99 COMP-3.
