//! `verdicts.toml`: what people have said of findings, and exactly which values they said it of.

use std::{
    collections::{BTreeSet, HashSet},
    fs, io,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use crate::{Class, Error, Finding, Kind, Result, Standing, store::write_whole};

/// The version of the ledger's format.
const FORMAT: u32 = 1;
/// The most cases that a verdict lists. Beyond these it covers the finding only as a whole.
const LISTED: usize = 1000;
/// The most uncovered cases that a report names.
const NAMED: usize = 20;

const HEADING: &str = "\
# Verdicts on findings, written by `yang explain`. Each covers the cases and values that it lists.
# A new case joins only where the finding's cause reproduces its values.
";

/// The ledger's content.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ledger {
    /// The version of this format.
    pub format: u32,
    /// The verdicts.
    #[serde(default)]
    pub verdict: Vec<Entry>,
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

/// A verdict as the ledger holds it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Entry {
    /// The id of the finding or the blind spot.
    pub finding: String,
    /// The verdict.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// What it was given for.
    #[serde(flatten)]
    pub scope: Scope,
}

/// The cases and values that a verdict is given for.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// The finding's summary, for whoever reads the ledger.
    pub what: String,
    /// The finding's id at full length, so that another whose short id is the same is not covered.
    pub cause: String,
    /// Digests of values that the cause does not reproduce, but that a new case may repeat.
    pub repeats: BTreeSet<String>,
    /// A digest of all cases and values, where there are too many to list.
    pub whole: Option<String>,
    /// The cases.
    pub covers: Vec<Cover>,
}

/// One case of a finding, with its values.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cover {
    /// Its name.
    pub case: String,
    /// Its first difference, for whoever reads the ledger.
    pub shows: Option<String>,
    /// A digest of its inputs.
    pub input: String,
    /// A digest of its differences.
    pub values: String,
}

/// One case of a finding, as a verdict is held against it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    pub ordinal: u64,
    pub input: u64,
    pub values: u64,
    /// `None` where the cause does not reproduce the values. Else what is left over when it has.
    pub repeats: Option<Box<[u64]>>,
}

/// What a stored run keeps of a finding so that verdicts can be held against it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub long_id: String,
    /// One for each of the finding's cases.
    pub members: Vec<Member>,
}

impl Scope {
    /// What a verdict on `finding`, as it is now, is given for.
    pub(crate) fn of(finding: &Finding, membership: &Membership) -> Self {
        const SHOWN: usize = 120;
        let members = &membership.members;
        let shows = |case: &String| {
            let difference = finding.differences.iter().find(|difference| difference.case == *case)?;
            let [original, replacement] = [&difference.original, &difference.replacement]
                .map(|value| value.as_deref().unwrap_or("nothing").chars().take(SHOWN).collect::<String>());
            Some(format!("{}: {original} against {replacement}", difference.place()))
        };
        let cover = |(member, case): (&Member, &String)| Cover {
            case: case.clone(),
            shows: shows(case),
            input: hex(member.input),
            values: hex(member.values),
        };
        // Agreements have no values to hold, so a few names say enough.
        let listed = if finding.kind == Kind::AccidentalAgreement { NAMED } else { LISTED };
        let repeats = members.iter().flat_map(|member| member.repeats.iter().flatten());
        Self {
            what: finding.summary.clone(),
            cause: membership.long_id.clone(),
            repeats: repeats.copied().collect::<BTreeSet<_>>().into_iter().take(NAMED).map(hex).collect(),
            whole: (members.len() > listed).then(|| whole(members)),
            covers: members.iter().zip(&finding.cases).take(listed).map(cover).collect(),
        }
    }

    /// Adds the cases of an earlier scope that this one does not have.
    pub(crate) fn absorb(&mut self, earlier: &Self) {
        let inputs: HashSet<_> = self.covers.iter().map(|cover| cover.input.clone()).collect();
        self.covers.extend(earlier.covers.iter().filter(|cover| !inputs.contains(&cover.input)).cloned());
        self.repeats.extend(earlier.repeats.iter().cloned());
    }
}

fn hex(digest: u64) -> String {
    format!("{digest:016x}")
}

/// A digest of all of a finding's cases and values, whatever their order.
fn whole(members: &[Member]) -> String {
    hex(members.iter().fold(0, |sum: u64, member| sum.wrapping_add(crate::fingerprint(&(member.input, member.values)))))
}

impl Entry {
    /// How far this verdict reaches over a finding.
    pub(crate) fn standing(&self, finding: &Finding, membership: &Membership, countersign: bool) -> Standing {
        let (Finding { kind, cases, .. }, Membership { members, long_id }) = (finding, membership);
        let number = |text: &String| u64::from_str_radix(text, 16).ok();
        let covers = self.scope.covers.iter();
        let known: HashSet<_> = covers.filter_map(|it| number(&it.input).zip(number(&it.values))).collect();
        let known_inputs: HashSet<_> = known.iter().map(|&(input, _)| input).collect();
        let repeats: HashSet<_> = self.scope.repeats.iter().filter_map(number).collect();
        let covered = |member: &Member| {
            if self.scope.cause != *long_id {
                false
            } else if known_inputs.contains(&member.input) {
                known.contains(&(member.input, member.values))
            } else {
                member.repeats.as_ref().is_some_and(|left| left.iter().all(|digest| repeats.contains(digest)))
            }
        };
        let uncovered: Vec<_> = if self.scope.whole.as_ref().is_some_and(|digest| *digest == whole(members)) {
            Vec::new()
        } else {
            let uncovered = members.iter().zip(cases).filter(|(member, _)| !covered(member));
            uncovered.map(|(_, case)| case.clone()).take(NAMED).collect()
        };
        let shortfall = if !uncovered.is_empty() {
            Some("it was given for other cases or other values")
        } else if self.verdict.class == Class::Sound && *kind == Kind::Divergence {
            Some("a divergence cannot be sound")
        } else {
            self.verdict.flaw(countersign)
        };
        Standing { verdict: self.verdict.clone(), shortfall: shortfall.map(str::to_owned), uncovered }
    }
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

impl Ledger {
    /// The ledger's file in a spec's folder.
    pub fn path(root: &Path) -> PathBuf {
        root.join("verdicts.toml")
    }

    /// Reads the ledger in a spec's folder. Where there is none, it is empty.
    pub fn read(root: &Path) -> Result<Self> {
        let path = Self::path(root);
        Self::parse(&path, &read_text(&path)?)
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let damaged = |error: toml::de::Error| Error::at(path.display(), error.to_string().trim_end());
        let format = toml::from_str::<Version>(text).map_err(damaged)?.format;
        if format > FORMAT {
            return Err(Error::at(path.display(), format!("it has format {format}, which needs a newer yang")));
        }
        let ledger: Self = toml::from_str(text).map_err(damaged)?;
        let mut seen = HashSet::new();
        match ledger.verdict.iter().find(|entry| !seen.insert(&entry.finding)) {
            Some(twice) => Err(Error::at(path.display(), format!("{} has two verdicts; keep one", twice.finding))),
            None => Ok(ledger),
        }
    }

    /// The verdict on the finding or blind spot with this id.
    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.verdict.iter().find(|entry| entry.finding == id)
    }

    /// Writes the entry that `make` returns for the ledger as it stands, in place of any earlier one
    /// on that finding. Comments and all other entries stay, even when another process writes too.
    pub(crate) fn record(root: &Path, make: impl FnOnce(&Self) -> Result<Entry>) -> Result<()> {
        // The file is replaced whole, so the lock is on its folder.
        let lock = fs::File::open(root).map_err(Error::file("open", root))?;
        lock.lock().map_err(Error::file("lock", root))?;
        let path = Self::path(root);
        let text = read_text(&path)?;
        let entry = make(&Self::parse(&path, &text)?)?;
        let mut document: DocumentMut = text.parse().map_err(|error| Error::at(path.display(), error))?;
        let tables = document.entry("verdict").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        let tables = tables.as_array_of_tables_mut();
        let tables = tables.ok_or_else(|| Error::at(path.display(), "write each verdict under its own [[verdict]]"))?;
        let is_earlier = |table: &Table| table.get("finding").and_then(Item::as_str) == Some(&entry.finding);
        let position = tables.iter().position(is_earlier);
        match position.and_then(|position| tables.get_mut(position)) {
            Some(table) => entry.fill(table),
            None => {
                let mut table = Table::new();
                entry.fill(&mut table);
                tables.push(table);
            }
        }
        write_whole(&path, 0o666, |file| io::Write::write_all(file, document.to_string().as_bytes()))
    }
}

impl Entry {
    fn fill(&self, table: &mut Table) {
        let Self { finding, verdict, scope } = self;
        let covers = scope.covers.iter().map(|cover| {
            let shows = cover.shows.as_ref().map(|shows| ("shows", shows));
            let digests = [("input", &cover.input), ("values", &cover.values)];
            InlineTable::from_iter([("case", &cover.case)].into_iter().chain(shows).chain(digests))
        });
        let mut covers = Array::from_iter(covers);
        covers.iter_mut().for_each(|cover| cover.decor_mut().set_prefix("\n  "));
        covers.set_trailing_comma(true);
        covers.set_trailing("\n");
        let items = [
            ("finding", Some(value(finding))),
            ("what", Some(value(&scope.what))),
            ("class", Some(value(verdict.class.to_string()))),
            ("why", Some(value(&verdict.why))),
            ("who", Some(value(&verdict.who))),
            ("when", Some(value(&verdict.when))),
            ("countersigned_by", verdict.countersigned_by.as_ref().map(value)),
            ("countersigned_when", verdict.countersigned_when.as_ref().map(value)),
            ("cause", (!scope.cause.is_empty()).then(|| value(&scope.cause))),
            ("repeats", (!scope.repeats.is_empty()).then(|| value(Array::from_iter(&scope.repeats)))),
            ("whole", scope.whole.as_ref().map(value)),
            ("covers", (!covers.is_empty()).then(|| value(covers))),
        ];
        let order: Vec<_> = items.iter().map(|(key, _)| *key).collect();
        for (key, item) in items {
            match item {
                Some(item) => table[key] = item,
                None => _ = table.remove(key),
            }
        }
        let rank = |key: &toml_edit::Key| order.iter().position(|known| *known == key.get());
        table.sort_values_by(|a, _, b, _| rank(a).cmp(&rank(b)));
    }
}

fn read_text(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Ok(text) if !text.trim().is_empty() => Ok(text),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("read", path)(error)),
        _ => Ok(format!("{HEADING}format = {FORMAT}\n")),
    }
}
