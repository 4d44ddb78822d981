//! Calls of functions and methods: the twin's own, and those of the library.

use std::sync::Arc;

use syn::{Expr as Written, punctuated::Punctuated, token::Paren};

use super::{
    Parameter, Result, bare,
    body::{Body, Mode},
    consumer::CONSUMERS,
    lending::Around,
    name_of,
    names::{Namespace, Path},
    stream::is_stream,
};
use crate::{
    ObligationKind,
    ir::{Call, Expr, FunctionId, Kind, Passing},
    reading::Read,
    source::{Span, outside, refuse},
    ty::{IntTy, Length, Ty},
};

/// The methods of `Option` and `Result` whose last argument is a function.
const COMBINATORS: [&str; 13] = [
    "is_some_and",
    "is_ok_and",
    "is_none_or",
    "is_err_and",
    "unwrap_or_else",
    "filter",
    "or_else",
    "map",
    "map_err",
    "map_or",
    "map_or_else",
    "ok_or_else",
    "and_then",
];

/// An argument, or a receiver that is lowered already.
pub(super) enum Argument<'w> {
    Written(&'w Written),
    Lowered(Expr),
}

impl Body<'_, '_> {
    pub fn call(&mut self, written: &syn::ExprCall) -> Result<Expr> {
        let span = Span::of(written);
        let path = match bare(&written.func) {
            Written::Path(path) if path.qself.is_none() => Path::of(&path.path),
            other => return outside(Span::of(other), "a call of anything but a named function"),
        };
        if let ([owner, name], true) = (&path.segments[..], written.args.is_empty())
            && (owner.ident == "Default" && name.ident == "default" && !self.file.types.contains_key("Default"))
        {
            let ty = self.inference.unknown();
            return Ok(self.default_later(ty, span));
        }
        let (name, owner) = (path.name(), self.owner(&path)?);
        if owner.is_none() && self.is_own(&path) && self.variable(&name).is_some() {
            return refuse(path.span, format!("`{name}` is a variable here, and only a function can be called"));
        }
        let listed: Vec<_> = written.args.iter().collect();
        let args: Vec<_> = written.args.iter().map(Argument::Written).collect();
        let key = owner.as_ref().map_or(name.clone(), |owner| self.file.member(owner, &name));
        let own = self.file.functions.get(&key).copied().filter(|_| self.is_own(&path));
        // A variant comes before an associated function.
        if let Some(constructor) = self.constructor(&path, Namespace::Value)? {
            let params = constructor.fields.iter().map(|(name, ty)| Parameter {
                name: name.clone(),
                span,
                ty: ty.clone(),
                passing: Passing::Value,
                keeps_length: false,
            });
            let (steps, fields) = self.arguments(&params.collect::<Vec<_>>(), args, span)?;
            return Ok(self.surrounded(constructor.build(fields), steps));
        }
        match (own, owner, &*name, &listed[..]) {
            (Some(callee), ..) => {
                self.record_callee(callee, &written.paren_token, &written.args);
                self.own_call(callee, args, span)
            }
            (_, None, "old", [value]) => self.old(value),
            (_, None, "forall" | "exists", [over, holds]) => self.quantifier(name == "forall", over, holds),
            (_, None, "min" | "max", [first, second]) => {
                let ty = self.type_argument(&path)?;
                let both = vec![self.coerced(first, &ty)?, self.coerced(second, &ty)?];
                self.model(ty, &name, both, span)
            }
            (_, None, "replace", [_, _]) => self.library_call(Ty::unit(), "replace", args, span),
            (_, None, "take", [place]) => {
                let ty = self.inference.unknown();
                let args = vec![Argument::Written(place), Argument::Lowered(self.default_later(ty, span))];
                self.library_call(Ty::unit(), "replace", args, span)
            }
            (_, Some(owner), "default", []) => Ok(self.default_later(owner, span)),
            (_, Some(owner @ Ty::Named(_)), "from", [value]) => {
                self.expr(value).and_then(|value| self.converted(value, &owner, span))
            }
            (_, Some(Ty::Decimal(picture)), "from_str", [text]) => self.parsed(text, picture),
            (_, None, "swap", [_, _]) => self.library_call(Ty::unit(), "swap", args, span),
            (_, None, ..) if self.mode == Mode::Model => self.intrinsic(&name, &listed, span),
            (_, None, ..) => self.unknown(&path),
            (_, Some(Ty::Exact), "from", [value]) => self.operand(value).and_then(|value| self.fraction(value, span)),
            (_, Some(owner @ Ty::Int(_)), "from", [value]) => {
                let value = self.operand(value)?;
                // Only one integer converts to each of these, so Rust gives an open literal that type.
                if let (Ty::Int(int @ IntTy { name: "u8" | "i8" | "char", .. }), Ty::Unknown(_)) =
                    (&owner, self.head(&value))
                {
                    self.unify(&value.ty, &Ty::Int(if *int == IntTy::CHAR { IntTy::U8 } else { *int }), span)?;
                }
                Ok(self.as_number(value, span)?.retyped(owner))
            }
            (_, Some(owner), ..) => self.library_call(owner, &name, args, span),
        }
    }

    /// The call of a function whose path stands in place of a closure.
    pub fn callback(&mut self, written: &syn::Path, argument: Option<Expr>) -> Result<Expr> {
        let path = Path::of(written);
        let (name, owner, span) = (path.name(), self.owner(&path)?, path.span);
        if owner.is_none() && self.variable(&name).is_some() {
            return refuse(span, "expected a closure, such as `|k| ...`");
        }
        if let (Some(constructor), Some(value)) = (self.constructor(&path, Namespace::Value)?, &argument)
            && let [(_, ty)] = &constructor.fields[..]
        {
            return self.coerce(value.clone(), ty, span).map(|value| constructor.build(vec![value]));
        }
        let key = owner.as_ref().map_or(name.clone(), |owner| self.file.member(owner, &name));
        match (self.file.functions.get(&key).copied().filter(|_| self.is_own(&path)), owner, &*name, argument) {
            (Some(callee), _, _, argument) => {
                self.record_reading(span, Read::Callback(callee, argument.is_some()));
                self.own_call(callee, argument.into_iter().map(Argument::Lowered).collect(), span)
            }
            (_, Some(owner), "default", None) => Ok(self.default_later(owner, span)),
            (_, Some(owner @ Ty::Named(_)), "from", Some(value)) => self.converted(value, &owner, span),
            // An open literal would take its type from the conversion.
            (_, Some(owner @ Ty::Int(_)), "from", Some(value)) if !matches!(self.head(&value), Ty::Unknown(_)) => {
                Ok(self.as_number(value, span)?.retyped(owner))
            }
            (_, Some(owner), _, argument) => self.model(owner, &name, argument.into_iter().collect(), span),
            _ => self.unknown(&path),
        }
    }

    /// The type in `min::<u8>`, or an open one where none is given.
    fn type_argument(&mut self, path: &Path) -> Result<Ty> {
        if let syn::PathArguments::AngleBracketed(list) = &path.segments[path.segments.len() - 1].arguments
            && let Some(syn::GenericArgument::Type(ty)) = list.args.first()
        {
            return self.file.ty(ty, &self.scope);
        }
        Ok(self.inference.unknown())
    }

    fn record_callee(&mut self, callee: FunctionId, brackets: &Paren, args: &Punctuated<Written, syn::Token![,]>) {
        self.record_reading(brackets.span.close().into(), Read::Arguments(callee, !args.empty_or_trailing()));
    }

    /// The steps around a call, and its arguments.
    pub fn arguments(&mut self, params: &[Parameter], args: Vec<Argument>, span: Span) -> Result<(Around, Vec<Expr>)> {
        if params.len() != args.len() {
            return refuse(span, format!("this takes {} arguments, and is given {}", params.len(), args.len()));
        }
        let changes = params.iter().any(|param| param.passing == Passing::Mutable);
        let (mut around, mut lowered) = (Around::default(), Vec::new());
        for (param, arg) in params.iter().zip(args) {
            let (mut value, span) = match (arg, param.passing) {
                (Argument::Lowered(value), _) => (value, span),
                (Argument::Written(written), Passing::Value) => (self.expr(written)?, Span::of(written)),
                (Argument::Written(written), _) => match bare(written) {
                    Written::Reference(reference) => (self.operand(&reference.expr)?, Span::of(written)),
                    _ => (self.operand(written)?, Span::of(written)),
                },
            };
            if param.ty == Ty::Exact {
                value = self.fraction(value, span)?;
            }
            self.accept(&value.ty, &param.ty, span)?;
            // A `&mut` place has its indexes checked in turn, and is read once every argument is in.
            if param.passing == Passing::Mutable && param.keeps_length && matches!(value.kind, Kind::Slice(..)) {
                value = self.window(value, span, &mut around)?;
            } else if param.passing == Passing::Mutable {
                value = self.borrow(value, span, &mut around.before)?;
            } else if changes {
                value = self.hold(value, &mut around.before);
            }
            lowered.push(value);
        }
        Ok((around, lowered))
    }

    pub fn own_call(&mut self, mut callee: FunctionId, args: Vec<Argument>, span: Span) -> Result<Expr> {
        if self.mode == Mode::Constant {
            return refuse(span, "a constant that calls a function is not modelled; write its value");
        }
        let signature = &self.file.signatures[callee];
        let (params, ty) = (signature.params.clone(), signature.result.clone());
        let clauses: Vec<_> = signature.contract.requires.iter().map(Span::of).collect();
        if signature.is_logic && self.mode == Mode::Code {
            if !self.file.computed.contains_key(&callee) {
                let id = self.file.reserve();
                self.file.computed.insert(callee, id);
                self.file.wanted.push((callee, id));
            }
            callee = self.file.computed[&callee];
        }
        let (steps, args) = self.arguments(&params, args, span)?;
        let mut requires = Vec::new();
        for clause in clauses {
            if let Some(check) = self.safety(ObligationKind::Precondition, span) {
                self.file.program.checks[check].clause = Some(clause);
                requires.push(check);
            }
        }
        let falls = self.safety(ObligationKind::Variant, span);
        Ok(self.surrounded(Expr::new(Kind::Call(Box::new(Call { callee, args, requires, falls, span })), ty), steps))
    }

    pub fn method_call(&mut self, written: &syn::ExprMethodCall) -> Result<Expr> {
        let (name, span) = (name_of(&written.method), Span::of(written));
        let listed: Vec<_> = written.args.iter().collect();
        let is_quantifier = matches!(&*name, "all" | "any") && matches!(bare(&written.receiver), Written::Range(_));
        if CONSUMERS.contains(&&*name) && is_stream(&written.receiver) && !(is_quantifier && self.is_mathematical()) {
            return self.consumed(written);
        }
        if let Some(types) = &written.turbofish {
            if let ("parse", Some(syn::GenericArgument::Type(ty))) = (&*name, types.args.first())
                && let Ty::Decimal(picture) = self.file.ty(ty, &self.scope)?
            {
                return self.parsed(&written.receiver, picture);
            }
            return outside(Span::of(types), "a type argument on a method");
        }
        match (&*name, bare(&written.receiver), &listed[..]) {
            ("all" | "any", over, [holds]) if matches!(bare(holds), Written::Closure(_)) => {
                return self.quantifier(name == "all", over, holds);
            }
            ("contains", Written::Range(range), [item]) => {
                let mut steps = Vec::new();
                let item = self.fenced(|body| body.operand(item))?;
                let item = self.hold(item, &mut steps);
                return Ok(Expr::block(steps, self.is_within(item, range)?));
            }
            _ => {}
        }
        let receiver = self.operand(&written.receiver)?;
        let ty = self.head(&receiver);
        let own = self.file.functions.get(&self.file.member(&ty, &name)).copied();
        let own = own.filter(|&id| !self.scope.is_library && self.file.signatures[id].written.receiver().is_some());
        if own.is_none() {
            let is_wrapper = matches!(ty, Ty::Option(_) | Ty::Result(..));
            match (&*name, &ty, &listed[..]) {
                ("clone", _, []) | ("copied" | "cloned" | "as_ref", Ty::Option(_), []) => {
                    return Ok(receiver.retyped(ty));
                }
                ("len", Ty::Seq(..), []) => return Ok(receiver.length()),
                ("as_slice" | "as_bytes", Ty::Seq(_, item), []) => {
                    return Ok(receiver.retyped(Ty::Seq(Length::Slice, item.clone())));
                }
                ("to_vec", Ty::Seq(_, item), []) => {
                    return Ok(receiver.retyped(Ty::Seq(Length::Vec, item.clone())));
                }
                ("get_mut" | "first_mut" | "last_mut", Ty::Seq(_, item), _) => {
                    return self.item_mut(&name, receiver, Ty::clone(item), &listed, span);
                }
                ("unwrap_or_default", Ty::Option(value) | Ty::Result(value, _), []) => {
                    let (mut steps, other) = (Vec::new(), self.default_later(Ty::clone(value), span));
                    let (subject, tag) = (self.hold(receiver, &mut steps), usize::from(matches!(ty, Ty::Option(_))));
                    let value = subject.clone().payload(tag, 0, Ty::clone(value));
                    return Ok(Expr::block(steps, subject.has_tag(tag).choose(value, other)));
                }
                ("try_into", Ty::Int(_), []) => {
                    let target = self.inference.unknown();
                    self.integer(&target, span)?;
                    return self.model(target, "try_from", vec![receiver], span);
                }
                ("then", Ty::Bool, [value]) => {
                    return self.closure(value, None).map(|value| self.optional(receiver, value));
                }
                ("min" | "max", Ty::Exact, [other]) => return self.extreme(name == "min", receiver, other, span),
                ("into", _, []) => {
                    // On a `&mut`, this gives the reference itself.
                    self.refuse_second_name(&written.receiver)?;
                    if let Some(callee) = self.conversion(&ty, None).filter(|_| matches!(ty, Ty::Named(_))) {
                        return self.own_call(callee, vec![Argument::Lowered(receiver)], span);
                    }
                    let (number, ty) = (self.as_number(receiver, span)?, self.inference.unknown());
                    return self.integer(&ty, span).map(|()| number.retyped(ty));
                }
                (_, _, [.., last])
                    if is_wrapper && (matches!(bare(last), Written::Closure(_)) || COMBINATORS.contains(&&*name)) =>
                {
                    return self.combinator(&name, receiver, &listed, span);
                }
                _ => {}
            }
        }
        let args = [Argument::Lowered(receiver)].into_iter().chain(listed.into_iter().map(Argument::Written));
        match own {
            Some(callee) => {
                self.record_callee(callee, &written.paren_token, &written.args);
                self.own_call(callee, args.collect(), span)
            }
            None => self.library_call(ty, &name, args.collect(), span),
        }
    }

    /// A method of `Option` or `Result` that takes a closure.
    fn combinator(&mut self, name: &str, receiver: Expr, args: &[&Written], span: Span) -> Result<Expr> {
        let mut steps = Vec::new();
        let subject = self.hold(receiver, &mut steps);
        let (success, good, bad) = match self.head(&subject) {
            Ty::Result(ok, error) => (
                0,
                subject.clone().payload(0, 0, Ty::clone(&ok)),
                Some(subject.clone().payload(1, 0, Ty::clone(&error))),
            ),
            Ty::Option(some) => (1, subject.clone().payload(1, 0, Ty::clone(&some)), None),
            _ => unreachable!("only `Option` and `Result` come here"),
        };
        let wrapped = |value: &Ty, error: Option<&Expr>| match error {
            Some(error) => Ty::Result(Arc::new(value.clone()), Arc::new(error.ty.clone())),
            None => Ty::Option(Arc::new(value.clone())),
        };
        let both = |value: Expr, error: Option<Expr>| {
            let (ty, success) = (wrapped(&value.ty, error.as_ref()), usize::from(error.is_none()));
            let failure = Expr::new(Kind::Variant(1 - success, error.into_iter().collect()), ty.clone());
            (Expr::new(Kind::Variant(success, vec![value]), ty), failure)
        };
        let (then, otherwise) = match (name, args) {
            ("is_some_and" | "is_ok_and", [test]) => (self.closure(test, Some(good))?, Expr::truth(false)),
            ("is_none_or", [test]) => (self.closure(test, Some(good))?, Expr::truth(true)),
            ("is_err_and", [test]) => (Expr::truth(false), self.closure(test, bad)?),
            ("unwrap_or_else", [other]) => (good, self.closure(other, bad)?),
            ("filter", [test]) if bad.is_none() => {
                let is_kept = self.closure(test, Some(good.clone()))?;
                let is_kept = self.coerce(is_kept, &Ty::Bool, span)?;
                (self.optional(is_kept, good), subject.clone())
            }
            ("or_else", [other]) if bad.is_none() => (subject.clone(), self.closure(other, None)?),
            ("map_or_else", [other, change]) => (self.closure(change, Some(good))?, self.closure(other, bad)?),
            ("map", [change]) => both(self.closure(change, Some(good))?, bad),
            ("map_err" | "ok_or_else", [change]) => both(good, Some(self.closure(change, bad)?)),
            ("and_then", [next]) => {
                let any = Expr { ty: self.inference.unknown(), ..Expr::default() };
                (self.closure(next, Some(good))?, both(any, bad).1)
            }
            ("map_or", [default, change]) => {
                let default = self.expr(default)?;
                let default = self.hold(default, &mut steps);
                (self.closure(change, Some(good))?, default)
            }
            _ => return outside(span, &format!("the method `{name}`")),
        };
        self.unify(&otherwise.ty, &then.ty, span)?;
        Ok(Expr::block(steps, subject.has_tag(success).choose(then, otherwise)))
    }
}
