//! Corpus files as people save them.

use std::io::{Cursor, Write};

use yang_records::{Aside, Result, Row, Table};

use crate::{assert_refused, format, jsonl};

/// The rows of a file as records, each after its line.
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Rows> {
    read_with_asides(name, bytes).map(|(rows, _)| rows)
}

type Rows = Vec<(u64, String)>;

fn read_with_asides(name: &str, bytes: impl AsRef<[u8]>) -> Result<(Rows, Vec<Aside>)> {
    let format = format("01 R. 02 ACCT-ID PIC X(10). 02 BALANCE PIC S9(16)V999.", "");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let mut table = Table::open(&path, &|name| format.find(name).is_some())?;
    table.set_remarks_aside_for(&format);
    let fields = format.bind(table.columns());
    let (mut row, mut rows) = (Row::default(), Vec::new());
    while table.read(&mut row)? {
        let mut record = format.blank().to_vec();
        for (column, field) in fields.iter().enumerate() {
            row.put(column, &format, &mut record, field.unwrap())?;
        }
        rows.push((row.line(), jsonl(&format, &record)));
    }
    Ok((rows, table.asides().to_vec()))
}

fn accounts(lines: [u64; 2]) -> Result<Rows> {
    let records = ["{'ACCT-ID':'A','BALANCE':'1234.500'}", "{'ACCT-ID':'B','BALANCE':'-1000.000'}"];
    Ok(lines.into_iter().zip(records.map(String::from)).collect())
}

#[test]
fn every_way_to_save_csv_gives_the_same_records() {
    let files = [
        ("ACCT-ID,BALANCE\nA,1234.50\nB,-1000\n", [2, 3]),
        ("\u{FEFF}acct_id;Balance\r\nA;1.234,50\r\nB;-1.000\r\n", [2, 3]),
        ("Balances, as of May\n\nAcct Id\tBALANCE\n\nA\t1 234,5\n\t\nB\t1000-", [5, 7]),
        ("Balance,,\n,,\n,acctId,balance\n,A,\"1,234.50\"\n,B,\"(1,000)\"\n,,\n", [4, 5]),
        ("BALANCE, ACCT-ID\n1234.5, A\n-1000, B\n", [2, 3]),
        ("sep=|\nBALANCE|ACCT-ID|\n1234.5|A|\n-1e3|B|\n", [3, 4]),
        ("ACCT-ID;BALANCE\nA;1.2345E3\nB;-1.0E3\n\x1A\0\0", [2, 3]),
        ("ACCT-ID;BALANCE\nA;1234,5\nB;-1,0E3\x1A", [2, 3]),
        ("Remarks,ACCT-ID,BALANCE\nfirst,A,1234.5\n\u{FEFF}Remarks,ACCT-ID,BALANCE\n,B,-1E+3\n", [2, 4]),
        ("ACCT-ID,BALANCE\rA,\"1234,50\"\rB,\"-1.000\"\r", [2, 3]),
    ];
    for (file, lines) in files {
        assert_eq!(read("a.csv", file), accounts(lines), "{file:?}");
        let utf16 = format!("\u{FEFF}{}", file.trim_start_matches('\u{FEFF}'));
        let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read("a.csv", utf16), accounts(lines), "{file:?} in UTF-16");
    }
    assert_eq!(read("a.csv", "BALANCE\n12,50\n").unwrap()[0].1, "{'ACCT-ID':'','BALANCE':'12.500'}");
}

#[test]
fn json_lines_may_order_and_spell_their_keys_freely() {
    let file = "\u{FEFF}{\"acctId\": \"A\", \"balance\": 1234.5}\r\n\n{\"balance\": \"-1000\", \"acctId\": \"B\"}";
    assert_eq!(read("a.ndjson", file), accounts([1, 3]));
    let array = "[\n{'acctId': 'A',\n'balance': 1234.5}, {'balance': -1E3, 'acctId': 'B', 'note': null}]";
    assert_eq!(read("a.json", array.replace('\'', "\"")), accounts([2, 3]));
}

#[test]
fn above_one_column_of_words_only_a_phrase_is_a_title() {
    assert_eq!(read("a.csv", "Open accounts\nACCT-ID\nB\n").unwrap().len(), 1);
    assert_refused(read("a.csv", "A\nACCT-ID\nB\n"), "looks like a record");
    assert_refused(read("a.csv", "A 1\nACCT-ID\nB 2\n"), "looks like a record");
}

#[test]
fn an_exponent_is_never_a_group_of_thousands() {
    use yang_records::Numbers;
    assert_refused(Numbers::Comma.parse("1.0E7"), "decimal point");
    assert_refused(Numbers::Point.parse("1,5E3"), "decimal comma");
    for zero in ["0E-8", "-0.0", "0E+3"] {
        assert_eq!(read("a.csv", format!("BALANCE\n{zero}")), read("a.csv", "BALANCE\n0"));
    }
}

/// Whatever order the lines of a table are in, each is the header, a record or a title that is named.
#[test]
fn no_row_of_a_shuffled_table_is_lost() {
    let rng = &mut fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..400 {
        let separator = [",", ";", "\t"][rng.usize(..3)];
        let (records, titles) = (rng.usize(1..5), rng.usize(..2));
        let mut lines = vec![format!("ACCT-ID{separator}BALANCE")];
        lines.extend((0..records).map(|_| format!("{}{separator}{}", rng.alphanumeric(), rng.i32(-99..9999))));
        lines.extend(vec![String::new(); rng.usize(..2)]);
        rng.shuffle(&mut lines);
        let file = "Balances, as of May\n".repeat(titles) + &lines.join("\n");
        match read_with_asides("a.csv", &file) {
            Ok((rows, asides)) => {
                assert_eq!((rows.len(), asides.len()), (records, titles), "{file:?}");
                accepted += 1;
            }
            Err(error) => {
                assert!(error.to_string().contains("looks like a record"), "{file:?}: {error}");
                assert!(!lines.concat().starts_with("ACCT-ID"), "{file:?}: {error}");
            }
        }
    }
    assert!(accepted > 50);
}

#[test]
fn what_is_ambiguous_or_broken_is_refused() {
    assert_refused(read("a.csv", "ACCT-ID;BALANCE\nA;1.234\n"), "\"1.234\" may be 1.234 or 1234");
    assert_refused(
        read("a.csv", "ACCT-ID,BALANCE\nA,1\nB,1,234.50\n"),
        "a.csv:3: cell 3 holds \"234.50\" and has no header",
    );
    assert_refused(
        read("a.csv", "BALANCE,ACCT-ID\n1,\"A\n2,B\n"),
        "a.csv:2: a quote opens in this row and never closes",
    );
    assert_refused(read("a.csv", "ACCT-ID,BALANCE\nA\n"), "BALANCE: the cell is empty");
    assert_refused(read("a.csv", b"ACCT-ID,BALANCE\n\xE9,1\n"), "a.csv:2: this row is not UTF-8");
    assert_refused(read("a.csv", b"\xFF\xFEA\0B"), "not valid UTF-16");
    assert_refused(read("a.jsonl", "{\"BALANCE\": null}"), "empty or null");
    assert_refused(read("a.json", "[{},\n[]]"), "line 2: expected an object");
    assert_refused(read("a.json", "[{}"), "not whole JSON");
    assert_refused(read("a.csv", "ACCT-ID;BALANCE\nA;2,50\nB;1,5E3\nB;1.234\nC;1.0E7\n"), "may be 1.234 or 1234");
    assert_refused(
        read("a.csv", "ACCT-ID,BALANCE\nA,2.50\nB,1\nBALANCE,ACCT-ID\n"),
        "a.csv:4: the column names come again",
    );
    assert_refused(read("a.csv", "ACCT-ID,BALANCE,note\nA,1,234.50,\n"), "\"234.50\" falls under \"note\"");
    assert_refused(read("a.csv", "BALANCE,BALANCE\n1,2\n"), "two columns are named");
    let misnamed = "{'ACCT-ID':'A','BALANCE':1}\n{'ACCT-ID':'B','sum':2}".replace('\'', "\"");
    assert_refused(read("a.jsonl", misnamed), "a.jsonl:2: \"sum\" is no field, and this row lacks BALANCE");
    assert_refused(read("a.xlsx", "ACCT-ID\n"), "not a readable .xlsx workbook");
}

/// A workbook of one sheet. A cell that parses as a number is stored as one.
fn workbook(rows: &[&[&str]]) -> Vec<u8> {
    let cell = |(column, text): (char, &&str), row: usize| match text.parse::<f64>() {
        Ok(_) => format!("<c r='{column}{row}'><v>{text}</v></c>"),
        Err(_) if text.starts_with('=') => format!("<c r='{column}{row}'><f>{}</f><v></v></c>", &text[1..]),
        Err(_) => format!("<c r='{column}{row}' t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let row = |(row, cells): (usize, &&[&str])| {
        let cells: String = ('B'..).zip(*cells).map(|text| cell(text, row)).collect();
        format!("<row r='{row}'>{cells}</row>")
    };
    let sheet =
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", (1..).zip(rows).map(row).collect::<String>());
    let parts = [
        ("xl/workbook.xml", "<workbook><sheets><sheet name='Cases' r:id='s'/></sheets></workbook>"),
        (
            "xl/_rels/workbook.xml.rels",
            "<Relationships><Relationship Id='s' Target='worksheets/s.xml'/></Relationships>",
        ),
        ("xl/worksheets/s.xml", &sheet),
    ];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_gives_the_numbers_that_it_shows() {
    let file =
        workbook(&[&["May"], &[], &["Acct Id", "Balance"], &["A", "1234.5000000000002"], &[], &["B", "-1,000.00"]]);
    assert_eq!(read("a.xlsx", &file), accounts([4, 6]));
    assert_eq!(read_with_asides("a.xlsx", file).unwrap().1, [Aside::Title { line: 1, text: "May".to_owned() }]);
    let sorted = workbook(&[&["A", "1"], &["Acct Id", "Balance"], &["B", "2"]]);
    assert_refused(read("a.xlsx", sorted), "line 1: \"A, 1\" looks like a record");
    assert_refused(read("a.xlsx", workbook(&[&["BALANCE"], &["1"], &["=B2+1"]])), "row 3, column 2: its formula");
    for lossy in ["1234567890123456", "12345678901234.56"] {
        assert_refused(read("a.xlsx", workbook(&[&["BALANCE"], &[lossy]])), "row 2, column 2: 12345678901234");
    }
}
