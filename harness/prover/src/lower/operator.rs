//! Operators and casts: the machine's in code, and mathematical in contracts.

use syn::{BinOp, Expr as Written};

use super::{
    Result, bare,
    body::{Body, Mode},
    name_of,
};
use crate::{
    ObligationKind,
    hook::HookKind,
    ir::{Expr, Kind, Operator, Passing, Role},
    reading::Read,
    source::{Span, outside, refuse},
    ty::{IntTy, Ty},
    value::Value,
};

/// The name of an operator's model, and whether this is its assigning form.
fn model_of(operator: &BinOp) -> Option<(&'static str, bool)> {
    Some(match operator {
        BinOp::Add(_) => ("add", false),
        BinOp::Sub(_) => ("sub", false),
        BinOp::Mul(_) => ("mul", false),
        BinOp::Div(_) => ("div", false),
        BinOp::Rem(_) => ("rem", false),
        BinOp::BitAnd(_) => ("bitand", false),
        BinOp::BitOr(_) => ("bitor", false),
        BinOp::BitXor(_) => ("bitxor", false),
        BinOp::Shl(_) => ("shl", false),
        BinOp::Shr(_) => ("shr", false),
        BinOp::AddAssign(_) => ("add", true),
        BinOp::SubAssign(_) => ("sub", true),
        BinOp::MulAssign(_) => ("mul", true),
        BinOp::DivAssign(_) => ("div", true),
        BinOp::RemAssign(_) => ("rem", true),
        BinOp::BitAndAssign(_) => ("bitand", true),
        BinOp::BitOrAssign(_) => ("bitor", true),
        BinOp::BitXorAssign(_) => ("bitxor", true),
        BinOp::ShlAssign(_) => ("shl", true),
        BinOp::ShrAssign(_) => ("shr", true),
        _ => return None,
    })
}

/// The part of a cast's operand that Rust tries to give the type that it is cast to.
fn signless(written: &Written) -> &Written {
    match bare(written) {
        Written::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => signless(&unary.expr),
        other => other,
    }
}

impl Body<'_, '_> {
    fn is_fraction(&self, expr: &Expr) -> bool {
        matches!(self.head(expr), Ty::Decimal(_) | Ty::Exact)
    }

    /// What `Exact::from` gives.
    pub fn fraction(&mut self, expr: Expr, span: Span) -> Result<Expr> {
        let unit = match self.head(&expr) {
            Ty::Exact => return Ok(expr),
            Ty::Decimal(picture) => picture.unit(),
            _ => self.integer(&expr.ty, span).map(|()| 1.into())?,
        };
        Ok(Expr::new(Kind::Record(vec![expr, Expr::number(unit)]), Ty::Exact))
    }

    /// A mathematical result, which in code must fit `ty`.
    pub fn fitted(&mut self, result: Expr, ty: Ty, span: Span) -> Expr {
        match self.safety(ObligationKind::Overflow, span) {
            Some(check) => Expr::new(Kind::Fit(Box::new(result), check), ty),
            None => result,
        }
    }

    pub fn unary(&mut self, written: &syn::ExprUnary) -> Result<Expr> {
        let span = Span::of(written);
        if let (syn::UnOp::Neg(_), Written::Lit(literal)) = (written.op, bare(&written.expr))
            && let syn::Lit::Int(_) = literal.lit
        {
            return self.literal(&literal.lit, true);
        }
        let operand = self.operand(&written.expr)?;
        match written.op {
            syn::UnOp::Deref(_) => Ok(operand),
            syn::UnOp::Not(_) if self.inference.is_integer(&operand.ty) => {
                self.model(operand.ty.clone(), "not", vec![operand], span)
            }
            syn::UnOp::Not(_) => Ok(self.coerce(operand, &Ty::Bool, span)?.negated()),
            syn::UnOp::Neg(_) if self.is_fraction(&operand) => {
                self.model(Ty::Exact, "mul", vec![operand, Expr::number(-1)], span)
            }
            syn::UnOp::Neg(_) => {
                let ty = operand.ty.clone();
                self.integer(&ty, span)?;
                Ok(self.fitted(Expr::number(0).apply(Operator::Subtract, operand), ty, span))
            }
            _ => outside(span, "this operator"),
        }
    }

    pub fn binary(&mut self, written: &syn::ExprBinary) -> Result<Expr> {
        let span = Span::of(written);
        if let BinOp::And(_) | BinOp::Or(_) = written.op {
            let (left, right) = (self.coerced(&written.left, &Ty::Bool)?, self.coerced(&written.right, &Ty::Bool)?);
            return Ok(if matches!(written.op, BinOp::And(_)) { left.and(right) } else { left.or(right) });
        }
        let (mut left, right) = (self.operand(&written.left)?, self.operand(&written.right)?);
        match model_of(&written.op) {
            None => self.comparison(&written.op, left, right, span),
            Some((name, false)) => self.operation(name, left, right, span),
            Some((name, true)) => {
                self.writable(&left, Span::of(&written.left))?;
                let mut steps = Vec::new();
                let is_place_first = self.is_place_first(&left, &right, &written.right);
                if is_place_first {
                    self.settle(&mut left, &mut steps);
                    steps.push(left.clone());
                }
                let right = self.hold(right, &mut steps);
                if !is_place_first {
                    self.settle(&mut left, &mut steps);
                }
                let value = self.operation(name, left.clone(), right, span)?;
                let value = self.stored(value, &left, span)?;
                self.unify(&value.ty, &left.ty, span)?;
                Ok(Expr::block(steps, left.store(value, Some(span))))
            }
        }
    }

    /// Whether `place += value` finds its place before its value. Rust does so unless both are plain
    /// integers or booleans, so where the order shows, the compiler confirms which of the two it is.
    fn is_place_first(&mut self, place: &Expr, value: &Expr, written: &Written) -> bool {
        let (mut has_index, mut has_effect) = (false, false);
        place.walk(&self.function.loops, &mut |part| has_index |= matches!(part.kind, Kind::Index(..)));
        value.walk(&self.function.loops, &mut |part| {
            has_effect |= match &part.kind {
                Kind::Assign(_, written) => written.is_some(),
                Kind::Call(call) => match self.file.signatures.get(call.callee) {
                    Some(callee) => callee.params.iter().any(|param| param.passing == Passing::Mutable),
                    None => self.instances.iter().any(|instance| instance.id == call.callee && instance.changes),
                },
                other => matches!(other, Kind::Return(_) | Kind::Break(_) | Kind::Continue(_)),
            }
        });
        if !(has_index && has_effect) {
            return false;
        }
        if !self.inference.is_integer(&place.ty) && self.head(place) != Ty::Bool {
            return true;
        }
        let is_reference = self.gives_reference(written);
        self.record_reading(Span::of(written), Read::Addend(is_reference));
        is_reference
    }

    /// Whether an expression plainly gives a reference. Where this is wrong, the compiler says so.
    fn gives_reference(&self, written: &Written) -> bool {
        let returns_one = |name: &syn::Ident| {
            self.file.signatures.iter().any(|callee| {
                name_of(&callee.written.ident) == name_of(name)
                    && matches!(&callee.written.output, syn::ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Reference(_)))
            })
        };
        let ends_in_one = |block: &syn::Block| matches!(block.stmts.last(), Some(syn::Stmt::Expr(last, None)) if self.gives_reference(last));
        match bare(written) {
            Written::Reference(_) => true,
            Written::Block(block) => ends_in_one(&block.block),
            Written::If(choice) => ends_in_one(&choice.then_branch),
            Written::Match(choice) => choice.arms.iter().any(|arm| self.gives_reference(&arm.body)),
            Written::MethodCall(call) => returns_one(&call.method),
            Written::Call(call) => {
                matches!(bare(&call.func), Written::Path(it) if it.path.segments.last().is_some_and(|last| returns_one(&last.ident)))
            }
            _ => false,
        }
    }

    fn operation(&mut self, name: &str, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        if self.is_fraction(&left) || self.is_fraction(&right) {
            return self.model(Ty::Exact, name, vec![left, right], span);
        }
        if self.head(&left) == Ty::Bool {
            return self.model(Ty::Bool, name, vec![left, right], span);
        }
        self.integer(&left.ty, span)?;
        self.integer(&right.ty, span)?;
        if !matches!(name, "shl" | "shr") {
            self.unify(&right.ty, &left.ty, span)?;
        }
        let ty = left.ty.clone();
        let is_logic = self.is_mathematical() || matches!(self.function.role, Role::Computed(_));
        let operator = match (name, self.mode) {
            ("add", _) => Operator::Add,
            ("sub", _) => Operator::Subtract,
            ("mul", _) => Operator::Multiply,
            ("div", Mode::Model) => Operator::Divide,
            ("rem", Mode::Model) => Operator::Remainder,
            ("shl", _) if is_logic => {
                return self.model(ty, "times_power_of_two", vec![left, right], span);
            }
            _ => return self.model(ty, name, vec![left, right], span),
        };
        Ok(self.fitted(left.apply(operator, right), ty, span))
    }

    pub fn comparison(&mut self, operator: &BinOp, mut left: Expr, mut right: Expr, span: Span) -> Result<Expr> {
        let is_equality = matches!(operator, BinOp::Eq(_) | BinOp::Ne(_));
        match (self.head(&left), self.head(&right)) {
            (Ty::Decimal(ours), Ty::Decimal(theirs)) if ours.scale == theirs.scale => {}
            _ if self.is_fraction(&left) || self.is_fraction(&right) => {
                left = self.model(Ty::Exact, "excess", vec![left, right], span)?;
                right = Expr::number(0);
            }
            (Ty::Seq(_, ours), Ty::Seq(_, theirs)) => self.unify(&theirs, &ours, span)?,
            (Ty::Unknown(_), Ty::Unknown(_)) if !is_equality => {
                self.integer(&left.ty, span)?;
                self.unify(&right.ty, &left.ty, span)?;
            }
            _ => self.unify(&right.ty, &left.ty, span)?,
        }
        self.compared.push((left.ty.clone(), span));
        let mut steps = Vec::new();
        if matches!(operator, BinOp::Gt(_) | BinOp::Le(_)) {
            (left, right) = (right, self.hold(left, &mut steps));
        }
        let compared = match operator {
            BinOp::Eq(_) => left.equal(right),
            BinOp::Ne(_) => left.equal(right).negated(),
            BinOp::Lt(_) | BinOp::Gt(_) => left.less(right),
            BinOp::Le(_) | BinOp::Ge(_) => left.less(right).negated(),
            _ => return outside(span, "this operator"),
        };
        Ok(Expr::block(steps, compared))
    }

    pub fn cast(&mut self, written: &syn::ExprCast) -> Result<Expr> {
        let span = Span::of(written);
        let target = self.file.ty(&written.ty, &self.scope)?;
        let Ty::Int(int) = target else {
            return outside(span, "a cast to anything but an integer");
        };
        if let Written::Block(_) = signless(&written.expr) {
            return refuse(span, "a cast of a block is not modelled; give the block a name with `let`");
        }
        let is_literal = matches!(signless(&written.expr), Written::Lit(_));
        let operand =
            if is_literal { self.untyped(|body| body.expr(&written.expr))? } else { self.expr(&written.expr)? };
        if is_literal && matches!(self.head(&operand), Ty::Unknown(_)) {
            let ty = if int == IntTy::CHAR { Ty::Int(IntTy::U8) } else { target.clone() };
            self.unify(&operand.ty, &ty, span)?;
        }
        let is_number = self.inference.is_integer(&operand.ty);
        let number = self.as_number(operand, span)?;
        let Some(check) = self.safety(ObligationKind::Cast, span) else {
            return Ok(number.retyped(target));
        };
        if is_number {
            self.hook(Span::of(&written.expr), HookKind::Cast(check, number.ty.clone(), target.clone()));
        }
        Ok(Expr::new(Kind::Fit(Box::new(number), check), target))
    }

    /// An integer itself, a boolean as 0 or 1, or an enum's discriminant.
    pub fn as_number(&mut self, operand: Expr, span: Span) -> Result<Expr> {
        let ty = self.head(&operand);
        if ty == Ty::Bool {
            let bit = |value| Expr::literal(Value::int(value), Ty::Int(IntTy::U8));
            return Ok(operand.choose(bit(1), bit(0)));
        }
        let Some(codes) = self.file.program.types.codes(&ty) else {
            return self.integer(&ty, span).map(|()| operand);
        };
        let codes: Vec<_> = codes.iter().map(|code| Expr::number(code.discriminant.clone())).collect();
        let mut steps = Vec::new();
        let operand = self.hold(operand, &mut steps);
        let chosen = codes
            .into_iter()
            .enumerate()
            .rev()
            .reduce(|(_, rest), (tag, code)| (tag, operand.clone().has_tag(tag).choose(code, rest)));
        Ok(Expr::block(steps, chosen.expect("an enum has a variant").1))
    }
}
