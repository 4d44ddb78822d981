//! The checking of contracts at the moments at which they must hold. The interpreter and the events
//! of compiled code both come through here.

use num_traits::Signed;

use super::{Activation, Fault, Machine};
use crate::{
    ir::{ClaimId, Clause, FunctionId, Loop, LoopId, Program},
    value::Value,
};

impl Activation {
    pub fn new(program: &Program, id: FunctionId, args: &[Value]) -> Self {
        let function = &program.functions[id];
        let mut locals = vec![None; function.locals.len()];
        for (param, arg) in function.params.iter().zip(args) {
            locals[param.entry] = Some(arg.clone());
            locals[param.local] = Some(arg.clone());
        }
        Self { function: id, locals, measure: Vec::new(), loops: vec![None; function.loops.len()] }
    }

    /// Moves a `for` loop on to its next pass.
    pub fn count(&mut self, looped: &Loop) {
        if let Some(counter) = &looped.counter
            && let Some(Value::Int(count)) = &mut self.locals[counter.local]
        {
            *count += &counter.step;
        }
    }
}

/// Whether the first term that changed fell, from a value that was not negative.
fn falls(before: &[Value], after: &[Value]) -> bool {
    let changed = before.iter().zip(after).find(|(before, after)| before != after);
    changed.is_some_and(|(before, after)| after.number() < before.number() && !before.number().is_negative())
}

impl Machine<'_> {
    fn claim(&mut self, claim: ClaimId, at: &mut Activation) -> Result<Value, Fault> {
        let outer = std::mem::replace(&mut self.in_contract, true);
        let value = self.value(&self.program.functions[at.function].claims[claim], at);
        self.in_contract = outer;
        value
    }

    /// A clause that is undefined does not hold.
    pub fn assert(&mut self, clause: Clause, at: &mut Activation) -> Result<(), Fault> {
        match self.claim(clause.claim, at) {
            Ok(value) if value.is_true() => Ok(()),
            Err(Fault::Unknown) => Err(Fault::Unknown),
            _ => Err(Fault::Failed(clause.check)),
        }
    }

    fn measure(&mut self, variant: &[ClaimId], check: usize, at: &mut Activation) -> Result<Vec<Value>, Fault> {
        let terms = variant.iter().map(|&term| self.claim(term, at));
        terms.collect::<Result<_, _>>().map_err(
            |fault| {
                if fault == Fault::Unknown { fault } else { Fault::Failed(check) }
            },
        )
    }

    pub fn meets_precondition(&mut self, at: &mut Activation) -> Result<(), Fault> {
        let requires = &self.program.functions[at.function].requires;
        requires.iter().try_for_each(|&clause| self.assert(clause, at))
    }

    pub fn enter(&mut self, at: &mut Activation, caller: Option<&Activation>) -> Result<(), Fault> {
        let function = &self.program.functions[at.function];
        self.meets_precondition(at)?;
        if function.cycle.is_none() {
            return Ok(());
        }
        // A variant that is undefined matters only if there is a recursive call.
        at.measure = self.measure(&function.variant, function.ends, at).unwrap_or_default();
        let recurs = |caller: &&Activation| self.program.functions[caller.function].cycle == function.cycle;
        match caller.filter(recurs) {
            Some(Activation { measure, .. })
                if !measure.is_empty() && !at.measure.is_empty() && !falls(measure, &at.measure) =>
            {
                Err(Fault::Failed(function.ends))
            }
            _ => Ok(()),
        }
    }

    pub fn leave(&mut self, at: &mut Activation) -> Result<(), Fault> {
        let ensures = &self.program.functions[at.function].ensures;
        ensures.iter().try_for_each(|&clause| self.assert(clause, at))
    }

    /// A loop is about to evaluate its test.
    pub fn reach_test(&mut self, id: LoopId, at: &mut Activation) -> Result<(), Fault> {
        let looped = &self.program.functions[at.function].loops[id];
        let before = at.loops[id].take();
        for &(on_entry, kept) in &looped.invariants {
            let check = if before.is_some() { kept } else { on_entry.check };
            self.assert(Clause { check, ..on_entry }, at)?;
        }
        let now = match (self.measure(&looped.variant, looped.ends, at), &before) {
            (Err(Fault::Failed(_)), None) => Vec::new(),
            (now, _) => now?,
        };
        if before.is_some_and(|before| !looped.variant.is_empty() && !falls(&before, &now)) {
            return Err(Fault::Failed(looped.ends));
        }
        at.loops[id] = Some(now);
        Ok(())
    }
}
