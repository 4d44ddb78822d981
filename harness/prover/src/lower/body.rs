//! The state of lowering one function, and the order in which its parts are lowered: code first,
//! then contracts, so that a contract can never sway the type of a variable.

use foldhash::HashMap;
use num_bigint::BigInt;

use super::{
    Lowerer, Parameter, Result,
    contract::Pending,
    infer::Inference,
    lending::{Loan, Request},
    library::Instance,
    traits::Awaited,
    types::Scope,
};
use crate::{
    ObligationKind,
    hook::{Hook, HookKind},
    ir::{Access, Check, CheckId, Expr, Function, FunctionId, Kind, Local, LocalId, LoopId, Param, Passing, Role},
    reading::{Read, Reading},
    source::{Objection, Span, refuse},
    ty::{Length, Ty},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Code,
    /// Code that the compiler evaluates.
    Constant,
    /// Integers are unbounded, and nothing outside the contract changes.
    Contract,
    /// A contract in which operators are bare mathematics.
    Model,
}

/// A loop that is being lowered.
pub(super) struct Enclosing {
    pub id: LoopId,
    pub label: String,
    /// Takes the value of a `break`.
    pub value: LocalId,
}

pub(super) struct Body<'l, 'a> {
    pub file: &'l mut Lowerer<'a>,
    pub id: FunctionId,
    pub function: Function,
    pub mode: Mode,
    pub inference: Inference,
    pub scope: Scope,
    pub variables: Vec<(String, LocalId)>,
    pub enclosing: Vec<Enclosing>,
    /// Inside a clause or a closure, the first of its own locals. Control cannot leave either.
    pub floor: Option<LocalId>,
    /// Whether parameters are read as they were on entry.
    pub in_old: bool,
    /// Locals from this one on were declared by contracts.
    pub first_of_contracts: LocalId,
    /// Whether the function has no contract attribute, so that Cargo's build runs its assertions.
    pub runs_assertions: bool,
    pub depth: usize,
    /// Integer literals, whose ranges are checked once their types are known.
    pub literals: Vec<(BigInt, Ty, Span)>,
    /// The operands of `==`.
    pub compared: Vec<(Ty, Span)>,
    /// Each sum of decimals: the scale of its terms, and its own type.
    pub decimal_sums: Vec<(u32, Ty, Span)>,
    pub awaited: Vec<Awaited>,
    pub loans: Vec<Loan>,
    pub request: Option<Request>,
    /// The place that each name of a `&mut` stands for.
    pub aliases: HashMap<LocalId, Expr>,
    /// A variable that holds a `&mut`, and the one that it reaches into.
    pub holders: Vec<(LocalId, LocalId)>,
    pub pending: Vec<Pending>,
    pub instances: Vec<Instance<'a>>,
    pub readings: Vec<Reading>,
    /// The innermost statement that is being lowered.
    pub statement: Span,
    /// Whether something that was refused is an operand of the current expression, or of any.
    pub has_refused_operand: bool,
    pub has_refused_part: bool,
    /// Whether this is a model, and uses the library's arithmetic on `Exact`, which can overflow.
    pub may_overflow: bool,
    /// Whether this is the model of a call that code makes.
    pub is_run: bool,
    hooks: Vec<Hook>,
}

impl<'a> Lowerer<'a> {
    /// Lowers the function with this signature into `id`.
    pub(super) fn define(&mut self, written: FunctionId, id: FunctionId) -> Result<()> {
        let signature = self.signatures[written].clone();
        let (role, mode) = match (signature.is_logic, written == id) {
            (false, _) => (Role::Code, Mode::Code),
            (true, true) => (Role::Logic, Mode::Contract),
            (true, false) => (Role::Computed(written), Mode::Code),
        };
        let result = match &signature.written.output {
            syn::ReturnType::Default => "()".into(),
            syn::ReturnType::Type(_, ty) => quote::ToTokens::to_token_stream(ty).to_string(),
        };
        let mut body = Body::new(self, id, mode, Scope::of(signature.owner), signature.result.clone());
        body.function.name = signature.name;
        body.function.span = Span::of(&signature.written.ident);
        body.function.role = role;
        body.function.is_public = signature.is_public;
        // No constant calls it, and a `const fn` could not report its route.
        if let Some(keyword) = &signature.written.constness {
            body.hook(Span::of(keyword), HookKind::Erased);
        }
        body.take(&signature.params);
        let (inputs, close) = (&signature.written.inputs, signature.written.paren_token.span.close());
        body.function.is_of_trait = signature.is_of_trait;
        if !signature.is_of_trait {
            body.record_reading(close.into(), Read::Parameters(written, !inputs.empty_or_trailing()));
        }
        body.record_reading(Span::of(signature.block), Read::Body(id, result.clone()));
        body.hook(Span::of(signature.block), HookKind::Body(result));
        body.contract(signature.contract)?;
        let block = body.block(&signature.block.stmts)?;
        let tail = signature.block.stmts.last().map_or(body.function.span, Span::of);
        let accepted = body.accept(&block.ty, &signature.result, tail);
        body.file.tolerate(accepted);
        body.function.body = block;
        body.finish()
    }
}

impl<'l, 'a> Body<'l, 'a> {
    pub fn new(file: &'l mut Lowerer<'a>, id: FunctionId, mode: Mode, scope: Scope, result: Ty) -> Self {
        let mut body = Self {
            file,
            id,
            function: Function { role: Role::Model, ..Function::default() },
            mode,
            inference: Inference::default(),
            scope,
            variables: Vec::new(),
            enclosing: Vec::new(),
            floor: None,
            in_old: false,
            first_of_contracts: LocalId::MAX,
            runs_assertions: false,
            depth: 0,
            literals: Vec::new(),
            compared: Vec::new(),
            decimal_sums: Vec::new(),
            awaited: Vec::new(),
            loans: Vec::new(),
            request: None,
            aliases: HashMap::default(),
            holders: Vec::new(),
            pending: Vec::new(),
            instances: Vec::new(),
            readings: Vec::new(),
            statement: Span::default(),
            has_refused_operand: false,
            has_refused_part: false,
            may_overflow: false,
            is_run: false,
            hooks: Vec::new(),
        };
        body.function.result = body.temporary(result);
        body
    }

    pub fn take(&mut self, params: &[Parameter]) {
        for Parameter { name, span, ty, passing, keeps_length } in params.iter().cloned() {
            let access = if passing == Passing::Mutable { Access::Borrowed } else { Access::Owned };
            let entry = self.temporary(ty.clone());
            let local = self.declare(Local { name, ty, span, access });
            self.function.params.push(Param { local, entry, passing, keeps_length });
        }
    }

    /// Settles the types, lowers what waited for them, and hands the function to the program.
    pub fn finish(mut self) -> Result<()> {
        self.inference.fall_back(self.is_mathematical());
        let mut defaults = self.defaults();
        self.lower_pending()?;
        self.inference.fall_back(true);
        defaults.extend(self.defaults());
        let is_model = self.mode == Mode::Model;
        let mut objections = self.check_operands();
        // The calls whose models turn out to need a check more, now that their types are known.
        let mut overflows = Vec::new();
        for instance in std::mem::take(&mut self.instances) {
            let (callee, span) = (instance.id, instance.span);
            match instance.lower(self.file, &self.inference) {
                Ok(true) => overflows.push((callee, self.check(ObligationKind::Overflow, span))),
                Ok(false) => {}
                Err(objection) => objections.push(objection),
            }
        }
        if is_model && !objections.is_empty() {
            return Err(objections.remove(0));
        }
        self.file.objections.append(&mut objections);
        let Self { inference, mut function, mut hooks, mut readings, .. } = self;
        let loops = function.loops.iter_mut().flat_map(|looped| {
            let range = looped.counter.as_mut().map(|counter| &mut counter.range);
            [&mut looped.test, &mut looped.body].into_iter().chain(range)
        });
        for expr in loops.chain(&mut function.claims).chain([&mut function.body]) {
            resolve(expr, &inference, &overflows, &defaults);
        }
        for reading in &mut readings {
            if let Read::Typed(ty, _) = &mut reading.kind {
                *ty = inference.resolved(ty);
            }
        }
        self.file.program.readings.append(&mut readings);
        for local in &mut function.locals {
            local.ty = inference.resolved(&local.ty);
        }
        hooks.retain(|hook| match &hook.kind {
            HookKind::Cast(_, from, to) => !inference.head(from).is_within(to),
            _ => true,
        });
        self.file.program.hooks.append(&mut hooks);
        self.file.program.functions[self.id] = function;
        Ok(())
    }

    fn check_operands(&self) -> Vec<Objection> {
        let mut refused: Vec<Result<()>> = Vec::new();
        for (value, ty, span) in &self.literals {
            if let Ty::Int(int) = self.inference.head(ty)
                && !int.bounds().contains(value)
            {
                refused.push(refuse(*span, format!("{value} does not fit in `{}`; use a wider type", int.name)));
            }
        }
        for (_, span) in self.compared.iter().filter(|(ty, _)| self.inference.resolved(ty).holds_exact()) {
            refused.push(refuse(*span, "an `Exact` cannot be compared inside another value; compare it on its own"));
        }
        for (scale, ty, span) in &self.decimal_sums {
            if !matches!(self.inference.head(ty), Ty::Decimal(picture) if picture.scale == *scale) {
                refused.push(refuse(*span, format!("name the type of this sum, as in `sum::<Signed<13, {scale}>>()`")));
            }
        }
        refused.into_iter().filter_map(Result::err).collect()
    }

    pub fn is_mathematical(&self) -> bool {
        matches!(self.mode, Mode::Contract | Mode::Model)
    }

    pub fn hook(&mut self, span: Span, kind: HookKind) {
        if self.mode == Mode::Code {
            self.hooks.push(Hook { function: self.id, span, kind });
        }
    }

    pub fn check(&mut self, kind: ObligationKind, span: Span) -> CheckId {
        let checks = &mut self.file.program.checks;
        checks.push(Check { kind, function: self.id, span, clause: None });
        checks.len() - 1
    }

    /// A check that only code has.
    pub fn safety(&mut self, kind: ObligationKind, span: Span) -> Option<CheckId> {
        (!self.is_mathematical()).then(|| self.check(kind, span))
    }

    pub fn temporary(&mut self, ty: Ty) -> LocalId {
        let local = Local { name: String::new(), ty, span: Span::default(), access: Access::Owned };
        self.function.locals.push(local);
        self.function.locals.len() - 1
    }

    pub fn declare(&mut self, local: Local) -> LocalId {
        self.variables.push((local.name.clone(), self.function.locals.len()));
        self.function.locals.push(local);
        self.function.locals.len() - 1
    }

    pub fn read(&self, local: LocalId) -> Expr {
        Expr::new(Kind::Local(local), self.function.locals[local].ty.clone())
    }

    /// Evaluates `value` once, among `steps`, and gives an expression that can be read many times.
    pub fn hold(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        if matches!(value.kind, Kind::Literal(_)) {
            return value;
        }
        let local = self.temporary(value.ty.clone());
        steps.push(self.read(local).store(value, None));
        self.read(local)
    }

    /// The variables that can be named here, without those that a `&mut` in scope may have borrowed.
    pub fn visible(&self) -> Vec<LocalId> {
        let hidden = |at: usize, name: &String| self.variables[at + 1..].iter().any(|(later, _)| later == name);
        let named = self.variables.iter().enumerate();
        let named = named.filter(|(at, (name, _))| !name.is_empty() && !hidden(*at, name));
        let is_in_scope = |holder: &LocalId| self.variables.iter().any(|(_, local)| local == holder);
        let is_lent = |local: &LocalId| {
            let holds = |(holder, root): &(LocalId, LocalId)| (root == local || holder == local) && is_in_scope(holder);
            self.holders.iter().any(holds)
        };
        named.map(|(_, (_, local))| *local).filter(|local| !is_lent(local)).collect()
    }

    /// Runs `lower`, then forgets the names that it declared.
    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (variables, constants) = (self.variables.len(), self.scope.constants.len());
        let lowered = lower(self);
        self.variables.truncate(variables);
        self.scope.constants.truncate(constants);
        lowered
    }

    /// Runs `lower` where nothing declared so far can be assigned to, and control cannot leave.
    pub fn fenced<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let floor = self.floor.replace(self.function.locals.len());
        let enclosing = std::mem::take(&mut self.enclosing);
        let lowered = self.scoped(lower);
        (self.floor, self.enclosing) = (floor, enclosing);
        lowered
    }

    pub fn head(&self, expr: &Expr) -> Ty {
        self.inference.head(&expr.ty)
    }

    pub fn type_name(&self, ty: &Ty) -> String {
        let ty =
            if self.inference.is_integer(ty) && self.inference.head(ty).bounds().is_none() { &Ty::Math } else { ty };
        self.file.program.types.name(&self.inference.resolved(ty))
    }

    pub fn unify(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.inference.unify(found, expected, self.is_mathematical()) {
            return Ok(());
        }
        let (wanted, target) = (self.type_name(expected), self.inference.head(expected));
        let hint = match self.inference.is_integer(found) && self.file.is_made_from_integer(&target) {
            true => format!("; write `{wanted}::from(..)`, since `.into()` on an integer gives only another integer"),
            false => String::new(),
        };
        refuse(span, format!("expected `{wanted}`, found `{}`{hint}", self.type_name(found)))
    }

    pub fn integer(&mut self, ty: &Ty, span: Span) -> Result<()> {
        if self.inference.make_integer(ty) {
            return Ok(());
        }
        refuse(span, format!("expected an integer, found `{}`", self.type_name(ty)))
    }

    /// Unifies, except that an array or a `Vec` may stand for a slice.
    pub fn accept(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        match (self.inference.head(found), self.inference.head(expected)) {
            (Ty::Seq(_, item), Ty::Seq(Length::Slice, wanted)) => self.unify(&item, &wanted, span),
            _ => self.unify(found, expected, span),
        }
    }

    pub fn coerce(&mut self, expr: Expr, expected: &Ty, span: Span) -> Result<Expr> {
        self.accept(&expr.ty, expected, span)?;
        Ok(expr)
    }

    pub fn coerced(&mut self, written: &syn::Expr, expected: &Ty) -> Result<Expr> {
        let expr = self.expr(written)?;
        self.coerce(expr, expected, Span::of(written))
    }
}

fn resolve(
    expr: &mut Expr,
    inference: &Inference,
    overflows: &[(FunctionId, CheckId)],
    defaults: &[(FunctionId, Expr)],
) {
    if let Kind::Call(call) = &expr.kind
        && let Some((_, value)) = defaults.iter().find(|(callee, _)| *callee == call.callee)
    {
        *expr = value.clone();
    }
    expr.ty = inference.resolved(&expr.ty);
    if let Kind::Call(call) = &mut expr.kind {
        call.requires.extend(overflows.iter().filter(|(callee, _)| *callee == call.callee).map(|(_, check)| check));
    }
    for part in expr.parts_mut() {
        resolve(part, inference, overflows, defaults);
    }
}
