//! Files each difference between two files under its finding, in memory that does not grow.
//!
//! There are no inputs here, so a case is a place in the files with the original's value there.
//! A verdict therefore outlives the mending of some of its differences, and covers no new one
//! unless the cause reproduces it.

use std::cell::OnceCell;

use foldhash::HashMap;
use yang_compare::{
    Cause, Comparer, Event, Pair, Rule,
    Side::{self, Original},
    Tally,
};
use yang_records::Format;
use yang_result::{ids::fingerprint, ledger::Memberships, store::RunFolder};

use crate::{
    Difference, Error, Finding, Result, RuleReport,
    conclude::{Gathering, Subject},
    data::DecodedData,
    ids::StepIds,
    journal::{StoredNote, rule_report},
    judge::{HIDDEN_EXAMPLES, JoinRule, value_digests},
    reason::Reason,
    redact::Redactor,
};

/// A finding's differences beyond these are all one last case, so that a verdict can list its cases.
const NAMED_CASES: u64 = 999;
const THE_REST: &str = "all later records";

/// The cases of one finding so far.
#[derive(Default)]
struct Cases {
    count: u64,
    /// How often each place and value has come up, so that a repeated record is a new case.
    repeats: HashMap<u64, u32>,
    last_input: u64,
}

pub(super) struct Filing<'a> {
    data: &'a str,
    key_names: &'a [String],
    redactor: &'a Redactor<'a>,
    /// Each side's format and bytes, and its records once the redactor has had to look at one.
    sides: Pair<(&'a Format, &'a [u8])>,
    contents: Pair<OnceCell<DecodedData<'a>>>,
    gathering: Gathering,
    ids: StepIds,
    cases: HashMap<Reason, Cases>,
    rules: Vec<RuleReport>,
    /// Whether each side has shown invalid bytes.
    pub invalid: Pair<bool>,
    failure: Option<Error>,
}

impl<'a> Filing<'a> {
    pub fn new(
        data: &'a str,
        comparer: &'a Comparer,
        redactor: &'a Redactor<'a>,
        sides: Pair<(&'a Format, &'a [u8])>,
        rules: &[Rule],
        folder: &RunFolder,
    ) -> Result<Self> {
        Ok(Self {
            data,
            key_names: comparer.key_names(),
            redactor,
            sides,
            contents: Default::default(),
            gathering: Gathering::new(Some(folder))?,
            ids: StepIds::default(),
            cases: HashMap::default(),
            rules: rules.iter().map(rule_report).collect(),
            invalid: [false; 2],
            failure: None,
        })
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Hidden { rule, difference } => {
                self.rules[rule].hidden += 1;
                if self.rules[rule].examples.len() < HIDDEN_EXAMPLES {
                    let shown = self.shown(&difference);
                    self.rules[rule].examples.push(Difference { case: place(&shown), ..shown });
                }
            }
            Event::Difference(difference) if self.failure.is_none() => self.failure = self.file(&difference).err(),
            Event::Difference(_) => {}
        }
    }

    pub fn has_findings(&self) -> bool {
        !self.cases.is_empty()
    }

    pub fn finish(self) -> Result<(Vec<Finding>, Memberships, Vec<RuleReport>)> {
        self.failure.map_or(Ok(()), Err)?;
        let (findings, memberships) = self.gathering.finish(|_, _| None)?;
        Ok((findings.into_iter().map(|closed| closed.finding).collect(), memberships, self.rules))
    }

    fn shown(&self, difference: &yang_compare::Difference) -> Difference {
        let content = |side: Side| {
            let (format, bytes) = self.sides[side];
            (!format.framing().is_named()).then(|| self.contents[side].get_or_init(|| DecodedData::of(format, bytes)))
        };
        self.redactor.difference(self.data, self.key_names, difference, content)
    }

    fn file(&mut self, difference: &yang_compare::Difference) -> Result<()> {
        let cause = &difference.cause;
        match *cause {
            Cause::InvalidDigits { side } => self.invalid[side] = true,
            Cause::SameInvalidBytes => self.invalid[Original] = true,
            _ => {}
        }
        let shown = self.shown(difference);
        let reason = self.redactor.reason(Reason::of_values(self.data, difference));
        let mut finding = self.gathering.finding(0, &self.ids, &reason);
        let join_rule = if difference.is_reproduced() { JoinRule::Reproduced } else { JoinRule::Pinned };
        let formats = self.sides.map(|(format, _)| format);
        let manner = StoredNote::manner(&reason, join_rule, difference, formats);
        let cases = self.cases.entry(reason).or_default();
        if cases.count <= NAMED_CASES {
            let record = shown.record.filter(|_| difference.key.is_none());
            let input = fingerprint(&(&difference.key, record, &difference.field, &difference.original.value));
            let repeats = cases.repeats.entry(input).or_default();
            *repeats += 1;
            (cases.last_input, cases.count) = (fingerprint(&(input, *repeats)), cases.count + 1);
        }
        let own_name = (cases.count <= NAMED_CASES).then(|| place(&shown));
        let subject =
            Subject { ordinal: cases.count, name: own_name.as_deref().unwrap_or(THE_REST), input: cases.last_input };
        let (values, theirs) = value_digests(self.data, difference);
        let detail = StoredNote::detail(values, difference, formats);
        let mut tally = Tally::default();
        tally.add(difference);
        let difference = Some(shown);
        let stored_note = StoredNote {
            reason: 0,
            difference,
            tally,
            values,
            detail,
            theirs,
            former: None,
            manners: Vec::from_iter(manner),
            leg: 0,
            routes: [None; 2],
            join_rule,
            refusal: None,
        };
        finding.add(&subject, stored_note)
    }
}

/// The name of a difference's case.
fn place(difference: &Difference) -> String {
    match (&difference.key, difference.record) {
        (Some(key), _) => key.join(", "),
        (None, Some(record)) => format!("record {record}"),
        (None, None) => "the whole file".to_owned(),
    }
}
