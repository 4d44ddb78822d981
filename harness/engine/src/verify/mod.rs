//! Checking a stored run against its digests.
