//! `&mut` to a part of a variable. A name that is bound to one stands for that place, with its indexes
//! as they were. The compiler's rules see to it that nothing else changes the place while the name is in use.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use syn::Expr as Written;

use super::{Result, bare, body::Body, name_of, stream::known};
use crate::{
    ir::{Access, Expr, Kind, Local, LocalId, Operator},
    source::{Span, outside, refuse},
    ty::{Length, Ty},
};

/// The most items of a range that can be changed through one `&mut`.
const WIDEST: usize = 1000;

/// How a pattern binds its names.
#[derive(Clone, Copy)]
pub(super) enum Via {
    Copy(Access),
    /// To the places in the loan with this number.
    Loan(usize),
}

/// A value that holds `&mut`s: places, perhaps inside tuples or a variant.
pub(super) struct Loan {
    shape: Expr,
    roots: Vec<LocalId>,
}

/// A call that may give an `Option<&mut T>`, since a pattern takes it.
pub(super) struct Request {
    call: Span,
    /// Up to the end of an `ok_or`, an `unwrap` or a `?` that follows.
    whole: Span,
    granted: Option<Loan>,
}

/// What comes before a call, and what after.
#[derive(Default)]
pub(super) struct Around {
    pub before: Vec<Expr>,
    pub after: Vec<Expr>,
}

pub(super) fn receiver_of<'w>(written: &'w Written, names: &[&str]) -> Option<&'w Written> {
    match bare(written) {
        Written::MethodCall(call) if names.contains(&&*name_of(&call.method)) => Some(&call.receiver),
        _ => None,
    }
}

/// The part of `shape` that `part` is of a pattern's subject.
fn projected(part: &Expr, shape: &Expr) -> Expr {
    let (Kind::Field(..) | Kind::Payload(..) | Kind::Index(..) | Kind::Slice(..)) = part.kind else {
        return shape.clone();
    };
    let whole = projected(&part.parts()[0], shape);
    match (&part.kind, &whole.kind) {
        (Kind::Field(_, index), Kind::Record(parts)) => parts[*index].clone(),
        (Kind::Payload(_, wanted, index), Kind::Variant(tag, parts)) if wanted == tag => parts[*index].clone(),
        (Kind::Payload(..), Kind::Variant(..)) => Expr::default(),
        _ => {
            let mut part = part.clone();
            part.parts_mut()[0] = whole;
            part
        }
    }
}

/// Of a range with constant ends, or one such as `at..at + 2`.
fn width(start: &Expr, end: &Expr) -> Option<BigInt> {
    match (&start.kind, &end.kind) {
        (Kind::Local(start), Kind::Local(end)) => (start == end).then_some(BigInt::ZERO),
        (Kind::Local(_), Kind::Fit(end, _)) => width(start, end),
        (Kind::Local(_), Kind::Arithmetic(Operator::Add, parts)) => Some(width(start, &parts[0])? + known(&parts[1])?),
        _ => Some(known(end)? - known(start)?),
    }
}

impl Body<'_, '_> {
    /// Takes `&mut` of a place: evaluates its indexes among `steps`, and checks them there.
    pub fn borrow(&mut self, mut place: Expr, span: Span, steps: &mut Vec<Expr>) -> Result<Expr> {
        self.writable(&place, span)?;
        self.settle(&mut place, steps);
        steps.push(place.clone());
        Ok(place)
    }

    pub fn loan(&mut self, shape: Expr, roots: Vec<LocalId>) -> Via {
        self.loans.push(Loan { shape, roots });
        Via::Loan(self.loans.len() - 1)
    }

    /// What a pattern is matched against, and how it binds names.
    pub fn scrutinee(&mut self, written: &Written) -> Result<(Expr, Via)> {
        if self.is_mathematical() {
            return Ok((self.operand(written)?, Via::Copy(Access::Owned)));
        }
        if let Written::Reference(reference) = bare(written)
            && reference.mutability.is_some()
        {
            let (place, mut steps) = (self.operand(&reference.expr)?, Vec::new());
            let place = self.borrow(place, Span::of(written), &mut steps)?;
            let via = self.loan(place.clone(), place.root().into_iter().collect());
            return Ok((Expr::block(steps, place), via));
        }
        let opened = match bare(written) {
            Written::Try(attempt) => Some(&*attempt.expr),
            _ => receiver_of(written, &["unwrap", "expect"]),
        };
        let option = receiver_of(opened.unwrap_or(written), &["ok_or", "ok_or_else"]);
        let call = Span::of(bare(option.or(opened).unwrap_or(written)));
        let outer = self.request.replace(Request { call, whole: Span::of(written), granted: None });
        let value = self.operand(written);
        let granted = std::mem::replace(&mut self.request, outer).and_then(|request| request.granted);
        let via = match granted {
            Some(Loan { shape, roots }) if opened.is_some() => self.loan(shape, roots),
            Some(Loan { shape, roots }) => {
                self.loan(Expr::new(Kind::Variant(usize::from(option.is_none()), vec![shape]), Ty::unit()), roots)
            }
            None if self.is_mutable_reference(written) => Via::Copy(Access::Lent),
            None => Via::Copy(Access::Owned),
        };
        Ok((value?, via))
    }

    /// Notes that the call at `span` gives `Some` of these places in `roots`, if it gives any.
    pub fn lend(&mut self, shape: &Expr, roots: &[LocalId], span: Span) -> Result<()> {
        match &mut self.request {
            _ if roots.is_empty() => {}
            Some(request) if request.call == span => {
                request.granted = Some(Loan { shape: shape.clone(), roots: roots.into() })
            }
            _ => return refuse(span, "this gives a `&mut`, which is modelled only once it has a name; use `let`"),
        }
        Ok(())
    }

    /// Whether the expression at `span` holds the `&mut` that a pattern is about to take.
    pub fn is_lending(&self, span: Span) -> bool {
        self.request.as_ref().is_some_and(|Request { call, whole, granted }| {
            granted.is_some() && (whole.start..=call.start).contains(&span.start) && call.end <= span.end
        })
    }

    /// `get_mut`, `first_mut` or `last_mut`.
    pub fn item_mut(&mut self, name: &str, items: Expr, ty: Ty, args: &[&Written], span: Span) -> Result<Expr> {
        let mut steps = Vec::new();
        let items = self.borrow(items, span, &mut steps)?;
        let count = items.clone().length();
        let index = match (name, args) {
            ("get_mut", [index]) => self.fenced(|body| body.coerced(index, &Ty::USIZE))?,
            ("first_mut", []) => Expr::number(0),
            ("last_mut", []) => count.clone().plus(-1),
            _ => return outside(span, &format!("`{name}` with these arguments")),
        };
        let index = self.hold(index, &mut steps);
        let is_there = Expr::number(-1).less(index.clone()).and(index.clone().less(count));
        let place = Expr::new(Kind::Index(Box::new([items, index]), None), ty);
        self.lend(&place, place.root().as_slice(), span)?;
        Ok(Expr::block(steps, self.optional(is_there, place)))
    }

    /// The variables that a loan reaches, which only its own names can show while they are in scope.
    pub fn lent_by(&self, via: Via) -> Vec<LocalId> {
        match via {
            Via::Copy(_) => Vec::new(),
            Via::Loan(loan) => self.loans[loan].roots.clone(),
        }
    }

    /// Declares a name for `part` of a pattern's subject.
    pub fn bind(&mut self, written: &syn::PatIdent, part: &Expr, via: Via, may_alias: bool) -> LocalId {
        let (name, span) = (name_of(&written.ident), Span::of(&written.ident));
        let (access, place) = match via {
            Via::Copy(access) => (access, None),
            Via::Loan(loan) => {
                let Loan { shape, roots } = &self.loans[loan];
                let (place, mut holds_one) = (projected(part, shape), false);
                let is_lent = |expr: &Expr| expr.root().is_some_and(|root| roots.contains(&root));
                place.walk(&[], &mut |part| holds_one |= is_lent(part));
                // A name that is itself `mut` could be pointed elsewhere.
                let is_plain = may_alias && written.mutability.is_none() && written.by_ref.is_none();
                match is_lent(&place) && is_plain {
                    true => (Access::Borrowed, Some(place)),
                    false => (if holds_one { Access::Lent } else { Access::Owned }, None),
                }
            }
        };
        let local = self.declare(Local { name, ty: part.ty.clone(), span, access });
        self.aliases.extend(place.map(|place| (local, place)));
        if access != Access::Owned {
            self.holders.extend(self.lent_by(via).into_iter().map(|root| (local, root)));
        }
        local
    }

    pub fn array_length(&self, items: &Expr) -> Option<usize> {
        match self.head(items) {
            Ty::Seq(Length::Array(length), _) => Some(length),
            _ => None,
        }
    }

    /// `&mut items[start..end]` as an argument. The callee changes a copy, which is then stored item by item.
    pub fn window(&mut self, mut slice: Expr, span: Span, around: &mut Around) -> Result<Expr> {
        let [items, start, end] = slice.parts() else { unreachable!("a slice has three parts") };
        self.writable(items, span)?;
        let Some(widest) = width(start, end)
            .and_then(|width| width.to_usize())
            .or(self.array_length(items))
            .filter(|widest| *widest <= WIDEST)
        else {
            return refuse(
                span,
                format!(
                    "to change a range, give it a constant width or take it of an array, with at most {WIDEST} items; or write a loop"
                ),
            );
        };
        self.settle(&mut slice, &mut around.before);
        let (items, start) = (slice.parts()[0].clone(), slice.parts()[1].clone());
        let Ty::Seq(_, ty) = self.head(&slice) else { unreachable!("a slice is a sequence") };
        let copy = self.hold(slice, &mut around.before);
        let item = |items: &Expr, at| Expr::new(Kind::Index(Box::new([items.clone(), at]), None), Ty::clone(&ty));
        around.after.extend((0..widest).map(|at| {
            let offset = Expr::number(at);
            let place = item(&items, start.clone().apply(Operator::Add, offset.clone()));
            let store = place.store(item(&copy, offset.clone()), None);
            offset.less(copy.clone().length()).choose(store, Expr::default())
        }));
        Ok(copy)
    }

    pub fn surrounded(&mut self, call: Expr, Around { mut before, after }: Around) -> Expr {
        if after.is_empty() {
            return Expr::block(before, call);
        }
        let result = self.hold(call, &mut before);
        Expr::block(before.into_iter().chain(after), result)
    }
}
