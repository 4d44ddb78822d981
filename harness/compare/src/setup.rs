//! What is settled about a comparison before any output is seen.

use yang_records::{Format, Framing};

use crate::Side;
use crate::rule::{Action, ActiveRule};

/// How a record divides into fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// By a copybook.
    Stored,
    Csv,
    Json,
    /// It does not. With `endings`, a line's ending is part of it.
    Line {
        endings: bool,
    },
}

/// What is known of a comparison before its files are seen.
pub(crate) struct Setup {
    pub formats: [Format; 2],
    pub shapes: [Shape; 2],
    pub key: Vec<String>,
    pub rules: Vec<ActiveRule>,
    /// Whether each file is named as a JSON document, and so does not claim to be JSON Lines.
    pub documents: [bool; 2],
    pub sparse: Option<Sparse>,
}

/// Records of which a side need give only some fields, as of a screen. One that is left out, or null, is blank.
#[derive(Clone, Copy)]
pub struct Sparse {
    /// The side that may leave the optional fields blank.
    pub side: Side,
    /// Whether the field with a name is passed over where that side has nothing in it, given whether the side names it.
    pub is_optional: fn(&str, bool) -> bool,
}

impl Setup {
    pub fn shapes(formats: &[Format; 2]) -> [Shape; 2] {
        let shapes = formats.each_ref().map(|format| match format.framing() {
            Framing::Csv => Some(Shape::Csv),
            Framing::Jsonl => Some(Shape::Json),
            Framing::Text => None,
            _ => format.layout().map(|_| Shape::Stored),
        });
        if let [Some(original), Some(replacement)] = shapes {
            return [original, replacement];
        }
        let plain_text = |format: &Format| {
            matches!(format.framing(), Framing::Text | Framing::Lines) && !format.encoding().is_ebcdic()
        };
        [Shape::Line { endings: formats.iter().all(plain_text) }; 2]
    }

    /// The first rule that is about the whole data set and does `action`.
    pub fn whole_rule(&self, action: fn(&Action) -> bool) -> Option<usize> {
        let whole = |rule: &&ActiveRule| rule.field.is_none() && action(&rule.action);
        self.rules.iter().find(whole).map(|rule| rule.index)
    }

    /// Whether equal bytes in two records are equal values.
    pub fn same_records(&self) -> bool {
        let [original, replacement] = &self.formats;
        match self.shapes {
            [Shape::Stored, Shape::Stored] => original.same_records(replacement),
            [Shape::Line { .. }, _] => {
                let (left, right) = (original.encoding(), replacement.encoding());
                left == right || !(left.is_code_page() || right.is_code_page())
            }
            [left, right] => left == right && original.options().names == replacement.options().names,
        }
    }
}
