//! Tests a proof against the compiled code. Each function is run on seeded inputs, and on the solver's
//! witnesses for the branches that those miss. It must give what the prover's own evaluation gives,
//! and that evaluation checks every contract on the way.

use std::time::Duration;

use foldhash::HashSet;
use yang_side::Result;

use crate::{
    Obligation, ObligationKind, Status,
    build::Probe,
    concrete::{Activation, Fault, Inputs, Machine},
    ir::{Function, FunctionId, Passing, Program},
    solver::Solver,
    source::Source,
    symbolic::Conditions,
    value::Value,
};

/// The inputs that are drawn for one function, the steps that one may take, and that all may.
const DRAWS: usize = 400;
const STEPS: u64 = 100_000;
const ALL_STEPS: u64 = 400_000;
/// The witnesses that are sought for one function, their longest sequence, and the time for each.
const MOST_WITNESSES: usize = 64;
const LONGEST: usize = 4;
const WITNESS_LIMIT: Duration = Duration::from_millis(50);

/// A call that meets its precondition.
pub(crate) struct Trial {
    function: FunctionId,
    args: Vec<Value>,
    /// The result and then the `&mut` arguments, as the prover evaluates them.
    expected: std::result::Result<Vec<Value>, Fault>,
}

/// The trials of every function that runs.
pub(crate) fn plan(program: &Program, z3: &Solver) -> Result<Vec<Trial>> {
    let mut machine = Machine::new(program);
    machine.taken = Some(HashSet::default());
    let (mut trials, mut sought) = (Vec::new(), Vec::new());
    for (id, function) in program.functions.iter().enumerate().filter(|(_, function)| function.runs()) {
        let known = trials.len();
        trials.extend(seeded(&mut machine, id));
        let is_entered = trials.len() > known;
        let taken = machine.taken.as_ref().expect("branches are being noted");
        let (conditions, branches) = Conditions::branches(program, function);
        let missed = branches.iter().filter(|(branch, _)| branch.map_or(!is_entered, |it| !taken.contains(&it)));
        let probes = missed.take(MOST_WITNESSES).filter_map(|(_, query)| conditions.probe(query, LONGEST)).collect();
        sought.push((id, conditions, probes));
    }
    let questions = sought.iter().flat_map(|(_, _, probes): &(_, _, Vec<_>)| probes);
    let questions: Vec<_> = questions.map(|probe| (&*probe.script, &*probe.terms)).collect();
    let mut models = z3.models(&questions, WITNESS_LIMIT)?.into_iter();
    for (id, conditions, probes) in &sought {
        for (probe, model) in probes.iter().zip(&mut models) {
            let args = model.and_then(|model| conditions.arguments(probe, model));
            trials.extend(args.and_then(|args| evaluate(&mut machine, *id, args)));
        }
    }
    Ok(trials)
}

fn seeded(machine: &mut Machine, function: FunctionId) -> Vec<Trial> {
    let mut inputs = Inputs::new(machine.program, &machine.program.functions[function]);
    let (mut trials, mut seen, mut spent) = (Vec::new(), HashSet::default(), 0);
    for args in (0..DRAWS).filter_map(|_| inputs.draw()) {
        spent += args.iter().map(size).sum::<u64>();
        if seen.insert(args.clone()) {
            trials.extend(evaluate(machine, function, args));
            spent += STEPS - machine.fuel;
        }
        if spent > ALL_STEPS {
            break;
        }
    }
    trials
}

fn size(value: &Value) -> u64 {
    1 + value.parts().iter().map(size).sum::<u64>()
}

/// `None` if the arguments are outside the precondition, or the call would take too long.
fn evaluate(machine: &mut Machine, function: FunctionId, args: Vec<Value>) -> Option<Trial> {
    machine.fuel = STEPS;
    machine.meets_precondition(&mut Activation::new(machine.program, function, &args)).ok()?;
    let mut after = args.clone();
    let expected = machine.call(function, &mut after).map(|result| {
        let params = machine.program.functions[function].params.iter().zip(after);
        let changed = params.filter(|(param, _)| param.passing == Passing::Mutable).map(|(_, value)| value);
        [result].into_iter().chain(changed).collect()
    });
    (expected != Err(Fault::Unknown)).then_some(Trial { function, args, expected })
}

/// The first trial that goes against the proof, as an obligation that fails.
pub(crate) fn run(source: &Source, program: &Program, probe: &Probe, trials: &[Trial]) -> Result<Option<Obligation>> {
    let calls: Vec<_> = trials.iter().map(|trial| (trial.function, &trial.args[..])).collect();
    let mut answers = trials.iter().zip(probe.call(&calls)?);
    let wrong =
        answers.find(|(trial, seen)| !matches!((seen, &trial.expected), (Ok(seen), Ok(expected)) if seen == expected));
    Ok(wrong.map(|(trial, seen)| trial.failure(source, program, seen)))
}

impl Trial {
    fn failure(&self, source: &Source, program: &Program, seen: std::result::Result<Vec<Value>, String>) -> Obligation {
        let function = &program.functions[self.function];
        let seen = seen.map_or_else(|ending| ending, |values| format!("gives {}", outputs(program, function, &values)));
        let expected = match &self.expected {
            Ok(values) => format!("expects {}", outputs(program, function, values)),
            Err(Fault::Failed(check)) => format!("finds that `{}` fails", source.quote(program.checks[*check].span)),
            Err(_) => "finds no value".into(),
        };
        let args = function.params.iter().zip(&self.args).map(|(param, arg)| {
            let local = &function.locals[param.local];
            format!("{} = {}", local.name, program.types.show(&local.ty, arg))
        });
        Obligation {
            function: function.name.clone(),
            kind: ObligationKind::Other,
            at: source.place(function.span),
            text: "the compiled code does what was proved".into(),
            excerpt: Some(source.excerpt(function.span)),
            result: Status::Refuted,
            input: Some(format!("{}({})", function.name, args.collect::<Vec<_>>().join(", "))),
            hint: Some(format!(
                "the compiled code {seen}, and the prover {expected}; this is a fault in yang, so report it, and write the function another way"
            )),
            smt: None,
        }
    }
}

/// A result, and then each `&mut` argument.
fn outputs(program: &Program, function: &Function, values: &[Value]) -> String {
    let outputs = function.outputs().zip(values);
    let shown = outputs.map(|((name, ty), value)| format!("{name} = {}", program.types.show(ty, value)));
    shown.collect::<Vec<_>>().join(", ")
}
