//! Parsing, and the refusals that need no names or types: attributes that change what is compiled,
//! and nesting without end.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use super::Result;
use crate::source::{Span, outside, refuse};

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

/// The file without its `#[cfg(test)]` modules, which no build of a twin holds.
pub(super) fn parse(text: &str) -> Result<syn::File> {
    let tokens: TokenStream = text.parse().or_else(|error: proc_macro2::LexError| {
        refuse(error.span().into(), "this is not Rust; look for a bracket, a quote or a comment that is not closed")
    })?;
    check_depth(tokens.clone(), 0)?;
    let mut file: syn::File = syn::parse2(tokens)?;
    file.items.retain(|item| !is_for_tests(item));
    check_tokens(file.to_token_stream(), true)?;
    Ok(file)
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

fn check_tokens(tokens: TokenStream, is_outermost: bool) -> Result<()> {
    let mut after_hash = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) if after_hash && group.delimiter() == Delimiter::Bracket => {
                let name = group.stream().into_iter().next().map(|name| name.to_string());
                let name = name.unwrap_or_default();
                if !HARMLESS.contains(&&*name) && !super::contract::ATTRIBUTES.contains(&&*name) {
                    return outside(Span::of(group), &format!("the attribute `{name}`"));
                }
            }
            TokenTree::Group(group) => check_tokens(group.stream(), false)?,
            // Wherever it hides, an `impl` holds for the whole file, and could give `==` a meaning.
            TokenTree::Ident(name) if name == "impl" && !is_outermost => {
                return outside(Span::of(name), "`impl` inside brackets");
            }
            // Rust takes some different spellings of such names for one name.
            TokenTree::Ident(name) if !name.to_string().is_ascii() => {
                return outside(Span::of(name), "a name that is not ASCII");
            }
            TokenTree::Ident(name) if name == "unsafe" => {
                return outside(Span::of(name), "`unsafe`");
            }
            TokenTree::Ident(name) if name.to_string().contains("__yang") => {
                return refuse(Span::of(name), "yang keeps names with `__yang` for itself; rename this");
            }
            _ => {}
        }
        after_hash =
            matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#' || (after_hash && mark.as_char() == '!'));
    }
    Ok(())
}
