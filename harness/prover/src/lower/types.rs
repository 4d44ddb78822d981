//! Written types, declared structs and enums, and the constants that they can depend on.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use syn::punctuated::Punctuated;

use super::{
    Lazy, Lowerer, Result,
    body::{Body, Mode},
    name_of,
    names::Path,
    recover::echo,
};
use crate::{
    concrete::Machine,
    ir::{Expr, Kind},
    source::{Span, outside, refuse},
    ty::{Declared, IntTy, Length, Picture, Style, Ty, Variant},
};

const LONGEST_ARRAY: usize = 100_000;

const DERIVES: [&str; 9] = ["Clone", "Copy", "Debug", "Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"];

/// The names that a type can use besides those of the file.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// `Self`, and a model's type parameters.
    pub types: Vec<(&'static str, Ty)>,
    /// Constants declared in the enclosing blocks.
    pub constants: Vec<(String, Expr)>,
    /// In the library's models, no name is the twin's.
    pub is_library: bool,
}

impl Scope {
    pub fn of(owner: Option<Ty>) -> Self {
        Self { types: owner.map(|owner| ("Self", owner)).into_iter().collect(), ..Self::default() }
    }
}

impl Lowerer<'_> {
    pub(super) fn ty(&mut self, written: &syn::Type, scope: &Scope) -> Result<Ty> {
        let ty = self.any_type(written, scope);
        if scope.is_library { ty } else { Ok(self.tolerate(ty).unwrap_or(Ty::REFUSED)) }
    }

    fn any_type(&mut self, written: &syn::Type, scope: &Scope) -> Result<Ty> {
        let span = Span::of(written);
        match written {
            syn::Type::Paren(inner) => self.ty(&inner.elem, scope),
            syn::Type::Reference(shared) if shared.mutability.is_none() => self.ty(&shared.elem, scope),
            syn::Type::Reference(_) => outside(span, "`&mut` anywhere but on a parameter"),
            syn::Type::Tuple(tuple) => {
                let parts = tuple.elems.iter().map(|part| self.ty(part, scope));
                Ok(Ty::Tuple(parts.collect::<Result<_>>()?))
            }
            syn::Type::Slice(slice) => self.sequence(Length::Slice, &slice.elem, scope),
            syn::Type::Array(array) => {
                let length = self.array_length(&array.len, scope)?;
                self.sequence(Length::Array(length), &array.elem, scope)
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                let path = Path::of(&path.path);
                match path.segments[..] {
                    [segment] => self.type_named(segment, path.is_built_in, scope),
                    _ => outside(span, "this type"),
                }
            }
            _ => outside(span, "this type"),
        }
    }

    fn sequence(&mut self, length: Length, written: &syn::Type, scope: &Scope) -> Result<Ty> {
        let item = self.ty(written, scope)?;
        if !self.program.types.takes_memory(&item) {
            return outside(Span::of(written), "a sequence of items that take no memory");
        }
        Ok(Ty::Seq(length, Arc::new(item)))
    }

    pub(super) fn type_named(&mut self, segment: &syn::PathSegment, built_in: bool, scope: &Scope) -> Result<Ty> {
        use syn::GenericArgument::{Lifetime, Type};
        let (name, span) = (name_of(&segment.ident), Span::of(segment));
        if let Some((_, ty)) = scope.types.iter().find(|(known, _)| *known == name) {
            return Ok(ty.clone());
        }
        if !built_in && !scope.is_library && self.types.contains_key(&name) {
            return self.named_type(&name, span);
        }
        let args: Vec<_> = match &segment.arguments {
            syn::PathArguments::AngleBracketed(list) => {
                list.args.iter().filter(|arg| !matches!(arg, Lifetime(_))).collect()
            }
            _ => Vec::new(),
        };
        Ok(match (&*name, &args[..]) {
            ("bool", []) => Ty::Bool,
            ("str", []) => Ty::text(),
            ("Exact", []) => Ty::Exact,
            ("Option", [Type(some)]) => Ty::Option(Arc::new(self.ty(some, scope)?)),
            ("Result", [Type(ok), Type(error)]) => {
                Ty::Result(Arc::new(self.ty(ok, scope)?), Arc::new(self.ty(error, scope)?))
            }
            ("Vec", [Type(item)]) => self.sequence(Length::Vec, item, scope)?,
            ("Table", [Type(key), Type(record)]) => {
                let table = Ty::table(self.ty(key, scope)?, self.ty(record, scope)?);
                if table.holds_exact() {
                    return refuse(span, "an `Exact` cannot be in a table; store a decimal");
                }
                table
            }
            ("Signed" | "Unsigned", [whole, scale]) => self.picture(whole, scale, name == "Signed", scope)?,
            ("Decimal", [whole, scale, signed]) => {
                let signed = self.argument(signed, Ty::Bool, scope)?.is_true();
                self.picture(whole, scale, signed, scope)?
            }
            ("Signed" | "Unsigned", _) => {
                return refuse(span, format!("give the picture here, as in `{name}::<9, 2>`, or use a type alias"));
            }
            ("f32" | "f64", _) => {
                return refuse(span, "binary floating point is not modelled; use `Signed<WHOLE, SCALE>` or an integer");
            }
            _ => match IntTy::named(&name) {
                Some(int) => Ty::Int(int),
                None => self.named_type(&format!("std::{name}"), span)?,
            },
        })
    }

    fn picture(
        &mut self,
        whole: &syn::GenericArgument,
        scale: &syn::GenericArgument,
        signed: bool,
        scope: &Scope,
    ) -> Result<Ty> {
        let mut digits = |written| -> Result<_> {
            let count = Ty::Int(IntTy::U32);
            Ok(self.argument(written, count, scope)?.number().to_u8().map(u32::from))
        };
        match (digits(whole)?, digits(scale)?) {
            (Some(whole), Some(scale)) if (1..=38).contains(&(whole + scale)) => {
                Ok(Ty::Decimal(Picture { whole, scale, signed }))
            }
            _ => refuse(Span::of(whole), "a decimal has 1 to 38 digits in all; change this picture"),
        }
    }

    /// A constant among generic arguments, where a bare name reads as a type.
    fn argument(&mut self, written: &syn::GenericArgument, ty: Ty, scope: &Scope) -> Result<crate::value::Value> {
        let written: syn::Expr = syn::parse2(quote::ToTokens::to_token_stream(written))?;
        self.evaluate(&written, ty, scope)
    }

    pub(super) fn array_length(&mut self, written: &syn::Expr, scope: &Scope) -> Result<usize> {
        let length = self.evaluate(written, Ty::USIZE, scope)?.number().to_usize();
        match length.filter(|length| *length <= LONGEST_ARRAY) {
            Some(length) => Ok(length),
            None => {
                refuse(Span::of(written), format!("an array has at most {LONGEST_ARRAY} items; take a slice instead"))
            }
        }
    }

    pub(super) fn named_type(&mut self, key: &str, span: Span) -> Result<Ty> {
        let item = match self.types.get(key).cloned() {
            Some(Lazy::Resolved(ty)) => return Ok(ty),
            Some(Lazy::Resolving) => return outside(span, "a type that holds itself"),
            Some(Lazy::Written(item)) => item,
            None => {
                return outside(span, &format!("the type `{}`", key.trim_start_matches("std::")));
            }
        };
        self.types.insert(key.into(), Lazy::Resolving);
        let ty = self.declaration(key, item);
        let ty = self.tolerate(ty).unwrap_or(Ty::REFUSED);
        self.types.insert(key.into(), Lazy::Resolved(ty.clone()));
        Ok(ty)
    }

    fn declaration(&mut self, key: &str, item: &syn::Item) -> Result<Ty> {
        Ok(match item {
            syn::Item::Type(alias) => {
                super::items::refuse_generics(&alias.generics)?;
                self.ty(&alias.ty, &Scope::default())?
            }
            syn::Item::Struct(item) => {
                let variant = self.variant(&item.ident, &item.fields, 0.into())?;
                self.declared(key, &item.attrs, &item.generics, vec![variant], false)?
            }
            syn::Item::Enum(item) => {
                let variants = self.variants(item)?;
                self.declared(key, &item.attrs, &item.generics, variants, true)?
            }
            _ => unreachable!("only types are kept among the types"),
        })
    }

    fn variants(&mut self, item: &syn::ItemEnum) -> Result<Vec<Variant>> {
        if item.variants.is_empty() {
            return outside(Span::of(&item.ident), "an enum with no variants");
        }
        let hints = item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
        let mut repr = IntTy::ISIZE;
        for hint in hints {
            repr = names_in(hint)?.iter().find_map(|name| IntTy::named(&name_of(name))).unwrap_or(repr);
        }
        let mut variants: Vec<Variant> = Vec::new();
        for variant in &item.variants {
            let discriminant = match &variant.discriminant {
                Some((_, written)) => self.evaluate(written, Ty::Int(repr), &Scope::default())?.number().clone(),
                None => variants.last().map_or(0.into(), |last| &last.discriminant + 1),
            };
            variants.push(self.variant(&variant.ident, &variant.fields, discriminant)?);
        }
        Ok(variants)
    }

    fn variant(&mut self, name: &syn::Ident, fields: &syn::Fields, discriminant: BigInt) -> Result<Variant> {
        let style = match fields {
            syn::Fields::Unit => Style::Unit,
            syn::Fields::Unnamed(_) => Style::Tuple,
            syn::Fields::Named(_) => Style::Braced,
        };
        let fields = fields.iter().enumerate().map(|(index, field)| {
            let name = field.ident.as_ref().map_or(index.to_string(), name_of);
            let ty = self.ty(&field.ty, &Scope::default())?;
            if ty.holds_exact() {
                return refuse(Span::of(&field.ty), "an `Exact` cannot be a field; store a decimal");
            }
            Ok((name, ty))
        });
        Ok(Variant { name: name_of(name), discriminant, style, fields: fields.collect::<Result<_>>()? })
    }

    fn declared(
        &mut self,
        key: &str,
        attributes: &[syn::Attribute],
        generics: &syn::Generics,
        variants: Vec<Variant>,
        is_enum: bool,
    ) -> Result<Ty> {
        if !generics.params.is_empty() {
            return outside(Span::of(generics), "a generic parameter");
        }
        let mut is_copy = false;
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("derive")) {
            for name in names_in(attribute)? {
                if !DERIVES.contains(&&*name_of(&name)) {
                    self.tolerate::<()>(outside(Span::of(&name), &format!("deriving `{name}`")));
                }
                is_copy |= name == "Copy";
            }
        }
        let name = key.trim_start_matches("std::");
        self.program.types.0.push(Declared { name: name.into(), is_enum, is_copy, is_built_in: name != key, variants });
        Ok(Ty::Named(self.program.types.0.len() - 1))
    }

    pub(super) fn constant(&mut self, key: &str, span: Span) -> Result<Option<Expr>> {
        let written = match self.constants.get(key).cloned() {
            None => return Ok(None),
            Some(Lazy::Resolved(value)) => return Ok(Some(value)),
            Some(Lazy::Resolving) => return refuse(span, format!("`{key}` depends on itself")),
            Some(Lazy::Written(written)) => written,
        };
        self.constants.insert(key.into(), Lazy::Resolving);
        let value = self.typed_constant(written.ty, written.value, &Scope::of(written.owner))?;
        self.constants.insert(key.into(), Lazy::Resolved(value.clone()));
        Ok(Some(value))
    }

    pub(super) fn typed_constant(&mut self, ty: &syn::Type, value: &syn::Expr, scope: &Scope) -> Result<Expr> {
        let ty = self.ty(ty, scope)?;
        let value = self.evaluate(value, ty.clone(), scope);
        Ok(self.tolerate(value).map_or_else(super::recover::refused, |value| Expr::new(Kind::Literal(value), ty)))
    }

    /// The value that the compiler gives a constant expression.
    pub(super) fn evaluate(&mut self, written: &syn::Expr, ty: Ty, scope: &Scope) -> Result<crate::value::Value> {
        let (id, refused) = (self.reserve(), self.objections.len());
        let mut body = Body::new(self, id, Mode::Constant, scope.clone(), ty.clone());
        body.function.body = body.coerced(written, &ty)?;
        let is_whole = !body.has_refused_part && !ty.holds(&|part| *part == Ty::REFUSED);
        body.finish()?;
        if !is_whole || self.objections.len() > refused {
            return echo();
        }
        Machine::new(&self.program).call(id, &mut []).or_else(|_| {
            refuse(
                Span::of(written),
                "this constant overflows, panics or loses part of its value in a cast; write the value that is meant",
            )
        })
    }
}

fn names_in(attribute: &syn::Attribute) -> Result<Punctuated<syn::Ident, syn::Token![,]>> {
    Ok(attribute.parse_args_with(Punctuated::parse_terminated)?)
}
