//! Runs an original and its replacement on the same cases, and judges what differs.
