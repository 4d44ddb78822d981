//! Contracts: the attributes of a function, the macros in its body, and `old` and the quantifiers.

use syn::{Token, parse::ParseStream, punctuated::Punctuated};

use super::{
    Result, bare,
    body::{Body, Mode},
    name_of,
    types::Scope,
};
use crate::{
    ObligationKind,
    hook::HookKind,
    ir::{ClaimId, Clause, Depends, Expr, Kind, LocalId, Passing, Role},
    source::{Span, outside, refuse},
    ty::Ty,
};

pub(super) const ATTRIBUTES: [&str; 5] = ["requires", "ensures", "variant", "logic", "depends"];

/// A function's contract as it is written.
#[derive(Clone, Default)]
pub(super) struct Written {
    pub is_logic: bool,
    pub requires: Vec<syn::Expr>,
    ensures: Vec<syn::Expr>,
    variant: Vec<syn::Expr>,
    /// An output, its inputs, and where that is said.
    depends: Vec<(String, Vec<String>, Span)>,
    pub spans: Vec<Span>,
}

/// A claim that waits for the types of the code around it.
pub(super) struct Pending {
    claim: ClaimId,
    written: syn::Expr,
    ty: Ty,
    variables: Vec<(String, LocalId)>,
    scope: Scope,
}

pub(super) fn expressions(input: ParseStream) -> syn::Result<Vec<syn::Expr>> {
    let list = Punctuated::<syn::Expr, Token![,]>::parse_terminated(input)?;
    Ok(list.into_iter().collect())
}

/// At least one expression.
pub(super) fn terms(input: ParseStream) -> syn::Result<Vec<syn::Expr>> {
    if input.is_empty() {
        return Err(input.error("expected an expression"));
    }
    expressions(input)
}

fn dotted(input: ParseStream) -> syn::Result<String> {
    let mut path = name_of(&input.call(<syn::Ident as syn::ext::IdentExt>::parse_any)?);
    while input.parse::<Option<Token![.]>>()?.is_some() {
        path = format!("{path}.{}", super::names::member(&input.parse()?));
    }
    Ok(path)
}

/// `output: input, input; output: ...`
fn dependencies(input: ParseStream) -> syn::Result<Vec<(String, Vec<String>)>> {
    let mut outputs = Vec::new();
    while outputs.is_empty() || !input.is_empty() {
        let output = dotted(input)?;
        input.parse::<Token![:]>()?;
        let mut inputs = Vec::new();
        while !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            inputs.push(dotted(input)?);
            input.parse::<Option<Token![,]>>()?;
        }
        outputs.push((output, inputs));
    }
    Ok(outputs)
}

impl Written {
    pub fn read(attributes: &[syn::Attribute]) -> Result<Self> {
        let mut contract = Self::default();
        for attribute in attributes {
            let span = Span::of(attribute);
            match attribute.path().get_ident().map(name_of).as_deref() {
                Some("logic") => contract.is_logic = true,
                Some("requires") => contract.requires.extend(attribute.parse_args_with(terms)?),
                Some("ensures") => contract.ensures.extend(attribute.parse_args_with(terms)?),
                Some("variant") if contract.variant.is_empty() => {
                    contract.variant = attribute.parse_args_with(terms)?
                }
                Some("variant") => {
                    return refuse(span, "a function has one variant; list its terms in one attribute");
                }
                Some("depends") => {
                    let listed = attribute.parse_args_with(dependencies)?.into_iter();
                    contract.depends.extend(listed.map(|(output, inputs)| (output, inputs, span)));
                }
                _ => continue,
            }
            contract.spans.push(span);
        }
        Ok(contract)
    }
}

pub(super) fn span_of_all(terms: &[syn::Expr]) -> Option<Span> {
    Some(Span { start: Span::of(terms.first()?).start, end: Span::of(terms.last()?).end })
}

impl Body<'_, '_> {
    pub fn contract(&mut self, written: Written) -> Result<()> {
        let (name, params) = (self.function.span, self.function.params.clone());
        self.function.ends = self.check(ObligationKind::Variant, span_of_all(&written.variant).unwrap_or(name));
        let first = written.requires.first().map_or(name, Span::of);
        self.function.feasible = self.check(ObligationKind::Satisfiable, first);

        self.runs_assertions = written.spans.is_empty();
        let in_code = self.variables.clone();
        for ((_, local), param) in self.variables.iter_mut().zip(&params) {
            *local = param.entry;
        }
        self.function.requires = self.clauses(written.requires, ObligationKind::Defined);
        self.function.variant = self.variant(written.variant);
        // A caller sees no change to a parameter that it passed by value.
        for ((_, local), param) in self.variables.iter_mut().zip(&params) {
            if param.passing == Passing::Mutable {
                *local = param.local;
            }
        }
        self.variables.push(("result".into(), self.function.result));
        if !matches!(self.function.role, Role::Computed(_)) {
            self.function.ensures = self.clauses(written.ensures, ObligationKind::Postcondition);
            for (output, inputs, span) in written.depends {
                let check = self.check(ObligationKind::Depends, span);
                self.function.depends.push(Depends { output, inputs, check });
            }
        }
        self.variables = in_code;
        Ok(())
    }

    pub fn claim(&mut self, written: syn::Expr, ty: Ty) -> ClaimId {
        let claim = self.function.claims.len();
        self.function.claims.push(Expr::default());
        self.pending.push(Pending { claim, written, ty, variables: self.variables.clone(), scope: self.scope.clone() });
        claim
    }

    pub fn clause(&mut self, written: syn::Expr, kind: ObligationKind, span: Span) -> Clause {
        Clause { check: self.check(kind, span), claim: self.claim(written, Ty::Bool) }
    }

    pub fn clauses(&mut self, written: Vec<syn::Expr>, kind: ObligationKind) -> Vec<Clause> {
        let clause = |written| {
            let span = Span::of(&written);
            self.clause(written, kind, span)
        };
        written.into_iter().map(clause).collect()
    }

    pub fn variant(&mut self, terms: Vec<syn::Expr>) -> Vec<ClaimId> {
        terms.into_iter().map(|term| self.claim(term, Ty::Math)).collect()
    }

    pub fn lower_pending(&mut self) -> Result<()> {
        if self.mode != Mode::Model {
            self.mode = Mode::Contract;
        }
        self.first_of_contracts = self.function.locals.len();
        for pending in std::mem::take(&mut self.pending) {
            (self.variables, self.scope) = (pending.variables, pending.scope);
            let claim = self.recovering(|body| body.fenced(|body| body.coerced(&pending.written, &pending.ty)))?;
            self.function.claims[pending.claim] = claim.unwrap_or_default();
        }
        Ok(())
    }

    /// `assert!` and its kin. A message is not evaluated, since the assertion holds.
    pub fn assertion(&mut self, name: &str, written: &syn::Macro) -> Result<Expr> {
        let span = Span::of(written);
        if self.mode != Mode::Code {
            return outside(span, "an assertion in a contract, a constant or a `#[logic]` function");
        }
        let terms = written.parse_body_with(terms)?;
        let compared = |op| {
            let [left, right] = [0, 1].map(|side| Box::new(terms[side].clone()));
            let claim = syn::Expr::Binary(syn::ExprBinary { attrs: Vec::new(), left, op, right });
            (claim, span)
        };
        let (claim, at) = match name.trim_start_matches("debug_") {
            "assert" => (terms[0].clone(), Span::of(&terms[0])),
            _ if terms.len() < 2 => return refuse(span, "expected two values to compare"),
            "assert_eq" => compared(syn::BinOp::Eq(Default::default())),
            _ => compared(syn::BinOp::Ne(Default::default())),
        };
        if self.runs_assertions {
            let known = self.file.objections.len();
            let holds = self.fenced(|body| body.coerced(&claim, &Ty::Bool))?;
            for objection in self.file.objections[known..].iter_mut().filter(|objection| !objection.message.is_empty())
            {
                objection.message += "\nin a function with no contract attribute, an assertion is code; add `#[requires(true)]` to make it a contract";
            }
            let check = self.check(ObligationKind::Assertion, at);
            return Ok(holds.choose(Expr::default(), self.diverging(Kind::Panic(Some(check)))));
        }
        let clause = self.clause(claim, ObligationKind::Assertion, at);
        self.hook(span, HookKind::Assert(clause, self.visible()));
        Ok(Expr::new(Kind::Assert(clause), Ty::unit()))
    }

    pub fn old(&mut self, written: &syn::Expr) -> Result<Expr> {
        let span = Span::of(written);
        if self.mode != Mode::Contract {
            return refuse(span, "`old` belongs in a contract; in code, keep a copy with `let`");
        }
        let outer = std::mem::replace(&mut self.in_old, true);
        let expr = self.expr(written)?;
        self.in_old = outer;
        let mut reads_entry = false;
        expr.walk(&[], &mut |part| {
            reads_entry |= self.function.params.iter().any(|param| part.root() == Some(param.entry));
        });
        if !reads_entry {
            return refuse(span, "`old` gives parameters as they were on entry, and this names none");
        }
        Ok(expr)
    }

    /// `forall` or `exists` over a range or a sequence.
    pub fn quantifier(&mut self, every: bool, over: &syn::Expr, holds: &syn::Expr) -> Result<Expr> {
        if !self.is_mathematical() {
            return refuse(Span::of(holds), "a quantifier belongs in a contract; in code, write a loop");
        }
        let mut steps = Vec::new();
        let variable = self.temporary(Ty::Math);
        let (start, end, item) = match bare(over) {
            syn::Expr::Range(range) => {
                let (start, end, _) = self.closed_range(range)?;
                (start, end, self.read(variable))
            }
            _ => {
                let (items, ty) = self.items(over)?;
                let items = self.hold(items, &mut steps);
                let item = Expr::new(Kind::Index(Box::new([items.clone(), self.read(variable)]), None), ty);
                (Expr::number(0), items.length(), item)
            }
        };
        let claim = self.closure(holds, Some(item))?;
        let claim = self.coerce(claim, &Ty::Bool, Span::of(holds))?;
        let signed = |claim: Expr| if every { claim } else { claim.negated() };
        let all = Expr::new(Kind::Forall(variable, Box::new([start, end, signed(claim)])), Ty::Bool);
        Ok(Expr::block(steps, signed(all)))
    }
}
