//! Building, probing and hosting COBOL programs under GnuCOBOL.
