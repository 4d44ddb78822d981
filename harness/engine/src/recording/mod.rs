//! Keeping the original's observations for later runs.
