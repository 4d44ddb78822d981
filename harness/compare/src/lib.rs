//! Pairing of records, field differences, their causes and the rules that hide them.
