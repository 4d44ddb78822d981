//! Loops by their invariants, and calls by their contracts.

use super::{
    execute::{Executor, Meaning, State},
    shape::{ITEMS, Symbolic, Tree},
    term::Term,
};
use crate::{
    ir::{Call, ClaimId, Expr, Function, Kind, LocalId, Loop, LoopId, Param, Passing, Program, Role},
    ty::Ty,
};

/// That the first term which changes falls, from a value that is not negative.
pub(super) fn falls(before: &[Term], after: &[Term]) -> Term {
    before.iter().zip(after).rev().fold(Term::truth(false), |later, (before, after)| {
        let here = after.less(before).and(&Term::int(0).at_most(before));
        here.or(&after.equal(before).and(&later))
    })
}

/// The locals of a function on entry.
pub(super) fn entered(function: &Function, args: &[Symbolic]) -> Vec<Option<Symbolic>> {
    let mut locals = vec![None; function.locals.len()];
    for (param, arg) in function.params.iter().zip(args) {
        locals[param.entry] = Some(arg.clone());
        locals[param.local] = Some(arg.clone());
    }
    locals
}

/// The part of a `&mut` parameter that a callee can change. A slice keeps its length.
fn changeable(program: &Program, callee: &Function, param: &Param) -> &'static [usize] {
    match callee.locals[param.local].ty.as_table() {
        Some(_) if changes_only_records(program, callee, param.local) => &RECORDS,
        _ if param.keeps_length => &[ITEMS],
        _ => &[],
    }
}

/// The way down a variable's tree to a place.
fn path_to(place: &Expr) -> Vec<usize> {
    let step = match place.kind {
        Kind::Field(_, index) => index,
        Kind::Index(..) => ITEMS,
        _ => return Vec::new(),
    };
    let mut path = path_to(&place.parts()[0]);
    path.push(step);
    path
}

/// Where a table keeps its records.
const RECORDS: [usize; 2] = [ITEMS, 1];

/// Whether a function plainly leaves the keys of the table in `local` as they are, as `update` does.
fn changes_only_records(program: &Program, function: &Function, local: LocalId) -> bool {
    function.cycle.is_none()
        && changed_by(program, function, &[&function.body])
            .iter()
            .all(|(changed, path)| *changed != local || path.starts_with(&RECORDS))
}

/// Every part of a variable that a loop may change.
fn changed(program: &Program, function: &Function, looped: &Loop) -> Vec<(LocalId, Vec<usize>)> {
    let counter = looped.counter.iter().map(|counter| (counter.local, Vec::new()));
    counter.chain(changed_by(program, function, &[&looped.test, &looped.body])).collect()
}

fn changed_by(program: &Program, function: &Function, code: &[&Expr]) -> Vec<(LocalId, Vec<usize>)> {
    let mut changed = Vec::new();
    let mut note = |place: &Expr, within: &[usize]| {
        changed.extend(place.root().map(|local| (local, [&path_to(place), within].concat())))
    };
    for root in code {
        root.walk(&function.loops, &mut |part| match &part.kind {
            Kind::Assign(parts, _) => note(&parts[1], &[]),
            Kind::Call(call) => {
                let callee = &program.functions[call.callee];
                let params = callee.params.iter().zip(&call.args);
                for (param, place) in params.filter(|(param, _)| param.passing == Passing::Mutable) {
                    note(place, changeable(program, callee, param));
                }
            }
            _ => {}
        });
    }
    changed
}

impl<'p> Executor<'p> {
    /// The terms of a variant, and when they are defined.
    pub fn measure(
        &mut self,
        function: &'p Function,
        locals: &[Option<Symbolic>],
        variant: &[ClaimId],
    ) -> (Vec<Term>, Term) {
        let (terms, defined): (Vec<_>, Vec<_>) = variant.iter().map(|&term| self.claim(function, locals, term)).unzip();
        (terms, Term::all(defined))
    }

    pub fn repeat(&mut self, id: LoopId) -> Option<Symbolic> {
        let function = self.frame.function;
        let looped = &function.loops[id];
        for (clause, _) in &looped.invariants {
            let claim = self.claim_here(clause.claim);
            self.prove_claim(clause.check, claim);
        }
        // From here on, the state is that of any test of the loop.
        for (local, path) in changed(self.program, function, looped) {
            if let Some(value) = &mut self.frame.state.locals[local] {
                let local = &function.locals[local];
                *value = value.grafted(&path, &self.program.types.fresh(&local.name, &local.ty, &mut self.symbols));
            }
        }
        if let Some(counter) = &looped.counter {
            let range = self.meaning(function, self.frame.state.locals.clone(), &counter.range);
            self.assume(range.value.leaf());
        } else if looped.variant.is_empty() {
            self.unbounded.push(looped.ends);
        }
        for (clause, _) in &looped.invariants {
            let (claim, _) = self.claim_here(clause.claim);
            self.assume(&claim);
        }
        let before = self.measure(function, &self.frame.state.locals.clone(), &looped.variant);

        let (mut exits, mut passes) = (Vec::new(), Vec::new());
        if let Some(test) = self.scalar(&looped.test) {
            let tested = self.frame.state.clone();
            exits.extend(self.narrow(&test.not()).map(|()| self.frame.state.clone()));
            self.frame.state = tested;
            passes.extend(self.narrow(&test).and_then(|()| self.eval(&looped.body)).map(|_| self.frame.state.clone()));
        }
        let own = |jumps: &mut Vec<(LoopId, State)>| {
            jumps.extract_if(.., |(to, _)| *to == id).map(|(_, state)| state).collect::<Vec<_>>()
        };
        passes.extend(own(&mut self.frame.continues));
        exits.extend(own(&mut self.frame.breaks));
        if self.resume(passes).is_some() {
            self.end_pass(looped, before);
        }
        self.resume(exits)
    }

    fn resume(&mut self, states: Vec<State>) -> Option<Symbolic> {
        let (state, value) = self.gather(states.into_iter().map(|state| (state, Symbolic::unit())).collect())?;
        self.frame.state = state;
        Some(value)
    }

    fn end_pass(&mut self, looped: &'p Loop, (before, was_defined): (Vec<Term>, Term)) {
        if let Some(counter) = &looped.counter
            && let Some(Tree::Leaf(count)) = &mut self.frame.state.locals[counter.local]
        {
            *count = count.plus(&Term::int(counter.step.clone()));
        }
        for (clause, kept) in &looped.invariants {
            let claim = self.claim_here(clause.claim);
            self.prove_claim(*kept, claim);
        }
        if !looped.variant.is_empty() {
            let (after, defined) = self.measure(self.frame.function, &self.frame.state.locals.clone(), &looped.variant);
            self.prove_claim(looped.ends, (falls(&before, &after), was_defined.and(&defined)));
        }
    }

    pub fn call(&mut self, call: &'p Call, ty: &Ty) -> Option<Symbolic> {
        let (types, callee) = (&self.program.types, &self.program.functions[call.callee]);
        let args: Vec<_> = self.each(&call.args)?.iter().map(|arg| self.shared("", arg)).collect();
        if callee.role == Role::Logic {
            return Some(self.apply(call.callee, args, &call.args));
        }
        let locals = entered(callee, &args);
        if callee.runs() && !self.frame.proves {
            // A contract can pass a number that is too large for its parameter.
            for (ty, arg) in callee.param_types().zip(&args) {
                let fits = types.holds(ty, arg, true, &mut self.symbols);
                self.demand(None, &fits);
            }
        }
        for (at, clause) in callee.requires.iter().enumerate() {
            let (holds, defined) = self.claim(callee, &locals, clause.claim);
            match call.requires.get(at) {
                Some(&check) if self.frame.proves && callee.runs() => self.prove_claim(check, (holds, defined)),
                check => self.demand(check.copied(), &defined.and(&holds)),
            }
        }
        let is_inlined = callee.is_transparent && (callee.ensures.is_empty() || self.edges.is_some());
        let by_contract = self.frame.proves && callee.role == Role::Code && !is_inlined;
        let (result, locals) = match callee.role {
            Role::Computed(logic) => (self.apply(logic, args, &call.args), locals),
            _ if by_contract => self.by_contract(call, callee, locals),
            _ => {
                // The callee's own obligations show that it does not panic, given its precondition.
                let Meaning { value, locals, .. } = self.meaning(callee, locals, &callee.body);
                (value, locals)
            }
        };
        let result = self.shared("", &result);
        let mut outputs = vec![(ty, result.clone())];
        for (param, place) in callee.params.iter().zip(&call.args) {
            if let (Passing::Mutable, Some(value)) = (param.passing, &locals[param.local]) {
                self.write(place, value.clone())?;
                outputs.push((&place.ty, value.clone()));
                if let (Some((ty, _)), true) = (place.ty.as_table(), self.frame.proves && callee.adds_or_removes_key())
                    && let [Some(before), Some(key)] = [0, 1].map(|at| &locals[callee.params[at].entry])
                {
                    let law = types.ranks_move(ty, [before, value], key, &mut self.symbols);
                    self.assume(&law);
                }
            }
        }
        // The terms of an `Exact` may be a multiple of the real ones, and so need not fit.
        for (ty, value) in outputs.into_iter().filter(|(ty, _)| !by_contract && !ty.holds_exact()) {
            let fits = types.holds(ty, &value, false, &mut self.symbols);
            if self.frame.proves {
                self.assume(&fits);
            }
        }
        Some(result)
    }

    fn by_contract(
        &mut self,
        call: &Call,
        callee: &'p Function,
        mut locals: Vec<Option<Symbolic>>,
    ) -> (Symbolic, Vec<Option<Symbolic>>) {
        let (types, caller) = (&self.program.types, self.frame.function);
        match call.falls.filter(|_| caller.cycle.is_some() && caller.cycle == callee.cycle) {
            None => {}
            Some(_) if caller.variant.is_empty() => self.unbounded.push(caller.ends),
            Some(check) => {
                let (before, was_defined) = self.measure(caller, &self.frame.state.locals.clone(), &caller.variant);
                let (after, defined) = self.measure(callee, &locals, &callee.variant);
                self.prove_claim(check, (falls(&before, &after), was_defined.and(&defined)));
            }
        }
        for param in callee.params.iter().filter(|param| param.passing == Passing::Mutable) {
            let local = &callee.locals[param.local];
            let any = types.fresh(&local.name, &local.ty, &mut self.symbols);
            let part = changeable(self.program, callee, param);
            locals[param.local] = locals[param.local].as_ref().map(|before| before.grafted(part, &any));
        }
        let result = types.fresh(&callee.name, callee.result_ty(), &mut self.symbols);
        locals[callee.result] = Some(result.clone());
        for clause in &callee.ensures {
            let (claim, _) = self.claim(callee, &locals, clause.claim);
            self.assume(&claim);
        }
        (result, locals)
    }
}
