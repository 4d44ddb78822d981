use yang_twin::prelude::*;

#[requires(top < items.len())]
#[requires(exists(0..=top, |k| items[k] == key))]
#[ensures(result <= top && items[result] == key)]
#[variant(top)]
pub fn find(items: &[i32], key: i32, top: usize) -> usize {
    if items[top] == key {
        top
    } else {
        find(items, key, top - 1)
    }
}
