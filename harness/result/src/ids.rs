//! The ids of findings and the digests of values. Verdicts are filed under them, so they must never change.

use std::collections::HashSet;

use yang_side::Ending;

/// The cause of a finding in which the original differs from itself.
pub const VARIES: &str = "varies-on-its-own";

/// A letter and a digest of the words that set one finding or blind spot apart.
pub fn long_id<'a>(letter: char, step: Option<&'a str>, parts: impl IntoIterator<Item = &'a str>) -> String {
    format!("{letter}-{}", &yang_side::digest(step.into_iter().chain(parts))[..16])
}

/// The part of a long id that people type, such as `d-3f9a1c`.
pub fn short(long_id: &str) -> &str {
    &long_id[..8]
}

/// The short ids that a run has given out.
#[derive(Default)]
pub struct TakenIds(HashSet<String>);

impl TakenIds {
    /// The short form of an id or, where another has taken that, all of it.
    pub fn shorten(&mut self, long_id: &str) -> String {
        if self.0.insert(short(long_id).to_owned()) { short(long_id) } else { long_id }.to_owned()
    }
}

/// An ending as ids and digests take it in. Unlike its `Display`, this is never reworded.
pub fn spell(ending: &Ending) -> String {
    match ending {
        Ending::Exit(code) => format!("exit {code}"),
        Ending::SystemAbend(code) => format!("abend S{code:03X}"),
        Ending::Abend(code) => format!("abend U{code:04}"),
        Ending::TaskAbend(code) => format!("CICS abend {code}"),
        Ending::Crash(message) => format!("crash: {message}"),
        Ending::Signal(number) => format!("signal {number}"),
        Ending::Timeout => "timeout".to_owned(),
        Ending::OutputCap => "output cap".to_owned(),
        Ending::NotStarted(reason) => format!("could not start: {reason}"),
        Ending::Unknown(reason) => format!("cannot go on: {reason}"),
        Ending::NotSent(reason) => format!("not sent: {reason}"),
        Ending::Status(status) => format!("HTTP status {status}"),
        Ending::NoAnswer(reason) => format!("no answer: {reason}"),
        Ending::OutsidePrecondition(clause) => format!("outside the precondition: {clause}"),
        Ending::BrokenContract(clause) => format!("broken contract: {clause}"),
    }
}

/// A digest that is the same on every machine and in every release.
pub fn fingerprint(value: &impl serde::Serialize) -> u64 {
    let mut small = [0; 256];
    match postcard::to_slice(value, &mut small) {
        Ok(bytes) => xxhash_rust::xxh3::xxh3_64(bytes),
        Err(_) => xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(value).expect("plain data can be serialized")),
    }
}
