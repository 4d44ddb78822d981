//! A twin after names and types are resolved: a small expression language with no patterns, no
//! references and no machine arithmetic. Each place where Rust could panic carries a check.

use num_bigint::BigInt;

use crate::{
    ObligationKind,
    hook::Hook,
    reading::Reading,
    source::Span,
    ty::{Ty, Types},
    value::Value,
};

pub(crate) type FunctionId = usize;
pub(crate) type LocalId = usize;
pub(crate) type CheckId = usize;
pub(crate) type LoopId = usize;
pub(crate) type ClaimId = usize;

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub types: Types,
    pub functions: Vec<Function>,
    pub checks: Vec<Check>,
    /// The places at which a build may rewrite the source.
    pub hooks: Vec<Hook>,
    /// What the compiler is to confirm.
    pub readings: Vec<Reading>,
    /// Whether the twin names anything from `yang-twin`'s decimals.
    pub uses_decimals: bool,
}

impl Program {
    /// The functions that run, and that no other function names.
    pub fn roots(&self) -> Vec<FunctionId> {
        let mut is_root: Vec<_> = self.functions.iter().map(|function| function.role == Role::Code).collect();
        for (id, function) in self.functions.iter().enumerate() {
            for root in function.claims.iter().chain([&function.body]) {
                root.walk(&function.loops, &mut |part| match &part.kind {
                    Kind::Call(call) if call.callee != id => is_root[call.callee] = false,
                    _ => {}
                });
            }
        }
        (0..is_root.len()).filter(|&id| is_root[id]).collect()
    }
}

/// Something that must hold at one place.
#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub kind: ObligationKind,
    pub function: FunctionId,
    pub span: Span,
    /// The clause at stake, where it stands elsewhere: a callee's precondition.
    pub clause: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// Runs, with the machine's arithmetic.
    #[default]
    Code,
    /// A `#[logic]` function as contracts see it.
    Logic,
    /// A `#[logic]` function as code calls it. Once it is shown not to overflow, it means the same.
    Computed(FunctionId),
    /// What one use of a library method means.
    Model,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    /// Its path in the source, such as `pay` or `Account::pay`.
    pub name: String,
    pub span: Span,
    pub role: Role,
    pub is_public: bool,
    /// Whether it implements `Default` or `From`.
    pub is_of_trait: bool,
    pub params: Vec<Param>,
    /// The local that `result` names.
    pub result: LocalId,
    pub locals: Vec<Local>,
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    pub variant: Vec<ClaimId>,
    /// That its recursion ends.
    pub ends: CheckId,
    /// That some input meets its precondition.
    pub feasible: CheckId,
    pub depends: Vec<Depends>,
    pub body: Expr,
    pub loops: Vec<Loop>,
    /// Every expression of its contracts.
    pub claims: Vec<Expr>,
    /// Shared by the functions that call one another, where it is recursive.
    pub cycle: Option<usize>,
    /// Whether its body can stand for a call: no loop and no recursion, here or in a callee.
    pub is_transparent: bool,
}

impl Function {
    pub fn result_ty(&self) -> &Ty {
        &self.locals[self.result].ty
    }

    pub fn param_types(&self) -> impl Iterator<Item = &Ty> {
        self.params.iter().map(|param| &self.locals[param.local].ty)
    }

    /// The result and then the `&mut` parameters, with their names.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &Ty)> {
        let changed = self.params.iter().filter(|param| param.passing == Passing::Mutable);
        let changed = changed.map(|param| &self.locals[param.local]).map(|local| (&*local.name, &local.ty));
        [("result", self.result_ty())].into_iter().chain(changed)
    }

    /// Whether it is there only for its postcondition.
    pub fn is_lemma(&self) -> bool {
        !self.ensures.is_empty() && *self.result_ty() == Ty::unit() && self.outputs().count() == 1
    }

    /// Whether it is `insert` or `remove` of a `Table`, whose first two parameters are the table and the key.
    pub fn adds_or_removes_key(&self) -> bool {
        let mut shifts = false;
        self.body.walk(&self.loops, &mut |part| shifts |= matches!(part.kind, Kind::Shift(..)));
        shifts
    }

    pub fn runs(&self) -> bool {
        matches!(self.role, Role::Code | Role::Computed(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Param {
    pub local: LocalId,
    /// Holds the value on entry throughout: what `old` reads.
    pub entry: LocalId,
    pub passing: Passing,
    /// Whether it is written `&mut [T]`. Behind `&mut &[T]`, the length can change too.
    pub keeps_length: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    Value,
    Shared,
    Mutable,
}

#[derive(Clone, Debug)]
pub(crate) struct Local {
    /// Empty for a temporary.
    pub name: String,
    pub ty: Ty,
    pub span: Span,
    pub access: Access,
}

/// What may be done with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Owned,
    /// Declared without a value.
    Late,
    /// A `&mut` parameter. It may not be copied, so that no two names reach one place.
    Borrowed,
    /// Bound by a pattern through a `&mut` parameter. It may only be read.
    Lent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clause {
    pub claim: ClaimId,
    pub check: CheckId,
}

/// One output of a `#[depends]`, with its inputs. Each is a name, or a name and fields after dots.
#[derive(Clone, Debug)]
pub(crate) struct Depends {
    pub output: String,
    pub inputs: Vec<String>,
    pub check: CheckId,
}

#[derive(Debug, Default)]
pub(crate) struct Loop {
    pub test: Expr,
    pub body: Expr,
    /// Each invariant with its check on entry, and its check after a pass.
    pub invariants: Vec<(Clause, CheckId)>,
    pub variant: Vec<ClaimId>,
    /// That it ends.
    pub ends: CheckId,
    pub counter: Option<Counter>,
}

/// What a `for` loop counts with. Nothing else assigns to it, so the loop needs no variant.
#[derive(Debug)]
pub(crate) struct Counter {
    pub local: LocalId,
    pub step: BigInt,
    /// What holds of the counter at each test, by construction.
    pub range: Expr,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub ty: Ty,
}

/// A check is `None` in a contract, where its failure leaves the contract undefined.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Literal(Value),
    Local(LocalId),
    /// Mathematical, and unspecified where the divisor is zero.
    Arithmetic(Operator, Box<[Expr; 2]>),
    /// In the order of the first operand's type.
    Less(Box<[Expr; 2]>),
    Equal(Box<[Expr; 2]>),
    Not(Box<Expr>),
    /// The same number, which must lie within this expression's type.
    Fit(Box<Expr>, CheckId),
    /// A tuple or a struct.
    Record(Vec<Expr>),
    Variant(usize, Vec<Expr>),
    List(Vec<Expr>),
    /// An item and a count.
    Repeat(Box<[Expr; 2]>),
    /// A sequence and its new length. Items that it gains are unspecified.
    Resize(Box<[Expr; 2]>),
    /// A sequence, and the index at which it gains an unspecified item or loses one.
    Shift(Shift, Box<[Expr; 2]>),
    /// A table and a key: how many of its keys are below that.
    Rank(Box<[Expr; 2]>),
    Field(Box<Expr>, usize),
    Tag(Box<Expr>),
    /// A variant's number, and its field's.
    Payload(Box<Expr>, usize, usize),
    Len(Box<Expr>),
    Index(Box<[Expr; 2]>, Option<CheckId>),
    /// A sequence, a start and an end.
    Slice(Box<[Expr; 3]>, Option<CheckId>),
    /// A value, then the place that takes it. The span is that of a store that the user wrote.
    Assign(Box<[Expr; 2]>, Option<Span>),
    /// Has the value of its last expression, and is never empty.
    Block(Vec<Expr>),
    If(Box<[Expr; 3]>),
    Loop(LoopId),
    Break(LoopId),
    Continue(LoopId),
    Return(Box<Expr>),
    Call(Box<Call>),
    /// A variable, then its start, its end and what holds of it in between.
    Forall(LocalId, Box<[Expr; 3]>),
    Assert(Clause),
    Panic(Option<CheckId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Open,
    Close,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub callee: FunctionId,
    /// A place where the parameter is `&mut`.
    pub args: Vec<Expr>,
    /// One for each of the callee's preconditions, or none in a contract.
    pub requires: Vec<CheckId>,
    /// That the variant falls, should the call be recursive. `None` in a contract.
    pub falls: Option<CheckId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Toward zero.
    Divide,
    /// With the sign of the dividend.
    Remainder,
    /// So that `Modulo` is what remains.
    Euclid,
    /// Never negative.
    Modulo,
    Power,
    BitAnd,
    /// A divisor of two denominators. At run time it is the greatest. A proof may take 1, since that
    /// leaves each fraction's value as it is and makes no term smaller.
    CommonDivisor,
}

/// One outcome of an `If`, by the address of its parts.
pub(crate) type Branch = (usize, bool);

pub(crate) fn branch(parts: &[Expr; 3], is_taken: bool) -> Branch {
    (parts.as_ptr().addr(), is_taken)
}

impl Default for Expr {
    fn default() -> Self {
        Self::literal(Value::unit(), Ty::unit())
    }
}

/// The parts of an expression, for both kinds of borrow.
macro_rules! parts {
    ($kind:expr, $one:path, $($borrow:tt)+) => {
        match $kind {
            Kind::Not(part)
            | Kind::Fit(part, _)
            | Kind::Field(part, _)
            | Kind::Tag(part)
            | Kind::Payload(part, ..)
            | Kind::Len(part)
            | Kind::Return(part) => $one(part),
            Kind::Arithmetic(_, parts)
            | Kind::Less(parts)
            | Kind::Equal(parts)
            | Kind::Repeat(parts)
            | Kind::Resize(parts)
            | Kind::Shift(_, parts)
            | Kind::Rank(parts)
            | Kind::Index(parts, _)
            | Kind::Assign(parts, _) => $($borrow)+ parts[..],
            Kind::Slice(parts, _) | Kind::If(parts) | Kind::Forall(_, parts) => $($borrow)+ parts[..],
            Kind::Record(parts) | Kind::Variant(_, parts) | Kind::List(parts) | Kind::Block(parts) => parts,
            Kind::Call(call) => $($borrow)+ call.args,
            Kind::Literal(_)
            | Kind::Local(_)
            | Kind::Loop(_)
            | Kind::Break(_)
            | Kind::Continue(_)
            | Kind::Assert(_)
            | Kind::Panic(_) => $($borrow)+ [],
        }
    };
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty) -> Self {
        Self { kind, ty }
    }

    pub fn literal(value: Value, ty: Ty) -> Self {
        Self::new(Kind::Literal(value), ty)
    }

    pub fn number(value: impl Into<BigInt>) -> Self {
        Self::literal(Value::int(value), Ty::Math)
    }

    pub fn truth(value: bool) -> Self {
        Self::literal(Value::Bool(value), Ty::Bool)
    }

    pub fn block(steps: impl IntoIterator<Item = Self>, last: Self) -> Self {
        let ty = last.ty.clone();
        let mut steps: Vec<_> = steps.into_iter().collect();
        if steps.is_empty() {
            return last;
        }
        steps.push(last);
        Self::new(Kind::Block(steps), ty)
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let ty = then.ty.clone();
        Self::new(Kind::If(Box::new([self, then, otherwise])), ty)
    }

    pub fn and(self, other: Self) -> Self {
        match self.kind {
            Kind::Literal(Value::Bool(true)) => other,
            _ => self.choose(other, Self::truth(false)),
        }
    }

    pub fn or(self, other: Self) -> Self {
        self.choose(Self::truth(true), other)
    }

    pub fn negated(self) -> Self {
        Self::new(Kind::Not(Box::new(self)), Ty::Bool)
    }

    pub fn less(self, other: Self) -> Self {
        Self::new(Kind::Less(Box::new([self, other])), Ty::Bool)
    }

    pub fn equal(self, other: Self) -> Self {
        Self::new(Kind::Equal(Box::new([self, other])), Ty::Bool)
    }

    pub fn apply(self, operator: Operator, other: Self) -> Self {
        Self::new(Kind::Arithmetic(operator, Box::new([self, other])), Ty::Math)
    }

    pub fn plus(self, number: impl Into<BigInt>) -> Self {
        self.apply(Operator::Add, Self::number(number))
    }

    pub fn length(self) -> Self {
        Self::new(Kind::Len(Box::new(self)), Ty::USIZE)
    }

    pub fn field(self, index: usize, ty: Ty) -> Self {
        Self::new(Kind::Field(Box::new(self), index), ty)
    }

    pub fn has_tag(self, tag: usize) -> Self {
        Self::new(Kind::Tag(Box::new(self)), Ty::Math).equal(Self::number(tag))
    }

    pub fn payload(self, tag: usize, index: usize, ty: Ty) -> Self {
        Self::new(Kind::Payload(Box::new(self), tag, index), ty)
    }

    pub fn store(self, value: Self, written: Option<Span>) -> Self {
        Self::new(Kind::Assign(Box::new([value, self]), written), Ty::unit())
    }

    /// The same value under another type. It is no longer a place.
    pub fn retyped(self, ty: Ty) -> Self {
        Self::new(Kind::Block(vec![self]), ty)
    }

    /// The expressions directly inside, in the order in which they are evaluated. Loops and
    /// claims keep theirs in the function.
    pub fn parts(&self) -> &[Self] {
        parts!(&self.kind, std::slice::from_ref, &)
    }

    pub fn parts_mut(&mut self) -> &mut [Self] {
        parts!(&mut self.kind, std::slice::from_mut, &mut)
    }

    /// Visits this expression and all inside it, the loops' tests and bodies included.
    pub fn walk<'a>(&'a self, loops: &'a [Loop], visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        if let Kind::Loop(id) = self.kind {
            loops[id].test.walk(loops, visit);
            loops[id].body.walk(loops, visit);
        }
        for part in self.parts() {
            part.walk(loops, visit);
        }
    }

    /// The variable that a place lies in, or `None` if this is no place.
    pub fn root(&self) -> Option<LocalId> {
        match &self.kind {
            Kind::Local(local) => Some(*local),
            Kind::Field(..) | Kind::Index(..) => self.parts()[0].root(),
            _ => None,
        }
    }
}
