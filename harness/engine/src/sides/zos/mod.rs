//! A COBOL side that is built for z/OS, and the runs that show what its answers depend on.
//!
//! Each case is run under both readings of all that is in doubt. A side with no `platform` is GnuCOBOL's, and each
//! case is run for z/OS too. Where answers differ, further runs change one thing at a time to find which. What they
//! find goes to the judge as an [`Effect::Otherwise`], so a recording holds it too.

mod bridge;

use std::{borrow::Cow, sync::Arc};

use yang_cobol::Cobol;
use yang_side::{
    Ask, Effect, Ending, Error, Feed, Observation, OtherAnswer, Place, Result, Runner, Side, Toward, Way, wire::Reader,
};
use yang_zos::{Choice, Pack, Page, Reading, Rule};

pub(super) use self::bridge::{Bridge, as_on_zos};
use super::Layer;

/// The most choices of one case that are tried one by one.
const MOST_TRIED: usize = 16;
/// The rules that no run can turn over, in the order in which they are suspected.
const BUILT_IN: [Rule; 11] = [
    Rule::LongRecord,
    Rule::DuplicateKey,
    Rule::ReadInto,
    Rule::Sliding,
    Rule::Bytes,
    Rule::Layout,
    Rule::Collation,
    Rule::Advancing,
    Rule::Signs,
    Rule::Display,
    Rule::PerformExit,
];

/// What a side is to z/OS's answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It is a replacement, and gives it.
    Gives,
    /// It is the original, and gives it with all that is in doubt about it.
    Doubts,
    /// It is the original under GnuCOBOL, and is checked against it.
    Checks,
}

pub(super) struct OnZos {
    cobol: Arc<Cobol>,
    purpose: Purpose,
    page: Page,
    bridges: Vec<Bridge>,
    /// The place and the verb of each recipe.
    recipes: Vec<(Place, String)>,
}

/// Stands in front of an original with no `platform` whose z/OS answer cannot be had, for this reason.
pub(super) struct Unchecked(pub String);

impl OnZos {
    pub fn new(cobol: Arc<Cobol>, purpose: Purpose, bridges: Vec<Bridge>) -> Self {
        let recipes = cobol.recipes().map(|(at, verb)| (at.clone(), verb.to_owned())).collect();
        Self { page: cobol.page(), cobol, purpose, bridges, recipes }
    }

    fn is_same(&self, one: &Observation, other: &Observation) -> bool {
        let same = |(port, bridge): (usize, &Bridge)| match (&one.outputs[port], &other.outputs[port]) {
            (Some(one), Some(other)) => bridge.is_same(one, other),
            (one, other) => one == other,
        };
        one.ending == other.ending && self.bridges.iter().enumerate().all(same)
    }

    /// An answer that turns on a choice, or else on the first use of `rule`.
    fn answer(&self, seen: Observation, rule: Option<Rule>, choice: Option<&Choice>, is_shown: bool) -> OtherAnswer {
        let first_use = rule.filter(|&rule| rule != Rule::NeverSet).and_then(|rule| self.cobol.first_use(rule));
        let at = choice.map(|choice| self.recipes[choice.recipe as usize].clone());
        OtherAnswer {
            is_of_platform: false,
            rule: rule.map(|rule| rule.name().to_owned()),
            at: at.or(first_use.map(|at| (at.clone(), String::new()))),
            is_shown,
            values: choice.map(|choice| choice.values.clone()),
            ending: seen.ending,
            outputs: seen.outputs,
        }
    }
}

impl Layer for OnZos {
    fn runner<'a>(&'a self, side: &'a dyn Side, way: Way) -> Result<Box<dyn Runner + 'a>> {
        let gnucobol = (self.purpose == Purpose::Checks).then(|| side.runner(way)).transpose()?;
        Ok(Box::new(ZosRunner { side: self, zos: self.cobol.runner(way)?, gnucobol }))
    }
}

impl Layer for Unchecked {
    fn runner<'a>(&'a self, side: &'a dyn Side, way: Way) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(UncheckedRunner(side.runner(way)?, &self.0)))
    }
}

struct UncheckedRunner<'a>(Box<dyn Runner + 'a>, &'a str);

impl Runner for UncheckedRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        let mut seen = self.0.run(feeds, ask)?;
        seen.iter_mut().for_each(|seen| seen.effects.push(Effect::Unchecked(self.1.to_owned())));
        Ok(seen)
    }
}

struct ZosRunner<'a> {
    side: &'a OnZos,
    zos: Box<dyn Runner + 'a>,
    gnucobol: Option<Box<dyn Runner + 'a>>,
}

/// One run of a case for z/OS, with the choices that it made.
struct Seen(Observation, Vec<Choice>);

impl Seen {
    fn doubts(&self) -> impl Iterator<Item = &Choice> {
        self.1.iter().filter(|choice| choice.rule.is_in_doubt())
    }
}

/// Whether a run went on until the program itself ended it.
fn is_whole(seen: &Observation) -> bool {
    !matches!(
        seen.ending,
        Ending::Timeout | Ending::OutputCap | Ending::NotStarted(_) | Ending::Unknown(_) | Ending::NoAnswer(_)
    )
}

fn only(choice: &Choice, tells_differences: bool) -> Reading {
    Reading { only: Some((choice.rule, vec![choice.recipe])), tells_differences, doubts_all: false }
}

impl Runner for ZosRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        let is_experiment = ask.again || ask.nudge.is_some() || !ask.turn.is_empty();
        let first = match &mut self.gnucobol {
            Some(gnucobol) if is_experiment => return gnucobol.run(feeds, ask),
            gnucobol => gnucobol.as_mut().map(|gnucobol| gnucobol.run(feeds, ask)).transpose()?,
        };
        // Data that the cases share is brought in once, and stays shared.
        let (mut brought, mut sources) = (Vec::<Cow<[u8]>>::new(), Vec::<usize>::new());
        let ports = self.side.bridges.len();
        for (case, feed) in feeds.iter().enumerate() {
            for (port, (&bytes, bridge)) in feed.inputs.iter().zip(&self.side.bridges).enumerate() {
                if case > 0 && std::ptr::eq(bytes, feeds[case - 1].inputs[port]) {
                    sources.push(sources[sources.len() - ports]);
                } else {
                    sources.push(brought.len());
                    brought.push(
                        bridge
                            .bring_in(bytes, &self.side.page)
                            .map_err(|error| Error::Unusable(format!("{}: {error}", feed.name)))?,
                    );
                }
            }
        }
        let feed = |(case, feed): (usize, &Feed<'_>)| -> Vec<&[u8]> {
            sources[case * ports..][..ports]
                .iter()
                .map(|&source| &*brought[source])
                .chain(feeds[case].inputs[ports.min(feed.inputs.len())..].iter().copied())
                .collect()
        };
        let feeds: Vec<_> = feeds.iter().enumerate().map(|it| Feed { name: it.1.name, inputs: feed(it) }).collect();
        match first {
            Some(first) => self.check(&feeds, first),
            None => self.give(&feeds, ask, self.side.purpose == Purpose::Doubts && !is_experiment),
        }
    }
}

impl ZosRunner<'_> {
    fn observe(&mut self, feeds: &[Feed], ask: &Ask, reading: &Reading) -> Result<Vec<Seen>> {
        let mut ask = ask.clone();
        reading.pack(&mut ask.reading);
        let OnZos { bridges, page, .. } = self.side;
        let read = |mut seen: Observation| {
            let outputs = seen.outputs.iter_mut().zip(bridges);
            outputs.for_each(|(output, bridge)| output.iter_mut().for_each(|bytes| bridge.take_out(bytes, page)));
            let choices =
                seen.effects.extract_if(.., |effect| matches!(effect, Effect::Chose(_))).filter_map(|effect| {
                    match effect {
                        Effect::Chose(bytes) => Choice::unpack(&mut Reader(&bytes)),
                        _ => None,
                    }
                });
            let choices = choices.collect();
            Seen(seen, choices)
        };
        Ok(if feeds.is_empty() { Vec::new() } else { self.zos.run(feeds, &ask)?.into_iter().map(read).collect() })
    }

    fn observe_one(&mut self, feed: &Feed, reading: &Reading) -> Result<Observation> {
        Ok(self.observe(std::slice::from_ref(feed), &Ask::default(), reading)?.remove(0).0)
    }

    fn observe_doubts(&mut self, feeds: &[Feed], cases: &[usize]) -> Result<Vec<Seen>> {
        let feeds: Vec<_> = cases.iter().map(|&case| feeds[case].clone()).collect();
        self.observe(
            &feeds,
            &Ask { is_blind: true, ..Ask::default() },
            &Reading { doubts_all: true, ..Reading::default() },
        )
    }

    /// Gives z/OS's answers.
    fn give(&mut self, feeds: &[Feed], ask: &Ask, with_doubts: bool) -> Result<Vec<Observation>> {
        let exact = ask.nudge.as_ref().and_then(|nudge| match nudge.toward {
            Toward::Exact => Some(
                (0..)
                    .zip(&self.side.recipes)
                    .filter(|(_, (at, _))| *at == nudge.at)
                    .map(|(recipe, _)| recipe)
                    .collect(),
            ),
            Toward::AllExact => Some(Vec::new()),
            Toward::Nearest | Toward::Zero => None,
        });
        let mut firsts = self.observe(
            feeds,
            ask,
            &Reading { only: exact.map(|it| (Rule::Intermediate, it)), ..Reading::default() },
        )?;
        let has_unset = self.side.cobol.first_use(Rule::NeverSet).is_some();
        let is_due = |first: &Seen| with_doubts && is_whole(&first.0) && (has_unset || first.doubts().next().is_some());
        let due: Vec<_> = (0..firsts.len()).filter(|&case| is_due(&firsts[case])).collect();
        for (&case, other) in due.iter().zip(self.observe_doubts(feeds, &due)?) {
            let effects = self.doubts(&feeds[case], &firsts[case], other.0)?;
            firsts[case].0.effects.extend(effects);
        }
        Ok(firsts.into_iter().map(|first| first.0).collect())
    }

    /// What a case's `first` answer depends on that is in doubt. `other` took the other reading of all of that.
    fn doubts(&mut self, feed: &Feed, first: &Seen, other: Observation) -> Result<Vec<Effect>> {
        let (side, mut answers) = (self.side, Vec::new());
        let wild =
            first.doubts().filter(|it| it.rule == Rule::ControlBlock && matches!(first.0.ending, Ending::Signal(_)));
        if let Some(choice) = wild.last() {
            answers.push(side.answer(other, Some(choice.rule), Some(choice), false));
        } else if !side.is_same(&first.0, &other) {
            let choices: Vec<_> = first.doubts().filter(|it| it.rule != Rule::ControlBlock).take(MOST_TRIED).collect();
            for choice in choices.iter().copied().map(Some).chain((!choices.is_empty()).then_some(None)) {
                let never_set = || Reading { only: Some((Rule::NeverSet, Vec::new())), ..Reading::default() };
                let seen = self.observe_one(feed, &choice.map_or_else(never_set, |choice| only(choice, false)))?;
                if !side.is_same(&first.0, &seen) {
                    answers.push(side.answer(seen, Some(choice.map_or(Rule::NeverSet, |it| it.rule)), choice, true));
                }
            }
            // Some outputs may change only when several readings do.
            let rule = choices.first().map_or(Rule::NeverSet, |choice| choice.rule);
            answers.push(side.answer(other, Some(rule), choices.first().copied(), choices.is_empty()));
        }
        Ok(answers.into_iter().map(|answer| Effect::Otherwise(answer.into())).collect())
    }

    /// Holds GnuCOBOL's answers against z/OS's. One run settles most cases: if the other reading of all that is in
    /// doubt gives the same, and nothing but storage was in doubt, then so does the usual reading.
    fn check(&mut self, feeds: &[Feed], mut firsts: Vec<Observation>) -> Result<Vec<Observation>> {
        let side = self.side;
        let due: Vec<_> = (0..firsts.len()).filter(|&case| is_whole(&firsts[case])).collect();
        let others = due.iter().copied().zip(self.observe_doubts(feeds, &due)?);
        let open: Vec<_> =
            others.filter(|(case, other)| !side.is_same(&firsts[*case], &other.0) || !other.1.is_empty()).collect();
        let open_feeds: Vec<_> = open.iter().map(|(case, _)| feeds[*case].clone()).collect();
        let usual =
            self.observe(&open_feeds, &Ask::default(), &Reading { tells_differences: true, ..Reading::default() })?;
        for ((case, other), usual) in open.into_iter().zip(usual) {
            if !side.is_same(&firsts[case], &usual.0) {
                let answer = self.difference(&feeds[case], &firsts[case], &usual)?;
                firsts[case].effects.push(Effect::Otherwise(OtherAnswer { is_of_platform: true, ..answer }.into()));
            }
            firsts[case].effects.extend(self.doubts(&feeds[case], &usual, other.0)?);
        }
        Ok(firsts)
    }

    /// z/OS's answer, with the first statement that brings it nearer to GnuCOBOL's by doing as GnuCOBOL does.
    fn difference(&mut self, feed: &Feed, gnucobol: &Observation, zos: &Seen) -> Result<OtherAnswer> {
        let side = self.side;
        let nearness = |seen: &Observation| {
            let outputs = seen.outputs.iter().flatten().zip(gnucobol.outputs.iter().flatten());
            let shared: usize =
                outputs.map(|(one, other)| one.iter().zip(other).take_while(|(a, b)| a == b).count()).sum();
            (side.is_same(seen, gnucobol), seen.ending == gnucobol.ending, shared)
        };
        // Signs are met early and seldom matter, so they come last.
        let mut choices: Vec<_> = zos.1.iter().collect();
        choices.sort_by_key(|choice| choice.rule == Rule::Signs);
        let (mut found, mut moves) = (None, None);
        for choice in choices.into_iter().take(MOST_TRIED) {
            let seen = self.observe_one(feed, &only(choice, true))?;
            moves = moves.or((!side.is_same(&seen, &zos.0)).then_some(choice));
            if nearness(&seen) > nearness(&zos.0) {
                found = Some(choice);
                break;
            }
        }
        let choice = found.or(moves.filter(|choice| choice.rule != Rule::Signs));
        let has_parm = || side.cobol.identity().rules.iter().any(|rule| rule == Rule::Parm.name());
        let rule = choice
            .map(|it| it.rule)
            .or_else(|| has_parm().then_some(Rule::Parm))
            .or(BUILT_IN.into_iter().find(|&rule| side.cobol.first_use(rule).is_some()));
        let answer = side.answer(zos.0.clone(), rule, choice, choice.is_some());
        // A choice has z/OS's value first.
        Ok(OtherAnswer { values: answer.values.clone().map(|(zos, gnucobol)| (gnucobol, zos)), ..answer })
    }
}
