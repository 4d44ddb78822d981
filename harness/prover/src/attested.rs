//! Results of other provers. They are taken at their word, and nothing ties them to what is run, so
//! the best grade that they can earn is "attested".

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value as Json;
use yang_side::{Error, Place, Result, digest, relative};

use crate::{Digests, Flow, Grade, Obligation, ObligationKind, Proof, Status};

/// A word in a check's name, and the sort of obligation that it means. The first that occurs counts.
const KINDS: [(&str, ObligationKind); 13] = [
    ("precondition", ObligationKind::Precondition),
    ("postcondition", ObligationKind::Postcondition),
    ("invariant init", ObligationKind::InvariantOnEntry),
    ("invariant preserv", ObligationKind::InvariantKept),
    ("invariant", ObligationKind::Other),
    ("variant", ObligationKind::Variant),
    ("assert", ObligationKind::Assertion),
    ("overflow", ObligationKind::Overflow),
    ("range check", ObligationKind::Cast),
    ("index", ObligationKind::Index),
    ("division", ObligationKind::Division),
    ("unreachable", ObligationKind::Unreachable),
    ("depends", ObligationKind::Depends),
];

#[derive(Default)]
struct Reading {
    obligations: Vec<Obligation>,
    provers: Vec<String>,
    assumed: Vec<String>,
    /// The subprograms that gnatprove reports on, and those whose contracts its proofs rest on.
    reported: BTreeSet<String>,
    relied_on: BTreeSet<String>,
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn place(file: &Json, line: &Json) -> Place {
    Place { file: text(file).into(), line: line.as_u64().unwrap_or(1) as u32 }
}

/// Later versions of gnatprove number their entities, and put a space before each number that is a key.
fn entity_name(unit: &Json, entity: &Json) -> String {
    let Some(number) = entity.as_u64() else {
        return text(&entity["name"]).into();
    };
    let listed = [format!(" {number}"), number.to_string()].into_iter().find_map(|key| unit["entities"].get(key));
    listed.map_or_else(|| format!("entity {number}"), |entity| text(&entity["name"]).into())
}

/// Overloaded subprograms share a name, and differ in their place.
fn is_same(one: &Json, other: &Json) -> bool {
    if one.is_object() { one["name"] == other["name"] && one["sloc"] == other["sloc"] } else { one == other }
}

/// Each subprogram and package of a unit, with how much of it is in SPARK: `all`, `spec` or `no`.
fn statuses(unit: &Json) -> Vec<(Json, &str)> {
    match &unit["spark"] {
        Json::Object(numbered) => {
            numbered.iter().map(|(number, status)| (number.trim().parse::<u64>().ok().into(), text(status))).collect()
        }
        listed => list(listed).iter().map(|entity| (entity.clone(), text(&entity["spark"]))).collect(),
    }
}

impl Reading {
    /// `doubt` says why the check does not count as proved.
    fn add(&mut self, function: &str, name: &str, at: Place, doubt: Option<String>) {
        let name = name.to_lowercase().trim_start_matches("vc_").replace('_', " ");
        self.obligations.push(Obligation {
            function: function.into(),
            kind: KINDS.iter().find(|(word, _)| name.contains(word)).map_or(ObligationKind::Other, |(_, kind)| *kind),
            at,
            text: name,
            excerpt: None,
            result: if doubt.is_some() { Status::Unproved } else { Status::Attested },
            input: None,
            hint: doubt,
            smt: None,
        });
    }

    /// One of the objects that `why3 prove --json` prints.
    fn why3(&mut self, goal: &Json) {
        let (term, answer) = (&goal["term"], text(&goal["prover-result"]["answer"]));
        let name = list(&term["explanations"]).first().map_or("goal", text);
        // Later versions give a range of lines.
        let (file, line) = match &term["loc"] {
            loc if loc["file-name"].is_string() => (&loc["file-name"], &loc["start-line"]),
            loc => (&loc["filename"], &loc["line"]),
        };
        let doubt = (answer != "Valid").then(|| format!("Why3 answered \"{}\"", answer.replace('\n', " ")));
        self.add(text(&term["goal_name"]).trim_end_matches("'vc"), name, place(file, line), doubt);
    }

    /// The `.spark` file of one unit.
    fn gnatprove(&mut self, unit: &Json, file: &str) {
        let name = |entity: &Json| entity_name(unit, entity);
        let statuses = statuses(unit);
        let mut left_out: Vec<_> = statuses
            .iter()
            .filter_map(|(entity, status)| match *status {
                "all" => None,
                "spec" => Some((entity, "whose body is outside SPARK")),
                _ => Some((entity, "which is outside SPARK")),
            })
            .collect();
        let skipped = list(&unit["skip_proof"]).iter().chain(list(&unit["skip_flow_proof"]));
        left_out.extend(skipped.map(|entity| (entity, "whose proof was skipped")));

        for check in list(&unit["flow"]).iter().chain(list(&unit["proof"])) {
            let doubt = match (text(&check["severity"]), check["suppressed"].as_str()) {
                ("warning", _) => continue,
                // Its contract or its flow may have been checked, but that says nothing of what it computes.
                ("info", None) if left_out.iter().any(|(entity, _)| is_same(entity, &check["entity"])) => continue,
                ("info", None) => None,
                (severity, None) => Some(format!("gnatprove gives it the severity \"{severity}\"")),
                (_, Some(reason)) => Some(format!("it is justified and not proved: {reason}")),
            };
            self.add(&name(&check["entity"]), text(&check["rule"]), place(&check["file"], &check["line"]), doubt);
        }
        let stopped = match (text(&unit["progress"]), text(&unit["stop_reason"])) {
            // Earlier versions show how far they came only by the parts that they write.
            ("", "") if !unit["proof"].is_array() => Some("before proof".into()),
            ("" | "PROGRESS_PROOF", "" | "STOP_REASON_NONE" | "STOP_REASON_GENERIC_UNIT") => None,
            (progress, reason) => Some(format!("at {progress} ({reason})")),
        };
        if let Some(stopped) = stopped {
            let doubt = format!("gnatprove stopped {stopped}; run it with --mode=all");
            self.add(file, "complete analysis", Place { file: file.into(), line: 1 }, Some(doubt));
        }

        let assumes = list(&unit["pragma_assume"]).iter();
        self.assumed.extend(assumes.map(|it| format!("`pragma Assume` at {}", place(&it["file"], &it["line"]))));
        self.assumed.extend(left_out.iter().map(|(entity, why)| format!("`{}`, {why}", name(entity))));
        self.reported.extend(statuses.iter().map(|(entity, _)| name(entity)));
        let premises = list(&unit["assumptions"]).iter().flat_map(|rule| list(&rule["assumptions"]));
        self.relied_on.extend(premises.map(|premise| name(&premise["arg"])));
    }

    fn read(&mut self, bytes: &[u8], file: &str) -> Result<()> {
        if bytes.trim_ascii().is_empty() {
            return Err(Error::Unusable(format!("{file} is empty, so it holds no obligations; run the prover again")));
        }
        for document in serde_json::Deserializer::from_slice(bytes).into_iter::<Json>() {
            let document = document
                .map_err(|error| Error::Unusable(format!("{file} is not whole JSON: {error}; run the prover again")))?;
            let prover = if document["prover-result"].is_object() {
                self.why3(&document);
                "Why3"
            } else if ["proof", "flow", "spark"]
                .iter()
                .any(|part| document[part].is_array() || document[part].is_object())
            {
                self.gnatprove(&document, file);
                "gnatprove"
            } else {
                return Err(Error::Unusable(format!(
                    "{file} is neither a `.spark` file of gnatprove's nor the output of `why3 prove --json`; name one of those"
                )));
            };
            self.provers.push(prover.into());
        }
        Ok(())
    }
}

/// A file, or the `.spark` files in a folder and in the folders below it.
fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![path.to_owned()], BTreeSet::new());
    while let Some(folder) = folders.pop() {
        // A link may lead back to a folder that was read.
        if !seen.insert(folder.canonicalize()?) {
            continue;
        }
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "spark") {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

impl Proof {
    /// Reads the output of `why3 prove --json`, a `.spark` file of gnatprove's, or a folder of those.
    /// `path` may be relative to `root`.
    pub fn attested(root: &Path, path: &Path) -> Result<Self> {
        let (mut reading, mut contents) = (Reading::default(), Vec::new());
        for file in files(&root.join(path)).map_err(Error::file("read", path))? {
            let bytes = fs::read(&file).map_err(Error::file("read", &file))?;
            reading.read(&bytes, &relative(root, &file))?;
            contents.push(bytes);
        }
        let Reading { obligations, mut provers, mut assumed, reported, relied_on } = reading;
        assumed.extend(relied_on.difference(&reported).map(|name| format!("`{name}`, which was not analysed")));
        let file = relative(root, path);
        if obligations.is_empty() {
            return Err(Error::Unusable(format!(
                "{file} holds no obligations, so nothing is attested; run the prover again"
            )));
        }
        provers.sort();
        provers.dedup();
        let trusted = [
            "that the contracts say what is wanted",
            "the prover and its report",
            "that the report is complete, and is of the program that is run",
        ];
        let is_attested = obligations.iter().all(|obligation| obligation.result == Status::Attested);
        let listed = obligations.iter().map(|it| format!("{} {}", it.at, it.text));
        Ok(Self {
            grade: if is_attested { Grade::Attested } else { Grade::Unproved },
            file,
            flow: Flow::default(),
            digests: Digests { source: digest(contents), obligations: digest(listed), executable: None },
            solvers: provers,
            trusted: trusted.map(String::from).into_iter().chain(assumed).collect(),
            obligations,
        })
    }
}
