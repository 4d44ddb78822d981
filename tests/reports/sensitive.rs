//! Planted sensitive values, which must be compared in full and turn up nowhere.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{
    common::Project,
    fixtures::{FORMATS, report},
    pair::{self, Program},
};

const CARD: &str = "4929173650284411";
const NAME: &str = "QUILLFEATHER";
const SALARY: &str = "7351846.29";

/// The ways in which a stretch of each planted value could be written down.
fn traces() -> Vec<Vec<u8>> {
    let ebcdic = yang_records::Encoding::all().find(|encoding| encoding.is_ebcdic()).unwrap();
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>();
    let mut traces = Vec::new();
    for text in [
        &CARD[..8],
        &CARD[8..],
        "4929 1736",
        "4929-1736",
        &NAME[..6],
        &NAME[6..],
        "Quillf",
        "7351846",
        "351846.29",
        "35184629",
        "351,846",
    ] {
        for bytes in [text.as_bytes().to_vec(), ebcdic.encode(text).unwrap()] {
            traces.extend([hex(&bytes).concat().into_bytes(), hex(&bytes).join(" ").into_bytes(), bytes]);
        }
    }
    let packed: [&[u8]; 2] = [&[0x73, 0x51, 0x84, 0x62], &[0x07, 0x35, 0x18, 0x46]];
    traces.extend(packed.iter().flat_map(|bytes| [bytes.to_vec(), hex(bytes).join(" ").into_bytes()]));
    traces
}

fn leak(bytes: &[u8]) -> Option<String> {
    let around = |trace: Vec<u8>| {
        let at = bytes.windows(trace.len()).position(|window| window == trace)?;
        Some(String::from_utf8_lossy(&bytes[at.saturating_sub(120)..bytes.len().min(at + 60)]).into_owned())
    };
    traces().into_iter().find_map(around)
}

/// Everything that `yang` prints or writes about the run in `run`, each under a name.
fn all_outputs(project: &Project, command: &[&str]) -> (Value, Vec<(String, Vec<u8>)>) {
    let mut outputs = Vec::new();
    let mut call = |words: &[&str]| {
        let outcome = project.yang(words);
        assert!(outcome.code < 2, "{words:?}: {}", outcome.stderr);
        outputs.push((words.join(" "), (outcome.stdout + &outcome.stderr).into_bytes()));
    };
    call(&[command, &["--out", "run"]].concat());
    let result: Value = serde_json::from_str(&report(project, "json", &["run"])).unwrap();
    for finding in result["findings"].as_array().unwrap() {
        let [id, class] = ["id", "class"].map(|key| finding[key].as_str().unwrap());
        call(&["show", id, "--run", "run"]);
        call(&["explain", id, "--run", "run", "--as", class, "--why", "Looked into."]);
        if command == ["run"] {
            call(&["replay", finding["cases"][0].as_str().unwrap()]);
        }
    }
    call(&["verify", "run"]);
    for format in FORMATS {
        call(&["report", "run", "--current-verdicts", "--format", format]);
    }
    let files = fs::read_dir(project.path("run")).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| (path.display().to_string(), fs::read(path).unwrap());
    outputs.extend(files.chain([project.path("verdicts.toml")]).map(|path| read(&path)));
    (result, outputs)
}

/// Runs `command` without `marks` in the spec, when it must leak, and with them, when it must not
/// and must find the same. Returns that result.
#[track_caller]
fn veiled(project: &Project, marks: &str, command: &[&str]) -> Value {
    let open = project.yang(&[command, &["--format", "json"]].concat()).exits(1);
    assert!(leak(open.stdout.as_bytes()).is_some(), "the test plants nothing:\n{}", open.stdout);
    pair::prepend(project, &format!("sensitive = [{marks}]"));
    let (result, outputs) = all_outputs(project, command);
    for (name, bytes) in outputs {
        assert_eq!(leak(&bytes), None, "in {name}");
    }
    assert_eq!(causes(&result), causes(&open.json()));
    result
}

fn causes(result: &Value) -> Vec<&str> {
    let mut causes: Vec<_> =
        result["findings"].as_array().unwrap().iter().map(|finding| finding["cause"].as_str().unwrap()).collect();
    causes.sort_unstable();
    causes
}

#[test]
fn a_value_stays_out_of_keys_losses_copies_rules_print_lines_and_names() {
    let program = Program {
        input: "CARD 9(16); HOLDER X(14); SALARY S9(7)V99; MODE1 9",
        output: "ACCOUNT 9(16); PAID 9(6)V99; COPY1 9(7)V99; PRINTED X(60); STAMP X(16); FEE 999",
        work: "HELD S9(7)V99; EDITED Z,ZZZ,ZZ9.99; GROUPED 9999B9999B9999B9999",
        logic: "MOVE CARD TO ACCOUNT GROUPED STAMP\nMOVE SALARY TO HELD EDITED COPY1\nMOVE 0 TO PAID\nIF MODE1 = 1 MOVE HELD TO PAID END-IF\nMOVE SPACES TO PRINTED\nSTRING GROUPED ' ' HOLDER EDITED\nDELIMITED SIZE INTO PRINTED\nMOVE 125 TO FEE\nDISPLAY 'LOG ' HOLDER CARD UPON SYSERR",
    };
    let rewrite = "\
card = str(CARD)
line = f\"{card[:4]} {card[4:8]} {card[8:12]} {card[12:]} {HOLDER:14}{SALARY:,}\"
print(HOLDER, card, file=sys.stderr)
if MODE1 == 5: raise ValueError(f'bad {HOLDER} {card[:9]}')
record = {'ACCOUNT': CARD, 'PAID': SALARY if MODE1 == 1 else 0, 'COPY1': SALARY, 'PRINTED': line, 'STAMP': HOLDER, 'FEE': 125}
changes = {2: {'ACCOUNT': CARD + 1}, 3: {'PRINTED': line.title().replace(' ', '-', 3)}, 4: {'COPY1': SALARY - 1}, 6: {'FEE': 777}, 7: {'COPY1': HOLDER}}
return record | changes.get(MODE1, {})";
    let rows: String = (1..=7)
        .map(|mode| format!("{}-{mode},{CARD},{NAME},{SALARY},{mode}\n", if mode == 6 { CARD } else { "mode" }))
        .collect();
    let project = program.against(rewrite, &format!("case,CARD,HOLDER,SALARY,MODE1\n{rows}"));
    project.edit("yang.toml", "via = 'stdout'", "via = 'stdout'\nkey = ['ACCOUNT']");
    pair::append(&project, "[[rule]]\nfield = 'RESULT.STAMP'\nignore = true\nwhy = 'Each side stamps its own.'");
    let result = veiled(&project, "'CARD', 'GIVEN.HOLDER', 'salary'", &["run"]);
    for cause in ["high-order-truncation", "missing-record", "extra-record", "different-ending"] {
        assert!(causes(&result).contains(&cause), "{cause}");
    }
    let fee = result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| &finding["differences"][0])
        .find(|it| it["field"] == "FEE")
        .unwrap();
    assert_eq!(
        ["case", "original", "replacement"].map(|key| fee[key].as_str().unwrap()),
        ["sensitive-name-6", "125", "777"]
    );
}

#[test]
fn what_a_loss_leaves_of_a_value_stays_out_and_so_does_a_name_that_is_taken() {
    let program = Program {
        input: "CARD 9(16)",
        output: "PART 9(7); FLAG X",
        work: "W 9",
        logic: "MOVE CARD TO PART\nMOVE 'A' TO FLAG",
    };
    let project =
        program.against("return {'PART': CARD % 10**7, 'FLAG': 'B'}", &format!("case,CARD\n{CARD},1{}\n", &CARD[..15]));
    pair::prepend(&project, "sensitive = ['CARD']");
    assert!(!project.run(1).to_string().contains(&CARD[8..15]));
    project.write("cases.csv", format!("case,CARD\n{CARD},{CARD}\n{CARD},{CARD}\n"));
    assert_eq!(leak(project.yang(&["run"]).exits(2).says("is taken").stderr.as_bytes()), None);
}

#[test]
fn a_crash_does_not_quote_a_value() {
    let program = Program {
        input: "HOLDER X(12)",
        output: "TOTAL 9(14)",
        work: "DIGITS1 9(12)",
        logic: "MOVE HOLDER TO WORK\nCOMPUTE TOTAL = DIGITS1 + 1",
    };
    let project = program.against("return {'TOTAL': 1}", &format!("HOLDER\n{NAME}\n"));
    project.edit("yang.toml", "['OLD.cbl']", "['OLD.cbl']\nchecks = true");
    let result = veiled(&project, "'HOLDER'", &["run"]);
    assert_eq!(result["findings"][0]["example"]["original"]["ending"], "crash: [sensitive]");
}

/// Two commands that copy a file of packed, zoned and text fields in EBCDIC. The replacement passes
/// it through `filter`.
fn ebcdic(filter: &str) -> Project {
    let project = pair::shell("cat $DD_PEOPLE > $DD_COPIED", &format!("cat $DD_PEOPLE | {filter} > $DD_COPIED"), &[]);
    let data = |name, role| {
        format!("[data.{name}]\nrole = '{role}'\nlayout = 'PERSON.cpy'\nencoding = 'cp037'\nkey = ['CARD']\n")
    };
    pair::append(&project, &(data("PEOPLE", "input") + &data("COPIED", "output")));
    let fields = [
        "03 PRIVATE",
        "05 CARD PIC 9(16)",
        "05 HOLDER PIC X(12)",
        "05 SALARY PIC S9(7)V99 COMP-3",
        "03 RAW REDEFINES PRIVATE PIC X(33)",
        "03 GRADE PIC 9(8)",
    ];
    project.write(
        "PERSON.cpy",
        format!("       01 PERSON.\n{}", fields.map(|field| format!("           {field}.\n")).concat()),
    );
    project
        .write("cases/staff/PEOPLE.csv", format!("CARD,HOLDER,SALARY,GRADE\n{CARD},{NAME},{SALARY},3\n17,OTHER,1,4\n"));
    project
}

#[test]
fn packed_and_ebcdic_values_stay_out_however_the_output_is_mangled() {
    let rewrite = |slices: &str| {
        format!("python3 -c 'import sys; r = sys.stdin.buffer.read(); sys.stdout.buffer.write({slices})'")
    };
    let filters = [
        rewrite("r[:32] + bytes([0x8C]) + r[33:]"),
        rewrite("r[41:]"),
        rewrite("r[41:] + r[:41] + r[:41]"),
        rewrite("r[:33] + r[:8] + r[41:]"),
        rewrite("r[:33] + r[25:33] + r[41:]"),
        rewrite("r[8:41] + r[:8] + r[41:]"),
        rewrite("r[:-50]"),
    ];
    std::thread::scope(|scope| {
        for filter in &filters {
            scope.spawn(|| veiled(&ebcdic(filter), "'PRIVATE'", &["run"]));
        }
    });
}

#[test]
fn a_column_of_a_table_with_no_layout_stays_out() {
    for (framing, content) in [
        ("csv", format!("id,Card Number,pin\n1,{CARD},918\n")),
        ("jsonl", format!("{{\"id\": 1, \"card_number\": \"{CARD}\", \"pin\": 918}}\n")),
    ] {
        let project = pair::shell(
            "cat $DD_CARDS > $DD_COPIED; cat $DD_CARDS",
            "sed s/4411/4412/ $DD_CARDS > $DD_COPIED; tr -d '\"' < $DD_CARDS | tr , ' '",
            &[],
        );
        let data = |name, role| format!("[data.{name}]\nrole = '{role}'\nframing = '{framing}'\n");
        let printed = "[data.PRINTED]\nrole = 'output'\nvia = 'stdout'\nframing = 'text'";
        pair::append(&project, &(data("CARDS", "input") + &data("COPIED", "output") + printed));
        project.write(&format!("cases/one/CARDS.{framing}"), content);
        veiled(&project, "'card-number'", &["run"]);
    }
}

#[test]
fn a_mistake_in_the_corpus_is_named_without_its_value() {
    let project = ebcdic("cat");
    pair::prepend(&project, "sensitive = ['PRIVATE']");
    for row in [
        format!("{CARD}9,A,1,1"),
        format!("{NAME},A,1,1"),
        format!("1,{NAME}S,1,1"),
        format!("1,A,{SALARY}1,1"),
        format!("1,A,1,{CARD}"),
    ] {
        project.write("cases/staff/PEOPLE.csv", format!("CARD,HOLDER,SALARY,GRADE\n{row}\n"));
        let refusal = project.yang(&["run"]).exits(2).says("PEOPLE.csv:2").stderr;
        assert_eq!(leak(refusal.as_bytes()), None);
    }
    fs::remove_file(project.path("cases/staff/PEOPLE.csv")).unwrap();
    project.write("cases/staff/PEOPLE", format!("{CARD}{NAME}1234500000003"));
    assert_eq!(leak(project.yang(&["run"]).exits(2).says("PEOPLE").stderr.as_bytes()), None);
}

#[test]
fn a_verdict_is_still_held_to_the_values_that_it_cannot_show() {
    let project = ebcdic("tr '\\330' '\\331'");
    pair::prepend(&project, "sensitive = ['HOLDER']");
    pair::explain_all(&project, &project.run(1));
    project.run(0);
    project.edit("new.sh", "331", "327");
    project.run(1);
}

#[test]
fn a_value_stays_out_of_a_comparison_of_two_files() {
    let project = Project::with(&[
        ("old.csv", &format!("card,holder,salary,note\n{CARD},{NAME},{SALARY},for {CARD}\n1{CARD},{NAME},1,gone\n")),
        (
            "new.csv",
            &format!("card,holder,salary,note\n{CARD},{NAME}S,{SALARY}5,to {CARD}\n2{CARD},{NAME},1,new,{CARD}\n"),
        ),
    ]);
    let (result, outputs) =
        all_outputs(&project, &["diff", "old.csv", "new.csv", "--key", "card", "--sensitive", "card,holder,salary"]);
    assert!(causes(&result).len() >= 4, "{:?}", causes(&result));
    for (name, bytes) in outputs {
        assert_eq!(leak(&bytes), None, "in {name}");
    }
}

#[test]
fn a_hunt_does_not_show_the_value_at_an_edge() {
    // Reports show the program's text, so the edge is not written out there.
    let program = Program {
        input: "SALARY 9(7)V99",
        output: "BAND X",
        work: "SPARE X",
        logic: "MOVE 'A' TO BAND\nIF SALARY - 7000001 > 351845 + 0.29\nMOVE 'B' TO BAND\nEND-IF",
    };
    let project = program.against("return {'BAND': 'A'}", "SALARY\n1.00\n9000000.00\n");
    let result = veiled(&project, "'SALARY'", &["hunt", "--cases", "300", "--seed", "1"]);
    assert!(result["findings"][0]["edge"].as_str().unwrap().contains("[sensitive]"));
}
