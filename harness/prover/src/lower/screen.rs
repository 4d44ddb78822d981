//! Parsing, and the objections that need no names or types: attributes that change what is compiled,
//! and nesting without end.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;

use super::Result;
use crate::source::{Objection, Span, outside, refuse};

const DEEPEST: usize = 100;

/// None of these changes what code means.
const HARMLESS: [&str; 14] = [
    "doc",
    "allow",
    "warn",
    "deny",
    "forbid",
    "expect",
    "inline",
    "cold",
    "must_use",
    "repr",
    "default",
    "non_exhaustive",
    "rustfmt",
    "derive",
];

/// The macros that are modelled, and a few that only make text. Any other could bring in code that the
/// prover does not see, even from where nothing is evaluated, as `include!` can.
const MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable \
    unimplemented todo matches vec invariant variant concat stringify format";

/// The file without its `#[cfg(test)]` modules, which no build of a twin holds, and what is refused in it.
pub(crate) fn parse(text: &str) -> Result<(syn::File, Vec<Objection>)> {
    let tokens: TokenStream = text.parse().or_else(|error: proc_macro2::LexError| {
        refuse(error.span().into(), "this is not Rust; look for a bracket, a quote or a comment that is not closed")
    })?;
    check_depth(tokens.clone(), 0)?;
    let mut file: syn::File = syn::parse2(tokens)?;
    file.items.retain(|item| !is_for_tests(item));
    let mut objections = Vec::new();
    check_tokens(file.to_token_stream(), true, &mut objections);
    Ok((file, objections))
}

fn is_for_tests(item: &syn::Item) -> bool {
    let syn::Item::Mod(module) = item else {
        return false;
    };
    module.attrs.iter().any(|attribute| {
        let condition = attribute.parse_args::<syn::Ident>();
        attribute.path().is_ident("cfg") && condition.is_ok_and(|name| name == "test")
    })
}

fn check_depth(tokens: TokenStream, depth: usize) -> Result<()> {
    tokens.into_iter().try_for_each(|token| match token {
        TokenTree::Group(group) if depth == DEEPEST => refuse(
            group.span_open().into(),
            format!("brackets are nested more than {DEEPEST} deep; move some of this into a function"),
        ),
        TokenTree::Group(group) => check_depth(group.stream(), depth + 1),
        _ => Ok(()),
    })
}

fn check_tokens(tokens: TokenStream, is_outermost: bool, objections: &mut Vec<Objection>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut after_hash = false;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) if after_hash && group.delimiter() == Delimiter::Bracket => {
                objections.extend(check_attribute(group).err());
            }
            TokenTree::Group(group) => check_tokens(group.stream(), false, objections),
            TokenTree::Ident(name) => objections.extend(check_name(name, &tokens[at + 1..], is_outermost).err()),
            _ => {}
        }
        after_hash = is_mark(token, '#') || (after_hash && is_mark(token, '!'));
    }
}

fn is_mark(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted)
}

fn check_attribute(attribute: &Group) -> Result<()> {
    let name = attribute.stream().into_iter().next().map(|name| name.to_string()).unwrap_or_default();
    if HARMLESS.contains(&&*name) || super::contract::ATTRIBUTES.contains(&&*name) {
        return Ok(());
    }
    outside(Span::of(attribute), &format!("the attribute `{name}`"))
}

fn check_name(ident: &Ident, following: &[TokenTree], is_outermost: bool) -> Result<()> {
    let (name, span) = (ident.to_string(), Span::of(ident));
    // A keyword is no name, so `if !(..)` is no macro.
    let is_macro = matches!(following, [bang, TokenTree::Group(_), ..] if is_mark(bang, '!'))
        && syn::parse2::<Ident>(ident.to_token_stream()).is_ok();
    match &*name {
        // Wherever it hides, an `impl` holds for the whole file, and could give `==` a meaning.
        "impl" if !is_outermost => outside(span, "`impl` inside brackets"),
        "crate" if following.first().is_some_and(|next| is_mark(next, ':')) => {
            refuse(span, "a twin is one module of its crate; begin this path with `super::` or `self::`")
        }
        "unsafe" => outside(span, "`unsafe`"),
        // Rust takes some different spellings of such names for one name.
        _ if !name.is_ascii() => outside(span, "a name that is not ASCII"),
        _ if name.contains("__yang") => refuse(span, "yang keeps names with `__yang` for itself; rename this"),
        _ if is_macro && !MACROS.split_whitespace().any(|known| known == name) => outside(span, "this macro"),
        _ => Ok(()),
    }
}
