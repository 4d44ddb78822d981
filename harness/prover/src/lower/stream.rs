//! Iterators. One is known by how many items it goes through, and by the item at each position.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use syn::{Expr as Written, ExprMethodCall};

use super::{Result, bare, body::Body, lending::receiver_of, name_of};
use crate::{
    ObligationKind,
    hook::HookKind,
    ir::{Expr, Kind, LocalId, Operator},
    source::{Span, outside, refuse},
    ty::Ty,
};

pub(super) struct Stream {
    /// The variable that holds the position, from zero.
    pub at: LocalId,
    /// The number of positions, and a constant that it cannot exceed.
    pub count: Expr,
    pub most: Option<usize>,
    /// Runs the closures of `map` and `filter` at this position, and tells whether its item is kept.
    pub is_kept: Expr,
    /// To be read after `is_kept`.
    pub item: Expr,
    /// The variables whose items it gives as `&mut`.
    pub lent: Vec<LocalId>,
    /// The narrowest type that the item is known to fit.
    pub narrowest: Ty,
    pub has_closure: bool,
    pub has_filter: bool,
    /// Whether its items may be `&mut`s through which no change is modelled.
    pub is_opaque: bool,
    /// Whether it may have more items than a `usize` counts.
    is_vast: bool,
}

/// The value of a sum or a difference of literals.
pub(super) fn known(expr: &Expr) -> Option<BigInt> {
    match &expr.kind {
        Kind::Literal(crate::value::Value::Int(number)) => Some(number.clone()),
        Kind::Fit(number, _) => known(number),
        Kind::Arithmetic(Operator::Add, parts) => Some(known(&parts[0])? + known(&parts[1])?),
        Kind::Arithmetic(Operator::Subtract, parts) => Some(known(&parts[0])? - known(&parts[1])?),
        _ => None,
    }
}

/// `expr` with `value` wherever it reads `local`.
pub(super) fn substituted(mut expr: Expr, local: LocalId, value: &Expr) -> Expr {
    if matches!(expr.kind, Kind::Local(read) if read == local) {
        return value.clone();
    }
    for part in expr.parts_mut() {
        *part = substituted(std::mem::take(part), local, value);
    }
    expr
}

fn least(left: Expr, right: Expr) -> Expr {
    left.clone().less(right.clone()).choose(left, right)
}

/// `high - low`, or zero.
fn distance(low: Expr, high: Expr) -> Expr {
    low.clone().less(high.clone()).choose(high.apply(Operator::Subtract, low), Expr::number(0))
}

fn pair(first: Expr, second: Expr) -> Expr {
    let ty = Ty::Tuple([first.ty.clone(), second.ty.clone()].into());
    Expr::new(Kind::Record(vec![first, second]), ty)
}

/// Whether this is a range, or a chain of calls that ends in an iterator.
pub(super) fn is_stream(written: &Written) -> bool {
    match bare(written) {
        Written::Range(_) => true,
        Written::MethodCall(call) => match &*name_of(&call.method) {
            "iter" | "iter_mut" | "into_iter" | "bytes" => true,
            "copied" | "cloned" | "map" | "filter" | "enumerate" | "rev" | "skip" | "take" | "zip" => {
                is_stream(&call.receiver)
            }
            _ => false,
        },
        _ => false,
    }
}

impl Body<'_, '_> {
    /// What `for` or `zip` makes of `written`: there a `&mut` sequence gives `&mut` items.
    pub fn iterable(&mut self, written: &Written, at: LocalId, steps: &mut Vec<Expr>) -> Result<Stream> {
        match bare(written) {
            _ if self.is_mathematical() => self.stream(written, at, steps),
            Written::Reference(it) if it.mutability.is_some() => self.lending_stream(&it.expr, at, steps),
            name if self.is_borrowed(name) => {
                self.hook(Span::of(name), HookKind::Reborrow);
                self.lending_stream(name, at, steps)
            }
            _ => self.stream(written, at, steps),
        }
    }

    /// The iterator that `written` gives. What is evaluated before its first item goes among `steps`.
    pub fn stream(&mut self, written: &Written, at: LocalId, steps: &mut Vec<Expr>) -> Result<Stream> {
        match bare(written) {
            Written::Range(range) => {
                let (start, end, ty) = self.closed_range(range)?;
                let most = known(&end).zip(known(&start)).and_then(|(end, start)| (end - start).to_usize());
                let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let longest = self.head(&start).bounds().map(|bounds| {
                    known(&end).unwrap_or(bounds.high + u8::from(is_closed)) - known(&start).unwrap_or(bounds.low)
                });
                let is_vast = most.is_none() && longest.is_none_or(|longest| longest > u64::MAX.into());
                let (start, end) = (self.hold(start, steps), self.hold(end, steps));
                let item = start.clone().apply(Operator::Add, self.read(at)).retyped(ty);
                let count = self.hold(distance(start, end), steps);
                Ok(Stream { is_vast, ..plain(at, count, most, item) })
            }
            Written::MethodCall(call) if call.method == "iter_mut" => self.lending_stream(&call.receiver, at, steps),
            Written::MethodCall(call) if is_stream(&call.receiver) => {
                let inner = self.stream(&call.receiver, at, steps)?;
                self.adapted(inner, call, steps)
            }
            _ => {
                let (items, ty) = self.items(written)?;
                let items = self.hold(items, steps);
                let whole = receiver_of(written, &["into_iter"]).unwrap_or(written);
                Ok(Stream { is_opaque: self.is_mutable_reference(whole), ..self.through(items, ty, at) })
            }
        }
    }

    fn through(&self, items: Expr, ty: Ty, at: LocalId) -> Stream {
        let item = Expr::new(Kind::Index(Box::new([items.clone(), self.read(at)]), None), ty);
        plain(at, items.clone().length(), self.array_length(&items), item)
    }

    fn lending_stream(&mut self, written: &Written, at: LocalId, steps: &mut Vec<Expr>) -> Result<Stream> {
        let (items, ty) = self.sequence(written)?;
        let items = self.borrow(items, Span::of(written), steps)?;
        let (count, lent) = (self.hold(items.clone().length(), steps), items.root().into_iter().collect());
        Ok(Stream { count, lent, ..self.through(items, ty, at) })
    }

    fn adapted(&mut self, mut stream: Stream, call: &ExprMethodCall, steps: &mut Vec<Expr>) -> Result<Stream> {
        let (name, span) = (name_of(&call.method), Span::of(&call.method));
        let (args, at): (Vec<_>, _) = (call.args.iter().collect(), self.read(stream.at));
        if let Some(types) = &call.turbofish {
            return outside(Span::of(types), "a type argument on a method");
        }
        match (&*name, &args[..]) {
            ("copied" | "cloned" | "into_iter", []) => {}
            ("filter", [test]) => {
                let test = self.test_of(test, stream.item.clone())?;
                (stream.is_kept, stream.has_closure, stream.has_filter) = (stream.is_kept.and(test), true, true);
            }
            ("map", [change]) if stream.lent.is_empty() => {
                let (value, mut stored) = (self.repeated_closure(change, vec![stream.item])?, Vec::new());
                stream.narrowest = self.narrowest(&value);
                let held = self.temporary(value.ty.clone());
                stored.push(self.read(held).store(value, None));
                (stream.item, stream.has_closure) = (self.read(held), true);
                stream.is_kept = stream.is_kept.and(Expr::block(stored, Expr::truth(true)));
            }
            // Which closures then run, and on what, is up to the library.
            ("enumerate" | "rev" | "skip" | "take" | "zip", _) if stream.has_closure => {
                return refuse(span, format!("`{name}` after `map` or `filter` is not modelled; put it before them"));
            }
            ("enumerate", []) if stream.is_vast => {
                return refuse(
                    span,
                    "this range may have more items than `enumerate` can count; use `..`, with ends of a stated type of at most 64 bits",
                );
            }
            ("enumerate", []) => stream.item = pair(at.retyped(Ty::USIZE), stream.item),
            ("rev", []) => {
                let mirrored = stream.count.clone().plus(-1).apply(Operator::Subtract, at);
                stream.item = substituted(stream.item, stream.at, &mirrored);
            }
            ("skip" | "take", [count]) => {
                let count = self.coerced(count, &Ty::USIZE)?;
                let count = self.hold(count, steps);
                let left = if name == "skip" {
                    stream.item = substituted(stream.item, stream.at, &at.apply(Operator::Add, count.clone()));
                    distance(count, stream.count)
                } else {
                    stream.most = stream.most.into_iter().chain(known(&count).and_then(|it| it.to_usize())).min();
                    stream.is_vast = false;
                    least(count, stream.count)
                };
                stream.count = self.hold(left, steps);
            }
            ("zip", [other]) => {
                let other = self.iterable(other, stream.at, steps)?;
                if other.has_closure {
                    return refuse(span, "`map` or `filter` inside `zip` is not modelled; put it after the `zip`");
                }
                stream.count = self.hold(least(stream.count, other.count), steps);
                stream.most = stream.most.into_iter().chain(other.most).min();
                stream.item = pair(stream.item, other.item);
                stream.lent.extend(other.lent);
                stream.is_opaque |= other.is_opaque;
                stream.is_vast &= other.is_vast;
            }
            _ => return outside(span, &format!("`{name}` on this iterator")),
        }
        Ok(stream)
    }

    /// A closure that is called for each item. Its code is copied, into claims too.
    pub fn repeated_closure(&mut self, written: &Written, arguments: Vec<Expr>) -> Result<Expr> {
        if matches!(bare(written), Written::Closure(closure) if closure.capture.is_some()) {
            return outside(Span::of(written), "`move` on an iterator's closure");
        }
        let (value, mut is_plain) = (self.closure(written, arguments)?, true);
        value.walk(&self.function.loops, &mut |part| {
            is_plain &= match &part.kind {
                Kind::Loop(_) => false,
                Kind::Assert(clause) => self.file.program.checks[clause.check].kind != ObligationKind::Assertion,
                _ => true,
            }
        });
        if !is_plain {
            return refuse(
                Span::of(written),
                "an iterator's closure cannot loop, search or assert; write a `for` loop",
            );
        }
        Ok(value)
    }

    pub fn test_of(&mut self, written: &Written, item: Expr) -> Result<Expr> {
        let test = self.repeated_closure(written, vec![item])?;
        self.coerce(test, &Ty::Bool, Span::of(written))
    }

    /// Looks through conversions. This only picks an invariant, which is then proved.
    fn narrowest(&self, value: &Expr) -> Ty {
        let inner = match &value.kind {
            Kind::Block(steps) => steps.last(),
            Kind::Fit(inner, _) => Some(&**inner),
            Kind::Call(call) if self.instances.iter().any(|it| it.id == call.callee && it.is_called("units")) => {
                call.args.first()
            }
            _ => None,
        };
        let own = self.head(value);
        inner.map(|inner| self.narrowest(inner)).filter(|inner| inner.is_within(&own)).unwrap_or(own)
    }

    pub fn optional(&self, is_some: Expr, value: Expr) -> Expr {
        let ty = Ty::Option(Arc::new(value.ty.clone()));
        is_some.choose(Expr::new(Kind::Variant(1, vec![value]), ty.clone()), Expr::new(Kind::Variant(0, vec![]), ty))
    }
}

fn plain(at: LocalId, count: Expr, most: Option<usize>, item: Expr) -> Stream {
    Stream {
        at,
        count,
        most,
        is_kept: Expr::truth(true),
        narrowest: item.ty.clone(),
        item,
        lent: Vec::new(),
        has_closure: false,
        has_filter: false,
        is_opaque: false,
        is_vast: false,
    }
}
