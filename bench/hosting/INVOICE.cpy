       01  INVOICE-RECORD.
           05  BILLED-TO           PIC 9(6).
           05  DISCOUNT            PIC 9(6)V99.
           05  TAX                 PIC 9(6)V99.
           05  TOTAL               PIC 9(7)V99.
