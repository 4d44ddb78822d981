//! Whether a [crossing's](super::crossing) corner and its two neighbours give one answer. Where they
//! do not, the two decisions govern different things, and only happen to be related.

use std::collections::BTreeSet;

use crate::journal::{Constancy, Pairing, StepTally};

/// How many distinct answers of each cell are tried.
const TRIED: usize = 256;

/// For each output field that varies among the three cells, the value that one pairing always gave.
type Answer = Vec<Option<u64>>;

pub(super) struct Answers {
    corner: Vec<Answer>,
    neighbours: [Vec<Answer>; 2],
    /// Whether some field has one value throughout one neighbour, and another throughout the other.
    are_opposed: bool,
}

impl Answers {
    pub fn new(corner: Vec<&Pairing>, neighbours: [Vec<&Pairing>; 2], tally: &StepTally) -> Self {
        let merged = |pairings: &[&Pairing]| {
            let mut whole = Pairing::default();
            pairings.iter().for_each(|pairing| whole.merge(pairing));
            whole
        };
        let [one, other] = neighbours.each_ref().map(|pairings| merged(pairings));
        let is_echo = |&(port, cell): &(Option<u32>, u32)| {
            let cell = port.and_then(|port| tally.outputs[port as usize].cells.get(cell as usize));
            cell.is_some_and(|cell| cell.is_echo())
        };
        let all = merged(&[&merged(&corner), &one, &other]).answers.into_iter();
        let varying = all.filter(|(field, constancy)| *constancy == Constancy::Many && !is_echo(field));
        let fields: Vec<_> = varying.map(|(field, _)| field).collect();
        let answer = |pairing: &Pairing| -> Answer {
            let value = |field| match pairing.answers.get(field) {
                Some(Constancy::One(value)) => Some(*value),
                Some(_) => None,
                None => Some(0),
            };
            fields.iter().map(value).collect()
        };
        let distinct = |pairings: Vec<&Pairing>| {
            let answers: BTreeSet<_> = pairings.into_iter().map(answer).collect();
            answers.into_iter().take(TRIED).collect()
        };
        let is_opposed =
            |(one, other): (Option<u64>, Option<u64>)| one.zip(other).is_some_and(|(one, other)| one != other);
        // One case is too few to say that a neighbour always gives a value.
        let are_opposed =
            one.matched.min(other.matched) > 1 && answer(&one).into_iter().zip(answer(&other)).any(is_opposed);
        Self { corner: distinct(corner), neighbours: neighbours.map(distinct), are_opposed }
    }

    /// With how many neighbours the corner shares an answer, or nothing where the neighbours give
    /// opposed ones: a case on the wrong side of one line between them would then have diverged.
    pub fn shared_with(&self) -> Option<usize> {
        let is_alike = |ours: &Answer, theirs: &Answer| {
            let fields = || ours.iter().zip(theirs);
            let tells = ours.is_empty() || fields().any(|(ours, theirs)| ours.is_some() && ours == theirs);
            tells && fields().all(|(ours, theirs)| theirs.is_none() || ours == theirs)
        };
        let shares = |neighbour: &&Vec<Answer>| {
            self.corner.iter().any(|ours| neighbour.iter().any(|theirs| is_alike(ours, theirs)))
        };
        (!self.are_opposed).then(|| self.neighbours.iter().filter(shares).count())
    }

    /// Whether each route of the corner gives just one answer, as the cases on one edge do.
    pub fn is_fixed(&self) -> bool {
        self.corner.iter().flatten().all(Option::is_some)
    }
}
