//! Expressions that build values and reach into them.

use std::sync::Arc;

use num_bigint::BigInt;
use syn::Expr as Written;

use super::{
    Result, bare,
    body::Body,
    contract::expressions,
    name_of,
    names::{Namespace, Path},
    recover::refused,
};
use crate::{
    ObligationKind,
    ir::{Access, Expr, Kind},
    reading::Read,
    source::{Span, outside, refuse},
    ty::{IntTy, Length, Ty},
    value::Value,
};

const DEEPEST: usize = 1000;

impl Body<'_, '_> {
    pub fn expr(&mut self, written: &Written) -> Result<Expr> {
        self.refuse_second_name(written)?;
        self.operand(written)
    }

    pub fn refuse_second_name(&self, written: &Written) -> Result<()> {
        if !self.is_mathematical() && self.is_mutable_reference(written) {
            return outside(Span::of(written), "a second name for a `&mut` reference");
        }
        Ok(())
    }

    /// An expression that is only looked at or reached into, and so may be a `&mut` reference.
    pub fn operand(&mut self, written: &Written) -> Result<Expr> {
        if self.depth == DEEPEST {
            return refuse(
                Span::of(written),
                format!("this expression is nested more than {DEEPEST} deep; split it with `let`"),
            );
        }
        self.depth += 1;
        let expr = self.recovering(|body| body.any(bare(written)));
        self.depth -= 1;
        let expr = expr?.unwrap_or_else(refused);
        if self.inference.resolved(&expr.ty).holds(&|part| *part == Ty::REFUSED) {
            (self.has_refused_operand, self.has_refused_part) = (true, true);
        }
        self.record_type(bare(written), &expr);
        // `{ x }` and `&x` have the value of `x`, but a change to them is no change to `x`.
        let is_place = match bare(written) {
            Written::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
            other => matches!(other, Written::Path(_) | Written::Field(_) | Written::Index(_)),
        };
        Ok(match expr.root() {
            Some(_) if !is_place => {
                let ty = expr.ty.clone();
                expr.retyped(ty)
            }
            _ => expr,
        })
    }

    fn any(&mut self, written: &Written) -> Result<Expr> {
        match written {
            Written::Lit(literal) => self.literal(&literal.lit, false),
            Written::Path(path) if path.qself.is_none() => self.value(&path.path),
            Written::Reference(shared) if shared.mutability.is_none() => self.operand(&shared.expr),
            Written::Unary(unary) => self.unary(unary),
            Written::Binary(binary) => self.binary(binary),
            Written::Cast(cast) => self.cast(cast),
            Written::Tuple(tuple) => {
                let parts = tuple.elems.iter().map(|part| self.expr(part)).collect::<Result<Vec<_>>>()?;
                let ty = Ty::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
                Ok(Expr::new(Kind::Record(parts), ty))
            }
            Written::Array(array) => self.list(array.elems.iter(), Length::Array(array.elems.len())),
            Written::Repeat(repeat) => {
                let (item, count) = (self.expr(&repeat.expr)?, self.file.array_length(&repeat.len, &self.scope)?);
                Ok(repeated(item, Expr::number(count), Length::Array(count)))
            }
            Written::Struct(record) if record.qself.is_none() => self.record(record),
            Written::Field(field) => {
                let whole = self.operand(&field.base)?;
                match self.record_of(self.head(&whole)) {
                    Some(record) => Ok(record.part(whole, record.position(&field.member)?)),
                    None => refuse(Span::of(field), format!("`{}` has no fields", self.type_name(&whole.ty))),
                }
            }
            Written::Index(index) => self.index(index),
            Written::Assign(assign) => {
                let value = self.expr(&assign.right)?;
                self.assign(&assign.left, value)
            }
            Written::Call(call) => self.call(call),
            Written::MethodCall(call) => self.method_call(call),
            Written::Macro(call) => self.macro_call(&call.mac),
            Written::Block(block) if block.label.is_none() => self.block(&block.block.stmts),
            Written::If(choice) => self.choice(choice),
            Written::Match(choice) => self.matched(choice),
            Written::Try(attempt) => self.attempt(attempt),
            Written::Return(exit) => self.exit(exit),
            Written::While(_) | Written::Loop(_) | Written::ForLoop(_) => self.looped(written),
            Written::Break(jump) => self.leave(jump),
            Written::Continue(jump) => {
                let id = self.target(jump.label.as_ref(), Span::of(jump))?.id;
                Ok(self.diverging(Kind::Continue(id)))
            }
            Written::Reference(_) => {
                outside(Span::of(written), "`&mut` anywhere but on an argument or before a pattern")
            }
            Written::Closure(_) => outside(Span::of(written), "a closure here"),
            Written::Range(_) => outside(Span::of(written), "a range here"),
            _ => outside(Span::of(written), "this expression"),
        }
    }

    pub fn literal(&mut self, written: &syn::Lit, negated: bool) -> Result<Expr> {
        let span = Span::of(written);
        let bytes =
            |bytes: &[u8], length| Expr::literal(Value::bytes(bytes), Ty::Seq(length, Arc::new(Ty::Int(IntTy::U8))));
        Ok(match written {
            syn::Lit::Bool(truth) => Expr::truth(truth.value),
            syn::Lit::Byte(byte) => Expr::literal(Value::int(byte.value()), Ty::Int(IntTy::U8)),
            syn::Lit::Char(letter) => Expr::literal(Value::int(u32::from(letter.value())), Ty::Int(IntTy::CHAR)),
            syn::Lit::ByteStr(text) => bytes(&text.value(), Length::Array(text.value().len())),
            syn::Lit::Str(text) => bytes(text.value().as_bytes(), Length::Text),
            syn::Lit::Int(number) if !number.suffix().starts_with('f') => {
                let value: BigInt = number.base10_parse()?;
                let value = if negated { -value } else { value };
                let ty = match IntTy::named(number.suffix()) {
                    Some(int) => Ty::Int(int),
                    None if self.is_mathematical() => Ty::Math,
                    None => self.inference.unknown(),
                };
                self.integer(&ty, span)?;
                self.literals.push((value.clone(), ty.clone(), span));
                Expr::literal(Value::Int(value), ty)
            }
            syn::Lit::Int(_) | syn::Lit::Float(_) => {
                return refuse(span, "binary floating point is not modelled; write a fraction of decimals or integers");
            }
            _ => return outside(span, "this literal"),
        })
    }

    fn list<'w>(&mut self, written: impl Iterator<Item = &'w Written>, length: Length) -> Result<Expr> {
        let item = self.inference.unknown();
        let items = written.map(|written| self.coerced(written, &item)).collect::<Result<_>>()?;
        Ok(Expr::new(Kind::List(items), Ty::Seq(length, Arc::new(item))))
    }

    fn record(&mut self, written: &syn::ExprStruct) -> Result<Expr> {
        let path = Path::of(&written.path);
        let Some(constructor) = self.constructor(&path, Namespace::Type)? else {
            return self.unknown(&path);
        };
        // Fields are evaluated as they are written, not as they are declared.
        let mut steps = Vec::new();
        let mut fields = vec![None; constructor.fields.len()];
        for field in &written.fields {
            let index = constructor.position(&field.member)?;
            if field.colon_token.is_none() {
                self.record_reading(Span::of(&field.expr), Read::Shorthand(constructor.fields[index].0.clone()));
            }
            let value = self.coerced(&field.expr, &constructor.fields[index].1)?;
            fields[index] = Some(self.hold(value, &mut steps));
        }
        let mut rest = None;
        if let (Some(written), None) = (&written.rest, constructor.tag) {
            let value = self.coerced(written, &constructor.ty)?;
            rest = Some(self.hold(value, &mut steps));
        }
        let fields = fields.into_iter().enumerate().map(|(index, given)| {
            match given.or_else(|| Some(constructor.part(rest.clone()?, index))) {
                Some(value) => Ok(value),
                None => refuse(path.span, format!("the field `{}` is missing", constructor.fields[index].0)),
            }
        });
        Ok(Expr::block(steps, constructor.build(fields.collect::<Result<_>>()?)))
    }

    /// A sequence that is not text, and the type of its items.
    pub fn sequence(&mut self, written: &Written) -> Result<(Expr, Ty)> {
        let items = self.operand(written)?;
        match self.head(&items) {
            Ty::Seq(length, item) if length != Length::Text => Ok((items, Ty::clone(&item))),
            _ => refuse(
                Span::of(written),
                format!("expected an array, a slice or a `Vec`, found `{}`", self.type_name(&items.ty)),
            ),
        }
    }

    fn index(&mut self, written: &syn::ExprIndex) -> Result<Expr> {
        let (items, item) = self.sequence(&written.expr)?;
        let check = self.safety(ObligationKind::Index, Span::of(written));
        // With no side effect in an index, it does not matter when the sequence is read.
        let position = |body: &mut Self, written| body.fenced(|body| body.coerced(written, &Ty::USIZE));
        let Written::Range(range) = bare(&written.index) else {
            let index = position(self, &written.index)?;
            return Ok(Expr::new(Kind::Index(Box::new([items, index]), check), item));
        };
        let mut steps = Vec::new();
        // A place stays one, so that a range of it can be changed.
        let items = if items.root().is_some() { items } else { self.hold(items, &mut steps) };
        let start = range.start.as_ref().map_or(Ok(Expr::number(0)), |start| position(self, start))?;
        let end = match (&range.end, range.limits) {
            (None, _) => items.clone().length(),
            (Some(end), syn::RangeLimits::HalfOpen(_)) => position(self, end)?,
            (Some(last), syn::RangeLimits::Closed(_)) => position(self, last)?.plus(1),
        };
        let ty = Ty::Seq(Length::Slice, Arc::new(item));
        Ok(Expr::block(steps, Expr::new(Kind::Slice(Box::new([items, start, end]), check), ty)))
    }

    /// Refuses what is not a place that may be changed here.
    pub fn writable(&self, place: &Expr, span: Span) -> Result<()> {
        match place.root() {
            None => outside(span, "changing anything but a variable, a field or an item"),
            Some(local) if self.function.locals[local].access == Access::Lent => {
                refuse(span, "changing a value through a pattern is not modelled; assign to the parameter itself")
            }
            Some(local) if self.floor.is_some_and(|floor| local < floor) => {
                outside(span, "a side effect in a contract, a closure, a guard or an index")
            }
            Some(_) => Ok(()),
        }
    }

    /// Evaluates the indexes of a place among `steps`, so that it can be read and then written.
    pub fn settle(&mut self, place: &mut Expr, steps: &mut Vec<Expr>) {
        if let [whole, rest @ ..] = place.parts_mut() {
            self.settle(whole, steps);
            for index in rest {
                *index = self.hold(std::mem::take(index), steps);
            }
        }
    }

    fn assign(&mut self, target: &Written, value: Expr) -> Result<Expr> {
        let span = Span::of(target);
        match bare(target) {
            Written::Infer(_) => Ok(Expr::block([value], Expr::default())),
            Written::Tuple(targets) => {
                let types: Arc<[Ty]> = targets.elems.iter().map(|_| self.inference.unknown()).collect();
                self.unify(&value.ty, &Ty::Tuple(types.clone()), span)?;
                let mut steps = Vec::new();
                let value = self.hold(value, &mut steps);
                for (index, target) in targets.elems.iter().enumerate() {
                    steps.push(self.assign(target, value.clone().field(index, types[index].clone()))?);
                }
                Ok(Expr::block(steps, Expr::default()))
            }
            _ => {
                let place = self.expr(target)?;
                self.writable(&place, span)?;
                let value = self.coerce(value, &place.ty, span)?;
                Ok(place.store(value, Some(span)))
            }
        }
    }

    pub fn macro_call(&mut self, written: &syn::Macro) -> Result<Expr> {
        let span = Span::of(written);
        let name = written.path.get_ident().map(name_of).unwrap_or_default();
        match &*name {
            "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                self.assertion(&name, written)
            }
            "panic" | "unreachable" | "unimplemented" | "todo" => {
                // An argument could leave by `return` or `?`, and then there would be no panic.
                for argument in written.parse_body_with(expressions)? {
                    self.fenced(|body| body.operand(&argument))?;
                }
                let check = self.safety(ObligationKind::Unreachable, span);
                Ok(self.diverging(Kind::Panic(check)))
            }
            "matches" => self.matches(written),
            "vec" => self.vector(written),
            "invariant" | "variant" => refuse(span, format!("`{name}!` belongs first in a loop's body; move it there")),
            _ => outside(Span::of(&written.path), "this macro"),
        }
    }

    fn vector(&mut self, written: &syn::Macro) -> Result<Expr> {
        if let Ok(items) = written.parse_body_with(expressions) {
            return self.list(items.iter(), Length::Vec);
        }
        let (item, _, count): (Written, syn::Token![;], Written) = written
            .parse_body_with(|input: syn::parse::ParseStream| Ok((input.parse()?, input.parse()?, input.parse()?)))?;
        let (item, span) = (self.expr(&item)?, Span::of(&count));
        let count = self.coerced(&count, &Ty::USIZE)?;
        let count = self.model(Ty::USIZE, "as_capacity", vec![count], span)?;
        Ok(repeated(item, count, Length::Vec))
    }
}

fn repeated(item: Expr, count: Expr, length: Length) -> Expr {
    let ty = Ty::Seq(length, Arc::new(item.ty.clone()));
    Expr::new(Kind::Repeat(Box::new([item, count])), ty)
}
