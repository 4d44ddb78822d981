//! Matching names as different languages spell them.

/// A name without its letter case and word separators: `acctId` and `ACCT-ID` both give `ACCTID`.
pub fn fold_name(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '-' | '_') && !c.is_whitespace()).flat_map(char::to_uppercase).collect()
}

/// The known name that `name` is most likely a slip for, if any is near.
///
/// One edit is allowed for every three letters, and from one to four in all, so `BALNCE` finds `BALANCE`. Failing
/// that, a name that contains it will do: `LIMIT` finds `ACCT-LIMIT`.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = fold_name(name);
    let most_edits = (wanted.len() / 3).clamp(1, 4);
    let distance = |candidate: &str| {
        let candidate = fold_name(candidate);
        let edits = (candidate.len().abs_diff(wanted.len()) <= most_edits)
            .then(|| strsim::osa_distance(&wanted, &candidate))
            .filter(|&edits| edits <= most_edits);
        edits.or((wanted.len() > 2 && candidate.contains(&wanted)).then_some(most_edits + 1))
    };
    known
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: the likely one, or else `otherwise`.
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    closest(name, known).map_or(otherwise.to_owned(), |near| format!("did you mean {near}?"))
}

/// A reference to a field, taken apart: `A.B(2).C`, `C OF B(2)` and `C(2)` all name `C`.
#[derive(Debug)]
pub(crate) struct Reference {
    /// The last dotted part with any `OF`, folded.
    pub qualified: String,
    /// The item's own name, folded.
    pub leaf: String,
    /// Groups that must contain it, folded.
    pub groups: Vec<String>,
    pub subscripts: Vec<u32>,
}

impl Reference {
    pub fn parse(text: &str) -> Option<Self> {
        let mut subscripts = Vec::new();
        let mut plain = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('(') {
            let (inside, after) = after.split_once(')')?;
            for subscript in inside.split([',', ' ']).filter(|part| !part.is_empty()) {
                subscripts.push(subscript.parse().ok()?);
            }
            plain += before;
            rest = after;
        }
        plain += rest;

        let plain = plain.to_uppercase().replace(" IN ", " OF ");
        let (outer, last) = plain.rsplit_once('.').unwrap_or(("", &plain));
        let mut parts = last.split(" OF ");
        let leaf = fold_name(parts.next()?);
        let groups = parts.chain(outer.split('.')).map(fold_name);
        Some(Self {
            qualified: fold_name(last),
            leaf,
            groups: groups.filter(|group| !group.is_empty()).collect(),
            subscripts,
        })
    }

    /// Whether an item inside these groups meets the qualifiers.
    pub fn is_within(&self, groups: &[String]) -> bool {
        let encloses = |wanted: &String| groups.iter().any(|group| fold_name(group) == *wanted);
        self.groups.iter().all(encloses)
    }
}
