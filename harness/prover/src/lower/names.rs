//! What a path names: a variable, a constant or a constructor.

use std::sync::Arc;

use super::{Result, body::Body, name_of};
use crate::{
    ir::{Access, Expr, Kind},
    source::{Span, refuse},
    ty::{IntTy, Length, Ty},
    value::Value,
};

/// A path without the library's modules in front of it.
pub(super) struct Path<'p> {
    pub segments: Vec<&'p syn::PathSegment>,
    /// Whether it began with such a module, and so names nothing of the twin's.
    pub is_built_in: bool,
    pub span: Span,
}

impl<'p> Path<'p> {
    pub fn of(path: &'p syn::Path) -> Self {
        let first = name_of(&path.segments[0].ident);
        let is_built_in = path.segments.len() > 1 && matches!(&*first, "std" | "core" | "yang_twin" | "cmp" | "mem");
        let is_module = |segment: &&syn::PathSegment| {
            let modules = ["std", "core", "yang_twin", "prelude", "cmp", "mem", "option", "result", "vec"];
            is_built_in && modules.contains(&&*name_of(&segment.ident))
        };
        let modules = path.segments.iter().take(path.segments.len() - 1).take_while(is_module).count();
        Self { segments: path.segments.iter().skip(modules).collect(), is_built_in, span: Span::of(path) }
    }

    pub fn name(&self) -> String {
        name_of(&self.segments[self.segments.len() - 1].ident)
    }
}

pub(super) fn member(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name_of(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

/// A struct, or one variant of an enum.
pub(super) struct Constructor {
    pub ty: Ty,
    /// `None` for a struct.
    pub tag: Option<usize>,
    pub fields: Vec<(String, Ty)>,
}

impl Constructor {
    pub fn build(&self, fields: Vec<Expr>) -> Expr {
        let kind = match self.tag {
            Some(tag) => Kind::Variant(tag, fields),
            None => Kind::Record(fields),
        };
        Expr::new(kind, self.ty.clone())
    }

    pub fn part(&self, whole: Expr, index: usize) -> Expr {
        let ty = self.fields[index].1.clone();
        match self.tag {
            Some(tag) => whole.payload(tag, index, ty),
            None => whole.field(index, ty),
        }
    }

    pub fn position(&self, field: &syn::Member) -> Result<usize> {
        let name = member(field);
        match self.fields.iter().position(|(known, _)| *known == name) {
            Some(index) => Ok(index),
            None => refuse(Span::of(field), format!("there is no field `{name}`")),
        }
    }
}

impl Body<'_, '_> {
    pub fn variable(&self, name: &str) -> Option<usize> {
        let &(_, local) = self.variables.iter().rfind(|(known, _)| known == name)?;
        let is_the_contract_s = local >= self.first_of_contracts;
        let params = &self.function.params;
        match params.iter().find(|param| self.function.locals[param.local].name == name) {
            Some(param) if self.in_old && !is_the_contract_s => Some(param.entry),
            _ => Some(local),
        }
    }

    /// Whether this is the bare name of something that Rust holds as a `&mut`.
    pub fn is_mutable_reference(&self, written: &syn::Expr) -> bool {
        let syn::Expr::Path(path) = super::bare(written) else {
            return false;
        };
        let local = path.path.get_ident().and_then(|name| self.variable(&name_of(name)));
        local.is_some_and(|local| matches!(self.function.locals[local].access, Access::Borrowed | Access::Lent))
    }

    /// The type in front of a path's last name, if there is one.
    pub fn owner(&mut self, path: &Path) -> Result<Option<Ty>> {
        let segment = match path.segments[..] {
            [_] => return Ok(None),
            [segment, _] => segment,
            _ => return self.unknown(path),
        };
        let mut unknown = || Arc::new(self.inference.unknown());
        Ok(Some(match (&*name_of(&segment.ident), segment.arguments.is_none()) {
            ("Option", true) => Ty::Option(unknown()),
            ("Result", true) => Ty::Result(unknown(), unknown()),
            ("Vec", true) => Ty::Seq(Length::Vec, unknown()),
            _ => self.file.type_named(segment, path.is_built_in, &self.scope)?,
        }))
    }

    pub fn unknown<T>(&self, path: &Path) -> Result<T> {
        let names: Vec<_> = path.segments.iter().map(|segment| name_of(&segment.ident)).collect();
        refuse(
            path.span,
            format!("`{}` is not declared in this file, nor in the subset of Rust that yang proves", names.join("::")),
        )
    }

    /// Whether the path may name something that the twin declares.
    pub fn is_own(&self, path: &Path) -> bool {
        !path.is_built_in && !self.scope.is_library
    }

    pub fn value(&mut self, written: &syn::Path) -> Result<Expr> {
        if let Some(local) = written.get_ident().and_then(|name| self.variable(&name_of(name))) {
            return Ok(self.read(local));
        }
        let path = Path::of(written);
        match self.constant(&path)? {
            Some(value) => Ok(value),
            None => self.unknown(&path),
        }
    }

    /// A constant, or a constructor that takes nothing.
    pub fn constant(&mut self, path: &Path) -> Result<Option<Expr>> {
        let (name, owner) = (path.name(), self.owner(path)?);
        let declared = self.scope.constants.iter().rfind(|(known, _)| *known == name);
        if let (Some((_, value)), None, false) = (declared, &owner, path.is_built_in) {
            return Ok(Some(value.clone()));
        }
        let constructor = self.constructor(path)?.filter(|constructor| constructor.fields.is_empty());
        // A variant comes before an associated constant, and a constant before an import.
        if self.is_own(path) && (owner.is_none() || constructor.is_none()) {
            let key = owner.as_ref().map_or(name.clone(), |owner| self.file.member(owner, &name));
            if let Some(value) = self.file.constant(&key, path.span)? {
                return Ok(Some(value));
            }
        }
        if let Some(constructor) = constructor {
            return Ok(Some(constructor.build(Vec::new())));
        }
        let Some((bounds, owner)) = owner.and_then(|owner| Some((owner.bounds()?, owner))) else {
            return Ok(None);
        };
        Ok(match (&*name, &owner) {
            ("MIN", _) => Some(Expr::literal(Value::Int(bounds.low), owner)),
            ("MAX", _) => Some(Expr::literal(Value::Int(bounds.high), owner)),
            ("ZERO", Ty::Decimal(_)) => Some(Expr::literal(Value::int(0), owner)),
            ("BITS", Ty::Int(int)) => Some(Expr::literal(Value::int(int.bits), Ty::Int(IntTy::U32))),
            _ => None,
        })
    }

    pub fn constructor(&mut self, path: &Path) -> Result<Option<Constructor>> {
        let name = path.name();
        if let Some(owner) = self.owner(path)? {
            return Ok(self.variant_of(owner, &name));
        }
        if !path.segments[0].arguments.is_none() {
            return self.unknown(path);
        }
        if self.is_own(path) {
            if name == "Self" || self.file.types.contains_key(&name) {
                let ty = self.file.type_named(path.segments[0], false, &self.scope)?;
                // Only a struct's own name is a value; a pattern that names an alias binds a variable.
                let is_named = name == "Self" || self.file.program.types.name(&ty) == name;
                if let Some(constructor) = self.record_of(ty).filter(|found| is_named || !found.fields.is_empty()) {
                    return Ok(Some(constructor));
                }
            }
            let mut imports = self.file.imports.clone();
            imports.sort_by_key(|(_, one)| one.is_none());
            for (owner, _) in imports.iter().filter(|(_, one)| one.as_ref().is_none_or(|one| *one == name)) {
                let key =
                    if owner == "Ordering" && !self.file.types.contains_key(owner) { "std::Ordering" } else { owner };
                let owner = self.file.named_type(key, path.span)?;
                if let Some(constructor) = self.variant_of(owner, &name) {
                    return Ok(Some(constructor));
                }
            }
        }
        let mut unknown = || Arc::new(self.inference.unknown());
        let owner = match &*name {
            "Some" | "None" => Ty::Option(unknown()),
            "Ok" | "Err" => Ty::Result(unknown(), unknown()),
            "SizeError" | "TryFromIntError" if name == "SizeError" || self.scope.is_library => {
                let ty = self.file.type_named(path.segments[0], true, &self.scope)?;
                return Ok(self.record_of(ty));
            }
            _ => return Ok(None),
        };
        Ok(self.variant_of(owner, &name))
    }

    pub fn record_of(&self, ty: Ty) -> Option<Constructor> {
        let fields = match &ty {
            Ty::Tuple(parts) => parts.iter().enumerate().map(|(at, ty)| (at.to_string(), ty.clone())).collect(),
            _ => self.file.program.types.fields(&ty)?.to_vec(),
        };
        Some(Constructor { ty, tag: None, fields })
    }

    pub fn variant_of(&self, ty: Ty, name: &str) -> Option<Constructor> {
        let one = |part: &Ty| vec![("0".to_owned(), part.clone())];
        let (tag, fields) = match (&ty, name) {
            (Ty::Option(_), "None") => (0, Vec::new()),
            (Ty::Option(part), "Some") | (Ty::Result(_, part), "Err") => (1, one(part)),
            (Ty::Result(part, _), "Ok") => (0, one(part)),
            (Ty::Named(id), _) if self.file.program.types.0[*id].is_enum => {
                let variants = &self.file.program.types.0[*id].variants;
                let tag = variants.iter().position(|variant| variant.name == name)?;
                (tag, variants[tag].fields.clone())
            }
            _ => return None,
        };
        Some(Constructor { ty, tag: Some(tag), fields })
    }
}
