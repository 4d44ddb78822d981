       01 PERSON.
           05 SSN    PIC 9(9).
           05 AMOUNT PIC 9(5).
