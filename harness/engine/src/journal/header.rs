//! What a journal begins with: all that must be known of the plan to draw findings without it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use yang_compare::{
    Pair,
    Side::{self, Original},
};
use yang_side::{Flow, PointKind, Role, Way};

use crate::{
    Claim, Corpus, Excluded, Plan, Result, RuleReport, Shard,
    data::{DataSet, StepPort},
    ids::StepIds,
    plan::{ResolvedCheckpoint, Step},
    redact::redact_corpus,
};

/// The plan and the corpus in outline.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JournalHeader {
    pub name: String,
    /// Its corpus counts every case, whatever the shard.
    pub claim: Claim,
    /// The fastest way that hosted sides may take.
    #[serde(rename = "floor")]
    pub minimum: Way,
    /// The workers that were found to carry state, by step and side.
    #[serde(default)]
    pub stateful: BTreeSet<(usize, Side)>,
    pub notices: Vec<String>,
    /// The sensitive marks that the data has yet to confirm.
    pub unconfirmed: Vec<String>,
    pub steps: Vec<StepOutline>,
    pub rules: Vec<RuleReport>,
    pub excluded: Vec<Excluded>,
    /// The text of each source file that has points in it.
    pub listings: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepOutline {
    pub ports: Vec<PortOutline>,
    /// The names and scales of the charted input fields.
    pub charted: Vec<(String, i32)>,
    pub checkpoints: Vec<ResolvedCheckpoint>,
    pub ids: StepIds,
    #[serde(default)]
    pub flows: Pair<Flow>,
    /// Whether edits of its original are to be tried.
    #[serde(default)]
    pub seeks_edits: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PortOutline {
    pub data: String,
    pub role: Role,
    pub fields: Vec<FieldOutline>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FieldOutline {
    /// Its name with no subscripts.
    pub name: String,
    pub is_filler: bool,
    pub is_key: bool,
}

impl JournalHeader {
    pub fn new(plan: &Plan, corpus: &Corpus, command: &str, shard: Option<Shard>, minimum: Way) -> Result<Self> {
        let mut claim = plan.claim(command)?;
        claim.corpus = crate::CorpusClaim { shard, ..corpus.claim.clone() };
        corpus.learn_sensitive(plan)?;
        redact_corpus(&mut claim, &plan.file, &plan.sensitive.redactor());
        // Marks that were met before the run are not masked. Those that its cases report are added later.
        for side in claim.sides_mut() {
            side.points.retain(|point| point.kind != PointKind::Mark || plan.sensitive.is_empty());
        }
        let sides = claim.steps.iter().flat_map(|step| step.sides());
        let sources = sides.flat_map(|side| {
            let files: BTreeSet<_> = side.points.iter().filter_map(|point| Some(&point.at.as_ref()?.file)).collect();
            side.identity.sources.iter().filter(move |it| side.identity.kind.gives_routes() || files.contains(&it.file))
        });
        let listing = |file: &String| {
            Some((file.clone(), String::from_utf8_lossy(&std::fs::read(plan.file.root.join(file)).ok()?).into_owned()))
        };
        Ok(Self {
            name: plan.name(),
            minimum,
            stateful: BTreeSet::new(),
            notices: corpus.notices().to_vec(),
            unconfirmed: plan.sensitive.unconfirmed.clone(),
            steps: plan.steps.iter().enumerate().map(|(index, step)| outline(plan, index, step)).collect(),
            rules: plan.file.spec.rule.iter().map(rule_report).collect(),
            excluded: (0..plan.steps.len()).flat_map(|step| excluded(plan, step)).collect(),
            listings: sources.filter_map(|source| listing(&source.file)).collect(),
            claim,
        })
    }

    /// What two runs do not share, where that keeps their batches from being parts of one run.
    pub fn mismatch<'a>(&'a self, other: &Self) -> Option<&'a str> {
        let (ours, theirs) = (&self.claim, &other.claim);
        let programs =
            |claim: &Claim| -> Vec<_> { claim.sides().map(|(part, side)| (part, side.identity.clone())).collect() };
        let corpus = |claim: &Claim| crate::CorpusClaim { shard: None, ..claim.corpus.clone() };
        let mut sources = ours
            .sides()
            .zip(theirs.sides())
            .flat_map(|(one, other)| one.1.identity.sources.iter().zip(&other.1.identity.sources));
        let edited = sources.find(|(one, other)| one.file == other.file && one != other);
        let checks = [
            (ours.yang == theirs.yang, "version of yang"),
            (ours.command == theirs.command, "command"),
            (ours.files == theirs.files, "spec, layouts or shared data"),
            (programs(ours) == programs(theirs), edited.map_or("programs or compilers", |(it, _)| &it.file)),
            (corpus(ours) == corpus(theirs), "corpus"),
        ];
        checks.into_iter().find(|(same, _)| !same).map(|(_, what)| what)
    }

    /// How many cases this run is to judge.
    pub fn due(&self) -> u64 {
        let corpus = &self.claim.corpus;
        corpus.shard.map_or(corpus.cases, |shard| shard.share_of(corpus.cases))
    }
}

fn outline(plan: &Plan, index: usize, step: &Step) -> StepOutline {
    let charted = |&(port, field): &(usize, usize)| {
        let field = &step.ports[port].given(Original).fields()[field];
        (field.name.clone(), field.picture.scale)
    };
    StepOutline {
        ports: step.ports.iter().map(|port| port_outline(plan, port)).collect(),
        charted: step.charted.iter().map(charted).collect(),
        checkpoints: step.checkpoints.clone(),
        ids: step.ids(),
        seeks_edits: plan.file.spec.find_edits != Some(false) && step.is_compared() && step.original.editor.is_some(),
        flows: Side::BOTH.map(|side| step.side(side).flow.clone().unwrap_or_else(|| flow(plan, index, side))),
    }
}

/// The flow of a side's COBOL source, even where a recording stands in for it. Any other side's is empty.
fn flow(plan: &Plan, step: usize, side: Side) -> Flow {
    let root = &plan.file.root;
    let trees = plan.file.spec.side(step, side).into_iter().flat_map(|spec| spec.trees(root)).flatten();
    yang_cobol::flow(&trees.collect::<Vec<_>>(), root)
}

fn excluded(plan: &Plan, index: usize) -> Vec<Excluded> {
    let (step, mut excluded) = (&plan.steps[index], Vec::new());
    for (port, comparers) in step.ports.iter().filter_map(|port| Some((port, port.comparers.as_ref()?))) {
        excluded.extend(passed_over(&plan.data[port.data].name, &comparers.across));
    }
    if let Some(name) = step.name.as_ref().filter(|_| !step.is_compared()) {
        let why = "This step has no replacement. Its one program prepares data for both sides.";
        excluded.push(Excluded { data: name.clone(), field: None, why: why.to_owned() });
    }
    for set in step.ports.iter().filter(|port| port.is_sparse).map(|port| &plan.data[port.data]) {
        let why = "They are compared only where the rewrite gives them, as are the labels and the next transaction.";
        excluded.push(Excluded {
            data: set.name.clone(),
            field: Some("attributes and cursor".into()),
            why: why.to_owned(),
        });
    }
    if plan.file.spec.side(index, Side::Original).is_some_and(|it| it.cics.is_some()) {
        let why = "Alarms, the lock of the keyboard, the commarea between turns, a screen that is replaced within its turn and \
                   the delay of a START show in no data set.";
        excluded.push(Excluded { data: "CICS".into(), field: None, why: why.to_owned() });
    }
    let requests =
        Side::BOTH.into_iter().filter_map(|side| plan.file.spec.side(index, side)).flat_map(|it| &it.request);
    let targets =
        requests.flat_map(|it| it.on.values().map(|other| &other.into).chain([&it.into])).flat_map(|it| &it.0);
    for data in std::collections::BTreeSet::from_iter(
        targets.filter(|(_, it)| it.rest == Some(crate::spec::service::Rest::Given)).map(|(data, _)| data),
    ) {
        let why = "By `rest`, a field that a response does not give is taken to be unchanged.";
        excluded.push(Excluded {
            data: data.clone(),
            field: Some("(not in the response)".into()),
            why: why.to_owned(),
        });
    }
    let calls = step.ports.iter().map(|port| (port.role, &plan.data[port.data])).filter(|(_, set)| set.spec.is_call());
    let (answers, calls): (Vec<_>, Vec<_>) = calls.partition(|(role, _)| role.is_read());
    let program = |set: &DataSet| set.spec.program.as_ref().unwrap_or(&set.name).to_uppercase();
    for (_, set) in answers.iter().filter(|(_, set)| calls.iter().all(|(_, other)| program(other) != program(set))) {
        let why = "It has answers, and no data set has the calls that are made to it.";
        excluded.push(Excluded { data: format!("calls of {}", program(set)), field: None, why: why.to_owned() });
    }
    if calls.len() > 1 {
        let why = "Each stand-in's calls are compared in order, but not with those of another.";
        excluded.push(Excluded { data: "order between stand-ins".to_owned(), field: None, why: why.to_owned() });
    }
    let why = "The program writes it and reads it back, and the spec has no such data set.";
    let work_files = step.sides().flat_map(|(_, step_side)| &step_side.work_files);
    excluded.extend(work_files.map(|file| Excluded { data: file.clone(), field: None, why: why.to_owned() }));
    excluded
}

/// The bytes of `data` that `comparer` passes over.
pub(crate) fn passed_over<'a>(
    data: &'a str,
    comparer: &'a yang_compare::Comparer,
) -> impl Iterator<Item = Excluded> + 'a {
    comparer.excluded().iter().map(|bytes| Excluded {
        data: data.to_owned(),
        field: Some(bytes.field.clone()),
        why: bytes.why.clone(),
    })
}

/// The report of a rule that has hidden nothing yet.
pub(crate) fn rule_report(rule: &yang_compare::Rule) -> RuleReport {
    RuleReport {
        field: rule.field.clone(),
        action: rule.action(),
        why: rule.why.clone(),
        hidden: 0,
        examples: Vec::new(),
    }
}

fn port_outline(plan: &Plan, port: &StepPort) -> PortOutline {
    let set = &plan.data[port.data];
    let field = |(index, field): (usize, &yang_records::Field)| FieldOutline {
        name: field.base.clone(),
        is_filler: field.filler || field.redefinition,
        is_key: set.key.contains(&index),
    };
    let fields = port.given(Original).fields().iter().enumerate().map(field).collect();
    PortOutline { data: set.name.clone(), role: port.role, fields }
}
