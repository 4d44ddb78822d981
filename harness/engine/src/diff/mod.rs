//! Comparing two files that are already there.
