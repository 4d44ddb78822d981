//! The keyed table, against the standard library's map.

use std::collections::BTreeMap;

use yang_twin::Table;

#[test]
fn every_short_history_keeps_keys_unique_and_in_order() {
    // Each digit of `history`, in base 9, is one of three operations on one of three keys.
    for history in 0..9_u32.pow(4) {
        let (mut table, mut map) = (Table::new(), BTreeMap::new());
        for step in 0..4 {
            let digit = history / 9_u32.pow(step) % 9;
            let key = digit % 3;
            match digit / 3 {
                0 => assert_eq!(table.insert(key, step), *map.entry(key).or_insert(step) == step),
                1 => assert_eq!(table.update(&key, step), map.get_mut(&key).map(|old| std::mem::replace(old, step))),
                _ => assert_eq!(table.remove(&key), map.remove(&key)),
            }
            assert_eq!((table.get(&key), table.rank(&key)), (map.get(&key), map.range(..key).count()));
        }
        assert!(table.iter().copied().eq(map.clone()));
        assert_eq!(Table::from_entries(map.into_iter().rev().collect()), Some(table));
    }
    assert_eq!(Table::from_entries(vec![(1, 'a'), (2, 'b'), (1, 'c')]), None);
}
