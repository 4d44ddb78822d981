use yang_twin::prelude::*;

type Stock = Table<[u8; 4], u32>;

#[requires(at < stock.len())]
#[ensures(result == Some(stock[at].1))]
fn keys_are_unique(stock: &Stock, at: usize) -> Option<u32> { stock.get(&stock[at].0).copied() }

#[ensures(stock.iter().all(|(key, _)| result <= Some(*key)))]
fn keys_rise(stock: &Stock) -> Option<[u8; 4]> { stock.first().map(|entry| entry.0) }

#[ensures(result == old(table).contains_key(&key))]
#[ensures(table.get(&other) == if result && other == key { Some(7) } else { old(table).get(&other) })]
fn updates(table: &mut Table<u8, u8>, key: u8, other: u8) -> bool { table.update(&key, 7).is_some() }

#[ensures(table.len() == old(table).len() + result as usize)]
#[ensures(table.get(&other) == if result && other == key { Some(7) } else { old(table).get(&other) })]
fn inserts(table: &mut Table<u8, u8>, key: u8, other: u8) -> bool { table.insert(key, 7) }

#[ensures(table.get(&other) == if other == key { None } else { old(table).get(&other) })]
fn removes(table: &mut Table<u8, u8>, key: u8, other: u8) -> Option<u8> { table.remove(&key) }

#[ensures(result.len() == 2 && result[0] == (1, false))]
fn builds() -> Table<u8, bool> {
    let mut table = Table::new();
    let _ = table.insert(5, true) && table.insert(1, false) && table.insert(5, false);
    table
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Line { order: u32, kind: [u8; 2] }

#[ensures(result <= lines.len())]
#[ensures(!lines.contains_key(&line) || lines[result].0 == line)]
fn finds(lines: &Table<Line, bool>, line: Line) -> usize { lines.rank(&line) }

#[ensures(forall(0..old(stock).len(), |k| stock.contains_key(&old(stock)[k].0)))]
fn loses_no_key(stock: &mut Stock, key: [u8; 4]) -> bool { stock.insert(key, 0) }

#[ensures(forall(0..keys.len(), |k| result.contains_key(&keys[k])))]
fn collects(keys: &[[u8; 11]]) -> Table<[u8; 11], bool> {
    let mut seen = Table::new();
    for (at, key) in keys.iter().enumerate() {
        invariant!(forall(0..at, |k| seen.contains_key(&keys[k])));
        let _ = seen.insert(*key, true);
    }
    seen
}

fn clear(stock: &mut Stock, key: [u8; 4]) { stock.update(&key, 0); }

#[ensures(stock.iter().all(|entry| entry.1 == 0))]
fn clears_all(stock: &mut Stock) {
    for at in 0..stock.len() {
        invariant!(forall(0..at, |k| stock[k].1 == 0));
        let key = stock[at].0;
        clear(stock, key);
    }
}
