//! Follows the events of a checked run: evaluates each contract on the values that the compiled
//! code reported, and stops at the first that is broken.

use std::fmt::Write;

use yang_side::{Place, wire::Reader};

use super::{
    Watch, host,
    instrument::{PHASES, reported},
};
use crate::{
    ObligationKind,
    concrete::{Activation, CONTRACT_STEPS, Fault, Machine},
    hook::{Hook, HookKind},
    ir::{CheckId, LocalId, LoopId, Passing, Program},
    source::Source,
    ty::Ty,
    value::Value,
};

/// The most bytes of variables that are printed for one case.
const LOG_CAP: usize = 1 << 20;

pub(crate) struct Broken {
    pub check: CheckId,
    pub at: Place,
    /// What is wrong, in words that are the same on every case.
    pub fault: String,
    /// When it broke, and on what values.
    pub moment: String,
}

/// A call that has not returned yet.
struct Open {
    activation: Activation,
    /// For each loop, the passes that it has made since it began. `None` before its first test.
    passes: Vec<Option<u64>>,
    /// Where the `for` loop that is about to begin counts from.
    start: Option<Value>,
}

pub(crate) struct Replay<'r> {
    source: &'r Source,
    program: &'r Program,
    watch: Option<Watch>,
    machine: Machine<'r>,
    /// For each hook, the variables that it reports.
    reported: Vec<Vec<LocalId>>,
    calls: Vec<Open>,
}

impl<'r> Replay<'r> {
    pub fn new(source: &'r Source, program: &'r Program, watch: Option<Watch>) -> Self {
        let reported = program.hooks.iter().map(|hook| reported(program, hook, watch)).collect();
        Self { source, program, watch, machine: Machine::new(program), reported, calls: Vec::new() }
    }

    /// The first contract that the events break. Watched variables up to there go to `log`.
    pub fn follow(&mut self, events: &[u8], log: &mut String) -> Option<Broken> {
        self.calls.clear();
        let mut events = Reader(events);
        while let Some(event) = host::take(&mut events) {
            let (number, is_second) = (event.tag() / PHASES, event.tag() % PHASES == 1);
            let hook = &self.program.hooks[number];
            self.machine.fuel = CONTRACT_STEPS;
            let checked = self.step(number, is_second, event.parts())?;
            let is_shown = matches!((&hook.kind, is_second), (HookKind::Loop(_), true) | (HookKind::Statement(_), _));
            if self.watch.is_some() && is_shown && log.len() < LOG_CAP {
                _ = writeln!(
                    log,
                    "{}: {}",
                    self.source.place(hook.span),
                    self.moment(number, is_second, event.parts())?
                );
                log.push_str(if log.len() < LOG_CAP { "" } else { "(the rest is left out)\n" });
            }
            if let Err(Fault::Failed(check)) = checked {
                let (clause, moment) = (&self.program.checks[check], self.moment(number, is_second, event.parts())?);
                let text = self.source.quote(clause.span);
                let fault = match clause.kind {
                    ObligationKind::Variant => {
                        format!("the variant `{text}` does not fall, or falls from below zero")
                    }
                    ObligationKind::Cast => format!("`{text}` changes the value"),
                    _ => format!("`{text}` does not hold"),
                };
                return Some(Broken { check, at: self.source.place(clause.span), fault, moment });
            }
            if is_second && matches!(hook.kind, HookKind::Body(_)) {
                self.calls.pop();
            }
        }
        None
    }

    /// `None` if the event comes outside any call, which no build reports.
    fn step(&mut self, number: usize, is_second: bool, values: &[Value]) -> Option<Result<(), Fault>> {
        let hook = &self.program.hooks[number];
        let function = &self.program.functions[hook.function];
        if let (HookKind::Body(_), false) = (&hook.kind, is_second) {
            let mut activation = Activation::new(self.program, hook.function, values);
            let entered = self.machine.enter(&mut activation, self.calls.last().map(|caller| &caller.activation));
            self.calls.push(Open { activation, passes: vec![None; function.loops.len()], start: None });
            return Some(entered);
        }
        let Open { activation, passes, start } = self.calls.last_mut()?;
        // What is lent out cannot be reported, and a claim that reads it is not evaluated.
        for (local, value) in function.locals.iter().zip(&mut activation.locals) {
            value.take_if(|_| local.span != Default::default());
        }
        for (local, value) in variables(self.program, hook, &self.reported[number], is_second).into_iter().zip(values) {
            activation.locals[local] = Some(value.clone());
        }
        Some(match &hook.kind {
            HookKind::Body(_) => self.machine.leave(activation),
            HookKind::Assert(clause, _) => self.machine.assert(*clause, activation),
            HookKind::Cast(check, _, to) if !self.program.types.admits(to, &values[0]) => Err(Fault::Failed(*check)),
            HookKind::Start(offset) => {
                *start = Some(Value::Int(values[0].number() + offset));
                Ok(())
            }
            HookKind::Loop(looped) if is_second => {
                if passes[looped.id].is_some() {
                    activation.count(&function.loops[looped.id]);
                }
                passes[looped.id] = Some(passes[looped.id].map_or(0, |made| made + 1));
                self.machine.reach_test(looped.id, activation)
            }
            HookKind::Loop(looped) => {
                (passes[looped.id], activation.loops[looped.id]) = (None, None);
                if let Some(counter) = &function.loops[looped.id].counter {
                    activation.locals[counter.local] = Some(start.take().unwrap_or(Value::int(0)));
                }
                Ok(())
            }
            _ => Ok(()),
        })
    }

    /// When an event came, and the values that it holds.
    fn moment(&self, number: usize, is_second: bool, values: &[Value]) -> Option<String> {
        let hook = &self.program.hooks[number];
        let (function, open) = (&self.program.functions[hook.function], self.calls.last()?);
        let pass = |id: LoopId| {
            open.passes[id]
                .filter(|made| *made > 0)
                .map_or("on entry to the loop".into(), |made| format!("after pass {made}"))
        };
        let mut locals = variables(self.program, hook, &self.reported[number], is_second);
        let when = match &hook.kind {
            HookKind::Body(_) if is_second => "on return".into(),
            HookKind::Body(_) => format!("on a call of `{}`", function.name),
            HookKind::Cast(..) => return Some(values[0].number().to_string()),
            HookKind::Loop(looped) => {
                locals.extend(function.loops[looped.id].counter.as_ref().map(|counter| counter.local));
                pass(looped.id)
            }
            HookKind::Statement(_) => "after the statement".into(),
            _ => "here".into(),
        };
        let shown = locals.into_iter().filter_map(|id| {
            let local = &function.locals[id];
            let name = Some(if id == function.result { "result" } else { &local.name })
                .filter(|name| !name.is_empty() && local.ty != Ty::unit())?;
            Some(format!("{name} = {}", self.program.types.show(&local.ty, open.activation.locals[id].as_ref()?)))
        });
        let shown: Vec<_> = shown.collect();
        Some(if shown.is_empty() { when } else { format!("{when}, with {}", shown.join(", ")) })
    }
}

/// The variables whose values an event holds, in order.
fn variables(program: &Program, hook: &Hook, reported: &[LocalId], is_second: bool) -> Vec<LocalId> {
    let function = &program.functions[hook.function];
    let params = function.params.iter().filter(|param| !is_second || param.passing == Passing::Mutable);
    match hook.kind {
        HookKind::Body(_) => {
            Some(function.result).filter(|_| is_second).into_iter().chain(params.map(|param| param.local)).collect()
        }
        _ => reported.to_vec(),
    }
}
