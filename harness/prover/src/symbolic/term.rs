//! Terms of SMT-LIB, folded as they are built.

use std::{
    fmt::{self, Write},
    hash::{BuildHasher, Hash, Hasher},
    rc::Rc,
};

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::{concrete::arithmetic, ir::Operator};

pub(super) type SymbolId = usize;

/// Integers or booleans, inside `depth` arrays that are indexed by integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    pub is_bool: bool,
    pub depth: u8,
}

impl Sort {
    pub const INT: Self = Self { is_bool: false, depth: 0 };
    pub const BOOL: Self = Self { is_bool: true, depth: 0 };

    pub fn lifted(self, by: u8) -> Self {
        Self { depth: self.depth + by, ..self }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (depth, base) = (self.depth.into(), if self.is_bool { "Bool" } else { "Int" });
        write!(f, "{}{base}{}", "(Array Int ".repeat(depth), ")".repeat(depth))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Int(BigInt),
    Bool(bool),
    /// A variable of a quantifier. An inner quantifier's has the higher number.
    Bound(usize),
    Symbol(SymbolId),
    Builtin(&'static str),
    /// An array with its one argument throughout.
    Constant,
    /// Its arguments are a body and perhaps a pattern.
    Forall(Vec<Term>),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Node {
    hash: u64,
    pub head: Head,
    pub args: Vec<Term>,
    pub sort: Sort,
    /// The number of nodes when it is written out.
    pub size: usize,
    /// The outermost variable that it uses and does not bind.
    pub free: Option<usize>,
    pub is_quantified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term(Rc<Node>);

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::ops::Deref for Term {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Term {
    pub fn new(head: Head, args: Vec<Self>, sort: Sort) -> Self {
        let free = args.iter().filter_map(|arg| arg.free).min();
        Self(Rc::new(Node {
            hash: foldhash::fast::FixedState::default().hash_one((&head, &args)),
            size: args.iter().fold(1, |size, arg| size.saturating_add(arg.size)),
            free: match &head {
                Head::Bound(number) => Some(*number),
                Head::Forall(variables) => free.filter(|&free| Some(free) < variables[0].free),
                _ => free,
            },
            is_quantified: matches!(head, Head::Forall(_)) || args.iter().any(|arg| arg.is_quantified),
            head,
            args,
            sort,
        }))
    }

    pub fn int(value: impl Into<BigInt>) -> Self {
        Self::new(Head::Int(value.into()), Vec::new(), Sort::INT)
    }

    pub fn truth(value: bool) -> Self {
        Self::new(Head::Bool(value), Vec::new(), Sort::BOOL)
    }

    fn builtin<const N: usize>(name: &'static str, args: [&Self; N], sort: Sort) -> Self {
        Self::new(Head::Builtin(name), args.map(Self::clone).into(), sort)
    }

    pub fn as_int(&self) -> Option<&BigInt> {
        match &self.head {
            Head::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn is(&self, truth: bool) -> bool {
        self.head == Head::Bool(truth)
    }

    /// An operator that SMT-LIB has. Division by zero is unspecified there too.
    pub fn apply(&self, operator: Operator, other: &Self) -> Self {
        let (left, right) = (self.as_int(), other.as_int());
        if let Some(value) = left.zip(right).and_then(|(left, right)| arithmetic(operator, left, right)) {
            return Self::int(value);
        }
        let (is_zero, is_one) =
            (|n: Option<&BigInt>| n.is_some_and(Zero::is_zero), |n: Option<&BigInt>| n.is_some_and(One::is_one));
        let name = match operator {
            Operator::Add | Operator::Subtract if is_zero(right) => return self.clone(),
            Operator::Multiply | Operator::Divide | Operator::Euclid if is_one(right) => {
                return self.clone();
            }
            Operator::Add if is_zero(left) => return other.clone(),
            Operator::Multiply if is_one(left) => return other.clone(),
            Operator::Multiply if is_zero(left) || is_zero(right) => return Self::int(0),
            Operator::Modulo | Operator::Remainder if is_one(right) => return Self::int(0),
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Euclid => "div",
            Operator::Modulo => "mod",
            // SMT-LIB's division is Euclidean, which is Rust's only for a dividend that is not negative.
            Operator::Divide | Operator::Remainder => {
                let euclidean = if operator == Operator::Divide { Operator::Euclid } else { Operator::Modulo };
                let mirrored = self.negative().apply(euclidean, other).negative();
                return Self::int(0).at_most(self).choose(&self.apply(euclidean, other), &mirrored);
            }
            Operator::Power | Operator::BitAnd | Operator::CommonDivisor => {
                unreachable!("these are functions of the script's own")
            }
        };
        Self::builtin(name, [self, other], Sort::INT)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.apply(Operator::Add, other)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.apply(Operator::Subtract, other)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.apply(Operator::Multiply, other)
    }

    fn negative(&self) -> Self {
        Self::int(0).minus(self)
    }

    pub fn less(&self, other: &Self) -> Self {
        match self.as_int().zip(other.as_int()) {
            Some((left, right)) => Self::truth(left < right),
            None => Self::builtin("<", [self, other], Sort::BOOL),
        }
    }

    pub fn at_most(&self, other: &Self) -> Self {
        other.less(self).not()
    }

    /// Whether `start <= self < end`.
    pub fn lies_in(&self, start: &Self, end: &Self) -> Self {
        start.at_most(self).and(&self.less(end))
    }

    pub fn equal(&self, other: &Self) -> Self {
        match (&self.head, &other.head) {
            _ if self == other => Self::truth(true),
            (Head::Int(_), Head::Int(_)) => Self::truth(false),
            (Head::Bool(_), _) => self.choose(other, &other.not()),
            (_, Head::Bool(_)) => other.equal(self),
            // The tag of an `Option` that was just built, compared with one of its values.
            (Head::Builtin("ite"), Head::Int(_)) if self.args[1..].iter().all(|arm| arm.as_int().is_some()) => {
                self.args[0].choose(&self.args[1].equal(other), &self.args[2].equal(other))
            }
            _ => Self::builtin("=", [self, other], Sort::BOOL),
        }
    }

    pub fn not(&self) -> Self {
        match self.head {
            Head::Bool(truth) => Self::truth(!truth),
            Head::Builtin("not") => self.args[0].clone(),
            Head::Builtin("<") => Self::builtin("<=", [&self.args[1], &self.args[0]], Sort::BOOL),
            Head::Builtin("<=") => Self::builtin("<", [&self.args[1], &self.args[0]], Sort::BOOL),
            _ => Self::builtin("not", [self], Sort::BOOL),
        }
    }

    /// `and` or `or`, of which `neutral` is the identity.
    fn join(&self, name: &'static str, neutral: bool, other: &Self) -> Self {
        if self.is(neutral) || other.is(!neutral) {
            other.clone()
        } else if other.is(neutral) || self.is(!neutral) || self == other {
            self.clone()
        } else {
            Self::builtin(name, [self, other], Sort::BOOL)
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        self.join("and", true, other)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.join("or", false, other)
    }

    pub fn implies(&self, other: &Self) -> Self {
        match (&self.head, &other.head) {
            (Head::Bool(_), _) | (_, Head::Bool(_)) => self.not().or(other),
            _ => Self::builtin("=>", [self, other], Sort::BOOL),
        }
    }

    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(Self::truth(true), |all, term| all.and(&term))
    }

    pub fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        match (&self.head, &then.head, &otherwise.head) {
            (Head::Bool(false), ..) => otherwise.clone(),
            _ if self.is(true) || then == otherwise => then.clone(),
            (_, Head::Bool(true), _) => self.or(otherwise),
            (_, Head::Bool(false), _) => self.not().and(otherwise),
            (_, _, Head::Bool(true)) => self.implies(then),
            (_, _, Head::Bool(false)) => self.and(then),
            _ => Self::builtin("ite", [self, then, otherwise], then.sort),
        }
    }

    /// An array that holds this throughout.
    pub fn throughout(&self) -> Self {
        Self::new(Head::Constant, vec![self.clone()], self.sort.lifted(1))
    }

    pub fn select(&self, index: &Self) -> Self {
        match self.head {
            Head::Constant => self.args[0].clone(),
            Head::Builtin("store") if self.args[1] == *index => self.args[2].clone(),
            Head::Builtin("store") if self.args[1].equal(index).is(false) => self.args[0].select(index),
            _ => Self::builtin("select", [self, index], Sort { depth: self.sort.depth - 1, ..self.sort }),
        }
    }

    pub fn store(&self, index: &Self, item: &Self) -> Self {
        // So the length of each array in a sequence stays a constant.
        if self.head == Head::Constant && self.args[0] == *item {
            return self.clone();
        }
        Self::builtin("store", [self, index, item], self.sort)
    }

    /// This, for all values of `variables`. The solver instantiates it on terms like `pattern`.
    pub fn for_all(&self, variables: Vec<Self>, pattern: Option<Self>) -> Self {
        if variables.is_empty() || self.free.is_none() {
            return self.clone();
        }
        Self::new(Head::Forall(variables), [self.clone()].into_iter().chain(pattern).collect(), Sort::BOOL)
    }

    pub fn write(&self, name: &impl Fn(SymbolId, &mut String), out: &mut String) {
        let is_list = !self.args.is_empty();
        out.push_str(if is_list { "(" } else { "" });
        match &self.head {
            Head::Int(value) if value.is_negative() => _ = write!(out, "(- {})", value.magnitude()),
            Head::Int(value) => _ = write!(out, "{value}"),
            Head::Bool(truth) => _ = write!(out, "{truth}"),
            Head::Bound(number) => _ = write!(out, "?{number}"),
            Head::Symbol(symbol) => name(*symbol, out),
            Head::Builtin(builtin) => out.push_str(builtin),
            Head::Constant => _ = write!(out, "(as const {})", self.sort),
            Head::Forall(variables) => {
                out.push_str("forall (");
                for variable in variables {
                    out.push('(');
                    variable.write(name, out);
                    _ = write!(out, " {})", variable.sort);
                }
                out.push(')');
                if let [body, pattern] = &self.args[..] {
                    out.push_str(" (! ");
                    body.write(name, out);
                    out.push_str(" :pattern (");
                    pattern.write(name, out);
                    return out.push_str(")))");
                }
            }
        }
        for arg in &self.args {
            out.push(' ');
            arg.write(name, out);
        }
        out.push_str(if is_list { ")" } else { "" });
    }
}
