//! Shrinking an input: records are dropped, then fields are simplified.
//!
//! Only a strictly simpler input that still meets the goal is taken: one with fewer records, or whose
//! first changed field is nearer to zero or to blank. So shrinking ends, and whenever it is stopped, what it holds
//! meets the goal.

use std::time::Instant;

use foldhash::HashSet;

use super::{
    crew::Scout,
    outcome::{Outcome, digest},
    space::{Allowed, Cell, Datum, Input, Interval, digits_of},
};
use crate::Result;

/// The most inputs that are tried in shrinking one. One on which a side hangs counts as many.
const ATTEMPTS: u32 = 20_000;
const HANG: u32 = 1000;
/// How many of the smallest values of a number are tried one by one, where the sides are quick or not.
const SCANNED: [i128; 2] = [3, 128];

/// The most numbers that are traded against each other.
const TRADED: usize = 4;

/// Tells whether an input still shows what is being shrunk.
pub(super) type Goal<'a> = &'a dyn Fn(&Outcome) -> bool;

pub(super) struct Shrinker<'a, 'p> {
    pub scout: Scout<'a, 'p>,
    pub goal: Goal<'a>,
    pub best: Input,
    /// What the best input showed, once a simpler one has been taken.
    pub shown: Option<Outcome>,
    /// Whether it ran out of attempts or of time, or was interrupted.
    pub is_cut_short: bool,
    left: u32,
    deadline: Option<Instant>,
    is_quick: bool,
    rejected: HashSet<u64>,
    /// How many simpler inputs it has taken.
    taken: u32,
}

impl<'a, 'p> Shrinker<'a, 'p> {
    /// `start` must meet the goal.
    pub fn new(
        scout: Scout<'a, 'p>,
        goal: Goal<'a>,
        start: Input,
        deadline: Option<Instant>,
    ) -> Self {
        let is_quick = super::search::is_quick(scout.space.plan);
        Self {
            scout,
            goal,
            best: start,
            shown: None,
            is_cut_short: false,
            left: ATTEMPTS,
            deadline,
            is_quick,
            rejected: HashSet::default(),
            taken: 0,
        }
    }

    /// Shrinks as far as it can. `leg` is the driving record that is likely to matter, or else 0.
    pub fn shrink(&mut self, leg: u32) -> Result<()> {
        let (space, leg) = (self.scout.space, leg as usize);
        let driver = space.driver(&self.best);
        // After a control break, a record is written during the next one's leg.
        for kept in [1, 2]
            .into_iter()
            .filter(|&kept| kept <= leg && space.moulds[driver].is_batch)
        {
            if self.best.records(driver).len() >= leg.max(kept + 1) {
                self.offer(Some(
                    self.best
                        .keeping(driver, |index| (leg - kept..leg).contains(&index)),
                ))?;
            }
        }
        loop {
            let taken = self.taken;
            self.drop_records()?;
            self.clear_cells(|_| true)?;
            for cell in space.cells(&self.best) {
                self.simplify(cell)?;
            }
            if self.taken == taken && !self.trade()? {
                return Ok(());
            }
        }
    }

    /// Lowers one number at the cost of a later one. A sum or a product then shrinks to one point of
    /// its edge, wherever it started from.
    fn trade(&mut self) -> Result<bool> {
        let space = self.scout.space;
        let number = |cell: Cell| match (
            &space.domain(&self.best, cell)?.allowed,
            space.get(&self.best, cell)?,
        ) {
            (&Allowed::Numbers(interval), Datum::Units(now)) => {
                (now != interval.nearest(0)).then_some((cell, interval, now))
            }
            _ => None,
        };
        let numbers: Vec<_> = space
            .cells(&self.best)
            .into_iter()
            .filter_map(number)
            .take(TRADED)
            .collect();
        for (index, &(cell, interval, now)) in numbers.iter().enumerate() {
            let lower = now - (now - interval.nearest(0)).signum() * interval.step;
            for &(later, range, held) in &numbers[index + 1..] {
                let lowered = space.with(&self.best, cell, &Datum::Units(lower));
                let furthest = Datum::Units(if held < 0 { range.least } else { range.most });
                if self.offer(lowered.and_then(|lowered| space.with(&lowered, later, &furthest)))? {
                    return self.lower(cell, interval, lower).map(|()| true);
                }
            }
        }
        Ok(false)
    }

    /// Makes an input easier to read and leaves its numbers, which give a saved case its force.
    pub fn tidy(&mut self) -> Result<()> {
        self.drop_records()?;
        self.clear_cells(|allowed| matches!(allowed, Allowed::Text(_)))
    }

    /// What an input shows, unless it is time to stop.
    pub fn outcome(&mut self, input: &Input) -> Result<Option<Outcome>> {
        self.is_cut_short |= self.left == 0
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
            || yang_side::check_interrupt().is_err();
        if self.is_cut_short {
            return Ok(None);
        }
        let outcome = self.scout.outcome(input).or_else(|error| {
            if error.is_interrupt() {
                Ok(None)
            } else {
                Err(error)
            }
        })?;
        self.left =
            self.left
                .saturating_sub(if outcome.as_ref().is_some_and(|outcome| outcome.hung) {
                    HANG
                } else {
                    1
                });
        Ok(outcome)
    }

    /// Takes a simpler input if it meets the goal.
    fn offer(&mut self, simpler: Option<Input>) -> Result<bool> {
        let Some(simpler) =
            simpler.filter(|simpler| !self.is_cut_short && self.rejected.insert(digest(simpler)))
        else {
            return Ok(false);
        };
        let Some(shown) = self.outcome(&simpler)?.filter(self.goal) else {
            return Ok(false);
        };
        (self.best, self.shown, self.taken) = (simpler, Some(shown), self.taken + 1);
        Ok(true)
    }

    fn offer_value(&mut self, cell: Cell, datum: Datum) -> Result<bool> {
        self.offer(self.scout.space.with(&self.best, cell, &datum))
    }

    /// Drops halves of each file, then quarters, and so on. What a dropped driving record referred
    /// to can go too, so the driving file is first.
    fn drop_records(&mut self) -> Result<()> {
        let space = self.scout.space;
        let driver = space.driver(&self.best);
        let others = space.varied.iter().copied().filter(|&data| data != driver);
        for data in [driver]
            .into_iter()
            .chain(others)
            .filter(|&data| space.moulds[data].is_batch)
        {
            for size in halves(self.best.records(data).len()) {
                let mut start = 0;
                while start < self.best.records(data).len() && !self.is_cut_short {
                    if !self
                        .offer(Some(self.best.keeping(data, |index| {
                            !(start..start + size).contains(&index)
                        })))?
                    {
                        start += size;
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives cells their simplest values: all at once, then by halves, and so on.
    fn clear_cells(&mut self, is_due: impl Fn(&Allowed) -> bool) -> Result<()> {
        let space = self.scout.space;
        let unclear = |input: &Input, cell: Cell| {
            let domain = space
                .domain(input, cell)
                .filter(|domain| is_due(&domain.allowed))?;
            Some(domain.simplest())
                .filter(|simplest| space.get(input, cell).is_some_and(|held| held != *simplest))
        };
        let cells: Vec<_> = space
            .cells(&self.best)
            .into_iter()
            .filter(|&cell| unclear(&self.best, cell).is_some())
            .collect();
        for chunk in halves(cells.len()).flat_map(|size| cells.chunks(size)) {
            if self.is_cut_short {
                break;
            }
            let mut cleared = self.best.clone();
            for &cell in chunk {
                unclear(&cleared, cell)
                    .inspect(|simplest| _ = space.put(&mut cleared, cell, simplest));
            }
            self.offer(space.is_fit(&self.best, &cleared).then_some(cleared))?;
        }
        Ok(())
    }

    fn simplify(&mut self, cell: Cell) -> Result<()> {
        let space = self.scout.space;
        let Some((domain, held)) = space
            .domain(&self.best, cell)
            .zip(space.get(&self.best, cell))
            .filter(|_| !self.is_cut_short)
        else {
            return Ok(());
        };
        match (&domain.allowed, domain.interval(), held) {
            (Allowed::Listed(values), _, held) => {
                for value in values.iter().take_while(|value| **value != held) {
                    if self.offer_value(cell, value.clone())? {
                        break;
                    }
                }
                Ok(())
            }
            (_, Some(interval), Datum::Units(units)) => self.lower(cell, interval, units),
            (Allowed::Text(_), _, Datum::Text(text)) => self.shorten(cell, text.chars().collect()),
            _ => Ok(()),
        }
    }

    /// Brings a number as near to zero as it can go.
    fn lower(&mut self, cell: Cell, interval: Interval, mut now: i128) -> Result<()> {
        if now < 0 && self.offer_value(cell, Datum::Units(-now))? {
            now = -now;
        }
        let home = interval.nearest(0);
        let (sign, step) = ((now - home).signum(), (now - home).signum() * interval.step);
        let is_nearer = |units: i128, than: i128| {
            (units - home) * sign >= 0 && (than - units) * sign > 0 && interval.holds(units)
        };
        // A fault need not hold of all that lies beyond some number, so guesses come before halving:
        // the least values, the powers of ten, and the number's own last or first digits.
        let powers = || (0..digits_of(now)).map(|power| 10_i128.pow(power));
        let least = (0..=SCANNED[usize::from(self.is_quick)]).map(|steps| home + steps * step);
        let mut guesses: Vec<_> = least.chain(powers().map(|power| power * sign)).collect();
        let parts = powers().flat_map(|power| [now % power, now - now % power]);
        guesses.extend(parts.filter(|_| self.is_quick));
        guesses.retain(|&guess| is_nearer(guess, now));
        guesses.sort_by_key(|guess| guess * sign);
        let mut failed = home;
        for guess in guesses {
            if self.offer_value(cell, Datum::Units(guess))? {
                now = guess;
                break;
            }
            failed = guess;
        }
        let mut next = now - step;
        while is_nearer(next, now) && is_nearer(failed, next) {
            match self.offer_value(cell, Datum::Units(next))? {
                true => now = next,
                false => failed = next,
            }
            next = failed + (now - failed) / step / 2 * step;
        }
        Ok(())
    }

    /// Cuts text down, and then makes each character a zero, or else an A.
    fn shorten(&mut self, cell: Cell, mut text: Vec<char>) -> Result<()> {
        let datum = |text: &[char]| Datum::Text(text.iter().collect());
        for size in halves(text.len()) {
            let mut end = text.len();
            while end >= size {
                let shorter = [&text[..end - size], &text[end..]].concat();
                if self.offer_value(cell, datum(&shorter))? {
                    text = shorter;
                }
                end -= size;
            }
        }
        for at in 0..text.len() {
            let held = text[at];
            for plain in ['0', 'A', 'a']
                .into_iter()
                .take_while(|&plain| plain != held && held != ' ')
            {
                let mut plainer = text.clone();
                plainer[at] = plain;
                if self.offer_value(cell, datum(&plainer))? {
                    text = plainer;
                    break;
                }
            }
        }
        Ok(())
    }
}

/// `count`, then half of that, and so on down to one.
fn halves(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count).filter(|&count| count > 0), |&size| {
        (size > 1).then(|| size.div_ceil(2))
    })
}
