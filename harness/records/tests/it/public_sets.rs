//! Data sets that other projects publish with their decoded values, in the folder `YANG_PUBLIC_SETS`.

use std::{fs, path::PathBuf};

use yang_records::{Format, JsonKind, Number, Value, flatten_json, read_file};

use crate::parse_options;

struct Set {
    folder: PathBuf,
    format: Format,
    records: Vec<Vec<u8>>,
    /// The publishers trim text and blank out unusual characters, so only these are compared.
    is_kept: fn(char) -> bool,
}

impl Set {
    fn open(name: &str, data: &str, options: &str) -> Self {
        let sets = std::env::var_os("YANG_PUBLIC_SETS").expect("YANG_PUBLIC_SETS names the folder of the sets");
        let folder = PathBuf::from(sets).join(name);
        let format = parse_options(&format!("layout = 'copybook.cpy'; {options}")).resolve(&folder).unwrap();
        let bytes = read_file(&folder.join(data)).unwrap();
        let format = format.with_lengths_of(&bytes).map_or(format, |(fitting, _)| fitting);
        let records = format.split(&bytes).unwrap().into_iter().map(<[u8]>::to_vec).collect();
        Self { folder, format, records, is_kept: |c| c.is_ascii_graphic() }
    }

    fn published(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    /// Compares with Cobrix's JSON, and returns how many values agree and the fields that do not.
    fn against_cobrix(&self, name: &str) -> (usize, Vec<String>) {
        let (mut agreed, mut differing) = (0, Vec::new());
        for (line, record) in self.published(name).lines().zip(&self.records) {
            let mut compare = |path: &str, text: &str, kind| {
                if ["File_Id", "Record_", "Seg_Id"].iter().any(|own| path.starts_with(own)) || kind == JsonKind::Null {
                    return Ok(());
                }
                match self.format.get(record, self.format.find(path).expect(path)) {
                    Some(value) if agrees(&value, text, self.is_kept) => agreed += 1,
                    value => differing.push(format!("{path}: {text:?} against {value:?}")),
                }
                Ok(())
            };
            flatten_json(line, &mut compare).unwrap();
        }
        (agreed, differing)
    }

    /// Compares with rows of values parted by bars, which leave out filler.
    fn against_bars(&self) -> usize {
        let published = self.published("expected.txt");
        assert_eq!(published.lines().count(), self.records.len());
        let mut agreed = 0;
        for (line, record) in published.lines().zip(&self.records) {
            let mut cells = line.split('|');
            for slot in self
                .format
                .slots(record, &mut Vec::new())
                .iter()
                .filter(|slot| !self.format.fields()[slot.field].filler)
            {
                assert!(
                    agrees(&self.format.value(slot.field, slot.of(record)), cells.next().unwrap(), self.is_kept),
                    "{line}"
                );
                agreed += 1;
            }
            assert!(cells.all(str::is_empty), "{line}");
        }
        agreed
    }
}

fn agrees(value: &Value, published: &str, is_kept: fn(char) -> bool) -> bool {
    let visible = |text: &str| text.replace(|c: char| !is_kept(c), "");
    match value {
        Value::Number(number) => published.parse::<Number>().is_ok_and(|theirs| theirs == *number),
        Value::Text(text) => visible(text) == visible(published),
        Value::Invalid(_) => false,
    }
}

#[test]
fn records_of_three_types() {
    let types = "type_field = 'CLIENT-TYPE'; types = { 0 = 'CLIENT-HEADER', 1 = 'CLIENT-MAIN', 2 = 'CLIENT-ADDRESS' }";
    assert_eq!(Set::open("aws-multi-layout", "data.bin", &format!("encoding = 'cp037'; {types}")).against_bars(), 1103);
}

#[test]
fn variable_records_with_a_table() {
    assert_eq!(Set::open("aws-vb-odo", "data.bin", "encoding = 'cp037'; framing = 'rdw'").against_bars(), 280);
}

#[test]
fn all_types() {
    let set = Set::open("cobrix-all-types", "data.bin", "encoding = 'cp037'; floats = 'ieee'");
    assert_eq!(set.against_cobrix("expected.json"), (3900, vec![]));
}

#[test]
fn code_pages() {
    for (page, published) in
        [("cp500", "json"), ("cp037", "cp037_ext.json"), ("cp273", "cp273.json"), ("cp1140", "cp1140.json")]
    {
        let mut set = Set::open("cobrix-code-pages", "data.bin", &format!("encoding = '{page}'"));
        set.is_kept = |c| !c.is_control() && c != ' ';
        assert_eq!(set.against_cobrix(&format!("expected.{published}")), (360, vec![]), "{page}");
    }
}

#[test]
fn display_numbers_except_spaces_read_as_zero() {
    let (agreed, differing) =
        Set::open("cobrix-display-numbers", "data.bin", "encoding = 'cp037'").against_cobrix("expected.json");
    assert_eq!((agreed, differing.len()), (43, 1), "{differing:?}");
    assert!(differing[0].starts_with("WS_AMOUNT_FRACTION: \"0.00\" against Some(Invalid([64, 64,"));
}

#[test]
fn a_header_and_a_footer() {
    let mut set =
        Set::open("cobrix-header-footer", "data.bin", "encoding = 'cp037'; header_bytes = 10; trailer_bytes = 12");
    let format = set.format.clone();
    set.records
        .sort_by_key(|record| ["COMPANY-ID", "AMOUNT"].map(|name| format.get(record, format.find(name).unwrap())));
    assert_eq!(set.against_cobrix("expected.json"), (300, vec![]));
}

#[test]
fn a_table_in_fixed_records() {
    let set = Set::open("cobrix-odo-fixed", "data.bin", "encoding = 'cp037'");
    assert_eq!(set.against_cobrix("expected.json"), (121, vec![]));
}

#[test]
fn descriptor_words_that_are_not_those_of_z_os() {
    for data in ["data.bin", "data.le.bin"] {
        let set = Set::open("cobrix-rdw-be-excl", data, "encoding = 'cp037'; framing = 'rdw'");
        assert_eq!(set.against_cobrix("expected.json"), (535, vec![]));
    }
    let set = Set::open("cobrix-rdw-le-ascii", "data.bin", "framing = 'rdw'");
    assert_eq!(set.against_cobrix("expected.json"), (456, vec![]));
}
