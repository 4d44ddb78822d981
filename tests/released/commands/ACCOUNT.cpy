       01 ACCOUNT.
           05 ID-NO   PIC 9.
           05 BALANCE PIC 9(3).
