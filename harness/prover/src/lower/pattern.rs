//! Patterns, as a test and a list of assignments.

use std::sync::Arc;

use syn::Pat;

use super::{
    Result,
    body::Body,
    lending::Via,
    name_of,
    names::{Constructor, Namespace, Path},
};
use crate::{
    ir::{Expr, Kind, Operator},
    reading::Read,
    source::{Span, outside, refuse},
    ty::{Length, Ty},
};

pub(super) struct Matched {
    pub test: Expr,
    /// To be run only if the test holds.
    pub bindings: Vec<Expr>,
    pub binds_in_alternatives: bool,
}

/// What the parts of one pattern share.
struct Binder {
    via: Via,
    /// A name in an alternative has no one place to stand for.
    is_in_alternative: bool,
    /// Variables from this one on are the pattern's own.
    first: usize,
    bindings: Vec<Expr>,
    binds_in_alternatives: bool,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

impl Body<'_, '_> {
    /// Declares the pattern's names. `subject` is read more than once, so it has no side effect.
    pub fn pattern(&mut self, written: &Pat, subject: Expr, via: Via) -> Result<Matched> {
        let mut binder = Binder {
            via,
            is_in_alternative: false,
            first: self.variables.len(),
            bindings: Vec::new(),
            binds_in_alternatives: false,
        };
        let is_refused = self.head(&subject) == Ty::REFUSED;
        let test = self.recovering(|body| {
            body.has_refused_operand = is_refused;
            body.untyped(|body| body.test(written, subject, &mut binder))
        })?;
        let test = test.unwrap_or_else(|| {
            self.declare_refused(quote::ToTokens::to_token_stream(written));
            Expr::truth(true)
        });
        Ok(Matched { test, bindings: binder.bindings, binds_in_alternatives: binder.binds_in_alternatives })
    }

    fn test(&mut self, written: &Pat, subject: Expr, binder: &mut Binder) -> Result<Expr> {
        let span = Span::of(written);
        match written {
            Pat::Wild(_) | Pat::Rest(_) => Ok(Expr::truth(true)),
            Pat::Paren(inner) => self.test(&inner.pat, subject, binder),
            Pat::Reference(shared) if shared.mutability.is_none() => self.test(&shared.pat, subject, binder),
            Pat::Type(typed) => {
                let ty = self.file.ty(&typed.ty, &self.scope)?;
                let subject = self.coerce(subject, &ty, span)?;
                self.test(&typed.pat, subject, binder)
            }
            Pat::Ident(name) => self.named(name, subject, binder),
            Pat::Lit(literal) => {
                let value = self.literal(&literal.lit, false)?;
                self.is_value(subject, value, span)
            }
            Pat::Path(path) if path.qself.is_none() => {
                let path = Path::of(&path.path);
                let value = self.constant(&path)?.map_or_else(|| self.unknown(&path), Ok)?;
                self.record_constant(path.span, &value);
                self.is_value(subject, value, span)
            }
            Pat::Range(range) => self.is_within(subject, range),
            Pat::Or(alternatives) => self.alternatives(alternatives, subject, binder),
            Pat::Tuple(tuple) => {
                if !tuple.elems.iter().any(is_rest) {
                    let ty = Ty::Tuple(tuple.elems.iter().map(|_| self.inference.unknown()).collect());
                    self.unify(&subject.ty, &ty, span)?;
                }
                match self.record_of(self.head(&subject)) {
                    Some(record) => self.positional(&record, tuple.elems.iter().collect(), subject, binder, span),
                    None => refuse(span, format!("expected `{}`, found a tuple", self.type_name(&subject.ty))),
                }
            }
            Pat::TupleStruct(parts) if parts.qself.is_none() => {
                let constructor = self.taken_apart(&parts.path, Namespace::Value, &subject)?;
                self.positional(&constructor, parts.elems.iter().collect(), subject, binder, span)
            }
            Pat::Struct(parts) if parts.qself.is_none() => {
                let constructor = self.taken_apart(&parts.path, Namespace::Type, &subject)?;
                for field in parts.fields.iter().filter(|field| field.colon_token.is_none()) {
                    self.record_reading(Span::of(&field.pat), Read::Shorthand(super::names::member(&field.member)));
                }
                let fields = parts.fields.iter().map(|field| Ok((constructor.position(&field.member)?, &*field.pat)));
                self.fields(&constructor, fields.collect::<Result<_>>()?, subject, binder)
            }
            Pat::Slice(items) => self.items_match(items, subject, binder),
            _ => outside(span, "this pattern"),
        }
    }

    fn is_value(&mut self, subject: Expr, value: Expr, span: Span) -> Result<Expr> {
        self.comparison(&syn::BinOp::Eq(Default::default()), subject, value, span)
    }

    /// Whether an integer lies in a range, which may be open at either end.
    pub fn is_within(&mut self, subject: Expr, range: &syn::ExprRange) -> Result<Expr> {
        self.integer(&subject.ty, Span::of(range))?;
        let mut steps = Vec::new();
        let mut bound = |written: &Option<Box<syn::Expr>>| -> Result<_> {
            let bound =
                written.as_ref().map(|bound| self.fenced(|body| body.coerced(bound, &subject.ty))).transpose()?;
            Ok(bound.map(|bound| self.hold(bound, &mut steps)))
        };
        let (start, end) = (bound(&range.start)?, bound(&range.end)?);
        let above = start.map_or(Expr::truth(true), |start| subject.clone().less(start).negated());
        let below = match (end, range.limits) {
            (None, _) => Expr::truth(true),
            (Some(end), syn::RangeLimits::HalfOpen(_)) => subject.less(end),
            (Some(last), syn::RangeLimits::Closed(_)) => last.less(subject).negated(),
        };
        Ok(Expr::block(steps, above.and(below)))
    }

    fn named(&mut self, written: &syn::PatIdent, subject: Expr, binder: &mut Binder) -> Result<Expr> {
        let (name, span) = (name_of(&written.ident), Span::of(&written.ident));
        if written.by_ref.is_some() && written.mutability.is_some() {
            return outside(Span::of(written), "`ref mut`");
        }
        if let Some(value) = self.constant(&Path::of(&written.ident.clone().into()))? {
            self.record_reading(span, Read::NoBinding);
            self.record_constant(span, &value);
            return self.is_value(subject, value, span);
        }
        if written.subpat.is_none() {
            self.record_reading(span, Read::Binding);
        }
        // Each alternative binds the same variable.
        let earlier = self.variables[binder.first..].iter().find(|(known, _)| *known == name);
        let local = match earlier {
            Some(&(_, local)) => local,
            None => self.bind(written, &subject, binder.via, !binder.is_in_alternative),
        };
        self.unify(&subject.ty, &self.read(local).ty, span)?;
        if !self.aliases.contains_key(&local) {
            binder.bindings.push(self.read(local).store(subject.clone(), Some(span)));
        }
        match &written.subpat {
            Some((_, inner)) => self.test(inner, subject, binder),
            None => Ok(Expr::truth(true)),
        }
    }

    fn alternatives(&mut self, written: &syn::PatOr, subject: Expr, binder: &mut Binder) -> Result<Expr> {
        let outer = std::mem::take(&mut binder.bindings);
        let (mut tried, was_in_one) = (Vec::new(), std::mem::replace(&mut binder.is_in_alternative, true));
        for alternative in &written.cases {
            let test = self.test(alternative, subject.clone(), binder)?;
            tried.push((test, std::mem::take(&mut binder.bindings)));
        }
        (binder.bindings, binder.is_in_alternative) = (outer, was_in_one);
        let any = tried.iter().map(|(test, _)| test.clone()).rev().fold(Expr::truth(false), |rest, test| test.or(rest));
        if tried.iter().any(|(_, bindings)| !bindings.is_empty()) {
            if tried.iter().any(|(_, bindings)| bindings.len() != tried[0].1.len()) {
                return refuse(Span::of(written), "each alternative must bind the same names");
            }
            binder.binds_in_alternatives = true;
            let bind = |rest, (test, bindings): (Expr, _)| test.choose(Expr::block(bindings, Expr::default()), rest);
            binder.bindings.push(tried.into_iter().rev().fold(Expr::default(), bind));
        }
        Ok(any)
    }

    fn taken_apart(&mut self, path: &syn::Path, namespace: Namespace, subject: &Expr) -> Result<Constructor> {
        let path = Path::of(path);
        let constructor = self.constructor(&path, namespace)?.map_or_else(|| self.unknown(&path), Ok)?;
        self.unify(&constructor.ty, &subject.ty, path.span)?;
        Ok(constructor)
    }

    fn positional(
        &mut self,
        constructor: &Constructor,
        written: Vec<&Pat>,
        subject: Expr,
        binder: &mut Binder,
        span: Span,
    ) -> Result<Expr> {
        let (count, given) = (constructor.fields.len(), written.len());
        let rest = written.iter().position(|part| is_rest(part));
        if rest.map_or(given != count, |_| given > count + 1) {
            return refuse(span, format!("expected {count} fields in this pattern"));
        }
        let placed = written.into_iter().enumerate().filter(|(at, _)| Some(*at) != rest);
        let placed =
            placed.map(|(at, part)| (if rest.is_some_and(|rest| at > rest) { at + count - given } else { at }, part));
        self.fields(constructor, placed.collect(), subject, binder)
    }

    fn fields(
        &mut self,
        constructor: &Constructor,
        written: Vec<(usize, &Pat)>,
        subject: Expr,
        binder: &mut Binder,
    ) -> Result<Expr> {
        let mut test = constructor.tag.map_or(Expr::truth(true), |tag| subject.clone().has_tag(tag));
        for (index, part) in written {
            test = test.and(self.test(part, constructor.part(subject.clone(), index), binder)?);
        }
        Ok(test)
    }

    fn items_match(&mut self, written: &syn::PatSlice, subject: Expr, binder: &mut Binder) -> Result<Expr> {
        let Ty::Seq(length, item) = self.head(&subject) else {
            return refuse(Span::of(written), format!("expected `{}`, found a slice", self.type_name(&subject.ty)));
        };
        let (given, rest) = (written.elems.len(), written.elems.iter().position(is_rest));
        let count = subject.clone().length();
        let from_end = |at: usize| count.clone().apply(Operator::Subtract, Expr::number(given - at));
        let mut test = match rest {
            Some(_) => count.clone().less(Expr::number(given - 1)).negated(),
            None => count.clone().equal(Expr::number(given)),
        };
        for (at, pattern) in written.elems.iter().enumerate() {
            let part = if Some(at) == rest {
                let length = match length {
                    Length::Array(length) => Length::Array((length + 1).saturating_sub(given)),
                    _ => Length::Slice,
                };
                let parts = [subject.clone(), Expr::number(at), from_end(at + 1)];
                Expr::new(Kind::Slice(Box::new(parts), None), Ty::Seq(length, Arc::clone(&item)))
            } else {
                let index = if rest.is_some_and(|rest| at > rest) { from_end(at) } else { Expr::number(at) };
                Expr::new(Kind::Index(Box::new([subject.clone(), index]), None), Ty::clone(&item))
            };
            test = test.and(self.test(pattern, part, binder)?);
        }
        Ok(test)
    }
}
