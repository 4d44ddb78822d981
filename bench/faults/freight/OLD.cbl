       IDENTIFICATION DIVISION.
       PROGRAM-ID. FREIGHT.
      * PRICES A PARCEL BY ZONE, WEIGHT AND SIZE.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT GIVEN-FILE ASSIGN TO GIVEN.
           SELECT RESULT-FILE ASSIGN TO RESULT.
       DATA DIVISION.
       FILE SECTION.
       FD  GIVEN-FILE.
       COPY GIVEN.
       FD  RESULT-FILE.
       COPY RESULT.
       WORKING-STORAGE SECTION.
       01  ZONE-LIST                   PIC X(24)
               VALUE '110125140160185215250290'.
       01  ZONE-TABLE REDEFINES ZONE-LIST.
           05  PER-KILO                PIC 9V99 OCCURS 8.
       01  BULK                        PIC 9(7)V9(3).
       01  KILOS                       PIC 9(7).
       PROCEDURE DIVISION.
       MAIN-LINE.
           OPEN INPUT GIVEN-FILE OUTPUT RESULT-FILE
           READ GIVEN-FILE
           INITIALIZE RESULT-RECORD
           PERFORM ONE-RECORD
           WRITE RESULT-RECORD
           CLOSE GIVEN-FILE RESULT-FILE
           GOBACK.
       ONE-RECORD.
           EVALUATE TRUE
               WHEN ZONE < 1 OR ZONE > 8
                   MOVE 'Z' TO OUTCOME
               WHEN SIDE-A + 2 * (SIDE-B + SIDE-C) > 419
                   MOVE 'G' TO OUTCOME
               WHEN OTHER
                   PERFORM PRICE-PARCEL
           END-EVALUATE.
       PRICE-PARCEL.
           MOVE 'K' TO OUTCOME
           COMPUTE BULK = SIDE-A * SIDE-B * SIDE-C / 5000
           IF BULK < WEIGHT
               MOVE WEIGHT TO BULK
           END-IF
           COMPUTE KILOS = BULK + 0.999
           COMPUTE PRICE = KILOS * PER-KILO (ZONE)
           IF SERVICE = 'EXP'
               COMPUTE PRICE ROUNDED = PRICE * 1.35
               IF COUNTRY = 'CH' OR 'NO'
                   ADD 17.50 TO PRICE
               END-IF
           END-IF
           IF DECLARED > 100
               COMPUTE COVER ROUNDED = DECLARED * 0.0085
               IF COVER < 2.70
                   MOVE 2.70 TO COVER
               END-IF
           END-IF.
