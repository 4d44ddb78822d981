//! Keyed tables and the order of keys: what is proved of them, and how they lie over data sets.

use yang_prover::{Twin, TwinOptions};
use yang_records::{Encoding, FormatOptions, Framing};
use yang_side::{Ending, Feed, Role, Way};

use crate::{
    changed, example,
    examples::check,
    glue::{fails, writes},
    side::{build, build_with, feed, run},
};

#[test]
fn what_is_true_of_orders_and_tables_proves_and_nothing_else() {
    for name in ["proved/order.rs", "proved/tables.rs", "failing/tables.rs"] {
        check(&example(name));
    }
}

const SHELF: &str = "use yang_twin::prelude::*;
    #[derive(Clone, Copy)] struct Item { qty: u8 }
    #[ensures(shelf.len() >= old(shelf).len() - 1)]
    fn run(how: u8, shelf: &mut Table<u8, Item>) {
        match (how, shelf.first().copied()) {
            (0, Some((bin, _))) => { shelf.update(&bin, Item { qty: 0 }); }
            (1, _) => { let _ = shelf.insert(b'B', Item { qty: 1 }); }
            (2, Some((bin, item))) => { shelf.remove(&bin); let _ = shelf.insert(b'Z', item); }
            (3, Some((bin, _))) => { shelf.remove(&bin); let _ = shelf.insert(bin, Item { qty: 1 }); }
            (4, Some((bin, item))) => { shelf.remove(&bin); let _ = shelf.insert(bin, item); }
            _ => {}
        }
    }";

fn shelf(code: &str, format: FormatOptions, key: &[usize]) -> yang_side::Result<Twin> {
    let data = [
        ("ORDERS", Role::Input, "05 HOW PIC 9."),
        ("SHELF", Role::Update, "05 BIN PIC X. 05 QTY PIC 9. 05 FILLER PIC X."),
    ];
    let options = TwinOptions { keys: vec![vec![], key.into()], ..TwinOptions::default() };
    build_with(&[lines(), format], code, &data, &options)
}

fn lines() -> FormatOptions {
    FormatOptions { framing: Some(Framing::Lines), ..FormatOptions::default() }
}

#[test]
fn a_file_in_any_order_is_a_table_and_filler_goes_with_its_record() {
    let twin = shelf(SHELF, lines(), &[0]).unwrap();
    writes(&twin, &["0", "C5c\nD6d\nA7a\n"], "C5c\nD6d\nA0a\n");
    writes(&twin, &["1", "C5c\nD6d\nA7a\n"], "A7a\nB1 \nC5c\nD6d\n");
    writes(&twin, &["2", "C5c\nD6d\nA7a\n"], "C5c\nD6d\nZ7a\n");
    writes(&twin, &["1", ""], "B1 \n");
    fails(&twin, &["0", "C5c\nA7a\nC6d\n"], "outside the precondition: SHELF holds two records with one key");
}

#[test]
fn a_new_record_under_a_removed_key_has_blank_filler() {
    let twin = shelf(SHELF, lines(), &[0]).unwrap();
    writes(&twin, &["3", "A7a\nC5c\n"], "A1 \nC5c\n");
    writes(&twin, &["4", "A7a\nC5c\n"], "A7a\nC5c\n");
}

#[test]
fn an_indexed_file_is_written_in_the_order_of_its_code_page() {
    let ebcdic: Encoding = "cp037".parse().unwrap();
    let format = FormatOptions { framing: Some(Framing::Indexed), encoding: Some(ebcdic), ..FormatOptions::default() };
    let (twin, input) = (shelf(SHELF, format, &[0]).unwrap(), ebcdic.encode("a1xC2y13z").unwrap());
    let seen = run(&twin, Way::Resident, Feed { name: "case", inputs: vec![b"1", &input] });
    assert_eq!(ebcdic.decode(seen.outputs[1].as_ref().unwrap()), "a1xB1 C2y13z");
}

#[test]
fn a_table_must_match_the_key() {
    let said = |code: &str, key: &[usize]| shelf(code, lines(), key).err().unwrap().to_string();
    assert!(said(SHELF, &[]).contains("give the data set a `key`"));
    assert!(said(SHELF, &[0, 1]).contains("the key is BIN, QTY, which `u8` does not match"));
    assert!(said(&changed(SHELF, "qty", "bin"), &[0]).contains("BIN is in the table's key; take it out of `Item`"));
}

#[test]
fn a_lemma_does_not_run() {
    let code = "use yang_twin::prelude::*;
        #[ensures(true)] #[variant(n)] fn endless(n: u8) { if n > 0 { endless(n - 1); endless(n - 1); } }
        fn run(how: u8) -> u8 { endless(how); 0 }";
    let twin = build(code, &[("ORDERS", Role::Input, "05 HOW PIC 99.")]).unwrap();
    for way in [Way::Resident, Way::Plain] {
        assert_eq!(run(&twin, way, feed(&["99"])).ending, Ending::Exit(0));
    }
}

/// A precondition that took quadratic time would not end here.
#[test]
fn a_precondition_can_look_up_every_record_of_a_large_file() {
    let code = "use yang_twin::prelude::*;
        struct Order { wanted: u32 }
        #[derive(Clone, Copy)] struct Item { qty: u8 }
        fn is_known(order: &Order, shelf: &Table<u32, Item>) -> bool { shelf.contains_key(&order.wanted) }
        #[requires(orders.iter().all(|order| is_known(order, shelf)))]
        fn run(orders: &[Order], shelf: &mut Table<u32, Item>) {
            for order in orders { shelf.update(&order.wanted, Item { qty: 0 }).unwrap(); }
        }";
    let data =
        [("ORDERS", Role::Input, "05 WANTED PIC 9(5)."), ("SHELF", Role::Update, "05 BIN PIC 9(5). 05 QTY PIC 9.")];
    let options = TwinOptions { keys: vec![vec![], vec![0]], ..TwinOptions::default() };
    let twin = build_with(&[lines(), lines()], code, &data, &options).unwrap();
    let file = |rest: &str| (0..20_000).map(|key| format!("{key:05}{rest}\n")).collect::<String>();
    writes(&twin, &[&file(""), &file("7")], &file("0"));
    fails(&twin, &["20000\n", &file("7")], "outside the precondition");
}
