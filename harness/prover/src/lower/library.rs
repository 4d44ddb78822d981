//! The library's methods. Each use becomes a call of a small function, made from its model in
//! `models.txt` once the types of that use are known.

use num_bigint::BigInt;

use super::{
    Lowerer, Result,
    body::{Body, Mode},
    call::Argument,
    infer::Inference,
    name_of,
    recover::echo,
    types::Scope,
};
use crate::{
    ObligationKind,
    ir::{Call, Clause, Expr, FunctionId, Kind, Operator, Passing},
    source::{Objection, Span, outside, refuse},
    ty::{Bounds, IntTy, Length, Ty},
    value::Value,
};

pub(super) const MODELS: &str = include_str!("models.txt");

/// One use of a model.
pub(super) struct Instance<'a> {
    pub id: FunctionId,
    model: &'a syn::ImplItemFn,
    types: Vec<(&'static str, Ty)>,
    conditions: Vec<(ObligationKind, syn::Expr)>,
    pub span: Span,
    /// Whether it takes a `&mut`.
    pub changes: bool,
    /// Whether code makes the call, or a model that code calls.
    is_run: bool,
}

/// What must hold for a model not to panic. Nothing overflows in a contract.
fn conditions(model: &syn::ImplItemFn, in_contract: bool) -> Vec<(ObligationKind, syn::Expr)> {
    let condition = |attribute: &syn::Attribute| {
        let kind = match &*name_of(attribute.path().get_ident()?) {
            "overflow" if !in_contract => ObligationKind::Overflow,
            "division" => ObligationKind::Division,
            "index" => ObligationKind::Index,
            "panic" => ObligationKind::NoPanic,
            _ => return None,
        };
        Some((kind, attribute.parse_args().expect("a model's condition is an expression")))
    };
    model.attrs.iter().filter_map(condition).collect()
}

impl<'a> Lowerer<'a> {
    fn find_model(&self, groups: &[&str], name: &str) -> Option<&'a syn::ImplItemFn> {
        let blocks = self.library.items.iter().filter_map(|item| match item {
            syn::Item::Impl(block) => Some(block),
            _ => None,
        });
        let is_wanted =
            |ty: &syn::Type| matches!(ty, syn::Type::Path(ty) if groups.iter().any(|group| ty.path.is_ident(group)));
        let mut items = blocks.filter(|block| is_wanted(&block.self_ty)).flat_map(|block| &block.items);
        items.find_map(|item| match item {
            syn::ImplItem::Fn(model) if model.sig.ident == name => Some(model),
            _ => None,
        })
    }
}

impl Body<'_, '_> {
    pub fn model(&mut self, owner: Ty, name: &str, args: Vec<Expr>, span: Span) -> Result<Expr> {
        self.library_call(owner, name, args.into_iter().map(Argument::Lowered).collect(), span)
    }

    pub fn library_call(&mut self, owner: Ty, name: &str, args: Vec<Argument>, span: Span) -> Result<Expr> {
        let owner = self.inference.head(&owner);
        let mut unknown = || self.inference.unknown();
        let (mut item, mut error, other, number) = (unknown(), unknown(), unknown(), unknown());
        let groups: &[&str] = match &owner {
            Ty::Bool => &["Bool"],
            Ty::Int(IntTy::CHAR) => &["Character", "Ordered"],
            Ty::Int(IntTy::U8) => &["Character", "Integer", "Ordered"],
            _ if self.inference.is_integer(&owner) => &["Integer", "Ordered"],
            Ty::Decimal(_) => &["Decimal", "Ordered"],
            Ty::Exact => &["Exact"],
            Ty::Named(_) if self.file.member(&owner, "") == "std::Ordering::" => &["Ordering"],
            Ty::Option(_) => &["Option"],
            Ty::Result(..) => &["Result"],
            Ty::Seq(Length::Vec, _) => &["Sized", "Slice", "Vec"],
            Ty::Seq(Length::Table, _) => &["Sized", "Table"],
            Ty::Seq(Length::Text, _) => &["Sized"],
            Ty::Seq(..) => &["Sized", "Slice"],
            Ty::Tuple(parts) if parts.is_empty() => &["Free"],
            _ => &[],
        };
        let is_ordered = !matches!(owner, Ty::Decimal(_) | Ty::Exact | Ty::Unknown(_));
        let ordered = || self.file.find_model(&["Ordered"], name).filter(|_| is_ordered);
        let Some(model) = self.file.find_model(groups, name).or_else(ordered) else {
            return match owner {
                Ty::Unknown(_) if groups.is_empty() => {
                    refuse(span, "the type of this receiver is not known here; give its variable a type")
                }
                _ => outside(span, &format!("`{name}` on `{}`", self.type_name(&owner))),
            };
        };
        match &owner {
            _ if let Some((key, record)) = owner.as_table() => (item, error) = (key.clone(), record.clone()),
            Ty::Option(part) | Ty::Seq(_, part) => item = Ty::clone(part),
            Ty::Result(ok, part) => (item, error) = (Ty::clone(ok), Ty::clone(part)),
            _ => {}
        }
        self.integer(&number, span)?;
        let (magnitude, signed) = match owner {
            Ty::Int(int) => (Ty::Int(int.unsigned()), Ty::Int(int.signed())),
            _ => (Ty::Math, Ty::Math),
        };
        // A model's own arithmetic is mathematical, but on an `Exact` that it was given it is the library's.
        let is_run = !self.is_mathematical() || (self.is_run && owner == Ty::Exact);
        self.may_overflow |= self.is_run && is_run;
        let types = vec![
            ("Self", owner),
            ("T", item),
            ("E", error),
            ("U", other),
            ("N", number),
            ("Magnitude", magnitude),
            ("Offset", signed),
            ("Math", Ty::Math),
        ];
        let scope = Scope { types, constants: Vec::new(), is_library: true };
        let (params, ty) = self.file.signature(&model.sig, &scope)?;
        let (steps, args) = self.arguments(&params, args, span)?;

        let conditions = conditions(model, !is_run);
        let requires = conditions.iter().filter_map(|(kind, _)| self.safety(*kind, span)).collect();
        let id = self.file.reserve();
        let changes = params.iter().any(|param| param.passing == Passing::Mutable);
        self.instances.push(Instance { changes, id, model, types: scope.types, conditions, span, is_run });
        let call = Call { callee: id, args, requires, falls: None, span };
        Ok(self.surrounded(Expr::new(Kind::Call(Box::new(call)), ty), steps))
    }

    /// The functions that only models call.
    pub fn intrinsic(&mut self, name: &str, written: &[&syn::Expr], span: Span) -> Result<Expr> {
        let mut steps = Vec::new();
        let mut args = Vec::new();
        for written in written {
            let value = self.expr(written)?;
            args.push(self.hold(value, &mut steps));
        }
        let mut constant = |name: &str| self.value(&syn::Ident::new(name, proc_macro2::Span::call_site()).into());
        let all_within = |low: Expr, high: Expr| {
            let within = |value: &Expr| value.clone().less(low.clone()).or(high.clone().less(value.clone())).negated();
            args.iter().map(within).fold(Expr::truth(true), Expr::and)
        };
        let value = match (name, &args[..]) {
            ("fits", _) => all_within(constant("MIN")?, constant("MAX")?),
            ("fits_i128", _) => all_within(Expr::number(i128::MIN), Expr::number(i128::MAX)),
            ("wrapped", [value]) => {
                let (low, count) = (constant("MIN")?, constant("COUNT")?);
                let offset = value.clone().apply(Operator::Subtract, low.clone());
                offset.apply(Operator::Modulo, count).apply(Operator::Add, low)
            }
            ("resized", [items, length]) => {
                Expr::new(Kind::Resize(Box::new([items.clone(), length.clone()])), items.ty.clone())
            }
            ("euclid", [left, right]) => left.clone().apply(Operator::Euclid, right.clone()),
            ("modulo", [left, right]) => left.clone().apply(Operator::Modulo, right.clone()),
            ("cofactor", [own, other]) => {
                own.clone().apply(Operator::Euclid, own.clone().apply(Operator::CommonDivisor, other.clone()))
            }
            ("power", [left, right]) => left.clone().apply(Operator::Power, right.clone()),
            ("bit_and", [left, right]) => left.clone().apply(Operator::BitAnd, right.clone()),
            _ if let Some(value) = super::table::intrinsic(name, &args) => value,
            _ => return refuse(span, "no such intrinsic"),
        };
        Ok(Expr::block(steps, value))
    }
}

impl<'a> Instance<'a> {
    pub fn is_called(&self, name: &str) -> bool {
        self.model.sig.ident == name
    }

    /// Gives whether the model got one more condition: that what it calls does not overflow.
    pub fn lower(mut self, file: &mut Lowerer<'a>, inference: &Inference) -> Result<bool> {
        for (_, ty) in &mut self.types {
            *ty = inference.resolved(ty);
        }
        if self.types.iter().any(|(_, ty)| ty.holds(&|part| *part == Ty::REFUSED)) {
            return echo();
        }
        let owner = self.types[0].1.clone();
        // Not every number within its bounds is a `char`.
        if owner == Ty::Int(IntTy::CHAR) && self.is_called("try_from") {
            return outside(self.span, "this conversion to `char`");
        }
        let mut constants = Vec::new();
        let mut define =
            |name: &str, value: BigInt| constants.push((name.to_owned(), Expr::literal(Value::Int(value), Ty::Math)));
        if let Some(Bounds { low, high }) = owner.bounds() {
            define("COUNT", &high - &low + 1);
            define("MIN", low);
            define("MAX", high);
        }
        // Inside a model, a decimal is its count of units, and an `Exact` is its two terms.
        let fraction = Ty::Tuple([Ty::Math, Ty::Math].into());
        match owner {
            Ty::Int(int) => define("BITS", int.bits.into()),
            Ty::Decimal(picture) => {
                define("UNIT", picture.unit());
                self.types[0].1 = Ty::Math;
            }
            Ty::Exact => self.types[0].1 = fraction.clone(),
            _ => {}
        }
        self.types.push(("Exact", fraction));
        let scope = Scope { types: self.types, constants, is_library: true };
        let name = name_of(&self.model.sig.ident);
        let lower = || {
            let (params, result) = file.signature(&self.model.sig, &scope)?;
            let mut body = Body::new(file, self.id, Mode::Model, scope, result.clone());
            body.is_run = self.is_run;
            body.take(&params);
            for (kind, written) in self.conditions {
                let clause = body.clause(written, kind, self.span);
                body.function.requires.push(clause);
            }
            let block = body.block(&self.model.block.stmts)?;
            body.function.body = body.coerce(block, &result, self.span)?;
            let may_overflow = body.may_overflow;
            if may_overflow {
                // A claim holds only where it is defined, and this one is defined where the body is.
                let (claim, check) = (body.function.claims.len(), body.check(ObligationKind::Overflow, self.span));
                body.function.claims.push(Expr::block([body.function.body.clone()], Expr::truth(true)));
                body.function.requires.push(Clause { claim, check });
            }
            body.finish().map(|()| may_overflow)
        };
        lower().map_err(|_| Objection {
            span: self.span,
            others: Vec::new(),
            message: match owner {
                Ty::Math => format!(
                    "`{name}` needs a machine integer, and arithmetic in a contract has no bounds; cast its receiver"
                ),
                _ => format!("`{name}` on this type is outside the subset of Rust that yang proves"),
            },
        })
    }
}
