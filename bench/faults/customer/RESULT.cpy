       01  RESULT-RECORD.
           05  NAME-KEY                PIC X(20).
           05  POSTCODE-OK             PIC X.
           05  ACCOUNT-OK              PIC X.
           05  TIER                    PIC X.
