//! Searching for inputs that nobody thought of.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::Span;

/// What `yang hunt` may generate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HuntSpec {
    /// Input fields, each narrowed to the values that the business allows.
    pub fields: BTreeMap<String, Span>,
    /// Whether numeric fields may be given bytes that are not digits.
    pub invalid_bytes: bool,
    /// The most records in one generated file.
    pub records: Option<usize>,
}
