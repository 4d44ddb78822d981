//! The comparer: compiled once for a data set, then given each pair of outputs.

use std::io;
use std::sync::{Arc, OnceLock};

use yang_records::{Format, Numbers, convert, fold_name};

use crate::comparison::Comparison;
use crate::ends::{ENDS, has_ends};
use crate::exclusion::Exclusion;
use crate::exclusion::exclusions;
use crate::header::settle_first_rows;
use crate::output::{Output, Unreadable, strays};
use crate::pairs::{on_both, short_digest};
use crate::plan::NoKey;
use crate::plan::Plan;
use crate::rule::{Action, ActiveRule};
use crate::setup::{Setup, Shape, Sparse};
use crate::views::rival_view;
use crate::{Cause, ControlTotal, Difference, Event, Rule, RuleError, SetAside, Shown, Side};

/// Outputs of fewer bytes than this are split on the calling thread.
const SMALL: usize = 1 << 20;

/// How the records of two sides are paired.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// By the values of these fields.
    Key(Vec<String>),
    /// By their order in the files.
    Position,
    /// By their numbers alone, as for the calls of a subprogram, where none can have been put in or left out.
    Number,
    /// By all their values, in any order.
    Unordered,
}

/// Why a comparer could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// A rule is wrong.
    #[error("{error}")]
    Rule {
        /// Its index among the rules given.
        index: usize,
        /// What is wrong with it.
        error: RuleError,
    },
    /// The key, or the layout that it needs, is wrong.
    #[error("{0}")]
    Key(String),
}

/// How much a comparison compared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compared {
    /// The pairs of records that were compared, and the records found on one side only. Zero
    /// means that nothing was compared, which is never an agreement.
    pub records: u64,
    /// How many records the original has.
    pub original_records: u64,
    /// How many the replacement has.
    pub replacement_records: u64,
    /// The sums of each numeric field that differs.
    pub totals: Vec<ControlTotal>,
    /// What was not compared in these two outputs, in a few entries however large they are.
    pub set_aside: Vec<SetAside>,
    /// Each side that could not be split into records, and why. That is also a difference.
    pub unreadable: Vec<(Side, String)>,
    /// Why no judgement was possible, such as a full disk or a key that the original lacks.
    pub failure: Option<String>,
}

/// Compares the outputs that two sides wrote to one data set.
pub struct Comparer {
    /// The formats of the files as they arrive. Those in `setup` split them once they are unpacked.
    packed: [Format; 2],
    setup: Setup,
    pairing: Pairing,
    excluded: Vec<Exclusion>,
    key_names: Vec<String>,
    /// The plan where no file has a say in it.
    plan: Plan,
    /// The plan for the first headers met. A side nearly always writes the same again.
    usual: OnceLock<([Vec<String>; 2], Plan)>,
    /// Equal files need only be checked and counted.
    equal_files_agree: bool,
    /// So do files that are equal once the original's has the replacement's signs and byte order.
    converted_files_agree: bool,
}

impl Comparer {
    /// `rules` are all of a spec's: those for other data sets are passed over, and events number
    /// the rules as this slice does.
    pub fn new(
        data: &str,
        original: &Format,
        replacement: &Format,
        pairing: &Pairing,
        rules: &[Rule],
    ) -> Result<Self, SetupError> {
        Self::with_sparse(data, [original, replacement], pairing, rules, None)
    }

    /// The same, for records that may be [`Sparse`].
    pub fn with_sparse(
        data: &str,
        [original, replacement]: [&Format; 2],
        pairing: &Pairing,
        rules: &[Rule],
        sparse: Option<Sparse>,
    ) -> Result<Self, SetupError> {
        let mut active = Vec::new();
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.applies_to(data)) {
            let action = rule.compile().map_err(|error| SetupError::Rule { index, error })?;
            active.push(ActiveRule { index, field: rule.target().1.map(str::to_owned), action });
        }
        let packed = [with_layout_of(original, replacement)?, with_layout_of(replacement, original)?];
        let formats = [0, 1].map(|side| packed[side].unpacked_beside(&packed[1 - side]).clone());
        let key = match pairing {
            Pairing::Key(fields) => fields.clone(),
            Pairing::Position | Pairing::Number | Pairing::Unordered => Vec::new(),
        };
        let setup =
            Setup { shapes: Setup::shapes(&formats), formats, key, rules: active, documents: [false; 2], sparse };
        let plan = Plan::new(&setup, [None; 2]).map_err(|NoKey(_, problem)| SetupError::Key(problem))?;
        let fields_known = setup.formats[0].layout().is_some() || matches!(setup.shapes[0], Shape::Line { .. });
        for rule in setup.rules.iter().filter(|_| fields_known) {
            check_target(rule, &rules[rule.index], &setup, &plan)?;
        }
        let names = plan.key.iter().map(|&column| plan.columns[column as usize].name.clone());
        let simple = matches!(setup.shapes[0], Shape::Stored | Shape::Line { endings: true });
        let is_plain = simple
            && !packed[0].is_print_file()
            && has_ends(&setup.formats[0]) == [false; 2]
            && plan.compares_something();
        Ok(Self {
            pairing: pairing.clone(),
            excluded: exclusions(&setup, &plan),
            key_names: if fields_known { names.collect() } else { setup.key.clone() },
            equal_files_agree: is_plain && packed[0].same_files(&packed[1]) && plan.same_records,
            converted_files_agree: is_plain
                && !plan.same_records
                && packed[0].same_but_for_machine(&packed[1])
                && !setup.rules.iter().any(ActiveRule::has_two_date_formats),
            usual: OnceLock::new(),
            plan,
            setup,
            packed,
        })
    }

    /// Says which files are named as JSON documents. An array against JSON Lines is then expected, and
    /// no difference.
    pub fn with_json_documents(mut self, documents: [bool; 2]) -> Self {
        self.setup.documents = documents;
        self
    }

    /// The names of the values in [`Difference::key`].
    pub fn key_names(&self) -> &[String] {
        &self.key_names
    }

    /// The bytes of each record that nothing compares. [`Compared::set_aside`] has all else.
    pub fn excluded(&self) -> &[Exclusion] {
        &self.excluded
    }

    /// Compares two outputs. `sink` is called on this thread, in an order that depends on the
    /// outputs alone. Output that cannot be read is a difference like any other.
    pub fn compare(&self, original: &[u8], replacement: &[u8], sink: &mut dyn FnMut(Event)) -> Compared {
        if let Some(records) = self.count_equal(original, replacement) {
            return Compared {
                records,
                original_records: records,
                replacement_records: records,
                ..Compared::default()
            };
        }
        self.compare_fully([original, replacement], sink)
            .unwrap_or_else(|error| Compared { failure: Some(error.to_string()), ..Compared::default() })
    }

    /// How many records two small files have, if they plainly agree.
    fn count_equal(&self, original: &[u8], replacement: &[u8]) -> Option<u64> {
        let [ours, theirs] = &self.setup.formats;
        if original.len() != replacement.len() || original.len() >= SMALL {
            None
        } else if self.equal_files_agree && original == replacement {
            self.count_valid(ours, original)
        } else if self.converted_files_agree && convert(ours, theirs, original).is_ok_and(|it| *it == *replacement) {
            self.count_valid(ours, original).and(self.count_valid(theirs, replacement))
        } else {
            None
        }
    }

    /// How many records `file` has, if all are valid.
    fn count_valid(&self, format: &Format, file: &[u8]) -> Option<u64> {
        if strays(format, self.setup.shapes[0], file).text.len() < file.len() {
            return None;
        }
        if self.setup.shapes[0] != Shape::Stored {
            let unended = !file.is_empty() && !file.ends_with(b"\n");
            return Some(memchr::memchr_iter(b'\n', file).count() as u64 + u64::from(unended));
        }
        format.records(file).try_fold(0, |count, record| format.is_valid(record.ok()?).then_some(count + 1))
    }

    fn compare_fully(&self, files: [&[u8]; 2], sink: &mut dyn FnMut(Event)) -> io::Result<Compared> {
        let setup = &self.setup;
        let mut unpacked = [0, 1].map(|side| self.packed[side].unpack_beside(&self.packed[1 - side], files[side]));
        if let [Ok(original), Ok(replacement)] = &mut unpacked {
            original.begin_as(replacement);
            replacement.begin_as(original);
        }
        let outputs = on_both(files[0].len() + files[1].len() > SMALL, |side| {
            let at = side as usize;
            let unpacked = unpacked[at].as_ref().map_err(|error| Unreadable::Malformed(error.to_string()))?;
            Output::open(side, &setup.formats[at], setup.shapes[at], &unpacked.bytes, &setup.key)
        });
        let mut outputs = match outputs {
            [Ok(original), Ok(replacement)] => [original, replacement],
            [Err(Unreadable::Failed(error)), _] | [_, Err(Unreadable::Failed(error))] => {
                return Err(error);
            }
            outputs => {
                let faults = outputs.map(|output| match output {
                    Err(Unreadable::Malformed(fault)) => Some(fault),
                    _ => None,
                });
                return Ok(self.malformed(files, faults, sink));
            }
        };
        settle_first_rows(setup, &mut outputs)?;
        let headers = outputs.each_ref().map(|output| Some(&output.columns[..]).filter(|names| !names.is_empty()));
        let own_plan;
        let plan = match self.usual.get() {
            _ if headers == [None; 2] => &self.plan,
            Some((usual, plan)) if usual[0] == outputs[0].columns && usual[1] == outputs[1].columns => plan,
            usual => {
                own_plan = match Plan::new(setup, headers) {
                    Ok(plan) => plan,
                    Err(NoKey(Side::Original, problem)) => return Err(io::Error::other(problem)),
                    Err(NoKey(Side::Replacement, problem)) => {
                        return Ok(self.malformed(files, [None, Some(problem)], sink));
                    }
                };
                if usual.is_none() {
                    let _ = self.usual.set((outputs.each_ref().map(|output| output.columns.clone()), own_plan.clone()));
                }
                &own_plan
            }
        };
        let comma = outputs.each_ref().map(|output| matches!(output.numbers, Numbers::Comma));
        let both_written_alike = setup.shapes == [Shape::Csv; 2] && comma[0] == comma[1];
        let mut compared = Comparison { setup, plan, outputs, both_written_alike }.run(&self.pairing, sink)?;
        for (side, unpacked) in Side::BOTH.into_iter().zip(unpacked.iter().flatten()) {
            let named = |step: &String| SetAside { side, part: "(form)", what: step.clone(), excerpt: None };
            let [here, there] = [side, side.other()].map(|side| side as usize);
            let doubt = self.packed[here].doubt_beside(files[here], &self.packed[there], files[there]);
            compared.set_aside.extend(unpacked.steps.iter().chain(&doubt).map(named));
        }
        Ok(compared)
    }

    /// Reports the sides that could not be split. Their records are not compared: after a slip in
    /// the framing, every record would differ.
    fn malformed(&self, files: [&[u8]; 2], faults: [Option<String>; 2], sink: &mut dyn FnMut(Event)) -> Compared {
        let hidden_by = self.setup.whole_rule(|action| matches!(action, Action::Ignore));
        // The digest keeps a verdict on one broken output from covering another.
        let shown = [0, 1].map(|side| {
            let fault = faults[side].as_ref()?;
            Some(Shown::saying(format!("{fault} (content {})", short_digest(files[side]))))
        });
        let mut report = |shown, cause| sink(Event::new(Difference::new(None, shown, cause), hidden_by));
        match shown {
            [Some(original), Some(replacement)] if files[0] == files[1] => {
                report([original, replacement], Cause::SameInvalidBytes)
            }
            _ => {
                for (side, shown) in Side::BOTH.into_iter().zip(shown) {
                    shown.into_iter().for_each(|shown| report(shown.alone(side), Cause::Malformed { side }));
                }
            }
        }
        Compared {
            records: hidden_by.is_none().into(),
            unreadable: Side::BOTH.into_iter().zip(faults).filter_map(|(side, fault)| Some((side, fault?))).collect(),
            ..Compared::default()
        }
    }
}

/// A CSV or JSON Lines side with no layout of its own is read by the other side's.
fn with_layout_of(format: &Format, other: &Format) -> Result<Format, SetupError> {
    match other.layout() {
        Some(layout) if format.layout().is_none() && format.framing().is_named() => {
            Format::new(Some(Arc::clone(layout)), format.options()).map_err(|error| SetupError::Key(error.to_string()))
        }
        _ => Ok(format.clone()),
    }
}

/// Refuses a rule that could never hide anything, which is most likely a slip.
fn check_target(rule: &ActiveRule, written: &Rule, setup: &Setup, plan: &Plan) -> Result<(), SetupError> {
    let (data, Some(field)) = written.target() else {
        return Ok(());
    };
    let mut covered =
        plan.columns.iter().filter(|column| column.rules.iter().any(|own| own.index == rule.index)).peekable();
    let problem = if covered.peek().is_none() {
        if data.contains('*') || ENDS.iter().any(|end| fold_name(end) == fold_name(field)) {
            return Ok(());
        }
        let kind = if matches!(rule.action, Action::Tolerance(_)) { "numeric field" } else { "field" };
        let named = setup.shapes.iter().any(|shape| matches!(shape, Shape::Csv | Shape::Json));
        let added = named.then(|| format!(" (for a column that the layout lacks, write `*.{field}`)"));
        format!("names no {kind}; {}{}", plan.suggestion(field), added.unwrap_or_default())
    } else if matches!(rule.action, Action::Unordered)
        && covered.all(|column| crate::difference::base_name(&column.name) == column.name)
    {
        format!("names no table; for the order of records, write `field = \"{data}\"`")
    } else if let Some((own, other)) = rival_view(rule, setup, plan) {
        format!(
            "would also hide {other}, which has the bytes of {own} in another type of record; \
             give `type_field` and `types`, or a rule for {other} too"
        )
    } else {
        return Ok(());
    };
    Err(SetupError::Rule { index: rule.index, error: written.error(problem) })
}
