//! The contract attributes of `yang-twin`. Contracts are for `yang` to prove and check, so in an
//! ordinary build each attribute only takes the proof steps out of its function.

#![forbid(unsafe_code)]

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Arithmetic in these is mathematical, so the machine must not evaluate them.
const PROOF_STEPS: [&str; 8] =
    ["invariant", "variant", "assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne"];

/// A precondition: what every caller must establish.
#[proc_macro_attribute]
pub fn requires(_: TokenStream, function: TokenStream) -> TokenStream {
    without_proof_steps(function)
}

/// A postcondition, which may speak of `result` and `old(e)`. A function that has one, and that neither
/// returns nor changes anything, is a lemma: its body is compiled and never run.
#[proc_macro_attribute]
pub fn ensures(_: TokenStream, function: TokenStream) -> TokenStream {
    without_lemma_body(without_proof_steps(function))
}

/// What falls at each recursive call; or, as `variant!(e, ...)`, on each pass of a loop.
#[proc_macro_attribute]
pub fn variant(_: TokenStream, function: TokenStream) -> TokenStream {
    without_proof_steps(function)
}

/// The inputs that an output depends on, as in `#[depends(result: a, b)]`.
#[proc_macro_attribute]
pub fn depends(_: TokenStream, function: TokenStream) -> TokenStream {
    without_proof_steps(function)
}

/// A function for use in contracts, whose arithmetic is mathematical there.
#[proc_macro_attribute]
pub fn logic(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut marked: TokenStream = "#[allow(dead_code)]".parse().expect("an attribute");
    marked.extend(function);
    marked
}

fn without_lemma_body(function: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = function.into_iter().collect();
    let is_params =
        |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis);
    let name = tokens.iter().position(|token| matches!(token, TokenTree::Ident(word) if word.to_string() == "fn"));
    let params = name.and_then(|name| Some(name + tokens[name..].iter().position(is_params)?));
    // With a result, `-> T` would stand between the parameters and the body.
    if let Some([TokenTree::Group(params), TokenTree::Group(body)]) = params.map(|params| &mut tokens[params..])
        && !borrows_mutably(params.stream())
    {
        let mut unreached: TokenStream = "if false".parse().expect("two words");
        unreached.extend([TokenTree::Group(body.clone())]);
        *body = Group::new(Delimiter::Brace, unreached);
    }
    tokens.into_iter().collect()
}

/// Whether there is a `&mut` or a `&'a mut`, as against the `mut` of a binding.
fn borrows_mutably(code: TokenStream) -> bool {
    let mut is_after_ampersand = false;
    code.into_iter().any(|token| match token {
        TokenTree::Group(group) => borrows_mutably(group.stream()),
        TokenTree::Ident(name) => is_after_ampersand && name.to_string() == "mut",
        TokenTree::Punct(mark) => {
            is_after_ampersand = mark.as_char() == '&' || (is_after_ampersand && mark.as_char() == '\'');
            false
        }
        TokenTree::Literal(_) => false,
    })
}

fn without_proof_steps(code: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut kept = Vec::new();
    let mut rest = tokens.as_slice();
    loop {
        rest = match rest {
            [] => return kept.into_iter().collect(),
            [TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(_), after @ ..]
                if bang.as_char() == '!' && PROOF_STEPS.contains(&name.to_string().as_str()) =>
            {
                kept.push(Group::new(Delimiter::Brace, TokenStream::new()).into());
                after
            }
            [TokenTree::Group(group), after @ ..] => {
                let mut inner = Group::new(group.delimiter(), without_proof_steps(group.stream()));
                inner.set_span(group.span());
                kept.push(inner.into());
                after
            }
            [token, after @ ..] => {
                kept.push(token.clone());
                after
            }
        };
    }
}
