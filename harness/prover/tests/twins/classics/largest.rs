use yang_twin::prelude::*;

#[requires(items.len() >= 2)]
#[ensures(forall(0..items.len(), |k| items[k] <= result))]
#[ensures(exists(0..items.len(), |k| items[k] == result))]
pub fn largest(items: &[i32]) -> i32 {
    let mut best = items[0];
    let mut i = 1;
    while i < items.len() {
        invariant!(i <= items.len());
        invariant!(forall(0..i, |k| items[k] <= best));
        invariant!(exists(0..i, |k| items[k] == best));
        variant!(items.len() - i);
        if items[i] > best {
            best = items[i];
        }
        i += 1;
    }
    best
}
