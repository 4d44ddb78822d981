//! Tests that nothing false is proved. They take the solver's word alone, since the search for
//! failing inputs could hide a false proof by correcting it.

mod checks;
mod generator;
mod library;
mod mutants;
mod native;
mod random;
mod tables;

use std::time::Duration;

use crate::{
    ObligationKind,
    ir::{FunctionId, Program},
    lower::lower,
    prove::{attempts, glance},
    solver::Solver,
    source::Source,
    symbolic::Conditions,
};

/// Those of `functions` that have an obligation of a `wanted` kind which the solver does not prove.
fn in_doubt(program: &Program, functions: &[FunctionId], wanted: impl Fn(ObligationKind) -> bool) -> Vec<FunctionId> {
    let mut conditions: Vec<_> =
        functions.iter().map(|&id| Conditions::of(program, &program.functions[id]).unwrap()).collect();
    for conditions in &mut conditions {
        conditions.goals.retain(|(check, _)| wanted(program.checks[*check].kind));
    }
    let (mut attempts, z3) = (attempts(&conditions), Solver::z3().unwrap());
    for round in 0..2 {
        glance(&mut attempts, round, &z3, Duration::from_millis(250)).unwrap();
    }
    let open = attempts.iter().filter(|attempt| !attempt.is_proved());
    open.map(|attempt| program.checks[attempt.check].function).collect()
}

/// A function with a contract, and whether a run bears that contract out.
struct Claim {
    is_true: bool,
    contract: String,
    /// From its parameters on.
    function: String,
}

impl Claim {
    fn new(is_true: bool, function: String) -> Self {
        Self { is_true, contract: "#[requires(true)]".into(), function }
    }
}

/// Asserts that no false claim is proved, and gives the true ones that are not.
fn judge(claims: &[Claim], helpers: &str) -> Vec<String> {
    let written = |(at, claim): (usize, &Claim)| format!("{} fn claim{at}{}\n", claim.contract, claim.function);
    let lines: Vec<_> = claims.iter().enumerate().map(written).collect();
    let source = Source::new("claims.rs", &(lines.concat() + helpers));
    let judged = crate::with_stack(crate::DEEP_STACK, || {
        let program = lower(&source).map_err(|objection| source.error(objection)).unwrap();
        in_doubt(&program, &Vec::from_iter(0..claims.len()), |_| true)
    });
    let (in_doubt, mut unproved) = (judged.unwrap(), Vec::new());
    for (id, (claim, line)) in claims.iter().zip(lines).enumerate() {
        assert!(claim.is_true || in_doubt.contains(&id), "false, and proved: {line}");
        unproved.extend(Some(line).filter(|_| claim.is_true && in_doubt.contains(&id)));
    }
    unproved
}
