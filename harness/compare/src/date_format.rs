//! The formats of dates and times, written as COBOL and Db2 manuals write them: `DD/MM/YYYY`.

use time::{Date, Month};

const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
/// As in POSIX, a year of two digits lies from 1969 to 2068.
const FIRST_SHORT_YEAR: i64 = 69;
/// The Julian day before 1 January of the year 1.
const JULIAN_DAY_ZERO: i64 = 1_721_425;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    /// IBM's digit for the century: 0 for the 1900s, and 1 for the 2000s.
    Century,
    Year,
    Month,
    Day,
    DayOfYear,
    Hour,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    /// A number, with the fewest and the most digits that it has.
    Number(Unit, usize, usize),
    MonthName,
    Mark(u8),
}

/// Longer words come first.
const WORDS: [(&str, Part); 15] = [
    ("YYYY", Part::Number(Unit::Year, 4, 4)),
    ("CCYY", Part::Number(Unit::Year, 4, 4)),
    ("YY", Part::Number(Unit::Year, 2, 2)),
    ("C", Part::Number(Unit::Century, 1, 1)),
    ("MMM", Part::MonthName),
    ("MM", Part::Number(Unit::Month, 2, 2)),
    ("MI", Part::Number(Unit::Minute, 2, 2)),
    ("M", Part::Number(Unit::Month, 1, 2)),
    ("DDD", Part::Number(Unit::DayOfYear, 3, 3)),
    ("DD", Part::Number(Unit::Day, 2, 2)),
    ("D", Part::Number(Unit::Day, 1, 2)),
    ("HH", Part::Number(Unit::Hour, 2, 2)),
    ("H", Part::Number(Unit::Hour, 1, 2)),
    ("SS", Part::Number(Unit::Second, 2, 2)),
    ("T", Part::Mark(b'T')),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DateFormat(Vec<Part>);

/// What has been read of a date and a time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fields {
    century: Option<i64>,
    year: i64,
    month: i64,
    day: i64,
    day_of_year: Option<i64>,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl DateFormat {
    /// The error is a clause on what is wrong with `written`.
    pub fn new(written: &str) -> Result<Self, String> {
        let (mut format, mut rest) = (Self(Vec::new()), Reader(written.as_bytes()));
        while let Some(&next) = rest.0.first() {
            let part = match WORDS.iter().find(|(word, _)| rest.word(word)) {
                // After the hour, MM is the minutes.
                Some((_, Part::Number(Unit::Month, 2, 2))) if format.has_time() && !format.has(Unit::Minute) => {
                    Part::Number(Unit::Minute, 2, 2)
                }
                Some(&(_, part)) => part,
                None if next.is_ascii_alphanumeric() => {
                    return Err(format!(
                        "has `{}` where YYYY, YY, C, MMM, MM, M, DDD, DD, D, HH, H or SS is expected; \
                         fractions of a second, AM, PM and zones are read without being stated",
                        char::from(next)
                    ));
                }
                None => {
                    rest.0 = &rest.0[1..];
                    Part::Mark(next)
                }
            };
            format.0.push(part);
        }
        let count = |unit| format.0.iter().filter(|part| part.unit() == Some(unit)).count();
        let day = [Unit::Year, Unit::Month, Unit::Day, Unit::DayOfYear].map(count);
        let time = [Unit::Hour, Unit::Minute, Unit::Second].map(count);
        match (day, time) {
            ([1, 1, 1, 0] | [1, 0, 0, 1], [0, 0, 0]) | ([1, 1, 1, 0] | [1, 0, 0, 1] | [0, 0, 0, 0], [1, 1, 0 | 1]) => {
                Ok(format)
            }
            _ => Err("does not give one whole date or time, as `DD/MM/YYYY`, `YYDDD` and `HHMMSS` do".to_owned()),
        }
    }

    fn has(&self, unit: Unit) -> bool {
        self.0.iter().any(|part| part.unit() == Some(unit))
    }

    pub fn has_day(&self) -> bool {
        self.has(Unit::Year)
    }

    pub fn has_time(&self) -> bool {
        self.has(Unit::Hour)
    }

    pub fn has_seconds(&self) -> bool {
        self.has(Unit::Second)
    }

    /// How many digits it has, if it has nothing else.
    pub fn digits(&self) -> Option<usize> {
        self.0.iter().map(|part| if let Part::Number(_, _, most) = part { Some(most) } else { None }).sum()
    }

    pub fn read(&self, reader: &mut Reader, fields: &mut Fields) -> Option<()> {
        for part in &self.0 {
            match *part {
                Part::Mark(mark) => reader.0 = reader.0.strip_prefix(&[mark])?,
                Part::MonthName => fields.month = (1..).zip(MONTHS).find(|(_, name)| reader.word(name))?.0,
                Part::Number(unit, fewest, most) => {
                    let number = reader.digits(fewest, most)?;
                    match unit {
                        Unit::Century => fields.century = Some(1900 + 100 * number),
                        Unit::Year if most == 2 => {
                            fields.year =
                                number + fields.century.unwrap_or(if number < FIRST_SHORT_YEAR { 2000 } else { 1900 });
                        }
                        Unit::Year => fields.year = number,
                        Unit::Month => fields.month = number,
                        Unit::Day => fields.day = number,
                        Unit::DayOfYear => fields.day_of_year = Some(number),
                        Unit::Hour => fields.hour = number,
                        Unit::Minute => fields.minute = number,
                        Unit::Second => fields.second = number,
                    }
                }
            }
        }
        Some(())
    }
}

impl Part {
    fn unit(&self) -> Option<Unit> {
        match self {
            Self::Number(unit, ..) => Some(*unit),
            Self::MonthName => Some(Unit::Month),
            Self::Mark(_) => None,
        }
    }
}

impl Fields {
    /// The day's number in the Gregorian calendar, if there is such a day.
    pub fn day_number(&self) -> Option<i64> {
        let year = Some(self.year as i32).filter(|&year| year >= 1)?;
        let date = match self.day_of_year {
            Some(day) => Date::from_ordinal_date(year, day as u16),
            None => Date::from_calendar_date(year, Month::try_from(self.month as u8).ok()?, self.day as u8),
        };
        Some(i64::from(date.ok()?.to_julian_day()) - JULIAN_DAY_ZERO)
    }
}

/// What is left of some text.
pub(crate) struct Reader<'t>(pub &'t [u8]);

impl Reader<'_> {
    /// Passes `word` if it is next, in either letter case.
    pub fn word(&mut self, word: &str) -> bool {
        let found = self.0.split_at_checked(word.len()).filter(|(next, _)| next.eq_ignore_ascii_case(word.as_bytes()));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    pub fn digits(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let digits;
        (digits, self.0) = (count >= fewest).then(|| self.0.split_at(count))?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
    }

    /// Reads something that may not be there, and passes nothing if it is not.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.0;
        read(self).or_else(|| {
            self.0 = start;
            None
        })
    }
}
