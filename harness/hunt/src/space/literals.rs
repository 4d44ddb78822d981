//! The constants that stand in the two sides' sources.

use std::collections::{BTreeSet, HashMap};

use yang_engine::Plan;
use yang_records::{
    Number,
    items::Literal,
    source::{Token, TokenKind},
};

use crate::sources::sources;

/// How many tokens after a name a literal may stand, and still be taken to concern it.
const NEAR: usize = 8;
const LONGEST_TEXT: usize = 40;
/// A larger file is no source that a person wrote.
const LARGEST_SOURCE: u64 = 1 << 20;

/// The constants of both sides.
#[derive(Default)]
pub(crate) struct Literals {
    pub numbers: Vec<Number>,
    pub texts: Vec<String>,
    /// The sizes of the COBOL sides' tables.
    pub table_sizes: Vec<usize>,
    /// By a COBOL name, those that follow it closely.
    near: HashMap<String, Vec<Literal>>,
}

impl Literals {
    /// Reads every source that can be read. One that cannot merely offers nothing.
    pub fn read(plan: &Plan) -> Self {
        let mut literals = Self::default();
        for (number, step) in plan.steps.iter().enumerate() {
            for (side, step_side) in step.sides() {
                if let Some(spec) = plan.file.spec.side(number, side).filter(|_| step_side.kind.can_be_edited()) {
                    sources(spec, &plan.file.root).flatten().for_each(|source| literals.learn_cobol(&source.tokens));
                    continue;
                }
                let paths =
                    step_side.program.identity().sources.into_iter().map(|source| plan.file.root.join(source.file));
                let small = paths.filter(|path| path.metadata().is_ok_and(|file| file.len() <= LARGEST_SOURCE));
                small.filter_map(|path| std::fs::read_to_string(path).ok()).for_each(|text| literals.learn_text(&text));
            }
        }
        literals.numbers = BTreeSet::from_iter(literals.numbers).into_iter().collect();
        literals.texts.retain(|text| (1..=LONGEST_TEXT).contains(&text.len()) && is_printable(text));
        literals.texts = BTreeSet::from_iter(literals.texts).into_iter().collect();
        literals
    }

    pub fn near(&self, name: &str) -> &[Literal] {
        self.near.get(name).map_or(&[], Vec::as_slice)
    }

    fn learn_cobol(&mut self, tokens: &[Token]) {
        for (at, token) in tokens.iter().enumerate() {
            let before = || tokens[..at].iter().rev();
            let is_level = before().next().is_none_or(|last| last.kind == TokenKind::Period);
            let literal = match (token.kind, token.text.replace(',', ".").parse::<Number>()) {
                (TokenKind::Text, _) => Literal::Text(token.text.clone()),
                (TokenKind::Word, Ok(number)) if !is_level => Literal::Number(number),
                _ => continue,
            };
            if before().next().is_some_and(|last| last.is("OCCURS") || last.is("TO")) {
                self.table_sizes.extend(token.text.parse::<usize>());
            }
            let sentence = before().take(NEAR).take_while(|token| token.kind != TokenKind::Period);
            let subject = before().take(NEAR * 16).take_while(|token| token.kind != TokenKind::Period);
            let is_arm = before().next().is_some_and(|last| last.is("WHEN") || last.is("THRU"));
            let subject = subject.take_while(|token| is_arm && !token.is("EVALUATE")).last();
            for name in sentence.chain(subject).filter(|token| token.kind == TokenKind::Word) {
                self.near.entry(name.text.clone()).or_default().push(literal.clone());
            }
            match literal {
                Literal::Number(number) => self.numbers.push(number),
                _ => self.texts.push(token.text.clone()),
            }
        }
    }

    /// Takes the numbers and the quoted words from source in any language.
    fn learn_text(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.len() <= LONGEST_TEXT);
        let plain = numbers.map(|word| word.replace('_', "").trim_end_matches(['L', 'l', 'm', 'M', '.']).to_owned());
        for (units, scale) in plain.filter_map(|word| yang_records::parse_scaled(word.as_bytes())) {
            // A rewrite often counts in cents.
            self.numbers.push(Number::new(units, scale));
            self.numbers.extend((scale == 0 && units >= 1000).then(|| Number::new(units, 2)));
        }
        for (line, quote) in text.lines().flat_map(|line| [(line, '"'), (line, '\'')]) {
            self.texts.extend(line.split(quote).skip(1).step_by(2).map(str::to_owned));
        }
    }
}

pub(crate) fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
