//! Commands that a case makes fail.

use super::{Case, text_of};
use crate::{
    FAULT_LENGTH,
    commands::ALL,
    conditions::Condition,
    request::{Done, Request, Stop, raise},
};

/// One record of [`FAULT_LAYOUT`](crate::FAULT_LAYOUT).
pub struct Fault {
    command: String,
    resource: String,
    occurrence: i64,
    condition: String,
    resp2: i64,
    /// How many commands it has matched.
    met: i64,
}

/// The text of each field of one such record.
pub fn fault_fields(record: &[u8]) -> [String; 5] {
    [0..20, 20..36, 36..40, 40..52, 52..FAULT_LENGTH].map(|field| text_of(&record[field]))
}

pub fn read(records: &[u8]) -> Vec<Fault> {
    let fault = |record: &[u8]| {
        let [command, resource, occurrence, condition, resp2] = fault_fields(record);
        let [occurrence, resp2] = [occurrence, resp2].map(|digits| digits.parse().unwrap_or(0));
        Fault { command: command.to_uppercase(), resource, occurrence, condition, resp2, met: 0 }
    };
    records
        .chunks_exact(FAULT_LENGTH)
        .map(fault)
        .filter(|it| !it.command.is_empty() || !it.condition.is_empty())
        .collect()
}

impl Case<'_> {
    /// A fault that names nothing would never happen, and its case would seem to have tried it.
    pub(super) fn check_faults(&self) -> Result<(), Stop> {
        for Fault { command, resource, condition, .. } in &self.faults {
            let problem = match () {
                () if ALL.iter().all(|own| own.name != command) => {
                    format!("COMMAND is {command:?}; write it like REWRITE, WRITEQ TD or SEND MAP")
                }
                () if Condition::named(condition).is_none() => {
                    format!("CONDITION is {condition:?}; write it like IOERR")
                }
                () if !resource.is_empty() && !self.region.has(resource) => {
                    format!(
                        "RESOURCE is {resource:?}; name a data set, a program, a transaction or a map, or leave it empty"
                    )
                }
                () => continue,
            };
            return Err(Stop::Unknown(format!("a fault's {problem}")));
        }
        Ok(())
    }

    pub(super) fn fail_if_asked(&mut self, request: &Request) -> Done {
        let mut done = Ok(());
        for fault in self.faults.iter_mut().filter(|fault| fault.command == request.command.name) {
            if fault.resource.is_empty() || fault.resource == request.resource() {
                fault.met += 1;
                let condition =
                    Condition::named(&fault.condition).filter(|_| [0, fault.met].contains(&fault.occurrence));
                done = done.and(condition.map_or(Ok(()), |condition| raise(condition, fault.resp2)));
            }
        }
        done
    }
}
