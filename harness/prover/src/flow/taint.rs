//! Which inputs each part of a value depends on.

use std::collections::{BTreeMap, BTreeSet};

/// Inputs of one function, by number.
pub(super) type Inputs = BTreeSet<usize>;

/// The parts of a sequence, and the first part of an enum, which its variants follow.
pub(super) const LENGTH: usize = 0;
pub(super) const ITEMS: usize = 1;
pub(super) const TAG: usize = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Taint {
    /// What every part depends on.
    pub throughout: Inputs,
    pub parts: BTreeMap<usize, Taint>,
}

impl Taint {
    pub fn of(throughout: Inputs) -> Self {
        Self { throughout, parts: BTreeMap::new() }
    }

    pub fn record(parts: impl IntoIterator<Item = Self>) -> Self {
        Self { throughout: Inputs::new(), parts: parts.into_iter().enumerate().collect() }
    }

    pub fn all(&self) -> Inputs {
        self.parts.values().flat_map(Self::all).chain(self.throughout.iter().copied()).collect()
    }

    pub fn part(&self, index: usize) -> Self {
        self.parts.get(&index).cloned().unwrap_or_default().under(&self.throughout)
    }

    pub fn at(&self, path: &[usize]) -> Self {
        path.iter().fold(self.clone(), |whole, &index| whole.part(index))
    }

    /// This, depending on `control` as well.
    pub fn under(mut self, control: &Inputs) -> Self {
        self.throughout.extend(control);
        self
    }

    pub fn join(&mut self, other: &Self) {
        self.throughout.extend(&other.throughout);
        for (index, part) in &other.parts {
            self.parts.entry(*index).or_default().join(part);
        }
    }

    /// This, with each input replaced by what it stands for.
    pub fn substituted(&self, inputs: &[Inputs]) -> Self {
        Self {
            throughout: self.throughout.iter().flat_map(|&input| &inputs[input]).copied().collect(),
            parts: self.parts.iter().map(|(index, part)| (*index, part.substituted(inputs))).collect(),
        }
    }
}
