//! Translates `EXEC SQL`, before any other translation. All that follows then sees plain COBOL:
//!
//! ```text
//! EXEC SQL SELECT A INTO :R.A :I FROM T END-EXEC
//! CALL 'DSNHLI' USING SQLCA 'SELECT A INTO' A OF R 'INDICATOR' I 'FROM T' END-CALL
//! ```
//!
//! The [translation for z/OS](crate::zos) gives the host variables their types.

use std::{collections::HashMap, path::PathBuf};

use yang_syntax::{Edits, Expression, Literal, Result, Source, Span, Statement, Token, Tree, Verb};

/// The program that a translated statement seems to call.
pub const ENTRY: &str = "DSNHLI";
/// What stands between a host variable and its indicator.
pub(crate) const INDICATOR: &str = "INDICATOR";

const SQLCA: &str = "01 SQLCA. 05 SQLCAID PIC X(8). 05 SQLCABC PIC S9(9) COMP-5. 05 SQLCODE PIC S9(9) COMP-5. \
    05 SQLERRM. 49 SQLERRML PIC S9(4) COMP-5. 49 SQLERRMC PIC X(70). 05 SQLERRP PIC X(8). \
    05 SQLERRD PIC S9(9) COMP-5 OCCURS 6. \
    05 SQLWARN. 10 SQLWARN0 PIC X. 10 SQLWARN1 PIC X. 10 SQLWARN2 PIC X. 10 SQLWARN3 PIC X. 10 SQLWARN4 PIC X. \
    10 SQLWARN5 PIC X. 10 SQLWARN6 PIC X. 10 SQLWARN7 PIC X. \
    05 SQLEXT. 10 SQLWARN8 PIC X. 10 SQLWARN9 PIC X. 10 SQLWARNA PIC X. 10 SQLSTATE PIC X(5).";

/// Each condition of `WHENEVER`, by its first word, with its test.
const CONDITIONS: [(&str, &str); 3] = [
    ("SQLERROR", "SQLCODE OF SQLCA < 0"),
    ("NOT", "SQLCODE OF SQLCA = 100"),
    ("SQLWARNING", "SQLWARN0 OF SQLCA = 'W' OR SQLCODE OF SQLCA > 0 AND SQLCODE OF SQLCA NOT = 100"),
];

/// The database that a side's programs use.
#[derive(Clone, Debug, Default)]
pub struct Database {
    /// The files of its DDL.
    pub files: Vec<PathBuf>,
    /// What those hold.
    pub texts: Vec<String>,
    /// Each table that is a data set, with its port.
    pub tables: Vec<(String, usize)>,
    /// The port of the faults.
    pub faults: Option<usize>,
}

impl Database {
    /// As the run-time library takes it.
    pub(crate) fn model(&self) -> impl yang_zos::Pack {
        (self.texts.clone(), (self.tables.clone(), self.faults))
    }
}

/// The first word of a statement, if it was one of SQL.
pub fn verb(statement: &Statement) -> Option<String> {
    let Literal::Text(text) = statement.expressions().nth(2).filter(|_| is_translated(statement))?.literal()? else {
        return None;
    };
    text.split([' ', '(']).next().map(str::to_uppercase)
}

/// A statement much as it was written, if it was one of SQL.
pub fn quoted(statement: &Statement, tree: &Tree) -> Option<String> {
    let part = |operand: &Expression| match operand.literal() {
        Some(Literal::Text(text)) => text.clone(),
        _ => format!(":{}", tree.source.excerpt(operand.span.clone())),
    };
    let parts = is_translated(statement).then(|| Vec::from_iter(statement.expressions().skip(2).map(part)))?;
    Some(format!("EXEC SQL {}", parts.join(" ")))
}

pub(crate) fn is_translated(statement: &Statement) -> bool {
    let name = statement.first_operand().and_then(Expression::literal);
    statement.verb == Verb::Call && matches!(name, Some(Literal::Text(name)) if name == ENTRY)
}

/// The source with calls in the place of its statements, and without its declarations.
pub fn translate(source: Source) -> Result<Source> {
    if !source.tokens.iter().any(|token| token.is("SQL")) {
        return Ok(source);
    }
    let (tree, mut edits) = (Tree::parse(source), Edits::default());
    let mut blocks = Vec::from_iter(tree.embedded.iter().filter(|it| it.language == "SQL").map(|it| it.span.clone()));
    blocks.sort_by_key(|block| block.start);
    let mut translator = Translator { tree: &tree, cursors: HashMap::new(), labels: Default::default() };
    for block in blocks {
        let program = tree.programs.iter().rfind(|it| it.head.start <= block.start);
        let is_run = program.and_then(|it| it.procedure.as_ref()).is_some_and(|it| it.header.start < block.start);
        let text = translator.block(&block).map_err(|problem| tree.place(block.start).error(problem))?;
        let has_stop = !is_run && tree.source.tokens.get(block.end).is_some_and(|it| it.is("."));
        let text = if is_run && text.is_empty() { "CONTINUE".to_owned() } else { text };
        edits.replace(block.start..block.end + usize::from(has_stop), text);
    }
    tree.source.with_edits(&edits)
}

struct Translator<'t> {
    tree: &'t Tree,
    /// What follows each cursor's name in its declaration.
    cursors: HashMap<&'t str, String>,
    /// For each of [`CONDITIONS`], where the latest `WHENEVER` goes. It holds for the text that follows it.
    labels: [Option<&'t str>; 3],
}

impl<'t> Translator<'t> {
    /// What a block becomes.
    fn block(&mut self, block: &Span) -> std::result::Result<String, String> {
        let tokens = without_comments(&self.tree.source.tokens[block.start + 2..block.end - 1]);
        let words = Vec::from_iter(tokens.iter().map(|(_, token)| &*token.text));
        let text = match words[..] {
            // An SQLDA is for dynamic SQL, whose statements are refused.
            [] | ["BEGIN" | "END", "DECLARE", "SECTION"] | ["INCLUDE", "SQLDA"] => return Ok(String::new()),
            ["INCLUDE", "SQLCA"] => return Ok(SQLCA.to_owned()),
            ["INCLUDE", name] => {
                return Err(format!("cannot find {name}, which this INCLUDE names; add its folder to `copybooks`"));
            }
            ["DECLARE", name, ..] if words.iter().take(6).any(|&word| word == "CURSOR") => {
                self.cursors.insert(name, self.joined(&tokens[2..], false));
                return Ok(String::new());
            }
            // The DDL says what a table is.
            ["DECLARE", name, ..] if name != "GLOBAL" && words.contains(&"TABLE") => return Ok(String::new()),
            ["WHENEVER", condition, .., last] => {
                let condition =
                    CONDITIONS.iter().position(|it| it.0 == condition).ok_or("this WHENEVER cannot be read")?;
                self.labels[condition] = Some(last).filter(|&it| it != "CONTINUE");
                return Ok(String::new());
            }
            ["OPEN", name] => {
                let declared = self.cursors.get(name).ok_or_else(|| format!("no cursor {name} is declared above"))?;
                format!("{} {declared}", self.joined(&tokens, true))
            }
            [verb, ..] => self.joined(&tokens, ["FETCH", "CLOSE"].contains(&verb)),
        };
        let jumps = CONDITIONS.iter().zip(self.labels);
        let jumps = jumps.filter_map(|((_, test), label)| Some(format!(" IF {test} GO TO {} END-IF", label?)));
        Ok(format!("CALL '{ENTRY}' USING SQLCA{} END-CALL{}", operands(&text), String::from_iter(jumps)))
    }

    /// The text of some tokens. A cursor is its program's own, so its name takes in that of the source.
    fn joined(&self, tokens: &[(&str, &Token)], names_cursor: bool) -> String {
        let owner = self.tree.entry_names().next().unwrap_or_default();
        let text = |(at, (gap, token)): (usize, &(&str, &Token))| {
            let before = |back: usize, word| at.checked_sub(back).is_some_and(|it| tokens[it].1.is(word));
            let is_place = (names_cursor && !before(1, ":")) || (before(2, "CURRENT") && before(1, "OF"));
            match is_place && self.cursors.contains_key(&*token.text) {
                true => format!("{gap}\"{} of {owner}\"", token.text),
                false => format!("{gap}{}", String::from_utf8_lossy(&token.spelling)),
            }
        };
        tokens.iter().enumerate().map(text).collect()
    }
}

/// The tokens that follow no `--` on their line, each with what parts it from the one before.
fn without_comments(tokens: &[Token]) -> Vec<(&'static str, &Token)> {
    let (mut kept, mut has_comma) = (Vec::new(), false);
    for line in tokens.chunk_by(|one, other| one.place.line == other.place.line) {
        let begins_comment = |at: usize| {
            let next = line.get(at + 1).filter(|next| line[at].is("-") && next.parting().is_empty());
            line[at].spelling.starts_with(b"--") || next.is_some_and(|next| next.spelling.starts_with(b"-"))
        };
        let end = (0..line.len()).find(|&at| begins_comment(at)).unwrap_or(line.len());
        for token in &line[..end] {
            kept.push((if std::mem::take(&mut has_comma) { ", " } else { token.parting() }, token));
        }
        has_comma |= line.get(end).is_some_and(|first| first.parting().starts_with(','));
    }
    kept
}

/// A statement as literals, with its host variables between them.
fn operands(text: &str) -> String {
    let is_of_name = |letter: char| letter.is_alphanumeric() || "-_#@$.".contains(letter);
    let literal = |text: &str| format!(" '{}'", text.trim().replace('\'', "''"));
    let (mut all, mut start, mut quote) = (String::new(), 0, None);
    for (at, letter) in text.char_indices() {
        match (letter, quote) {
            ('\'' | '"', None) => quote = Some(letter),
            (':', None) => {
                let rest = text[at + 1..].trim_start();
                let name = rest[..rest.find(|it| !is_of_name(it)).unwrap_or(rest.len())].trim_end_matches('-');
                let between = text[start..at].trim();
                let is_indicator = between.is_empty() || between.eq_ignore_ascii_case(INDICATOR);
                all += &literal(if is_indicator { INDICATOR } else { between });
                all += &format!(" {}", Vec::from_iter(name.rsplit('.')).join(" OF "));
                start = text.len() - rest.len() + name.len();
            }
            _ => quote = quote.filter(|&it| it != letter),
        }
    }
    if text[start..].trim().is_empty() { all } else { all + &literal(&text[start..]) }
}
