//! The methods that end a chain of iterators. Over a few items each is written out. Over any number it
//! is a quantifier, or a loop with an invariant that is proved like the user's own.

use num_bigint::BigInt;
use syn::ExprMethodCall;

use super::{
    Result,
    body::{Body, Mode},
    name_of,
    stream::{Stream, substituted},
};
use crate::{
    ObligationKind,
    ir::{Clause, Expr, Kind, Operator},
    source::{Span, outside, refuse},
    ty::{Bounds, Ty},
    value::Value,
};

pub(super) const CONSUMERS: [&str; 6] = ["all", "any", "find", "position", "count", "sum"];

/// The most items that are written out, and the most expressions that this may take.
const MOST_ITEMS: usize = 32;
const MOST_PARTS: usize = 20_000;

impl Body<'_, '_> {
    pub fn consumed(&mut self, call: &ExprMethodCall) -> Result<Expr> {
        let (name, span, mut steps) = (name_of(&call.method), Span::of(call), Vec::new());
        let at = self.temporary(Ty::Math);
        let stream = self.stream(&call.receiver, at, &mut steps)?;
        if !stream.lent.is_empty() && name != "find" {
            return refuse(Span::of(&call.method), format!("`{name}` changes nothing; use `iter`, not `iter_mut`"));
        }
        let value = match (&*name, &call.args.iter().collect::<Vec<_>>()[..]) {
            ("sum", []) => self.sum(&stream, call)?,
            ("count", []) if !stream.has_closure => self.fitted(stream.count, Ty::USIZE, span),
            ("count", []) => self.total(&stream, Expr::number(1), Some(Bounds::new(0, 1)), Ty::USIZE, span)?,
            ("position", [_]) if stream.has_filter => return outside(span, "`position` after `filter`"),
            ("all" | "any" | "find" | "position", [test]) => {
                let test = self.test_of(test, stream.item.clone())?;
                let is_hit = stream.is_kept.clone().and(if name == "all" { test.negated() } else { test });
                let is_quantified = self.is_mathematical() || self.written_out(&stream, &is_hit).is_none();
                let is_found = match &*name {
                    "all" | "any" if is_quantified => self.has_hit(&stream, is_hit, span, &mut steps),
                    _ => self.search(&stream, is_hit, span, &mut steps)?,
                };
                match &*name {
                    "all" => is_found.negated(),
                    "any" => is_found,
                    "position" => self.optional(is_found, self.read(at).retyped(Ty::USIZE)),
                    _ => {
                        self.lend(&stream.item, &stream.lent, span)?;
                        self.optional(is_found, stream.item)
                    }
                }
            }
            _ => return outside(span, &format!("`{name}` with these arguments")),
        };
        Ok(Expr::block(steps, value))
    }

    /// The number of passes to write out, if that is small.
    fn written_out(&self, stream: &Stream, pass: &Expr) -> Option<usize> {
        let mut parts = 0;
        pass.walk(&self.function.loops, &mut |_| parts += 1);
        stream.most.filter(|most| *most <= MOST_ITEMS && most * parts <= MOST_PARTS)
    }

    /// That `holds` is true at each position before `end`.
    fn before(&mut self, stream: &Stream, end: Expr, holds: Expr) -> Expr {
        let earlier = self.temporary(Ty::Math);
        let holds = substituted(holds, stream.at, &self.read(earlier));
        Expr::new(Kind::Forall(earlier, Box::new([Expr::number(0), end, holds])), Ty::Bool)
    }

    fn stated(&mut self, claim: Expr, kind: ObligationKind, span: Span) -> Clause {
        self.function.claims.push(claim);
        Clause { claim: self.function.claims.len() - 1, check: self.check(kind, span) }
    }

    fn has_hit(&mut self, stream: &Stream, is_hit: Expr, span: Span, steps: &mut Vec<Expr>) -> Expr {
        let none = self.before(stream, stream.count.clone(), is_hit.negated());
        let mut may_panic = false;
        none.walk(&self.function.loops, &mut |part| {
            may_panic |= matches!(
                part.kind,
                Kind::Call(_)
                    | Kind::Fit(..)
                    | Kind::Index(_, Some(_))
                    | Kind::Slice(_, Some(_))
                    | Kind::Panic(Some(_))
            )
        });
        // Nothing is proved inside a quantifier, but a claim holds only where it is defined throughout.
        if may_panic && !self.is_mathematical() {
            let clause = self.stated(Expr::block([none.clone()], Expr::truth(true)), ObligationKind::NoPanic, span);
            steps.push(Expr::new(Kind::Assert(clause), Ty::unit()));
        }
        none.negated()
    }

    /// Leaves the stream at its first hit, and gives whether there is one.
    fn search(&mut self, stream: &Stream, is_hit: Expr, span: Span, steps: &mut Vec<Expr>) -> Result<Expr> {
        let at = self.read(stream.at);
        let is_within = at.clone().less(stream.count.clone());
        if let Some(most) = self.written_out(stream, &is_hit) {
            let stops = is_within.clone().negated().or(is_hit);
            let go_to = |position: usize| at.clone().store(Expr::number(position), None);
            let pass = |rest, position| Expr::block([go_to(position)], stops.clone().choose(Expr::default(), rest));
            steps.push((0..most).rev().fold(go_to(most), pass));
        } else {
            let invariant = self.before(stream, at, is_hit.clone().negated());
            let leave = Expr::new(Kind::Break(self.function.loops.len()), Ty::unit());
            steps.push(self.passes(stream, is_hit.choose(leave, Expr::default()), invariant, span)?);
        }
        Ok(is_within)
    }

    /// A loop that runs `pass` at each position.
    fn passes(&mut self, stream: &Stream, pass: Expr, invariant: Expr, span: Span) -> Result<Expr> {
        if self.mode != Mode::Code {
            return refuse(
                span,
                format!(
                    "in a contract this takes at most {MOST_ITEMS} items, of an array or a constant range; use `forall`, `exists` or a `#[logic]` function"
                ),
            );
        }
        let (mut looped, start) = self.counting(stream);
        let clause = self.stated(invariant, ObligationKind::InvariantOnEntry, span);
        looped.invariants.push((clause, self.check(ObligationKind::InvariantKept, span)));
        (looped.body, looped.ends) = (pass, self.check(ObligationKind::Variant, span));
        self.function.loops.push(looped);
        Ok(Expr::block([start], Expr::new(Kind::Loop(self.function.loops.len() - 1), Ty::unit())))
    }

    fn sum(&mut self, stream: &Stream, call: &ExprMethodCall) -> Result<Expr> {
        let (span, item) = (Span::of(call), self.head(&stream.item));
        let ty = match call.turbofish.as_ref().and_then(|types| types.args.first()) {
            Some(syn::GenericArgument::Type(ty)) => self.file.ty(ty, &self.scope)?,
            _ => self.inference.unknown(),
        };
        match item {
            Ty::Decimal(picture) => self.decimal_sums.push((picture.scale, ty.clone(), span)),
            Ty::Exact => return refuse(span, "a sum of `Exact` is not modelled; round each term into a decimal first"),
            _ => self.integer(&item, span).and_then(|()| self.unify(&item, &ty, span))?,
        }
        self.total(stream, stream.item.clone(), self.inference.head(&stream.narrowest).bounds(), ty, span)
    }

    /// Adds up a term, which lies within `bounds`, for each item that is kept.
    fn total(&mut self, stream: &Stream, term: Expr, bounds: Option<Bounds>, ty: Ty, span: Span) -> Result<Expr> {
        let total = self.temporary(ty.clone());
        let (total, at) = (self.read(total), self.read(stream.at));
        let added = self.fitted(total.clone().apply(Operator::Add, term), ty.clone(), span);
        let pass = stream.is_kept.clone().choose(total.clone().store(added, None), Expr::default());
        let mut steps = vec![total.clone().store(Expr::literal(Value::int(0), ty), None)];
        if let Some(most) = self.written_out(stream, &pass) {
            let pass = at.clone().less(stream.count.clone()).choose(pass, Expr::default());
            steps.extend((0..most).flat_map(|position| [at.clone().store(Expr::number(position), None), pass.clone()]));
        } else {
            let so_far = |each: BigInt| Expr::number(each).apply(Operator::Multiply, at.clone());
            let within = |Bounds { low, high }| total.clone().less(so_far(low)).or(so_far(high).less(total.clone()));
            let invariant = bounds.map_or(Expr::truth(true), |bounds| within(bounds).negated());
            steps.push(self.passes(stream, pass, invariant, span)?);
        }
        Ok(Expr::block(steps, total))
    }
}
