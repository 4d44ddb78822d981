//! Inputs on both sides of each comparison in a twin's precondition and code, for a hunt to try.

use std::{fs, time::Duration};

use serde::{Deserialize, Serialize};
use yang_side::{Error, Result, cache_folder, digest};

use super::{Twin, binding::Argument};
use crate::{
    DEEP_STACK,
    refute::models,
    solver::{Solver, own_stamp},
    symbolic::Conditions,
    value::Value,
    with_stack,
};

/// The most records of one data set in an edge, and the time that the solver has to find one.
const RECORDS: usize = 3;
const LIMIT: Duration = Duration::from_millis(250);

/// An input on which the two operands of some comparison are equal, or one unit apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    /// The fields that the twin reads. A value may fit the twin's type and still not its picture.
    pub values: Vec<FieldValue>,
}

/// What one field of one input record holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FieldValue {
    /// The data set, by its place among the ports.
    pub port: usize,
    /// The record, counted from 0.
    pub record: usize,
    /// The field, by its place in the layout.
    pub field: usize,
    /// The value, as a corpus would give it.
    pub value: String,
}

impl Twin {
    /// Solves for inputs at the edges of the precondition and of the decisions that follow it.
    pub fn edges(&self) -> Result<Vec<Edge>> {
        let z3 = Solver::z3()?;
        let layouts = self.formats.iter().map(|format| format!("{:?}", format.fields()));
        let names = self.setting.ports.iter().map(|port| port.name.clone());
        let program = [self.source.digest.clone(), self.binding.entry.to_string(), own_stamp()?, z3.stamp.clone()];
        let kept = cache_folder("edges")?.join(digest(layouts.chain(names).chain(program)));
        if let Some(edges) = fs::read(&kept).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(edges);
        }
        let found = with_stack(DEEP_STACK, || {
            let (conditions, queries) = Conditions::edges(&self.program, &self.program.functions[self.binding.entry]);
            let queries: Vec<_> = queries.iter().map(|query| (&conditions, query)).collect();
            models(&z3, &queries, RECORDS, LIMIT)
        })??;
        let mut edges: Vec<_> = found.iter().flatten().map(|args| self.edge(args)).collect();
        edges.sort();
        edges.dedup();
        let json = serde_json::to_vec(&edges).expect("edges are plain data");
        fs::write(&kept, json).map_err(Error::file("write", &kept))?;
        Ok(edges)
    }

    fn edge(&self, args: &[Value]) -> Edge {
        let mut values = Vec::new();
        for (argument, value) in self.binding.arguments.iter().zip(args) {
            let (Argument::Read(data) | Argument::Changed(data)) = argument else {
                continue;
            };
            let (Some((count, cell)), format) = (&data.records, &self.formats[data.port]) else {
                continue;
            };
            for (record, value) in count.records(value).iter().enumerate() {
                // A table that the model overfills gives no more fields.
                _ = cell.each(format, value, &mut |holds, field, value| {
                    values.push(FieldValue {
                        port: data.port,
                        record,
                        field,
                        value: holds.written(&format.fields()[field], value),
                    });
                    Ok(())
                });
            }
        }
        Edge { values }
    }
}
