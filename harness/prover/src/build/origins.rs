//! Lets a record remember where it was read, so that its FILLER and the fields that its struct leaves out go
//! wherever the twin moves it. Values alone cannot tell two swapped records from two that were changed.
//!
//! The struct gets one more field, which compares equal to any other. A literal or a pattern that is
//! mistaken for the struct's, or missed, is a compile error.

use syn::{
    ext::IdentExt,
    parse::{ParseStream, Parser},
    visit::{self, Visit},
};
use yang_side::{Error, Result};

use super::instrument::raw;
use crate::{DEEP_STACK, ir::Program, source::Source, ty::Declared, with_stack};

/// How a tracked struct is sent and taken: with its origin where a variant's number would stand.
fn conversions(declared: &Declared) -> String {
    let (ty, fields) = (raw(&declared.name), declared.variants[0].fields.iter().map(|(name, _)| raw(name)));
    let (shown, taken): (String, String) =
        fields.map(|name| (format!("&self.{name},"), format!("{name}: take(input)?,"))).unzip();
    format!(
        "impl Show for super::{ty} {{
            fn show(&self, out: &mut Vec<u8>) {{ put_parts(out, self.__yang_origin.shown(), &[{shown}]) }}
        }}
        impl Take for super::{ty} {{
            fn take(input: &mut Reader) -> Option<Self> {{
                Some(Self {{ __yang_origin: Origin(take_head(input)?.0 as usize), {taken} }})
            }}
        }}\n"
    )
}

/// The text of a twin and its driver, with the field added to each tracked struct, its literals and its patterns.
pub(super) fn with_origins(mut text: String, source: &Source, program: &Program, tracked: &[usize]) -> Result<String> {
    if tracked.is_empty() {
        return Ok(text);
    }
    let tracked = || tracked.iter().map(|&id| &program.types.0[id]);
    let Finder { mut insertions, matched_constant, .. } = with_stack(DEEP_STACK, || {
        // Not `parse_file`, which drops a byte-order mark and so shifts every place.
        let file: syn::File = syn::parse_str(&text).map_err(|error| error.to_string())?;
        let mut finder = Finder { names: tracked().map(|it| it.name.clone()).collect(), ..Finder::default() };
        finder.add_aliases(&file);
        finder.add_constants(&file);
        finder.visit_file(&file);
        Ok(finder)
    })?
    .map_err(|error: String| {
        Error::Unusable(format!("{} could not be read once instrumented: {error}", source.name))
    })?;
    if let Some((name, line)) = matched_constant {
        return Err(Error::Unusable(format!(
            "{}: the constant `{name}` is a record, and cannot be a pattern in a twin that is run; compare with `==`",
            source.place(source.compiled_line(line))
        )));
    }
    insertions.sort();
    for (at, insertion) in insertions.into_iter().rev() {
        text.insert_str(at, insertion);
    }
    let conversions: String = tracked().map(conversions).collect();
    Ok(format!("{text}mod __yang_origins {{\nuse crate::{{runtime::*, wire::Reader}};\n{conversions}}}\n"))
}

#[derive(Default)]
struct Finder {
    /// Of the tracked structs and their aliases.
    names: Vec<String>,
    /// Whether `Self` is a tracked struct here.
    is_own_impl: bool,
    insertions: Vec<(usize, &'static str)>,
    /// The constants of tracked structs. Rust takes none as a pattern once the struct has a field like an origin.
    constants: Vec<String>,
    matched_constant: Option<(String, usize)>,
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

    fn add_constants(&mut self, file: &syn::File) {
        for item in &file.items {
            if let syn::Item::Const(constant) = item
                && self.is_tracked_type(&constant.ty)
            {
                self.constants.push(constant.ident.to_string());
            }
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
        let name = item.trait_.as_ref().and_then(|(_, path, _)| path.get_ident());
        if self.is_own_impl && name.is_some_and(|name| name == "Show" || name == "Take") {
            // The driver's conversions know nothing of origins, and give way to those above.
            self.insertions.push((item.impl_token.span.byte_range().start, "#[cfg(any())] "));
        }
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

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        if self.constants.contains(&pattern.ident.to_string()) {
            self.matched_constant.get_or_insert((pattern.ident.to_string(), pattern.ident.span().start().line));
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_matches = call.path.segments.last().is_some_and(|segment| segment.ident == "matches");
        let arguments =
            |input: ParseStream| if is_matches { self.visit_matches(input) } else { self.visit_arguments(input) };
        // What does not parse is left for the compiler to report.
        _ = arguments.parse2(call.tokens.clone());
    }
}
