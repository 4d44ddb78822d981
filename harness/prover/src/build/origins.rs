//! Lets a record remember where it was read, so that its FILLER and the fields that its struct leaves out go
//! wherever the twin moves it. Values alone cannot tell two swapped records from two that were changed.
//!
//! The struct gets one more field, which compares equal to any other. A literal or a pattern that is
//! mistaken for the struct's, or missed, is a compile error.

use std::fmt::Write;

use syn::{
    ext::IdentExt,
    parse::{ParseStream, Parser},
    visit::{self, Visit},
};
use yang_side::{Error, Result};

use super::instrument::raw;
use crate::{
    DEEP_STACK,
    ir::{FunctionId, Passing, Program},
    ty::{Declared, Ty},
    with_stack,
};

/// The structs that `entry` takes as records and also gives back.
pub(crate) fn tracked(program: &Program, entry: Option<FunctionId>) -> Vec<usize> {
    let Some(function) = entry.map(|entry| &program.functions[entry]) else {
        return Vec::new();
    };
    let params = || function.params.iter().zip(function.param_types());
    let changed = params().filter(|(param, _)| param.passing == Passing::Mutable).map(|(_, ty)| ty);
    let mut given: Vec<_> = changed.chain([function.result_ty()]).collect();
    let result = match function.result_ty() {
        Ty::Result(ok, _) => &**ok,
        ty => ty,
    };
    given.extend(program.types.fields(result).into_iter().flatten().map(|(_, ty)| ty));
    let is_tracked = |&id: &usize| {
        let holds_it = |ty: &Ty| ty.holds(&|part| *part == Ty::Named(id));
        let first_field = program.types.fields(&Ty::Named(id)).and_then(|fields| fields.first());
        first_field.is_some_and(|(name, _)| name != "0")
            && params().any(|(_, ty)| holds_it(ty))
            && given.iter().any(|ty| holds_it(ty))
    };
    (0..program.types.0.len()).filter(is_tracked).collect()
}

/// Writes how a tracked struct is sent and taken: with its origin where a variant's number would stand.
/// `false` for any other type.
pub(super) fn conversions(program: &Program, entry: Option<FunctionId>, declared: &Declared, out: &mut String) -> bool {
    if !tracked(program, entry).iter().any(|&id| std::ptr::eq(&program.types.0[id], declared)) {
        return false;
    }
    let (ty, fields) = (raw(&declared.name), declared.variants[0].fields.iter().map(|(name, _)| raw(name)));
    let (shown, taken): (String, String) =
        fields.map(|name| (format!("&self.{name},"), format!("{name}: take(input)?,"))).unzip();
    _ = writeln!(
        out,
        "impl Show for super::{ty} {{ fn show(&self, out: &mut Vec<u8>) {{ put_parts(out, self.__yang_origin.shown(), &[{shown}]) }} }}
        impl Take for super::{ty} {{ fn take(input: &mut Reader) -> Option<Self> {{
            Some(Self {{ __yang_origin: Origin(take_head(input)?.0 as usize), {taken} }}) }} }}"
    );
    true
}

/// The text of a twin, with the field added to each tracked struct, and to its literals and patterns.
pub(super) fn with_origins(mut text: String, program: &Program, entry: Option<FunctionId>) -> Result<String> {
    let names: Vec<_> = tracked(program, entry).into_iter().map(|id| program.types.0[id].name.clone()).collect();
    if names.is_empty() {
        return Ok(text);
    }
    let mut insertions = with_stack(DEEP_STACK, || -> syn::Result<_> {
        // Not `parse_file`, which drops a byte-order mark and so shifts every place.
        let file: syn::File = syn::parse_str(&text)?;
        let mut finder = Finder { names, is_own_impl: false, insertions: Vec::new() };
        finder.add_aliases(&file);
        finder.visit_file(&file);
        Ok(finder.insertions)
    })?
    .map_err(|error| Error::Unusable(format!("the twin could not be read again after it was instrumented: {error}")))?;
    insertions.sort();
    for (at, insertion) in insertions.into_iter().rev() {
        text.insert_str(at, insertion);
    }
    Ok(text)
}

struct Finder {
    /// Of the tracked structs and their aliases.
    names: Vec<String>,
    /// Whether `Self` is a tracked struct here.
    is_own_impl: bool,
    insertions: Vec<(usize, &'static str)>,
}

impl Finder {
    fn add_aliases(&mut self, file: &syn::File) {
        let new = file.items.iter().find_map(|item| match item {
            syn::Item::Type(alias) if self.is_tracked_type(&alias.ty) && !self.is_name(&alias.ident) => Some(alias),
            _ => None,
        });
        if let Some(alias) = new {
            self.names.push(alias.ident.unraw().to_string());
            self.add_aliases(file);
        }
    }

    fn is_name(&self, name: &syn::Ident) -> bool {
        self.names.contains(&name.unraw().to_string()) || (self.is_own_impl && name == "Self")
    }

    fn is_tracked_type(&self, ty: &syn::Type) -> bool {
        matches!(ty, syn::Type::Path(ty) if self.is_tracked(&ty.path))
    }

    /// In `Entry::Account { .. }` the capital shows that `Account` is a variant, and not the struct of that name.
    fn is_tracked(&self, path: &syn::Path) -> bool {
        let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
        names.next().is_some_and(|name| self.is_name(name))
            && names.next().is_none_or(|owner| !owner.unraw().to_string().starts_with(char::is_uppercase))
    }

    fn insert(&mut self, brace: &syn::token::Brace, text: &'static str) {
        self.insertions.push((brace.span.open().byte_range().end, text));
    }

    /// The arguments of `matches!`.
    fn visit_matches(&mut self, input: ParseStream) -> syn::Result<()> {
        self.visit_expr(&input.parse()?);
        input.parse::<syn::Token![,]>()?;
        self.visit_pat(&syn::Pat::parse_multi_with_leading_vert(input)?);
        input.parse::<Option<syn::Token![if]>>()?;
        self.visit_arguments(input)
    }

    /// Expressions between commas, or the two of `vec![item; count]`.
    fn visit_arguments(&mut self, input: ParseStream) -> syn::Result<()> {
        while !input.is_empty() {
            if input.parse::<Option<syn::Token![,]>>()?.is_none() && input.parse::<Option<syn::Token![;]>>()?.is_none()
            {
                self.visit_expr(&input.parse()?);
            }
        }
        Ok(())
    }
}

impl Visit<'_> for Finder {
    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        if let (syn::Fields::Named(fields), true) = (&item.fields, self.is_name(&item.ident)) {
            self.insert(&fields.brace_token, "pub __yang_origin: crate::runtime::Origin,");
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.is_own_impl = self.is_tracked_type(&item.self_ty);
        visit::visit_item_impl(self, item);
        self.is_own_impl = false;
    }

    fn visit_expr_struct(&mut self, literal: &syn::ExprStruct) {
        if literal.dot2_token.is_none() && self.is_tracked(&literal.path) {
            self.insert(&literal.brace_token, "__yang_origin: crate::runtime::Origin(0),");
        }
        visit::visit_expr_struct(self, literal);
    }

    fn visit_pat_struct(&mut self, pattern: &syn::PatStruct) {
        if pattern.rest.is_none() && self.is_tracked(&pattern.path) {
            self.insert(&pattern.brace_token, "__yang_origin: _,");
        }
        visit::visit_pat_struct(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_matches = call.path.segments.last().is_some_and(|segment| segment.ident == "matches");
        let arguments =
            |input: ParseStream| if is_matches { self.visit_matches(input) } else { self.visit_arguments(input) };
        // What does not parse is left for the compiler to report.
        _ = arguments.parse2(call.tokens.clone());
    }
}
