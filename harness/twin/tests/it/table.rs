//! The keyed table, against the standard library's map.

use std::collections::BTreeMap;

use yang_twin::Table;

#[test]
fn a_table_is_a_map_while_it_grows_to_many_pages_and_empties_again() {
    const KEYS: u32 = 3001;
    let (mut table, mut map) = (Table::new(), BTreeMap::new());
    // `KEYS` is prime, so each round visits every key in a scattered order. The last only removes.
    for step in 0..4 * KEYS {
        let key = step * 1237 % KEYS;
        match if step < 3 * KEYS { step % 5 } else { 4 } {
            0..=2 => assert_eq!(table.insert(key, step), *map.entry(key).or_insert(step) == step),
            3 => assert_eq!(table.update(&key, step), map.get_mut(&key).map(|old| std::mem::replace(old, step))),
            _ => assert_eq!(table.remove(&key), map.remove(&key)),
        }
        assert_eq!((table.get(&key), table.len()), (map.get(&key), map.len()));
        if step % 97 == 0 {
            assert!(table.iter().copied().eq(map.clone()));
            assert_eq!(table.rank(&key), map.range(..key).count());
            assert_eq!((table.first(), table.last()), (table.iter().next(), table.iter().next_back()));
            assert_eq!(Table::from_entries(map.clone().into_iter().rev()).as_ref(), Some(&table));
        }
    }
    assert!(table.is_empty());
    assert_eq!(Table::from_entries([(1, 'a'), (2, 'b'), (1, 'c')]), None);
}
