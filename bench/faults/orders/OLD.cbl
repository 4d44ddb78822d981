       IDENTIFICATION DIVISION.
       PROGRAM-ID. ORDERS.
      * FILLS ORDERS FROM A STOCK LIST, WHICH IT HOLDS IN A TABLE.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT GIVEN-FILE ASSIGN TO GIVEN.
           SELECT LOOKUP-FILE ASSIGN TO LOOKUP.
           SELECT RESULT-FILE ASSIGN TO RESULT.
       DATA DIVISION.
       FILE SECTION.
       FD  GIVEN-FILE.
       COPY GIVEN.
       FD  LOOKUP-FILE.
       COPY LOOKUP.
       FD  RESULT-FILE.
       COPY RESULT.
       WORKING-STORAGE SECTION.
       01  AT-END                      PIC X VALUE 'N'.
       01  HELD                        PIC 99 VALUE 0.
       01  FOUND                       PIC 99.
       01  SLOT                        PIC 99.
       01  SHELF.
           05  SHELF-ROW OCCURS 20.
               10  SHELF-ITEM          PIC 9(8).
               10  SHELF-COUNT         PIC 9(5).
               10  SHELF-PRICE         PIC 9(5)V99.
               10  SHELF-STATE         PIC X.
       PROCEDURE DIVISION.
       MAIN-LINE.
           OPEN INPUT GIVEN-FILE LOOKUP-FILE OUTPUT RESULT-FILE
           PERFORM WHOLE-FILE
           CLOSE GIVEN-FILE LOOKUP-FILE RESULT-FILE
           GOBACK.
       WHOLE-FILE.
           PERFORM UNTIL AT-END = 'Y' OR HELD = 20
               READ LOOKUP-FILE
                   AT END MOVE 'Y' TO AT-END
                   NOT AT END
                       ADD 1 TO HELD
                       MOVE LOOKUP-RECORD TO SHELF-ROW (HELD)
               END-READ
           END-PERFORM
           MOVE 'N' TO AT-END
           PERFORM UNTIL AT-END = 'Y'
               READ GIVEN-FILE
                   AT END MOVE 'Y' TO AT-END
                   NOT AT END PERFORM ONE-ORDER
               END-READ
           END-PERFORM.
       ONE-ORDER.
           MOVE ORDER-ITEM TO FILLED-ITEM
           MOVE 0 TO FOUND CHARGE
           PERFORM VARYING SLOT FROM 1 BY 1
                   UNTIL SLOT > HELD OR FOUND > 0
               IF SHELF-ITEM (SLOT) = ORDER-ITEM
                   MOVE SLOT TO FOUND
               END-IF
           END-PERFORM
           EVALUATE TRUE
               WHEN FOUND = 0
                   MOVE 'U' TO OUTCOME
               WHEN SHELF-STATE (FOUND) = 'D'
                   MOVE 'D' TO OUTCOME
               WHEN QUANTITY > SHELF-COUNT (FOUND)
                   MOVE 'S' TO OUTCOME
               WHEN OTHER
                   MOVE 'F' TO OUTCOME
                   SUBTRACT QUANTITY FROM SHELF-COUNT (FOUND)
                   COMPUTE CHARGE = QUANTITY * SHELF-PRICE (FOUND)
                   IF QUANTITY >= 144
                       COMPUTE CHARGE ROUNDED = CHARGE * 0.95
                   END-IF
           END-EVALUATE
           WRITE RESULT-RECORD.
