//! From a twin to its proof: obligations go to the solver, and those that it does not prove at once
//! are searched for a failing input before more time is spent on them.

use std::{fs, time::Duration};

use rayon::prelude::*;
use yang_side::{Error, Result, cache_folder, digest};

use crate::{
    DEEP_STACK, Digests, Grade, Obligation, ObligationKind, Proof, Status,
    build::Probe,
    flow,
    ir::{CheckId, FunctionId, Program, Role},
    lower::lower,
    refute::Refuter,
    solver::{Answer, INCREMENTAL, PLAIN, Solver, own_stamp, whole},
    source::Source,
    symbolic::{Conditions, Effort, Goal, Script},
    trial, with_stack,
};

/// What an obligation has in the first round, which settles nearly all of them.
const GLANCE: Duration = Duration::from_millis(250);
/// Fewer obligations than this are not worth a process of their own.
const SMALLEST_BATCH: usize = 24;

/// The starts of scripts. What one setting of z3 gives up on, another often proves.
const TACTICS: [&str; 4] = [
    INCREMENTAL,
    PLAIN,
    "(set-option :smt.arith.solver 2)\n(set-logic ALL)\n",
    "(set-option :smt.mbqi false)\n(set-option :smt.random_seed 1)\n(set-logic ALL)\n",
];

/// How hard to try.
#[derive(Clone, Debug)]
pub struct Options {
    /// For one attempt at one obligation.
    pub time_limit: Duration,
    /// Whether `cvc5` is asked too, about every obligation.
    pub second_opinion: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { time_limit: Duration::from_secs(5), second_opinion: false }
    }
}

/// Proves every obligation of a twin. Code outside the subset, code that does not compile and a twin
/// with nothing to prove are errors.
pub fn prove(source: &Source, options: &Options) -> Result<Proof> {
    with_stack(DEEP_STACK, || {
        let program = lower(source).map_err(|objection| source.error(objection))?;
        prove_lowered(source, &program, options)
    })?
}

/// An obligation on its way to a result.
pub(crate) struct Attempt {
    pub check: CheckId,
    /// Its function's place among the conditions, and its goal's place there.
    pub origin: (usize, usize),
    /// Any of these proves it. The first ones say least, and the last says most.
    pub scripts: Vec<Script>,
    /// The script that decided it, and the tactic that went with it.
    decided_by: Option<(usize, &'static str)>,
    /// The solver's answers so far, by script.
    answers: Vec<Answer>,
    pub outcome: Option<Outcome>,
}

pub(crate) struct Outcome {
    pub status: Status,
    pub input: Option<String>,
    pub hint: Option<String>,
}

impl Outcome {
    pub const PROVED: Self = Self { status: Status::Proved, input: None, hint: None };

    pub fn unproved(hint: impl Into<String>) -> Self {
        Self { status: Status::Unproved, input: None, hint: Some(hint.into()) }
    }
}

impl Attempt {
    pub fn settled(check: CheckId, outcome: Outcome) -> Self {
        Self {
            check,
            origin: (0, 0),
            scripts: Vec::new(),
            decided_by: None,
            answers: Vec::new(),
            outcome: Some(outcome),
        }
    }

    pub fn is_proved(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Proved)
    }

    fn note(&mut self, script: usize, tactic: &'static str, answer: Answer) {
        if answer == Answer::Unsat && self.outcome.is_none() {
            (self.decided_by, self.outcome) = (Some((script, tactic)), Some(Outcome::PROVED));
        }
        self.answers[script] = answer;
    }

    fn script(&self) -> Option<(&Script, &'static str)> {
        match self.decided_by {
            Some((script, tactic)) => Some((&self.scripts[script], tactic)),
            None => Some((self.scripts.last()?, PLAIN)),
        }
    }

    /// Tries each tactic on as many as `most` of the scripts that may still prove it.
    fn persist(&mut self, z3: &Solver, limit: Duration, most: usize) -> Result<()> {
        // The first script has had its glance, and the second is the likeliest.
        let order = (1..self.scripts.len()).chain((0..self.scripts.len()).take(1));
        let open: Vec<_> = order.filter(|&at| self.answers[at] != Answer::Sat).take(most).collect();
        for tactic in TACTICS {
            for &at in &open {
                if self.outcome.is_none() && self.answers[at] != Answer::Sat {
                    let answer = z3.check(&whole(tactic, &self.scripts[at].text), limit)?;
                    self.note(at, tactic, answer);
                }
            }
        }
        Ok(())
    }

    /// Why it is not proved, and what to try.
    fn hint(&self, program: &Program) -> String {
        let check = &program.checks[self.check];
        let function = &program.functions[check.function];
        let is_nonlinear = self.scripts.iter().any(|script| script.is_nonlinear);
        match self.answers.last() {
            None => "it is too large to write out; split the function, or give its helpers postconditions".into(),
            Some(Answer::Error(error)) => format!("the solver failed: {error}"),
            _ if function.role == Role::Logic && check.kind == ObligationKind::Variant => {
                "its recursion is not shown to end; give it a base case and a `#[variant(...)]` that falls at each call and is never negative".into()
            }
            _ if check.kind == ObligationKind::Defined => "this clause can index out of bounds or divide by zero; add a clause that rules it out".into(),
            Some(Answer::Sat) if function.role == Role::Logic && function.cycle.is_some() => "it does not follow by induction; \
                the numbers that a recursive logic function takes have no upper bound, nor have the items of its slices, so state any that it needs in a `#[requires]`, with `forall` for items, or else make the postcondition say more".into(),
            Some(Answer::Sat) => "it does not follow from what is stated, though no input was found that fails it; \
                either the input is very large, or an invariant or a callee's postcondition says too little".into(),
            _ if is_nonlinear => "the solver gave up on nonlinear arithmetic; state a linear bound on each factor in an invariant or an `assert!`, or raise --timeout".into(),
            _ => "the solver gave up; add an `assert!` or a lemma for the step that is missing, or raise --timeout".into(),
        }
    }
}

pub(crate) fn attempts(conditions: &[Conditions]) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for (function, conditions) in conditions.iter().enumerate() {
        for (at, (check, goal)) in conditions.goals.iter().enumerate() {
            let (queries, outcome) = match goal {
                Goal::Valid(queries) => (&queries[..], None),
                Goal::Invalid(_) => continue,
                Goal::Unbounded => (
                    &[][..],
                    Some(Outcome::unproved(
                        "with no variant this is at best partially correct, since it may never end; \
                    add `variant!(...)` to the loop, or `#[variant(...)]` to the function",
                    )),
                ),
            };
            let efforts = queries.iter().flat_map(|query| {
                [Effort::QUICK, Effort::FULL, Effort::WIDE].map(|effort| conditions.script(query, effort))
            });
            let mut scripts: Vec<_> = efforts.flatten().collect();
            scripts.dedup();
            let answers = vec![Answer::Unknown; scripts.len()];
            attempts.push(Attempt {
                check: *check,
                origin: (function, at),
                scripts,
                decided_by: None,
                answers,
                outcome,
            });
        }
    }
    attempts
}

/// A quick look at script `round` of each open attempt, in a few processes.
pub(crate) fn glance(attempts: &mut [Attempt], round: usize, z3: &Solver, limit: Duration) -> Result<()> {
    let mut open: Vec<_> = attempts.iter_mut().filter(|it| it.outcome.is_none() && round < it.scripts.len()).collect();
    let size = open.len().div_ceil(rayon::current_num_threads()).max(SMALLEST_BATCH);
    open.par_chunks_mut(size).try_for_each(|batch| {
        let bodies: Vec<_> = batch.iter().map(|attempt| &*attempt.scripts[round].text).collect();
        let answers = z3.check_together(&bodies, limit)?;
        batch.iter_mut().zip(answers).for_each(|(attempt, answer)| attempt.note(round, INCREMENTAL, answer));
        Ok(())
    })
}

fn ask_again(attempts: &mut [Attempt], cvc5: &Solver, limit: Duration) -> Result<()> {
    attempts.par_iter_mut().try_for_each(|attempt| {
        let Some((script, _)) = attempt.script().filter(|_| attempt.outcome.is_none() || attempt.is_proved()) else {
            return Ok(());
        };
        match (cvc5.check(&whole(PLAIN, &script.text), limit)?, attempt.is_proved()) {
            (Answer::Sat, true) => {
                attempt.outcome =
                    Some(Outcome::unproved("z3 proves it, but cvc5 finds a model; replay its script with both"))
            }
            (Answer::Unsat, false) if attempt.answers.last() != Some(&Answer::Sat) => {
                attempt.outcome = Some(Outcome::PROVED)
            }
            _ => {}
        }
        Ok(())
    })
}

/// Takes back what was proved from the definition of a `#[logic]` function that is itself in doubt.
fn withdraw(attempts: &mut [Attempt], program: &Program) {
    let cycle = |function: FunctionId| program.functions[function].cycle;
    let in_doubt = attempts.iter().filter(|attempt| !attempt.is_proved());
    let in_doubt: Vec<_> = in_doubt.map(|attempt| cycle(program.checks[attempt.check].function)).collect();
    for attempt in attempts.iter_mut().filter(|attempt| attempt.is_proved()) {
        let mut used = attempt.script().into_iter().flat_map(|(script, _)| &script.logic);
        if let Some(&logic) = used.find(|&&logic| in_doubt.contains(&cycle(logic))) {
            let name = &program.functions[logic].name;
            attempt.outcome =
                Some(Outcome::unproved(format!("it rests on `{name}`, whose own obligations are not proved")));
        }
    }
}

pub(crate) fn prove_lowered(source: &Source, program: &Program, options: &Options) -> Result<Proof> {
    let z3 = Solver::z3()?;
    let cvc5 = options.second_opinion.then(Solver::cvc5).transpose()?;
    let limit = format!("{:?}", options.time_limit);
    let second = cvc5.as_ref().map_or("", |cvc5| &cvc5.stamp);
    // A proof is only as good as the build of the prover that made it.
    let key = digest([&source.name, &source.digest, &own_stamp()?, &z3.stamp, &limit, second]);
    let kept = cache_folder("proofs")?.join(key);
    if let Some(proof) = fs::read(&kept).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
        return Ok(proof);
    }
    let (proof, is_final) = discharge(source, program, options, &z3, cvc5.as_ref())?;
    // A reader that meets half of this file takes it for no file.
    if is_final {
        let json = serde_json::to_vec(&proof).expect("a proof is plain data");
        fs::write(&kept, json).map_err(Error::file("write", &kept))?;
    }
    Ok(proof)
}

/// The proof, and whether more time or a quieter machine would leave it as it is.
fn discharge(
    source: &Source,
    program: &Program,
    options: &Options,
    z3: &Solver,
    cvc5: Option<&Solver>,
) -> Result<(Proof, bool)> {
    let (flow, depends) = flow::analyse(source, program).map_err(|objection| source.error(objection))?;
    let own = program.functions.iter().filter(|function| function.role != Role::Model);
    let conditions = own.map(|function| Conditions::of(program, function)).collect::<std::result::Result<Vec<_>, _>>();
    let conditions = conditions.map_err(|objection| source.error(objection))?;
    let mut attempts = attempts(&conditions);

    // The model rests on the compiler's rules for types and borrowing, so the twin must compile as it
    // was read. The solver works meanwhile, and most twins have their trials ready by the end.
    let limit = GLANCE.min(options.time_limit);
    let (probe, planned) = std::thread::scope(|scope| {
        let compiler = scope.spawn(|| Probe::build(source, program));
        let planned = (0..2)
            .try_for_each(|round| glance(&mut attempts, round, z3, limit))
            .and_then(|()| attempts.iter().all(Attempt::is_proved).then(|| trial::plan(program, z3)).transpose());
        (compiler.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), planned)
    });
    let (probe, planned) = (probe?, planned?);
    if attempts.is_empty() && depends.is_empty() {
        return Err(Error::Unusable(format!(
            "{} has no obligations, so nothing is proved; give a function an `#[ensures(...)]`",
            source.name
        )));
    }

    let mut refuter = Refuter::new(source, program, &conditions, z3);
    refuter.search(&mut attempts)?;
    attempts.par_iter_mut().try_for_each(|attempt| attempt.persist(z3, options.time_limit / 8, usize::MAX))?;
    refuter.solve(&mut attempts, options.time_limit / 4)?;
    // Once something is known to fail, the grade is settled and the wait would buy little.
    let fails = |attempt: &Attempt| {
        !attempt.is_proved() && (attempt.outcome.is_some() || attempt.answers.last() == Some(&Answer::Sat))
    };
    let is_lost = attempts.iter().any(fails);
    if !is_lost {
        let resists = |attempt: &mut Attempt| attempt.persist(z3, options.time_limit, 1).map(|()| !attempt.is_proved());
        attempts.par_iter_mut().map(resists).find_any(|resists| !matches!(resists, Ok(false))).transpose()?;
    }
    if let Some(cvc5) = cvc5 {
        ask_again(&mut attempts, cvc5, options.time_limit)?;
    }
    crate::nonlinear::rule_out(&mut attempts, z3, limit)?;
    let has_failed = |attempt: &Attempt| {
        attempt.outcome.is_none() && attempt.answers.iter().any(|answer| matches!(answer, Answer::Error(_)))
    };
    let mut is_final = !attempts.iter().any(has_failed) && (is_lost || attempts.iter().all(Attempt::is_proved));
    withdraw(&mut attempts, program);
    let feasibility = refuter.feasibility(options.time_limit)?;
    is_final &= is_lost || feasibility.iter().all(Attempt::is_proved);
    attempts.extend(feasibility.into_iter().chain(depends));

    attempts.sort_by_key(|attempt| (program.checks[attempt.check].span.start, attempt.check));
    let mut obligations: Vec<_> = attempts.into_iter().map(|attempt| obligation(attempt, source, program)).collect();
    if obligations.iter().all(|obligation| obligation.result == Status::Proved) {
        let trials = planned.map_or_else(|| trial::plan(program, z3), Ok)?;
        let failure = trial::run(source, program, &probe, &trials)?;
        // A busy machine could be why the code gave no answer.
        is_final &= failure.is_none();
        obligations.extend(failure);
    }
    let is_proved = obligations.iter().all(|obligation| obligation.result == Status::Proved);
    let solvers: Vec<_> = [Some(z3), cvc5].into_iter().flatten().filter_map(Solver::described).collect();
    let scripts = obligations.iter().filter_map(|obligation| obligation.smt.as_ref());
    let digests = Digests { source: source.digest.clone(), obligations: digest(scripts), executable: None };
    let trusted = [
        "that the contracts say what is wanted",
        "yang's model of Rust and of its library",
        "the solver",
        "rustc",
        "that memory and stack suffice",
    ];
    let proof = Proof {
        grade: if is_proved { Grade::Proved } else { Grade::Unproved },
        file: source.name.clone(),
        obligations,
        flow,
        digests,
        solvers,
        trusted: trusted.map(String::from).into(),
    };
    Ok((proof, is_final))
}

fn obligation(mut attempt: Attempt, source: &Source, program: &Program) -> Obligation {
    let check = &program.checks[attempt.check];
    let Outcome { status, input, hint } =
        attempt.outcome.take().unwrap_or_else(|| Outcome::unproved(attempt.hint(program)));
    let mut text = source.quote(check.span);
    let clause = check.clause.map(|clause| format!("requires `{}`", source.quote(clause)));
    if let Some(clause) = &clause {
        text = format!("{text} {clause}");
    }
    Obligation {
        function: program.functions[check.function].name.clone(),
        kind: check.kind,
        at: source.place(check.span),
        text,
        excerpt: Some(source.excerpt(check.span)),
        result: status,
        input,
        hint: match (clause, hint) {
            (Some(clause), Some(hint)) if status == Status::Unproved => {
                Some(format!("the callee {clause}, and {hint}"))
            }
            (_, hint) => hint,
        },
        smt: attempt.script().map(|(script, tactic)| whole(tactic, &script.text)),
    }
}
