//! `loop`, `while` and `for`, with their invariants and variants.

use num_bigint::BigInt;
use num_traits::Signed;
use syn::{Expr as Written, Pat, Stmt};

use super::{
    Result, bare,
    body::{Body, Enclosing, Mode},
    contract::{span_of_all, terms},
    name_of,
    recover::refused,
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
    access: Access,
}

/// The receiver of a chain of method calls, and the calls from first to last.
fn chain(mut written: &Written) -> (&Written, Vec<(String, &syn::ExprMethodCall)>) {
    const ADAPTERS: [&str; 9] =
        ["iter", "into_iter", "bytes", "copied", "cloned", "enumerate", "skip", "rev", "step_by"];
    let mut calls = Vec::new();
    while let Written::MethodCall(call) = bare(written)
        && ADAPTERS.contains(&&*name_of(&call.method))
    {
        calls.insert(0, (name_of(&call.method), call));
        written = &call.receiver;
    }
    (bare(written), calls)
}

/// `'r#outer` and `'outer` are one label.
fn label_name(label: &syn::Lifetime) -> String {
    name_of(&label.ident)
}

/// The name that a `for` loop's pattern gives its counter.
fn counter_name(pattern: &Pat, over: &Written) -> Option<String> {
    let (base, calls) = chain(over);
    match pattern {
        Pat::Ident(name) if matches!(base, Written::Range(_)) => Some(name_of(&name.ident)),
        Pat::Tuple(pair) if calls.iter().any(|(name, _)| name == "enumerate") => match pair.elems.first()? {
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
        let hook = LoopHook {
            id,
            header,
            label: spelled,
            is_outermost: self.enclosing.is_empty(),
            form,
            body: Span::of(block),
            visible: self.visible(),
        };
        self.hook(Span { start: header.start, end: hook.body.end }, HookKind::Loop(hook));

        let mut looped = Loop { test: Expr::truth(true), ..Loop::default() };
        let mut steps = Vec::new();
        let mut iteration = None;
        if let Written::ForLoop(it) = written {
            let counter = self.temporary(Ty::Math);
            let found = self.recovering(|body| body.iteration(&it.expr, body.read(counter), &mut steps))?;
            let found = found.unwrap_or_else(|| Iteration {
                start: refused(),
                end: refused(),
                step: 1.into(),
                item: refused(),
                access: Access::Owned,
            });
            steps.push(self.count(&found, counter, &mut looped));
            iteration = Some(found);
        }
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
                (Written::ForLoop(it), Some(Iteration { item, access, .. })) => {
                    bindings = body.pattern(&it.pat, item, access)?.bindings
                }
                _ => {}
            }
            looped.body = Expr::block(bindings, body.block(statements)?);
            Ok(())
        })?;
        self.enclosing.pop();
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

    fn iteration(&mut self, written: &Written, counter: Expr, steps: &mut Vec<Expr>) -> Result<Iteration> {
        let (base, mut calls) = chain(written);
        let mut last = |wanted: &str, arguments: usize| {
            calls.pop_if(|(name, call)| name == wanted && call.args.len() == arguments).map(|(_, call)| call)
        };
        let Written::Range(range) = base else {
            let (skip, enumerate) = (last("skip", 1), last("enumerate", 0));
            let (items, ty) = self.items(enumerate.or(skip).map_or(written, |call| &call.receiver))?;
            let items = self.hold(items, steps);
            let mut start = Expr::number(0);
            if let Some(skip) = skip {
                self.hook(Span::of(&skip.args[0]), HookKind::Start(0));
                let skipped = self.coerced(&skip.args[0], &Ty::USIZE)?;
                start = self.hold(skipped, steps);
            }
            let mut item = Expr::new(Kind::Index(Box::new([items.clone(), counter.clone()]), None), ty.clone());
            if enumerate.is_some() {
                item = Expr::new(Kind::Record(vec![counter, item]), Ty::Tuple([Ty::USIZE, ty].into()));
            }
            let access = if self.is_mutable_reference(base) { Access::Lent } else { Access::Owned };
            let shares = calls.first().is_some_and(|(name, _)| name == "iter");
            let access = if shares { Access::Owned } else { access };
            return Ok(Iteration { start, end: items.length(), step: 1.into(), item, access });
        };
        let (stride, backward) = (last("step_by", 1), last("rev", 0).is_some());
        if let Some((_, call)) = calls.last() {
            return outside(Span::of(&call.method), "this adapter on a range, or in this order,");
        }
        let mut step = BigInt::from(1);
        if let Some(call) = stride {
            step = self.file.evaluate(&call.args[0], Ty::USIZE, &self.scope)?.number().clone();
            if !step.is_positive() {
                return refuse(Span::of(&call.args), "a step of zero panics; make it positive");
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
        Ok(Iteration {
            start,
            end,
            step: if backward { -step } else { step },
            item: counter.retyped(ty),
            access: Access::Owned,
        })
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
