//! Two files that already exist, compared into a stored run with the findings and gate of any other.

mod filing;
mod privacy;
mod setup;

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use yang_compare::{Compared, Comparer, Pair, Pairing, Rule, Side};
use yang_records::{FileBytes, Format, read_file};
use yang_result::store::{DIFFERENCES, RunFolder};
use yang_side::{Identity, SideKind, Source};

use crate::{
    Claim, ControlTotal, Error, Ledger, Result, RunResult, SideClaim, StepClaim, StoredRun,
    journal::{SetAsides, passed_over},
    redact::{Redactor, Sensitive},
};
use filing::Filing;

/// Digesting a larger file takes half as long as comparing it, so it is done only for a run that is kept.
const ALWAYS_DIGESTED: u64 = 16 << 20;

/// One of the two files.
#[derive(Clone, Debug)]
pub struct DiffSide {
    /// Where it is. It may be a pipe, and it may be gzip.
    pub path: PathBuf,
    /// How its records are stored.
    pub format: Format,
}

/// A comparison of two files.
#[derive(Clone, Debug)]
pub struct Diff {
    /// The data set's name. Rules name it, and findings' ids are made from it.
    pub data: String,
    /// The original's file and the replacement's.
    pub sides: Pair<DiffSide>,
    /// How their records are paired.
    pub pairing: Pairing,
    /// The rules. Those for other data sets are left out of the result.
    pub rules: Vec<Rule>,
    /// The fields whose values are compared but never shown or stored.
    pub sensitive: Vec<String>,
    /// The sensitive fields of the spec's other data sets. One of the same name here is hidden too.
    pub sensitive_elsewhere: Vec<String>,
    /// Whether a verdict needs a second signature.
    pub countersign: bool,
    /// The spec that these came from, if any.
    pub spec: Option<PathBuf>,
    /// The absolute folder that holds `verdicts.toml`, and `.yang`.
    pub root: PathBuf,
    /// How many runs to keep in `.yang`.
    pub keep_runs: Option<usize>,
}

impl Diff {
    /// Compares the files and stores the run in `out`, or else in a new folder under `.yang/runs`.
    pub fn run(&self, out: Option<&Path>) -> Result<StoredRun> {
        let [original, replacement] = &self.sides;
        if self.is_one_file() {
            return Err(Error::request(
                "both sides are the same file, which is bound to agree; name the replacement's own",
            ));
        }
        let sensitive = self.resolve_marks()?;
        let files = [read_file(&original.path)?, read_file(&replacement.path)?];
        let redactor = self.redactor(&sensitive, &files)?;
        let hide_paths = |error| self.without_sensitive_paths(error, &redactor);
        self.without_sensitive_name(&redactor).compare(&files, &sensitive, &redactor, out).map_err(hide_paths)
    }

    fn compare(
        &self,
        files: &Pair<FileBytes>,
        sensitive: &Sensitive,
        redactor: &Redactor,
        out: Option<&Path>,
    ) -> Result<StoredRun> {
        let [original, replacement] = &self.sides;
        let rules: Vec<_> = self.rules.iter().filter(|rule| rule.applies_to(&self.data)).cloned().collect();
        let comparer = Comparer::new(&self.data, &original.format, &replacement.format, &self.pairing, &rules)
            .map_err(Error::spec)?
            .with_json_documents(self.sides.each_ref().map(|side| setup::is_json_document(&side.path)));
        Ledger::read(&self.root)?;
        let mut claim = self.claim(redactor, out.is_some())?;
        claim.key()?;

        let folder = self.begin(out)?;
        let sides = Side::BOTH.map(|side| (&self.sides[side].format, &files[side][..]));
        let mut filing = Filing::new(&self.data, &comparer, redactor, sides, &rules, &folder)?;
        let compared =
            comparer.compare(&files[Side::Original], &files[Side::Replacement], &mut |event| filing.take(event));
        if let Err(error) = self.check(&compared, sensitive, filing.has_findings()) {
            // With nothing in it, the folder would pass for a run that was cut short.
            if out.is_none() {
                let _ = std::fs::remove_dir_all(folder.path());
            }
            return Err(error);
        }
        let mut notices = self.notices(&claim, files, filing.invalid.map(|invalid| invalid && sensitive.is_empty()));
        let (findings, memberships, rules) = filing.finish()?;
        if findings.iter().any(|finding| finding.difference_count > finding.cases.len() as u64) {
            let count: u64 = findings.iter().map(|finding| finding.difference_count).sum();
            notices.push(format!("There are {count} differences in all. The stored run's {DIFFERENCES} lists each."));
        }
        let mut set_aside = SetAsides::default();
        compared.set_aside.iter().for_each(|aside| set_aside.add(&self.data, aside, (0, ""), !sensitive.is_empty()));
        claim.corpus.cases = compared.records;
        // A sum over one record is that record's value, in whichever field it was copied to.
        let totals = compared.totals.into_iter().filter(|_| sensitive.is_empty());
        let total = |total: yang_compare::ControlTotal| ControlTotal {
            data: self.data.clone(),
            field: total.field,
            original: total.original,
            replacement: total.replacement,
        };
        let result = RunResult {
            name: self.data.clone(),
            complete: true,
            findings,
            rules,
            excluded: set_aside.excluded().chain(passed_over(&self.data, &comparer)).collect(),
            control_totals: totals.map(total).collect(),
            notices,
            claim,
            ..RunResult::default()
        };
        StoredRun::store(&folder, result, memberships, &BTreeMap::new())
    }

    /// Whether both paths lead to one file, by any kind of link.
    fn is_one_file(&self) -> bool {
        let identity = |side: &DiffSide| side.path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let [original, replacement] = self.sides.each_ref().map(identity);
        original.is_some() && original == replacement
    }

    /// Files are often compared where nothing may be written; the run then goes to a temporary folder.
    fn begin(&self, out: Option<&Path>) -> Result<RunFolder> {
        RunFolder::begin(&self.root, out, "diff", self.keep_runs).or_else(|error| {
            let elsewhere = out.is_none().then(|| tempfile::Builder::new().prefix("yang-diff-").tempdir().ok());
            let elsewhere = elsewhere.flatten().ok_or(error)?.keep();
            RunFolder::begin(&self.root, Some(&elsewhere), "diff", self.keep_runs)
        })
    }

    /// Fails where the comparison gave no judgement.
    fn check(&self, compared: &Compared, sensitive: &Sensitive, has_findings: bool) -> Result<()> {
        if let Some(failure) = &compared.failure {
            return Err(Error::data(failure));
        }
        if let Some((side, fault)) = compared.unreadable.first() {
            let withheld = "it does not fit its framing; `yang decode` says where, but may show sensitive values";
            let fault = if sensitive.is_empty() { fault } else { withheld };
            return Err(Error::data(fault).at(self.sides[*side].path.display()));
        }
        match (compared.records, compared.original_records) {
            (0, _) if has_findings => Ok(()),
            (0, 0) => Err(Error::data("neither file has any records, so nothing was compared")),
            (0, _) => Err(Error::data("the rules ignore every field, so nothing was compared")),
            _ => Ok(()),
        }
    }

    fn claim(&self, redactor: &Redactor, is_kept: bool) -> Result<Claim> {
        let source =
            |path: &Path| Source::read(&self.root, &std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
        let side = |side: &DiffSide| {
            // A pipe cannot be read twice.
            let is_wanted = |facts: std::fs::Metadata| facts.is_file() && (is_kept || facts.len() <= ALWAYS_DIGESTED);
            let digested = side.path.metadata().is_ok_and(is_wanted).then(|| source(&side.path));
            let identity = Identity {
                kind: SideKind::Recorded,
                name: redactor.name(&side.path.to_string_lossy()),
                sources: Vec::from_iter(digested.transpose()?.map(|it| Source { file: redactor.name(&it.file), ..it })),
                ..Identity::default()
            };
            Result::Ok(SideClaim { identity, ..SideClaim::default() })
        };
        let [original, replacement] = &self.sides;
        let (original, replacement) = match is_kept {
            true => rayon::join(|| side(original), || side(replacement)),
            false => (side(original), side(replacement)),
        };
        let layouts = self.sides.iter().filter_map(|side| side.format.layout()).flat_map(|layout| layout.files());
        let files: indexmap::IndexSet<_> = self.spec.iter().chain(layouts).collect();
        Ok(Claim {
            files: files.into_iter().map(|path| source(path)).collect::<yang_side::Result<_>>()?,
            countersign: self.countersign,
            sensitive: self.sensitive.iter().chain(&self.sensitive_elsewhere).cloned().collect(),
            steps: vec![StepClaim { name: None, original: original?, replacement: Some(replacement?) }],
            ..Claim::begin("diff")
        })
    }

    /// `invalid` says of each side whether to name its first invalid field, with the likely remedy.
    fn notices(&self, claim: &Claim, files: &Pair<FileBytes>, invalid: Pair<bool>) -> Vec<String> {
        let misfit = |side: Side| {
            let DiffSide { path, format } = &self.sides[side];
            let is_stored = format.layout().is_some() && !format.framing().is_named();
            let file = &files[side];
            let problem = match invalid[side] && is_stored {
                true => format.check(file).err()?,
                false => format.require_own_framing(file).err()?,
            };
            Some(format!("{}: {problem}", path.display()))
        };
        let mut notices: Vec<_> = Side::BOTH.into_iter().filter_map(misfit).collect();
        let mut sides = claim.steps.iter().flat_map(|step| step.sides());
        if sides.any(|side| side.identity.sources.is_empty()) {
            notices.push(
                "A pipe, or a large file in a run without --out, has no digest for `yang verify` to check.".to_owned(),
            );
        }
        notices
    }
}
