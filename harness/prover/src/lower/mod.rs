//! From Rust source to a [`Program`]. `syn` resolves no names and no types, so this does both for a
//! fixed subset, and refuses everything else.

mod body;
mod call;
mod consumer;
mod contract;
mod control;
mod decimal;
mod expr;
mod graph;
mod infer;
mod items;
mod lending;
mod library;
mod loops;
mod names;
mod operator;
mod pattern;
mod record;
mod recover;
mod screen;
mod stream;
mod table;
mod traits;
mod types;

use foldhash::HashMap;
use syn::ext::IdentExt;

pub(crate) use self::{
    items::{is_built_in_name, type_name},
    screen::parse,
};
use crate::{
    hook::{Hook, HookKind},
    ir::{Expr, Function, FunctionId, Passing, Program},
    source::{Objection, Source, Span},
    ty::Ty,
};

type Result<T> = std::result::Result<T, Objection>;

pub(crate) fn lower(source: &Source) -> Result<Program> {
    let (file, objections) = screen::parse(&source.text)?;
    let library: syn::File = syn::parse_str(&[library::MODELS, table::MODELS].concat()).expect("the models are Rust");
    let mut lowerer = Lowerer { objections, ..Lowerer::new(&library) };
    // Even an import or a constant that nothing uses must compile.
    let names = ["Signed", "Unsigned", "Decimal", "Exact", "SizeError"];
    lowerer.program.uses_decimals = names.iter().any(|name| source.text.contains(name));
    lowerer.declare(&file);
    for id in 0..lowerer.signatures.len() {
        let defined = lowerer.define(id, id);
        lowerer.tolerate(defined);
    }
    while let Some((logic, id)) = lowerer.wanted.pop() {
        let defined = lowerer.define(logic, id);
        lowerer.tolerate(defined);
    }
    for (id, signature) in lowerer.signatures.iter().enumerate() {
        if signature.is_logic && !lowerer.computed.contains_key(&id) {
            let kind = HookKind::Stub(name_of(&signature.written.ident));
            lowerer.program.hooks.push(Hook { function: id, span: signature.whole, kind });
        }
    }
    lowerer.objections.extend(graph::analyse(&mut lowerer.program));
    lowerer.verdict()?;
    Ok(lowerer.program)
}

/// What is known of the whole file.
struct Lowerer<'a> {
    library: &'a syn::File,
    program: Program,
    /// Built-in types are under `std::Name`.
    types: HashMap<String, Lazy<&'a syn::Item, Ty>>,
    /// Under `NAME` or `Type::NAME`.
    constants: HashMap<String, Lazy<Constant<'a>, Expr>>,
    /// Under `name` or `Type::name`.
    functions: HashMap<String, FunctionId>,
    /// One for each function of the source, whose ids come first.
    signatures: Vec<Signature<'a>>,
    /// Variants brought in by `use`: an enum, and one name or all.
    imports: Vec<(String, Option<String>)>,
    /// For an enum that derives `Default`, the variant that is marked.
    default_variants: HashMap<String, usize>,
    /// For each `#[logic]` function that code calls, the function that runs.
    computed: HashMap<FunctionId, FunctionId>,
    /// Those of `computed` that have no body yet.
    wanted: Vec<(FunctionId, FunctionId)>,
    objections: Vec<Objection>,
}

/// An item that is resolved on first use, since items may stand in any order.
#[derive(Clone)]
enum Lazy<Written, Resolved> {
    Written(Written),
    Resolving,
    Resolved(Resolved),
}

#[derive(Clone)]
struct Constant<'a> {
    ty: &'a syn::Type,
    value: &'a syn::Expr,
    owner: Option<Ty>,
}

#[derive(Clone)]
struct Signature<'a> {
    name: String,
    whole: Span,
    written: &'a syn::Signature,
    block: &'a syn::Block,
    owner: Option<Ty>,
    is_public: bool,
    is_logic: bool,
    is_of_trait: bool,
    params: Vec<Parameter>,
    result: Ty,
    contract: contract::Written,
}

#[derive(Clone)]
struct Parameter {
    name: String,
    span: Span,
    ty: Ty,
    passing: Passing,
    keeps_length: bool,
}

impl<'a> Lowerer<'a> {
    fn new(library: &'a syn::File) -> Self {
        let built_in = library.items.iter().filter_map(|item| {
            let name = name_of(items::type_name(item)?);
            Some((format!("std::{name}"), Lazy::Written(item)))
        });
        Self {
            library,
            program: Program::default(),
            types: built_in.collect(),
            constants: HashMap::default(),
            functions: HashMap::default(),
            signatures: Vec::new(),
            imports: Vec::new(),
            default_variants: HashMap::default(),
            computed: HashMap::default(),
            wanted: Vec::new(),
            objections: Vec::new(),
        }
    }

    /// An id for a function that is defined later.
    fn reserve(&mut self) -> FunctionId {
        self.program.functions.push(Function { role: crate::ir::Role::Model, ..Function::default() });
        self.program.functions.len() - 1
    }
}

fn name_of(ident: &syn::Ident) -> String {
    ident.unraw().to_string()
}

/// An expression without the brackets around it.
fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Paren(inner) = expr {
        expr = &inner.expr;
    }
    expr
}
