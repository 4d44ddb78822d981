//! The causes of differences, and the words for them.

use serde::{Deserialize, Serialize};

use crate::Side;

/// What the two values of a difference suggest went wrong. Equal causes in one field are one finding.
///
/// Stored runs number the causes in this order, so a new one goes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Cause {
    /// One side has only the low-order `kept_digits` integer digits of the other's value.
    HighOrderTruncation { lost_by: Side, kept_digits: u8 },
    /// One side has the other's value wrapped into a binary integer of `bits` bits.
    BinaryOverflow { lost_by: Side, bits: u8 },
    /// One side is a unit in the last decimal place nearer to zero. A [`Tally`] tells truncation
    /// from half-even rounding.
    Rounding { truncated_by: Side },
    /// One side has the other's value as a binary float holds it.
    FloatError { side: Side },
    /// One side has the magnitude of the other's negative value.
    LostSign { lost_by: Side },
    /// The replacement has the original's value times ten to this power.
    Scale { power: i8 },
    /// One side has decimal places that the other has rounded or cut off.
    ExcessPrecision { side: Side },
    /// One side has as much of the other's text as the field holds.
    TextTruncation { lost_by: Side },
    /// The same text with other spacing.
    Padding,
    /// The same line with another ending, or none.
    LineEnding,
    /// The same value in other bytes.
    Representation,
    /// Records paired by position are in another order.
    Order,
    /// Each side is sorted by the key, in a different collating sequence.
    Collation,
    /// Only the original has the record.
    MissingRecord,
    /// Only the replacement has the record.
    ExtraRecord,
    /// One side's field does not hold a number. It is the replacement's where neither does.
    InvalidDigits { side: Side },
    /// Both sides have the same bytes, and they do not fit the layout.
    SameInvalidBytes,
    /// One side's output does not fit its framing, or cannot be parsed.
    Malformed { side: Side },
    /// Only the original has the column, member or table entry.
    MissingField,
    /// Only the replacement has the column, member or table entry.
    ExtraField,
    /// Nothing simpler accounts for the two values.
    DifferentValue,
    /// The same date, time or moment, spelled in two ways.
    DateSpelling { was: Former },
    /// No value on either side, spelled in two ways.
    NullSpelling { was: Former },
    /// The same number, which one side writes with an exponent and no point: `1E+3`.
    Exponent,
    /// Two JSON records differ in their nesting, or in an empty array or object.
    JsonShape,
    /// The first rows of two CSV files differ in spelling, and may be data.
    FirstRow,
}

/// The cause that format 1 of verdicts gave to a difference that now has a closer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the `Cause` of its name")]
pub enum Former {
    DifferentValue,
    InvalidDigits(Side),
    Padding,
}

impl Cause {
    /// Its name in reports.
    pub fn slug(&self) -> &'static str {
        match self {
            Self::HighOrderTruncation { .. } => "high-order-truncation",
            Self::BinaryOverflow { .. } => "binary-overflow",
            Self::Rounding { .. } => "rounding",
            Self::FloatError { .. } => "float-error",
            Self::LostSign { .. } => "lost-sign",
            Self::Scale { .. } => "scale",
            Self::ExcessPrecision { .. } => "excess-precision",
            Self::TextTruncation { .. } => "text-truncation",
            Self::Padding => "padding",
            Self::LineEnding => "line-ending",
            Self::Representation | Self::Exponent => "representation",
            Self::Order | Self::Collation => "order",
            Self::MissingRecord => "missing-record",
            Self::ExtraRecord => "extra-record",
            Self::InvalidDigits { .. } => "invalid-digits",
            Self::SameInvalidBytes => "same-invalid-bytes",
            Self::Malformed { .. } => "malformed-output",
            Self::MissingField => "missing-field",
            Self::ExtraField => "extra-field",
            Self::DifferentValue => "different-value",
            Self::DateSpelling { .. } => "date-spelling",
            Self::NullSpelling { .. } => "null-spelling",
            Self::JsonShape => "json-shape",
            Self::FirstRow => "first-row",
        }
    }

    /// The slug with the parameters that make this one cause. Findings' ids are made from it.
    pub fn id_text(&self) -> String {
        let slug = self.slug();
        match self {
            Self::HighOrderTruncation { lost_by, kept_digits: width }
            | Self::BinaryOverflow { lost_by, bits: width } => format!("{slug}:{lost_by}:{width}"),
            Self::Rounding { truncated_by: side }
            | Self::LostSign { lost_by: side }
            | Self::TextTruncation { lost_by: side }
            | Self::FloatError { side }
            | Self::ExcessPrecision { side }
            | Self::InvalidDigits { side }
            | Self::Malformed { side } => format!("{slug}:{side}"),
            Self::Scale { power } => format!("{slug}:{power}"),
            Self::Collation => format!("{slug}:collation"),
            Self::DateSpelling { .. } | Self::NullSpelling { .. } | Self::Exponent => {
                format!("{slug}:{}", self.in_format_1().id_text())
            }
            _ => slug.to_owned(),
        }
    }

    /// The cause under which a verdict of format 1 knows the same difference. Its field, its values
    /// and their digests are as they were.
    pub fn in_format_1(&self) -> Self {
        match *self {
            Self::DateSpelling { was } | Self::NullSpelling { was } => match was {
                Former::DifferentValue => Self::DifferentValue,
                Former::InvalidDigits(side) => Self::InvalidDigits { side },
                Former::Padding => Self::Padding,
            },
            Self::Exponent => Self::DifferentValue,
            _ => self.clone(),
        }
    }

    /// One sentence on what happened.
    pub fn sentence(&self) -> String {
        match self {
            Self::HighOrderTruncation { lost_by, kept_digits } => format!(
                "The {lost_by} dropped high-order digits and kept {kept_digits} before the \
                 decimal point, as a store into too small a picture does."
            ),
            Self::BinaryOverflow { lost_by, bits } => {
                format!("The {lost_by}'s value wrapped round in a {bits}-bit binary integer.")
            }
            Self::Rounding { truncated_by } => format!(
                "The {truncated_by} is one unit in the last place nearer to zero, as when it \
                 truncates and the {} has ROUNDED.",
                truncated_by.other()
            ),
            Self::FloatError { side } => format!(
                "The {side}'s value has the error of a binary float, where the {} is exact decimal.",
                side.other()
            ),
            Self::LostSign { lost_by } => {
                format!("The {lost_by} lost the minus sign, as a store into a picture with no S does.")
            }
            Self::Scale { power } => format!(
                "The replacement's value is the original's {} 1{}: the implied decimal point (V) \
                 is in another place.",
                if *power > 0 { "times" } else { "divided by" },
                "0".repeat(power.unsigned_abs().into())
            ),
            Self::ExcessPrecision { side } => {
                format!("The {side} keeps decimal places that the {} rounds or cuts off.", side.other())
            }
            Self::TextTruncation { lost_by } => {
                format!("The {lost_by} cut the text off at the field's width, as a MOVE does.")
            }
            Self::Padding => "The text is the same but for its padding.".into(),
            Self::LineEnding => "The lines are the same but for their endings: CRLF, LF or none.".into(),
            Self::Representation => "The value is the same and its bytes are not: another sign code, or another way \
                 to write it."
                .into(),
            Self::Order => "The same records come in another order.".into(),
            Self::Collation => "Both sides are sorted by the key, in different collating sequences.".into(),
            Self::MissingRecord => "The original has a record that the replacement lacks.".into(),
            Self::ExtraRecord => "The replacement has a record that the original lacks.".into(),
            Self::InvalidDigits { side } => {
                format!("The {side}'s field does not hold a valid number for its picture.")
            }
            Self::SameInvalidBytes => "Both sides have the same bytes and they are not valid: the layout, framing or \
                 encoding may be wrong."
                .into(),
            Self::Malformed { side } => format!("The {side}'s output does not fit its framing."),
            Self::MissingField => "The original has a field that the replacement lacks.".into(),
            Self::ExtraField => "The replacement has a field that the original lacks.".into(),
            Self::DifferentValue => "The values differ, in no way that points to a cause.".into(),
            Self::DateSpelling { .. } => "The date or time is the same, in another spelling. A rule with \
                 `date = true` compares these by meaning, and still shows a wrong day. Give it the `format` where \
                 the year is not first, and the `zone` where only one side has one."
                .into(),
            Self::NullSpelling { .. } => "Each side has another spelling of no value: blank, low-values, null or \
                 NULL. A rule with `null = true` makes these equal."
                .into(),
            Self::Exponent => "The number is the same, and one side writes it with an exponent. A layout, or a rule \
                 with `tolerance = 0`, compares numbers by value."
                .into(),
            Self::JsonShape => {
                "The JSON has another shape: an empty array or object on one side only, or other nesting.".into()
            }
            Self::FirstRow => "The first rows differ in spelling or order, and nothing shows that they are column \
                 names and not data. If they are names, give a key or a layout."
                .into(),
        }
    }
}
