//! Seeded random layouts and values.

use fastrand::Rng;
use yang_records::{Field, Number, Usage, Value};

const EDITED: [&str; 22] = [
    "ZZ9",
    "ZZZZ",
    "Z,ZZ9.99",
    "ZZZ.ZZ",
    "-ZZ9.9",
    "ZZ9.99-",
    "+9(4)",
    "999+",
    "--,--9.99",
    "+++9",
    "$$$,$$9.99",
    "$ZZ9.99CR",
    "ZZ9DB",
    "**,**9.99",
    "***.**",
    "99/99/99",
    "99B99",
    "9990",
    "$$$$.$$",
    "ZZ9V99",
    "999.99 BLANK WHEN ZERO",
    "9(4) BLANK WHEN ZERO",
];

pub struct Dice {
    rng: Rng,
    names: usize,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), names: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(0..bound)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.rng.u8(..)).collect()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("F-{}", self.names)
    }

    /// A free-form record with names that no other record from these dice has.
    pub fn copybook(&mut self) -> String {
        let mut text = format!("01 {}.\n", self.name());
        let counted = self.below(4) == 0;
        for _ in 0..1 + self.below(5) {
            text += &self.item(2, 0, !counted);
        }
        if counted {
            let [count, table, after] = [(); 3].map(|()| self.name());
            let (usage, element, last) = (self.pick(&["", "COMP", "COMP-3"]), self.clauses(false), self.clauses(false));
            text += &format!(
                "02 {count} PIC 9 {usage}.\n02 {table} {element} OCCURS 1 TO 4 DEPENDING ON {count}.\n02 {after} {last}.\n"
            );
        }
        text
    }

    /// GnuCOBOL 3.1 misplaces what follows a counted table if the record has a redefinition or slack,
    /// so only a static record has those. It also overlaps aligned items in nested tables.
    fn item(&mut self, level: usize, tables: usize, is_static: bool) -> String {
        let name = self.name();
        let occurs = if self.below(5) == 0 { format!(" OCCURS {}", 1 + self.below(3)) } else { String::new() };
        let tables = tables + usize::from(!occurs.is_empty());
        let mut text = if level < 4 && self.below(4) == 0 {
            let items: Vec<String> = (0..1 + self.below(3)).map(|_| self.item(level + 1, tables, is_static)).collect();
            format!("{level:02} {name}{occurs}.\n{}", items.concat())
        } else {
            format!("{level:02} {name} {}{occurs}.\n", self.clauses(is_static && tables < 2))
        };
        if is_static && occurs.is_empty() && self.below(8) == 0 {
            text += &format!("{level:02} {} REDEFINES {name} PIC X.\n", self.name());
        }
        text
    }

    fn clauses(&mut self, may_align: bool) -> String {
        let sign = self.pick(&["", "S"]);
        let sync = if may_align { self.pick(&["", "", " SYNC"]) } else { "" };
        match self.below(12) {
            0 => format!("PIC X({}){}", 1 + self.below(12), self.pick(&["", " JUSTIFIED"])),
            1 => format!("PIC {sign}{}", self.digits(38)),
            2 => format!(
                "PIC S{} SIGN {} {}",
                self.digits(18),
                self.pick(&["LEADING", "TRAILING"]),
                self.pick(&["", "SEPARATE"])
            ),
            3 | 4 => format!("PIC {sign}{} COMP-3", self.digits(38)),
            5 | 6 => format!("PIC {sign}{} {}{sync}", self.digits(18), self.pick(&["COMP", "BINARY", "COMP-5"])),
            7 => format!("PIC 9({}) COMP-X", 1 + self.below(18)),
            8 => format!("PIC 9({}) COMP-6", 1 + self.below(18)),
            9 => format!("{}{sync}", self.pick(&["COMP-1", "COMP-2"])),
            10 => format!("PIC {sign}{}", self.pick(&["99PP", "VPP99", "P9(3)"])),
            _ => format!("PIC {}", self.pick(&EDITED)),
        }
    }

    fn digits(&mut self, most: usize) -> String {
        let digits = 1 + self.below(most);
        match self.below(2) * self.below(digits + 1) {
            0 => format!("9({digits})"),
            places if places == digits => format!("V9({places})"),
            places => format!("9({})V9({places})", digits - places),
        }
    }

    /// A value that fits the field's picture.
    pub fn value(&mut self, field: &Field) -> Value {
        let picture = &field.picture;
        Value::Number(match (field.counts, picture.usage) {
            (Some((min, max)), _) => Number::from((min + self.below(max - min + 1)) as i64),
            (_, Usage::Text | Usage::National) => {
                let length = 1 + self.below(picture.characters);
                return Value::Text((0..length).map(|_| char::from(self.pick(b"Az09,;#\\[!"))).collect());
            }
            // Quarters are exact in every kind of float.
            (_, Usage::Comp1 | Usage::Comp2) => Number::new((self.below(800) as i128 - 400) * 25, 2),
            _ => {
                let digits = self.below(picture.digits as usize + 1);
                let magnitude = (0..digits).fold(0, |value, _| value * 10 + self.below(10) as i128);
                let sign = if picture.signed { self.pick(&[1, -1]) } else { 1 };
                Number::new(sign * magnitude, picture.scale)
            }
        })
    }

    /// A full-length record with a random value in each field in use, and those values.
    pub fn record(&mut self, format: &yang_records::Format) -> (Vec<u8>, Vec<(usize, Value)>) {
        let mut record = format.blank().to_vec();
        let mut values = Vec::new();
        for (id, field) in format.fields().iter().enumerate() {
            if !field.filler && !field.redefinition && format.get(&record, id).is_some() {
                let value = self.value(field);
                format.set(&mut record, id, &value).unwrap();
                values.push((id, value));
            }
        }
        (record, values)
    }
}
