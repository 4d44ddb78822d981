//! The ids of findings and the digests of values. Verdicts are filed under them, so they must never change.

/// The cause of a finding in which the original differs from itself.
pub const VARIES: &str = "varies-on-its-own";

/// A letter and a digest of the words that set one finding or blind spot apart.
pub fn long_id<'a>(letter: char, step: Option<&'a str>, parts: impl IntoIterator<Item = &'a str>) -> String {
    format!("{letter}-{}", &yang_side::digest(step.into_iter().chain(parts))[..16])
}

/// The part of a long id that people type, such as `d-3f9a1c`.
pub fn short(long_id: &str) -> &str {
    &long_id[..8]
}

/// A digest that is the same on every machine and in every release.
pub fn fingerprint(value: &impl serde::Serialize) -> u64 {
    let mut small = [0; 256];
    match postcard::to_slice(value, &mut small) {
        Ok(bytes) => xxhash_rust::xxh3::xxh3_64(bytes),
        Err(_) => xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(value).expect("plain data can be serialized")),
    }
}
