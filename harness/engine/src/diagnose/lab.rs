//! The build of the original that holds all its edits, and runs of it with some turned on.

use std::{
    path::Path,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use tracing::debug;
use yang_cobol::edits::{self, Edit, Focus, Patch, Value};
use yang_side::{Ask, Effect, Ending, Feed, Observation, Place, Runner, Side};
use yang_syntax::Tree;

use super::exhibit::{Exhibit, Outcome, Score};
use crate::{Plan, Result, sides::Editor};

/// How often the edits that cobc refuses are taken out.
const BUILDS: usize = 3;
/// An edit may take so many times the steps of the original, and so many more, before it is taken never to end.
const PATIENCE: (u64, u64) = (4, 2000);
/// The work of one exchange with the program, of one case in it, and of one difference. A step or 16 bytes is 1.
const WORK_OF: [u64; 3] = [600, 100, 60];

type Edited = (Arc<dyn Side>, Vec<Edit>);

/// The side with its edits, if it has any and they can be built.
pub(super) fn build(editor: &Editor, trees: &[Tree], root: &Path, mut focus: Focus) -> Result<Option<Edited>> {
    static REFUSAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^([^:\n]+):(\d+)(?::\d+)?: (warning)?").expect("the pattern is valid"));
    for _ in 0..BUILDS {
        let (edits, texts) = edits::write(trees, root, &focus);
        if edits.is_empty() {
            break;
        }
        texts.iter().for_each(|text| tracing::trace!("the source with its edits:\n{}", String::from_utf8_lossy(text)));
        match yang_side::untimed(|| editor.build(texts)) {
            Ok(side) => return Ok(Some((side, edits))),
            Err(yang_side::Error::Unusable(message)) => {
                debug!("the edits were refused: {message}");
                let errors = REFUSAL.captures_iter(&message).filter(|it| it.get(3).is_none());
                focus
                    .refused
                    .extend(errors.filter_map(|it| Some(Place { file: it[1].to_owned(), line: it[2].parse().ok()? })));
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(None)
}

/// Edits that are made together, by their numbers, with the value of their knobs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Guess {
    pub edits: Vec<usize>,
    pub value: Option<Value>,
}

pub(super) struct Lab<'a> {
    pub plan: &'a Plan,
    pub step: usize,
    pub edits: &'a [Edit],
    runner: Box<dyn Runner + 'a>,
    /// What has been done so far. It is about a tenth of a microsecond for each unit.
    pub work: u64,
}

/// An exhibit's number, itself, and the run of it that a change is held against.
pub(super) type Standing<'e, 'p> = (usize, &'e Exhibit<'p>, Rc<Outcome>);

impl<'a> Lab<'a> {
    pub fn new(plan: &'a Plan, step: usize, runner: Box<dyn Runner + 'a>, edits: &'a [Edit]) -> Self {
        Self { plan, step, edits, runner, work: 0 }
    }

    /// What turns on all these guesses, unless two need one switch or a value does not fit.
    pub fn patches<'g>(&self, guesses: impl IntoIterator<Item = &'g Guess>) -> Option<Vec<Patch>> {
        let mut patches = Vec::new();
        for guess in guesses {
            for edit in guess.edits.iter().map(|&number| &self.edits[number]) {
                patches.extend(edit.patches.iter().cloned());
                if let Some(knob) = &edit.knob {
                    patches.push(knob.patch(guess.value.as_ref()?)?);
                }
            }
        }
        patches.sort();
        patches.dedup();
        patches.windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(patches)
    }

    /// Runs cases that the original finishes within `steps`.
    pub fn observe(&mut self, patches: &[Patch], feeds: &[Feed], steps: u64) -> Result<Vec<Observation>> {
        let ask = Ask {
            edits: edits::ask(steps.saturating_mul(PATIENCE.0).saturating_add(PATIENCE.1), patches),
            ..Ask::default()
        };
        let seen = match self.runner.run(feeds, &ask) {
            Ok(seen) => seen,
            // An edit has the program do what no run may, such as leave a file that nothing reads.
            Err(yang_side::Error::Unusable(why)) => vec![Observation::ended(Ending::NotStarted(why), 0); feeds.len()],
            Err(error) => return Err(error.into()),
        };
        let bytes = feeds
            .iter()
            .flat_map(|it| &it.inputs)
            .map(|it| it.len())
            .chain(seen.iter().flat_map(|it| it.outputs.iter().flatten().map(Vec::len)));
        self.work += WORK_OF[0]
            + seen.iter().map(|it| WORK_OF[1] + measured(it).0).sum::<u64>()
            + bytes.sum::<usize>() as u64 / 16;
        Ok(seen)
    }

    /// Runs exhibits with no edit, and keeps those on which that does as the original did.
    pub fn admit<'p>(&mut self, mut exhibits: Vec<Exhibit<'p>>) -> Result<Vec<Exhibit<'p>>> {
        let seen = self.observe(&[], &exhibits.iter().map(Exhibit::feed).collect::<Vec<_>>(), u64::MAX)?;
        let mut is_kept = Vec::new();
        for (exhibit, seen) in exhibits.iter_mut().zip(seen) {
            let steps = measured(&seen).0;
            is_kept.push(!seen.outputs.is_empty() && exhibit.take_own(self.plan, self.step, seen, steps)?);
        }
        Ok(exhibits.into_iter().zip(is_kept).filter_map(|(exhibit, is_kept)| is_kept.then_some(exhibit)).collect())
    }

    /// What becomes of each exhibit under some patches. One whose outputs stay as they were keeps its very outcome.
    pub fn outcomes(&mut self, patches: &[Patch], exhibits: &[Standing]) -> Result<Vec<Rc<Outcome>>> {
        let feeds: Vec<_> = exhibits.iter().map(|it| it.1.feed()).collect();
        let seen = self.observe(patches, &feeds, exhibits.iter().map(|it| it.1.steps).max().unwrap_or_default())?;
        let outcome = |((_, exhibit, before), seen): (&Standing, Observation)| {
            if before.is_same(&seen) {
                return Ok(before.clone());
            }
            let gaps = exhibit.gaps(self.plan, self.step, &seen)?;
            self.work += WORK_OF[2] * (1 + gaps.len() as u64)
                + seen.outputs.iter().flatten().map(Vec::len).sum::<usize>() as u64 / 16;
            Ok(Rc::new(Outcome { seen, gaps }))
        };
        exhibits.iter().zip(seen).map(outcome).collect()
    }

    /// What some patches do to the gaps. It stops once they have opened one, which most do at once.
    pub fn score(&mut self, patches: &[Patch], exhibits: &[Standing]) -> Result<Score> {
        let (mut score, mut rest, mut size) = (Score::default(), exhibits, 4);
        while !rest.is_empty() && score.opened == 0 {
            let (first, later) = rest.split_at(size.min(rest.len()));
            for ((number, _, before), after) in first.iter().zip(self.outcomes(patches, first)?) {
                if !Rc::ptr_eq(before, &after) {
                    score.add(*number, before, &after);
                }
            }
            (rest, size) = (later, size * 4);
        }
        Ok(score)
    }
}

/// The steps that a run took, and the values that it was asked to watch.
pub(super) fn measured(seen: &Observation) -> (u64, &[Vec<u8>]) {
    let measures = seen
        .effects
        .iter()
        .find_map(|it| if let Effect::Measured(steps, values) = it { Some((*steps, &values[..])) } else { None });
    measures.unwrap_or_default()
}
