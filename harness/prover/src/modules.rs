//! A twin's modules. Their files are joined into one text, and a second text of the same length has the
//! modules blanked out: that one is lowered and built. So all items share one namespace. The compiler
//! confirms the reading on the text that has the modules, as Cargo would build it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, ItemMod, UseTree, ext::IdentExt};
use yang_side::Result;

use crate::{
    lower::{is_built_in_name, parse, type_name},
    source::{Objection, Source, Span},
};

/// What was blanked out, as far as the confirming copy must know.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flattening {
    /// For each path that began with modules, where it began, by where the rest of it does.
    pub prefixes: BTreeMap<usize, usize>,
    /// For each type in a module: the modules as a path writes them, and the declaration.
    pub types: BTreeMap<String, (String, Span)>,
    names: Vec<String>,
    imported: Vec<Vec<String>>,
    blanks: Vec<Span>,
}

/// What is blanked out is not screened, so nothing with a `cfg` or its like may be.
fn are_harmless(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().all(|it| ["doc", "allow", "expect"].iter().any(|name| it.path().is_ident(name)))
}

/// Any other module stays in the text, and is refused there.
fn is_plain(module: &ItemMod) -> bool {
    let name = module.ident.unraw().to_string();
    are_harmless(&module.attrs) && !name.contains(char::is_uppercase) && !is_built_in_name(&name)
}

fn modules(items: &[Item]) -> impl Iterator<Item = &ItemMod> {
    items.iter().filter_map(|item| match item {
        Item::Mod(module) if is_plain(module) => Some(module),
        _ => None,
    })
}

/// The text without its modules. What does not parse is left for the lowering to report.
pub(crate) fn flatten(text: &str) -> (String, Flattening) {
    let mut flattening = Flattening::default();
    if let Ok((file, _)) = parse(text) {
        flattening.open(&file.items, "");
        if !flattening.names.is_empty() {
            flattening.drop_imports(&file.items);
            flattening.drop_prefixes(file.to_token_stream());
        }
    }
    let mut bytes = text.as_bytes().to_vec();
    for blank in &flattening.blanks {
        bytes[blank.range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    (String::from_utf8(bytes).expect("whole tokens were blanked"), flattening)
}

impl Flattening {
    fn open(&mut self, items: &[Item], outer: &str) {
        for module in modules(items) {
            let Some((braces, items)) = &module.content else { continue };
            let name = module.ident.unraw().to_string();
            let header = Span { start: Span::of(module).start, end: Span::from(braces.span.open()).end };
            self.blanks.extend(module.attrs.iter().map(Span::of).chain([header, braces.span.close().into()]));
            let path = format!("{outer}{name}::r#");
            for item in items {
                self.types.extend(type_name(item).map(|it| (it.unraw().to_string(), (path.clone(), Span::of(item)))));
            }
            self.names.push(name);
            self.open(items, &path);
        }
    }

    fn is_module(&self, name: &str) -> bool {
        name == "self" || name == "super" || self.names.iter().any(|known| known == name)
    }

    fn drop_imports(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Use(import) if are_harmless(&import.attrs) && !self.is_needed(&import.tree, Vec::new()) => {
                    self.blanks.push(Span::of(import))
                }
                Item::Mod(module @ ItemMod { content: Some((_, items)), .. }) if is_plain(module) => {
                    self.drop_imports(items)
                }
                _ => {}
            }
        }
    }

    /// Whether it imports anything but an item of the twin, or what is imported already.
    fn is_needed(&mut self, tree: &UseTree, mut path: Vec<String>) -> bool {
        match tree {
            UseTree::Path(step) => {
                path.push(step.ident.unraw().to_string());
                return self.is_needed(&step.tree, path);
            }
            UseTree::Group(group) => {
                let members = group.items.pairs().filter(|member| !self.is_needed(member.value(), path.clone()));
                let dropped: Vec<_> = members.map(|member| Span::of(&member)).collect();
                self.blanks.extend(&dropped);
                return dropped.len() < group.items.len();
            }
            UseTree::Rename(_) => return true,
            UseTree::Name(name) if name.ident == "self" => {}
            UseTree::Name(name) => path.push(name.ident.unraw().to_string()),
            UseTree::Glob(_) => path.push("*".into()),
        }
        let rest = path.split_off(path.iter().take_while(|name| self.is_module(name)).count());
        let is_needed = (path.is_empty() || rest.len() > 1) && !self.imported.contains(&rest);
        self.imported.push(rest);
        is_needed
    }

    fn drop_prefixes(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_separator = |tokens: &[TokenTree]| {
            matches!(tokens, [TokenTree::Punct(first), TokenTree::Punct(second), ..]
                if first.as_char() == ':' && first.spacing() == Spacing::Joint && second.as_char() == ':')
        };
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.drop_prefixes(group.stream());
            }
            let mut rest = &tokens[at..];
            while let [TokenTree::Ident(name), after @ ..] = rest
                && self.is_module(&name.unraw().to_string())
                && is_separator(after)
            {
                rest = &after[2..];
            }
            let is_first = !is_separator(&tokens[at.saturating_sub(2)..at]);
            if let Some(next) = rest.first().filter(|_| is_first && rest.len() < tokens.len() - at) {
                let (start, end) = (Span::from(token.span()).start, Span::from(next.span()).start);
                self.blanks.push(Span { start, end });
                self.prefixes.insert(end, start);
            }
        }
    }
}

/// Each `mod name;`, with the folders of the modules that it stands in.
fn declared<'i>(items: &'i [Item], within: &Path, found: &mut Vec<(&'i ItemMod, PathBuf)>) {
    for module in modules(items) {
        let path = within.join(module.ident.unraw().to_string());
        match &module.content {
            Some((_, items)) => declared(items, &path, found),
            None => found.push((module, path)),
        }
    }
}

/// `file` with the file of each module in place of its `;`. `room` is the bytes that are left.
pub(crate) fn joined(file: Source, path: &Path, is_root: bool, room: &mut u64) -> Result<Source> {
    let (parsed, _) = parse(&file.written).map_err(|objection| file.error(objection))?;
    let (mut found, mut parts) = (Vec::new(), Vec::new());
    declared(&parsed.items, Path::new(""), &mut found);
    // Under Cargo the first file may be a crate's root, or itself a module.
    let stem = Path::new(path.file_stem().unwrap_or_default());
    let folders = [Some(Path::new("")).filter(|_| is_root || stem == "mod"), Some(stem).filter(|_| stem != "mod")];
    for (module, within) in found {
        let bases = folders.iter().flatten().map(|folder| folder.join(&within));
        let candidates: Vec<_> = bases.flat_map(|base| [base.with_extension("rs"), base.join("mod.rs")]).collect();
        let shown = |relative: &PathBuf| Path::new(&file.name).with_file_name(relative).display().to_string();
        let existing: Vec<_> = candidates.iter().filter(|relative| path.with_file_name(relative).is_file()).collect();
        let [relative] = existing[..] else {
            let message = match existing[..] {
                [first, second, ..] => {
                    format!("both {} and {} are this module; remove one", shown(first), shown(second))
                }
                _ => format!("this module has no file; put it in {}", shown(&candidates[0])),
            };
            return Err(file.error(Objection { span: Span::of(&module.ident), message, others: Vec::new() }));
        };
        let own = path.with_file_name(relative);
        let inner = Source::read_one(&own, &shown(relative), room)?;
        parts.push((Span::of(&module.semi), joined(inner, &own, false, room)?));
    }
    Ok(file.spliced(parts))
}
