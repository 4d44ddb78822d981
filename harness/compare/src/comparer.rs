//! The comparer: compiled once for a data set, then given each pair of outputs.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, OnceLock};

use yang_records::{Format, Numbers, fold_name};

use crate::pairs::{Basis, Partners, on_both, short_digest};
use crate::plan::{Column, ENDS, Exclusion, NoKey, Plan, Shape, Terms, has_unused_bytes};
use crate::rule::{Action, Active, hiding};
use crate::sheet::{Sheet, Unreadable, has_ends};
use crate::totals::Differing;
use crate::{Cause, ControlTotal, Difference, Event, Rule, RuleError, Shown, Side, diagnose};

/// Outputs of fewer bytes than this are split on the calling thread.
const SMALL: usize = 1 << 20;

/// How the records of two sides are paired.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// By the values of these fields.
    Key(Vec<String>),
    /// By their order in the files.
    Position,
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
    /// Each side that could not be split into records, and why. That is also a difference.
    pub unreadable: Vec<(Side, String)>,
    /// Why no judgement was possible, such as a full disk or a key that the original lacks.
    pub failure: Option<String>,
}

/// Compares the outputs that two sides wrote to one data set.
pub struct Comparer {
    terms: Terms,
    unordered: bool,
    excluded: Vec<Exclusion>,
    key_names: Vec<String>,
    /// The plan where no file has a say in it.
    plan: Plan,
    /// The plan for the first headers met. A side nearly always writes the same again.
    usual: OnceLock<([Vec<String>; 2], Plan)>,
    /// Equal files need only be checked and counted.
    equal_files_agree: bool,
}

/// Two outputs, split into records and ready to pair.
pub(crate) struct Comparison<'a> {
    pub terms: &'a Terms,
    pub plan: &'a Plan,
    pub sheets: [Sheet<'a>; 2],
    /// Both sides are CSV with one decimal mark, so the same value is the same text.
    pub both_written_alike: bool,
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
        let mut active = Vec::new();
        for (index, rule) in rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.applies_to(data))
        {
            let action = rule
                .compile()
                .map_err(|error| SetupError::Rule { index, error })?;
            active.push(Active {
                index,
                field: rule.target().1.map(str::to_owned),
                action,
            });
        }
        let formats = [
            with_layout_of(original, replacement)?,
            with_layout_of(replacement, original)?,
        ];
        let key = match pairing {
            Pairing::Key(fields) => fields.clone(),
            Pairing::Position | Pairing::Unordered => Vec::new(),
        };
        let terms = Terms {
            shapes: Terms::shapes(&formats),
            formats,
            key,
            rules: active,
        };
        let plan =
            Plan::new(&terms, [None; 2]).map_err(|NoKey(_, problem)| SetupError::Key(problem))?;
        let fields_known =
            terms.formats[0].layout().is_some() || matches!(terms.shapes[0], Shape::Line { .. });
        for rule in terms.rules.iter().filter(|_| fields_known) {
            check_target(rule, &rules[rule.index], &terms, &plan)?;
        }
        let names = plan
            .key
            .iter()
            .map(|&column| plan.columns[column as usize].name.clone());
        let simple = matches!(
            terms.shapes[0],
            Shape::Stored | Shape::Line { endings: true }
        );
        Ok(Self {
            unordered: *pairing == Pairing::Unordered,
            excluded: exclusions(&terms, &plan),
            key_names: if fields_known {
                names.collect()
            } else {
                terms.key.clone()
            },
            equal_files_agree: simple
                && terms.formats[0].same_files(&terms.formats[1])
                && has_ends(&terms.formats[0]) == [false; 2]
                && plan.compares_something(),
            usual: OnceLock::new(),
            plan,
            terms,
        })
    }

    /// The names of the values in [`Difference::key`].
    pub fn key_names(&self) -> &[String] {
        &self.key_names
    }

    /// The bytes that nothing compares.
    pub fn excluded(&self) -> &[Exclusion] {
        &self.excluded
    }

    /// Compares two outputs. `sink` is called on this thread, in an order that depends on the
    /// outputs alone. Output that cannot be read is a difference like any other.
    pub fn compare(
        &self,
        original: &[u8],
        replacement: &[u8],
        sink: &mut dyn FnMut(Event),
    ) -> Compared {
        if self.equal_files_agree
            && original.len() < SMALL
            && original == replacement
            && let Some(records) = self.count_valid(original)
        {
            return Compared {
                records,
                original_records: records,
                replacement_records: records,
                ..Compared::default()
            };
        }
        self.compare_fully([original, replacement], sink)
            .unwrap_or_else(|error| Compared {
                failure: Some(error.to_string()),
                ..Compared::default()
            })
    }

    /// How many records `file` has, if all are valid.
    fn count_valid(&self, file: &[u8]) -> Option<u64> {
        let format = &self.terms.formats[0];
        if self.terms.shapes[0] != Shape::Stored {
            let unended = !file.is_empty() && !file.ends_with(b"\n");
            return Some(memchr::memchr_iter(b'\n', file).count() as u64 + u64::from(unended));
        }
        format.records(file).try_fold(0, |count, record| {
            format.is_valid(record.ok()?).then_some(count + 1)
        })
    }

    fn compare_fully(
        &self,
        files: [&[u8]; 2],
        sink: &mut dyn FnMut(Event),
    ) -> io::Result<Compared> {
        let terms = &self.terms;
        let texts =
            [0, 1].map(|side| readable(&terms.formats[side], terms.shapes[side], files[side]));
        let sheets = on_both(files[0].len() + files[1].len() > SMALL, |side| {
            let at = side as usize;
            Sheet::open(
                side,
                &terms.formats[at],
                terms.shapes[at],
                &texts[at],
                &terms.key,
            )
        });
        let sheets = match sheets {
            [Ok(original), Ok(replacement)] => [original, replacement],
            [Err(Unreadable::Failed(error)), _] | [_, Err(Unreadable::Failed(error))] => {
                return Err(error);
            }
            sheets => {
                let faults = sheets.map(|sheet| match sheet {
                    Err(Unreadable::Malformed(fault)) => Some(fault),
                    _ => None,
                });
                return Ok(self.malformed(files, faults, sink));
            }
        };
        let headers = sheets
            .each_ref()
            .map(|sheet| Some(&sheet.columns[..]).filter(|names| !names.is_empty()));
        let own_plan;
        let plan = match self.usual.get() {
            _ if headers == [None; 2] => &self.plan,
            Some((usual, plan))
                if usual[0] == sheets[0].columns && usual[1] == sheets[1].columns =>
            {
                plan
            }
            usual => {
                own_plan = match Plan::new(terms, headers) {
                    Ok(plan) => plan,
                    Err(NoKey(Side::Original, problem)) => return Err(io::Error::other(problem)),
                    Err(NoKey(Side::Replacement, problem)) => {
                        return Ok(self.malformed(files, [None, Some(problem)], sink));
                    }
                };
                if usual.is_none() {
                    let _ = self.usual.set((
                        sheets.each_ref().map(|sheet| sheet.columns.clone()),
                        own_plan.clone(),
                    ));
                }
                &own_plan
            }
        };
        let comma = sheets
            .each_ref()
            .map(|sheet| matches!(sheet.numbers, Numbers::Comma));
        let both_written_alike = terms.shapes == [Shape::Csv; 2] && comma[0] == comma[1];
        Comparison {
            terms,
            plan,
            sheets,
            both_written_alike,
        }
        .run(self.unordered, sink)
    }

    /// Reports the sides that could not be split. Their records are not compared: after a slip in
    /// the framing, every record would differ.
    fn malformed(
        &self,
        files: [&[u8]; 2],
        faults: [Option<String>; 2],
        sink: &mut dyn FnMut(Event),
    ) -> Compared {
        let hidden_by = self
            .terms
            .whole_rule(|action| matches!(action, Action::Ignore));
        // The digest keeps a verdict on one broken output from covering another.
        let shown = [0, 1].map(|side| {
            let fault = faults[side].as_ref()?;
            Some(Shown::saying(format!(
                "{fault} (content {})",
                short_digest(files[side])
            )))
        });
        let mut report =
            |shown, cause| sink(Event::new(Difference::new(None, shown, cause), hidden_by));
        match shown {
            [Some(original), Some(replacement)] if files[0] == files[1] => {
                report([original, replacement], Cause::SameInvalidBytes)
            }
            _ => {
                for (side, shown) in Side::BOTH.into_iter().zip(shown) {
                    shown
                        .into_iter()
                        .for_each(|shown| report(shown.alone(side), Cause::Malformed { side }));
                }
            }
        }
        Compared {
            records: hidden_by.is_none().into(),
            unreadable: Side::BOTH
                .into_iter()
                .zip(faults)
                .filter_map(|(side, fault)| Some((side, fault?)))
                .collect(),
            ..Compared::default()
        }
    }
}

impl Comparison<'_> {
    fn run(&self, unordered: bool, sink: &mut dyn FnMut(Event)) -> io::Result<Compared> {
        let counts = self.sheets.each_ref().map(Sheet::len);
        self.compare_end(0, sink);
        for &(column, side) in &self.plan.one_sided {
            let column = &self.plan.columns[column as usize];
            let shown = Shown::saying("a column in every record".into()).alone(side);
            let cause = if side == Side::Original {
                Cause::MissingField
            } else {
                Cause::ExtraField
            };
            sink(Event::new(
                Difference::new(Some(&column.name), shown, cause),
                column.ignored_by(),
            ));
        }
        let partners = self.pair(unordered, sink)?;
        let (differs, audit) = self.differing_records(&partners)?;
        let mut extra = partners.unclaimed(counts[1])?;
        let extras = memchr::memchr_iter(1, &extra).count();
        let mut differing = Differing::default();
        self.stream(&partners, &differs, &extra, &mut |event| {
            if let Event::Difference(difference) = &event {
                differing.note(difference);
            }
            sink(event);
        });
        self.compare_end(1, sink);

        let changed = memchr::memchr_iter(1, &differs).filter_map(|index| partners.get(index));
        changed.for_each(|partner| extra[partner] = 1);
        let paired = counts[1] - extras;
        let records = match self
            .terms
            .whole_rule(|action| matches!(action, Action::Ignore))
        {
            Some(_) => 0,
            None if self.plan.compares_something() => counts[0] + extras,
            None => counts[0] - paired + extras,
        };
        Ok(Compared {
            records: records as u64,
            original_records: counts[0] as u64,
            replacement_records: counts[1] as u64,
            totals: self.totals(&differing, [&differs, &extra], audit.as_ref()),
            ..Compared::default()
        })
    }

    /// Pairs the records, and reports any difference in their order.
    fn pair(&self, unordered: bool, sink: &mut dyn FnMut(Event)) -> io::Result<Partners> {
        let order_rule = self
            .terms
            .whole_rule(|action| matches!(action, Action::Unordered | Action::Ignore));
        let keyed = !self.plan.key.is_empty();
        let partners = match (keyed, unordered || order_rule.is_some()) {
            (true, _) => self.join(Basis::Key)?,
            (false, true) => self.join(Basis::FirmValues)?,
            (false, false) => self.align()?,
        };
        let Some((original, replacement)) = partners.first_out_of_order().filter(|_| !unordered)
        else {
            return Ok(partners);
        };
        let (values, cause) = if keyed {
            let Some(names) = self.collations() else {
                return Ok(partners);
            };
            (names.map(str::to_owned), Cause::Collation)
        } else {
            let there = format!(
                "the same as record {} (order {})",
                replacement + 1,
                partners.digest()
            );
            ([format!("record {}", original + 1), there], Cause::Order)
        };
        let mut shown = values.map(Shown::saying);
        (shown[0].record, shown[1].record) =
            (Some(original as u64 + 1), Some(replacement as u64 + 1));
        sink(Event::new(Difference::new(None, shown, cause), order_rule));
        Ok(partners)
    }

    /// Compares the files' headers (0) or trailers (1) as text, where both formats have them.
    fn compare_end(&self, end: usize, sink: &mut dyn FnMut(Event)) {
        let [Some(original), Some(replacement)] =
            self.sheets.each_ref().map(|sheet| sheet.ends[end])
        else {
            return;
        };
        let csv = self.terms.shapes.map(|shape| shape == Shape::Csv);
        if original == replacement || csv[0] != csv[1] {
            return;
        }
        let parts = [original, replacement];
        let values = [0, 1].map(|side| match csv[side] {
            true => String::from_utf8_lossy(parts[side]).into_owned(),
            false => self.sheets[side].format.encoding().decode(parts[side]),
        });
        let alike = self.terms.formats[0].same_files(&self.terms.formats[1]) && !csv[0];
        let cause = diagnose::lines(&values[0], &values[1]);
        if !alike && matches!(cause, Cause::LineEnding | Cause::Padding) {
            return;
        }
        let column = Column::named(ENDS[end], self.terms);
        let hidden_by = column
            .ignored_by()
            .or_else(|| hiding(&column.rules, [&values[0], &values[1]], &cause).pop());
        let mut shown = values.map(Shown::saying);
        (shown[0].bytes, shown[1].bytes) = (original.to_vec(), replacement.to_vec());
        sink(Event::new(
            Difference::new(Some(ENDS[end]), shown, cause),
            hidden_by,
        ));
    }
}

/// A CSV or JSON Lines side with no layout of its own is read by the other side's.
fn with_layout_of(format: &Format, other: &Format) -> Result<Format, SetupError> {
    match other.layout() {
        Some(layout) if format.layout().is_none() && format.framing().is_named() => {
            Format::new(Some(Arc::clone(layout)), format.options())
                .map_err(|error| SetupError::Key(error.to_string()))
        }
        _ => Ok(format.clone()),
    }
}

/// `file`, in UTF-8 if it is CSV or JSON Lines in EBCDIC.
fn readable<'f>(format: &Format, shape: Shape, file: &'f [u8]) -> Cow<'f, [u8]> {
    if !matches!(shape, Shape::Csv | Shape::Json) || !format.encoding().is_ebcdic() {
        return Cow::Borrowed(file);
    }
    Cow::Owned(
        format
            .encoding()
            .decode(file)
            .replace('\u{85}', "\n")
            .into_bytes(),
    )
}

/// Refuses a rule that could never hide anything, which is most likely a slip.
fn check_target(
    rule: &Active,
    written: &Rule,
    terms: &Terms,
    plan: &Plan,
) -> Result<(), SetupError> {
    let (data, Some(field)) = written.target() else {
        return Ok(());
    };
    let mut covered = plan
        .columns
        .iter()
        .filter(|column| column.rules.iter().any(|own| own.index == rule.index))
        .peekable();
    let problem = if covered.peek().is_none() {
        if data.contains('*') || ENDS.iter().any(|end| fold_name(end) == fold_name(field)) {
            return Ok(());
        }
        let kind = if matches!(rule.action, Action::Tolerance(_)) {
            "numeric field"
        } else {
            "field"
        };
        let named = terms
            .shapes
            .iter()
            .any(|shape| matches!(shape, Shape::Csv | Shape::Json));
        let added =
            named.then(|| format!(" (for a column that the layout lacks, write `*.{field}`)"));
        format!(
            "names no {kind}; {}{}",
            plan.suggestion(field),
            added.unwrap_or_default()
        )
    } else if matches!(rule.action, Action::Unordered)
        && covered.all(|column| crate::difference::base_name(&column.name) == column.name)
    {
        format!("names no table; for the order of records, write `field = \"{data}\"`")
    } else {
        return Ok(());
    };
    Err(SetupError::Rule {
        index: rule.index,
        error: written.error(problem),
    })
}

fn exclusions(terms: &Terms, plan: &Plan) -> Vec<Exclusion> {
    let mut excluded = Vec::new();
    for side in Side::BOTH {
        let (here, other) = (side as usize, side.other());
        let (format, named) = (
            &terms.formats[here],
            matches!(terms.shapes[other as usize], Shape::Csv | Shape::Json),
        );
        let fillers = plan.columns.iter().filter(|column| {
            terms.shapes[here] == Shape::Stored && column.filler && (named || column.dropped)
        });
        excluded.extend(
            fillers
                .filter_map(|column| Some(&format.fields()[column.fields[here]?]))
                .map(|field| Exclusion {
                    field: field.name.clone(),
                    offset: field.offset,
                    length: field.length,
                    why: format!("FILLER, compared only where the {other} has a field for it"),
                }),
        );
        if named && has_unused_bytes(format) {
            excluded.push(Exclusion {
                field: yang_records::REST.to_owned(),
                offset: 0,
                length: 0,
                why: format!("bytes that a record's type and counts leave unused, which the {other} cannot hold"),
            });
        }
        let (own, others) = (has_ends(format), has_ends(&terms.formats[other as usize]));
        excluded.extend(
            (0..2)
                .filter(|&end| own[end] && (!others[end] || named))
                .map(|end| Exclusion {
                    field: ENDS[end].to_owned(),
                    offset: 0,
                    length: 0,
                    why: format!("the {other}'s format has none"),
                }),
        );
    }
    excluded
}
