       01  RESULT-RECORD.
           05  PAID-ID                 PIC 9(6).
           05  GROSS                   PIC 9(7)V99.
           05  TAX                     PIC 9(7)V99.
           05  PENSION                 PIC 9(7)V99.
           05  AUDIT-FLAG              PIC X.
