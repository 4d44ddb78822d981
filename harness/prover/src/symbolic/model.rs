//! Asking the solver for the arguments in a model, and reading them back.

use num_traits::ToPrimitive;

use super::{
    Conditions, Effort, Query,
    shape::{Symbolic, TAG},
    term::Term,
};
use crate::{
    ty::{Form, Length, Ty},
    value::Value,
};

/// The most values that are asked for at once.
const MOST_VALUES: usize = 20_000;

/// A script whose models are arguments with no sequence longer than `longest`.
pub(crate) struct Probe {
    pub script: String,
    /// The terms to ask for.
    pub terms: Vec<String>,
    longest: usize,
}

fn asked(length: Length, longest: usize) -> usize {
    match length {
        Length::Array(length) => length,
        _ => longest,
    }
}

impl Conditions<'_> {
    /// Whether the bound on lengths makes any difference to a probe.
    pub fn takes_sequence(&self) -> bool {
        self.inputs.iter().flat_map(Symbolic::leaves).any(|leaf| leaf.sort.depth > 0)
    }

    /// Asks for arguments on which `query` fails.
    pub fn probe(&self, query: &Query, longest: usize) -> Option<Probe> {
        let (mut assertions, mut terms) = (self.assertions(query), Vec::new());
        for (ty, input) in self.function.param_types().zip(&self.inputs) {
            self.spell_out(ty, input, longest, &mut terms, &mut assertions)?;
        }
        let (script, terms) = self.symbols.script(&assertions, &terms, Effort::FULL)?;
        Some(Probe { script: script.text, terms, longest })
    }

    fn spell_out(
        &self,
        ty: &Ty,
        value: &Symbolic,
        longest: usize,
        terms: &mut Vec<Term>,
        limits: &mut Vec<Term>,
    ) -> Option<()> {
        let fields =
            |types: Vec<Ty>, value: &Symbolic| types.into_iter().zip(value.children().to_vec()).collect::<Vec<_>>();
        let (own, parts) = match self.program.types.form(ty) {
            Form::Bool | Form::Number(_) => (Some(value.leaf()), Vec::new()),
            Form::Record(types) => (None, fields(types, value)),
            Form::Choice(variants) => {
                let parts =
                    variants.into_iter().enumerate().flat_map(|(tag, types)| fields(types, value.child(1 + tag)));
                (Some(value.child(TAG).leaf()), parts.collect())
            }
            Form::Seq(length, item) => {
                let count = asked(length, longest);
                limits.push(value.length().at_most(&Term::int(count)));
                (Some(value.length()), (0..count).map(|at| (item.clone(), value.item(&Term::int(at)))).collect())
            }
        };
        terms.extend(own.cloned());
        parts.iter().try_for_each(|(ty, part)| self.spell_out(ty, part, longest, terms, limits))?;
        (terms.len() <= MOST_VALUES).then_some(())
    }

    /// The arguments that the values of a probe's terms spell, if code could be given them.
    pub fn arguments(&self, probe: &Probe, values: Vec<Value>) -> Option<Vec<Value>> {
        let mut values = values.into_iter();
        let admitted =
            |ty| self.read(ty, probe.longest, &mut values).filter(|value| self.program.types.admits(ty, value));
        self.function.param_types().map(admitted).collect()
    }

    fn read(&self, ty: &Ty, longest: usize, values: &mut impl Iterator<Item = Value>) -> Option<Value> {
        let form = self.program.types.form(ty);
        let own = if matches!(form, Form::Record(_)) { Value::unit() } else { values.next()? };
        let mut fields =
            |types: &[Ty]| types.iter().map(|ty| self.read(ty, longest, values)).collect::<Option<Vec<_>>>();
        // The parts that a value does not use can hold anything.
        let count = || own.number().to_usize().unwrap_or_default();
        Some(match form {
            Form::Bool | Form::Number(_) => own,
            Form::Record(types) => Value::list(fields(&types)?),
            Form::Choice(variants) => {
                let mut all = variants.iter().map(|types| fields(types)).collect::<Option<Vec<_>>>()?;
                let tag = count().min(all.len() - 1);
                Value::variant(tag, all.swap_remove(tag))
            }
            Form::Seq(length, item) => {
                Value::list(fields(&vec![item; asked(length, longest)])?.into_iter().take(count()))
            }
        })
    }
}
