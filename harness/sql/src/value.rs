//! Types and values, and what becomes of a value that is assigned.

use std::fmt;

use yang_number::Number;

use crate::{
    code::{Code, Done},
    moment,
};

/// The most digits of a decimal.
pub(crate) const MOST_DIGITS: u32 = 31;

/// The type of a column or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// `SMALLINT`, `INTEGER` or `BIGINT`, by its bits.
    Integer(u32),
    /// With its precision and its scale.
    Decimal(u32, u32),
    /// With its length.
    Char(u32),
    /// With its greatest length.
    Varchar(u32),
    /// `DATE`.
    Date,
    /// `TIME`.
    Time,
    /// `TIMESTAMP`, to the microsecond.
    Timestamp,
    /// That of `NULL` by itself, which takes any other.
    Null,
}

/// A value. That of a date or a time is its ISO text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// None.
    Null,
    /// An integer or a decimal.
    Number(Number),
    /// Characters.
    Text(String),
}

impl Type {
    /// Whether it is an integer or a decimal.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer(_) | Self::Decimal(..))
    }

    /// Whether it is `CHAR` or `VARCHAR`.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Char(_) | Self::Varchar(_))
    }

    pub(crate) fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp)
    }

    /// The precision and the scale that a number has beside a decimal.
    pub fn digits(self) -> (u32, u32) {
        match self {
            Self::Integer(16) => (5, 0),
            Self::Integer(32) => (11, 0),
            Self::Decimal(precision, scale) => (precision, scale),
            _ => (19, 0),
        }
    }

    /// The most characters of its text.
    pub fn length(self) -> u32 {
        match self {
            Self::Char(length) | Self::Varchar(length) => length,
            Self::Date => 10,
            Self::Time => 8,
            Self::Timestamp => 26,
            Self::Integer(16) => 6,
            Self::Integer(32) => 11,
            Self::Integer(_) => 20,
            Self::Decimal(precision, _) => precision + 2,
            Self::Null => 0,
        }
    }

    /// A value as this type holds it: a fraction is cut, and only spaces may be cut from text.
    pub fn assign(self, value: &Value) -> Done<Value> {
        Ok(match (self, value) {
            (_, Value::Null) | (Self::Null, _) => Value::Null,
            (Self::Integer(_) | Self::Decimal(..), value) => {
                let number = value.number()?.truncate(self.digits().1 as i32);
                let limit =
                    if let Self::Integer(bits) = self { 1i128 << (bits - 1) } else { 10i128.pow(self.digits().0) };
                let least = if let Self::Integer(_) = self { -limit } else { 1 - limit };
                let units = number.to_scaled(self.digits().1 as i32).filter(|units| (least..limit).contains(units));
                Value::Number(Number::new(units.ok_or(Code::TOO_LARGE)?, self.digits().1 as i32))
            }
            (Self::Char(length) | Self::Varchar(length), value) => {
                let (text, length) = (value.text(), length as usize);
                if text.chars().skip(length).any(|letter| letter != ' ') {
                    return Err(Code::TOO_LONG);
                }
                Value::Text(if let Self::Char(_) = self {
                    format!("{text:length$.length$}")
                } else {
                    format!("{text:.length$}")
                })
            }
            (Self::Date, value) => Value::Text(moment::date_text(moment::date(&value.text())?)),
            (Self::Time, value) => Value::Text(moment::time_text(moment::time(&value.text())?)),
            (Self::Timestamp, value) => Value::Text(moment::timestamp_text(moment::timestamp(&value.text())?)),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(16) => f.write_str("SMALLINT"),
            Self::Integer(32) => f.write_str("INTEGER"),
            Self::Integer(_) => f.write_str("BIGINT"),
            Self::Decimal(precision, scale) => write!(f, "DECIMAL({precision},{scale})"),
            Self::Char(length) => write!(f, "CHAR({length})"),
            Self::Varchar(length) => write!(f, "VARCHAR({length})"),
            Self::Date => f.write_str("DATE"),
            Self::Time => f.write_str("TIME"),
            Self::Timestamp => f.write_str("TIMESTAMP"),
            Self::Null => f.write_str("NULL"),
        }
    }
}

impl Value {
    /// The number that it is, or that it spells.
    pub(crate) fn number(&self) -> Done<Number> {
        match self {
            Self::Number(number) => Ok(number.clone()),
            Self::Text(text) if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-. ".contains(&byte)) => {
                text.trim().parse().or(Err(Code::BAD_NUMBER))
            }
            Self::Text(_) | Self::Null => Err(Code::BAD_NUMBER),
        }
    }

    pub(crate) fn integer(&self) -> Done<i64> {
        self.number()?.truncate(0).to_scaled(0).and_then(|it| it.try_into().ok()).ok_or(Code::CONVERSION)
    }

    /// The text that it is, or its digits.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Null => "".into(),
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}
