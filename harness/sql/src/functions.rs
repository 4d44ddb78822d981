//! The functions that SQLite calls, and the form in which it holds values.
//!
//! A number is 32 bytes that sort as numbers do, whatever their scales. So SQLite compares, groups and indexes them, and
//! has nothing that it could add. Text is compared under [`COLLATION`].

use std::{
    cell::Cell,
    cmp::Ordering,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use rusqlite::{
    Connection, Error, ToSql,
    functions::{Aggregate, Context, FunctionFlags},
    types::{Assign, FromSql, FromSqlResult, ValueRef},
};
use yang_number::{Number, Rounding};

use crate::{
    code::{Code, Done},
    moment,
    value::{MOST_DIGITS, Type, Value},
};

pub(crate) const COLLATION: &str = " COLLATE DB2";
/// What the message of a function's failure begins with, before its code.
pub(crate) const FAILED: &str = "SQLCODE ";

thread_local! {
    /// Whether a function of a group has passed over a null, and whether a day has been moved to its month's end.
    pub(crate) static WARNINGS: Cell<[bool; 2]> = const { Cell::new([false; 2]) };
}

/// It is given no null, and its result is then assigned to its type.
type Function = fn(&[Value], Type) -> Done<Value>;

/// Each with the code for a result that its type cannot hold.
const FUNCTIONS: &[(&str, Code, Function)] = &[
    ("assign", Code::OK, |values, _| Ok(values[0].clone())),
    ("take", Code::HOST_TOO_LARGE, |values, _| Ok(values[0].clone())),
    ("convert", Code::CONVERSION, |values, _| Ok(values[0].clone())),
    ("cut", Code::OK, |values, of| Ok(text(values[0].text().chars().take(of.length() as usize)))),
    ("add", Code::ARITHMETIC, |values, _| reckon(values, |left, right| Some(left + right))),
    ("subtract", Code::ARITHMETIC, |values, _| reckon(values, |left, right| Some(left - right))),
    ("multiply", Code::ARITHMETIC, |values, _| reckon(values, |left, right| Some(left * right))),
    ("divide", Code::ARITHMETIC, |values, of| {
        reckon(values, |left, right| Some(left.quotient(&right, of.digits().1 as i32)?.0))
    }),
    ("mod", Code::ARITHMETIC, |values, _| {
        reckon(values, |left, right| Some(left.clone() - left.quotient(&right, 0)?.0 * right))
    }),
    ("abs", Code::ARITHMETIC, |values, _| Ok(Value::Number(values[0].number()?.abs()))),
    ("round", Code::ARITHMETIC, |values, _| rounded(values, Rounding::HalfUp)),
    ("truncate", Code::ARITHMETIC, |values, _| rounded(values, Rounding::Down)),
    ("floor", Code::ARITHMETIC, |values, _| rounded(values, Rounding::Floor)),
    ("ceiling", Code::ARITHMETIC, |values, _| rounded(values, Rounding::Ceiling)),
    ("digits", Code::OK, |values, of| {
        let units = values[0].number()?.to_scaled(values[1].integer()? as i32).unwrap_or_default();
        Ok(Value::Text(format!("{:01$}", units.unsigned_abs(), of.length() as usize)))
    }),
    ("concat", Code::OK, |values, _| Ok(Value::Text(values.iter().map(Value::text).collect()))),
    ("length", Code::OK, |values, _| Ok((values[0].text().chars().count() as i64).into())),
    ("upper", Code::OK, |values, _| Ok(Value::Text(values[0].text().to_ascii_uppercase()))),
    ("lower", Code::OK, |values, _| Ok(Value::Text(values[0].text().to_ascii_lowercase()))),
    ("trim", Code::OK, |values, _| Ok(Value::Text(values[0].text().trim_matches(&*trimmed(values)).into()))),
    ("ltrim", Code::OK, |values, _| Ok(Value::Text(values[0].text().trim_start_matches(&*trimmed(values)).into()))),
    ("rtrim", Code::OK, |values, _| Ok(Value::Text(values[0].text().trim_end_matches(&*trimmed(values)).into()))),
    ("date", Code::OK, date),
    ("substr", Code::OK, substring),
    ("posstr", Code::OK, |values, _| {
        let subject = values[0].text();
        Ok(subject.find(&*values[1].text()).map_or(0, |at| subject[..at].chars().count() as i64 + 1).into())
    }),
    ("replace", Code::OK, |values, _| {
        let [subject, old, new] = [0, 1, 2].map(|at| values[at].text());
        Ok(Value::Text(if old.is_empty() { subject.into() } else { subject.replace(&*old, &new) }))
    }),
    ("like", Code::OK, |values, _| {
        let [subject, pattern] = [0, 1].map(|at| Vec::from_iter(values[at].text().chars()));
        Ok(i64::from(is_like(&subject, &pattern, values.get(2).and_then(|it| it.text().chars().next()))).into())
    }),
    ("after", Code::OK, |values, of| {
        let on_any_day =
            if of == Type::Time { format!("5000-01-01-{}", values[0].text()) } else { values[0].text().into() };
        let (earlier, unit) = (moment::timestamp(&on_any_day)?, values[2].text());
        let later = moment::after(earlier, values[1].integer()?, &unit)?;
        if ["YEAR", "MONTH"].contains(&&*unit) && later.day() != earlier.day() {
            WARNINGS.set([WARNINGS.get()[0], true]);
        }
        Ok(Value::Text(moment::timestamp_text(later)))
    }),
    ("between", Code::OK, |values, _| {
        Ok(moment::between(moment::date(&values[1].text())?, moment::date(&values[0].text())?).into())
    }),
    ("part", Code::OK, part),
    ("spelled", Code::OK, |values, _| {
        let date = values[0].text();
        let (year, month, day) = (&date[..4], &date[5..7], &date[8..]);
        Ok(Value::Text(if values[1].text() == "USA" {
            format!("{month}/{day}/{year}")
        } else {
            format!("{day}.{month}.{year}")
        }))
    }),
];

fn text(letters: impl Iterator<Item = char>) -> Value {
    Value::Text(letters.collect())
}

/// The characters that a second argument has trimmed, or else the space.
fn trimmed(values: &[Value]) -> Vec<char> {
    values.get(1).map_or(vec![' '], |letters| letters.text().chars().collect())
}

/// Of a count of days, of `yyyyddd`, or of any text that a date can be assigned.
fn date(values: &[Value], _: Type) -> Done<Value> {
    let text = values[0].text();
    let (year, days) = match &values[0] {
        Value::Number(_) => ("0001", values[0].integer()?),
        _ if text.len() == 7 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            (&text[..4], values[0].integer()? % 1000)
        }
        other => return Ok(other.clone()),
    };
    let day = moment::after(moment::timestamp(&format!("{year}-01-01"))?, days - 1, "DAY").or(Err(Code::BAD_DATE));
    let day = Some(moment::date_text(day?.date()))
        .filter(|day| values[0].text().len() != 7 || year == "0001" || day.starts_with(year));
    day.map(Value::Text).ok_or(Code::BAD_DATE)
}

fn reckon(values: &[Value], operation: impl Fn(Number, Number) -> Option<Number>) -> Done<Value> {
    operation(values[0].number()?, values[1].number()?).map(Value::Number).ok_or(Code::ARITHMETIC)
}

fn rounded(values: &[Value], how: Rounding) -> Done<Value> {
    let places = values.get(1).map_or(Ok(0), Value::integer)?.clamp(-64, 64);
    Ok(Value::Number(values[0].number()?.round(places as i32, how)))
}

/// Of a string, its greatest length, a start, and any length. The string is padded to its greatest.
fn substring(values: &[Value], _: Type) -> Done<Value> {
    let (subject, most, start) = (values[0].text(), values[1].integer()?, values[2].integer()?);
    let rest = (subject.chars().count() as i64).saturating_sub(start).saturating_add(1).max(0);
    let length = values.get(3).map_or(Ok(rest), Value::integer)?;
    if !(1..=most).contains(&start) || !(0..=most - start + 1).contains(&length) {
        return Err(Code::SUBSTRING);
    }
    Ok(text(subject.chars().chain(std::iter::repeat(' ')).skip(start as usize - 1).take(length as usize)))
}

/// Of a date or a time, and the name of the function.
fn part(values: &[Value], _: Type) -> Done<Value> {
    /// The Julian day before 1 January of the year 1.
    const EPOCH: i32 = 1_721_425;
    let (date, time) = (|| moment::date(&values[0].text()), || moment::time(&values[0].text()));
    let number: i64 = match &*values[1].text() {
        "YEAR" => date()?.year().into(),
        "MONTH" => date()?.month() as i64,
        "DAY" => date()?.day().into(),
        "DAYS" => (date()?.to_julian_day() - EPOCH).into(),
        "DAYOFWEEK" => date()?.weekday().number_from_sunday().into(),
        "DAYOFYEAR" => date()?.ordinal().into(),
        "HOUR" => time()?.hour().into(),
        "MINUTE" => time()?.minute().into(),
        _ => time()?.second().into(),
    };
    Ok(number.into())
}

/// Spaces at the end count, in both.
fn is_like(subject: &[char], pattern: &[char], escape: Option<char>) -> bool {
    // Where to try again: just after the latest `%`, with one more character given to it.
    let (mut at, mut next, mut retry) = (0, 0, None);
    while at < subject.len() || next < pattern.len() {
        let is_escaped = escape.is_some() && pattern.get(next).copied() == escape;
        match (pattern.get(next + usize::from(is_escaped)), subject.get(at), retry) {
            (Some('%'), ..) if !is_escaped => (next, retry) = (next + 1, Some((at, next + 1))),
            (Some(wanted), Some(letter), _) if wanted == letter || (*wanted == '_' && !is_escaped) => {
                (at, next) = (at + 1, next + 1 + usize::from(is_escaped));
            }
            (.., Some((from, after))) if from < subject.len() => {
                (at, next, retry) = (from + 1, after, Some((from + 1, after)))
            }
            _ => return false,
        }
    }
    true
}

/// The order of two texts, with the shorter padded. `order` has each Latin-1 character's byte in EBCDIC.
pub(crate) fn compare(one: &str, other: &str, order: &[u8; 256]) -> Ordering {
    let rank = |letter: Option<char>| {
        let letter = letter.unwrap_or(' ') as usize;
        order.get(letter).map_or(letter, |&byte| byte.into())
    };
    let (mut one, mut other) = (one.chars(), other.chars());
    loop {
        match (one.next(), other.next()) {
            (None, None) => return Ordering::Equal,
            (left, right) if rank(left) == rank(right) => {}
            (left, right) => return rank(left).cmp(&rank(right)),
        }
    }
}

/// A type as the first argument of a function.
pub(crate) fn number_of(of: Type) -> u32 {
    let (kind, size, scale) = match of {
        Type::Integer(bits) => (0, bits, 0),
        Type::Decimal(precision, scale) => (1, precision, scale),
        Type::Char(length) => (2, length, 0),
        Type::Varchar(length) => (3, length, 0),
        Type::Date => (4, 0, 0),
        Type::Time => (5, 0, 0),
        Type::Timestamp => (6, 0, 0),
        Type::Null => (7, 0, 0),
    };
    size << 8 | scale << 3 | kind
}

fn type_of(number: u32) -> Type {
    let (size, scale) = (number >> 8, number >> 3 & 31);
    let all = [Type::Integer(size), Type::Decimal(size, scale), Type::Char(size), Type::Varchar(size)];
    [all, [Type::Date, Type::Time, Type::Timestamp, Type::Null]].as_flattened()[number as usize & 7]
}

/// A number's floor, with its sign bit turned over, and then its fraction.
pub(crate) fn bytes_of(number: &Number) -> Vec<u8> {
    let floor = number.round(0, Rounding::Floor);
    let fraction = (number.clone() - floor.clone()).to_scaled(MOST_DIGITS as i32).unwrap_or_default();
    [(floor.to_scaled(0).unwrap_or_default() ^ i128::MIN).to_be_bytes(), fraction.to_be_bytes()].concat()
}

impl ToSql for Value {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => to.assign_null(),
            Self::Number(number) => to.assign_transient_blob(bytes_of(number)),
            Self::Text(text) => to.assign_transient_text(text),
        }
    }
}

impl FromSql for Value {
    fn column_result(held: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(match held {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(count) => count.into(),
            ValueRef::Blob(bytes) if bytes.len() == 32 => {
                let [floor, fraction] = [0, 1].map(|half| i128::from_be_bytes(bytes.as_chunks().0[half]));
                let floor = Number::new(floor ^ i128::MIN, 0);
                Self::Number(if fraction == 0 {
                    floor
                } else {
                    floor + Number::new(fraction, MOST_DIGITS as i32).normalized()
                })
            }
            other => Self::Text(other.as_str()?.to_owned()),
        })
    }
}

fn failure(Code(code): Code) -> Error {
    Error::UserFunctionError(format!("{FAILED}{code}").into())
}

/// A function of a group, as what it makes of its result so far and the next value.
struct Fold(fn(Option<Value>, Value) -> Done<Option<Value>>);

impl Aggregate<Option<Value>, Value> for Fold {
    fn init(&self, _: &mut Context<'_>) -> rusqlite::Result<Option<Value>> {
        Ok(None)
    }

    fn step(&self, context: &mut Context<'_>, so_far: &mut Option<Value>) -> rusqlite::Result<()> {
        self.0(so_far.take(), context.get(0)?).map(|result| *so_far = result).map_err(failure)
    }

    fn finalize(&self, _: &mut Context<'_>, result: Option<Option<Value>>) -> rusqlite::Result<Value> {
        Ok(result.flatten().unwrap_or(Value::Null))
    }
}

/// Gives a connection the collation, and each function under `db2_` and its name.
pub(crate) fn register(connection: &Connection, order: [u8; 256]) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8;
    connection.create_collation("DB2", move |one, other| compare(one, other, &order))?;
    for &(name, overflow, function) in FUNCTIONS {
        // A check constraint may call only what is marked so.
        let flags = flags | FunctionFlags::SQLITE_DETERMINISTIC;
        connection.create_scalar_function(&*format!("db2_{name}"), -1, flags, move |context| {
            let values = (1..context.len()).map(|at| context.get(at)).collect::<Result<Vec<Value>, _>>()?;
            let of = type_of(context.get(0)?);
            let result = if values.contains(&Value::Null) { Ok(Value::Null) } else { function(&values, of) };
            result.and_then(|value| of.assign(&value)).map_err(|code| match code {
                Code::TOO_LARGE | Code::TOO_LONG if overflow != Code::OK => failure(overflow),
                code => failure(code),
            })
        })?;
    }
    // SQLite would give a new row the number of one that was deleted, on which a cursor may still be.
    let next = AtomicI64::new(1 << 40);
    connection.create_scalar_function("db2_new_row", 0, flags, move |_| Ok(next.fetch_add(1, Relaxed)))?;
    connection.create_scalar_function("db2_grouped", 1, flags, |context| {
        context
            .get::<Value>(0)
            .inspect(|value| WARNINGS.set([WARNINGS.get()[0] || *value == Value::Null, WARNINGS.get()[1]]))
    })?;
    let sum = Fold(|total, value| match (total, value) {
        (total, Value::Null) => Ok(total),
        (None, value) => Ok(Some(value)),
        (Some(total), value) => Ok(Some(Value::Number(total.number()? + value.number()?))),
    });
    connection.create_aggregate_function("db2_sum", 1, flags, sum)?;
    let only = Fold(|first, value| if first.is_some() { Err(Code::SEVERAL_ROWS) } else { Ok(Some(value)) });
    connection.create_aggregate_function("db2_only", 1, flags, only)
}
