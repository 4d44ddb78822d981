//! Quantifiers. They are bounded, so that they can be run as well as proved.

/// Whether `holds` is true of every item of `range`.
pub fn forall<R: IntoIterator>(range: R, holds: impl FnMut(R::Item) -> bool) -> bool {
    range.into_iter().all(holds)
}

/// Whether `holds` is true of some item of `range`.
pub fn exists<R: IntoIterator>(range: R, holds: impl FnMut(R::Item) -> bool) -> bool {
    range.into_iter().any(holds)
}
