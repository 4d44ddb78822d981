       IDENTIFICATION DIVISION.
       PROGRAM-ID. VALIDDEC.
      *----------------------------------------------------------------
      * SAYS WHETHER THE FIRST PRECISION CHARACTERS OF DIGITS ARE A
      * VALID NUMBER OF THE GIVEN TYPE.
      *----------------------------------------------------------------
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY OPERAND.
       COPY ANSWER.
      * D IS DECIMAL. O IS DECIMAL, WITH THE SIGN IN THE LAST DIGIT.
       01  TYPE-LIST.
      *        TYPE CODES 1 TO 30
           05  FILLER  PIC X(30) VALUE '--------DDDD----------------OO'.
      *        TYPE CODES 31 TO 60
           05  FILLER  PIC X(30) VALUE '----DD-DDDDDDDDD--------------'.
      *        TYPE CODES 61 TO 87
           05  FILLER  PIC X(27) VALUE '--------------------DDDD---'.
       01  TYPE-TABLE REDEFINES TYPE-LIST.
           05  TYPE-KIND               PIC X OCCURS 87.
       01  PLAIN-DIGITS                PIC S9(04) COMP.
       01  LAST-DIGIT                  PIC X.
           88  OVERPUNCHED             VALUE '{' '}' 'A' THRU 'R'.

       PROCEDURE DIVISION.
       MAIN-LINE.
           ACCEPT OPERAND-RECORD
           PERFORM CHECK-TYPE
           DISPLAY ANSWER-RECORD
           GOBACK.

       CHECK-TYPE.
           MOVE 'N' TO IS-VALID
           IF TYPE-CODE >= 1 AND TYPE-CODE <= 87
               IF TYPE-KIND (TYPE-CODE) NOT = '-'
                   IF PRECISION >= 0
                       PERFORM CHECK-DIGITS
                   END-IF
               END-IF
           END-IF.

       CHECK-DIGITS.
           MOVE 'Y' TO IS-VALID
           MOVE PRECISION TO PLAIN-DIGITS
           IF TYPE-KIND (TYPE-CODE) = 'O'
               SUBTRACT 1 FROM PLAIN-DIGITS
           END-IF
           IF PLAIN-DIGITS NOT = 0
               IF DIGITS (1:PLAIN-DIGITS) IS NOT NUMERIC
                   MOVE 'N' TO IS-VALID
               END-IF
           END-IF
           IF TYPE-KIND (TYPE-CODE) = 'O'
               MOVE DIGITS (PRECISION:1) TO LAST-DIGIT
               IF NOT OVERPUNCHED
                   MOVE 'N' TO IS-VALID
               END-IF
           END-IF.
