       IDENTIFICATION DIVISION.
       PROGRAM-ID. BILLPAY.
      *----------------------------------------------------------------
      * PAYS AN ACCOUNT'S BALANCE IN FULL.
      * READS ONE ACCOUNT FROM SYSIN, WRITES ONE PAYMENT TO SYSOUT.
      *----------------------------------------------------------------
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY ACCOUNT.
       COPY PAYMENT.

       PROCEDURE DIVISION.
       MAIN-LINE.
           ACCEPT ACCOUNT-RECORD
           MOVE ACCT-ID TO PAYER-ID
           IF BALANCE > ZERO
               PERFORM PAY-IN-FULL
           ELSE
               PERFORM PAY-NOTHING
           END-IF
           DISPLAY PAYMENT-RECORD
           GOBACK.

       PAY-NOTHING.
           SET NOTHING-DUE TO TRUE
           MOVE ZERO TO AMOUNT
           MOVE BALANCE TO BALANCE-AFTER.

       PAY-IN-FULL.
           SET PAID TO TRUE
           MOVE BALANCE TO AMOUNT
           COMPUTE BALANCE-AFTER = BALANCE - AMOUNT.
