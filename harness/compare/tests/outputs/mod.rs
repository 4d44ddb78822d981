//! The same records as an output in every format, and small changes to them.
//!
//! A change is either one of the spellings that docs/comparing.md lists as equal, or must be seen. To
//! tell which, each output is read again here, by other code than the comparer's.

#![allow(dead_code, reason = "the tests of the comparer and of the binary each use a part")]

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// The fields of a record, as clauses of a copybook.
pub const FIELDS: [&str; 3] = ["ID PIC 9(2)", "NAME PIC X(5)", "AMT PIC 9V99"];
const ROWS: [(u8, &str, u16); 3] = [(11, "Ann", 150), (12, "B\"o,b", 5), (30, "", 920)];

/// One way to write the records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Fixed,
    Ebcdic,
    Lines,
    Rdw,
    Bdw,
    Spanned,
    Varying,
    Length4,
    Length2,
    Headed,
    Csv,
    TitledCsv,
    NamelessCsv,
    Utf16Csv,
    JsonLines,
    JsonArray,
    Text,
    Print,
}

use Form::*;

/// The forms that a layout makes comparable, each with each.
const LAID_OUT: [Form; 15] = [
    Fixed, Ebcdic, Lines, Rdw, Bdw, Spanned, Varying, Length4, Length2, Headed, Csv, TitledCsv, Utf16Csv, JsonLines,
    JsonArray,
];

/// Two forms, and whether they are compared under the layout.
pub fn pairs() -> Vec<([Form; 2], bool)> {
    let laid_out = LAID_OUT.into_iter().flat_map(|left| LAID_OUT.map(|right| [left, right]));
    let bare = [Csv, TitledCsv, NamelessCsv, Utf16Csv, JsonLines, JsonArray, Text, Print].map(|form| [form; 2]);
    let mixed = [[Csv, JsonLines], [JsonArray, TitledCsv], [Csv, Utf16Csv]];
    let differ = [[JsonLines, JsonArray], [Csv, TitledCsv], [Utf16Csv, TitledCsv]];
    let laid_out = laid_out.filter(|&[one, other]| !differ.contains(&[one, other]) && !differ.contains(&[other, one]));
    laid_out.map(|pair| (pair, true)).chain(bare.into_iter().chain(mixed).map(|pair| (pair, false))).collect()
}

/// One thing done to an output.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Byte { at: usize, to: u8 },
    AddByte { at: usize, byte: u8 },
    RemoveByte { at: usize },
    RepeatRow(usize),
    RemoveRow(usize),
    Empty,
}

impl Change {
    /// A change drawn by `next`, which gives a number below its argument.
    pub fn random(mut next: impl FnMut(usize) -> usize) -> Self {
        const LIKELY: &[u8] = b" \t\r\n\0\x1a\x0c\",;|-_+.0159eEaAN{}[]:\\\x40\x15\xf0\xc1";
        let (at, row) = (next(1 << 16), next(ROWS.len()));
        let byte = if next(4) == 0 { next(256) as u8 } else { LIKELY[next(LIKELY.len())] };
        match next(32) {
            0 => Self::Empty,
            1 => Self::RepeatRow(row),
            2 => Self::RemoveRow(row),
            3..=8 => Self::RemoveByte { at },
            9..=20 => Self::AddByte { at, byte },
            _ => Self::Byte { at, to: byte },
        }
    }
}

impl Form {
    /// Its options, as `name=value` words.
    pub fn options(self) -> &'static str {
        match self {
            Fixed => "framing=fixed",
            Ebcdic => "framing=fixed encoding=cp037",
            Lines => "framing=lines",
            Rdw | Spanned => "framing=rdw",
            Bdw => "framing=bdw",
            Varying => "framing=varying",
            Length4 => "framing=length4",
            Length2 => "framing=length2",
            Headed => "framing=fixed header_records=1 trailer_bytes=3",
            Csv | TitledCsv | NamelessCsv | Utf16Csv => "framing=csv",
            JsonLines | JsonArray => "framing=jsonl",
            Text => "framing=text",
            Print => "framing=text carriage_control=asa",
        }
    }

    pub fn clean(self) -> Vec<u8> {
        self.write(&ROWS)
    }

    pub fn changed(self, change: Change) -> Vec<u8> {
        let (mut file, mut rows) = (self.clean(), ROWS.to_vec());
        let length = file.len();
        match change {
            Change::Byte { at, to } => file[at % length] = to,
            Change::AddByte { at, byte } => file.insert(at % (length + 1), byte),
            Change::RemoveByte { at } => drop(file.remove(at % length)),
            Change::RepeatRow(row) => rows.insert(row, ROWS[row]),
            Change::RemoveRow(row) => drop(rows.remove(row)),
            Change::Empty => file.clear(),
        }
        if rows == ROWS { file } else { self.write(&rows) }
    }

    fn write(self, rows: &[(u8, &str, u16)]) -> Vec<u8> {
        let (head, tail) = match self {
            Headed => ("HEAD 2024 ", "END"),
            Csv | Utf16Csv => ("ID,NAME,AMT\n", ""),
            TitledCsv => ("Balances\nID,NAME,AMT\n", ""),
            JsonArray => ("[\n", "\n]\n"),
            _ => ("", ""),
        };
        let records: Vec<_> = rows.iter().map(|&row| self.record(row)).collect();
        let file = [head.as_bytes(), &records.join(if self == JsonArray { &b",\n"[..] } else { b"" }), tail.as_bytes()]
            .concat();
        match self {
            Utf16Csv => [0xFF, 0xFE].into_iter().chain(file.into_iter().flat_map(|byte| [byte, 0])).collect(),
            _ => file,
        }
    }

    fn record(self, (id, name, cents): (u8, &str, u16)) -> Vec<u8> {
        let (stored, amount) = (format!("{id}{name:5}{cents:03}"), format!("{}.{:02}", cents / 100, cents % 100));
        let behind = |word: &[u8]| [word, stored.as_bytes()].concat();
        let cell = if name.contains(',') { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() };
        match self {
            Fixed | Headed => behind(b""),
            Ebcdic => yang_records::Encoding::CP037.encode(&stored).unwrap(),
            Lines | Text => format!("{stored}\n").into(),
            Print => format!("{}{stored}\n", if id == 12 { '0' } else { ' ' }).into(),
            Rdw => behind(&[0, 14, 0, 0]),
            Bdw => behind(&[0, 18, 0, 0, 0, 14, 0, 0]),
            Spanned => [&[0, 8, 1, 0], &stored.as_bytes()[..4], &[0, 10, 2, 0], &stored.as_bytes()[4..]].concat(),
            Varying => behind(&[0, 10, 0, 0]),
            Length4 => behind(&[0, 0, 0, 10]),
            Length2 => behind(&[0, 10]),
            Csv | TitledCsv | NamelessCsv | Utf16Csv => format!("{id},{cell},{amount}\n").into(),
            JsonLines => format!("{{\"ID\":{id},\"NAME\":{name:?},\"AMT\":{amount}}}\n").into(),
            JsonArray => format!(" {{\"ID\": {id},\n  \"NAME\": {name:?}, \"AMT\": {amount}}}").into(),
        }
    }

    /// Whether `file` is the clean one in a spelling that the manual lists as equal.
    pub fn is_equal_spelling(self, file: &[u8], has_layout: bool) -> bool {
        file == self.clean() || self.meaning(file, has_layout) == self.meaning(&self.clean(), has_layout)
    }

    /// What is left of a file once the equal spellings are taken out. `None` if it cannot be read.
    fn meaning(self, file: &[u8], has_layout: bool) -> Option<Vec<Vec<String>>> {
        let text = match self {
            Utf16Csv => {
                let units = file.get(2..)?.chunks(2).map(|unit| Some(u16::from_le_bytes(unit.try_into().ok()?)));
                String::from_utf16(&units.collect::<Option<Vec<_>>>()?).ok()?
            }
            _ => file.iter().copied().map(char::from).collect(),
        };
        let field = |name: &str, value: &str| {
            let name = name.to_uppercase().replace(['-', '_'], "").split_whitespace().collect::<String>();
            let name = if has_layout { name.trim_start_matches('.') } else { &name };
            match yang_records::Numbers::Point.parse(value) {
                Ok(number) if has_layout && name != "NAME" => format!("{name}={}", number.normalized()),
                _ if has_layout && value.len() <= 5 => format!("{name}={}", value.trim_end_matches(' ')),
                _ => format!("{name}={value}"),
            }
        };
        match self {
            // Line ends, and spaces at the end of a line.
            Lines | Print => {
                let lines = text.split_terminator('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
                Some(lines.map(|line| vec![line.trim_end_matches(' ').to_owned()]).collect())
            }
            Csv | TitledCsv | NamelessCsv | Utf16Csv => {
                let text = text.replace("\r\n", "\n").replacen(['\r', '\n'], "\n", usize::from(self == TitledCsv));
                let mut reader = csv::ReaderBuilder::new();
                reader.has_headers(false).flexible(true).terminator(csv::Terminator::Any(b'\n'));
                let mut reader = reader.from_reader(text.strip_suffix('\r').unwrap_or(&text).as_bytes());
                let mut rows: Vec<_> = reader.records().collect::<Result<_, _>>().ok()?;
                let title = (self == TitledCsv && !rows.is_empty()).then(|| rows.remove(0));
                let title = title.map(|title| title.iter().map(|cell| cell.trim().to_owned()).collect());
                let names = if self == NamelessCsv { csv::StringRecord::new() } else { rows.first()?.clone() };
                let cells = |row: &csv::StringRecord| {
                    row.iter().enumerate().map(|(at, cell)| field(names.get(at).unwrap_or(""), cell)).collect()
                };
                Some(title.into_iter().chain(rows.iter().skip(usize::from(self != NamelessCsv)).map(cells)).collect())
            }
            JsonLines | JsonArray => {
                type Members = BTreeMap<String, Box<serde_json::value::RawValue>>;
                let records: Vec<Members> = match self {
                    JsonArray => serde_json::from_str(text.trim_start()).ok()?,
                    _ => text
                        .lines()
                        .map(|line| serde_json::from_str(line.trim_start()))
                        .collect::<Result<_, _>>()
                        .ok()?,
                };
                let member = |name: &str, raw: &str| match serde_json::from_str(raw) {
                    Ok(Value::String(text)) => field(name, &text),
                    _ => field(name, raw),
                };
                let sorted =
                    |record: &Members| BTreeSet::from_iter(record.iter().map(|(name, raw)| member(name, raw.get())));
                Some(records.iter().map(|record| sorted(record).into_iter().collect()).collect())
            }
            _ => Some(vec![vec![text]]),
        }
    }
}
