//! Contracts and exact fixed-point decimals for a replacement that yang proves.
