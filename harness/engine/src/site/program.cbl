       CBL ?OPTIONS?
      * Shows what this compiler and its run time do. It reads and
      * changes none of the site's data. The PARM names the checks to
      * make, and each prints one line for "yang site check" to read.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. ?NAME?.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT PRINT-FILE ASSIGN TO PRINTED
               FILE STATUS IS W-STATUS.
           SELECT PLAIN-FILE ASSIGN TO PRINTED
               FILE STATUS IS W-STATUS.
           SELECT SHORT-FILE ASSIGN TO VARIED
               FILE STATUS IS W-STATUS.
           SELECT SORT-FILE ASSIGN TO SORTWK.
       DATA DIVISION.
       FILE SECTION.
       FD  PRINT-FILE RECORDING MODE F.
       01  PRINT-RECORD        PIC X(?PRINT-LENGTH?).
       FD  PLAIN-FILE RECORDING MODE F.
       01  PLAIN-RECORD        PIC X(21).
       FD  SHORT-FILE RECORDING MODE V
           RECORD VARYING FROM 1 TO 8 DEPENDING ON W-AT.
       01  SHORT-RECORD        PIC X(8).
       SD  SORT-FILE.
       01  SORT-RECORD.
           05  SORT-KEY        PIC X.
           05  FILLER          PIC X.
       WORKING-STORAGE SECTION.
      * The tag is in two parts, so that no listing holds it.
       01  W-TAG.
           05  FILLER          PIC X(4) VALUE 'YANG'.
           05  FILLER          PIC X(5) VALUE 'SITE:'.
       01  W-PARM              PIC X(40) VALUE SPACES.
       01  W-STEP              PIC X(8) VALUE SPACES.
       01  W-STATUS            PIC XX VALUE '00'.
       01  W-WORD              PIC X(8) VALUE SPACES.
       01  W-CARDS             PIC X(160) VALUE SPACES.
       01  W-SLASHED           PIC ZZ/ZZ.
       01  W-EDITED            PIC -(8)9.99.
       01  W-FINE              PIC 99.9(8).
       01  W-COUNT             PIC 999 VALUE 0.
       01  W-AT                PIC 99 VALUE 0.
       01  W-WHOLE             PIC S9(7) VALUE 0.
       01  W-TENTHS            PIC S9(7)V9 VALUE 0.
       01  W-MONEY             PIC S9(7)V99 COMP-3 VALUE 0.
       01  W-EIGHTHS           PIC 99V9(8) VALUE 0.
       01  W-AMOUNT            PIC 9(5)V99 VALUE 20000.
       01  W-RATE              PIC 9V99 VALUE 4.75.
       01  W-SEVEN             PIC 9 VALUE 7.
       01  W-TWO               PIC 9V999 VALUE 2.
       01  W-NINTH             PIC S9(10)V9(8) COMP-3
                               VALUE 0.11111111.
       01  W-NOUGHT            PIC S9(3) COMP-3 VALUE 0.
       01  W-DATE              PIC 9(8) VALUE 20230230.
       01  W-SMALL             PIC S99 COMP VALUE 0.
       01  W-HALFWORD          PIC S9(4) COMP VALUE 0.
       01  W-NATIVE            PIC S9(4) COMP-5 VALUE 0.
       01  W-NATIVE-X          REDEFINES W-NATIVE PIC XX.
       01  W-LONG              COMP-2.
       01  W-LONG-X            REDEFINES W-LONG PIC X(8).
       01  W-SHORT             COMP-1.
       01  W-ZONED             PIC S9(3) VALUE ZERO.
       01  W-ZONED-X           REDEFINES W-ZONED PIC X(3).
       01  W-PLAIN             PIC 9(3) VALUE 0.
       01  W-PLAIN-X           REDEFINES W-PLAIN PIC X(3).
       01  W-PACKED            PIC S9(3) COMP-3 VALUE 0.
       01  W-PACKED-X          REDEFINES W-PACKED PIC XX.
       01  W-OTHER             PIC S9(3) COMP-3 VALUE 0.
       01  W-OTHER-X           REDEFINES W-OTHER PIC XX.
       01  W-FIRST.
           05  W-FIRST-KEY     PIC 9(3) COMP-3 VALUE 310.
       01  W-SECOND.
           05  W-SECOND-KEY    PIC 9(3) COMP-3 VALUE 410.
       01  W-STARTS.
           05  FILLER          PIC S9(3) VALUE ZERO.
       01  W-ALIGNED.
           05  FILLER          PIC X.
           05  W-ALIGNED-2     PIC S9(4) COMP SYNC.
           05  W-ALIGNED-8     PIC S9(18) COMP SYNC.
       01  W-SIZED.
           05  W-SIZED-2       PIC S99 COMP-5.
           05  W-ADDRESS       POINTER.
       01  W-ROWS              PIC 9 VALUE 4.
       01  W-VARYING.
           05  W-ROW           PIC X OCCURS 1 TO 4
                               DEPENDING ON W-ROWS.
           05  W-AFTER         PIC X.
       01  W-TABLE             VALUE 'ABCD'.
           05  W-CELL          PIC X OCCURS 3.
           05  FILLER          PIC X.
       01  W-KEYS              VALUE 'AAAAAAAAAA'.
           05  W-KEY           PIC X OCCURS 10 ASCENDING W-KEY
                               INDEXED BY W-INDEX.
       01  W-UNSET             PIC X(4).
       01  W-RAW               PIC X(8) VALUE SPACES.
       01  W-HEX               PIC X(16) VALUE SPACES.
       01  W-DIGITS            PIC X(16) VALUE '0123456789ABCDEF'.
       01  W-BYTE              PIC 999 VALUE 0.
       01  W-HIGH              PIC 99 VALUE 0.
       01  W-LOW               PIC 99 VALUE 0.
       LINKAGE SECTION.
       01  L-PARM.
           05  L-LENGTH        PIC S9(4) COMP.
           05  L-TEXT          PIC X(100).
       PROCEDURE DIVISION USING L-PARM.
       CHOOSE-CHECKS SECTION.
           IF L-LENGTH > 0
               MOVE L-TEXT(1:L-LENGTH) TO W-PARM
           END-IF
           UNSTRING W-PARM DELIMITED BY '/' OR SPACE INTO W-STEP
           EVALUATE W-STEP
?CHOICES?
           END-EVALUATE
           GOBACK.
       SPELL-IN-HEX SECTION.
           PERFORM VARYING W-AT FROM 1 BY 1 UNTIL W-AT > 8
               COMPUTE W-BYTE = FUNCTION ORD(W-RAW(W-AT:1)) - 1
               DIVIDE W-BYTE BY 16 GIVING W-HIGH REMAINDER W-LOW
               MOVE W-DIGITS(W-HIGH + 1:1) TO W-HEX(2 * W-AT - 1:1)
               MOVE W-DIGITS(W-LOW + 1:1) TO W-HEX(2 * W-AT:1)
           END-PERFORM.
?CHECKS?
       RUN-OFF SECTION.
           CONTINUE.
