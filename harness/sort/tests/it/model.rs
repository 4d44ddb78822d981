//! Holds `run` against a plain model, which works on values and never reads the bytes that stand for them.

use std::cmp::Ordering;

use fastrand::Rng;
use proptest::{prelude::*, test_runner::RngSeed};
use yang_sort::{Options, Shape, Sort};

use crate::{PAGE, control, outputs_of, run};

/// The fields that can be keys. The first is longer than the sorter compares at once.
const FIELDS: [&str; 6] = ["1,16,CH", "17,3,ZD", "20,2,PD", "22,2,BI", "24,2,FI", "26,4,FS"];
const AMOUNT: &str = "30,2,ZD";
const SHAPE: Shape = Shape::Fixed(31);

#[derive(Clone, PartialEq)]
struct Row {
    values: [i32; 6],
    amount: i32,
}

fn zoned(value: i32, length: usize) -> Vec<u8> {
    let mut bytes = PAGE.encode(&format!("{:0length$}", value.abs())).unwrap();
    bytes[length - 1] -= if value < 0 { 0x20 } else { 0 };
    bytes
}

impl Row {
    fn random(rng: &mut Rng, spread: i32) -> Self {
        let mut values = [0; 6].map(|_| rng.i32(-spread..=spread));
        (values[0], values[3]) = (rng.i32(0..4) * 0x5550 + rng.i32(0..2), values[3].abs());
        Self { values, amount: rng.i32(-30..70) }
    }

    fn bytes(&self) -> Vec<u8> {
        let [text, zd, pd, bi, fi, fs] = self.values;
        let packed = u16::from_str_radix(&format!("{}{}", pd.abs(), if pd < 0 { 'D' } else { 'C' }), 16).unwrap();
        let binary = [packed, bi as u16, fi as u16].map(u16::to_be_bytes).concat();
        let [text, fs] = [format!("{text:016b}"), format!("{fs:4}")].map(|text| PAGE.encode(&text).unwrap());
        [text, zoned(zd, 3), binary, fs, zoned(self.amount, 2)].concat()
    }
}

fn rows(rng: &mut Rng) -> Vec<Row> {
    let spread = [1, 3, 999][rng.usize(..3)];
    (0..rng.usize(..40)).map(|_| Row::random(rng, spread)).collect()
}

fn bytes(rows: &[Row]) -> Vec<u8> {
    rows.iter().flat_map(Row::bytes).collect()
}

fn options(rng: &mut Rng) -> Options {
    Options { tie_order: rng.usize(..2) * rng.usize(1..4), memory: [0, 300, 1 << 20][rng.usize(..3)] }
}

fn compare(keys: &[(usize, bool)], left: &Row, right: &Row) -> Ordering {
    let key = |row: &Row| keys.iter().map(|&(at, down)| row.values[at] * if down { -1 } else { 1 }).collect::<Vec<_>>();
    key(left).cmp(&key(right))
}

fn summed(keys: &[(usize, bool)], rows: Vec<Row>) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::new();
    for row in rows {
        match kept.last_mut() {
            Some(last) if compare(keys, last, &row).is_eq() && (last.amount + row.amount).abs() < 100 => {
                last.amount += row.amount;
            }
            _ => kept.push(row),
        }
    }
    kept
}

fn check_sort(rng: &mut Rng) {
    let (input, options, equals) = (rows(rng), options(rng), rng.bool());
    let keys: Vec<_> = (0..rng.usize(1..4)).map(|_| (rng.usize(..6), rng.bool())).collect();
    let listed: Vec<_> =
        keys.iter().map(|&(at, down)| format!("{},{}", FIELDS[at], if down { 'D' } else { 'A' })).collect();
    let mut cards = format!(" SORT FIELDS=({}){}\n", listed.join(","), if equals { ",EQUALS" } else { "" });
    let mut expected = input.clone();
    if rng.bool() {
        let (at, least, most) = (rng.usize(1..6), rng.i32(0..3), rng.i32(-30..70));
        cards += &format!(" INCLUDE COND=({},GE,{least},OR,{AMOUNT},LT,{most})\n", FIELDS[at]);
        expected.retain(|row| row.values[at] >= least || row.amount < most);
    }
    expected.sort_by(|left, right| compare(&keys, left, right));
    for ties in expected.chunk_by_mut(|left, right| compare(&keys, left, right).is_eq()).filter(|_| !equals) {
        match options.tie_order {
            0 => {}
            1 => ties.reverse(),
            order => ties.rotate_left((order - 1) % ties.len()),
        }
    }
    let has_ties = expected.windows(2).any(|pair| compare(&keys, &pair[0], &pair[1]).is_eq() && pair[0] != pair[1]);
    if rng.bool() {
        cards += &format!(" SUM FIELDS=({AMOUNT})\n");
        expected = summed(&keys, expected);
    }
    let mut expected_bytes = bytes(&expected);
    if rng.bool() {
        cards += &format!(" OUTREC BUILD=(SEQNUM,2,ZD,5:{AMOUNT},MUL,+3,ADD,\n {},M25,LENGTH=6)", FIELDS[2]);
        let lines = expected.iter().zip(1..).map(|(row, n)| format!("{n:02}  {:6}", row.amount * 3 + row.values[2]));
        expected_bytes = PAGE.encode(&lines.collect::<String>()).unwrap();
    }
    let (sort, files) = (Sort::parse(&control(&cards), PAGE).unwrap(), [("SORTIN", SHAPE, bytes(&input))]);
    let (outcome, written) = run(&sort, &files, &outputs_of(&sort, &["SORTOUT"], &files), &options).unwrap();
    assert_eq!((outcome.code, outcome.has_ties), (0, has_ties && !equals), "{cards}");
    assert_eq!(written, [expected_bytes], "{cards}");
}

fn check_join(rng: &mut Rng) {
    let (left, right) = (rows(rng), rows(rng));
    let joins = [("*", "B"), (" JOIN UNPAIRED,F1", "B1"), (" JOIN UNPAIRED", "B12"), (" JOIN UNPAIRED,F2,ONLY", "2")];
    let (join, kept) = joins[rng.usize(..4)];
    let cards = format!(
        " JOINKEYS FILE=F1,FIELDS=(22,2,A)\n JOINKEYS FILE=F2,FIELDS=(22,2,A)\n{join}\n \
         REFORMAT FIELDS=(?,F1:1,31,F2:1,31)\n OPTION COPY"
    );
    let mut joined = Vec::new();
    for row in &left {
        let partners: Vec<_> = right.iter().filter(|other| other.values[3] == row.values[3]).collect();
        joined.extend(partners.iter().map(|other| (row.values[3], "B", row.bytes(), other.bytes())));
        joined.extend(partners.is_empty().then(|| (row.values[3], "1", row.bytes(), vec![0x40; 31])));
    }
    for row in right.iter().filter(|row| left.iter().all(|other| other.values[3] != row.values[3])) {
        joined.push((row.values[3], "2", vec![0x40; 31], row.bytes()));
    }
    joined.retain(|(_, mark, ..)| kept.contains(mark));
    joined.sort_by_key(|&(key, ..)| key);
    let expected =
        joined.into_iter().flat_map(|(_, mark, left, right)| [PAGE.encode(mark).unwrap(), left, right].concat());
    let sort = Sort::parse(&control(&cards), PAGE).unwrap();
    let files = [("SORTJNF1", SHAPE, bytes(&left)), ("SORTJNF2", SHAPE, bytes(&right))];
    let (outcome, written) = run(&sort, &files, &[("SORTOUT", Shape::Fixed(63))], &options(rng)).unwrap();
    assert_eq!((outcome.code, written), (0, vec![expected.collect()]), "{cards}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_sort_gives_what_the_model_does(seed: u64) {
        check_sort(&mut Rng::with_seed(seed));
    }

    #[test]
    fn a_join_gives_what_the_model_does(seed: u64) {
        check_join(&mut Rng::with_seed(seed));
    }
}

#[test]
fn many_variable_records_are_sorted_in_memory_and_through_a_file() {
    let mut rng = Rng::with_seed(1);
    let mut records: Vec<Vec<u8>> = Vec::new();
    for _ in 0..70_000 {
        let length = rng.u8(6..12);
        records.push([0, length, 0, 0].into_iter().chain((4..length).map(|_| rng.u8(..))).collect());
    }
    let files = [("SORTIN", Shape::Variable(11), records.concat())];
    records.sort_by_key(|record| (record[4], record[5]));
    let sort = Sort::parse(&control(" SORT FIELDS=(5,2,BI,A)"), PAGE).unwrap();
    for memory in [100_000, 1 << 30] {
        let options = Options { memory, ..Options::default() };
        assert!(run(&sort, &files, &[("SORTOUT", Shape::Variable(11))], &options).unwrap().1 == [records.concat()]);
    }
}
