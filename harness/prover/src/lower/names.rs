//! What a path names: a variable, a constant or a constructor.

use std::sync::Arc;

use super::{Result, body::Body, name_of};
use crate::{
    ir::{Access, Expr, Kind},
    source::{Span, refuse},
    ty::{IntTy, Length, Style, Ty},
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

/// Rust looks a name up among the types where braces follow it, and among the values anywhere else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Namespace {
    Type,
    Value,
}

/// A struct, or one variant of an enum.
pub(super) struct Constructor {
    pub ty: Ty,
    /// `None` for a struct.
    pub tag: Option<usize>,
    pub style: Style,
    pub fields: Vec<(String, Ty)>,
}

impl Constructor {
    fn is_in(&self, namespace: Namespace) -> bool {
        namespace == Namespace::Type || self.style != Style::Braced
    }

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
        matches!(self.access_of(written), Some(Access::Borrowed | Access::Lent))
    }

    /// Whether this is the bare name of a `&mut` through which changes are modelled.
    pub fn is_borrowed(&self, written: &syn::Expr) -> bool {
        self.access_of(written) == Some(Access::Borrowed)
    }

    fn access_of(&self, written: &syn::Expr) -> Option<Access> {
        let syn::Expr::Path(path) = super::bare(written) else {
            return None;
        };
        Some(self.function.locals[self.variable(&name_of(path.path.get_ident()?))?].access)
    }

    /// The type in front of a path's last name, if there is one.
    pub fn owner(&mut self, path: &Path) -> Result<Option<Ty>> {
        let segment = match path.segments[..] {
            [_] => return Ok(None),
            [segment, _] => segment,
            _ => return self.unknown(path),
        };
        let mut unknown = || Arc::new(self.inference.unknown());
        let owner = match (&*name_of(&segment.ident), segment.arguments.is_none()) {
            ("Option", true) => Ty::Option(unknown()),
            ("Result", true) => Ty::Result(unknown(), unknown()),
            ("Table", true) if path.is_built_in || !self.file.types.contains_key("Table") => {
                Ty::table(self.inference.unknown(), self.inference.unknown())
            }
            ("Vec", true) => Ty::Seq(Length::Vec, unknown()),
            _ => self.file.type_named(segment, path.is_built_in, &self.scope)?,
        };
        if owner == Ty::REFUSED { super::recover::echo() } else { Ok(Some(owner)) }
    }

    pub fn unknown<T>(&self, path: &Path) -> Result<T> {
        let names: Vec<_> = path.segments.iter().map(|segment| name_of(&segment.ident)).collect();
        refuse(
            path.span,
            format!("`{}` is not declared in this twin, nor in the subset of Rust that yang proves", names.join("::")),
        )
    }

    /// Whether the path may name something that the twin declares.
    pub fn is_own(&self, path: &Path) -> bool {
        !path.is_built_in && !self.scope.is_library
    }

    pub fn value(&mut self, written: &syn::Path) -> Result<Expr> {
        if let Some(local) = written.get_ident().and_then(|name| self.variable(&name_of(name))) {
            return Ok(self.aliases.get(&local).cloned().unwrap_or_else(|| self.read(local)));
        }
        let path = Path::of(written);
        let value = self.constant(&path)?.map_or_else(|| self.unknown(&path), Ok)?;
        self.record_constant(path.span, &value);
        Ok(value)
    }

    /// A constant, or a constructor that takes nothing.
    pub fn constant(&mut self, path: &Path) -> Result<Option<Expr>> {
        let (name, owner) = (path.name(), self.owner(path)?);
        let declared = self.scope.constants.iter().rfind(|(known, _)| *known == name);
        if let (Some((_, value)), None, false) = (declared, &owner, path.is_built_in) {
            return Ok(Some(value.clone()));
        }
        let constructor = self.constructor(path, Namespace::Value)?.filter(|found| found.style == Style::Unit);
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

    pub fn constructor(&mut self, path: &Path, namespace: Namespace) -> Result<Option<Constructor>> {
        let found = match self.owner(path)? {
            Some(owner) => self.variant_of(owner, &path.name()),
            None => self.named_constructor(path, namespace)?,
        };
        // As in `Some::<u8>`, the enum's arguments may follow the variant.
        let last = path.segments[path.segments.len() - 1];
        if let Some(found) = found.as_ref().filter(|_| !last.arguments.is_none()) {
            let owner = match found.ty {
                Ty::Option(_) => "Option",
                Ty::Result(..) => "Result",
                _ => return self.unknown(path),
            };
            let segment = syn::PathSegment { ident: syn::Ident::new(owner, last.ident.span()), ..last.clone() };
            let stated = self.file.type_named(&segment, true, &self.scope)?;
            self.unify(&found.ty, &stated, path.span)?;
        }
        Ok(found.filter(|found| found.is_in(namespace)))
    }

    /// What a lone name builds. An item of the file comes first, then a variant that is imported by
    /// name, then one that a glob imports, and last the prelude.
    fn named_constructor(&mut self, path: &Path, namespace: Namespace) -> Result<Option<Constructor>> {
        let name = path.name();
        if self.is_own(path) {
            if name == "Self" || self.file.types.contains_key(&name) {
                let ty = self.file.type_named(path.segments[0], false, &self.scope)?;
                if ty == Ty::REFUSED {
                    return super::recover::echo();
                }
                // An alias is a type, and never a value.
                let is_alias = name != "Self" && self.file.member(&ty, "") != format!("{name}::");
                let found = self.file.program.types.fields(&ty).is_some().then(|| self.record_of(ty)).flatten();
                if namespace == Namespace::Type || (!is_alias && found.as_ref().is_some_and(|it| it.is_in(namespace))) {
                    return Ok(found);
                }
            }
            let is_value = self.file.functions.contains_key(&name) || self.file.constants.contains_key(&name);
            if namespace == Namespace::Value && is_value {
                return Ok(None);
            }
            let mut imports = self.file.imports.clone();
            imports.sort_by_key(|(_, one)| one.is_none());
            for (owner, _) in imports.iter().filter(|(_, one)| one.as_ref().is_none_or(|one| *one == name)) {
                let key =
                    if owner == "Ordering" && !self.file.types.contains_key(owner) { "std::Ordering" } else { owner };
                let owner = self.file.named_type(key, path.span)?;
                if let Some(constructor) = self.variant_of(owner, &name).filter(|found| found.is_in(namespace)) {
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
        let fields: Vec<_> = match &ty {
            Ty::Tuple(parts) => parts.iter().enumerate().map(|(at, ty)| (at.to_string(), ty.clone())).collect(),
            _ => self.file.program.types.fields(&ty)?.to_vec(),
        };
        Some(Constructor { style: self.style(&ty, 0, &fields), ty, tag: None, fields })
    }

    fn style(&self, ty: &Ty, tag: usize, fields: &[(String, Ty)]) -> Style {
        match ty {
            Ty::Named(id) => self.file.program.types.0[*id].variants[tag].style,
            _ if fields.is_empty() => Style::Unit,
            _ => Style::Tuple,
        }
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
        Some(Constructor { style: self.style(&ty, tag, &fields), ty, tag: Some(tag), fields })
    }
}
