//! A step's conditions in the terms of the spec, which has other steps than the job.

use std::{cell::RefCell, ops::Range};

use yang_jcl::{Condition, End, Fact};

/// When one step of the spec runs.
#[derive(Clone, Default)]
pub struct Schedule {
    /// Any one of these skips it.
    skips: Vec<Condition>,
    /// All of these must hold.
    needs: Vec<Condition>,
    pub after_abend: bool,
}

/// The indexes of the steps of a job that a later one's condition names.
pub fn asked_after(steps: &[yang_jcl::Step]) -> Vec<usize> {
    let named = RefCell::new(Vec::new());
    for (index, step) in steps.iter().enumerate() {
        for condition in step.skip_if.iter().chain(&step.run_if) {
            condition.with_facts(&|range, fact| {
                named.borrow_mut().extend(range.clone().filter(|_| range != (0..index)));
                Condition::Of(range, fact)
            });
        }
    }
    named.into_inner()
}

impl Schedule {
    /// That of a job's step. `taken` has, for each step before it, its index in the spec. One that is left out is taken to
    /// have returned 0. There is none where the step can then never run.
    pub fn of(step: &yang_jcl::Step, taken: &[Option<usize>]) -> Option<Self> {
        let renumber = |steps: Range<usize>, fact: Fact| {
            let kept: Vec<_> = taken[steps.clone()].iter().flatten().collect();
            let left_out = std::iter::repeat_n(End::Code(0), steps.len() - kept.len());
            match (kept.first().zip(kept.last()), fact) {
                (None, _) => Condition::constant(fact.holds(left_out.clone())),
                (_, Fact::Code(..) | Fact::Ran) if fact.holds(left_out.clone()) => Condition::constant(true),
                (Some((&&first, &&last)), _) => Condition::Of(first..last + 1, fact),
            }
        };
        let renumbered = |all: &[Condition], idle: bool| -> Vec<_> {
            all.iter().map(|it| it.with_facts(&renumber)).filter(|it| *it != Condition::constant(idle)).collect()
        };
        let (skips, needs) = (renumbered(&step.skip_if, false), renumbered(&step.run_if, true));
        let never = skips.contains(&Condition::constant(true)) || needs.contains(&Condition::constant(false));
        // A test of an abend may have dropped out above, and must still let the step run after one.
        let after_abend = step.after_abend || step.run_if.iter().any(Condition::tests_abend);
        (!never).then_some(Self { skips, needs, after_abend })
    }

    /// Has it run only where one of these earlier steps of the spec did.
    pub fn only_after(&mut self, steps: impl IntoIterator<Item = usize>) {
        let ran = Condition::Any(steps.into_iter().map(|step| Condition::Of(step..step + 1, Fact::Ran)).collect());
        self.needs.extend((!self.needs.contains(&ran)).then_some(ran));
    }

    /// Has it run only where a fact does not hold of an earlier step of the spec.
    pub fn unless(&mut self, step: usize, fact: Fact) {
        let not = Condition::Not(Condition::Of(step..step + 1, fact).into());
        self.needs.extend((!self.needs.contains(&not)).then_some(not));
    }

    /// Whether nothing but an abend can skip it.
    pub fn is_certain(&self) -> bool {
        self.skips.is_empty() && self.needs.is_empty()
    }

    /// Whether it is plain that this step runs only where an `earlier` one has.
    pub fn implies(&self, earlier: &Self) -> bool {
        let covers = |own: &Condition, other: &Condition| match (own, other) {
            (Condition::Of(own, fact @ Fact::Code(..)), Condition::Of(steps, other)) => {
                fact == other && own.start <= steps.start && steps.end <= own.end
            }
            _ => own == other,
        };
        earlier.needs.iter().all(|need| self.needs.contains(need))
            && earlier.skips.iter().all(|skip| self.skips.iter().any(|own| covers(own, skip)))
    }

    /// Whether the step runs after steps that ended so.
    pub fn holds(&self, ends: &[(usize, End)]) -> bool {
        !self.skips.iter().any(|it| it.holds(ends)) && self.needs.iter().all(|it| it.holds(ends))
    }

    /// Its `skip_if` and its `run_if`. `job` is the earlier steps of its job, among all that have these `names`.
    pub fn written(&self, names: &[&str], job: &Range<usize>) -> (Vec<String>, Option<String>) {
        let (mut skip_if, mut needs) = (indexmap::IndexSet::new(), self.needs.clone());
        for skip in &self.skips {
            match skip {
                Condition::Of(steps, Fact::Code(relation, code)) if steps == job && job.len() > 1 => {
                    skip_if.insert(format!("{relation} {code}"));
                }
                Condition::Of(steps, Fact::Code(relation, code)) => {
                    skip_if.extend(steps.clone().map(|step| format!("{} {relation} {code}", names[step])));
                }
                other => needs.push(Condition::Not(other.clone().into())),
            }
        }
        let run_if = (!needs.is_empty()).then(|| Condition::All(needs).with_facts(&Condition::Of).written(names, job));
        (skip_if.into_iter().collect(), run_if)
    }
}
