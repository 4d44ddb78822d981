use yang_twin::prelude::*;

#[ensures(table.get(&key) == Some(7))] // refuted: postcondition
fn update_adds_nothing(table: &mut Table<u8, u8>, key: u8) { table.update(&key, 7); }

#[ensures(table.get(&key) == Some(7))] // refuted: postcondition
fn insert_replaces_nothing(table: &mut Table<u8, u8>, key: u8) -> bool { table.insert(key, 7) }

fn add(table: &mut Table<u8, u8>, key: u8) -> bool { table.insert(key, 0) }

#[ensures(table.len() == old(table).len())] // refuted: postcondition
fn a_loop_can_add_keys(table: &mut Table<u8, u8>) {
    for key in 0..3 {
        add(table, key);
    }
}

#[ensures(result == (a[0] < b[0]))] // refuted: postcondition
fn later_bytes_count(a: [u8; 2], b: [u8; 2]) -> bool { a < b }

#[ensures(forall(0..old(table).len(), |k| table.contains_key(&old(table)[k].0)))] // refuted: postcondition
fn a_key_goes(table: &mut Table<(u8, bool), u8>, key: (u8, bool)) { table.remove(&key); }

#[ensures(table.rank(&9) == old(table).rank(&9))] // refuted: postcondition
fn ranks_move(table: &mut Table<u8, u8>, key: u8) -> bool { table.insert(key, 0) }
