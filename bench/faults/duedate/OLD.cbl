       IDENTIFICATION DIVISION.
       PROGRAM-ID. DUEDATE.
      * CHECKS AN INVOICE DATE AND ADDS ITS TERMS IN MONTHS.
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
       01  PARTS.
           05  PART-YEAR               PIC 9(4).
           05  PART-MONTH              PIC 99.
           05  PART-DAY                PIC 99.
       01  THE-YEAR                    PIC 9(5).
       01  THE-MONTH                   PIC 9(3).
       01  LAST-DAY                    PIC 99.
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
           IF CARD-YEAR < 50
               COMPUTE FULL-CARD-YEAR = 2000 + CARD-YEAR
           ELSE
               COMPUTE FULL-CARD-YEAR = 1900 + CARD-YEAR
           END-IF
           MOVE INVOICE-DATE TO PARTS
           MOVE 'E' TO OUTCOME
           IF PART-YEAR >= 1900 AND PART-YEAR <= 2199
                   AND PART-MONTH >= 1 AND PART-MONTH <= 12
               MOVE PART-YEAR TO THE-YEAR
               MOVE PART-MONTH TO THE-MONTH
               PERFORM FIND-LAST-DAY
               IF PART-DAY >= 1 AND PART-DAY <= LAST-DAY
                   PERFORM ADD-TERMS
               END-IF
           END-IF.
       ADD-TERMS.
           MOVE 'K' TO OUTCOME
           ADD TERM-MONTHS TO THE-MONTH
           PERFORM UNTIL THE-MONTH <= 12
               SUBTRACT 12 FROM THE-MONTH
               ADD 1 TO THE-YEAR
           END-PERFORM
           PERFORM FIND-LAST-DAY
           MOVE THE-YEAR TO DUE-YEAR
           MOVE THE-MONTH TO DUE-MONTH
           MOVE PART-DAY TO DUE-DAY
           IF DUE-DAY > LAST-DAY
               MOVE LAST-DAY TO DUE-DAY
           END-IF.
       FIND-LAST-DAY.
           EVALUATE THE-MONTH
               WHEN 4 WHEN 6 WHEN 9 WHEN 11
                   MOVE 30 TO LAST-DAY
               WHEN 2
                   MOVE 28 TO LAST-DAY
                   IF FUNCTION MOD (THE-YEAR 4) = 0
                       AND (FUNCTION MOD (THE-YEAR 100) NOT = 0
                       OR FUNCTION MOD (THE-YEAR 400) = 0)
                       MOVE 29 TO LAST-DAY
                   END-IF
               WHEN OTHER
                   MOVE 31 TO LAST-DAY
           END-EVALUATE.
