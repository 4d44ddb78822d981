//! Rules: which differences a spec hides, and why.

use std::borrow::Cow;
use std::fmt;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use yang_records::{Number, fold_name};

use crate::date::{Dates, zone_of};
use crate::date_format::DateFormat;
use crate::diagnose::{number_in, number_pairs, unpadded};
use crate::difference::base_name;
use crate::{Cause, Side};

/// A kind of difference to hide. It has exactly one of `ignore`, `tolerance`, `trim`, `unordered`,
/// `pattern`, `date` and `null`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `DATA` for a whole data set, or `DATA.FIELD` for a field, table or group. `*` stands for
    /// any characters.
    pub field: String,
    /// Hide every difference.
    #[serde(default)]
    pub ignore: bool,
    /// Hide differences between numbers that are at most this far apart.
    #[serde(default, deserialize_with = "tolerance")]
    #[schemars(extend("type" = ["string", "number", "null"]))]
    pub tolerance: Option<String>,
    /// Hide differences in the spaces before and after text.
    #[serde(default)]
    pub trim: bool,
    /// Hide the order of a data set's records, or of a table's entries.
    #[serde(default)]
    pub unordered: bool,
    /// Hide differences within what this regular expression matches on both sides.
    #[serde(default)]
    pub pattern: Option<String>,
    /// Hide how a date, a time or a timestamp is spelled, but not what it means.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub date: bool,
    /// With `date`, a spelling that cannot be told from the value, such as `DD/MM/YYYY`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<DateFormats>,
    /// With `date`, the zone of a timestamp that gives none: `Z`, or an offset such as `+01:00`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// Hide how no value is spelled: blank, low-values, null, an absent member, `NULL` or `\N`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub null: bool,
    /// With `null`, other values that stand for none, such as `0001-01-01`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<String>,
    /// Why such differences do not matter.
    pub why: String,
}

/// The formats that a rule states for dates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a format such as \"DD/MM/YYYY\", or a table with one for `original`, `replacement` or both"
)]
pub enum DateFormats {
    /// A format that either side may use, beside the spellings that need none.
    Either(String),
    /// Each side's only format.
    Each {
        /// The original's.
        original: Option<String>,
        /// The replacement's.
        replacement: Option<String>,
    },
}

/// What is wrong with a rule, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the rule for `{field}` {problem}")]
pub struct RuleError {
    field: String,
    problem: String,
}

impl Rule {
    /// Checks all that can be checked without knowing the data set's fields.
    pub fn validate(&self) -> Result<(), RuleError> {
        self.compile().map(drop)
    }

    /// Whether the rule is about the data set called `data`.
    pub fn applies_to(&self, data: &str) -> bool {
        names(self.target().0, data)
    }

    /// The rule for comparing outputs of these two sides, which may be one side twice.
    pub fn between(&self, sides: [Side; 2]) -> Self {
        let Some(DateFormats::Each { original, replacement }) = &self.format else {
            return self.clone();
        };
        let [original, replacement] = sides.map(|side| [original, replacement][side as usize].clone());
        Self { format: Some(DateFormats::Each { original, replacement }), ..self.clone() }
    }

    /// What the rule does, in a word or two.
    pub fn action(&self) -> String {
        self.actions().join(" and ")
    }

    fn actions(&self) -> Vec<String> {
        let actions = [
            self.ignore.then(|| "ignore".to_owned()),
            self.tolerance.as_ref().map(|limit| format!("tolerance {limit}")),
            self.trim.then(|| "trim".to_owned()),
            self.unordered.then(|| "unordered".to_owned()),
            self.pattern.as_ref().map(|pattern| format!("pattern {pattern}")),
            self.date.then(|| self.date_action()),
            self.null.then(|| self.spellings.iter().fold("null".to_owned(), |all, other| format!("{all} or {other}"))),
        ];
        actions.into_iter().flatten().collect()
    }

    fn date_action(&self) -> String {
        let formats = match &self.format {
            None => String::new(),
            Some(DateFormats::Either(format)) => format!(" {format}"),
            Some(DateFormats::Each { original, replacement }) => {
                let [original, replacement] = [original, replacement].map(|it| it.as_deref().unwrap_or("plain"));
                format!(" {original} against {replacement}")
            }
        };
        let zone = self.zone.as_ref().map(|zone| format!(" in zone {zone}")).unwrap_or_default();
        format!("date{formats}{zone}")
    }

    /// The data set and the field that the rule names.
    pub(crate) fn target(&self) -> (&str, Option<&str>) {
        match self.field.split_once('.') {
            Some((data, field)) => (data.trim(), Some(field.trim())),
            None => (self.field.trim(), None),
        }
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> RuleError {
        RuleError { field: self.field.clone(), problem: problem.into() }
    }

    pub(crate) fn compile(&self) -> Result<Action, RuleError> {
        if matches!(self.target(), ("", _) | (_, Some(""))) {
            return Err(self.error("names nothing: write `field = \"DATA.FIELD\"` or `field = \"DATA\"`"));
        }
        if self.why.trim().is_empty() {
            return Err(self.error("has no reason: say in `why` why these differences do not matter"));
        }
        if !self.date && (self.format.is_some() || self.zone.is_some()) {
            return Err(self.error("has a `format` or a `zone`, which are for dates: add `date = true`"));
        }
        if !self.null && !self.spellings.is_empty() {
            return Err(self.error("has `spellings`, which are for nulls: add `null = true`"));
        }
        match self.actions().len() {
            0 => Err(self.error("does nothing: add one of `ignore = true`, `tolerance`, `trim = true`, `unordered = true`, `pattern`, `date = true` and `null = true`")),
            1 => self.compile_action(),
            _ => Err(self.error(format!("has {}: write one rule for each", self.action()))),
        }
    }

    fn compile_action(&self) -> Result<Action, RuleError> {
        if let Some(limit) = &self.tolerance {
            let number = limit.trim().parse::<Number>().ok().filter(|limit| !limit.is_negative());
            return number.map(Action::Tolerance).ok_or_else(|| {
                self.error(format!("has the tolerance `{limit}`: give the greatest distance allowed, such as 0.01"))
            });
        }
        if let Some(pattern) = &self.pattern {
            return Regex::new(pattern)
                .map(Action::Pattern)
                .map_err(|error| self.error(format!("has a pattern that is not a regular expression: {error}")));
        }
        Ok(match self {
            Self { ignore: true, .. } => Action::Ignore,
            Self { trim: true, .. } => Action::Trim,
            Self { date: true, .. } => Action::Date([self.dates(Side::Original)?, self.dates(Side::Replacement)?]),
            Self { null: true, .. } => Action::Null(self.spellings.clone()),
            _ => Action::Unordered,
        })
    }

    fn dates(&self, side: Side) -> Result<Dates, RuleError> {
        let (written, is_own) = match &self.format {
            None => (None, false),
            Some(DateFormats::Either(format)) => (Some(format), false),
            Some(DateFormats::Each { original, replacement }) => {
                ([original, replacement][side as usize].as_ref(), true)
            }
        };
        let format = written.map(|written| {
            DateFormat::new(written)
                .map_err(|problem| self.error(format!("has the format `{written}`, which {problem}")))
        });
        let zone = self.zone.as_ref().map(|zone| {
            zone_of(zone)
                .ok_or_else(|| self.error(format!("has the zone `{zone}`: give `Z`, or an offset such as `+01:00`")))
        });
        let is_strict = is_own && written.is_some();
        Ok(Dates { format: format.transpose()?, is_strict, zone: zone.transpose()?, reads_year_last: false })
    }
}

/// Reads a tolerance written as a string or a number. A float's shortest digits are those typed.
fn tolerance<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    struct Digits;
    impl de::Visitor<'_> for Digits {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a tolerance such as 0.01")
        }
        fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
            Ok(Some(value.to_owned()))
        }
        fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
            Ok(Some(value.to_string()))
        }
        fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
            Ok(Some(value.to_string()))
        }
        fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
            Ok(Some(value.to_string()))
        }
        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }
    }
    deserializer.deserialize_any(Digits)
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Ignore,
    Tolerance(Number),
    Trim,
    Unordered,
    Pattern(Regex),
    /// How each side spells dates.
    Date([Dates; 2]),
    /// The spellings of null besides the usual ones.
    Null(Vec<String>),
}

/// A rule that applies to the data set in hand.
#[derive(Clone, Debug)]
pub(crate) struct ActiveRule {
    /// Its index among all the rules.
    pub index: usize,
    /// The fields that it names; `None` for the whole data set.
    pub field: Option<String>,
    pub action: Action,
}

impl ActiveRule {
    pub fn has_two_date_formats(&self) -> bool {
        matches!(&self.action, Action::Date([original, replacement]) if original != replacement)
    }

    /// Whether the rule covers the field `name`, which lies within `groups`.
    pub fn covers(&self, name: &str, groups: &[String]) -> bool {
        let Some(wanted) = &self.field else {
            return !matches!(self.action, Action::Unordered);
        };
        // A nested JSON member lies within each member on its path.
        let mut paths = name.match_indices('.').map(|(at, _)| &name[..at]).chain([name]);
        paths.any(|path| [path, base_name(path), &without_subscripts(path)].iter().any(|form| names(wanted, form)))
            || groups.iter().any(|group| names(wanted, group))
    }
}

pub(crate) fn without_subscripts(name: &str) -> String {
    let mut plain = name.to_owned();
    let lists: Vec<_> = crate::difference::subscript_lists(name).collect();
    for (at, list) in lists.into_iter().rev() {
        plain.replace_range(at..at + list.len() + 2, "");
    }
    plain
}

/// Whether `wanted` names `name`. Hyphens count in a wildcard, so `*-TS` does not name `AMOUNTS`.
fn names(wanted: &str, name: &str) -> bool {
    if !wanted.contains('*') {
        return fold_name(wanted) == fold_name(name);
    }
    let [wanted, name] = [wanted, name].map(|text| text.to_uppercase().replace('_', "-"));
    let mut parts = wanted.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

/// `side`'s `text`, with what the `trim`, `pattern` and `date` rules hide taken out.
pub(crate) fn masked<'t, 'r>(
    rules: impl Iterator<Item = &'r ActiveRule> + Clone,
    side: Side,
    text: &'t str,
) -> Cow<'t, str> {
    let trim = rules.clone().any(|rule| matches!(rule.action, Action::Trim));
    let mut text = Cow::Borrowed(if trim { unpadded(text) } else { text });
    for rule in rules {
        if let Action::Pattern(pattern) = &rule.action {
            // `$` must find the end of a line that still has its ending.
            let (line, ending) = text.split_at(crate::diagnose::without_ending(&text).len());
            if let Cow::Owned(line) = pattern.replace_all(line, "\u{FFFC}") {
                text = Cow::Owned(line + ending);
            }
        } else if let Action::Date(dates) = &rule.action
            && let Cow::Owned(marked) = dates[side as usize].by_meaning(&text)
        {
            text = Cow::Owned(marked);
        }
    }
    text
}

/// The `trim`, `pattern`, `date` and `tolerance` rules that it takes to hide the difference between two values.
///
/// Each rule in turn is left out, and stays out if the rest still hide the difference. So a rule is credited only
/// where it is needed, and one that never is can be reported as stale.
pub(crate) fn hiding(rules: &[ActiveRule], values: [&str; 2], cause: &Cause) -> Vec<usize> {
    let hide = |rules: &[&ActiveRule]| hide_together(rules, values, cause);
    let mut needed: Vec<&ActiveRule> = rules.iter().collect();
    if needed.is_empty() || !hide(&needed) {
        return Vec::new();
    }
    for at in (0..needed.len()).rev() {
        let rule = needed.remove(at);
        if !hide(&needed) {
            needed.insert(at, rule);
        }
    }
    needed.iter().map(|rule| rule.index).collect()
}

/// Whether these rules, applied together, leave no difference between two values.
fn hide_together(rules: &[&ActiveRule], values: [&str; 2], cause: &Cause) -> bool {
    let [left, right] = Side::BOTH.map(|side| masked(rules.iter().copied(), side, values[side as usize]));
    // Values that read the same differ in their bytes, which no mask has touched.
    let same = left == right && (values[0] != values[1] || left != values[0]);
    same || rules.iter().any(|rule| match &rule.action {
        Action::Tolerance(limit) => {
            *cause == Cause::Representation && number_in(&left).is_some() || within(limit, &left, &right)
        }
        Action::Trim => *cause == Cause::Padding && left == right,
        _ => false,
    })
}

/// Whether two values, or two lines, differ only in numbers that are at most `limit` apart.
fn within(limit: &Number, left: &str, right: &str) -> bool {
    number_pairs(left, right)
        .is_some_and(|pairs| !pairs.is_empty() && pairs.iter().all(|[left, right]| (left - right).abs() <= *limit))
}
