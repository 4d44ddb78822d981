use yang_twin::prelude::*;

#[requires(items.len() <= i32::MAX as usize)]
#[requires(forall(0..items.len(), |j| forall(0..j, |i| items[i] <= items[j])))]
#[ensures(match result {
    Some(at) => items[at as usize] == key,
    None => forall(0..items.len(), |k| items[k] != key),
})]
pub fn search(items: &[i32], key: i32) -> Option<i32> {
    let mut lo = 0;
    let mut hi = items.len() as i32;
    while lo < hi {
        invariant!(0 <= lo && lo <= hi && hi as usize <= items.len());
        invariant!(forall(0..lo as usize, |k| items[k] < key));
        invariant!(forall(hi as usize..items.len(), |k| items[k] > key));
        variant!(hi - lo);
        let mid = lo + (hi - lo) / 2;
        if items[mid as usize] < key {
            lo = mid + 1;
        } else if items[mid as usize] > key {
            hi = mid;
        } else {
            return Some(mid);
        }
    }
    None
}
