      * Loads an indexed file from a flat one, or unloads it: the glue
      * that a team would write without the harness.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. TRANSFER.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT FLAT-FILE ASSIGN USING FLAT-PATH.
           SELECT KEYED-FILE ASSIGN USING KEYED-PATH
               INDEXED RECORD KEY KEYED-ID.
       DATA DIVISION.
       FILE SECTION.
       FD  FLAT-FILE.
       01  FLAT-RECORD             PIC X(100).
       FD  KEYED-FILE.
       COPY "ENTRY.cpy".
       WORKING-STORAGE SECTION.
       01  DIRECTION               PIC X(6).
       01  FLAT-PATH               PIC X(80).
       01  KEYED-PATH              PIC X(80).
       PROCEDURE DIVISION.
           ACCEPT DIRECTION FROM ARGUMENT-VALUE
           ACCEPT FLAT-PATH FROM ARGUMENT-VALUE
           ACCEPT KEYED-PATH FROM ARGUMENT-VALUE
           IF DIRECTION = "load"
               OPEN INPUT FLAT-FILE OUTPUT KEYED-FILE
               PERFORM FOREVER
                   READ FLAT-FILE AT END EXIT PERFORM END-READ
                   WRITE KEYED-RECORD FROM FLAT-RECORD
               END-PERFORM
           ELSE
               OPEN OUTPUT FLAT-FILE INPUT KEYED-FILE
               PERFORM FOREVER
                   READ KEYED-FILE AT END EXIT PERFORM END-READ
                   WRITE FLAT-RECORD FROM KEYED-RECORD
               END-PERFORM
           END-IF
           CLOSE FLAT-FILE KEYED-FILE
           GOBACK.
