//! Which runs a finding's evidence sets side by side, and what to call them.
//!
//! Evidence is always stored as a pair. A step with `compare = false` has one program, so there the pair holds
//! the same run twice or, end to end, that program's run on each side's data. Neither is a replacement.

use yang_result::{Difference, Example, Finding, Replay, RunResult, Screen, SideExample};

/// The columns in which evidence is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Columns {
    /// The original and the replacement.
    BothSides,
    /// The only program of a step that is not compared.
    OneRun,
    /// That program on the original's data, and on the replacement's.
    TwoRuns,
}

impl Columns {
    pub fn of(result: &RunResult, finding: &Finding) -> Self {
        Self::choose(is_compared(result, finding), finding.example.as_ref(), &finding.differences)
    }

    pub fn of_replay(replay: &Replay) -> Self {
        Self::choose(replay.is_compared, Some(&replay.example), &replay.differences)
    }

    fn choose(is_compared: bool, example: Option<&Example>, differences: &[Difference]) -> Self {
        if is_compared {
            Self::BothSides
        } else if example.is_some_and(|example| example.original != example.replacement)
            || differences.iter().any(shows_second_run)
        {
            Self::TwoRuns
        } else {
            Self::OneRun
        }
    }

    /// Each column's name, as it stands after "the" in a sentence.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::BothSides => &["original", "replacement"],
            Self::OneRun => &["original"],
            Self::TwoRuns => &["run on the original's data", "run on the replacement's data"],
        }
    }

    /// The heads of a table whose `first` columns come before these.
    pub fn heads(self, first: &[&'static str]) -> Vec<&'static str> {
        let own: &[_] = match self {
            Self::BothSides => &["Original", "Replacement"],
            Self::OneRun => &["Original"],
            Self::TwoRuns => &["On the original's data", "On the replacement's data"],
        };
        [first, own].concat()
    }

    /// As much of a stored pair as has a column.
    pub fn shown<T>(self, pair: [T; 2]) -> impl Iterator<Item = T> {
        pair.into_iter().take(self.names().len())
    }

    /// As [`Self::shown`], each with its column's name.
    pub fn named<T>(self, pair: [T; 2]) -> impl Iterator<Item = (&'static str, T)> {
        self.names().iter().copied().zip(pair)
    }

    /// The screens of both sides turn by turn, each with its title.
    pub fn screens(self, sides: [&SideExample; 2]) -> impl Iterator<Item = (String, &Screen)> {
        let mut all =
            Vec::from_iter(self.named(sides).flat_map(|(name, side)| side.screens.iter().map(move |it| (name, it))));
        all.sort_by_key(|(_, screen)| screen.turn);
        all.into_iter().map(|(name, screen)| (format!("The {name}'s screen after turn {}", screen.turn), screen))
    }
}

/// Whether a finding's step has a replacement.
pub fn is_compared(result: &RunResult, finding: &Finding) -> bool {
    !result.claim.steps.iter().any(|step| step.name == finding.step && step.replacement.is_none())
}

/// Whether, in a step that is not compared, a difference's second value says anything that its first does not.
pub fn shows_second_run(difference: &Difference) -> bool {
    difference.replacement.is_some() && difference.replacement != difference.original
}
