//! Checking the model of z/OS at a site: a job for its mainframe, and what that job answered.
//!
//! `site.toml` stores the answers, and not what they were taken to mean. So a release that corrects a rule, or adds a
//! check, judges them afresh.

mod checks;
mod job;
mod spool;

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use serde::Deserialize;
use yang_result::{AtSite, PlatformRule, files::write_whole};
use yang_zos::Rule;

use crate::{Error, Result};
use checks::{CHECKS, Check};

pub use job::files;

/// The file, beside a spec, that holds its site's answers.
pub const FILE: &str = "site.toml";
const FORMAT: u32 = 1;
/// Far more than the job prints, with all of its listings.
const LARGEST_OUTPUT: u64 = 256 << 20;

/// What each check printed, by its name.
type Answers = BTreeMap<String, String>;

/// What one mainframe answered.
#[derive(Debug, Default, Deserialize)]
pub struct Site {
    answers: Answers,
}

impl Site {
    /// Reads the job's output, as it was saved from the spool.
    pub fn from_output(path: &Path) -> Result<Self> {
        if fs::metadata(path).is_ok_and(|file| file.len() > LARGEST_OUTPUT) {
            let problem = format!("it is over {} MiB; save the output without its dumps", LARGEST_OUTPUT >> 20);
            return Err(Error::data(problem).at(path.display()));
        }
        let bytes = fs::read(path).map_err(Error::file("read", path))?;
        let answers = spool::read(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|(line, problem)| Error::data(problem).at(format!("{}:{line}", path.display())))?;
        if answers.is_empty() {
            let problem = "no line of it is a check's answer, which begins with YANGSITE: and its name. See that the \
                programs compiled and ran, save all of the job's output, and transfer it as text and not in EBCDIC";
            return Err(Error::data(problem).at(path.display()));
        }
        Ok(Self { answers })
    }

    /// Reads the answers that are stored in a spec's folder. There may be none.
    pub fn stored(root: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = root.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = fs::read_to_string(&path).map_err(Error::file("read", &path))?;
        let damaged = |error: toml::de::Error| {
            let problem = format!("{}; restore it, or remove it and run `yang site check` again", error.message());
            Error::stored(problem).at(path.display())
        };
        let format = toml::from_str::<Version>(&text).map_err(damaged)?.format;
        if format > FORMAT {
            return Err(Error::stored(format!("it has format {format}, which needs a newer yang")).at(path.display()));
        }
        toml::from_str(&text).map_err(damaged)
    }

    /// Takes the place of the answers in a spec's folder. A check that failed there and has no new answer keeps
    /// its old one, so that part of an output cannot open the gate.
    pub fn store(&mut self, root: &Path) -> Result<()> {
        let earlier = Self::stored(root)?;
        for check in CHECKS.iter().filter(|check| earlier.standing(check) == AtSite::Fails) {
            self.answers.entry(check.name.to_owned()).or_insert_with(|| earlier.answers[check.name].clone());
        }
        let mut text =
            format!("# What the mainframe answered, from `yang site check`.\nformat = {FORMAT}\n\n[answers]\n");
        for &rule in Rule::ALL {
            text += &format!("\n# {}: {}\n", rule.name(), self.rule(rule).at_site);
            for (name, answer) in checks_of(rule).filter_map(|check| self.answers.get_key_value(check.name)) {
                text += &format!("{name} = {}\n", toml::Value::from(answer.as_str()));
            }
        }
        write_whole(&root.join(FILE), 0o644, |file| file.write_all(text.as_bytes()))
    }

    /// How each rule of the model stands.
    pub fn rules(&self) -> Vec<PlatformRule> {
        Rule::ALL.iter().map(|&rule| self.rule(rule)).collect()
    }

    /// The steps of the job from which an answer is missing.
    pub fn missing_steps(&self) -> Vec<&'static str> {
        let missing = CHECKS.iter().filter(|check| !self.answers.contains_key(check.name));
        missing.map(Check::step).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    fn rule(&self, rule: Rule) -> PlatformRule {
        let standings: Vec<_> = checks_of(rule).map(|check| self.standing(check)).collect();
        let worst_first = [AtSite::Fails, AtSite::NotChecked, AtSite::Observed, AtSite::Holds];
        let answer = |check: &Check| match (self.answers.get(check.name)?, check.expected) {
            (answer, None) => Some(format!("{} gave {answer:?}", check.name)),
            (answer, Some(expected)) => {
                (answer != expected).then(|| format!("{} gave {answer:?}, and the model {expected:?}", check.name))
            }
        };
        PlatformRule {
            name: rule.name().to_owned(),
            subject: rule.subject().to_owned(),
            at_site: worst_first.into_iter().find(|it| standings.contains(it)).unwrap_or(AtSite::NotChecked),
            answers: checks_of(rule).filter_map(answer).collect(),
        }
    }

    fn standing(&self, check: &Check) -> AtSite {
        match (self.answers.get(check.name), check.expected) {
            (None, _) => AtSite::NotChecked,
            (Some(_), None) => AtSite::Observed,
            (Some(answer), Some(expected)) if answer == expected => AtSite::Holds,
            (Some(_), Some(_)) => AtSite::Fails,
        }
    }
}

fn checks_of(rule: Rule) -> impl Iterator<Item = &'static Check> {
    CHECKS.iter().filter(move |check| check.rule == rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first has no one answer. The others need a VSAM cluster or a table, which a job cannot make without a site's names.
    const UNASKED: [Rule; 5] =
        [Rule::ControlBlock, Rule::DuplicateKey, Rule::VsamStatus, Rule::RowOrder, Rule::SqlMessage];

    #[test]
    fn each_rule_has_checks_and_they_expect_an_answer_unless_it_is_in_doubt() {
        for &rule in Rule::ALL {
            assert_eq!(checks_of(rule).count() == 0, UNASKED.contains(&rule), "{rule:?}");
            assert!(checks_of(rule).all(|check| check.expected.is_none() == rule.is_in_doubt()), "{rule:?}");
        }
        let names: std::collections::BTreeSet<_> = CHECKS.iter().map(|check| check.name).collect();
        assert_eq!(names.len(), CHECKS.len());
        assert!(names.iter().all(|name| name.len() <= 8));
    }

    #[test]
    fn the_files_survive_a_transfer_to_cards_in_any_code_page() {
        for (name, text) in files() {
            for line in text.lines() {
                // JCL keeps column 72 for a mark of continuation.
                assert!(line.len() <= if line.starts_with("//") { 71 } else { 72 }, "{name}: {line}");
                let is_invariant = |c: char| c.is_ascii_alphanumeric() || " +<=>%&*\"'(),_-./:;".contains(c);
                assert!(line.chars().all(is_invariant), "{name}: {line}");
            }
            assert!(!text.contains("YANGSITE:"), "{name}");
        }
    }
}
