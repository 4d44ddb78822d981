      * Prices one order, from standard input to standard output.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. STREAMS.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY "ORDER.cpy".
       COPY "INVOICE.cpy".
       PROCEDURE DIVISION.
           ACCEPT ORDER-RECORD
           PERFORM PRICE-ORDER
           DISPLAY INVOICE-RECORD
           STOP RUN.
       COPY "PRICING.cpy".
