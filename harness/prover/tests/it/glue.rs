//! Between records and a twin's values, nothing is lost and nothing is invented.

use yang_prover::{Twin, TwinOptions};
use yang_records::{Encoding, FormatOptions, Framing};
use yang_side::{Ending, Feed, Observation, Role, Way};

use crate::side::{Data, build, build_with, feed, run};

/// How a case ends, and what the last data set then holds.
fn outcome(twin: &Twin, inputs: &[&str]) -> (String, String) {
    let Observation { ending, mut outputs, .. } = run(twin, Way::Resident, feed(inputs));
    (ending.to_string(), String::from_utf8(outputs.pop().unwrap().unwrap_or_default()).unwrap())
}

#[track_caller]
pub fn writes(twin: &Twin, inputs: &[&str], expected: &str) {
    assert_eq!(outcome(twin, inputs), ("exit 0".into(), expected.into()));
}

#[track_caller]
pub fn fails(twin: &Twin, inputs: &[&str], says: &str) {
    let (ending, _) = outcome(twin, inputs);
    assert!(ending.contains(says), "{ending}");
}

#[test]
fn a_field_follows_the_one_that_overlaps_it_and_the_contract_is_held_to_that() {
    let code = "struct Rate { how: u8, percent: u16, shown: [u8; 3] }
        #[ensures(rate.how != 2 || rate.shown == old(rate.shown))]
        fn run(rate: &mut Rate) {
            if rate.how <= 3 { rate.percent = 7; }
            if rate.how >= 3 { rate.shown = *b\"N/A\"; }
        }";
    let fields = "05 HOW PIC 9. 05 PERCENT PIC 999. 05 SHOWN REDEFINES PERCENT PIC XXX. 05 FILLER PIC X.";
    let twin = build(code, &[("RATE", Role::Update, fields)]).unwrap();
    writes(&twin, &["1250*\n"], "1007*\n");
    fails(
        &twin,
        &["2250*\n"],
        "broken contract: twin.rs:2: `rate.how != 2 || rate.shown == old(rate.shown)` does not hold of",
    );
    fails(&twin, &["3250*\n"], "crash: PERCENT is given a value, and so is a field that overlaps it");
    writes(&twin, &["4250*\n"], "4N/A*\n");
}

#[test]
fn a_vec_must_agree_with_its_count() {
    let code = "struct Cart { how: u8, size_x: u8, qty: Vec<u8>, end_x: u8 }
        #[ensures(cart.how == old(cart.how))]
        fn run(cart: &mut Cart) {
            match cart.how {
                0 => cart.qty.push(0),
                1 => cart.qty.clear(),
                2 => cart.size_x = 0,
                _ => { cart.qty.push(9); cart.size_x = 2; }
            }
        }";
    let fields = "05 HOW PIC 9. 05 SIZE-X PIC 9. 05 QTY PIC 9 OCCURS 0 TO 2 DEPENDING ON SIZE-X. 05 END-X PIC X.";
    let twin = build(code, &[("CART", Role::Update, fields)]).unwrap();
    fails(&twin, &["015.\n"], "crash: the table of QTY is given 2 items, but the record's count makes it 1");
    fails(&twin, &["115.\n"], "crash: the table of QTY is given 0 items");
    fails(&twin, &["215.\n"], "crash: the table of QTY is given 1 items");
    writes(&twin, &["315.\n"], "3259.\n");
    fails(&twin, &["375.\n"], "outside the precondition: SIZE-X does not hold a count from 0 to 2");
}

const SHELF: &str = "05 BIN PIC 9. 05 QTY PIC 9. 05 FILLER PIC X.";
const MOVES: &str = "#[derive(Clone, Copy, PartialEq, Debug)] struct Item { bin: u8, qty: u8 }
    type Same = Item;
    impl Item { fn emptied(&self) -> Self { let Self { bin, qty: _ } = *self; Self { bin, qty: 0 } } }
    #[requires(shelf.len() == 3)]
    #[ensures(how != 0 || shelf[0] == old(shelf[2]))]
    fn run(how: u8, shelf: &mut Vec<Item>) {
        match how {
            0 => shelf.swap(0, 2),
            1 => { shelf[0] = Item { qty: 7, ..shelf[1] }; shelf[1] = shelf[2]; shelf.pop(); }
            2 => { shelf.push(Same { bin: 0, qty: 0 }); shelf.swap(0, 3); }
            3 => shelf[1] = shelf[1].emptied(),
            4 => *shelf = vec![Item { bin: shelf[2].bin, qty: shelf[2].qty }],
            5 => *shelf = vec![shelf[2].emptied(), shelf[0].emptied()],
            _ => if matches!(shelf[0], Item { bin: 1, qty: 5 }) && shelf[0] == shelf[1] { shelf.swap(0, 1) },
        }
    }";
const MOVED: [Data; 2] = [("ORDERS", Role::Input, "05 HOW PIC 9."), ("SHELF", Role::Update, SHELF)];

#[test]
fn what_a_twin_does_not_see_goes_with_its_record() {
    let lines = FormatOptions { framing: Some(Framing::Lines), ..FormatOptions::default() };
    let formats = [lines.clone(), FormatOptions { header_records: Some(1), trailer_records: Some(1), ..lines }];
    for (checked, keys) in [(false, vec![]), (true, vec![vec![], vec![0]])] {
        let twin =
            build_with(&formats, MOVES, &MOVED, &TwinOptions { checked, keys, ..TwinOptions::default() }).unwrap();
        let file = |records: &str| format!("TOP\n{}\nEND\n", records.replace(',', "\n"));
        let check = |how, expected| writes(&twin, &[how, &file("15a,26b,37c")], &file(expected));
        check("0", "37c,26b,15a");
        check("1", "27b,37c");
        check("2", "00 ,26b,37c,15a");
        check("3", "15a,20b,37c");
        check("4", "37c");
        check("5", if checked { "30c,10a" } else { "30 ,10 " });
        writes(&twin, &["6", &file("15a,15b,37c")], &file("15b,15a,37c"));
    }
}

#[test]
fn a_record_that_is_passed_on_keeps_its_filler_and_its_length() {
    let code = "#[derive(Clone)] struct Item { bin: u8, note: [u8; 2] }
        #[requires(shelf.len() == 2)]
        fn run(shelf: &[Item]) -> Vec<Item> { vec![shelf[1].clone(), Item { bin: 9, ..shelf[0].clone() }] }";
    let fields = "05 BIN PIC 9. 05 FILLER PIC X. 05 NOTE PIC XX.";
    let twin = build(code, &[("SHELF", Role::Input, fields), ("COPY", Role::Output, fields)]).unwrap();
    writes(&twin, &["1aX\n2bYZ\n", ""], "2bYZ\n9aX\n");
    assert_eq!(run(&twin, Way::Plain, feed(&["1a\n2b\n", ""])).outputs[1].as_deref(), Some(&b"2b\n9a\n"[..]));
}

#[test]
fn text_outside_ascii_keeps_its_meaning_in_every_encoding() {
    let code = "struct Card { name: [u8; 5] }
        struct Label { name: [u8; 5], town: &'static str }
        #[ensures(result.name == card.name)]
        fn run(card: &Card) -> Label { Label { name: card.name, town: \"Malmö\" } }";
    let data =
        [("CARD", Role::Input, "05 NAME PIC X(5)."), ("LABEL", Role::Output, "05 NAME PIC X(5). 05 TOWN PIC X(7).")];
    let pairs = [
        ("ascii", "cp037", "é"),
        ("cp1140", "cp1252", "€"),
        ("cp850", "utf-8", "é"),
        ("utf-8", "cp1140", "€"),
        ("utf-8", "utf-8", "東"),
    ];
    for (from, to, name) in pairs {
        let [from, to] = [from, to].map(|name| name.parse::<Encoding>().unwrap());
        let padded = |encoding: Encoding, text, length| {
            let mut bytes = encoding.encode(text).unwrap();
            bytes.resize(length, encoding.space());
            bytes
        };
        let formats = [from, to].map(|it| FormatOptions { encoding: Some(it), ..FormatOptions::default() });
        let twin = build_with(&formats, code, &data, &TwinOptions::default()).unwrap();
        let seen = run(&twin, Way::Resident, Feed { name: "case", inputs: vec![&padded(from, name, 5), &[]] });
        assert_eq!(seen.outputs[1], Some([padded(to, name, 5), padded(to, "Malmö", 7)].concat()), "{from} to {to}");
    }
}

#[test]
fn an_abend_keeps_what_was_written() {
    let code = "struct Line { qty: u8 }
        ERROR
        #[ensures(result.is_ok() || log.len() > 0)]
        fn run(qty: u8, log: &mut Vec<Line>) -> Result<(), Stop> {
            log.push(Line { qty });
            if qty == 0 { return Err(ABEND); }
            Ok(())
        }";
    let data = [("ORDERS", Role::Input, "05 QTY PIC 9."), ("LOG", Role::Output, "05 QTY PIC 9.")];
    let with = |error, abend| build(&code.replace("ERROR", error).replace("ABEND", abend), &data);
    for (error, abend) in [
        ("struct Abend(u16); type Stop = Abend;", "Abend(999)"),
        ("enum Abend { Other = 1, Empty = 999 } type Stop = Abend;", "Abend::Empty"),
        ("enum Stop { Refused, Abend(u16) }", "Stop::Abend(999)"),
    ] {
        let twin = with(error, abend).unwrap();
        assert_eq!(outcome(&twin, &["0\n", ""]), ("abend U0999".into(), "0\n".into()));
        let original =
            Observation { outputs: vec![None, Some(Vec::new())], ..Observation::ended(Ending::Abend(999), 2) };
        assert_eq!(twin.gap(&feed(&["0\n", ""]), &original).unwrap().at.line, 3);
    }
    let error = with("struct Abend; type Stop = Abend;", "Abend").err().unwrap().to_string();
    assert!(error.contains("`Abend` is an abend with no code"), "{error}");
}

#[test]
fn an_entry_of_a_table_takes_what_the_twin_does_not_see_with_it() {
    let code = "#[derive(Clone, Copy)] struct Line { qty: u8 }
        struct Cart { used: u8, line: Vec<Line> }
        #[requires(cart.line.len() == 2)]
        fn run(cart: &mut Cart) { cart.line.push(Line { qty: 9 }); cart.line.swap(0, 2); cart.used = 3; }";
    let fields =
        "05 USED PIC 9. 05 LINE OCCURS 0 TO 3 DEPENDING ON USED. 10 FILLER PIC X. 10 QTY PIC 9. 10 PRICE PIC 9.";
    let with = |fields| build(code, &[("CART", Role::Update, fields)]).unwrap();
    fails(&with(fields), &["2a15b26\n"], "crash: nothing gives PRICE(1) a value");
    writes(&with(&fields.replace("PRICE PIC 9", "FILLER PIC X")), &["2a15b26\n"], "3 9 b26a15\n");
}

#[test]
fn a_record_inside_another_keeps_its_filler() {
    let code = "#[derive(Clone, Copy, PartialEq)] struct Item { bin: u8, qty: u8 }
        struct Reject { item: Item, why: u8 }
        const NOTHING: Item = Item { bin: 0, qty: 0 };
        #[ensures(result.item == *shelf)]
        fn run(shelf: &Item) -> Reject { Reject { item: *shelf, why: if *shelf == NOTHING { 0 } else { 7 } } }";
    let reject = format!("03 ITEM. {SHELF} 03 WHY PIC 9.");
    let data = [("SHELF", Role::Input, SHELF), ("REJECT", Role::Output, &reject)];
    writes(&build(code, &data).unwrap(), &["15a\n", ""], "15a7\n");
    let error = build(&code.replace("*shelf == NOTHING", "let NOTHING = *shelf"), &data).err().unwrap().to_string();
    assert!(error.contains("twin.rs:5: the constant `NOTHING` is a record"), "{error}");
}

#[test]
fn a_literal_in_a_slice_takes_nothing_from_a_record_that_is_still_there() {
    let code = "struct Item { qty: u8 }
        #[requires(shelf.len() == 4)]
        fn run(how: u8, shelf: &mut [Item]) {
            shelf.swap(0, 3);
            shelf[0] = Item { qty: 0 };
            if how == 1 { shelf.swap(1, 2); shelf[1] = Item { qty: 0 }; }
        }";
    let (twin, shelf) = (build(code, &MOVED).unwrap(), "15a\n26b\n37c\n48d\n");
    writes(&twin, &["0\n", shelf], "40d\n26b\n37c\n15a\n");
    fails(&twin, &["1\n", shelf], "crash: nothing gives BIN a value; add `bin` to its struct, or build");
    let whole = code.replace("qty: u8", "bin: u8, qty: u8").replace("qty: 0", "bin: 9, qty: 0");
    writes(&build(&whole, &MOVED).unwrap(), &["0\n", shelf], "90 \n26b\n37c\n15a\n");
}

#[test]
fn the_contract_is_held_to_the_spaces_that_pad_a_vec() {
    let code = "struct Tag { word: Vec<u8> }
        #[ensures(how == 0 || !result.word.contains(&b' '))]
        fn run(how: u8) -> Tag { Tag { word: if how == 2 { vec![65, 66] } else { vec![65] } } }";
    let twin = build(code, &[MOVED[0], ("TAG", Role::Output, "05 WORD PIC XX.")]).unwrap();
    writes(&twin, &["0\n", ""], "A \n");
    fails(&twin, &["1\n", ""], "does not hold of the records as written");
    writes(&twin, &["2\n", ""], "AB\n");
}

/// A twin that updates one data set.
fn updating(framing: Framing, fields: &str, code: &str) -> Twin {
    let format = FormatOptions { framing: Some(framing), encoding: Some(Encoding::ASCII), ..FormatOptions::default() };
    build_with(&[format], code, &[("CARD", Role::Update, fields)], &TwinOptions::default()).unwrap()
}

#[test]
fn a_short_record_grows_only_as_far_as_the_field_that_is_written() {
    let code = "struct Card { mark: u8 } #[ensures(true)] fn run(card: &mut Card) { card.mark = b'*'; }";
    let fields = "05 KIND PIC X. 05 AGE PIC 9. 05 MARK PIC X. 05 DUE PIC 9.";
    let twin = updating(Framing::Rdw, fields, code);
    writes(&twin, &["\0\x06\0\0k4"], "\0\x07\0\0k4*");
    fails(&twin, &["\0\x05\0\0k"], "crash: nothing gives AGE a value");
    writes(&updating(Framing::Lines, fields, code), &["k\n"], "k *\n");
}

#[test]
fn a_count_alone_neither_makes_nor_wipes_an_entry() {
    let code = "struct Card { used: u8 } #[ensures(true)] fn run(card: &mut Card) { card.used = 2; }";
    let fields = "05 USED PIC 9. 05 DUE PIC 9 OCCURS 0 TO 3 DEPENDING ON USED.";
    let twin = updating(Framing::Fixed, fields, code);
    writes(&twin, &["3456"], "2456");
    writes(&twin, &["1456"], "2456");
    let twin = updating(Framing::Lines, &format!("{fields} 05 NOTE PIC XX."), code);
    writes(&twin, &["3456ab\n"], "245ab\n");
    writes(&twin, &["3456a\n"], "245a\n");
    fails(&twin, &["14ab\n"], "crash: nothing gives DUE(2) a value");
}

#[test]
fn a_code_whose_letter_an_output_lacks_has_that_outputs_own_meaning() {
    let code = "struct Sign { symbol: u8 } #[ensures(true)] fn run(how: u8) -> Sign { Sign { symbol: if how == 1 { 0xA4 } else { 0 } } }";
    let formats = ["cp1140", "cp037"].map(|it| FormatOptions { encoding: it.parse().ok(), ..FormatOptions::default() });
    let data = [MOVED[0], ("PRICE", Role::Output, "05 SYMBOL PIC X.")];
    let twin = build_with(&formats, code, &data, &TwinOptions::default()).unwrap();
    let seen = run(&twin, Way::Resident, Feed { name: "case", inputs: vec![&[0xF1], &[]] });
    assert_eq!(seen.outputs[1], Some(vec![0x9F]), "{}", seen.ending);
}

#[test]
fn a_new_type_leaves_the_other_bytes_alone() {
    let code = "struct Card { kind: u8 } #[ensures(true)] fn run(card: &mut Card) { card.kind = b'B'; }";
    let fields = "05 KIND PIC X. 05 NOTE PIC XXX. 05 DUE REDEFINES NOTE PIC 999.";
    for (framing, before, after) in [(Framing::Fixed, "Axyz", "Bxyz"), (Framing::Lines, "Ax\n", "Bx\n")] {
        let format = FormatOptions {
            framing: Some(framing),
            encoding: Some(Encoding::ASCII),
            type_field: Some("KIND".into()),
            types: Some([("A", "NOTE"), ("B", "DUE")].map(|(kind, arm)| (kind.into(), arm.into())).into()),
            ..FormatOptions::default()
        };
        let twin = build_with(&[format], code, &[("CARD", Role::Update, fields)], &TwinOptions::default()).unwrap();
        writes(&twin, &[before], after);
    }
}

#[test]
fn the_type_is_read_and_kept_in_every_type_of_record() {
    let code = "struct Card { kind: u8, SECOND note: [u8; 2], due: u8 }
        #[requires(cards.len() == 2)]
        #[ensures(true)]
        fn run(how: u8, cards: &mut Vec<Card>) {
            match how {
                1 => if cards[1].kind == b'P' { cards[1].due = 9 },
                2 => { cards[0].kind = b'P'; cards[0].due = 3; }
                3 => cards.push(Card { kind: b'P', BLANK note: [32; 2], due: 5 }),
                _ => {}
            }
        }";
    let typed = FormatOptions {
        framing: Some(Framing::Lines),
        type_field: Some("KIND".into()),
        types: Some([("N", "REC"), ("P", "PAY")].map(|(kind, arm)| (kind.into(), arm.into())).into()),
        ..FormatOptions::default()
    };
    let formats = [FormatOptions { framing: Some(Framing::Lines), ..FormatOptions::default() }, typed];
    for (name, second, blank) in [("FILLER", "", ""), ("TAG", "", ""), ("TAG", "tag: u8,", "tag: 32,")] {
        let fields = format!("05 KIND PIC X. 05 NOTE PIC XX. 01 PAY. 05 {name} PIC X. 05 DUE PIC 99.");
        let code = code.replace("SECOND", second).replace("BLANK", blank);
        let data = [MOVED[0], ("CARDS", Role::Update, &fields)];
        let twin = build_with(&formats, &code, &data, &TwinOptions::default()).unwrap();
        for (how, after) in [("0", "Nab\nP12\n"), ("1", "Nab\nP09\n"), ("2", "P03\nP12\n"), ("3", "Nab\nP12\nP05\n")] {
            writes(&twin, &[how, "Nab\nP12\n"], after);
        }
    }
}

#[test]
fn after_a_refusal_the_contract_is_held_to_the_file_as_it_was() {
    let code = "struct Card { due: u8 }
        #[ensures(card.due == 0)] fn run(card: &mut Card) -> Result<(), u8> { card.due = 0; Err(8) }";
    let twin = updating(Framing::Lines, "05 DUE PIC 9.", code);
    fails(&twin, &["5\n"], "`card.due == 0` does not hold of the records as written");
    assert_eq!(outcome(&twin, &["0\n"]), ("exit 8".into(), "0\n".into()));
}

#[test]
fn the_contract_is_held_to_the_order_of_an_indexed_file() {
    let code = "struct Item { bin: u8 }
        #[ensures(shelf.len() > 0 && shelf[shelf.len() - 1].bin == 5)]
        fn run(shelf: &mut Vec<Item>) { shelf.push(Item { bin: 5 }); }";
    let format = FormatOptions { framing: Some(Framing::Indexed), ..FormatOptions::default() };
    let options = TwinOptions { keys: vec![vec![0]], ..TwinOptions::default() };
    let twin = build_with(&[format], code, &[("SHELF", Role::Update, "05 BIN PIC 9.")], &options).unwrap();
    writes(&twin, &["13"], "135");
    fails(&twin, &["17"], "does not hold of the records as written");
}

#[test]
fn a_field_of_another_type_is_stored_only_if_the_twin_changed_it() {
    let code = "struct Card { kind: u8, due: u16 }
        #[ensures(how != 3 || card.due == 0)]
        fn run(how: u8, card: &mut Card) {
            card.kind = b'B';
            if how == 1 { card.due = 7; }
            if how == 2 { *card = Card { kind: b'B', due: 0 }; }
            if how == 3 { card.due = 0; }
        }";
    let lines = FormatOptions { framing: Some(Framing::Lines), ..FormatOptions::default() };
    let typed = FormatOptions {
        type_field: Some("KIND".into()),
        types: Some([("A", "NOTE"), ("B", "BILL")].map(|(kind, arm)| (kind.into(), arm.into())).into()),
        ..lines.clone()
    };
    let with = |bill: &str| {
        let fields = format!("05 KIND PIC X. 05 NOTE PIC XXX. 05 BILL REDEFINES NOTE. {bill}");
        let data = [MOVED[0], ("CARD", Role::Update, &fields)];
        build_with(&[lines.clone(), typed.clone()], code, &data, &TwinOptions::default()).unwrap()
    };
    let twin = with("10 DUE PIC 999.");
    writes(&twin, &["0", "A123\n"], "B123\n");
    writes(&twin, &["0", "Axyz\n"], "Bxyz\n");
    writes(&twin, &["1", "A123\n"], "B007\n");
    writes(&twin, &["2", "A123\n"], "B000\n");
    fails(&twin, &["3", "A123\n"], "does not hold of the records as written");
    let counted = with("10 DUE PIC 9. 10 PART PIC X OCCURS 0 TO 2 DEPENDING ON DUE.");
    writes(&counted, &["0", "A2yz\n"], "B2yz\n");
}

#[test]
fn the_contract_is_held_to_a_str_without_the_spaces_at_its_end() {
    let code = r#"struct Tag { word: &'static str }
        #[ensures(result.word.len() == 2)]
        fn run(how: u8) -> Tag { Tag { word: if how == 0 { "AB" } else { "A " } } }"#;
    let twin = build(code, &[MOVED[0], ("TAG", Role::Output, "05 WORD PIC XXX.")]).unwrap();
    writes(&twin, &["0\n", ""], "AB \n");
    fails(&twin, &["1\n", ""], "does not hold of the records as written");
}
