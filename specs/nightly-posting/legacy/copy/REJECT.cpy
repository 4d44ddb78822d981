       01  REJECT.
           05  REJ-ID           PIC 9(8).
           05  REJ-REASON       PIC X(12).
