//! Proves a twin's contracts with an SMT solver, and runs the twin as a side.
