//! The bytes that one side has no way to give, and that are listed instead of compared.

use serde::{Deserialize, Serialize};
use yang_records::Format;

use crate::Side;
use crate::plan::Plan;
use crate::setup::Setup;
use crate::setup::Shape;

/// Bytes that nothing compares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    /// The field that holds them.
    pub field: String,
    /// Where they start in a record, from 0.
    pub offset: usize,
    /// How many there are; 0 where that varies.
    pub length: usize,
    /// Why they cannot be compared.
    pub why: String,
}

pub(crate) fn exclusions(setup: &Setup, plan: &Plan) -> Vec<Exclusion> {
    let mut excluded = Vec::new();
    for side in Side::BOTH {
        let (here, other) = (side as usize, side.other());
        let (format, named) = (&setup.formats[here], matches!(setup.shapes[other as usize], Shape::Csv | Shape::Json));
        let fillers = plan
            .columns
            .iter()
            .filter(|column| setup.shapes[here] == Shape::Stored && column.filler && (named || column.dropped));
        excluded.extend(fillers.filter_map(|column| Some(&format.fields()[column.fields[here]?])).map(|field| {
            Exclusion {
                field: field.name.clone(),
                offset: field.offset,
                length: field.length,
                why: format!("FILLER, compared only where the {other} has a field for it"),
            }
        }));
        if named && has_unused_bytes(format) {
            excluded.push(Exclusion {
                field: yang_records::REST.to_owned(),
                offset: 0,
                length: 0,
                why: format!("bytes that a record's type and counts leave unused, which the {other} cannot hold"),
            });
        }
    }
    excluded
}

/// Whether a record is filled out with whatever its unused table entries or longer types left.
pub(crate) fn has_unused_bytes(format: &Format) -> bool {
    let within_layout = format.layout().is_some_and(|layout| format.record_length() <= layout.length());
    format.stride().is_some() && format.plain_slots().is_none() && within_layout
}
