//! The items of a file: which are allowed, and the signatures of its functions.

use syn::Item;

use super::{Constant, Lazy, Lowerer, Parameter, Result, Signature, contract, name_of, traits, types::Scope};
use crate::{
    hook::{Hook, HookKind},
    ir::Passing,
    source::{Span, outside, refuse},
    ty::{IntTy, Ty},
};

/// Names whose built-in meaning the prover relies on.
const RESERVED: [&str; 17] = [
    "bool",
    "str",
    "Option",
    "Result",
    "Vec",
    "Some",
    "None",
    "Ok",
    "Err",
    "forall",
    "exists",
    "old",
    "std",
    "core",
    "cmp",
    "mem",
    "yang_twin",
];

/// A trait's method of one of these names can be chosen ahead of a type's own.
const TRAIT_METHODS: [&str; 22] = [
    "clone",
    "clone_from",
    "clone_into",
    "to_owned",
    "to_string",
    "eq",
    "ne",
    "cmp",
    "partial_cmp",
    "lt",
    "le",
    "gt",
    "ge",
    "min",
    "max",
    "clamp",
    "into",
    "try_into",
    "into_iter",
    "into_future",
    "as_ref",
    "as_mut",
];

pub(crate) fn type_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Struct(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

pub(crate) fn is_built_in_name(name: &str) -> bool {
    RESERVED.contains(&name) || IntTy::named(name).is_some()
}

fn fresh_name(ident: &syn::Ident) -> Result<String> {
    let name = name_of(ident);
    if is_built_in_name(&name) {
        return refuse(Span::of(ident), format!("`{name}` shadows a built-in name; rename it"));
    }
    Ok(name)
}

pub(super) fn refuse_generics(generics: &syn::Generics) -> Result<()> {
    let mut params = generics.params.iter();
    match params.find(|param| !matches!(param, syn::GenericParam::Lifetime(_))) {
        Some(param) => outside(Span::of(param), "a generic parameter"),
        None => Ok(()),
    }
}

/// A function as it is written, in or out of an `impl`.
struct WrittenFunction<'a> {
    whole: Span,
    attributes: &'a [syn::Attribute],
    visibility: &'a syn::Visibility,
    signature: &'a syn::Signature,
    block: &'a syn::Block,
    owner: Option<Ty>,
    is_of_trait: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare(&mut self, file: &'a syn::File) {
        let mut functions = Vec::new();
        for item in &file.items {
            let declared = self.declare_item(item, &mut functions);
            self.tolerate(declared);
        }
        // Resolving a type may evaluate a constant, which takes an id, so these are taken first.
        let methods = file.items.iter().map(|item| match item {
            Item::Impl(block) => block.items.iter().filter(|item| matches!(item, syn::ImplItem::Fn(_))).count(),
            _ => 0,
        });
        for _ in 0..functions.len() + methods.sum::<usize>() {
            self.reserve();
        }
        for item in &file.items {
            if let Item::Impl(block) = item {
                let declared = self.declare_impl(block, &mut functions);
                self.tolerate(declared);
            }
        }
        for name in file.items.iter().filter_map(type_name) {
            let resolved = self.named_type(&name_of(name), Span::of(name));
            self.tolerate(resolved);
        }
        for function in functions {
            let declared = self.declare_function(function);
            self.tolerate(declared);
        }
    }

    fn declare_item(&mut self, item: &'a Item, functions: &mut Vec<WrittenFunction<'a>>) -> Result<()> {
        if let Item::Enum(item) = item {
            self.default_variants.extend(traits::default_variant(item).map(|tag| (name_of(&item.ident), tag)));
        }
        if let Some(name) = type_name(item) {
            return match self.types.insert(fresh_name(name)?, Lazy::Written(item)) {
                Some(_) => refuse(Span::of(name), format!("`{name}` is defined twice; rename one")),
                None => Ok(()),
            };
        }
        let (name, ty, value) = match item {
            Item::Const(item) => (&item.ident, &item.ty, &item.expr),
            Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                (&item.ident, &item.ty, &item.expr)
            }
            Item::Use(item) => return self.import(&item.tree, &mut Vec::new()),
            Item::Impl(_) => return Ok(()),
            Item::Fn(function) => {
                fresh_name(&function.sig.ident)?;
                functions.push(WrittenFunction {
                    whole: Span::of(function),
                    attributes: &function.attrs,
                    visibility: &function.vis,
                    signature: &function.sig,
                    block: &function.block,
                    owner: None,
                    is_of_trait: false,
                });
                return Ok(());
            }
            Item::Mod(item) => {
                let message =
                    "a module needs its file, no attribute, and a name in lower case that the library does not use";
                return refuse(Span::of(&item.mod_token), message);
            }
            Item::Trait(item) => return outside(Span::of(&item.trait_token), "a trait"),
            Item::Static(item) => return outside(Span::of(&item.mutability), "`static mut`"),
            Item::Macro(item) => {
                return outside(Span::of(&item.mac.path), "a macro among the items");
            }
            _ => return outside(Span::of(item), "this item"),
        };
        let constant = Constant { ty, value, owner: None };
        match self.constants.insert(fresh_name(name)?, Lazy::Written(constant)) {
            Some(_) => refuse(Span::of(name), format!("`{name}` is defined twice; rename one")),
            None => Ok(()),
        }
    }

    fn declare_impl(&mut self, block: &'a syn::ItemImpl, functions: &mut Vec<WrittenFunction<'a>>) -> Result<()> {
        refuse_generics(&block.generics)?;
        let owner = self.ty(&block.self_ty, &Scope::default())?;
        if let Some((_, path, _)) = &block.trait_ {
            traits::check_trait(path, &owner, self)?;
        }
        for item in &block.items {
            match item {
                syn::ImplItem::Const(item) => {
                    let name = self.member(&owner, &name_of(&item.ident));
                    let constant = Constant { ty: &item.ty, value: &item.expr, owner: Some(owner.clone()) };
                    self.constants.insert(name, Lazy::Written(constant));
                }
                syn::ImplItem::Fn(method) => {
                    let name = name_of(&method.sig.ident);
                    if method.sig.receiver().is_some() && TRAIT_METHODS.contains(&&*name) {
                        let message =
                            format!("a method called `{name}` can be hidden by a standard trait's; rename it");
                        self.tolerate::<()>(refuse(Span::of(&method.sig.ident), message));
                    }
                    functions.push(WrittenFunction {
                        whole: Span::of(method),
                        attributes: &method.attrs,
                        visibility: &method.vis,
                        signature: &method.sig,
                        block: &method.block,
                        owner: Some(owner.clone()),
                        is_of_trait: block.trait_.is_some(),
                    });
                }
                _ => _ = self.tolerate::<()>(outside(Span::of(item), "this item")),
            }
        }
        Ok(())
    }

    /// The key of a constant or a function that belongs to `owner`.
    pub(super) fn member(&self, owner: &Ty, name: &str) -> String {
        // The twin's type and the library's can have one name.
        let is_own = matches!(owner, Ty::Named(id) if !self.program.types.0[*id].is_built_in);
        format!("{}{}::{name}", if is_own { "" } else { "std::" }, self.program.types.name(owner))
    }

    fn import(&mut self, tree: &syn::UseTree, path: &mut Vec<String>) -> Result<()> {
        let last = match tree {
            syn::UseTree::Path(step) => {
                path.push(name_of(&step.ident));
                self.import(&step.tree, path)?;
                path.pop();
                return Ok(());
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().try_for_each(|tree| self.import(tree, path));
            }
            syn::UseTree::Rename(_) => {
                return outside(Span::of(tree), "an import under another name");
            }
            syn::UseTree::Name(name) => Some(name_of(&name.ident)),
            syn::UseTree::Glob(_) => None,
        };
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        match (&path[..], last.as_deref()) {
            (["yang_twin"] | ["yang_twin", "prelude"], _)
            | (["std" | "core"], Some("cmp" | "mem"))
            | (["std" | "core", "cmp"], Some("self" | "min" | "max" | "Ordering"))
            | (["std" | "core", "mem"], Some("self" | "swap" | "take" | "replace"))
            | (["std" | "core", "str"], Some("FromStr")) => {}
            (["std" | "core", "cmp", "Ordering"], _) => self.imports.push(("std::Ordering".into(), last)),
            ([owner] | ["self", owner], _) if !RESERVED.contains(owner) => self.imports.push(((*owner).into(), last)),
            _ => return outside(Span::of(tree), "this import"),
        }
        Ok(())
    }

    fn declare_function(&mut self, function: WrittenFunction<'a>) -> Result<()> {
        let WrittenFunction { signature, owner, is_of_trait, .. } = function;
        if signature.asyncness.is_some() || signature.abi.is_some() {
            self.tolerate::<()>(outside(Span::of(signature), "an `async` or `extern` function"));
        }
        self.tolerate(refuse_generics(&signature.generics));
        let id = self.signatures.len();
        let name = name_of(&signature.ident);
        let name = owner.as_ref().map_or(name.clone(), |owner| self.member(owner, &name));
        if !is_of_trait && self.functions.insert(name.clone(), id).is_some() {
            return refuse(Span::of(&signature.ident), format!("`{name}` is defined twice; rename one"));
        }
        let contract = self.tolerate(contract::Written::read(function.attributes)).unwrap_or_default();
        let erased = contract.spans.iter().map(|&span| Hook { function: id, span, kind: HookKind::Erased });
        self.program.hooks.extend(erased);
        let (mut params, result) = self.signature(signature, &Scope::of(owner.clone()))?;
        for (at, param) in params.iter_mut().enumerate().filter(|(_, param)| param.name == "_") {
            param.name = format!("__yang_{at}");
            self.program.hooks.push(Hook {
                function: id,
                span: param.span,
                kind: HookKind::Unnamed(param.name.clone()),
            });
        }
        if let Some(param) = params.iter().find(|param| contract.is_logic && param.passing == Passing::Mutable) {
            self.tolerate::<()>(refuse(param.span, "a `#[logic]` function changes nothing; take this by `&`"));
        }
        if is_of_trait && (contract.is_logic || !contract.requires.is_empty()) {
            let message = "the library calls this for any value, so it takes no `#[requires]` and no `#[logic]`";
            self.tolerate::<()>(refuse(Span::of(&signature.ident), message));
        }
        // A reference would be erased, and then two implementations could look alike.
        let is_unclear = |param: &&Parameter| param.passing != Passing::Value || param.ty == result;
        if let Some(param) = params.iter().find(is_unclear).filter(|_| is_of_trait) {
            self.tolerate::<()>(outside(param.span, "a conversion from a reference"));
        }
        self.signatures.push(Signature {
            is_of_trait,
            name,
            whole: function.whole,
            written: signature,
            block: function.block,
            owner,
            is_public: matches!(function.visibility, syn::Visibility::Public(_)),
            is_logic: contract.is_logic,
            params,
            result,
            contract,
        });
        Ok(())
    }

    pub(super) fn signature(&mut self, signature: &syn::Signature, scope: &Scope) -> Result<(Vec<Parameter>, Ty)> {
        let params = signature.inputs.iter().map(|input| self.parameter(input, scope));
        let params = params.collect::<Result<_>>()?;
        let result = match &signature.output {
            syn::ReturnType::Default => Ty::unit(),
            syn::ReturnType::Type(_, ty) => self.ty(ty, scope)?,
        };
        Ok((params, result))
    }

    fn parameter(&mut self, input: &syn::FnArg, scope: &Scope) -> Result<Parameter> {
        let (name, span, written, rebinds) = match input {
            syn::FnArg::Receiver(receiver) => {
                let rebinds = receiver.reference.is_none() && receiver.mutability.is_some();
                ("self".into(), Span::of(&receiver.self_token), &*receiver.ty, rebinds)
            }
            syn::FnArg::Typed(typed) => match &*typed.pat {
                syn::Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                    (name_of(&name.ident), Span::of(&name.ident), &*typed.ty, name.mutability.is_some())
                }
                syn::Pat::Wild(wild) => ("_".into(), Span::of(wild), &*typed.ty, false),
                pattern => {
                    let span = Span::of(pattern);
                    self.tolerate::<()>(refuse(span, "give this parameter a plain name, and take it apart with `let`"));
                    (String::new(), span, &*typed.ty, false)
                }
            },
        };
        if let syn::Type::Reference(reference @ syn::TypeReference { lifetime: Some(lifetime), .. }) = written
            && reference.mutability.is_some()
            && lifetime.ident == "static"
        {
            let message = "no caller of a twin can lend a value for ever; write `&mut` without `'static`";
            self.tolerate::<()>(refuse(Span::of(lifetime), message));
        }
        let (passing, written) = match written {
            syn::Type::Reference(reference) if reference.mutability.is_some() => (Passing::Mutable, &*reference.elem),
            syn::Type::Reference(_) => (Passing::Shared, written),
            _ => (Passing::Value, written),
        };
        if rebinds && passing == Passing::Mutable {
            self.tolerate::<()>(outside(span, "a `&mut` parameter that is itself `mut`"));
        }
        let ty = self.ty(written, scope)?;
        Ok(Parameter { name, span, ty, passing, keeps_length: matches!(written, syn::Type::Slice(_)) })
    }
}
