//! Choosing the input field along which a finding stands out.

use yang_records::Number;

use crate::{
    Bin, Strip,
    journal::{Bins, StepOutline, StepTally},
};

/// The strip along the charted field on which the finding's cases mix least with matching ones.
pub(super) fn best(outline: &StepOutline, tally: &StepTally, finding: &[Bins]) -> Option<Strip> {
    let fields = outline.charted.iter().zip(&tally.matched).zip(finding);
    let strips = fields.filter_map(|(((field, scale), matched), finding)| {
        let (least, greatest) = (finding.0.values().next()?.0, finding.0.values().next_back()?.1);
        let apart = matched.0.values().filter(|&&(from, to)| to < least || from > greatest).count();
        let mut all = matched.clone();
        all.merge(finding);
        let bin = |(index, &(from, to)): (&i32, &(i128, i128))| {
            let [from, to] = [from, to].map(|units| Number::new(units, *scale).to_string());
            Bin { from, to, matches: matched.0.contains_key(index), finding: finding.0.contains_key(index) }
        };
        // Among clean divides, one across many magnitudes is least likely to be chance.
        let magnitudes = all.0.keys().next_back()? - all.0.keys().next()?;
        let mixing = (matched.0.len() - apart, std::cmp::Reverse(magnitudes));
        (apart > 0).then(|| (mixing, Strip { field: field.clone(), bins: all.0.iter().map(bin).collect() }))
    });
    strips.min_by_key(|(mixing, _)| *mixing).map(|(_, strip)| strip)
}
