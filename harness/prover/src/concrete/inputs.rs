//! Inputs to try on a function: small ones first, then the edges of its types and of the numbers that
//! the program names. The same program always gets the same inputs.

use num_bigint::BigInt;

use crate::{
    ir::{Function, Kind, Program},
    ty::{Bounds, Form, Length, Ty},
    value::Value,
};

/// How many inputs are drawn before the edges come in.
const SMALL: usize = 200;

pub(crate) struct Inputs<'p> {
    program: &'p Program,
    function: &'p Function,
    random: fastrand::Rng,
    named: Vec<BigInt>,
    /// The numbers in the input that is being drawn, so that an item can be one that is searched for.
    drawn: Vec<BigInt>,
    count: usize,
}

impl<'p> Inputs<'p> {
    pub fn new(program: &'p Program, function: &'p Function) -> Self {
        let mut named = vec![BigInt::from(10)];
        for function in program.functions.iter().filter(|function| !function.name.is_empty()) {
            for root in function.claims.iter().chain([&function.body]) {
                root.walk(&function.loops, &mut |part| {
                    if let Kind::Literal(Value::Int(number)) = &part.kind {
                        named.push(number.clone());
                    }
                });
            }
        }
        named.sort();
        named.dedup();
        Self { program, function, random: fastrand::Rng::with_seed(0), named, drawn: Vec::new(), count: 0 }
    }

    fn number(&mut self, bounds: &Bounds) -> BigInt {
        let random = &mut self.random;
        let reach = (2 + self.count / 16).min(24) as i32;
        let nudge = random.i32(-1..=1);
        let number = match random.u8(..if self.count < SMALL { 5 } else { 12 }) {
            0 if !self.drawn.is_empty() => self.drawn[random.usize(..self.drawn.len())].clone(),
            0..=3 => random.i32(0..=reach).into(),
            4 => random.i32(-reach..=reach).into(),
            5..=7 => &self.named[random.usize(..self.named.len())] + nudge,
            8 => &bounds.high - random.u8(..3),
            9 => &bounds.low + random.u8(..3),
            10 => &bounds.high / 2 + nudge,
            _ => BigInt::from(random.i128(..)) >> (128 - random.u64(1..=bounds.high.bits().max(1)).min(128)),
        };
        let number =
            if bounds.contains(&number) { number } else { (-number).clamp(bounds.low.clone(), bounds.high.clone()) };
        self.drawn.push(number.clone());
        number
    }

    fn all(&mut self, types: &[Ty]) -> Vec<Value> {
        types.iter().map(|ty| self.value(ty)).collect()
    }

    fn value(&mut self, ty: &Ty) -> Value {
        match self.program.types.form(ty) {
            Form::Bool => Value::Bool(self.random.bool()),
            Form::Number(bounds) => Value::Int(self.number(&bounds.unwrap_or(Bounds::new(i128::MIN, i128::MAX)))),
            Form::Record(types) => Value::list(self.all(&types)),
            Form::Choice(variants) => {
                let tag = self.random.usize(..variants.len());
                Value::variant(tag, self.all(&variants[tag]))
            }
            Form::Seq(length, item) => {
                let length = match length {
                    Length::Array(length) => length,
                    _ => self.random.usize(..=(2 + self.count / 32).min(8)),
                };
                let mut items: Vec<_> = (0..length).map(|_| self.value(&item)).collect();
                if item.bounds().is_some() && self.random.bool() {
                    items.sort_by(|left, right| left.number().cmp(right.number()));
                }
                if ty.as_table().is_some() {
                    items.sort_by(|left, right| self.program.types.key_order(ty, left, right));
                    items.dedup_by(|left, right| left.parts()[0] == right.parts()[0]);
                }
                Value::list(items)
            }
        }
    }

    /// The next arguments, or `None` if those drawn are no values of their types.
    pub fn draw(&mut self) -> Option<Vec<Value>> {
        self.count += 1;
        self.drawn.clear();
        let function = self.function;
        let admitted = |ty| Some(self.value(ty)).filter(|value| self.program.types.admits(ty, value));

        function.param_types().map(admitted).collect()
    }
}
