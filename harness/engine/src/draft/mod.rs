//! Drafting a spec from a program or a job.
