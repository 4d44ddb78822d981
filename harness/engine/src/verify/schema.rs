//! JSON Schemas of the files that people edit and programs read, made from the types that read them.

use schemars::{JsonSchema, Schema, generate::SchemaSettings};

use crate::{Ledger, RunResult, spec::Spec};

/// The schema of `yang.toml`.
pub fn spec() -> Schema {
    titled::<Spec>("yang.toml", SchemaSettings::draft07())
}

/// The schema of `verdicts.toml`.
pub fn verdicts() -> Schema {
    titled::<Ledger>("verdicts.toml", SchemaSettings::draft07())
}

/// The schema of the JSON result.
pub fn result() -> Schema {
    titled::<RunResult>("The result of a yang run", SchemaSettings::draft07().for_serialize())
}

/// Draft 7 is the one that editors of TOML know.
fn titled<T: JsonSchema>(title: &str, settings: SchemaSettings) -> Schema {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    schema
}
