       01 OUT-REC.
           05 ID-NO   PIC 9(2).
           05 SMALL   PIC 9(3).
           05 WIDE    PIC S9(10).
           05 SIGNED  PIC S9(3)V99.
           05 SCALED  PIC 9(5)V99.
           05 ROUND1  PIC 9(3)V99.
           05 NAME1   PIC X(4).
           05 DUE     PIC X(10).
