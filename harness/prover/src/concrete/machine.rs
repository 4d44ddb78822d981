//! An interpreter for the lowered program.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Euclid, Signed, ToPrimitive, Zero};

use crate::{
    ir::{self, Branch, Call, CheckId, Expr, FunctionId, Kind, LoopId, Operator, Passing, Program, Role, Shift},
    ty::Ty,
    value::Value,
};

/// The stack that evaluation may use on its caller's thread, and then on one of its own.
const BORROWED_STACK: usize = 256 << 10;
const OWN_STACK: usize = 256 << 20;
/// Numbers of more bits than this are not computed.
const WIDEST: u64 = 1 << 16;
const REMEMBERED: usize = 1 << 16;

/// Why evaluation gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Failed(CheckId),
    /// A contract divided by zero, read past an end, or matched no arm.
    Undefined,
    /// The value is unspecified, or would take too long to find.
    Unknown,
}

enum Stop {
    Break(LoopId),
    Continue(LoopId),
    Return(Value),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Step<T = Value> = Result<T, Stop>;

/// One call of a function.
pub(crate) struct Activation {
    pub function: FunctionId,
    pub locals: Vec<Option<Value>>,
    /// The function's variant on entry.
    pub measure: Vec<Value>,
    /// For each loop that is running, its variant at the last test.
    pub loops: Vec<Option<Vec<Value>>>,
}

pub(crate) struct Machine<'p> {
    pub program: &'p Program,
    /// The steps that are left.
    pub fuel: u64,
    /// The call that broke a precondition or a variant, where the fault names only the clause.
    pub blamed: Option<CheckId>,
    /// Where they are wanted, the branches that were taken.
    pub taken: Option<HashSet<Branch>>,
    pub(super) in_contract: bool,
    /// Whether a recursive `#[logic]` function is running. Its fractions are never reduced.
    is_unfolding: bool,
    remembered: HashMap<(FunctionId, Vec<Value>), Value>,
    /// For each function that contracts call, the last arguments that fitted its types.
    admitted: HashMap<FunctionId, Vec<Value>>,
    /// The lowest address that the stack may reach, and whether the stack is this machine's own.
    stack: (usize, bool),
}

fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

fn failure(check: Option<CheckId>) -> Fault {
    check.map_or(Fault::Undefined, Fault::Failed)
}

/// `None` where the result is unspecified or too large.
pub(crate) fn arithmetic(operator: Operator, left: &BigInt, right: &BigInt) -> Option<BigInt> {
    Some(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply if left.bits() + right.bits() > WIDEST => return None,
        Operator::Multiply => left * right,
        Operator::BitAnd => left & right,
        Operator::CommonDivisor => left.gcd(right).max(1.into()),
        Operator::Power => {
            let exponent = right.to_u32()?;
            (left.bits() <= 1 || left.bits() * u64::from(exponent) <= WIDEST).then(|| left.pow(exponent))?
        }
        _ if right.is_zero() => return None,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::Euclid => left.div_euclid(right),
        Operator::Modulo => left.rem_euclid(right),
    })
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            fuel: 1 << 20,
            blamed: None,
            taken: None,
            in_contract: false,
            is_unfolding: false,
            remembered: HashMap::default(),
            admitted: HashMap::default(),
            stack: (stack_address().saturating_sub(BORROWED_STACK), false),
        }
    }

    /// Runs a function and checks its contracts. `&mut` arguments are changed in place.
    pub fn call(&mut self, id: FunctionId, args: &mut [Value]) -> Result<Value, Fault> {
        self.call_from(None, id, args)
    }

    fn call_from(&mut self, caller: Option<&Activation>, id: FunctionId, args: &mut [Value]) -> Result<Value, Fault> {
        let function = &self.program.functions[id];
        if stack_address() < self.stack.0 {
            return self.on_own_stack(|machine| machine.call_from(caller, id, args));
        }
        if function.role == Role::Logic && function.cycle.is_some() {
            return self.unfold(id, args);
        }
        let is_checked = function.runs() && !self.in_contract;
        let mut activation = Activation::new(self.program, id, args);
        if is_checked {
            self.enter(&mut activation, caller)?;
        } else if function.role != Role::Model {
            if function.runs() && !self.admits(id, args) {
                return Err(Fault::Undefined);
            }
            self.meets_precondition(&mut activation)
                .map_err(|fault| if fault == Fault::Unknown { fault } else { Fault::Undefined })?;
        }
        let result = self.value(&function.body, &mut activation)?;
        if is_checked {
            activation.locals[function.result] = Some(result.clone());
            self.leave(&mut activation)?;
        }
        for (param, arg) in function.params.iter().zip(args) {
            if param.passing == Passing::Mutable {
                *arg = activation.locals[param.local].take().ok_or(Fault::Unknown)?;
            }
        }
        Ok(result)
    }

    /// Whether a contract's arguments fit the function's types. A quantifier may pass one table for each of its
    /// own items, so a value that was passed last time is not gone through again.
    fn admits(&mut self, id: FunctionId, args: &[Value]) -> bool {
        let (program, known) = (self.program, self.admitted.get(&id));
        let is_known = |at: usize| match (known.map(|known| &known[at]), &args[at]) {
            (Some(Value::Parts(old_tag, old)), Value::Parts(tag, new)) => old_tag == tag && Arc::ptr_eq(old, new),
            _ => false,
        };
        let mut types = program.functions[id].param_types().enumerate();
        let admits = types.all(|(at, ty)| is_known(at) || program.types.admits(ty, &args[at]));
        if admits {
            self.admitted.insert(id, args.to_vec());
        }
        admits
    }

    fn on_own_stack(&mut self, run: impl FnOnce(&mut Self) -> Result<Value, Fault> + Send) -> Result<Value, Fault> {
        let borrowed = self.stack;
        if borrowed.1 {
            return Err(Fault::Unknown);
        }
        let result = crate::with_stack(OWN_STACK * 2, || {
            self.stack = (stack_address().saturating_sub(OWN_STACK), true);
            run(self)
        });
        self.stack = borrowed;
        result.unwrap_or(Err(Fault::Unknown))
    }

    /// A recursive `#[logic]` function, which is unspecified wherever it is not defined.
    fn unfold(&mut self, id: FunctionId, args: &[Value]) -> Result<Value, Fault> {
        let function = &self.program.functions[id];
        let key = args.iter().all(|arg| matches!(arg, Value::Int(_))).then(|| (id, args.to_vec()));
        if let Some(known) = key.as_ref().and_then(|key| self.remembered.get(key)) {
            return Ok(known.clone());
        }
        let is_negative = |(ty, arg): (&Ty, &Value)| {
            ty.bounds().is_some_and(|bounds| bounds.low.is_zero()) && arg.number().is_negative()
        };
        if function.param_types().zip(args).any(is_negative) {
            return Err(Fault::Unknown);
        }
        let mut activation = Activation::new(self.program, id, args);
        let outer = (self.in_contract, self.is_unfolding);
        (self.in_contract, self.is_unfolding) = (true, true);
        let result =
            self.meets_precondition(&mut activation).and_then(|()| self.value(&function.body, &mut activation));
        (self.in_contract, self.is_unfolding) = outer;
        let result = result.map_err(|_| Fault::Unknown)?;
        if let Some(key) = key.filter(|_| self.remembered.len() < REMEMBERED) {
            self.remembered.insert(key, result.clone());
        }
        Ok(result)
    }

    /// The value of a body or a claim.
    pub(super) fn value(&mut self, expr: &Expr, activation: &mut Activation) -> Result<Value, Fault> {
        match self.eval(expr, activation) {
            Ok(value) | Err(Stop::Return(value)) => Ok(value),
            Err(Stop::Fault(fault)) => Err(fault),
            Err(Stop::Break(_) | Stop::Continue(_)) => unreachable!("a jump stays inside its loop"),
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.fuel = self.fuel.checked_sub(steps as u64).ok_or(Fault::Unknown)?;
        Ok(())
    }

    fn each(&mut self, parts: &[Expr], at: &mut Activation) -> Step<Vec<Value>> {
        parts.iter().map(|part| self.eval(part, at)).collect()
    }

    fn pair(&mut self, [left, right]: &[Expr; 2], at: &mut Activation) -> Step<(Value, Value)> {
        Ok((self.eval(left, at)?, self.eval(right, at)?))
    }

    fn eval(&mut self, mut expr: &Expr, at: &mut Activation) -> Step {
        self.spend(1)?;
        loop {
            expr = match &expr.kind {
                Kind::If(parts) => {
                    let holds = self.eval(&parts[0], at)?.is_true();
                    if let Some(taken) = &mut self.taken {
                        taken.insert(ir::branch(parts, holds));
                    }
                    &parts[if holds { 1 } else { 2 }]
                }
                Kind::Block(steps) => {
                    let (last, steps) = steps.split_last().expect("a block is never empty");
                    steps.iter().try_for_each(|step| self.eval(step, at).map(drop))?;
                    last
                }
                Kind::Literal(value) => return Ok(value.clone()),
                Kind::Local(local) => {
                    return Ok(at.locals[*local].clone().ok_or(Fault::Unknown)?);
                }
                Kind::Call(call) => return self.invoke(call, at),
                Kind::Loop(id) => return self.repeat(*id, at),
                _ => return self.operation(expr, at),
            };
        }
    }

    fn operation(&mut self, expr: &Expr, at: &mut Activation) -> Step {
        Ok(match &expr.kind {
            Kind::Arithmetic(Operator::CommonDivisor, _) if self.is_unfolding => Value::int(1),
            Kind::Arithmetic(operator, parts) => {
                let (left, right) = self.pair(parts, at)?;
                Value::Int(arithmetic(*operator, left.number(), right.number()).ok_or(Fault::Unknown)?)
            }
            Kind::Less(parts) => {
                let (left, right) = self.pair(parts, at)?;
                Value::Bool(self.program.types.order(&parts[0].ty, &left, &right).is_lt())
            }
            Kind::Equal(parts) => self.pair(parts, at).map(|(left, right)| Value::Bool(left == right))?,
            Kind::Not(truth) => Value::Bool(!self.eval(truth, at)?.is_true()),
            Kind::Fit(number, check) => {
                let number = self.eval(number, at)?;
                self.program.types.admits(&expr.ty, &number).then_some(number).ok_or(Fault::Failed(*check))?
            }
            Kind::Record(parts) | Kind::List(parts) => Value::list(self.each(parts, at)?),
            Kind::Variant(tag, parts) => Value::variant(*tag, self.each(parts, at)?),
            Kind::Repeat(parts) => {
                let (item, count) = self.pair(parts, at)?;
                let count = count.number().to_usize().ok_or(Fault::Unknown)?;
                self.spend(count / 8)?;
                Value::list(std::iter::repeat_n(item, count))
            }
            Kind::Resize(parts) => {
                let (items, count) = self.pair(parts, at)?;
                self.spend(items.parts().len() / 8)?;
                let padded = items.parts().iter().cloned().chain(std::iter::repeat(Value::Bool(false)));
                Value::list(padded.take(count.number().to_usize().ok_or(Fault::Unknown)?))
            }
            Kind::Shift(shift, parts) => {
                let (items, index) = self.pair(parts, at)?;
                self.spend(items.parts().len() / 8)?;
                let (mut items, index) = (items.parts().to_vec(), index.number().to_usize().ok_or(Fault::Unknown)?);
                match shift {
                    Shift::Open => items.insert(index, Value::Bool(false)),
                    Shift::Close => drop(items.remove(index)),
                }
                Value::list(items)
            }
            Kind::Rank(parts) => {
                let ((table, key), types) = (self.pair(parts, at)?, &self.program.types);
                let (ty, _) = parts[0].ty.as_table().expect("only a table has ranks");
                Value::int(table.parts().partition_point(|entry| types.order(ty, &entry.parts()[0], &key).is_lt()))
            }
            Kind::Field(whole, index) | Kind::Payload(whole, _, index) => self.eval(whole, at)?.parts()[*index].clone(),
            Kind::Tag(whole) => Value::int(self.eval(whole, at)?.tag()),
            Kind::Len(items) => Value::int(self.eval(items, at)?.parts().len()),
            Kind::Index(parts, check) => {
                let (items, index) = self.pair(parts, at)?;
                index.number().to_usize().and_then(|index| items.parts().get(index)).ok_or(failure(*check))?.clone()
            }
            Kind::Slice(parts, check) => {
                let parts = self.each(&parts[..], at)?;
                let range = parts[1].number().to_usize().zip(parts[2].number().to_usize());
                let items = range.and_then(|(start, end)| parts[0].parts().get(start..end)).ok_or(failure(*check))?;
                self.spend(items.len() / 8)?;
                Value::list(items.iter().cloned())
            }
            Kind::Assign(parts, _) => {
                let value = self.eval(&parts[0], at)?;
                *self.place(&parts[1], at)? = value;
                Value::unit()
            }
            Kind::Forall(variable, parts) => {
                let (mut next, end) = (self.eval(&parts[0], at)?.number().clone(), self.eval(&parts[1], at)?);
                // A quantifier is defined only if its body is throughout, so none is cut short.
                let mut holds = true;
                while next < *end.number() {
                    at.locals[*variable] = Some(Value::Int(next.clone()));
                    holds &= self.eval(&parts[2], at)?.is_true();
                    next += 1;
                }
                Value::Bool(holds)
            }
            Kind::Assert(_) if self.in_contract => Value::unit(),
            Kind::Assert(clause) => self.assert(*clause, at).map(|()| Value::unit())?,
            Kind::Break(id) => return Err(Stop::Break(*id)),
            Kind::Continue(id) => return Err(Stop::Continue(*id)),
            Kind::Return(value) => return Err(Stop::Return(self.eval(value, at)?)),
            Kind::Panic(check) => return Err(failure(*check).into()),
            Kind::If(_) | Kind::Block(_) | Kind::Literal(_) | Kind::Local(_) | Kind::Call(_) | Kind::Loop(_) => {
                self.eval(expr, at)?
            }
        })
    }

    fn place<'a>(&mut self, place: &Expr, at: &'a mut Activation) -> Step<&'a mut Value> {
        let (index, check) = match &place.kind {
            Kind::Local(local) => return Ok(at.locals[*local].get_or_insert(Value::Bool(false))),
            Kind::Field(_, index) => (Some(*index), None),
            Kind::Index(parts, check) => (self.eval(&parts[1], at)?.number().to_usize(), *check),
            _ => unreachable!("only places are assigned to"),
        };
        let Value::Parts(_, parts) = self.place(&place.parts()[0], at)? else {
            return Err(Fault::Unknown.into());
        };
        Ok(index.and_then(|index| Arc::make_mut(parts).get_mut(index)).ok_or(failure(check))?)
    }

    fn repeat(&mut self, id: LoopId, at: &mut Activation) -> Step {
        let looped = &self.program.functions[at.function].loops[id];
        at.loops[id] = None;
        loop {
            self.reach_test(id, at)?;
            let mut pass = || {
                if !self.eval(&looped.test, at)?.is_true() {
                    return Err(Stop::Break(id));
                }
                self.eval(&looped.body, at)
            };
            match pass() {
                Err(Stop::Break(left)) if left == id => return Ok(Value::unit()),
                Err(Stop::Continue(next)) if next == id => {}
                other => _ = other?,
            }
            at.count(looped);
        }
    }

    fn invoke(&mut self, call: &Call, at: &mut Activation) -> Step {
        let callee = &self.program.functions[call.callee];
        let mut args = self.each(&call.args, at)?;
        let site = |clause: CheckId| {
            let position = callee.requires.iter().position(|known| known.check == clause);
            position.and_then(|position| call.requires.get(position).copied())
        };
        if callee.role == Role::Model && !callee.requires.is_empty() {
            match self.meets_precondition(&mut Activation::new(self.program, call.callee, &args)) {
                Err(Fault::Failed(clause)) => return Err(failure(site(clause)).into()),
                other => other?,
            }
        }
        let result = self.call_from(Some(at), call.callee, &mut args);
        if let (Err(Fault::Failed(clause)), None, false) = (result.as_ref(), self.blamed, self.in_contract) {
            self.blamed = if *clause == callee.ends { call.falls } else { site(*clause) };
        }
        let result = result?;
        for ((param, place), value) in callee.params.iter().zip(&call.args).zip(args) {
            if param.passing == Passing::Mutable {
                *self.place(place, at)? = value;
            }
        }
        Ok(result)
    }
}
