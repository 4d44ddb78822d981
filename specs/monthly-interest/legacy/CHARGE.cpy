       01  CHARGE-RECORD.
           05  CHARGED-ID              PIC 9(08) COMP.
           05  OUTCOME                 PIC X.
               88  CHARGED             VALUE 'C'.
               88  INTEREST-FREE       VALUE 'F'.
               88  REFUSED             VALUE 'R'.
           05  INTEREST                PIC S9(05)V99 COMP-3.
