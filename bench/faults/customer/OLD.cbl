       IDENTIFICATION DIVISION.
       PROGRAM-ID. CUSTOMER.
      * CHECKS A CUSTOMER'S DETAILS AND MAKES A LOOK-UP KEY.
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
       01  BLANKS                      PIC 99.
       01  BODY                        PIC 9(8).
       01  CHECK-DIGITS                PIC 99.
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
           MOVE 0 TO BLANKS
           INSPECT SURNAME TALLYING BLANKS FOR LEADING SPACE
           IF BLANKS < 20
               MOVE FUNCTION UPPER-CASE (SURNAME (BLANKS + 1:))
                   TO NAME-KEY
           END-IF
           IF NAME-KEY (1:3) = 'MAC'
               MOVE 'MC-' TO NAME-KEY (1:3)
           END-IF
           MOVE 'N' TO POSTCODE-OK ACCOUNT-OK
           IF POSTCODE IS NUMERIC AND POSTCODE NOT = '00000'
               MOVE 'Y' TO POSTCODE-OK
           END-IF
           DIVIDE ACCOUNT-NUMBER BY 100 GIVING BODY
               REMAINDER CHECK-DIGITS
           IF CHECK-DIGITS = 97 - FUNCTION MOD (BODY 97)
               MOVE 'Y' TO ACCOUNT-OK
           END-IF
           EVALUATE TRUE
               WHEN POINTS * 7 + YEARS * 250 >= 345100
                   MOVE 'G' TO TIER
               WHEN POINTS > 5000 AND YEARS > 2
                   MOVE 'S' TO TIER
               WHEN OTHER
                   MOVE 'B' TO TIER
           END-EVALUATE.
