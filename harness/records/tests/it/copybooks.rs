//! Copybooks and programs as they really arrive.

use std::fs;

use yang_records::{Item, Layout, LayoutOptions, Literal};
use yang_syntax::{Reading, Section, Source, Tree};

use crate::{assert_refused, format, try_format};

/// Each field as `name@offset+length`.
fn places(layout: &Layout) -> String {
    let declared = layout.fields().iter().filter(|field| field.length > 0);
    let places: Vec<String> = declared.map(|f| format!("{} {}+{}", f.name, f.offset, f.length)).collect();
    places.join(", ")
}

#[track_caller]
fn lays_out(copybook: &str, expected: &str) {
    assert_eq!(places(&Layout::parse(copybook).unwrap()), expected);
}

fn items(text: &str) -> Vec<Item> {
    let source = Source::parse("a".as_ref(), text.as_bytes(), &Reading::default()).unwrap();
    Tree::parse_data(source).unwrap().records().cloned().collect()
}

/// Loads the first of some files.
fn load(files: &[(&str, &str)], records: &[&str]) -> yang_records::Result<Layout> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let options = LayoutOptions {
        copy_paths: vec![folder.path().join("lib")],
        records: records.iter().map(|&name| name.into()).collect(),
        ..Default::default()
    };
    Layout::load(&folder.path().join(files[0].0), &options)
}

#[test]
fn every_form_of_source_gives_the_same_layout() {
    let tagged = format!(
        "000100 01  R.\n{:72}TAG.0001\n000300*it's a note\n000400     05 B PIC 9(3) COMP-3.",
        "000200     05 A PIC XX."
    );
    let past_the_margin = format!("       01 R.\n       05 A PIC XX.\n{:68}COMP-3.", "       05 B PIC 9(3)");
    let forms = [
        "01 R.\n  05 A PIC XX. *> it's a note\n  05 B PIC 9(3) COMP-3.",
        "    05 A PIC XX.\n    05 B PIC 9(3) COMP-3.",
        "\t01 r.\r\n\t\t05 a picture is xx.\r\n\t\t05 b, pic 999; usage is packed-decimal.\r\n\x1A",
        "\u{FEFF}      * note\n      01 R.\n       05 A PIC XX.\n       EJECT\n       05 B PIC 9(3) COMP-3",
        "    10 01 R.\n    20     05 A PIC XX.\nAB1234     05 B PIC 9(3) CO\n      -    MP-3.\n      D    05 C PIC X.",
        "       >>SOURCE FORMAT IS FREE\n01 R.\n78 N VALUE 3.\n05 A PIC XX.\n05 B PIC 9(N) COMP-3.",
        &tagged,
        &past_the_margin,
    ];
    for form in forms {
        lays_out(form, "A 0+2, B 2+2");
    }
}

#[test]
fn cards_with_no_line_ends_are_all_read() {
    let cards = ["000100     05 A PIC X(3).", "000200*    05 GONE PIC X.", "000300     05 B PIC 99."];
    lays_out(&cards.map(|card| format!("{card:80}")).concat(), "A 0+3, B 3+2");
}

#[test]
fn a_continued_literal_runs_to_the_margin() {
    let text =
        "       01 A PIC X(60) VALUE 'It''s\n      -    'over. 05'.\n       88 LOW VALUES 1 THRU 5, X'0D' SPACES.";
    let items = items(text);
    assert_eq!(items[0].value, Some(Literal::Text(format!("{:42}over. 05", "It's"))));
    let one = |n: i64| Literal::Number(n.into());
    let expected = [(one(1), Some(one(5))), (Literal::Bytes(vec![13]), None), (Literal::All(" ".into()), None)];
    assert_eq!(items[0].conditions[0].values, expected);
}

#[test]
fn groups_pass_down_usage_and_sign() {
    lays_out(
        "01 R. 02 G COMP-3. 03 A PIC 9(5). 02 H SIGN LEADING SEPARATE. 03 B PIC S9. 03 C PIC 9.",
        "A 0+3, B 3+2, C 5+1",
    );
}

#[test]
fn tables_nest_and_fillers_go_by_position() {
    lays_out(
        "01 R. 02 G OCCURS 2 ASCENDING KEY IS A INDEXED BY I J. 03 A PIC X OCCURS 2 TIMES. 03 PIC X.",
        "A(1,1) 0+1, A(1,2) 1+1, FILLER@3(1) 2+1, A(2,1) 3+1, A(2,2) 4+1, FILLER@3(2) 5+1",
    );
}

#[test]
fn each_compiler_aligns_in_its_own_way() {
    let copybook = "01 R. 02 A PIC X. 02 B PIC 9(18) COMP SYNC. 02 C PIC 99 COMP-5.";
    let under = |options| places(format(copybook, options).layout().unwrap());
    assert_eq!(under("encoding = 'cp037'"), "A 0+1, FILLER@2 1+3, B 4+8, C 12+2");
    assert_eq!(under(""), "A 0+1, FILLER@2 1+7, B 8+8, C 16+1");
    let table = format("01 R. 02 T OCCURS 2. 03 A PIC 9(5) COMP SYNC. 03 B PIC X.", "compiler = 'ibm'");
    assert_eq!(
        places(table.layout().unwrap()),
        "A(1) 0+4, B(1) 4+1, FILLER@6(1) 5+3, A(2) 8+4, B(2) 12+1, FILLER@6(2) 13+3"
    );
}

#[test]
fn several_records_share_their_bytes() {
    lays_out("01 A PIC X(2). 01 B. 02 C PIC X. 02 D PIC X(4). 77 E PIC X.", "A 0+2, C 0+1, D 1+4");
}

#[test]
fn names_are_found_however_they_are_spelled() {
    let copybook = "01 R. 02 ACCT-ID PIC X. 02 HOME. 03 ZIP PIC X. 02 WORK. 03 ZIP PIC X. 03 T PIC X OCCURS 2.
        02 D PIC X. 02 D PIC X. 66 KEY-1 RENAMES ACCT-ID. 66 BOTH RENAMES HOME THRU WORK.";
    let layout = Layout::parse(copybook).unwrap();
    assert_eq!(places(&layout), "ACCT-ID 0+1, ZIP OF HOME 1+1, ZIP OF WORK 2+1, T(1) 3+1, T(2) 4+1, D 5+1, D#2 6+1");
    let names = ["acctId", "acct_id", "key1", "zip in work", "work.zip", "R.work.t(2)", "d#2"];
    assert_eq!(names.map(|name| layout.find(name)), [0, 0, 0, 2, 2, 4, 6].map(Some));
    assert_eq!(["ZIP", "T", "T(3)", "HOME.T(1)"].map(|name| layout.find(name)), [None; 4]);
    assert_eq!(
        ["work", "T", "ZIP", "BOTH"].map(|name| layout.select(name)),
        [vec![2, 3, 4], vec![3, 4], vec![1, 2], vec![1, 2, 3, 4]]
    );
}

#[test]
fn columns_may_leave_out_a_shared_prefix_or_have_their_own_names() {
    let format =
        format("01 R. 02 TRAN-ID PIC X. 02 TRAN-TYPE-CD PIC X. 02 TRAN-AMT PIC 9.", "names = { TRAN-AMT = 'amount' }");
    assert_eq!(format.bind(&["type_cd", "id", "Amount", "cd"]), [Some(1), Some(0), Some(2), None]);
    assert_refused(try_format("01 R. 02 AMOUNT PIC 9.", "names = { AMONT = 'a' }"), "did you mean AMOUNT?");
}

#[test]
fn copy_replaces_words_and_parts_of_words() {
    let main = "01 R.\nCOPY part REPLACING ==:P:== BY ==IN== ==(N)== BY ==(3)== LEADING ==OLD-== BY ==NEW-==.\n\
        REPLACE ==GONE== BY ==HERE==.\nCOPY 'part.cpy' REPLACING ==:P:== BY ==OUT== N BY 1 OLD-B BY GONE.";
    let part = "05 :P:-A PIC X(N).\n05 OLD-B PIC X.";
    assert_refused(load(&[("main.cpy", main)], &[]), "main.cpy:2: cannot find the copybook part");
    let layout = load(&[("main.cpy", main), ("lib/part.cpy", part)], &[]).unwrap();
    assert_eq!(places(&layout), "IN-A 0+3, NEW-B 3+1, OUT-A 4+1, HERE 5+1");
    assert_eq!(layout.files().len(), 2);
}

const PROGRAM: &str = "       IDENTIFICATION DIVISION.
       PROGRAM-ID. P.
       AUTHOR. O'NEILL
           AND THE TEAM'S COPY CLERK.
       ENVIRONMENT DIVISION.
       CONFIGURATION SECTION.
       SPECIAL-NAMES. DECIMAL-POINT IS COMMA.
       DATA DIVISION.
       FILE SECTION.
       FD  RATES RECORDING MODE F.
       01  RATE-RECORD PIC ZZ9,99.
       WORKING-STORAGE SECTION.
           EXEC SQL INCLUDE SQLCA END-EXEC
       01  WORK.
           05  PART.
               10  RATE PIC 9V9 VALUE 1,5.
               10  HANDLE POINTER.
       PROCEDURE DIVISION.
       MAIN SECTION. 10. STOP RUN.";

#[test]
fn a_record_can_be_taken_from_a_program() {
    let items = items(PROGRAM);
    let facts: Vec<_> = items.iter().map(|item| (item.section, item.file.as_deref())).collect();
    assert_eq!(facts, [(Section::File, Some("RATES")), (Section::WorkingStorage, None)]);
    let files = [("p.cbl", PROGRAM)];
    assert_eq!(load(&files, &["rates"]).unwrap().fields()[0].picture.scale, 2);
    assert_eq!(places(&load(&files, &["PART"]).unwrap()), "RATE 0+2, HANDLE 2+4");
    assert_refused(load(&files, &[]), "its records are RATE-RECORD, WORK");
}

#[test]
fn mistakes_are_named_with_their_line() {
    let mistakes = [
        "",
        "01 R.\n 05 A PIC X\n 05 B PIC X.",
        "01 R.\n 05 A PIC 9(3.",
        "01 R.\n 05 A PIC 9V9V9.",
        "01 R.\n 05 A PIC Q.",
        "01 R.\n 05 A PIC X COMP-3.",
        "01 R.\n 05 A PIC 9 COMP3.",
        "01 R.\n 05 A.\n 05 B PIC X.",
        "01 R.\n 05 A PIC X.\n 10 B PIC X.",
        "01 R.\n 05 A PIC X.\n 05 B PIC X.\n 05 C REDEFINES A PIC X.",
        "01 R.\n 05 A PIC X VALUE 'open.",
        "01 R.\n 05 A PIC X.\n 05 B PIC X OCCURS 3 DEPENDING ON A.",
        "01 R.\n 05 A PIC X OCCURS 5 TO 2.",
        "01 R.\n 05 A PIC 9(39).",
        "01 R.\n 05 A PIC X(99999999999).",
        "01 R.\n 05 A PIC X OCCURS 999999999.",
        "01 R.\n 05 A OCCURS 9999.\n 10 B PIC X OCCURS 9999.",
        "000100 01 R.\n000200 05 A PIC X.\n00030005 B PIC X.",
    ];
    let report = mistakes.map(|text| format!("{text:?}\n    {}\n", Layout::parse(text).unwrap_err()));
    insta::assert_snapshot!(report.concat());
}

#[test]
fn copying_without_end_is_refused() {
    assert_refused(load(&[("a", "COPY b."), ("b", "COPY c."), ("c", "COPY b.")], &[]), "b copies itself");
    let chain = |copies: usize, length: usize| {
        let text = |n: usize| {
            if n == length { String::new() } else { format!("COPY c{}.\n", n + 1).repeat(copies) }
        };
        let files: Vec<_> = (0..=length).map(|n| (format!("c{n}"), text(n))).collect();
        load(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>(), &[])
    };
    assert_refused(chain(1, 40), "nested more than 32 deep");
    assert_refused(chain(10, 10), "more than 4000000 words");
}

#[test]
fn a_copybook_may_be_tagged_shifted_or_overlong() {
    let (a, b) = ("05 A PIC XX.", "05 B PIC 9(3) COMP-3.");
    let mut forms = vec![
        format!("       01 R.\n       {a}\n{:74}COMP-3\n           VALUE 0.", "       05 B PIC 9(3)"),
        format!("       01 R.\n       {a}\n{:80}{b}", ""),
        format!("000100 01 R.\n000200 {a}\n   {b}\n000400*note"),
        format!("       01 R.\n       {a}\n       05 B PIC 9(3)\nCOMP-3\n       ."),
        format!("{:65}00000100\n{a:65}00000200\n{b:65}00000300", "01 R."),
        format!("       TITLE 'THE RECORD'\n       {a}\n       {b}\n\x1A\0\0"),
    ];
    forms.extend((0..20).map(|n| format!("{0}01 R.\n{0}* it's a note\n{0}  {a}\n{0}  {b}", " ".repeat(n))));
    for form in forms {
        assert_eq!(Layout::parse(&form).map(|layout| places(&layout)), Ok("A 0+2, B 2+2".into()), "{form}");
    }
    lays_out("000100 01 R.\n000200 05 A PIC X.\n  05  DAY-NO PIC X.", "A 0+1, DAY-NO 1+1");
    lays_out(
        "01 :P:-R. 05 :P:-N PIC 9. 05 (P)-T PIC X(2) OCCURS 1 DEPENDING ON :P:-N. 05 A-:P: PIC -(2)9. 05 DIVISION PIC X.",
        "P-N 0+1, P-T(1) 1+2, A-P 3+3, DIVISION 6+1",
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{FEFF}{a}\r\n{b}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(places(&Layout::load(file.path(), &LayoutOptions::default()).unwrap()), "A 0+2, B 2+2");
}

#[test]
fn an_included_member_is_read_or_missed_aloud() {
    let member =
        ("lib/PART.dcl", "EXEC SQL DECLARE DB.PART TABLE ( B DECIMAL(3, 0) ) END-EXEC.\n05 B PIC S9(3) COMP-3.");
    for statement in
        ["EXEC SQL\n INCLUDE PART\n END-EXEC.", "exec sql include part end-exec", "-INC PART", "++INCLUDE PART"]
    {
        let main = format!("01 R.\n05 A PIC X.\n{statement}\n05 C PIC X.");
        assert_eq!(places(&load(&[("main", &main), member], &[]).unwrap()), "A 0+1, B 1+2, C 3+1");
        assert_refused(load(&[("main", &main)], &[]), "add its folder to `copybooks`");
    }
    let program = [(
        "p",
        "PROGRAM-ID. P. DATA DIVISION. LINKAGE SECTION. 01 WHOLE PIC X. 01 OPEN-ENDED. 05 A PIC X.
        EXEC SQL INCLUDE PART END-EXEC.",
    )];
    assert_eq!(places(&load(&program, &["WHOLE"]).unwrap()), "WHOLE 0+1");
    assert_refused(load(&program, &["OPEN-ENDED"]), "cannot find PART, which this EXEC SQL INCLUDE names");
}

#[test]
fn text_that_could_change_a_layout_is_never_dropped() {
    let doubts = [
        (">>IF WIDE DEFINED\n05 A PIC X(9).\n>>ELSE\n05 A PIC X.\n>>END-IF", "a compiler directive decides"),
        ("EXEC SQL BEGIN DECLARE SECTION\n05 A PIC X.", "needs END-EXEC"),
        ("78 N VALUE 3\n05 A PIC X.", "needs a full stop"),
    ];
    for (text, problem) in doubts {
        assert_refused(Layout::parse(&format!("01 R.\n05 K PIC X.\n{text}")), problem);
    }
}

#[test]
fn a_comma_is_the_decimal_mark_where_it_cannot_part_thousands() {
    let scale =
        |pictures: &str| Layout::parse(&format!("01 R. 02 A PIC {pictures}.")).unwrap().fields()[0].picture.scale;
    assert_eq!(["+9(5),99", "ZZ9,9-", "-(4)9,9(4)", "ZZ9,999", "ZZ.ZZ9,99CR"].map(scale), [2, 1, 4, 3, 2]);
    assert_eq!(
        ["ZZ,ZZ9", "999,999", "$$$,$$9", "99,99,99", "Z,ZZ9.9", "99,99. 02 B PIC Z9.99"].map(scale),
        [0, 0, 0, 0, 1, 0]
    );
}

#[test]
fn an_unbounded_table_is_as_long_as_its_count_allows() {
    let table = |count: &str| format!("01 R. 02 N PIC {count}. 02 T PIC X OCCURS 1 TO UNBOUNDED DEPENDING ON N.");
    assert_eq!(["99", "S9(9) COMP"].map(|count| Layout::parse(&table(count)).unwrap().length()), [101, 50_004]);
    assert_refused(Layout::parse("01 T PIC X OCCURS UNBOUNDED DEPENDING ON N."), "must depend on a count");
}

#[test]
fn a_nel_ends_a_line_unless_a_sentence_goes_on_after_it() {
    let fixed = ["       01 R.", "       05 A PIC X.", "      * a note", "       05 B PIC XX.", "       05 C PIC X."];
    let numbered = fixed.map(|line| format!("000100{}", &line[6..]));
    let free = ["01 R.", "05 A PIC X.", "*> a note", "05 B PIC XX.", "05 C PIC X."];
    for lines in [fixed.join("\n"), numbered.join("\n"), free.join("\n")] {
        for text in [
            lines.replace('\n', "\u{85}"),
            lines.replace('\n', "\u{85}") + "\n",
            lines.replace('\n', "\u{85}\n"),
            lines.replace("note\n", "note\u{85}"),
            lines.replace("note", "note\u{85}"),
            lines.replace("note", "note\u{85} and so on"),
        ] {
            lays_out(&text, "A 0+1, B 1+2, C 3+1");
        }
    }
}
