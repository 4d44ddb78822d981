//! The search for inputs that fail an obligation, and for one that meets a precondition.
//!
//! A solver's model may be no run of the program at all, as when an invariant is weak. So each
//! candidate is first interpreted, and an obligation is refuted only if the compiled code fails too.

use std::{collections::BTreeSet, time::Duration};

use rayon::prelude::*;
use yang_side::{Error, Result};

use crate::{
    ObligationKind, Status,
    build::{Build, Ended, Executable, Replay},
    concrete::{Activation, Fault, Inputs, Machine},
    ir::{CheckId, FunctionId, Program},
    prove::{Attempt, Outcome},
    solver::{Answer, PLAIN, Solver, whole},
    source::Source,
    symbolic::{Conditions, Effort, Goal, Query},
    value::Value,
    vary::Variations,
};

/// The inputs that are drawn for one function, the steps that one may take, and that all may.
const DRAWS: usize = 4000;
const STEPS: u64 = 100_000;
const ALL_STEPS: u64 = 2_000_000;
/// Models are sought with sequences no longer than these, in turn.
const LENGTHS: [usize; 2] = [4, 300];
const RUN_LIMIT: Duration = Duration::from_secs(20);

/// An input on which the interpreter fails.
struct Failure {
    function: FunctionId,
    args: Vec<Value>,
    /// What fails, and the obligation that answers for it: for a precondition, that of the call.
    clause: CheckId,
    blamed: CheckId,
}

/// For each query, the arguments in a model of it, if the solver finds one.
pub(crate) fn models(
    z3: &Solver,
    queries: &[(&Conditions, &Query)],
    longest: usize,
    limit: Duration,
) -> Result<Vec<Option<Vec<Value>>>> {
    let probes: Vec<_> = queries.iter().map(|(conditions, query)| conditions.probe(query, longest)).collect();
    let models = probes
        .par_iter()
        .map(|probe| probe.as_ref().map_or(Ok(None), |probe| z3.model(&probe.script, &probe.terms, limit)));
    let models = models.collect::<Result<Vec<_>>>()?;
    let found = queries.iter().zip(probes).zip(models);
    Ok(found.map(|(((conditions, _), probe), model)| conditions.arguments(&probe?, model?)).collect())
}

pub(crate) struct Refuter<'r, 'p> {
    source: &'r Source,
    program: &'p Program,
    conditions: &'r [Conditions<'p>],
    z3: &'r Solver,
    executable: Option<Executable>,
}

impl<'r, 'p> Refuter<'r, 'p> {
    pub fn new(source: &'r Source, program: &'p Program, conditions: &'r [Conditions<'p>], z3: &'r Solver) -> Self {
        Self { source, program, conditions, z3, executable: None }
    }

    fn is_admitted(&self, machine: &mut Machine, function: FunctionId, args: &[Value]) -> bool {
        machine.meets_precondition(&mut Activation::new(self.program, function, args)).is_ok()
    }

    fn try_input(&self, machine: &mut Machine, function: FunctionId, args: Vec<Value>) -> Option<Failure> {
        machine.blamed = None;
        match self.is_admitted(machine, function, &args).then(|| machine.call(function, &mut args.clone()))? {
            Err(Fault::Failed(clause)) => {
                Some(Failure { function, args, clause, blamed: machine.blamed.unwrap_or(clause) })
            }
            _ => None,
        }
    }

    /// The attempts that an input might still refute.
    fn open<'a>(&self, attempts: &'a [Attempt]) -> impl Iterator<Item = (FunctionId, &'a Attempt)> {
        let owned = attempts.iter().map(|attempt| (self.program.checks[attempt.check].function, attempt));
        owned.filter(|(function, attempt)| attempt.outcome.is_none() && self.program.functions[*function].runs())
    }

    /// Tries drawn inputs on each function that has an open obligation.
    pub fn search(&mut self, attempts: &mut [Attempt]) -> Result<()> {
        let mut functions: Vec<_> = self.open(attempts).map(|(function, _)| function).collect();
        functions.dedup();
        let mut failures: Vec<Failure> = Vec::new();
        let mut machine = Machine::new(self.program);
        for function in functions {
            let mut inputs = Inputs::new(self.program, &self.program.functions[function]);
            let mut spent = 0;
            for args in (0..DRAWS).filter_map(|_| inputs.draw()) {
                machine.fuel = STEPS;
                let failure = self.try_input(&mut machine, function, args);
                failures.extend(failure.filter(|new| failures.iter().all(|known| known.blamed != new.blamed)));
                spent += STEPS - machine.fuel;
                let is_found =
                    |(_, attempt): (_, &Attempt)| failures.iter().any(|failure| failure.blamed == attempt.check);
                if spent > ALL_STEPS || self.open(attempts).filter(|(owner, _)| *owner == function).all(is_found) {
                    break;
                }
            }
        }
        self.confirm(failures, attempts)
    }

    /// Tries variations on inputs that meet the precondition. A helper's may be too strict for that, so the
    /// functions that nothing calls are tried as well.
    fn vary(&mut self, attempts: &mut [Attempt]) -> Result<()> {
        let (mut functions, mut wanted): (BTreeSet<_>, BTreeSet<_>) =
            self.open(attempts).map(|(function, attempt)| (function, attempt.check)).unzip();
        functions.extend(self.program.roots().into_iter().filter(|&root| self.program.functions[root].runs()));
        let (mut machine, mut failures) = (Machine::new(self.program), Vec::new());
        for function in functions {
            let mut variations = Variations::new(self.program, &self.program.functions[function]);
            let (mut drawn, mut spent) = (0, 0);
            while !wanted.is_empty() && drawn < DRAWS && spent < ALL_STEPS {
                machine.fuel = STEPS;
                if let Some(args) = variations.draw().filter(|args| self.is_admitted(&mut machine, function, args)) {
                    let failure = self.try_input(&mut machine, function, args.clone());
                    failures.extend(failure.filter(|failure| wanted.remove(&failure.blamed)));
                    variations.keep(args);
                }
                (drawn, spent) = (drawn + 1, spent + STEPS - machine.fuel);
            }
        }
        self.confirm(failures, attempts)
    }

    /// Tries the solver's models of the open obligations, and then a longer search by running the code.
    pub fn solve(&mut self, attempts: &mut [Attempt], limit: Duration) -> Result<()> {
        let mut machine = Machine::new(self.program);
        for longest in LENGTHS {
            let open = self.open(attempts).filter_map(|(function, attempt)| {
                let conditions = &self.conditions[attempt.origin.0];
                match &conditions.goals[attempt.origin.1].1 {
                    Goal::Valid(queries) if longest == LENGTHS[0] || conditions.takes_sequence() => {
                        Some((function, (conditions, &queries[0])))
                    }
                    _ => None,
                }
            });
            let (functions, queries): (Vec<_>, Vec<_>) = open.unzip();
            let found = functions.into_iter().zip(models(self.z3, &queries, longest, limit)?);
            let failures = found.filter_map(|(function, args)| {
                machine.fuel = ALL_STEPS;
                self.try_input(&mut machine, function, args?)
            });
            self.confirm(failures.collect(), attempts)?;
        }
        self.vary(attempts)
    }

    fn confirm(&mut self, failures: Vec<Failure>, attempts: &mut [Attempt]) -> Result<()> {
        if failures.is_empty() {
            return Ok(());
        }
        if self.executable.is_none() {
            match Executable::build(self.source, self.program, Build::Checked(None), None) {
                // As when an invariant names a value that was moved. Nothing is then refuted.
                Err(Error::Unusable(_)) => {}
                built => self.executable = Some(built?),
            }
        }
        let Some(executable) = &self.executable else {
            return Ok(());
        };
        let calls: Vec<_> = failures.iter().map(|failure| (failure.function, &failure.args[..])).collect();
        let runs = executable.run_once(&calls, RUN_LIMIT)?;
        for (failure, run) in failures.iter().zip(runs) {
            let check = &self.program.checks[failure.blamed];
            let broken = Replay::new(self.source, self.program, None).follow(&run.events, &mut String::new());
            let seen = match (broken, &run.ended) {
                (Some(broken), _) if broken.check == failure.clause => {
                    format!("{} {}", broken.fault, broken.moment)
                }
                (None, Ended::Panicked { message, .. })
                    if check.kind.is_panic() || check.kind == ObligationKind::Assertion =>
                {
                    format!("the compiled code panics: {message}")
                }
                _ => continue,
            };
            let function = &self.program.functions[failure.function];
            let shown = function.params.iter().zip(&failure.args).map(|(param, arg)| {
                let local = &function.locals[param.local];
                format!("{} = {}", local.name, self.program.types.show(&local.ty, arg))
            });
            let input = format!("{}({})", function.name, shown.collect::<Vec<_>>().join(", "));
            let is_refuted =
                |attempt: &Attempt| attempt.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Refuted);
            if let Some(attempt) = attempts
                .iter_mut()
                .find(|attempt| attempt.check == failure.blamed)
                .filter(|attempt| !is_refuted(attempt))
            {
                attempt.outcome = Some(Outcome { status: Status::Refuted, input: Some(input), hint: Some(seen) });
            }
        }
        Ok(())
    }

    /// For each precondition, whether some input meets it. If none does, it would prove anything.
    pub fn feasibility(&self, limit: Duration) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        for conditions in self.conditions {
            for (check, goal) in &conditions.goals {
                if let Goal::Invalid(query) = goal {
                    let function = self.program.checks[*check].function;
                    attempts.push(Attempt::settled(*check, self.witness(function, conditions, query, limit)?));
                }
            }
        }
        Ok(attempts)
    }

    fn witness(
        &self,
        function: FunctionId,
        conditions: &Conditions,
        query: &Query,
        limit: Duration,
    ) -> Result<Outcome> {
        let mut machine = Machine::new(self.program);
        machine.fuel = ALL_STEPS;
        let mut inputs = Inputs::new(self.program, conditions.function);
        if (0..DRAWS).filter_map(|_| inputs.draw()).any(|args| self.is_admitted(&mut machine, function, &args)) {
            return Ok(Outcome::PROVED);
        }
        let script = conditions.script(query, Effort::FULL).unwrap_or_default();
        match self.z3.check(&whole(PLAIN, &script.text), limit)? {
            Answer::Unsat => {
                return Ok(Outcome::unproved(
                    "the precondition is unsatisfiable, so it would prove anything; no input meets all of its clauses",
                ));
            }
            Answer::Sat if !script.is_abstract && !script.text.is_empty() => {
                return Ok(Outcome::PROVED);
            }
            _ => {}
        }
        for longest in LENGTHS {
            machine.fuel = ALL_STEPS;
            let mut found = models(self.z3, &[(conditions, query)], longest, limit)?.into_iter().flatten();
            if found.any(|args| self.is_admitted(&mut machine, function, &args)) {
                return Ok(Outcome::PROVED);
            }
        }
        Ok(Outcome::unproved("no input was found that meets the precondition, so it may be unsatisfiable; simplify it"))
    }
}
