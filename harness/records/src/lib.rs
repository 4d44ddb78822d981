//! Copybooks, COBOL values, code pages and record framings.
