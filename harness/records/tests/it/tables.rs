//! Corpus files as people save them.

use std::io::{Cursor, Write};

use yang_records::{Result, Row, Table};

use crate::{assert_refused, format, jsonl};

/// The rows of a file as records, each after its line.
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<(u64, String)>> {
    let format = format("01 R. 02 ACCT-ID PIC X(10). 02 BALANCE PIC S9(16)V999.", "");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let mut table = Table::open(&path, &|name| format.find(name).is_some())?;
    let fields = format.bind(table.columns());
    let (mut row, mut rows) = (Row::default(), Vec::new());
    while table.read(&mut row)? {
        let mut record = format.blank().to_vec();
        for (column, field) in fields.iter().enumerate() {
            row.put(column, &format, &mut record, field.unwrap())?;
        }
        rows.push((row.line(), jsonl(&format, &record)));
    }
    Ok(rows)
}

fn accounts(lines: [u64; 2]) -> Result<Vec<(u64, String)>> {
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
        ("ACCT-ID,BALANCE\rA,\"1234,50\"\rB,\"-1.000\"\r", [2, 3]),
    ];
    for (file, lines) in files {
        assert_eq!(read("a.csv", file), accounts(lines), "{file:?}");
    }
    assert_eq!(read("a.csv", "BALANCE\n12,50\n").unwrap()[0].1, "{'ACCT-ID':'','BALANCE':'12.500'}");
}

#[test]
fn json_lines_may_order_and_spell_their_keys_freely() {
    let file = "\u{FEFF}{\"acctId\": \"A\", \"balance\": 1234.5}\r\n\n{\"balance\": \"-1000\", \"acctId\": \"B\"}";
    assert_eq!(read("a.ndjson", file), accounts([1, 3]));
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
    assert_refused(read("a.csv", b"\xFF\xFEA\0"), "UTF-16");
    assert_refused(read("a.jsonl", "{\"BALANCE\": null}"), "empty or null");
    assert_refused(read("a.jsonl", "[{}]"), "no array around them");
    assert_refused(read("a.xlsx", "ACCT-ID\n"), "not a readable .xlsx workbook");
}

/// A workbook of one sheet. A cell that parses as a number is stored as one.
fn workbook(rows: &[&[&str]]) -> Vec<u8> {
    let cell = |(column, text): (char, &&str), row: usize| match text.parse::<f64>() {
        Ok(_) => format!("<c r='{column}{row}'><v>{text}</v></c>"),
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
    assert_eq!(read("a.xlsx", file), accounts([4, 6]));
    for lossy in ["1234567890123456", "12345678901234.56"] {
        assert_refused(read("a.xlsx", workbook(&[&["BALANCE"], &[lossy]])), "row 2, column 2: 12345678901234");
    }
}
