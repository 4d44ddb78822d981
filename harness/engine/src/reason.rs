//! What makes differences one finding. A finding's id, kind, class and wording follow from it alone.

use std::fmt;

use serde::{Deserialize, Serialize};
use yang_compare::{Cause, Side, Tally};
use yang_result::ids::{self, VARIES};
use yang_side::{Ending, Loss, LossKind, Place};

use crate::Kind;

/// The most differences of one data set in one case that are kept one by one. Each takes about a kilobyte,
/// and a runaway side can write millions of lines in a second.
pub(crate) const MOST_LISTED: usize = 250_000;

const PLATFORM: &str = "platform-dependent";
const UNDEFINED: &str = "undefined-result";
const SET_PLATFORM: &str = r#"Set platform = "zos" or platform = "gnucobol" on the original."#;

/// A statement that loses, and what it loses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The statement.
    pub at: Place,
    /// What it loses.
    pub kind: LossKind,
    pub(crate) verb: String,
}

impl Site {
    pub(crate) fn of(loss: &Loss) -> Self {
        Self { at: loss.at.clone(), kind: loss.kind, verb: loss.verb.clone() }
    }

    pub(crate) fn holds(&self, loss: &Loss) -> bool {
        self.kind == loss.kind && self.at == loss.at
    }

    pub(crate) fn slug(&self) -> &'static str {
        match self.kind {
            LossKind::HighOrderTruncation => "high-order-truncation",
            LossKind::LostSign => "lost-sign",
            LossKind::DivisionByZero => "division-by-zero",
            LossKind::InvalidDigits => "invalid-digits",
            LossKind::SubscriptOutOfRange => "subscript-out-of-range",
            LossKind::ReferenceOutOfRange => "reference-out-of-range",
            LossKind::CutQuotient => "cut-quotient",
            LossKind::Platform => PLATFORM,
            LossKind::Doubt => UNDEFINED,
        }
    }

    fn clause(&self, side: Side) -> String {
        let deed = match self.kind {
            LossKind::HighOrderTruncation => "dropped high-order digits",
            LossKind::LostSign => "dropped a minus sign",
            LossKind::DivisionByZero => "divided by zero with no ON SIZE ERROR",
            LossKind::InvalidDigits => "read a number that holds invalid digits",
            LossKind::SubscriptOutOfRange => "used a subscript outside its table",
            LossKind::ReferenceOutOfRange => "used a reference modification outside its field",
            LossKind::CutQuotient => "dropped places of an intermediate result",
            LossKind::Platform | LossKind::Doubt => "could have given another value",
        };
        format!("The {side}'s {} at {} {deed}", self.verb, self.at)
    }
}

/// An ending with the numbers in its message taken out, as they differ from case to case.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GeneralEnding {
    /// As people read it.
    pub(crate) shown: String,
    /// As ids take it in.
    pub(crate) spelled: String,
}

impl GeneralEnding {
    pub(crate) fn of(ending: &Ending) -> Self {
        let general = match ending {
            Ending::NoAnswer(_) => Ending::NoAnswer(String::new()),
            Ending::Crash(message) => {
                let words = message.lines().next().unwrap_or_default().split(' ');
                let is_value =
                    |word: &str| word.contains(|c: char| c.is_ascii_digit()) || word.starts_with(['\'', '"']);
                Ending::Crash(words.map(|word| if is_value(word) { "…" } else { word }).collect::<Vec<_>>().join(" "))
            }
            _ => ending.clone(),
        };
        let trim = |text: String| match general {
            Ending::NoAnswer(_) => text.trim_end_matches([':', ' ']).to_owned(),
            _ => text,
        };
        Self { shown: trim(general.to_string()), spelled: trim(ids::spell(&general)) }
    }

    /// Changes both of its forms alike.
    pub(crate) fn mask(&mut self, mask: impl Fn(&str) -> String) {
        (self.shown, self.spelled) = (mask(&self.shown), mask(&self.spelled));
    }
}

impl fmt::Display for GeneralEnding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

/// What one side did where the two routes cross.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Turn {
    /// The name of the point, or what the spec calls its checkpoint.
    pub(crate) name: String,
    /// Whether the side went through it.
    pub(crate) taken: bool,
    pub(crate) through: Through,
}

/// What a [`Turn`] is at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Through {
    Checkpoint,
    Mark,
    /// An outcome of a decision, with the text of its line and the [deed](yang_side::FlowNode) where the source is at hand.
    Branch {
        at: Option<Place>,
        line: Option<String>,
        deed: Option<String>,
    },
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, verb) = (&self.name, |done, not_done| if self.taken { done } else { not_done });
        match &self.through {
            Through::Checkpoint => write!(f, "{} {name}", verb("passed", "did not pass")),
            Through::Mark => write!(f, "{} `{name}`", verb("reported", "did not report")),
            Through::Branch { deed: Some(deed), .. } => match deed.split_once(' ') {
                Some(("made", rest)) => write!(f, "{} {rest}", verb("found", "did not find")),
                Some(("took", rest)) => write!(f, "{} {rest}", verb("took", "did not take")),
                _ => f.write_str(deed),
            },
            Through::Branch { line, .. } => {
                write!(f, "{} `{name}`", verb("took", "did not take"))?;
                line.iter().try_for_each(|line| write!(f, " of `{line}`"))
            }
        }
    }
}

/// The cause that a finding's differences, or its suspect agreements, share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Reason {
    /// A loss accounts for the differences.
    Loss { side: Side, site: Site },
    /// The original crashed where the replacement did not.
    Crash { at: Option<Place>, site: Option<Site>, ending: GeneralEnding },
    /// The sides ended differently.
    Ending { original: GeneralEnding, replacement: GeneralEnding },
    /// Values differ, for a cause that was worked out from them.
    Values { data: String, field: Option<String>, cause: Cause },
    /// One side left a record as it was given, and the other changed it.
    Untouched { data: String, side: Side },
    /// One side left no file.
    NoFile { data: String, side: Side },
    /// A data set has too many differences in one case to keep each.
    Unlisted { data: String },
    /// Indexed or relative records differ in length.
    Length { data: String },
    /// A side changed or deleted a data set that the spec says is only read.
    ChangedInput { data: String, side: Side },
    /// The original left something that the spec does not declare.
    Undeclared { what: Undeclared, name: String },
    /// The original differs from itself.
    Varies { data: String, field: Option<String> },
    /// The original has no platform, and z/OS answers otherwise than GnuCOBOL, by a rule of that name. `at` is a
    /// statement with its verb, which is only a guess unless a run `is_shown` to depend on it.
    Platform { rule: String, at: Option<(Place, String)>, is_shown: bool },
    /// The original's answer depends on a rule that is in doubt. Where no statement is to blame, it goes by its output.
    Undefined { rule: String, at: Option<(Place, String)>, is_shown: bool, data: Option<String>, field: Option<String> },
    /// Text differs only by characters that the harness gave each side in its own way.
    Converted { data: String, field: Option<String> },
    /// Neither side ended normally.
    BothFailed { original: GeneralEnding, replacement: GeneralEnding },
    /// One side's ending says nothing of its logic.
    NotRun { side: Side, ending: GeneralEnding },
    /// The spec has no way to send the case to a service.
    NotSent { side: Side, ending: GeneralEnding },
    /// A step that only prepares data failed on what this side gave it.
    NotPrepared { side: Side, ending: GeneralEnding },
    /// The case breaks a twin's precondition.
    OutsidePrecondition { clause: String },
    /// Both sides left only empty or ignored outputs.
    NothingCompared,
    /// An earlier step's output could not be handed on.
    NotHandedOn { data: String },
    /// A side never entered the logic under test.
    Unreached { side: Side, reach: String },
    /// The original lost digits, and the outputs matched anyway.
    AfterLoss { site: Site },
    /// The sides took routes that do not correspond.
    Crossing { at: Option<Place>, original: Box<Turn>, replacement: Box<Turn> },
    /// An edit of this `kind` makes the original give the replacement's values. A data entry is no `statement`.
    Edited { statement: Option<(Place, String)>, kind: String, was: String },
    /// An experiment shows a flaw of the original at a statement. The replacement may have copied it.
    Flawed { flaw: Flaw, at: (Place, String), is_copied: bool },
    /// The replacement has today's date where the original has that of the spec's clock.
    WallClock,
    /// Each of two fields has the other's value.
    Swapped { data: String, fields: [String; 2] },
    /// The replacement differs from itself.
    Unsteady { data: String, field: Option<String> },
    /// Lines of text differ after this word of theirs.
    Topic { data: String, word: String, cause: Cause },
    /// An output, or else the ending, depends on the order in which the step `sort` leaves records with equal keys.
    TieOrder { sort: Option<String>, data: Option<String>, is_agreed: bool },
    /// Every step is a utility with no replacement.
    NoReplacement,
}

/// What an original does wrong at the end of its driving file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Flaw {
    /// It uses the last record once more.
    StaleRecord,
    /// It never finishes the last group.
    UnfinishedGroup,
}

impl Flaw {
    pub(crate) fn slug(self) -> &'static str {
        match self {
            Self::StaleRecord => "record-after-end",
            Self::UnfinishedGroup => "unfinished-group",
        }
    }
}

/// What kind of thing an original left undeclared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Undeclared {
    /// A file.
    File,
    /// A member of a worker's answer.
    Member,
    /// The lengths of a data set's records, which the other side's framing cannot show.
    Lengths,
    /// Its platform, where what z/OS would give cannot be worked out. The name says why.
    Platform,
    /// The codes that a subprogram returned before its last call.
    Codes,
    /// An `EXTERNAL` record that a subprogram uses.
    External,
    /// A queue, a counter or a container.
    Resource,
}

impl Reason {
    /// Whether it leaves open that the declared outputs match.
    pub fn is_beside_the_outputs(&self) -> bool {
        matches!(self, Self::Undeclared { .. } | Self::ChangedInput { side: Side::Original, .. })
    }

    /// Whether a case that has it shows nothing of how the sides compare.
    pub(crate) fn voids_the_case(&self) -> bool {
        self.kind() == Kind::NotCompared && !self.is_beside_the_outputs() && !matches!(self, Self::Values { .. })
    }

    /// The reason of a difference in `data` for which there is no evidence but its values.
    pub(crate) fn of_values(data: &str, difference: &yang_compare::Difference) -> Self {
        let field = difference.base_field().map(str::to_owned);
        Self::Values { data: data.to_owned(), field, cause: difference.cause.clone() }
    }

    /// Whether it is that of a difference for which there is no evidence yet.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self, Self::Values { .. } | Self::Ending { .. } | Self::NoFile { .. })
            && self.kind() == Kind::Divergence
    }

    /// What sort of finding it makes.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Values { cause: Cause::SameInvalidBytes, .. }
            | Self::BothFailed { .. }
            | Self::NotRun { .. }
            | Self::NotSent { .. }
            | Self::NotPrepared { .. }
            | Self::OutsidePrecondition { .. }
            | Self::NothingCompared
            | Self::NoReplacement
            | Self::Undeclared { .. }
            | Self::ChangedInput { side: Side::Original, .. }
            | Self::NotHandedOn { .. } => Kind::NotCompared,
            Self::Unreached { .. }
            | Self::AfterLoss { .. }
            | Self::Crossing { .. }
            | Self::TieOrder { is_agreed: true, .. }
            | Self::Flawed { is_copied: true, .. } => Kind::AccidentalAgreement,
            _ => Kind::Divergence,
        }
    }

    /// The line at fault, where it is known.
    pub fn at(&self) -> Option<&Place> {
        match self {
            Self::Loss { site, .. } | Self::AfterLoss { site } => Some(&site.at),
            Self::Crash { at, .. } | Self::Crossing { at, .. } => at.as_ref(),
            Self::Platform { at, .. } | Self::Undefined { at, .. } => at.as_ref().map(|(at, _)| at),
            Self::Flawed { at, .. } => Some(&at.0),
            _ => None,
        }
    }

    pub(crate) fn slug(&self, tally: &Tally) -> &'static str {
        match self {
            Self::Loss { site, .. } | Self::Crash { site: Some(site), .. } => site.slug(),
            Self::Crash { .. } => "crash",
            Self::Ending { .. } => "different-ending",
            Self::Values { cause, .. } | Self::Topic { cause, .. } => tally.slug(cause),
            Self::Edited { .. } => Cause::DifferentValue.slug(),
            Self::Flawed { flaw, .. } => flaw.slug(),
            Self::WallClock => "wall-clock",
            Self::Swapped { .. } => "swapped-fields",
            Self::Unsteady { .. } => "replacement-varies",
            Self::Untouched { .. } => "not-updated",
            Self::NoFile { .. } => "missing-output",
            Self::Unlisted { .. } => "too-many-differences",
            Self::Varies { .. } => VARIES,
            Self::Platform { .. } => PLATFORM,
            Self::Undefined { .. } => UNDEFINED,
            Self::Converted { .. } => "conversion",
            Self::Undeclared { what: Undeclared::Platform, .. } => "unknown-platform",
            Self::Length { .. } => "record-length",
            Self::ChangedInput { .. } => "changed-input",
            Self::Undeclared { what: Undeclared::Lengths, .. } => "unknown-lengths",
            Self::Undeclared { .. } => "undeclared-output",
            Self::BothFailed { .. } => "both-failed",
            Self::NotRun { .. } | Self::NotSent { .. } | Self::NotPrepared { .. } => "not-run",
            Self::OutsidePrecondition { .. } => "outside-precondition",
            Self::NothingCompared | Self::NoReplacement => "nothing-compared",
            Self::TieOrder { .. } => "tie-order",
            Self::NotHandedOn { .. } => "not-handed-on",
            Self::Unreached { .. } => "unreached",
            Self::AfterLoss { .. } => "after-loss",
            Self::Crossing { .. } => "wrong-reason",
        }
    }

    pub(crate) fn summary(&self, tally: &Tally) -> String {
        let name = |data: &str, field: &Option<String>| match field {
            Some(field) if field != data => format!("{data}.{field}"),
            _ => data.to_owned(),
        };
        match self {
            Self::Loss { side, site } => format!("{}, and that accounts for the difference.", site.clause(*side)),
            Self::Crash { site: Some(site), .. } => format!("{}, and crashed.", site.clause(Side::Original)),
            Self::Crash { at: Some(at), ending, .. } => format!("The original stopped at {at} ({ending})."),
            Self::Crash { ending, .. } => {
                format!("The original stopped ({ending}) where the replacement did not.")
            }
            Self::Ending { original, replacement } => {
                format!("The original ended with {original}, and the replacement with {replacement}.")
            }
            Self::Values { data, field, cause } => {
                format!("{}: {}", name(data, field), tally.sentence(cause))
            }
            Self::Topic { data, word, cause } if word.is_empty() => {
                format!("{data}, in other lines: {}", tally.sentence(cause))
            }
            Self::Topic { data, word, cause } => format!("{data}, after `{word}`: {}", tally.sentence(cause)),
            Self::Edited { was, .. } => {
                format!("The replacement behaves as if the original had something else for `{was}`.")
            }
            Self::Flawed { flaw, at: (at, verb), is_copied } => {
                let deed = match flaw {
                    Flaw::StaleRecord => {
                        format!("The original's {verb} at {at} uses the last record again after the end of its file")
                    }
                    Flaw::UnfinishedGroup => {
                        format!("The original never finishes its last group, as it finishes the others at {at}")
                    }
                };
                let result = if *is_copied {
                    "That changes its outputs, and the replacement's match them."
                } else {
                    "That accounts for the difference."
                };
                format!("{deed}. {result}")
            }
            Self::WallClock => "The replacement has today's date where the original has that of the spec's clock. \
                                Have it take the time from YANG_CLOCK."
                .to_owned(),
            Self::Swapped { data, fields: [one, other] } => {
                format!("In {data}, the replacement has {one} and {other} the other way round.")
            }
            Self::Unsteady { data, field } => {
                format!("{} varies between two runs of the replacement on one case.", name(data, field))
            }
            Self::Untouched { data, side } => {
                format!("The {side} left a record of {data} as it was given, and the other side changed it.")
            }
            Self::NoFile { data, side } => format!("The {side} left no {data}."),
            Self::Unlisted { data } => format!(
                "{data} has over {} differences in one case. Those beyond are counted, and not listed.",
                MOST_LISTED
            ),
            Self::Length { data } => format!("Records of {data} differ in length."),
            Self::ChangedInput { data, side: Side::Original } => format!(
                r#"The original changed or deleted its input {data}, and nothing compared that. Give it role = "update"."#
            ),
            Self::ChangedInput { data, .. } => format!("The replacement changed or deleted its input {data}."),
            Self::Undeclared { what: Undeclared::File, name } if crate::spec::is_name(name) => format!(
                r#"The original left the file "{name}", which nothing compared. Add [data.{name}] with role = "output"."#
            ),
            Self::Undeclared { what: Undeclared::File, name } => format!(
                "The original left the file {name:?}, which nothing compared. Add a [data.NAME] with \
                 role = \"output\", and give the file that name."
            ),
            Self::Undeclared { what: Undeclared::Member, name } => format!(
                "The original's answer has a member {name:?}, which nothing compared. Declare an output, and give \
                 it under \"outputs\" or, for a service, `into`."
            ),
            Self::Undeclared { what: Undeclared::Lengths, name } => format!(
                "Records of {name} vary in length on one side, and the other does not say how long its own are. \
                 Have it write them with framing = \"rdw\", or give a verdict if nothing reads the lengths."
            ),
            Self::Undeclared { what: Undeclared::Codes, .. } => {
                "The calls of one case returned different codes, and only \
                 the last was compared. Add [data.RETURN-CODE] with role = \"output\" and via = \"parameter\"."
                    .to_owned()
            }
            Self::Undeclared { what: Undeclared::Resource, name } => {
                format!(
                    "The original leaves {name}, and nothing compares that. Give it a data set of its name and length."
                )
            }
            Self::Undeclared { what: Undeclared::External, name } => format!(
                "The original shares the EXTERNAL item {name} with its callers, and no case sets or compares it. \
                 List first a program that does, and makes the call."
            ),
            Self::Undeclared { what: Undeclared::Platform, name } => {
                format!("It cannot be told whether z/OS gives the same answers as GnuCOBOL ({name}). {SET_PLATFORM}")
            }
            Self::Platform { rule, at, is_shown } => {
                format!(
                    "The original answers otherwise on z/OS than under GnuCOBOL.{} {SET_PLATFORM}",
                    dependence("That", rule, at.as_ref(), *is_shown)
                )
            }
            Self::Undefined { rule, at, is_shown, data, field } => {
                let what = data.as_ref().map_or_else(|| "The original's answer".to_owned(), |data| name(data, field));
                format!(
                    "{} What z/OS gives is not known, so nothing can be held to it.",
                    dependence(&what, rule, at.as_ref(), *is_shown).trim_start()
                )
            }
            Self::Converted { data, field } => format!(
                "{} differs only in signed digits or HIGH-VALUES that were copied as text, and that each side has in its own \
                 convention. Give both sides one `encoding` and one kind of `signs`.",
                name(data, field)
            ),
            Self::Varies { data, field } => format!(
                "{} varies between two runs of the original on one case. Fix its source of chance, or add a rule.",
                name(data, field)
            ),
            Self::BothFailed { original, replacement } => format!(
                "Neither side ended normally (the original: {original}; the replacement: {replacement}). \
                 Two failures are not an agreement."
            ),
            Self::NotPrepared { side: Side::Original, ending } => {
                format!("This step failed ({ending}), so later steps did not run.")
            }
            Self::NotPrepared { ending, .. } => format!("This step failed on the replacement's data alone ({ending})."),
            Self::NotRun { side, ending } | Self::NotSent { side, ending } => {
                format!("The {side} gave nothing to compare ({ending}).")
            }
            Self::OutsidePrecondition { clause } => {
                format!("The twin's proof does not cover these cases, which break its precondition: {clause}")
            }
            Self::NothingCompared => "Every output was empty, missing or ignored on both sides.".to_owned(),
            Self::NoReplacement => "The job ran to its end, but none of its steps has a replacement. Give one a \
                                    replacement, or draft it together with the jobs that use its data."
                .to_owned(),
            Self::TieOrder { sort, data, is_agreed } => format!(
                "{}{} depends on the order in which {} leaves records with equal keys, and without EQUALS z/OS promises none. \
                 If EQUALS is your site's default, add OPTION EQUALS to its cards.",
                if *is_agreed { "" } else { "The sides differ where " },
                data.as_deref().unwrap_or(if *is_agreed { "The ending" } else { "the ending" }),
                sort.as_deref().unwrap_or("the sort")
            ),
            Self::NotHandedOn { data } => {
                format!("{data}, as an earlier step left it, does not fit its layout.")
            }
            Self::Unreached { side, reach } => {
                format!("The outputs match, but the {side} never entered {reach}.")
            }
            Self::AfterLoss { site } => {
                format!("{}, yet the outputs match.", site.clause(Side::Original))
            }
            Self::Crossing { at, original, replacement } => {
                let place = at.as_ref().map_or_else(|| "The".to_owned(), |at| format!("At {at} the"));
                let theirs = match &replacement.through {
                    Through::Branch { at: Some(at), .. } => format!(" at {at}"),
                    _ => String::new(),
                };
                format!(
                    "The outputs match for different reasons. {place} original {original}, while the replacement {replacement}{theirs}."
                )
            }
        }
    }
}

/// A sentence, behind a space, on the rule and the statement that `what` depends on. With no rule there is none.
fn dependence(what: &str, rule: &str, at: Option<&(Place, String)>, is_shown: bool) -> String {
    let place =
        at.map(|(at, verb)| if verb.is_empty() { format!(", as at {at}") } else { format!(", in the {verb} at {at}") });
    let verb = if is_shown { "depends" } else { "may depend" };
    let sentence = |rule: yang_zos::Rule| format!(" {what} {verb} on {}{}.", rule.subject(), place.unwrap_or_default());
    yang_zos::Rule::named(rule).map(sentence).unwrap_or_default()
}
