       IDENTIFICATION DIVISION.
       PROGRAM-ID. MONTHINT.
      *----------------------------------------------------------------
      * CHARGES EACH LOAN ONE MONTH OF ITS YEARLY RATE, IN PER CENT.
      *----------------------------------------------------------------
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT LOAN-FILE   ASSIGN TO LOAN.
           SELECT CHARGE-FILE ASSIGN TO CHARGE.

       DATA DIVISION.
       FILE SECTION.
       FD  LOAN-FILE.
       COPY LOAN.
       FD  CHARGE-FILE.
       COPY CHARGE.

       WORKING-STORAGE SECTION.
       01  END-OF-LOANS                PIC X VALUE 'N'.

       PROCEDURE DIVISION.
       MAIN-LINE.
           OPEN INPUT LOAN-FILE OUTPUT CHARGE-FILE
           PERFORM UNTIL END-OF-LOANS = 'Y'
               READ LOAN-FILE
                   AT END MOVE 'Y' TO END-OF-LOANS
                   NOT AT END PERFORM CHARGE-ONE-LOAN
               END-READ
           END-PERFORM
           CLOSE LOAN-FILE CHARGE-FILE
           GOBACK.

       CHARGE-ONE-LOAN.
           MOVE LOAN-ID TO CHARGED-ID
           IF RATE = ZERO
               SET INTEREST-FREE TO TRUE
               MOVE ZERO TO INTEREST
           ELSE
               SET CHARGED TO TRUE
               COMPUTE INTEREST = BALANCE * RATE / 1200
           END-IF
           WRITE CHARGE-RECORD.
