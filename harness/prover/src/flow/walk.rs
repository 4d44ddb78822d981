//! One pass over a function, which follows inputs through data and through control.

use std::collections::BTreeSet;

use super::taint::{ITEMS, Inputs, LENGTH, TAG, Taint};
use crate::{
    ir::{Call, ClaimId, Expr, Function, Kind, LocalId, LoopId, Passing, Program},
    source::Span,
    ty::{Form, Ty},
    value::Value,
};

/// A parameter, or a field of one that is no record itself.
pub(super) struct Input {
    pub param: usize,
    pub path: Vec<usize>,
    pub name: String,
}

/// The result, and then each parameter as it is on return.
pub(super) type Summary = Vec<Taint>;

/// The parts of a record type, with their names.
pub(super) fn fields(program: &Program, ty: &Ty) -> Vec<(String, Ty)> {
    match ty {
        Ty::Tuple(parts) => parts.iter().enumerate().map(|(at, ty)| (at.to_string(), ty.clone())).collect(),
        _ => program.types.fields(ty).unwrap_or_default().to_vec(),
    }
}

/// A function's inputs, and each parameter in terms of them.
pub(super) fn inputs(program: &Program, function: &Function) -> (Vec<Input>, Vec<Taint>) {
    fn split(program: &Program, input: Input, ty: &Ty, inputs: &mut Vec<Input>) -> Taint {
        let fields = fields(program, ty);
        if fields.is_empty() {
            inputs.push(input);
            return Taint::of([inputs.len() - 1].into());
        }
        Taint::record(fields.iter().enumerate().map(|(at, (name, ty))| {
            let field = Input {
                param: input.param,
                path: [&input.path[..], &[at]].concat(),
                name: format!("{}.{name}", input.name),
            };
            split(program, field, ty, inputs)
        }))
    }
    let mut inputs = Vec::new();
    let params = function.params.iter().enumerate().map(|(param, it)| {
        let local = &function.locals[it.local];
        split(program, Input { param, path: Vec::new(), name: local.name.clone() }, &local.ty, &mut inputs)
    });
    let params = params.collect();
    (inputs, params)
}

#[derive(Clone, Default, PartialEq)]
struct Variable {
    taint: Taint,
    /// The stores whose values it may hold.
    stores: BTreeSet<Span>,
}

#[derive(Clone, PartialEq)]
struct State {
    variables: Vec<Variable>,
    /// What decides whether execution gets here.
    control: Inputs,
}

impl State {
    fn join(mut self, other: Self) -> Self {
        for (ours, theirs) in self.variables.iter_mut().zip(other.variables) {
            ours.taint.join(&theirs.taint);
            ours.stores.extend(theirs.stores);
        }
        self.control.extend(other.control);
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break(LoopId),
    Continue(LoopId),
    Return,
}

pub(super) struct Walk<'w> {
    program: &'w Program,
    function: &'w Function,
    summaries: &'w [Summary],
    state: State,
    jumps: Vec<(Jump, State)>,
    pub summary: Summary,
    pub stored: BTreeSet<(Span, LocalId)>,
    pub read: BTreeSet<Span>,
}

impl<'w> Walk<'w> {
    pub fn over(program: &'w Program, function: &'w Function, summaries: &'w [Summary]) -> Self {
        let mut variables = vec![Variable::default(); function.locals.len()];
        for (param, taint) in function.params.iter().zip(inputs(program, function).1) {
            variables[param.local].taint = taint;
        }
        let mut walk = Self {
            program,
            function,
            summaries,
            state: State { variables, control: Inputs::new() },
            jumps: Vec::new(),
            summary: vec![Taint::default(); 1 + function.params.len()],
            stored: BTreeSet::new(),
            read: BTreeSet::new(),
        };
        if let Some(result) = walk.eval(&function.body) {
            walk.leave(result);
        }
        walk
    }

    fn leave(&mut self, result: Taint) {
        // A result that holds nothing cannot depend on anything.
        if *self.function.result_ty() != Ty::unit() {
            self.summary[0].join(&result.under(&self.state.control));
        }
        for (at, param) in
            self.function.params.iter().enumerate().filter(|(_, param)| param.passing == Passing::Mutable)
        {
            let value = self.read(param.local);
            self.summary[1 + at].join(&value);
        }
    }

    fn read(&mut self, local: LocalId) -> Taint {
        self.read.extend(&self.state.variables[local].stores);
        self.state.variables[local].taint.clone()
    }

    /// A store that only a contract reads is still of use.
    fn read_claim(&mut self, claim: ClaimId) {
        self.function.claims[claim].walk(&[], &mut |part| _ = part.root().map(|local| self.read(local)));
    }

    fn each(&mut self, parts: &[Expr]) -> Option<Vec<Taint>> {
        parts.iter().map(|part| self.eval(part)).collect()
    }

    fn jump(&mut self, jump: Jump) -> Option<Taint> {
        self.jumps.push((jump, self.state.clone()));
        None
    }

    /// `None` if no path reaches the expression's end.
    fn eval(&mut self, expr: &Expr) -> Option<Taint> {
        let joined = |parts: &[Taint]| Taint::of(parts.iter().flat_map(Taint::all).collect());
        Some(match &expr.kind {
            Kind::Local(local) => self.read(*local),
            Kind::Block(steps) => self.each(steps)?.pop()?,
            Kind::If(parts) => self.branch(parts)?,
            Kind::Loop(id) => self.repeat(*id)?,
            Kind::Call(call) => self.call(call)?,
            Kind::Break(id) => self.jump(Jump::Break(*id))?,
            Kind::Continue(id) => self.jump(Jump::Continue(*id))?,
            Kind::Panic(_) => return None,
            Kind::Return(value) => {
                let value = self.eval(value)?;
                self.leave(value);
                self.jump(Jump::Return)?
            }
            Kind::Assert(clause) => {
                self.read_claim(clause.claim);
                Taint::default()
            }
            Kind::Assign(parts, span) => {
                let value = self.eval(&parts[0])?;
                self.store(&parts[1], value, *span)?;
                Taint::default()
            }
            kind => {
                let parts = self.each(expr.parts())?;
                match kind {
                    Kind::Record(_) => Taint::record(parts),
                    Kind::Variant(tag, _) => {
                        Taint { parts: [(1 + tag, Taint::record(parts))].into(), ..Taint::default() }
                    }
                    Kind::List(_) => Taint::record([Taint::default(), joined(&parts)]),
                    Kind::Repeat(_) => Taint::record([parts[1].clone(), parts[0].clone()]),
                    Kind::Resize(_) => Taint::record([parts[1].clone(), parts[0].part(ITEMS)]),
                    Kind::Field(_, index) => parts[0].part(*index),
                    Kind::Tag(_) => parts[0].part(TAG),
                    Kind::Payload(_, tag, index) => parts[0].at(&[1 + tag, *index]),
                    Kind::Len(_) => parts[0].part(LENGTH),
                    Kind::Index(..) => parts[0].part(ITEMS).under(&parts[1].all()),
                    _ => joined(&parts),
                }
            }
        })
    }

    fn store(&mut self, place: &Expr, value: Taint, span: Option<Span>) -> Option<()> {
        let local = place.root()?;
        let taint = self.updated(place, value.under(&self.state.control))?;
        let variable = &mut self.state.variables[local];
        if matches!(place.kind, Kind::Local(_)) {
            variable.stores.clear();
        }
        variable.taint = taint;
        variable.stores.extend(span);
        self.stored.extend(span.map(|span| (span, local)));
        Some(())
    }

    /// What the variable of a place depends on once the place holds `value`.
    fn updated(&mut self, place: &Expr, value: Taint) -> Option<Taint> {
        let [whole, index @ ..] = place.parts() else {
            return Some(value);
        };
        // Changing one part does not read the others.
        let read = self.read.clone();
        let mut before = self.eval(whole)?;
        self.read = read;
        let after = match (&place.kind, self.program.types.form(&whole.ty)) {
            (Kind::Field(_, field), Form::Record(types)) => {
                Taint::record((0..types.len()).map(|at| if at == *field { value.clone() } else { before.part(at) }))
            }
            _ => {
                before.parts.entry(ITEMS).or_default().join(&value.under(&self.eval(&index[0])?.all()));
                before
            }
        };
        self.updated(whole, after)
    }

    fn branch(&mut self, [test, then, otherwise]: &[Expr; 3]) -> Option<Taint> {
        let test = self.eval(test)?.all();
        let (before, jumps) = (self.state.clone(), self.jumps.len());
        let arms = [then, otherwise].map(|arm| {
            self.state = before.clone();
            self.state.control.extend(&test);
            self.eval(arm).map(|value| (self.state.clone(), value))
        });
        let (state, value) = arms.into_iter().flatten().reduce(|(state, mut value), (other, other_value)| {
            value.join(&other_value);
            (state.join(other), value)
        })?;
        self.state = state;
        // What follows a jump runs only if the jump was not taken.
        let escapes = self.jumps[jumps..].iter().flat_map(|(_, state)| &state.control);
        self.state.control = before.control.iter().chain(escapes).copied().collect();
        Some(value.under(&test))
    }

    fn repeat(&mut self, id: LoopId) -> Option<Taint> {
        let looped = &self.function.loops[id];
        let (outer, jumps) = (self.state.control.clone(), self.jumps.len());
        let mut head = self.state.clone();
        loop {
            self.jumps.truncate(jumps);
            self.state = head.clone();
            for claim in looped.invariants.iter().map(|(clause, _)| clause.claim).chain(looped.variant.iter().copied())
            {
                self.read_claim(claim);
            }
            let mut control = head.control.clone();
            let (mut exits, mut passes) = (Vec::new(), Vec::new());
            if let Some(test) = self.eval(&looped.test) {
                control.extend(test.all());
                if !matches!(looped.test.kind, Kind::Literal(Value::Bool(true))) {
                    exits.push(self.state.clone());
                }
                self.state.control = control.clone();
                passes.extend(self.eval(&looped.body).map(|_| self.state.clone()));
            }
            let mut escapes = Inputs::new();
            for (jump, state) in &self.jumps[jumps..] {
                match *jump {
                    Jump::Continue(own) if own == id => passes.push(state.clone()),
                    Jump::Break(own) if own == id => exits.push(state.clone()),
                    _ => escapes.extend(&state.control),
                }
                control.extend(state.control.iter().filter(|_| *jump != Jump::Continue(id)));
            }
            let mut next = State { control, ..passes.into_iter().fold(head.clone(), State::join) };
            if let Some(counter) = &looped.counter {
                next.variables[counter.local].taint.throughout.extend(&next.control);
            }
            if next == head {
                self.jumps.retain(|(jump, _)| !matches!(jump, Jump::Break(own) | Jump::Continue(own) if *own == id));
                self.state = State { control: &outer | &escapes, ..exits.into_iter().reduce(State::join)? };
                return Some(Taint::default());
            }
            head = next;
        }
    }

    fn call(&mut self, call: &Call) -> Option<Taint> {
        let callee = &self.program.functions[call.callee];
        let args = self.each(&call.args)?;
        let given: Vec<_> =
            inputs(self.program, callee).0.iter().map(|input| args[input.param].at(&input.path).all()).collect();
        let summary = &self.summaries[call.callee];
        for (at, (param, place)) in callee.params.iter().zip(&call.args).enumerate() {
            if param.passing == Passing::Mutable {
                self.store(place, summary[1 + at].substituted(&given), None)?;
            }
        }
        Some(summary[0].substituted(&given))
    }
}
