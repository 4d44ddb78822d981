       IDENTIFICATION DIVISION.
       PROGRAM-ID. XFER.
      * MOVES MONEY BETWEEN TWO ACCOUNTS. ENTER CHECKS WHAT WAS TYPED,
      * AND PF5 POSTS WHAT WAS CHECKED.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY XFERSET.
       COPY DFHAID.
       COPY ACCOUNT.
       COPY AUDIT.
       01  WS-RESP                 PIC S9(8) COMP.
       01  WS-KEY                  PIC X(6).
       01  WS-CHANGE               PIC S9(9)V99 COMP-3.
       01  WS-LEFT                 PIC S9(9)V99 COMP-3.
       01  WS-BYE                  PIC X(14) VALUE 'TRANSFER ENDED'.
       01  CA.
           05  CA-PAYER            PIC X(6).
           05  CA-PAYEE            PIC X(6).
           05  CA-TYPED            PIC X(12).
           05  CA-AMOUNT           PIC S9(9)V99 COMP-3.
           05  CA-STATE            PIC X.
               88  CHECKED         VALUE 'C'.
       LINKAGE SECTION.
       01  DFHCOMMAREA             PIC X(31).
       PROCEDURE DIVISION.
       MAIN-LINE.
           MOVE LOW-VALUES TO XFERMAPO
           IF EIBCALEN = 0
               INITIALIZE CA
           ELSE
               MOVE DFHCOMMAREA TO CA
               EVALUATE EIBAID
                   WHEN DFHENTER
                       PERFORM READ-SCREEN
                       PERFORM CHECK-TRANSFER
                   WHEN DFHPF5
                       PERFORM POST-TRANSFER
                   WHEN DFHPF3
                       EXEC CICS SEND TEXT FROM(WS-BYE) ERASE FREEKB
                       END-EXEC
                       EXEC CICS RETURN END-EXEC
               END-EVALUATE
           END-IF
           MOVE CA-PAYER TO PAYERO
           MOVE CA-PAYEE TO PAYEEO
           MOVE CA-TYPED TO AMOUNTO
           EXEC CICS SEND MAP('XFERMAP') MAPSET('XFERSET')
               FROM(XFERMAPO) ERASE
           END-EXEC
           EXEC CICS RETURN TRANSID('XFER') COMMAREA(CA) END-EXEC.
       READ-SCREEN.
           EXEC CICS RECEIVE MAP('XFERMAP') MAPSET('XFERSET')
               INTO(XFERMAPI) NOHANDLE
           END-EXEC
           IF PAYERL > 0 MOVE PAYERI TO CA-PAYER END-IF
           IF PAYEEL > 0 MOVE PAYEEI TO CA-PAYEE END-IF
           IF AMOUNTL > 0 MOVE AMOUNTI TO CA-TYPED END-IF
           MOVE LOW-VALUES TO XFERMAPO.
       CHECK-TRANSFER.
           INITIALIZE CA-AMOUNT CA-STATE
           IF FUNCTION TEST-NUMVAL(CA-TYPED) = 0
               COMPUTE CA-AMOUNT = FUNCTION NUMVAL(CA-TYPED)
                   ON SIZE ERROR MOVE 0 TO CA-AMOUNT
               END-COMPUTE
           END-IF
           IF CA-AMOUNT NOT > 0
               MOVE 'AMOUNT IS NOT VALID' TO MSGO
               EXIT PARAGRAPH
           END-IF
           EXEC CICS READ FILE('ACCOUNTS') INTO(ACCOUNT)
               RIDFLD(CA-PAYEE) RESP(WS-RESP)
           END-EXEC
           IF WS-RESP = DFHRESP(NORMAL)
               EXEC CICS READ FILE('ACCOUNTS') INTO(ACCOUNT)
                   RIDFLD(CA-PAYER) RESP(WS-RESP)
               END-EXEC
           END-IF
           EVALUATE TRUE
               WHEN WS-RESP NOT = DFHRESP(NORMAL)
                   MOVE 'NO SUCH ACCOUNT' TO MSGO
               WHEN CA-PAYER = CA-PAYEE
                   MOVE 'ACCOUNTS MUST DIFFER' TO MSGO
               WHEN CA-AMOUNT > ACCT-BALANCE
                   MOVE 'INSUFFICIENT FUNDS' TO MSGO
               WHEN OTHER
                   COMPUTE WS-LEFT = ACCT-BALANCE - CA-AMOUNT
                   MOVE WS-LEFT TO LEFTBALO
                   MOVE 'CONFIRM THE TRANSFER' TO MSGO
                   SET CHECKED TO TRUE
           END-EVALUATE.
       POST-TRANSFER.
           IF NOT CHECKED
               MOVE 'NOTHING TO CONFIRM' TO MSGO
               EXIT PARAGRAPH
           END-IF
           MOVE CA-PAYER TO WS-KEY
           COMPUTE WS-CHANGE = 0 - CA-AMOUNT
           PERFORM CHANGE-BALANCE
           IF WS-RESP = DFHRESP(NORMAL)
               MOVE CA-PAYEE TO WS-KEY
               MOVE CA-AMOUNT TO WS-CHANGE
               PERFORM CHANGE-BALANCE
           END-IF
           IF WS-RESP = DFHRESP(NORMAL)
               MOVE CA-PAYER TO AUD-PAYER
               MOVE CA-PAYEE TO AUD-PAYEE
               MOVE CA-AMOUNT TO AUD-AMOUNT
               EXEC CICS WRITEQ TD QUEUE('AUDT') FROM(AUDIT) END-EXEC
               MOVE 'TRANSFER POSTED' TO MSGO
           ELSE
               EXEC CICS SYNCPOINT ROLLBACK END-EXEC
               MOVE 'TRANSFER FAILED, NOTHING POSTED' TO MSGO
           END-IF
           INITIALIZE CA.
       CHANGE-BALANCE.
           EXEC CICS READ FILE('ACCOUNTS') INTO(ACCOUNT)
               RIDFLD(WS-KEY) UPDATE
           END-EXEC
           ADD WS-CHANGE TO ACCT-BALANCE
               ON SIZE ERROR
                   MOVE DFHRESP(INVREQ) TO WS-RESP
                   EXIT PARAGRAPH
           END-ADD
           EXEC CICS REWRITE FILE('ACCOUNTS') FROM(ACCOUNT)
               RESP(WS-RESP)
           END-EXEC.
