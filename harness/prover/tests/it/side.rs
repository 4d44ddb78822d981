//! A twin as a side: records in, records out, and what is seen on the way.

use std::{fs, path::Path, sync::Arc, time::Duration};

use yang_prover::{Grade, Twin, TwinOptions, Watch};
use yang_records::{Encoding, Format, FormatOptions, Framing, Layout};
use yang_side::{Ask, Ending, Feed, Observation, Organization, Port, Role, Setting, Side, Via, Way};

use crate::{changed, example};

pub type Data<'a> = (&'a str, Role, &'a str);

fn build_in(encoding: Encoding, code: &str, data: &[Data], options: &TwinOptions) -> yang_side::Result<Twin> {
    let framing = if encoding.is_ebcdic() { Framing::Fixed } else { Framing::Lines };
    let format = FormatOptions { framing: Some(framing), encoding: Some(encoding), ..FormatOptions::default() };
    build_with(&vec![format; data.len()], code, data, options)
}

/// `formats` has one entry for each data set.
pub fn build_with(
    formats: &[FormatOptions],
    code: &str,
    data: &[Data],
    options: &TwinOptions,
) -> yang_side::Result<Twin> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("twin.rs"), code).unwrap();
    let port = |(name, role, _): &Data| Port::new(*name, *role, Via::File, Organization::Sequential);
    let format = |((_, _, fields), options): (&Data, _)| {
        let layout = Layout::parse(&format!("01 REC.\n{}", fields.replace(". ", ".\n"))).unwrap();
        Format::new(Some(Arc::new(layout)), options).unwrap()
    };
    let setting = Setting {
        root: folder.path().into(),
        ports: data.iter().map(port).collect(),
        clock: "2024-01-31T12:00:00".into(),
        parm: Some("XY".into()),
        env: Default::default(),
        timeout: Duration::from_secs(60),
        output_cap: 1 << 20,
    };
    Twin::build(Path::new("twin.rs"), setting, data.iter().zip(formats).map(format).collect(), options)
}

pub fn build(code: &str, data: &[Data]) -> yang_side::Result<Twin> {
    build_in(Encoding::ASCII, code, data, &TwinOptions::default())
}

pub fn feed<'a>(inputs: &[&'a str]) -> Feed<'a> {
    Feed { name: "case", inputs: inputs.iter().map(|input| input.as_bytes()).collect() }
}

pub fn run(twin: &Twin, way: Way, feed: Feed) -> Observation {
    twin.runner(way).unwrap().run(&[feed], &Ask::default()).unwrap().remove(0)
}

fn output(seen: &Observation, port: usize) -> &str {
    str::from_utf8(seen.outputs[port].as_ref().unwrap()).unwrap().trim_end()
}

const FEE: &str = "use yang_twin::prelude::*;
pub struct Fee { fee_code: [u8; 2], amount: Unsigned<3, 2> }
pub enum Refusal { Frozen = 8 }
#[requires(balance != 13)]
#[ensures(result.is_err() || result.unwrap().amount * 10 <= balance)]
pub fn fee(balance: Unsigned<4, 2>, state: u8) -> Result<Fee, Refusal> {
    if state == b'F' {
        return Err(Refusal::Frozen);
    }
    Ok(Fee { fee_code: *b\"OK\", amount: Unsigned::<3, 2>::truncated(balance / 10).unwrap() })
}";
const FEE_DATA: [Data; 2] = [
    ("ACCOUNT", Role::Input, "05 BALANCE PIC 9(4)V99. 05 STATE PIC X."),
    ("FEE", Role::Output, "05 FEE-CODE PIC XX. 05 FILLER PIC X. 05 AMOUNT PIC 99V99."),
];

#[test]
fn each_way_to_end_is_observed_alike_in_every_way_to_run() {
    let twin = build(FEE, &FEE_DATA).unwrap();
    assert_eq!(twin.proof().grade, Grade::Proved);
    assert_eq!(twin.proof().digests.source, twin.identity().sources[0].digest);
    assert!(twin.proof().digests.executable.is_some());
    for way in [Way::Resident, Way::Isolated, Way::Plain] {
        let ending = |account| run(&twin, way, feed(&[account, ""])).ending;
        assert_eq!(output(&run(&twin, way, feed(&["012349A\n", ""])), 1), "OK 1234");
        assert_eq!(ending("012349F\n"), Ending::Exit(8));
        assert_eq!(ending("001300A\n"), Ending::OutsidePrecondition("balance != 13".into()));
        assert_eq!(ending("01X349A\n"), Ending::OutsidePrecondition("BALANCE does not hold a number".into()));
        assert!(matches!(ending("012349A\n012349A\n"), Ending::OutsidePrecondition(_)));
        assert_eq!(ending("100000A\n"), Ending::Crash("AMOUNT PIC 99V99 cannot hold 100.00".into()));
    }
}

#[test]
fn text_is_the_same_to_a_twin_in_every_encoding() {
    let twin = build_in(Encoding::CP037, FEE, &FEE_DATA, &TwinOptions::default()).unwrap();
    let run = |account| {
        run(&twin, Way::Resident, Feed { name: "case", inputs: vec![&Encoding::CP037.encode(account).unwrap(), &[]] })
    };
    assert_eq!(Encoding::CP037.decode(run("012349A").outputs[1].as_ref().unwrap()), "OK 1234");
    assert_eq!(run("012349F").ending, Ending::Exit(8));
}

#[test]
fn a_route_needs_no_marks() {
    let twin = build(FEE, &FEE_DATA).unwrap();
    let (points, route) = (twin.points(), run(&twin, Way::Resident, feed(&["012349F\n", ""])).trace.route);
    let named = route.iter().map(|id| points.iter().find(|point| point.id == *id).unwrap());
    let named: Vec<_> = named.map(|point| format!("{} {}", point.name, point.at.as_ref().unwrap())).collect();
    assert_eq!(named, ["fee twin.rs:6", "if true twin.rs:7"]);
}

#[test]
fn the_postcondition_is_tried_on_the_original_s_outputs() {
    let twin = build(FEE, &FEE_DATA).unwrap();
    let gap = |account, fee: &str| {
        let original = Observation { outputs: vec![None, Some(fee.into())], ..Observation::ended(Ending::Exit(0), 2) };
        twin.gap(&feed(&[account, ""]), &original).map(|gap| gap.at.line)
    };
    assert_eq!(gap("012349A\n", "OK 1235\n"), Some(5));
    assert_eq!(gap("012349A\n", "OK 1233\n"), None);
    assert_eq!(gap("001300A\n", "OK 9999\n"), None);
}

#[test]
fn edges_lie_on_both_sides_of_the_precondition_and_of_each_branch() {
    let edges = build(FEE, &FEE_DATA).unwrap().edges().unwrap();
    for wanted in ["12.99", "13.00", "13.01", "E", "F", "G"] {
        assert!(edges.iter().flat_map(|edge| &edge.values).any(|it| it.value == wanted), "{wanted}: {edges:?}");
    }
}

#[test]
fn a_mismatch_names_the_field() {
    for (old, new, says) in [
        ("fee_code", "fee_cod", "`fee_cod` is no field of the layout; did you mean FEE-CODE?"),
        ("state: u8", "state: u8, other: u8", "`other` is neither a data set"),
        (
            "balance: Unsigned<4, 2>",
            "balance: Unsigned<3, 2>",
            "does not match BALANCE PIC 9(4)V99; make it `Unsigned<4, 2>`",
        ),
        ("balance: Unsigned<4, 2>", "balance: Unsigned<4, 3>", "does not match BALANCE"),
        ("Frozen = 8", "Frozen", "`Frozen` would exit with 0"),
    ] {
        let error = build(&changed(FEE, old, new), &FEE_DATA).err().unwrap().to_string();
        assert!(error.contains(says), "{error}");
    }
    let wider = [FEE_DATA[0], ("FEE", Role::Output, "05 FEE-CODE PIC XX. 05 DUE-DATE PIC 9(8). 05 AMOUNT PIC 99V99.")];
    assert!(build(FEE, &wider).err().unwrap().to_string().contains("nothing gives DUE-DATE a value"));
}

#[test]
fn a_batch_updates_in_place_and_fills_tables() {
    let code = "struct Stock { on_hand: u16 }
        struct Line { qty: u8 }
        struct Totals { tag: &'static str, lines: u8, line: Vec<Line> }
        struct Done { totals: Option<Totals>, exit: i32 }
        #[ensures(result.exit == 4)]
        fn run(stock: &mut [Stock], parm: &str) -> Done {
            for i in 0..stock.len() { stock[i].on_hand /= 2; }
            let line = vec![Line { qty: 7 }, Line { qty: 8 }];
            Done { totals: Some(Totals { tag: if parm == \"XY\" { \"A\" } else { \"B\" }, lines: 2, line }), exit: 4 }
        }";
    let data = [
        ("STOCK", Role::Update, "05 NAME PIC XXX. 05 ON-HAND PIC 999."),
        (
            "TOTALS",
            Role::Output,
            "05 TAG PIC XX. 05 LINES PIC 9. 05 LINE OCCURS 0 TO 3 DEPENDING ON LINES. 10 QTY PIC 99.",
        ),
    ];
    let seen = run(&build(code, &data).unwrap(), Way::Resident, feed(&["NUT100\nCOG051\n", ""]));
    assert_eq!((output(&seen, 0), output(&seen, 1), &seen.ending), ("NUT050\nCOG025", "A 20708", &Ending::Exit(4)));
}

const ITEMS: [Data; 2] =
    [("INPUT", Role::Input, "05 ITEMS PIC 9 OCCURS 4."), ("OUTPUT", Role::Output, "05 MOST PIC 9.")];

fn largest(start: &str) -> String {
    let entry = "struct Output { most: i32 } fn run(items: [i32; 4]) -> Output { Output { most: largest(&items) } }";
    changed(&example("classics/largest.rs"), "mut i = 1", &format!("mut i = {start}")) + entry
}

#[test]
fn a_checked_run_stops_at_the_first_pass_although_the_answer_is_right() {
    let twin = build(&largest("2"), &ITEMS).unwrap();
    assert_eq!(twin.proof().grade, Grade::Unproved);
    let seen = run(&twin, Way::Resident, feed(&["3829\n", ""]));
    assert_eq!(
        seen.ending,
        Ending::BrokenContract("twin.rs:11: `forall(0..i, |k| items[k] <= best)` does not hold".into())
    );
    assert!(seen.log.ends_with("on entry to the loop, with items = [3, 8, 2, 9], best = 3, i = 2\n"), "{}", seen.log);
    assert_eq!(output(&run(&twin, Way::Resident, feed(&["8329\n", ""])), 1), "9");
}

#[test]
fn a_replay_shows_the_variables() {
    let logs = [Watch::Loops, Watch::Statements].map(|watch| {
        let options = TwinOptions { watch: Some(watch), ..TwinOptions::default() };
        run(&build_in(Encoding::ASCII, &largest("1"), &ITEMS, &options).unwrap(), Way::Isolated, feed(&["3829\n", ""]))
            .log
    });
    insta::assert_snapshot!(logs.join("\n"));
}

#[test]
fn a_batch_has_a_route_for_each_record() {
    let code = "struct Stock { on_hand: u16 }
        fn run(stock: &mut [Stock]) {
            for _ in 0..2 {}
            for i in 0..stock.len() { if stock[i].on_hand > 0 { stock[i].on_hand -= 1; } }
        }";
    let twin = build(code, &[("STOCK", Role::Update, "05 ON-HAND PIC 9.")]).unwrap();
    let legs = |stock| run(&twin, Way::Resident, feed(&[stock])).trace.legs;
    let (points, batch) = (twin.points(), legs("1\n0\n2\n").unwrap());
    assert_eq!((batch.driver, &batch.taken[..]), (Some(0), &[0, 1, 2, 1][..]));
    let names: Vec<_> = batch.routes[2].iter().map(|&id| &points[id as usize].name).collect();
    assert_eq!(names, ["for next", "if false"]);
    assert_eq!(legs("1\n"), None);
}
