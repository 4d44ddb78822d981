//! Reports drawn from a stored yang run.
