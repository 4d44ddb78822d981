//! Seeded statements, here and under Apache Derby, which shares Db2's rules for nulls, padding and assignment.
//!
//! They differ in the scale of a quotient and of an average of decimals, and in the order of characters. So the statements
//! have no such division, and only capitals.

use std::{fs, process::Command};

use fastrand::Rng;

use crate::Database;

const DDL: &str =
    "CREATE TABLE P (K INTEGER NOT NULL PRIMARY KEY, N SMALLINT, D DECIMAL(4,2), C CHAR(3), V VARCHAR(3));
    CREATE TABLE Q (K INTEGER NOT NULL PRIMARY KEY, N SMALLINT, D DECIMAL(3,1) CHECK (D < 25), C CHAR(2), V VARCHAR(4),
        R INTEGER REFERENCES P ON DELETE CASCADE);";

struct Maker(Rng);

impl Maker {
    fn pick(&mut self, choices: &str) -> String {
        self.0.choice(Vec::from_iter(choices.split(','))).unwrap().to_owned()
    }

    fn number(&mut self, depth: u32) -> String {
        match self.0.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => self.0.i32(-9..20).to_string(),
            1 => format!("{}.{:02}", self.0.i32(0..9), self.0.u8(..100)),
            2 | 3 => self.pick("A.K,A.N,A.D"),
            4 => format!("COALESCE({}, {})", self.pick("A.N,A.D"), self.number(depth - 1)),
            5 => format!("CASE WHEN {} THEN {} ELSE {} END", self.test(0), self.number(0), self.number(0)),
            6 => format!("({} / {})", self.pick("A.K,A.N,-7"), self.pick("2,3,-4")),
            _ => format!("({} {} {})", self.number(depth - 1), self.pick("+,-,*"), self.number(depth - 1)),
        }
    }

    fn text(&mut self) -> String {
        self.pick("A.C,A.V,A.C,A.V,'A','A ','AB','B','',A.C || A.V,RTRIM(A.C)")
    }

    fn test(&mut self, depth: u32) -> String {
        let sign = self.pick("=,<>,<,<=,>,>=");
        match self.0.u8(..if depth == 0 { 6 } else { 10 }) {
            0 | 1 => format!("{} {sign} {}", self.number(0), self.number(0)),
            2 => format!("{} {sign} {}", self.text(), self.text()),
            3 => format!("{} IS {}NULL", self.pick("A.N,A.D,A.C,A.V"), self.pick(",NOT ")),
            4 => {
                format!("{} {}LIKE {}", self.pick("A.C,A.V"), self.pick(",NOT "), self.pick("'A%','_B%','A','% ','%'"))
            }
            5 => format!("A.N {}BETWEEN {} AND {}", self.pick(",NOT "), self.number(0), self.number(0)),
            6 => format!("A.N {}IN (SELECT B.N FROM Q B WHERE B.K {sign} 4)", self.pick(",NOT ")),
            7 => format!("EXISTS (SELECT B.K FROM P B WHERE B.{0} {sign} A.{0} AND B.K <> A.K)", self.pick("D,C,V")),
            8 => format!("NOT ({})", self.test(depth - 1)),
            _ => format!("({} {} {})", self.test(depth - 1), self.pick("AND,OR"), self.test(depth - 1)),
        }
    }

    /// A query has three columns, and an order that settles its rows.
    fn statement(&mut self) -> String {
        let (table, test, way) = (self.pick("P,Q"), self.test(2), self.pick("ASC,DESC"));
        match self.0.u8(..14) {
            0..=4 => {
                let (key, number) = (self.0.u8(..12), self.pick("NULL,0,3,-2,7,40000"));
                let decimal = self.pick("NULL,1.999,-2.555,0,12.5,26,100");
                let [one, other] = [(); 2].map(|()| self.pick("NULL,'A','A ','AB','B','','AB     ','ABCDE'"));
                let parent = if table == "Q" { format!(", {}", self.pick("NULL,1,2,3,4")) } else { String::new() };
                format!("INSERT INTO {table} VALUES ({key}, {number}, {decimal}, {one}, {other}{parent})")
            }
            5 => {
                format!("UPDATE {table} A SET D = {}, V = {} WHERE {test}", self.number(1), self.pick("A.C,'B ',NULL"))
            }
            6 => format!("DELETE FROM {table} A WHERE A.K > 2 AND A.N = 3 AND {test}"),
            7 => format!(
                "SELECT A.N, COUNT(A.D), SUM({}) FROM {table} A WHERE {test} GROUP BY A.N ORDER BY 1 {way}",
                self.number(1)
            ),
            8 => format!("SELECT AVG(A.N), MAX(A.D), COUNT(DISTINCT A.C) FROM {table} A WHERE {test}"),
            9 => format!(
                "SELECT A.K, B.K, B.D FROM P A {} JOIN Q B ON B.R = A.K WHERE {test} ORDER BY 3 {way}, 1, 2",
                self.pick("INNER,LEFT")
            ),
            10 => {
                format!("SELECT A.N, A.D, A.C FROM P A WHERE {test} UNION SELECT N, D, C FROM Q ORDER BY 3 {way}, 2, 1")
            }
            11 => format!(
                "SELECT A.K, LENGTH({}), {} FROM {table} A WHERE {test} ORDER BY 3 {way}, 1",
                self.text(),
                self.text()
            ),
            _ => format!(
                "SELECT A.K, {}, {} FROM {table} A WHERE {test} ORDER BY 2 {way}, 1",
                self.number(2),
                self.number(1)
            ),
        }
    }
}

/// An answer with no zeros at the end of a fraction, since Derby shows the scale of a value and not that of its type.
fn tidy(row: &str) -> String {
    let value = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    Vec::from_iter(row.split('|').map(|text| value(text.trim_end()))).join("|")
}

fn theirs(answer: &str) -> String {
    let lines = Vec::from_iter(answer.lines().filter(|line| !line.is_empty() && !line.starts_with("WARNING")));
    match lines[..] {
        [.., last] if last.starts_with("ERROR") => "an error".to_owned(),
        [_, _, ref rows @ .., _] => Vec::from_iter(rows.iter().copied().map(tidy)).join("\n"),
        _ => answer.split(' ').next().unwrap().to_owned(),
    }
}

#[test]
fn seeded_statements_give_what_derby_gives() {
    let (mut maker, mut database) = (Maker(Rng::with_seed(7)), Database::new(DDL));
    let statements = Vec::from_iter((0..700).map(|_| maker.statement()));
    let folder = tempfile::tempdir().unwrap();
    let script = format!("connect 'jdbc:derby:memory:d;create=true';\n{DDL}\n{};\n", statements.join(";\n"));
    fs::write(folder.path().join("script"), script).unwrap();
    let input = fs::File::open(folder.path().join("script")).unwrap();
    let output = Command::new("ij").current_dir(&folder).stdin(input).output().expect("Derby's ij");
    let output = String::from_utf8(output.stdout).unwrap();
    let answers = Vec::from_iter(output.split("ij> ").skip(4));
    assert_eq!(answers.len(), statements.len() + 1, "{output}");
    let mut rows = 0;
    for (statement, answer) in statements.iter().zip(answers) {
        let ours = match statement.starts_with("SELECT") {
            true => database.rows(statement, 3).inspect(|it| rows += it.len()).ok(),
            false => Some(database.run(statement)).filter(|it| it.code.0 >= 0).map(|it| vec![it.count.to_string()]),
        };
        let ours = ours.map_or("an error".to_owned(), |rows| Vec::from_iter(rows.iter().map(|it| tidy(it))).join("\n"));
        assert_eq!(ours, theirs(answer), "{statement}\n{answer}");
    }
    assert!(rows > 500, "{rows}");
}
