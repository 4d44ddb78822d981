//! Which fields of different inputs hold the same key, so that generated files refer to each other.

use yang_records::{Field, Usage};

use super::schema::InputSchema;

/// A field, by its data set and its index there.
pub(super) type Column = (usize, usize);
/// With no name to go by, a key is linked to at most this many fields of its width in one input.
const GUESSES: usize = 3;

/// Groups of fields that hold one key.
#[derive(Default)]
pub(super) struct Links {
    pub groups: Vec<Vec<Column>>,
}

impl Links {
    /// Links each key field to the field of its width, in each other input, whose name is most like
    /// its own. Two inputs with no key at all are linked by one such pair whose names end alike.
    pub fn infer(schemas: &[InputSchema]) -> Self {
        let mut links = Self::default();
        let inputs = || schemas.iter().enumerate().filter(|(_, schema)| schema.set.is_supplied());
        for (data, schema) in inputs() {
            let others = || inputs().filter(move |(other, _)| *other != data);
            for &key in &schema.set.key {
                let candidates =
                    others().map(|(other, theirs)| (other, likeliest(&schema.format().fields()[key], theirs)));
                let (named, unnamed): (Vec<_>, Vec<_>) = candidates.partition(|(_, (likeness, _))| *likeness > 0);
                let chosen = if named.is_empty() { unnamed } else { named };
                for (other, (_, fields)) in chosen.into_iter().filter(|(_, (_, fields))| fields.len() <= GUESSES) {
                    fields.into_iter().for_each(|field| links.join(&[(data, key), (other, field)]));
                }
            }
            for (other, theirs) in others()
                .filter(|(other, theirs)| *other > data && schema.set.key.is_empty() && theirs.set.key.is_empty())
            {
                let pairs = schema.all_fields().iter().filter_map(|&index| {
                    let field = &schema.format().fields()[index];
                    let (_, fields) = likeliest(field, theirs);
                    let last_word = |field: &Field| field.base.rsplit('-').next().map(str::to_owned);
                    let partner = fields
                        .into_iter()
                        .find(|&partner| last_word(&theirs.format().fields()[partner]) == last_word(field))?;
                    Some([(data, index), (other, partner)])
                });
                // A record's key nearly always comes first in it.
                pairs.take(1).for_each(|pair| links.join(&pair));
            }
        }
        links
    }

    /// Makes one group of these fields and of all that are linked to them.
    pub fn join(&mut self, columns: &[Column]) {
        let touched = self.groups.extract_if(.., |group| group.iter().any(|column| columns.contains(column)));
        let mut group: Vec<_> = touched.flatten().chain(columns.iter().copied()).collect();
        group.sort_unstable();
        group.dedup();
        self.groups.push(group);
    }

    pub fn group_of(&self, column: Column) -> Option<usize> {
        self.groups.iter().position(|group| group.contains(&column))
    }

    /// The linked fields of one data set, each with its group.
    pub fn within(&self, data: usize) -> impl Iterator<Item = (usize, usize)> {
        let groups = self.groups.iter().enumerate();
        groups.flat_map(move |(group, columns)| {
            columns.iter().filter(move |column| column.0 == data).map(move |column| (column.1, group))
        })
    }
}

/// The characters or digits of a field that could be a key.
fn width(field: &Field) -> Option<usize> {
    let picture = &field.picture;
    match picture.usage {
        Usage::Text => Some(picture.characters),
        _ => (picture.max().is_some() && picture.scale == 0).then_some(picture.digits as usize),
    }
}

/// The fields of `schema` that have the width of `key` and share most words with its name, and how many.
fn likeliest(key: &Field, schema: &InputSchema) -> (usize, Vec<usize>) {
    let fields = schema.format().fields();
    let candidates = || {
        schema.all_fields().iter().copied().filter(|&index| width(key).is_some() && width(&fields[index]) == width(key))
    };
    let likeness = |index: usize| {
        fields[index].base.split('-').filter(|word| key.base.split('-').any(|ours| ours == *word)).count()
    };
    let most = candidates().map(likeness).max().unwrap_or(0);
    (most, candidates().filter(|&index| likeness(index) == most).collect())
}
