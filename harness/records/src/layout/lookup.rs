//! Finding fields by the names that people and other programs give them.

use std::collections::HashMap;

use super::{Field, Layout};
use yang_syntax::Rename;

use crate::{fold_name, names::Reference};

#[derive(Debug)]
pub(super) struct Index {
    exact: HashMap<String, usize>,
    /// By folded name without qualifiers, and by subscripts.
    folded: HashMap<(String, Vec<u32>), Vec<usize>>,
}

impl Index {
    pub fn new(fields: &[Field]) -> Self {
        let mut folded: HashMap<_, Vec<usize>> = HashMap::new();
        for (id, field) in fields.iter().enumerate() {
            folded.entry((leaf(field), field.subscripts.clone())).or_default().push(id);
            if field.base.contains([' ', '#']) {
                folded.entry((fold_name(&field.base), field.subscripts.clone())).or_default().push(id);
            }
        }
        let exact = fields.iter().map(|field| field.name.clone()).zip(0..).collect();
        Self { exact, folded }
    }
}

/// The folded name of a field, without what was added to make it unique.
fn leaf(field: &Field) -> String {
    fold_name(field.base.split([' ', '#']).next().unwrap_or_default())
}

impl Layout {
    /// The one field that a name means, in any letter case and with any word separators.
    ///
    /// It takes subscripts, `NAME OF GROUP` and `GROUP.NAME`.
    pub fn find(&self, name: &str) -> Option<usize> {
        if let Some(&id) = self.index.exact.get(name) {
            return Some(id);
        }
        let wanted = Reference::parse(name)?;
        let candidates = |key: &String| {
            let ids = self.index.folded.get(&(key.clone(), wanted.subscripts.clone()));
            ids.into_iter().flatten().copied()
        };
        // A name that this layout gave, such as `X OF A`, may also fit a field deeper inside `A`.
        let named_so = candidates(&wanted.qualified).filter(|&id| fold_name(&self.fields[id].base) == wanted.qualified);
        let within = |&id: &usize| wanted.is_within(&self.fields[id].groups);
        let spelled = name.rsplit('.').next().and_then(|last| last.split('(').next());
        let spelled_so = candidates(&wanted.leaf).filter(|&id| Some(&*self.fields[id].base) == spelled);
        only(named_so.filter(|id| !name.contains('.') || within(id)))
            .or_else(|| only(candidates(&wanted.leaf).filter(within)))
            .or_else(|| only(spelled_so.filter(within)))
            .or_else(|| match self.renamed(&wanted)?[..] {
                [id] => Some(id),
                _ => None,
            })
    }

    /// Every field that a name covers: one, all occurrences of one, or all inside a group or a level 66.
    pub fn select(&self, name: &str) -> Vec<usize> {
        if let Some(id) = self.find(name) {
            return vec![id];
        }
        let Some(wanted) = Reference::parse(name) else {
            return Vec::new();
        };
        self.renamed(&wanted).unwrap_or_else(|| self.covered(&wanted))
    }

    fn covered(&self, wanted: &Reference) -> Vec<usize> {
        let covers = |field: &Field| {
            let named = leaf(field) == wanted.leaf
                || (field.filler && wanted.leaf == "FILLER" && field.base != super::REST)
                || field.groups.iter().any(|group| fold_name(group) == wanted.leaf);
            named && field.subscripts.starts_with(&wanted.subscripts) && wanted.is_within(&field.groups)
        };
        (0..self.fields.len()).filter(|&id| covers(&self.fields[id])).collect()
    }

    fn renamed(&self, wanted: &Reference) -> Option<Vec<usize>> {
        let mut renames = self.records.iter().flat_map(|record| &record.renames);
        let Rename { from, through, .. } = renames.find(|rename| fold_name(&rename.name) == wanted.leaf)?;
        let ends = |name: &str| Some(self.covered(&Reference::parse(name)?));
        let first = *ends(from)?.first()?;
        let last = *ends(through.as_ref().unwrap_or(from))?.last()?;
        Some((first..=last).collect())
    }
}

fn only(mut ids: impl Iterator<Item = usize>) -> Option<usize> {
    ids.next().filter(|_| ids.next().is_none())
}
