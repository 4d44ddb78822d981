       01  OPERAND-RECORD.
           05  TYPE-CODE               PIC S9(03).
           05  DIGITS                  PIC X(09).
           05  PRECISION               PIC S9.
