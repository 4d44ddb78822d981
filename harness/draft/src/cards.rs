//! A utility's step with its control cards, which are in the job or in a member.

use std::path::Path;

use yang_jcl::{
    At, Content, Gap, Step,
    sort::{Cards, Deck, Refusal},
    utility::Utility,
};
use yang_records::Encoding;

use crate::checkout::Checkout;

/// Each deck that a utility may have: its DD name, and its key in the spec.
const DECKS: [(Deck, &str, &str); 4] = [
    (Deck::Control, "SYSIN", "cards"),
    (Deck::Symbols, "SYMNAMES", "symbols"),
    (Deck::Join1, "JNF1CNTL", "join1_cards"),
    (Deck::Join2, "JNF2CNTL", "join2_cards"),
];
/// A sort takes cards from these too, before those of `SYSIN`.
const OVERRIDES: [&str; 3] = ["DFSPARM", "SORTCNTL", "$ORTPARM"];

/// The starts of the options in a sort's PARM that concern only its messages and its memory.
const IDLE_OPTIONS: &str =
    "MSG LIST NOLIST FLAG NOFLAG SIZE CORE MAINSIZE RES ARES DYNALLOC FILSZ HIPR DSP MOSIZE BSAM";

/// A utility that is ready to be a step.
pub struct Prepared {
    /// Its name in the spec.
    pub name: &'static str,
    pub utility: Utility,
    /// For each of [`DECKS`], its cards and where each stands.
    decks: [Vec<(String, At)>; 4],
    /// Where another member might hold its cards.
    pub doubts: Vec<Gap>,
    at: At,
}

impl Prepared {
    /// Reads the cards of a step that runs the utility `name`, or says what keeps it from running. `near` is the job's file.
    pub fn read(name: &'static str, step: &Step, checkout: &Checkout, near: &Path) -> Result<Self, Gap> {
        let refuse = |at: &At, problem: String| Gap::blocking(at, format!("{} is left out: {problem}.", step.name));
        if let Some(dd) = step.dds.iter().find(|dd| dd.parts.contains(&Content::Reader)) {
            return Err(refuse(&dd.at, "it submits another job. Name that job to `yang init` after this one".into()));
        }
        if let Some(dd) = OVERRIDES.iter().find_map(|name| step.dd(name)).filter(|_| name == "SORT") {
            return Err(refuse(&dd.at, format!("cards in {} are not modelled; move them to SYSIN", dd.name)));
        }
        let (mut decks, mut doubts): ([Vec<_>; 4], _) = Default::default();
        for (deck, (_, dd, _)) in decks.iter_mut().zip(DECKS).filter(|_| name != "IEFBR14") {
            for (part, dd) in step.dd(dd).iter().flat_map(|dd| dd.parts.iter().map(move |part| (part, dd))) {
                let (text, first) = match part {
                    Content::InStream(text, first) => (text.clone(), first.clone()),
                    Content::Named(dsn) => {
                        let member =
                            checkout.cards(dsn, near, &dd.at, &mut doubts).map(|(path, text)| (text, At::new(path, 1)));
                        member.ok_or_else(|| {
                            refuse(&dd.at, format!("its cards, {dsn}, were not found; name their folder with --search"))
                        })?
                    }
                    _ => continue,
                };
                let cards = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\n', '\r']).lines();
                deck.extend(
                    cards
                        .zip(first.line..)
                        .map(|(card, line)| (card.trim_end().to_owned(), At { line, ..first.clone() })),
                );
            }
        }
        if let Some(parm) = step.parm.as_ref().filter(|_| name == "SORT") {
            add_options(&mut decks[0], parm, &step.at);
        }
        let mut prepared = Self { name, utility: Utility::Nothing, decks, doubts, at: step.at.clone() };
        let [control, symbols, join1, join2] = &prepared.decks.each_ref().map(|deck| text_of(deck));
        let parsed = Utility::parse(name, &Cards { control, symbols, join1, join2 }, Encoding::CP037);
        prepared.utility = parsed.map_err(|refusal| refuse(prepared.place(&refusal), refusal.problem.clone()))?;
        Ok(prepared)
    }

    /// One that does nothing.
    pub fn idle() -> Self {
        let (decks, doubts, at) = Default::default();
        Self { name: "IEFBR14", utility: Utility::Nothing, decks, doubts, at }
    }

    /// The card that a refusal is about, or else the step.
    pub fn place(&self, refusal: &Refusal) -> &At {
        let deck = DECKS.iter().zip(&self.decks).find(|((deck, ..), _)| *deck == refusal.deck);
        let card = deck.and_then(|(_, cards)| cards.get((refusal.line as usize).checked_sub(1)?));
        card.map_or(&self.at, |(_, at)| at)
    }

    /// The key and the text of each deck that it has.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, String)> {
        let decks = DECKS.iter().zip(&self.decks).filter(|(_, cards)| !cards.is_empty());
        decks.map(|((.., key), cards)| (*key, text_of(cards)))
    }
}

/// Puts the options of a sort's PARM in its `OPTION` statement, of which it may have only one.
fn add_options(cards: &mut Vec<(String, At)>, parm: &str, at: &At) {
    let listed = format!("({parm})");
    let mut options = yang_jcl::items(&listed);
    options.retain(|option| !IDLE_OPTIONS.split(' ').any(|start| option.starts_with(start)));
    if options.is_empty() {
        return;
    }
    let own = cards.iter().position(|(card, _)| card.trim_start().starts_with("OPTION "));
    own.inspect(|&own| cards[own].0 = cards[own].0.replacen("OPTION", "      ", 1));
    let text = format!(" OPTION {}{}", options.join(",\n  "), if own.is_some() { "," } else { "" });
    let place = own.unwrap_or(0);
    cards.splice(place..place, text.lines().map(|card| (card.to_owned(), at.clone())));
}

fn text_of(cards: &[(String, At)]) -> String {
    cards.iter().flat_map(|(card, _)| [card, "\n"]).collect()
}
