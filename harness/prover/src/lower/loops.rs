//! `loop`, `while` and `for`, with their invariants and variants.

use num_bigint::BigInt;
use num_traits::Signed;
use syn::{Expr as Written, Pat, Stmt};

use super::{
    Result, bare,
    body::{Body, Enclosing, Mode},
    contract::{span_of_all, terms},
    lending::Via,
    name_of,
    recover::refused,
    stream::{Stream, is_stream},
};
use crate::{
    ObligationKind,
    hook::{HookKind, LoopForm, LoopHook},
    ir::{Access, Counter, Expr, Kind, Loop, Operator},
    source::{Span, outside, refuse},
    ty::{IntTy, Length, Ty},
};

/// What a `for` loop goes through: the counter runs from `start` to just before `end`, or back.
struct Iteration {
    start: Expr,
    end: Expr,
    step: BigInt,
    /// What the pattern is matched against on each pass.
    item: Expr,
    /// Whether this pass has an item.
    is_kept: Expr,
    via: Via,
}

impl Iteration {
    fn plain(start: Expr, end: Expr, item: Expr) -> Self {
        Self { start, end, step: 1.into(), item, is_kept: Expr::truth(true), via: Via::Copy(Access::Owned) }
    }
}

/// The call, if this is one of that method with so many arguments.
fn called<'w>(written: &'w Written, name: &str, arguments: usize) -> Option<&'w syn::ExprMethodCall> {
    match bare(written) {
        Written::MethodCall(call) if name_of(&call.method) == name && call.args.len() == arguments => Some(call),
        _ => None,
    }
}

/// A range that the counter itself goes through, whether it does so backward, and its step.
fn counted_range(written: &Written) -> Option<(&syn::ExprRange, bool, Option<&Written>)> {
    let stride = called(written, "step_by", 1);
    let written = stride.map_or(written, |call| &call.receiver);
    let backward = called(written, "rev", 0);
    let Written::Range(range) = bare(backward.map_or(written, |call| &call.receiver)) else {
        return None;
    };
    Some((range, backward.is_some(), stride.map(|call| &call.args[0])))
}

/// `'r#outer` and `'outer` are one label.
fn label_name(label: &syn::Lifetime) -> String {
    name_of(&label.ident)
}

/// The name that a `for` loop's pattern gives its counter.
fn counter_name(pattern: &Pat, over: &Written) -> Option<String> {
    let unskipped = called(over, "skip", 1).map_or(over, |call| &call.receiver);
    match pattern {
        Pat::Ident(name) if counted_range(over).is_some() => Some(name_of(&name.ident)),
        Pat::Tuple(pair) if called(unskipped, "enumerate", 0).is_some() => match pair.elems.first()? {
            Pat::Ident(name) => Some(name_of(&name.ident)),
            _ => None,
        },
        _ => None,
    }
}

impl Body<'_, '_> {
    pub fn looped(&mut self, written: &Written) -> Result<Expr> {
        let (label, keyword, header_end, block, form) = match written {
            Written::Loop(it) => {
                (&it.label, Span::of(&it.loop_token), Span::of(&it.loop_token), &it.body, LoopForm::Loop)
            }
            Written::While(it) => {
                (&it.label, Span::of(&it.while_token), Span::of(&it.while_token), &it.body, LoopForm::While)
            }
            Written::ForLoop(it) => {
                let form = LoopForm::For(quote::ToTokens::to_token_stream(&it.pat).to_string());
                (&it.label, Span::of(&it.for_token), Span::of(&it.in_token), &it.body, form)
            }
            _ => unreachable!("only loops come here"),
        };
        if self.mode != Mode::Code {
            return refuse(
                keyword,
                "a contract, a constant or a `#[logic]` function cannot loop; use `forall`, `exists` or recursion",
            );
        }
        let id = self.function.loops.len();
        self.function.loops.push(Loop::default());
        let header = Span { start: label.as_ref().map_or(keyword, Span::of).start, end: header_end.end };
        let spelled = label.as_ref().map(|label| label.name.to_string()).unwrap_or_default();
        let label = label.as_ref().map(|label| label_name(&label.name)).unwrap_or_default();

        let mut looped = Loop { test: Expr::truth(true), ..Loop::default() };
        let mut steps = Vec::new();
        let mut iteration = None;
        if let Written::ForLoop(it) = written {
            let counter = self.temporary(Ty::Math);
            let found = self.recovering(|body| body.iteration(&it.expr, counter, &mut steps))?;
            let found = found.unwrap_or_else(|| Iteration::plain(refused(), refused(), refused()));
            steps.push(self.count(&found, counter, &mut looped));
            iteration = Some(found);
        }
        // The iterator holds what it lends for as long as the loop runs.
        let (outer, iterator) = (self.variables.len(), self.temporary(Ty::unit()));
        let lent = iteration.as_ref().map(|iteration| self.lent_by(iteration.via)).unwrap_or_default();
        self.holders.extend(lent.into_iter().map(|root| (iterator, root)));
        self.variables.push((String::new(), iterator));
        let (is_outermost, visible) = (self.enclosing.is_empty(), self.visible());
        let hook = LoopHook { id, header, label: spelled, is_outermost, form, body: Span::of(block), visible };
        self.hook(Span { start: header.start, end: hook.body.end }, HookKind::Loop(hook));
        let statements = self.scoped(|body| {
            if let (Written::ForLoop(it), Some(counter)) = (written, &looped.counter) {
                let name = counter_name(&it.pat, &it.expr).unwrap_or_default();
                body.function.locals[counter.local].name.clone_from(&name);
                body.variables.push((name, counter.local));
            }
            body.annotations(&block.stmts, keyword, &mut looped)
        })?;

        let ty = if matches!(written, Written::Loop(_)) { self.inference.unknown() } else { Ty::unit() };
        let value = self.temporary(ty);
        self.enclosing.push(Enclosing { id, label, value });
        self.scoped(|body| {
            let mut bindings = Vec::new();
            match (written, iteration) {
                (Written::While(it), _) => looped.test = body.condition(&it.cond)?,
                (Written::ForLoop(it), Some(Iteration { mut item, is_kept, via, .. })) => {
                    if !matches!(is_kept.kind, Kind::Literal(_)) {
                        bindings.push(is_kept.choose(Expr::default(), Expr::new(Kind::Continue(id), Ty::unit())));
                    }
                    if let Via::Loan(_) = via {
                        item = body.hold(item, &mut bindings);
                    }
                    bindings.extend(body.pattern(&it.pat, item, via)?.bindings)
                }
                _ => {}
            }
            looped.body = Expr::block(bindings, body.block(statements)?);
            Ok(())
        })?;
        self.enclosing.pop();
        self.variables.truncate(outer);
        self.function.loops[id] = looped;
        steps.push(Expr::new(Kind::Loop(id), Ty::unit()));
        let value = if matches!(written, Written::Loop(_)) { self.read(value) } else { Expr::default() };
        Ok(Expr::block(steps, value))
    }

    /// Takes the invariants and the variant from the front of a loop's body, and gives the rest.
    fn annotations<'s>(&mut self, mut statements: &'s [Stmt], keyword: Span, looped: &mut Loop) -> Result<&'s [Stmt]> {
        let mut ends = keyword;
        while let [first, rest @ ..] = statements {
            let call = match first {
                Stmt::Macro(syn::StmtMacro { mac, .. }) | Stmt::Expr(Written::Macro(syn::ExprMacro { mac, .. }), _) => {
                    mac
                }
                _ => break,
            };
            if call.path.is_ident("invariant") {
                for written in call.parse_body_with(terms)? {
                    let span = Span::of(&written);
                    let clause = self.clause(written, ObligationKind::InvariantOnEntry, span);
                    looped.invariants.push((clause, self.check(ObligationKind::InvariantKept, span)));
                }
            } else if !call.path.is_ident("variant") {
                break;
            } else if looped.variant.is_empty() {
                let written = call.parse_body_with(terms)?;
                ends = span_of_all(&written).unwrap_or(keyword);
                looped.variant = self.variant(written);
            } else {
                return refuse(Span::of(call), "a loop has one variant; list its terms in one `variant!`");
            }
            self.hook(Span::of(first), HookKind::Erased);
            statements = rest;
        }
        looped.ends = self.check(ObligationKind::Variant, ends);
        Ok(statements)
    }

    /// A loop over the positions of a stream, and the step that starts it.
    pub fn counting(&mut self, stream: &Stream) -> (Loop, Expr) {
        let (iteration, mut looped) =
            (Iteration::plain(Expr::number(0), stream.count.clone(), refused()), Loop::default());
        let start = self.count(&iteration, stream.at, &mut looped);
        (looped, start)
    }

    /// Gives a loop its counter and its test, and returns the step that starts the counter.
    fn count(&mut self, iteration: &Iteration, local: usize, looped: &mut Loop) -> Expr {
        let Iteration { start, end, step, .. } = iteration;
        let counter = || self.read(local);
        let previous = counter().plus(-step);
        let (first, test, in_order, passed) = if step.is_positive() {
            let first = start.clone();
            (first.clone(), counter().less(end.clone()), counter().less(first).negated(), previous.less(end.clone()))
        } else {
            let first = end.clone().plus(-1);
            let reaches = |at: Expr| at.less(start.clone()).negated();
            (first.clone(), reaches(counter()), first.less(counter()).negated(), reaches(previous))
        };
        let distance = counter().apply(Operator::Subtract, first.clone());
        let in_step = distance.apply(Operator::Modulo, Expr::number(step.abs())).equal(Expr::number(0));
        let range = in_order.and(passed.or(counter().equal(first.clone()))).and(in_step);
        looped.test = test;
        looped.counter = Some(Counter { local, step: step.clone(), range });
        counter().store(first, None)
    }

    /// A range with both ends, as its start, the value just past its end, and their type.
    pub fn closed_range(&mut self, range: &syn::ExprRange) -> Result<(Expr, Expr, Ty)> {
        let span = Span::of(range);
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return refuse(span, "this range needs both of its ends");
        };
        let start = self.expr(start)?;
        let ty = start.ty.clone();
        let end = self.coerced(end, &ty)?;
        self.integer(&ty, span)?;
        if self.head(&start) == Ty::Int(IntTy::CHAR) || self.head(&end) == Ty::Int(IntTy::CHAR) {
            return outside(span, "going through a range of `char`");
        }
        let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
        Ok((start, if is_closed { end.plus(1) } else { end }, ty))
    }

    /// The sequence that a plain iterator goes through, and the type of its items.
    pub fn items(&mut self, written: &Written) -> Result<(Expr, Ty)> {
        match bare(written) {
            Written::MethodCall(call) => match &*name_of(&call.method) {
                "iter" | "into_iter" | "copied" | "cloned" => self.items(&call.receiver),
                "rev" | "step_by" | "skip" | "enumerate" | "zip" | "iter_mut" => refuse(
                    Span::of(&call.method),
                    "this adapter is not modelled here; go through a range of indexes, such as `(0..a.len()).rev()`",
                ),
                "bytes" => {
                    let text = self.coerced(&call.receiver, &Ty::text())?;
                    let byte = Ty::Int(IntTy::U8);
                    Ok((text.retyped(Ty::Seq(Length::Slice, byte.clone().into())), byte))
                }
                _ => self.sequence(written),
            },
            _ => self.sequence(written),
        }
    }

    fn stream_iteration(&mut self, written: &Written, counter: usize, steps: &mut Vec<Expr>) -> Result<Iteration> {
        // After a last `skip`, the counter is still the index that `enumerate` gives.
        let skip = called(written, "skip", 1).filter(|call| is_stream(&call.receiver));
        let stream = self.iterable(skip.map_or(written, |call| &call.receiver), counter, steps)?;
        let mut start = Expr::number(0);
        if let Some(skip) = skip {
            if stream.has_closure {
                return refuse(
                    Span::of(&skip.method),
                    "`skip` after `map` or `filter` is not modelled; put it before them",
                );
            }
            self.hook(Span::of(&skip.args[0]), HookKind::Start(0));
            let skipped = self.coerced(&skip.args[0], &Ty::USIZE)?;
            start = self.hold(skipped, steps);
        }
        let via = match stream.lent.is_empty() {
            _ if stream.is_opaque => Via::Copy(Access::Lent),
            false => self.loan(stream.item.clone(), stream.lent),
            true => Via::Copy(Access::Owned),
        };
        Ok(Iteration { is_kept: stream.is_kept, via, ..Iteration::plain(start, stream.count, stream.item) })
    }

    fn iteration(&mut self, written: &Written, counter: usize, steps: &mut Vec<Expr>) -> Result<Iteration> {
        let Some((range, backward, stride)) = counted_range(written) else {
            return self.stream_iteration(written, counter, steps);
        };
        let mut step = BigInt::from(1);
        if let Some(stride) = stride {
            step = self.file.evaluate(stride, Ty::USIZE, &self.scope)?.number().clone();
            if !step.is_positive() {
                return refuse(Span::of(stride), "a step of zero panics; make it positive");
            }
        }
        let (bound, offset) = match (backward, range.limits) {
            (false, _) => (&range.start, 0),
            (true, syn::RangeLimits::Closed(_)) => (&range.end, 0),
            (true, syn::RangeLimits::HalfOpen(_)) => (&range.end, -1),
        };
        self.hook(Span::of(bound), HookKind::Start(offset));
        let (start, end, ty) = self.closed_range(range)?;
        let (start, end) = (self.hold(start, steps), self.hold(end, steps));
        let item = self.read(counter).retyped(ty);
        Ok(Iteration { step: if backward { -step } else { step }, ..Iteration::plain(start, end, item) })
    }

    pub fn target(&self, label: Option<&syn::Lifetime>, span: Span) -> Result<&Enclosing> {
        let found = self.enclosing.iter().rfind(|looped| label.is_none_or(|label| label_name(label) == looped.label));
        found.map_or_else(|| refuse(span, "there is no loop here to leave"), Ok)
    }

    pub fn leave(&mut self, written: &syn::ExprBreak) -> Result<Expr> {
        let span = Span::of(written);
        let &Enclosing { id, value, .. } = self.target(written.label.as_ref(), span)?;
        let place = self.read(value);
        let given = written.expr.as_ref().map_or(Ok(Expr::default()), |given| self.expr(given))?;
        self.unify(&given.ty, &place.ty, span)?;
        Ok(Expr::block([place.store(given, None)], self.diverging(Kind::Break(id))))
    }
}
