//! Flow analysis: which inputs each output depends on, and what is computed to no purpose.

mod taint;
mod walk;

use self::{
    taint::Taint,
    walk::{Input, Summary, Walk, fields, inputs},
};
use crate::{
    Dependency, Flow, Note,
    ir::{Depends, Function, Passing, Program, Role},
    prove::{Attempt, Outcome},
    source::{Objection, Source, refuse},
    ty::Ty,
};

/// The least summaries that every function's body bears out.
fn summaries(program: &Program) -> Vec<Summary> {
    let empty = |function: &Function| vec![Taint::default(); 1 + function.params.len()];
    let mut summaries: Vec<_> = program.functions.iter().map(empty).collect();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (id, function) in program.functions.iter().enumerate().rev() {
            let mut summary = Walk::over(program, function, &summaries).summary;
            summary.iter_mut().zip(&summaries[id]).for_each(|(new, old)| new.join(old));
            is_settled &= summary == summaries[id];
            summaries[id] = summary;
        }
    }
    summaries
}

/// The flow of a twin, and the result of each of its `#[depends]`.
pub(crate) fn analyse(source: &Source, program: &Program) -> Result<(Flow, Vec<Attempt>), Objection> {
    let summaries = summaries(program);
    let (mut flow, mut attempts) = (Flow::default(), Vec::new());
    let roots = program.roots();
    for (id, function) in program.functions.iter().enumerate().filter(|(_, function)| function.role != Role::Model) {
        let analysed = Analysed { program, function, inputs: inputs(program, function).0, summary: &summaries[id] };
        for depends in &function.depends {
            attempts.push(Attempt::settled(depends.check, analysed.check(depends)?));
        }
        if function.role != Role::Code {
            continue;
        }
        let is_root = roots.contains(&id);
        for (output, _, taint) in analysed.outputs().into_iter().filter(|_| is_root) {
            let inputs = analysed.names(taint).map(String::from).collect();
            flow.dependencies.push(Dependency { function: function.name.clone(), output: output.into(), inputs });
        }
        let walk = Walk::over(program, function, &summaries);
        let unread = walk
            .stored
            .iter()
            .filter(|(span, _)| !walk.read.contains(span))
            .map(|&(span, local)| (span, &*function.locals[local].name));
        // An invariant reads a `for` loop's counter, and not the variable that takes its value.
        let is_counter = |name: &str| {
            function
                .loops
                .iter()
                .flat_map(|looped| &looped.counter)
                .any(|counter| function.locals[counter.local].name == name)
        };
        let unread = unread
            .filter(|(_, name)| !name.starts_with('_') && !is_counter(name))
            .map(|(span, name)| (span, format!("nothing reads this store to `{name}`")));
        let unused = analysed.unused(is_root).into_iter().map(|(param, name)| {
            (
                function.locals[function.params[param].local].span,
                format!("`{name}` is unused: no output of `{}` depends on it", function.name),
            )
        });
        flow.notes.extend(unused.chain(unread).map(|(span, message)| Note { at: source.place(span), message }));
    }
    flow.notes.sort();
    Ok((flow, attempts))
}

struct Analysed<'a> {
    program: &'a Program,
    function: &'a Function,
    inputs: Vec<Input>,
    summary: &'a Summary,
}

/// Whether `name` is `whole`, or a field within it.
fn is_within(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Analysed<'_> {
    fn outputs(&self) -> Vec<(&str, &Ty, &Taint)> {
        let result =
            Some(("result", self.function.result_ty(), &self.summary[0])).filter(|(_, ty, _)| **ty != Ty::unit());
        let changed =
            self.function.params.iter().zip(&self.summary[1..]).filter(|(param, _)| param.passing == Passing::Mutable);
        let changed = changed.map(|(param, taint)| {
            let local = &self.function.locals[param.local];
            (&*local.name, &local.ty, taint)
        });
        result.into_iter().chain(changed).collect()
    }

    fn names(&self, taint: &Taint) -> impl Iterator<Item = &str> {
        taint.all().into_iter().map(|input| &*self.inputs[input].name)
    }

    /// Parameters that no output depends on, and with `by_field` such fields too.
    fn unused(&self, by_field: bool) -> Vec<(usize, &str)> {
        let outputs = self.outputs();
        let used: Vec<_> = outputs.iter().flat_map(|(.., taint)| taint.all()).collect();
        let mut unused = Vec::new();
        // A lemma has no output, and an output parameter need not be an input.
        let params = self
            .function
            .params
            .iter()
            .enumerate()
            .filter(|(_, param)| !outputs.is_empty() && param.passing != Passing::Mutable);
        for (at, param) in params {
            let own = self.inputs.iter().enumerate().filter(|(_, input)| input.param == at);
            let (read, idle): (Vec<_>, Vec<_>) = own.partition(|(number, _)| used.contains(number));
            if read.is_empty() {
                unused.push((at, &*self.function.locals[param.local].name));
            } else if by_field {
                unused.extend(idle.iter().map(|(_, input)| (at, &*input.name)));
            }
        }
        unused.retain(|(_, name)| !name.split('.').any(|part| part.starts_with('_')));
        unused
    }

    fn output(&self, name: &str) -> Option<Taint> {
        let mut path = name.split('.');
        let first = path.next()?;
        let (_, ty, taint) = self.outputs().into_iter().find(|(output, ..)| *output == first)?;
        let field = |(ty, taint): (Ty, Taint), name| {
            let (at, (_, ty)) =
                fields(self.program, &ty).into_iter().enumerate().find(|(_, (field, _))| field == name)?;
            Some((ty, taint.part(at)))
        };
        path.try_fold((ty.clone(), taint.clone()), field).map(|(_, taint)| taint)
    }

    fn check(&self, Depends { output, inputs: listed, check }: &Depends) -> Result<Outcome, Objection> {
        let span = self.program.checks[*check].span;
        let Some(taint) = self.output(output) else {
            return refuse(
                span,
                format!("`{output}` is no output; name `result`, a `&mut` parameter, or a field of one"),
            );
        };
        if let Some(name) = listed.iter().find(|name| !self.inputs.iter().any(|input| is_within(&input.name, name))) {
            return refuse(span, format!("`{name}` is no input; name a parameter, or a field of one"));
        }
        let actual: Vec<_> = self.names(&taint).collect();
        let missing = actual.iter().filter(|name| !listed.iter().any(|whole| is_within(name, whole)));
        let idle = listed.iter().filter(|whole| !actual.iter().any(|name| is_within(name, whole)));
        let faults: Vec<_> = missing
            .map(|name| format!("`{output}` also depends on `{name}`, through data or control"))
            .chain(idle.map(|name| format!("`{output}` does not depend on `{name}`")))
            .collect();
        Ok(if faults.is_empty() { Outcome::PROVED } else { Outcome::unproved(faults.join("; ")) })
    }
}
