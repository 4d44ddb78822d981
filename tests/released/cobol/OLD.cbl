       IDENTIFICATION DIVISION.
       PROGRAM-ID. OLD.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY GIVEN.
       COPY RESULT.
       01 SPARE PIC 9(2).
       01 SLOTS.
           05 SLOT PIC 9 OCCURS 3.
       PROCEDURE DIVISION.
       MAIN-LINE.
           ACCEPT GIVEN
           MOVE 0 TO M
           MOVE 'Y' TO FLAG
           IF KIND NOT = 'S' PERFORM THE-LOGIC END-IF
           DISPLAY RESULT
           GOBACK.
       THE-LOGIC.
           EVALUATE KIND
               WHEN 'L' MOVE N TO M
               WHEN 'A' MOVE N TO SPARE
               WHEN 'C' MOVE 1 TO SLOT (N)
               WHEN 'W' PERFORM WAIVE
               WHEN 'Z' MOVE 'Z' TO FLAG
           END-EVALUATE.
       WAIVE.
           MOVE 0 TO M.
