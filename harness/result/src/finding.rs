//! A finding, and the evidence that is kept for it.

use std::{collections::HashSet, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yang_side::{Loss, Place, Route};

use crate::{AsIf, Leads};

/// Field names and their values, in the layout's order.
pub type Fields = indexmap::IndexMap<String, String>;

/// All differences, or all suspect agreements, that share one cause.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The same on every run in which this cause shows.
    pub id: String,
    /// The id that release 0.1.0 gives it, where that is another. Commands take it too, and a verdict under it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_id: Option<String>,
    /// Where it gathers differences by their cause, the ids of the findings that their values alone would put them in.
    /// Verdicts under those hold for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// What sort of finding it is.
    pub kind: Kind,
    /// The class that the harness proposes.
    pub class: Class,
    /// What that proposal rests on.
    pub basis: Basis,
    /// The cause, as a fixed name such as `high-order-truncation`.
    pub cause: String,
    /// The cause in a sentence or two. It holds no value of any case.
    pub summary: String,
    /// The step, in a job of several.
    pub step: Option<String>,
    /// The line at fault, where it is known.
    pub at: Option<Place>,
    /// The edit of that line that reproduces it. It has no `at` where edits of other statements do so as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_if: Option<AsIf>,
    /// Where to start looking, if no line is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leads: Option<Leads>,
    /// Whether a verdict covers all of it.
    pub explained: bool,
    /// The verdict that bears its id, and how far that reaches.
    pub standing: Option<Standing>,
    /// All of its cases, in the corpus's order.
    pub cases: Vec<String>,
    /// In batch cases, the first driving records that show it.
    pub records: Vec<DrivingRecord>,
    /// The inputs of its smallest case; in a batch case, the driving record.
    pub smallest: Fields,
    /// What both sides did on that case.
    pub example: Option<Example>,
    /// Its first differences. The stored run's `differences.jsonl` has all.
    pub differences: Vec<Difference>,
    /// How many differences it has.
    pub difference_count: u64,
    /// The input field that best tells its cases from those that agree.
    pub strip: Option<Strip>,
    /// Where agreement ends, in words, once the finding has been shrunk.
    pub edge: Option<String>,
}

impl Finding {
    /// Its id, and then any former one.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.former_id)
    }

    /// Whether a person has said that the replacement is at fault.
    pub fn is_known_replacement_defect(&self) -> bool {
        self.standing.as_ref().is_some_and(|standing| standing.verdict.class == Class::ReplacementDefect)
    }

    /// The class of its verdict where it is explained, else the proposed one.
    pub fn settled_class(&self) -> Class {
        self.standing.as_ref().filter(|_| self.explained).map_or(self.class, |standing| standing.verdict.class)
    }
}

/// A verdict, held against today's finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    /// The verdict.
    pub verdict: Verdict,
    /// Why it does not explain the finding, where it does not.
    pub shortfall: Option<String>,
    /// The first cases that it does not cover.
    pub uncovered: Vec<String>,
}

/// The sorts of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The sides differ.
    Divergence,
    /// Nothing shows whether they agree.
    NotCompared,
    /// They match, but not for a reason that can be relied on.
    AccidentalAgreement,
}

/// Whose fault a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The replacement's.
    ReplacementDefect,
    /// The original's.
    OriginalDefect,
    /// The comparison's: the spec, the corpus or the set-up.
    ComparisonFault,
    /// Nobody's: a person has checked it. Only a verdict says so, and never of a divergence.
    Sound,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 4] = [Self::ReplacementDefect, Self::OriginalDefect, Self::ComparisonFault, Self::Sound];
}

/// What a proposed class rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Something that was seen.
    Evidence,
    /// The rule that a fault is the replacement's until evidence says otherwise.
    Presumed,
}

macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_serialized!(Kind, Class, Basis);

/// One field, record or ending on which two observations differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The case.
    pub case: String,
    /// The data set, or `ending`.
    pub data: String,
    /// The values of the record's key, where records are paired by one.
    pub key: Option<Vec<String>>,
    /// The field. A record on one side only has none.
    pub field: Option<String>,
    /// What the original has.
    pub original: Option<String>,
    /// What the replacement has.
    pub replacement: Option<String>,
    /// Where the sides match: what the original has on z/OS, or under another reading of what is undefined there.
    #[serde(default)]
    pub otherwise: Option<String>,
    /// The record's number in the original's output, or else in the replacement's, from 1.
    pub record: Option<u64>,
    /// The driving input record during which the original wrote it, from 1.
    pub driving_record: Option<u32>,
    /// The original's bytes, in hex.
    pub original_bytes: String,
    /// The replacement's bytes, in hex.
    pub replacement_bytes: String,
}

impl Difference {
    /// The `data` and the `field` of a difference between endings.
    pub const ENDING: &str = "ending";

    /// Where it is, such as `PAYMENT.AMOUNT`.
    pub fn place(&self) -> String {
        match &self.field {
            Some(field) if *field != self.data => format!("{}.{field}", self.data),
            _ => self.data.clone(),
        }
    }
}

/// One record of a batch case's driving input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct DrivingRecord {
    /// The case.
    pub case: String,
    /// The record, counted from 1.
    pub record: u32,
}

/// What both sides did on one case, or on one driving record of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    /// The case.
    pub case: String,
    /// The driving record, in a batch case.
    pub record: Option<u32>,
    /// The input records that matter.
    pub inputs: Vec<Record>,
    /// In a shrunk case, the fields of the finding's `smallest` that could not be given their simplest values.
    #[serde(default)]
    pub needed: Vec<String>,
    /// The original.
    pub original: SideExample,
    /// The replacement.
    pub replacement: SideExample,
}

/// What one side did in an [`Example`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SideExample {
    /// How it ended.
    pub ending: String,
    /// Whether it ended abnormally, so that its outputs may be cut short.
    pub partial: bool,
    /// The output records that matter.
    pub outputs: Vec<Record>,
    /// Its route, as ids of the points in the claim.
    pub route: Route,
    /// Its first losses.
    pub losses: Vec<Loss>,
    /// The end of what it printed outside its data sets.
    pub log: String,
    /// Where it ended abnormally: the message of its stack trace, or else the last line that it printed.
    #[serde(default)]
    pub last_words: Option<String>,
    /// Where it ended abnormally and its last file operation had failed: which that was, and its status.
    #[serde(default)]
    pub failed_operation: Option<String>,
    /// Those of the outputs that are screens, as they look.
    #[serde(default)]
    pub screens: Vec<Screen>,
}

/// What a terminal shows after one turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Screen {
    /// The turn, from 1.
    pub turn: u64,
    /// Its 24 lines of up to 80 characters.
    pub lines: Vec<String>,
    /// Where the fields are that differ: from one place up to another, counted from 0 along the lines.
    pub differing: Vec<(usize, usize)>,
}

impl Screen {
    /// The characters of a line.
    pub const WIDTH: usize = 80;

    /// Each line in full, and for each of its characters whether that is in a field that differs.
    pub fn rows(&self) -> impl Iterator<Item = Vec<(char, bool)>> {
        self.lines.iter().enumerate().map(|(row, line)| {
            let differs = |at: usize| self.differing.iter().any(|&(from, to)| (from..to).contains(&at));
            let letters = line.chars().chain(std::iter::repeat(' ')).take(Self::WIDTH);
            letters.zip((row * Self::WIDTH..).map(differs)).collect()
        })
    }
}

/// One record, field by field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The data set.
    pub data: String,
    /// Its number there, from 1.
    pub number: u64,
    /// Its fields. Data with no layout has one, named `line`.
    pub fields: Fields,
    /// Its bytes, in hex.
    pub bytes: String,
}

/// The values of one input field, in bins of rising size, with the cases that fall in each.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Strip {
    /// The field.
    pub field: String,
    /// The bins that hold a case, from the least value to the greatest.
    pub bins: Vec<Bin>,
}

/// Part of a [`Strip`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Bin {
    /// The least value tried in it.
    pub from: String,
    /// The greatest.
    pub to: String,
    /// Whether the sides matched on some case here.
    pub matches: bool,
    /// Whether some case here belongs to the finding.
    pub finding: bool,
}

/// What a person recorded for a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// Whose fault it is.
    pub class: Class,
    /// The reason.
    pub why: String,
    /// Who said so.
    pub who: String,
    /// When, in UTC.
    pub when: String,
    /// The second person who agreed.
    pub countersigned_by: Option<String>,
    /// When they did.
    pub countersigned_when: Option<String>,
}

impl Verdict {
    /// What keeps it from counting, whatever it covers.
    pub(crate) fn flaw(&self, countersign: bool) -> Option<&'static str> {
        if self.why.trim().is_empty() {
            Some("it gives no reason")
        } else if countersign && self.countersigned_by.as_ref().is_none_or(|second| self.is_by(second)) {
            Some("a second person has yet to countersign it")
        } else {
            None
        }
    }

    /// Whether `who` gave it.
    pub fn is_by(&self, who: &str) -> bool {
        self.who.trim().to_lowercase() == who.trim().to_lowercase()
    }
}

impl Example {
    /// A copy whose wide records keep only their first fields and the needed and `wanted` ones, and no bytes.
    pub fn abridged(&self, wanted: &HashSet<&str>) -> Self {
        let abridge = |record: &Record| {
            if record.fields.len() <= 2 * FIRST_FIELDS {
                return record.clone();
            }
            let fields = record.fields.iter().enumerate();
            let matters = |name: &String| wanted.contains(name.as_str()) || self.needed.contains(name);
            let kept = fields.filter(|(index, (name, _))| *index < FIRST_FIELDS || matters(name));
            let mut fields: Fields = kept.map(|(_, (name, value))| (name.clone(), value.clone())).collect();
            fields.insert("(not shown)".to_owned(), format!("{} more fields", record.fields.len() - fields.len()));
            Record { data: record.data.clone(), number: record.number, fields, bytes: String::new() }
        };
        let [original, replacement] = [&self.original, &self.replacement].map(|side| SideExample {
            ending: side.ending.clone(),
            partial: side.partial,
            outputs: side.outputs.iter().map(abridge).collect(),
            route: side.route.clone(),
            losses: side.losses.clone(),
            log: side.log.clone(),
            last_words: side.last_words.clone(),
            failed_operation: side.failed_operation.clone(),
            screens: side.screens.clone(),
        });
        let inputs = self.inputs.iter().map(abridge).collect();
        Self {
            case: self.case.clone(),
            record: self.record,
            inputs,
            needed: self.needed.clone(),
            original,
            replacement,
        }
    }
}

/// How many fields of a wide record an abridged example begins with.
const FIRST_FIELDS: usize = 8;
