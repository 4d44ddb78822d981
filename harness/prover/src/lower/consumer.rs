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

/// The last two are here to be refused by name.
pub(super) const CONSUMERS: [&str; 11] =
    ["all", "any", "find", "position", "count", "sum", "min", "max", "fold", "collect", "for_each"];

/// The most items that are written out, and the most expressions that this may take.
const MOST_ITEMS: usize = 32;
const MOST_PARTS: usize = 20_000;

impl Body<'_, '_> {
    pub fn consumed(&mut self, call: &ExprMethodCall) -> Result<Expr> {
        let (name, span, mut steps) = (name_of(&call.method), Span::of(call), Vec::new());
        let at = self.temporary(Ty::Math);
        let stream = self.stream(&call.receiver, at, &mut steps)?;
        if matches!(&*name, "collect" | "for_each") {
            return refuse(Span::of(&call.method), format!("`{name}` is not modelled; write a `for` loop"));
        }
        if !stream.lent.is_empty() && name != "find" {
            return refuse(Span::of(&call.method), format!("`{name}` changes nothing; use `iter`, not `iter_mut`"));
        }
        let value = match (&*name, &call.args.iter().collect::<Vec<_>>()[..]) {
            ("sum", []) => self.sum(&stream, call)?,
            ("count", []) if !stream.has_closure => self.fitted(stream.count, Ty::USIZE, span),
            ("count", []) => self.total(&stream, Expr::number(1), Some(Bounds::new(0, 1)), Ty::USIZE, span)?,
            ("min" | "max", []) => self.extreme_item(&stream, name == "min", span)?,
            ("fold", [first, next]) => {
                let first = self.expr(first)?;
                let folded = self.temporary(first.ty.clone());
                let next = self.repeated_closure(next, vec![self.read(folded), stream.item.clone()])?;
                self.unify(&next.ty, &first.ty, span)?;
                self.accumulated(&stream, self.read(folded), [first, next], Expr::truth(true), span)?
            }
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
        let so_far = |each: BigInt| Expr::number(each).apply(Operator::Multiply, at.clone());
        let strays = |Bounds { low, high }| total.clone().less(so_far(low)).or(so_far(high).less(total.clone()));
        let invariant = bounds.map_or(Expr::truth(true), |bounds| strays(bounds).negated());
        self.accumulated(stream, total, [Expr::literal(Value::int(0), ty), added], invariant, span)
    }

    /// The least or the greatest of numbers. Equal ones cannot be told apart, so any of them will do.
    fn extreme_item(&mut self, stream: &Stream, is_least: bool, span: Span) -> Result<Expr> {
        let (item, at) = (stream.item.clone(), self.read(stream.at));
        if !matches!(self.head(&item), Ty::Decimal(_)) {
            self.integer(&item.ty, span)?;
        }
        let best = self.temporary(Ty::Option(item.ty.clone().into()));
        let best = self.read(best);
        let (is_some, value) = (best.clone().has_tag(1), best.clone().payload(1, 0, item.ty.clone()));
        let beats = if is_least { item.clone().less(value.clone()) } else { value.clone().less(item.clone()) };
        let is_better = is_some.clone().negated().or(beats);
        let none_is_better = self.before(stream, at.clone(), stream.is_kept.clone().and(is_better.clone()).negated());
        let is_no_item = self.before(stream, at, stream.is_kept.clone().and(item.clone().equal(value)).negated());
        let invariant = none_is_better.and(is_some.and(is_no_item).negated());
        let [none, some] =
            [(0, vec![]), (1, vec![item])].map(|(tag, parts)| Expr::new(Kind::Variant(tag, parts), best.ty.clone()));
        self.accumulated(stream, best.clone(), [none, is_better.choose(some, best)], invariant, span)
    }

    /// Stores `first` in `held`, and then `next` for each item that is kept.
    fn accumulated(
        &mut self,
        stream: &Stream,
        held: Expr,
        [first, next]: [Expr; 2],
        invariant: Expr,
        span: Span,
    ) -> Result<Expr> {
        let pass = stream.is_kept.clone().choose(held.clone().store(next, None), Expr::default());
        let (mut steps, at) = (vec![held.clone().store(first, None)], self.read(stream.at));
        if let Some(most) = self.written_out(stream, &pass) {
            let pass = at.clone().less(stream.count.clone()).choose(pass, Expr::default());
            steps.extend((0..most).flat_map(|position| [at.clone().store(Expr::number(position), None), pass.clone()]));
        } else {
            steps.push(self.passes(stream, pass, invariant, span)?);
        }
        Ok(Expr::block(steps, held))
    }
}
