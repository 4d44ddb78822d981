//! Inputs made by small changes to ones that met a precondition.
//!
//! Inputs that are drawn afresh hardly ever meet the precondition of a batch: sorted keys, and a master
//! record for each transaction. Empty files do, and from there records can be added one at a time.

use std::sync::Arc;

use fastrand::Rng;

use crate::{
    concrete::Inputs,
    ir::{Function, Program},
    ty::{Form, Length, Ty, Types},
    value::Value,
};

/// The inputs that are kept to vary, and the most items that a sequence grows to.
const KEPT: usize = 24;
const LONGEST: usize = 4;

/// A part of an input: its type, and the way to it from the list of arguments.
type Part = (Ty, Vec<usize>);

pub(crate) struct Variations<'p> {
    types: &'p Types,
    params: Ty,
    inputs: Inputs<'p>,
    random: Rng,
    admitted: Vec<Value>,
}

fn part<'v>(value: &'v Value, path: &[usize]) -> &'v Value {
    path.iter().fold(value, |value, &at| &value.parts()[at])
}

fn part_mut<'v>(value: &'v mut Value, path: &[usize]) -> &'v mut Value {
    path.iter().fold(value, |value, &at| match value {
        Value::Parts(_, parts) => &mut Arc::make_mut(parts)[at],
        _ => unreachable!("a path leads through values that have parts"),
    })
}

impl<'p> Variations<'p> {
    pub fn new(program: &'p Program, function: &'p Function) -> Self {
        let params = Ty::Tuple(function.param_types().cloned().collect());
        let inputs = Inputs::new(program, function);
        Self { types: &program.types, params, inputs, random: Rng::with_seed(0), admitted: Vec::new() }
    }

    /// Notes arguments that met the precondition.
    pub fn keep(&mut self, args: Vec<Value>) {
        if self.admitted.len() == KEPT {
            self.admitted.swap_remove(self.random.usize(..KEPT));
        }
        self.admitted.push(Value::list(args));
    }

    /// The next arguments, or `None` if they are no values of their types.
    pub fn draw(&mut self) -> Option<Vec<Value>> {
        let fresh = Value::list(self.inputs.draw()?);
        let mut input = match self.random.choice(&self.admitted) {
            Some(admitted) => admitted.clone(),
            None if self.random.bool() => fresh.clone(),
            None => self.uniform(&self.params, 1),
        };
        for _ in 0..self.random.u8(1..=3) {
            self.change(&mut input, &fresh)?;
        }
        self.types.admits(&self.params, &input).then(|| input.parts().to_vec())
    }

    /// A value whose numbers are all `number` and whose sequences are empty. Such records have matching keys.
    fn uniform(&self, ty: &Ty, number: u8) -> Value {
        let all = |types: &[Ty]| Value::list(types.iter().map(|ty| self.uniform(ty, number)));
        match self.types.form(ty) {
            Form::Bool => Value::Bool(number % 2 == 1),
            Form::Number(_) => Value::int(number),
            Form::Record(types) => all(&types),
            Form::Choice(variants) => all(&variants[0]),
            Form::Seq(Length::Array(length), item) => Value::list(vec![self.uniform(&item, number); length]),
            Form::Seq(..) => Value::unit(),
        }
    }

    /// Lists the parts of a value. One item stands for a whole array, or text would crowd out all else.
    fn list(&mut self, (ty, path): Part, value: &Value, found: &mut Vec<Part>) {
        let inner: Vec<(usize, Ty)> = match self.types.form(&ty) {
            Form::Record(types) => types.into_iter().enumerate().collect(),
            Form::Choice(mut variants) => variants.swap_remove(value.tag()).into_iter().enumerate().collect(),
            Form::Seq(Length::Array(length @ 1..), item) => vec![(self.random.usize(..length), item)],
            Form::Seq(_, item) => (0..value.parts().len()).map(|at| (at, item.clone())).collect(),
            Form::Bool | Form::Number(_) => Vec::new(),
        };
        for (at, ty) in inner {
            let part = (ty, [&path[..], &[at]].concat());
            found.push(part.clone());
            self.list(part, &value.parts()[at], found);
        }
    }

    fn parts(&mut self, input: &Value) -> Vec<Part> {
        let mut found = Vec::new();
        self.list((self.params.clone(), Vec::new()), input, &mut found);
        found
    }

    /// Some part of `input` that has this type.
    fn borrow(&mut self, ty: &Ty, input: &Value) -> Option<Value> {
        let mut alike = self.parts(input);
        alike.retain(|(own, _)| own == ty);
        self.random.choice(alike).map(|(_, path)| part(input, &path).clone())
    }

    /// Adds or removes an item, moves a number by one, or gives a part the value of another.
    fn change(&mut self, input: &mut Value, fresh: &Value) -> Option<()> {
        let parts = self.parts(input);
        let (ty, path) = self.random.choice(parts)?;
        let (old, small) = (part(input, &path), self.random.u8(1..=3));
        let new = match (self.types.form(&ty), self.random.u8(..4)) {
            (Form::Seq(Length::Slice | Length::Vec | Length::Table, item), choice) => {
                let mut items = old.parts().to_vec();
                let at = self.random.usize(..=items.len());
                if items.len() >= LONGEST {
                    items.remove(at.min(items.len() - 1));
                } else {
                    let borrowed = (choice < 2).then(|| self.borrow(&item, if choice == 0 { input } else { fresh }));
                    items.insert(at, borrowed.flatten().unwrap_or_else(|| self.uniform(&item, small)));
                }
                Value::list(items)
            }
            (Form::Number(_), 0) => Value::Int(old.number() + if self.random.bool() { 1 } else { -1 }),
            (_, 1) => self.borrow(&ty, input)?,
            _ => self.borrow(&ty, fresh)?,
        };
        *part_mut(input, &path) = new;
        Some(())
    }
}
