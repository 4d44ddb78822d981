//! `Default` and `From`, the traits that a twin may implement. A type has one implementation of each for
//! each source, so when the compiler confirms the types at a call, it confirms the callee.

use super::{Lowerer, Result, body::Body, call::Argument, name_of};
use crate::{
    ir::{Call, Expr, FunctionId, Kind},
    source::{Span, outside, refuse},
    ty::{Length, Ty},
    value::Value,
};

/// A `Default::default()` that stands as a call of this number, which no function has, until its type is known.
pub(super) type Awaited = (FunctionId, Ty, Span);

/// Refuses any other trait.
pub(super) fn check_trait(path: &syn::Path, owner: &Ty, file: &Lowerer) -> Result<()> {
    let names: Vec<_> = path.segments.iter().map(|segment| name_of(&segment.ident)).collect();
    let is_known = matches!(
        names.join("::").trim_start_matches("std::").trim_start_matches("core::"),
        "Default" | "default::Default" | "From" | "convert::From"
    );
    match owner {
        _ if !is_known => outside(Span::of(path), "an implementation of a trait, other than `Default` or `From`,"),
        Ty::Named(id) if !file.program.types.0[*id].is_built_in => Ok(()),
        _ => outside(Span::of(path), "an implementation for a type that is not the twin's own"),
    }
}

/// The variant that is marked `#[default]`.
pub(super) fn default_variant(item: &syn::ItemEnum) -> Option<usize> {
    item.variants.iter().position(|variant| variant.attrs.iter().any(|it| it.path().is_ident("default")))
}

impl Lowerer<'_> {
    /// The implementations of `From<source>`, each with the type that it gives.
    fn conversions(&self, source: &Ty) -> impl Iterator<Item = (FunctionId, &Ty)> {
        let implemented = self.signatures.iter().enumerate().filter(|(_, it)| it.is_of_trait);
        let from = implemented.filter(move |(_, it)| matches!(&it.params[..], [only] if only.ty == *source));
        from.map(|(id, it)| (id, &it.result))
    }

    /// Whether the twin converts any integer to `target`.
    pub fn is_made_from_integer(&self, target: &Ty) -> bool {
        let mut giving = self.signatures.iter().filter(|it| it.is_of_trait && it.result == *target);
        giving.any(|it| matches!(&it.params[..], [only] if only.ty.is_integer()))
    }
}

impl Body<'_, '_> {
    /// The twin's own conversion of a value, to `target` or else to the one type that it converts to.
    pub fn conversion(&self, source: &Ty, target: Option<&Ty>) -> Option<FunctionId> {
        let source = self.inference.resolved(source);
        let mut found = self.file.conversions(&source).filter(|(_, ty)| target.is_none_or(|target| target == *ty));
        found.next().filter(|_| found.next().is_none() && !self.scope.is_library).map(|(id, _)| id)
    }

    pub fn converted(&mut self, value: Expr, target: &Ty, span: Span) -> Result<Expr> {
        match self.conversion(&value.ty, Some(target)) {
            Some(callee) => self.own_call(callee, vec![Argument::Lowered(value)], span),
            None => self.unify(&value.ty, target, span).map(|()| value.retyped(target.clone())),
        }
    }

    pub fn default_later(&mut self, ty: Ty, span: Span) -> Expr {
        let callee = FunctionId::MAX - self.temporary(ty.clone());
        self.awaited.push((callee, ty.clone(), span));
        Expr::new(Kind::Call(Box::new(Call { callee, args: Vec::new(), requires: Vec::new(), falls: None, span })), ty)
    }

    /// The values that take the places of those calls.
    pub fn defaults(&mut self) -> Vec<(FunctionId, Expr)> {
        let settled = std::mem::take(&mut self.awaited).into_iter().map(|(id, ty, span)| {
            let value = self.default_of(&self.inference.resolved(&ty), span);
            (id, self.file.tolerate(value).unwrap_or_else(super::recover::refused))
        });
        settled.collect()
    }

    fn default_of(&mut self, ty: &Ty, span: Span) -> Result<Expr> {
        let is_written = |it: &super::Signature| it.is_of_trait && it.params.is_empty() && it.result == *ty;
        if let Some(callee) = self.file.signatures.iter().position(is_written) {
            return self.own_call(callee, Vec::new(), span);
        }
        let kind = match ty {
            Ty::Unknown(_) => return super::recover::echo(),
            Ty::Bool => Kind::Literal(Value::Bool(false)),
            Ty::Int(_) | Ty::Math | Ty::Decimal(_) => Kind::Literal(Value::int(0)),
            Ty::Option(_) => Kind::Variant(0, Vec::new()),
            Ty::Seq(Length::Array(count @ 1..), item) => {
                Kind::Repeat(Box::new([self.default_of(item, span)?, Expr::number(*count)]))
            }
            Ty::Seq(..) => Kind::List(Vec::new()),
            _ => match (self.record_of(ty.clone()), self.file.default_variants.get(&self.type_name(ty))) {
                (Some(record), _) => {
                    Kind::Record(record.fields.iter().map(|(_, ty)| self.default_of(ty, span)).collect::<Result<_>>()?)
                }
                (None, Some(&tag)) => Kind::Variant(tag, Vec::new()),
                (None, None) => {
                    return refuse(span, format!("`{}` has no default; write the value", self.type_name(ty)));
                }
            },
        };
        Ok(Expr::new(kind, ty.clone()))
    }
}
