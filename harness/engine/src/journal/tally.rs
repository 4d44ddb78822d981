//! What is counted over all cases of a step. Two tallies merge to the same whole in any order.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use yang_compare::Pair;
use yang_records::Number;
use yang_side::{Legs, Place, Point, PointId, Route};

/// Whether something has always had one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Constancy {
    #[default]
    Unseen,
    /// Always the value with this digest.
    One(u64),
    Many,
}

impl Constancy {
    pub fn merge(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::Unseen, any) | (any, Self::Unseen) => any,
            (one, other) if one == other => one,
            _ => Self::Many,
        };
    }
}

/// What all cases of one step showed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StepTally {
    /// How many cases went through it.
    pub cases: u64,
    /// Whether the sides were compared on any of them.
    pub compared: bool,
    pub visited: Pair<BTreeSet<PointId>>,
    pub lossy: Pair<BTreeSet<Place>>,
    /// The marks among the visited points.
    pub marks: Pair<BTreeMap<PointId, Point>>,
    /// Whether the original printed anything outside its data sets.
    pub printed: bool,
    /// Whether some batch case could be cut into records on the original only.
    pub uncut: bool,
    pub pairings: Vec<Pairing>,
    pub legs: LegTally,
    /// By port. An input's stays empty.
    pub outputs: Vec<OutputTally>,
    /// For each charted input field, the values on which the sides matched.
    pub matched: Vec<Bins>,
    /// By data set and field, both sides' sums.
    pub totals: BTreeMap<(String, String), Pair<Number>>,
    /// By postcondition, the cases on which the original breaks it.
    pub gaps: BTreeMap<String, Vec<u32>>,
}

/// Where the original went in batch cases.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LegTally {
    /// The driving ports.
    pub drivers: BTreeSet<usize>,
    /// The points that it passed before the first record or after the last.
    pub at_an_end: BTreeSet<PointId>,
    /// Those that it passed for some record, and for one on which the sides matched.
    pub for_a_record: BTreeSet<PointId>,
    pub agreed: BTreeSet<PointId>,
}

impl LegTally {
    /// Adds a case, whose outputs differ in the legs that `diverge`.
    pub fn add(&mut self, legs: &Legs, diverge: Option<HashSet<u32>>) {
        let mut kinds = vec![[false; 3]; legs.routes.len()];
        for (leg, &route) in (0..).zip(&legs.taken) {
            let is_agreed = leg != 0 && diverge.as_ref().is_some_and(|legs| !legs.contains(&leg));
            kinds[route as usize].iter_mut().zip([leg == 0, leg != 0, is_agreed]).for_each(|(was, is)| *was |= is);
        }
        for (route, kinds) in legs.routes.iter().zip(kinds) {
            let sets = [&mut self.at_an_end, &mut self.for_a_record, &mut self.agreed].into_iter().zip(kinds);
            sets.filter(|(_, is_such)| *is_such).for_each(|(points, _)| points.extend(route));
        }
        self.drivers.extend(legs.driver);
    }

    fn merge(&mut self, other: Self) {
        self.drivers.extend(other.drivers);
        self.at_an_end.extend(other.at_an_end);
        self.for_a_record.extend(other.for_a_record);
        self.agreed.extend(other.agreed);
    }
}

/// A route of the original and a route of the replacement that went together.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pairing {
    pub routes: Pair<Route>,
    /// On how many cases or records the outputs matched.
    pub matched: u64,
    /// The cases and legs that matched, and that no other audit has taken.
    pub members: Vec<(u32, u32)>,
    /// Those that did not match.
    pub diverging: Vec<(u32, u32)>,
}

/// What the original wrote to one output.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OutputTally {
    pub records: u64,
    pub whole: Constancy,
    /// Whether an updated file ever ended other than it began.
    pub changed: bool,
    pub cells: Vec<CellTally>,
}

/// What the original wrote to one field, or to one word of its lines.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CellTally {
    pub constancy: Constancy,
    /// The input cells, by port and number, that it has always been a copy of. Absent until it is seen.
    pub echoes: Option<Vec<(u32, u32)>>,
}

impl CellTally {
    pub fn is_echo(&self) -> bool {
        self.echoes.as_ref().is_some_and(|echoes| !echoes.is_empty())
    }
}

/// The least and the greatest value met in each [bin](bin_of).
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bins(pub BTreeMap<i32, (i128, i128)>);

/// A bin for each sign, count of digits and leading digit. Bins rise with their values.
pub(crate) fn bin_of(units: i128) -> i32 {
    let Some(places) = units.unsigned_abs().checked_ilog10() else {
        return 0;
    };
    let leading = units.unsigned_abs() / 10u128.pow(places);
    (places as i32 * 10 + leading as i32) * units.signum() as i32
}

impl Bins {
    pub fn add(&mut self, units: i128) {
        let bin = self.0.entry(bin_of(units)).or_insert((units, units));
        *bin = (bin.0.min(units), bin.1.max(units));
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.values().flat_map(|&(least, greatest)| [least, greatest]).for_each(|units| self.add(units));
    }
}

impl StepTally {
    /// Adds all but the pairings and the gaps, whose members mean something only within a batch.
    pub fn merge(&mut self, other: Self) {
        self.cases += other.cases;
        self.legs.merge(other.legs);
        self.compared |= other.compared;
        self.printed |= other.printed;
        self.uncut |= other.uncut;
        self.visited.iter_mut().zip(other.visited).for_each(|(ours, theirs)| ours.extend(theirs));
        self.lossy.iter_mut().zip(other.lossy).for_each(|(ours, theirs)| ours.extend(theirs));
        self.marks.iter_mut().zip(other.marks).for_each(|(ours, theirs)| ours.extend(theirs));
        merge_each(&mut self.matched, other.matched, |ours, theirs| ours.merge(&theirs));
        merge_each(&mut self.outputs, other.outputs, |ours, theirs| {
            ours.records += theirs.records;
            ours.whole.merge(theirs.whole);
            ours.changed |= theirs.changed;
            merge_each(&mut ours.cells, theirs.cells, |ours, theirs| {
                ours.constancy.merge(theirs.constancy);
                match (&mut ours.echoes, theirs.echoes) {
                    (Some(ours), Some(theirs)) => ours.retain(|cell| theirs.contains(cell)),
                    (Some(_), None) => {}
                    (unseen, theirs) => *unseen = theirs,
                }
            });
        });
        other.totals.into_iter().for_each(|(field, sums)| self.add_total(field, sums));
    }

    pub fn add_total(&mut self, field: (String, String), sums: Pair<Number>) {
        self.totals.entry(field).or_default().iter_mut().zip(sums).for_each(|(ours, theirs)| *ours = &*ours + &theirs);
    }
}

fn merge_each<T: Default>(ours: &mut Vec<T>, theirs: Vec<T>, merge: impl Fn(&mut T, T)) {
    ours.resize_with(ours.len().max(theirs.len()), T::default);
    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| merge(ours, theirs));
}
