//! What a side did that no data set shows. The original's effects are behaviour that nothing has
//! compared, so they hold the gate. The replacement's are only named, unless it changed an input.

use std::collections::BTreeSet;

use yang_compare::{
    Pair,
    Side::{self, Original},
};
use yang_side::{Effect, Ending, Observation, SideKind};

use super::{JoinRule, Note, Trial, redactor_of};
use crate::{
    Case, Plan,
    plan::Step,
    reason::{Reason, Undeclared},
};

/// The most findings of this kind that one case begins. Any further file joins the last.
const MOST: usize = 32;

/// Tells apart endings that have a normal return code and are no normal return.
pub(super) fn refine_endings(step: &Step, seen: &mut Pair<Observation>) {
    let has_ended_run = seen.each_ref().map(|it| it.effects.contains(&Effect::EndedRun));
    for (side, it) in Side::each(seen).filter(|(_, it)| step.is_normal(&it.ending)) {
        if has_ended_run[side] && has_ended_run.contains(&false) && is_cobol_throughout(step) {
            it.ending = Ending::Crash("STOP RUN, which ends its caller too".into());
        } else if step.exits.is_none() && it.ending == Ending::Exit(1) && yang_side::ends_in_a_trace(&it.log) {
            // Python, Java and Node exit with 1 at an exception, and a subprogram may return 1.
            it.ending = Ending::Crash("an exception that nothing caught".into());
        }
    }
}

fn is_cobol_throughout(step: &Step) -> bool {
    step.sides().all(|(_, side)| side.kind == SideKind::Cobol)
}

pub(super) fn account(plan: &Plan, case: &Case, trials: &mut [Trial]) {
    if trials.iter().flat_map(|trial| &trial.observations).all(|observation| observation.effects.is_empty()) {
        return;
    }
    let redactor = redactor_of(plan, case, trials);
    // A side may name a file after an account.
    let shown = |name: &str| general(&redactor.text(&redactor.name(name)));
    for trial in trials {
        // The reason holds the name, so a verdict covers that name in any case, and no other.
        let notes = reasons(plan, trial, &shown).into_iter().map(|reason| Note::bare(reason, JoinRule::Reproduced));
        trial.comparison.notes.extend(notes);
    }
}

/// The effects that hold the gate. The others are given to the side's activity to be named.
fn reasons(plan: &Plan, trial: &Trial, shown: &impl Fn(&str) -> String) -> BTreeSet<Reason> {
    let step = &plan.steps[trial.step];
    let (mut reasons, mut overflow) = (BTreeSet::new(), BTreeSet::new());
    for ((side, step_side), observation) in step.sides().zip(&trial.observations) {
        // A side that failed has a finding for that, and what it left half done is chance.
        let (is_normal, who) = (step.is_normal(&observation.ending), side);
        let holds_gate = side == Original && is_normal;
        let name = |what: &str, why: &str| step_side.activity.name(shown(what), || format!("The {who} {why}"));
        for effect in &observation.effects {
            match effect {
                Effect::Wrote(file) if file.contains("__pycache__/") => name("__pycache__", "has Python keep a cache."),
                Effect::Wrote(it) | Effect::Left(it) if holds_gate && reasons.len() >= MOST => {
                    _ = overflow.insert(shown(it))
                }
                Effect::Wrote(file) if holds_gate => {
                    reasons.insert(Reason::Undeclared { what: Undeclared::File, name: shown(file) });
                }
                Effect::Said(member) if holds_gate => {
                    reasons.insert(Reason::Undeclared { what: Undeclared::Member, name: shown(member) });
                }
                Effect::ChangedInput(port) if is_normal => {
                    reasons.insert(Reason::ChangedInput {
                        data: plan.data[step.ports[*port].data].name.clone(),
                        side: who,
                    });
                }
                Effect::Wrote(file) => name(file, "leaves it, and the spec has no such data set."),
                Effect::Said(member) => name(member, "has it in its answers, where it means nothing."),
                Effect::WorkFile(file) => name(file, "writes it and reads it back, and the spec has no such data set."),
                Effect::Beside(file) => name(file, "has it among its recorded outputs, and nothing reads it."),
                Effect::Unchecked(why) => {
                    _ = reasons.insert(Reason::Undeclared { what: Undeclared::Platform, name: why.clone() })
                }
                Effect::Left(what) if holds_gate => {
                    reasons.insert(Reason::Undeclared { what: Undeclared::Resource, name: shown(what) });
                }
                Effect::Left(what) => name(what, "leaves it, and the spec has no such data set."),
                Effect::External(item) if holds_gate => {
                    reasons.insert(Reason::Undeclared { what: Undeclared::External, name: item.clone() });
                }
                Effect::External(item) => name(item, "uses this EXTERNAL item."),
                Effect::EndedRun if is_normal && !is_cobol_throughout(step) => {
                    name("STOP RUN", "ends its caller's run too, which a side that is not COBOL cannot show.")
                }
                Effect::CodesDiffer if is_normal && !plan.file.spec.hunt.is_under_way => {
                    reasons.insert(Reason::Undeclared { what: Undeclared::Codes, name: String::new() });
                }
                Effect::ChangedInput(_)
                | Effect::CodesDiffer
                | Effect::EndedRun
                | Effect::Ties
                | Effect::Lengths(..)
                | Effect::Chose(_)
                | Effect::Measured(..)
                | Effect::Otherwise(_) => {}
            }
        }
    }
    if let Some(first) = overflow.first() {
        // The digest keeps a verdict to just these names.
        let name = format!("{first} and {} more, digest {}", overflow.len() - 1, &yang_side::digest(&overflow)[..8]);
        reasons.insert(Reason::Undeclared { what: Undeclared::File, name });
    }
    reasons
}

/// `name` with `#` for each long number, such as a process id or a date. `rej-20240131.txt` becomes
/// `rej-#.txt`, so that one file is one finding, while `OUT001` and `OUT002` stay two.
fn general(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
    let runs = runs.map(|run| if run.len() > 3 && run[0].is_ascii_digit() { b"#" } else { run });
    String::from_utf8_lossy(&runs.collect::<Vec<_>>().concat()).into_owned()
}
