//! Finding the input field that a name in a corpus or a spec stands for.

use std::collections::HashSet;

use yang_result::suggest;
use yang_side::Role;

use super::Plan;
use crate::data::DataSet;

impl Plan {
    /// The data sets and fields that `name` stands for: `DATA.FIELD`, or a `FIELD` of every input
    /// that has one. Shared data counts only where no other input has it.
    pub fn input_fields(&self, name: &str) -> Vec<(usize, usize)> {
        let inputs = || self.data.iter().enumerate().filter(|(_, set)| set.is_supplied());
        let qualified = name.split_once('.').and_then(|(data, field)| {
            let (index, set) = inputs().find(|(_, set)| set.name.eq_ignore_ascii_case(data.trim()))?;
            Some(vec![(index, set.format.find(field)?)])
        });
        qualified.unwrap_or_else(|| {
            let among = |shared: bool| -> Vec<_> {
                let sets = inputs().filter(|(_, set)| set.shared.is_some() == shared);
                sets.filter_map(|(index, set)| Some((index, set.format.find(name)?))).collect()
            };
            let mut found = Some(among(false)).filter(|fields| !fields.is_empty()).unwrap_or_else(|| among(true));
            // What is typed in a field of a map is not also what a file holds under that name.
            let is_typed = |&(index, _): &(usize, usize)| self.data[index].spec.is_terminal();
            if found.iter().any(is_typed) {
                found.retain(is_typed);
            }
            found
        })
    }

    /// Why `name` is no input field.
    pub fn no_input_field(&self, name: &str) -> String {
        format!("{name:?} is no input field; {}", suggest(name, self.input_names()))
    }

    /// What the input fields are called. An input with no layout goes by its own name.
    pub(crate) fn input_names(&self) -> impl Iterator<Item = &str> {
        self.data.iter().filter(|set| set.is_supplied()).flat_map(|set| match set.format.fields() {
            [] => vec![set.name.as_str()],
            fields => fields.iter().filter(|field| !field.filler).map(|field| field.name.as_str()).collect(),
        })
    }

    /// The input fields that these columns leave blank. Shared data that they do not touch has none.
    pub(crate) fn unfed_names(&self, columns: &[String]) -> Vec<&str> {
        let fed: HashSet<_> = columns.iter().flat_map(|name| self.input_fields(name)).collect();
        let mut unfed = Vec::new();
        for (data, set) in self.data.iter().enumerate().filter(|(_, set)| set.is_supplied()) {
            if set.shared.is_some() && fed.iter().all(|&(other, _)| other != data) {
                continue;
            }
            if set.format.layout().is_none() && !columns.iter().any(|name| name.eq_ignore_ascii_case(&set.name)) {
                unfed.push(set.name.as_str());
            }
            let fields = set.format.fields().iter().enumerate();
            let blank = fields.filter(|&(id, field)| field.wants_column() && !fed.contains(&(data, id)));
            unfed.extend(blank.map(|(_, field)| field.name.as_str()));
        }
        unfed
    }

    /// The first input that would have no content in a case that gives only the `given` ones.
    pub(crate) fn unfed(&self, given: impl Fn(usize) -> bool) -> Option<&DataSet> {
        let needs =
            |set: &DataSet| set.first_role == Role::Input && set.shared.is_none() && !self.file.spec.data.is_empty();
        self.data.iter().enumerate().find(|&(index, set)| needs(set) && !given(index)).map(|(_, set)| set)
    }
}
