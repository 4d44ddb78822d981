//! Recognises two files that are sorted by their key in different collating sequences.
//!
//! The keys `1A AB` are sorted in ASCII, where digits come before letters, and `AB 1A` in EBCDIC. No one sequence
//! suits both, so a later step that merges the file would see a difference, although the records are the same.

use std::cmp::Ordering;
use std::sync::LazyLock;

use yang_records::{Encoding, Number};

use crate::Side;
use crate::comparison::Comparison;
use crate::row::Row;
use crate::value::Held;

#[derive(Clone, Copy, PartialEq)]
enum Collation {
    Ascii,
    Ebcdic,
    CaseBlind,
    /// Digits in a text field, by their value.
    Numeric,
    /// A numeric field, by its characters.
    Textual,
}

/// One field of a key.
struct Part {
    text: String,
    number: Option<Number>,
    numeric: bool,
}

/// The place in code page 037 of each character of Latin-1.
static EBCDIC_RANKS: LazyLock<[u32; 256]> = LazyLock::new(|| {
    let mut ranks = [0; 256];
    let page = Encoding::CP037.decode(&Vec::from_iter(0..=255));
    (0..).zip(page.chars()).for_each(|(rank, character)| ranks[character as usize % 256] = rank);
    ranks
});

impl Collation {
    const ALL: [Self; 5] = [Self::Ascii, Self::Ebcdic, Self::CaseBlind, Self::Numeric, Self::Textual];

    fn name(self) -> &'static str {
        match self {
            Self::Ascii => "sorted in ASCII order",
            Self::Ebcdic => "sorted in EBCDIC order",
            Self::CaseBlind => "sorted without regard to letter case",
            Self::Numeric => "sorted by numeric value",
            Self::Textual => "sorted with numbers taken as text",
        }
    }

    fn order(self, left: &Part, right: &Part) -> Ordering {
        let by_value = self == Self::Numeric || left.numeric && self != Self::Textual;
        if by_value && let (Some(left), Some(right)) = (&left.number, &right.number) {
            return left.cmp(right);
        }
        let rank = |character: char| match self {
            Self::Ebcdic => EBCDIC_RANKS.get(character as usize).copied().unwrap_or(character.into()),
            Self::CaseBlind => character.to_ascii_lowercase().into(),
            _ => character.into(),
        };
        left.text.chars().map(rank).cmp(right.text.chars().map(rank))
    }
}

/// Whether the names that [`Comparison::collations`] gave are those of ASCII and EBCDIC.
pub(crate) fn is_between_code_pages(names: [&str; 2]) -> bool {
    [Collation::Ascii, Collation::Ebcdic].iter().all(|collation| names.contains(&collation.name()))
}

impl Comparison<'_> {
    /// How each side is sorted, if both are and no one collating sequence suits both.
    /// A file that is in no order at all makes no claim about order.
    pub fn collations(&self) -> Option<[&'static str; 2]> {
        let replacement = self.sorted_by(Side::Replacement)?;
        let original = self.sorted_by(Side::Original)?;
        let shared = original.iter().any(|collation| replacement.contains(collation));
        (!shared).then(|| [original[0].name(), replacement[0].name()])
    }

    /// The collations in which a side is sorted, if there are any.
    fn sorted_by(&self, side: Side) -> Option<Vec<Collation>> {
        let (output, plan) = (&self.outputs[side as usize], self.plan);
        let (mut row, mut before) = (Row::default(), Vec::new());
        let mut possible = Collation::ALL.to_vec();
        for index in 0..output.len() {
            row.read(output, plan, index, Some(&plan.key_columns));
            let part = |&column: &u32| {
                let held = Held::new(output, &plan.columns[column as usize], &row, row.cell(column)?);
                Some(Part { text: held.display(), number: held.number(), numeric: held.column.numeric })
            };
            let key: Vec<Part> = plan.key.iter().filter_map(part).collect();
            possible.retain(|collation| {
                let mut orders = before.iter().zip(&key).map(|(left, right)| collation.order(left, right));
                orders.find(|order| order.is_ne()) != Some(Ordering::Greater)
            });
            possible.first()?;
            before = key;
        }
        Some(possible)
    }
}
