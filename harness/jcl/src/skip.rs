//! Tests of earlier return codes, as in JCL's COND.

use std::fmt;

/// How a return code must stand to a number: whether it may be less, equal or greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation([bool; 3]);

const SYMBOLS: [(&str, Relation); 7] = [
    ("<", Relation([true, false, false])),
    ("<=", Relation([true, true, false])),
    ("=", Relation([false, true, false])),
    ("==", Relation([false, true, false])),
    ("!=", Relation([true, false, true])),
    (">=", Relation([false, true, true])),
    (">", Relation([false, false, true])),
];

impl Relation {
    pub(crate) fn parse(symbol: &str) -> Option<Self> {
        SYMBOLS.iter().find(|(known, _)| *known == symbol).map(|&(_, relation)| relation)
    }

    /// Whether the return code `code` stands so to `number`.
    pub fn holds(self, code: i32, number: i32) -> bool {
        self.0[(code.cmp(&number) as i8 + 1) as usize]
    }

    pub(crate) fn negated(self) -> Self {
        Self(self.0.map(|allowed| !allowed))
    }

    /// The same test with its operands exchanged.
    pub(crate) fn mirrored(self) -> Self {
        let [less, equal, greater] = self.0;
        Self([greater, equal, less])
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        SYMBOLS.iter().find(|(_, known)| known == self).map_or(Ok(()), |(symbol, _)| f.write_str(symbol))
    }
}

/// One entry of `skip_if`.
pub struct Condition {
    /// The step whose code is tested, or else each earlier one.
    step: Option<usize>,
    relation: Relation,
    number: i32,
}

impl Condition {
    /// Reads `POST > 4` or `> 4`, given the names of the earlier steps.
    pub fn parse<'a>(text: &str, mut earlier: impl Iterator<Item = &'a str>) -> Option<Self> {
        const SIGNS: [char; 4] = ['<', '>', '=', '!'];
        let (step, test) = text.split_at(text.find(SIGNS)?);
        let number = test.trim_start_matches(SIGNS);
        let step = match step.trim() {
            "" => None,
            name => Some(earlier.position(|step| step.eq_ignore_ascii_case(name))?),
        };
        Some(Self {
            step,
            relation: Relation::parse(&test[..test.len() - number.len()])?,
            number: number.trim().parse().ok()?,
        })
    }

    /// Whether it holds, given the return code of each earlier step that ran.
    pub fn holds(&self, codes: impl IntoIterator<Item = (usize, i32)>) -> bool {
        let mut tested = codes.into_iter().filter(|&(step, _)| self.step.is_none_or(|only| only == step));
        tested.any(|(_, code)| self.relation.holds(code, self.number))
    }
}
