//! The places in a COBOL program at which a fault can be planted.

use std::fmt;

use foldhash::HashMap;
use yang_records::{Number, Picture};
use yang_syntax::{
    Arithmetic, Columns, Connective, Expression, Form, Item, Phrase, Relation, Relational, Section, Span, Statement,
    Token, TokenKind, Tree, Verb,
};

/// The commands of CICS and the statements of SQL whose loss a case should notice.
const CHANGING_COMMANDS: [&str; 12] = [
    "DELETE",
    "DELETEQ",
    "INSERT",
    "LINK",
    "PUT",
    "REWRITE",
    "ROLLBACK",
    "START",
    "SYNCPOINT",
    "UPDATE",
    "WRITE",
    "WRITEQ",
];

/// One change to a program's text.
#[derive(Clone, Debug)]
pub(super) struct Site {
    /// The first token that goes, and the first after it that stays.
    pub from: Token,
    pub to: Token,
    pub text: String,
    pub columns: Columns,
    pub change: Change,
    /// The line on which its statement begins. A picture has none.
    pub line: Option<u32>,
    /// The first word of its statement or its `WHEN`.
    pub word: &'static str,
    /// How many tokens of that come before the change, or for a picture the names of its record and its item.
    pub position: String,
}

/// What a [`Site`] does.
#[derive(Clone, Debug)]
pub(super) enum Change {
    Swapped { old: String, new: String },
    Narrowed { name: String, picture: String },
    RoundedAdded,
    RoundedDropped,
    Dropped(Verb),
}

/// Words to follow "No case notices".
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Swapped { old, new } => write!(f, "`{new}` in place of `{old}`"),
            Self::Narrowed { name, picture } => write!(f, "{name} narrowed to `{picture}`"),
            Self::RoundedAdded => f.write_str("`ROUNDED` added"),
            Self::RoundedDropped => f.write_str("`ROUNDED` dropped"),
            Self::Dropped(verb) => write!(f, "the `{verb}` dropped"),
        }
    }
}

struct Finder<'a> {
    tree: &'a Tree,
    sites: Vec<Site>,
    /// The first token and the first word of the statement, or of the `WHEN`, that is being gone through.
    owner: Option<(usize, &'static str)>,
    /// The name of the record whose pictures are being gone through.
    record: &'a str,
}

/// Every site of a program. What `DISPLAY` prints is left alone unless it `is_printed` to a data set.
pub(super) fn find(tree: &Tree, is_printed: bool) -> Vec<Site> {
    let mut finder = Finder { tree, sites: Vec::new(), owner: None, record: "" };
    let last_uses: HashMap<_, _> = tree.source.tokens.iter().enumerate().map(|(at, it)| (&*it.text, at)).collect();
    let working = tree.records().filter(|it| matches!(it.section, Section::WorkingStorage | Section::LocalStorage));
    for (record, item) in working.flat_map(|record| record.walk().map(move |item| (record, item))) {
        finder.record = record.name.as_deref().unwrap_or_default();
        if let Some(name) = item.name.as_deref().filter(|name| last_uses[name] > item.clauses.picture_at) {
            finder.narrow(name, item);
        }
    }
    for statement in tree.statements().filter(|statement| is_printed || statement.verb != Verb::Display) {
        finder.statement(statement);
    }
    finder.sites
}

impl Finder<'_> {
    /// Puts `text` in the place of `span`.
    fn add(&mut self, span: Span, text: &str, change: Change) {
        let (tokens, columns) = (&self.tree.source.tokens, self.tree.source.columns);
        let position = match (&change, self.owner) {
            (Change::Narrowed { name, .. }, _) => format!("{} {name}", self.record),
            (_, owner) => owner.map_or(0, |(first, _)| span.start.saturating_sub(first)).to_string(),
        };
        // The words of a member that CICS supplies are in no file, and all have the place of its COPY.
        let is_written = |(from, to): &(&Token, &Token)| from.place.file == to.place.file && from.place != to.place;
        let ends = tokens.get(span.start).zip(tokens.get(span.end)).filter(is_written);
        let site = |(from, to): (&Token, &Token)| Site {
            from: from.clone(),
            to: to.clone(),
            text: text.to_owned(),
            columns,
            change,
            line: self.owner.map(|(first, _)| tokens[first].place.line),
            word: self.owner.map_or("", |(_, word)| word),
            position,
        };
        self.sites.extend(ends.map(site));
    }

    fn swap(&mut self, span: Span, text: &str) {
        let change = Change::Swapped { old: self.tree.source.text(span.clone()), new: text.to_owned() };
        self.add(span, text, change);
    }

    /// Takes a digit from the front of a number.
    fn narrow(&mut self, name: &str, item: &Item) -> Option<()> {
        let at = item.clauses.picture_at;
        let written = item.clauses.picture.as_ref().map(|_| &self.tree.token(at).text)?;
        let picture =
            Picture::of(item).ok()?.filter(|_| written.chars().all(|c| "SV()".contains(c) || c.is_ascii_digit()))?;
        let whole = Some(picture.integer_digits() - 1).filter(|&whole| whole > 0)?;
        let places = if picture.scale > 0 { format!("V9({})", picture.scale) } else { String::new() };
        let narrower = format!("{}9({whole}){places}", if written.starts_with('S') { "S" } else { "" });
        self.add(at..at + 1, &narrower, Change::Narrowed { name: name.to_owned(), picture: narrower.clone() });
        Some(())
    }

    /// The sites of a statement, but not of those inside it.
    fn statement(&mut self, statement: &Statement) {
        self.owner = Some((statement.head.start, statement.verb.word()));
        // Elsewhere a number is a count or a position, and no part of the business.
        let reckons =
            statement.verb.is_arithmetic() || matches!(statement.verb, Verb::Evaluate | Verb::If | Verb::Move);
        let first = statement.phrases.iter().position(|phrase| reckons || phrase.keyword == "UNTIL");
        self.phrases(first.map_or(&[], |first| &statement.phrases[first..]));

        let is_inexact = |part: &Expression| {
            matches!(part.form, Form::Arithmetic { operator: Arithmetic::Multiply | Arithmetic::Divide, .. })
        };
        let may_round = statement.verb == Verb::Compute
            && statement.targets().iter().all(|target| target.rounded.is_none())
            && statement.expressions().flat_map(Expression::walk).any(is_inexact);
        if let Some(equals) = statement.phrases.iter().find(|phrase| may_round && phrase.keyword == "=") {
            self.add(equals.at..equals.at + 1, "ROUNDED =", Change::RoundedAdded);
        }
        let changes_data = || self.tree.token(statement.span.start + 2).is_any(&CHANGING_COMMANDS);
        if can_be_dropped(statement) || (statement.verb == Verb::Exec && changes_data()) {
            self.add(statement.span.clone(), "CONTINUE", Change::Dropped(statement.verb));
        }
        for when in &statement.branches {
            self.owner = Some((when.label.start.min(statement.span.end - 1), "WHEN"));
            self.phrases(&when.phrases);
        }
    }

    /// Changes each operator, connective, constant and `ROUNDED`, in the order of the source.
    fn phrases(&mut self, phrases: &[Phrase]) {
        let mut changes = Vec::new();
        for operand in phrases.iter().flat_map(|phrase| &phrase.operands) {
            operand.expression.walk().for_each(|part| self.changes(part, &mut changes));
            changes.extend(operand.rounded.clone().map(|span| (span, String::new())));
        }
        changes.sort_by_key(|(span, _)| span.start);
        // Abbreviated relations share an operator.
        changes.dedup();
        for (span, text) in changes {
            if text.is_empty() { self.add(span, "", Change::RoundedDropped) } else { self.swap(span, &text) }
        }
    }

    /// Adds what can stand for the tokens that are an expression's own.
    fn changes(&self, expression: &Expression, changes: &mut Vec<(Span, String)>) {
        let one = |at: usize, text: &str| (at..at + 1, text.to_owned());
        // Its span takes in any parentheses.
        let first = expression.span.clone().find(|&at| !self.tree.token(at).is("(")).unwrap_or(expression.span.start);
        match &expression.form {
            Form::Relation(relation) => changes.push(self.moved_boundary(relation)),
            Form::Combined(connective, parts) => {
                let other = if *connective == Connective::And { "OR" } else { "AND" };
                changes.extend(parts[..parts.len() - 1].iter().map(|part| one(part.span.end, other)));
            }
            Form::Arithmetic { at, .. } if self.tree.token(*at).is("+") => changes.push(one(*at, "-")),
            Form::Arithmetic { at, .. } if self.tree.token(*at).is("-") => changes.push(one(*at, "+")),
            Form::Negative(_) if self.tree.token(first).is("-") => changes.push(one(first, "+")),
            Form::Literal(_) => match self.tree.token(first) {
                zero if zero.is_any(&["ZERO", "ZEROS", "ZEROES"]) => changes.push(one(first, "1")),
                Token { kind: TokenKind::Word, text, .. } => {
                    let next = text.parse::<Number>().map(|number| &number + &Number::new(1, number.scale() as i32));
                    changes.extend(next.map(|next| one(first, &next.to_string())));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// An operator that differs from a relation's only at its boundary. `NOT >` keeps its `NOT`.
    fn moved_boundary(&self, relation: &Relation) -> (Span, String) {
        let span = &relation.operator_span;
        let keeps_not = self.tree.token(span.start).is("NOT") && relation.operator != Relational::Unequal;
        let other = match if keeps_not { relation.operator.negated() } else { relation.operator } {
            Relational::Greater => Relational::AtLeast,
            Relational::AtLeast => Relational::Greater,
            Relational::Less => Relational::AtMost,
            Relational::AtMost => Relational::Less,
            equality => equality.negated(),
        };
        (span.start + usize::from(keeps_not)..span.end, other.symbol().to_owned())
    }
}

/// Whether a statement only acts, and neither decides nor ends anything.
fn can_be_dropped(statement: &Statement) -> bool {
    use Verb::*;
    let acts = match statement.verb {
        Perform => !["UNTIL", "VARYING", "TIMES"].iter().any(|keyword| statement.has(keyword)),
        Call | Delete | Display | Initialize | Inspect | Move | Rewrite | Set | String | Unstring | Write => true,
        verb => verb.is_arithmetic(),
    };
    acts && statement.branches.is_empty()
}

#[cfg(test)]
mod tests {
    use yang_syntax::{Reading, Source};

    use super::*;

    #[test]
    fn each_kind_of_fault_is_found_and_planted() {
        let program = "
       IDENTIFICATION DIVISION.
       PROGRAM-ID. FEES.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       01  FEE PIC S9(03)V99.
       01  IDLE PIC 9(4).
       PROCEDURE DIVISION.
           IF FEE GREATER THAN OR EQUAL TO 9.99 AND FEE NOT = ZERO
               COMPUTE FEE ROUNDED = FEE / 3 END-COMPUTE
           ELSE DISPLAY 'NONE' 7
           END-IF
           READ INFILE AT END MOVE 'Y' TO DONE NOT AT END CONTINUE
           END-READ
           ADD FEE TO FEE ON SIZE ERROR GOBACK.
";
        let read = |text: &str| Source::parse("FEES.cbl".as_ref(), text.as_bytes(), &Reading::default()).unwrap();
        let words = |text: &str| read(text).tokens.into_iter().map(|token| token.text).collect::<Vec<_>>();
        let show = |site: &Site| {
            let (before, after) = (
                words(program),
                words(&String::from_utf8(super::super::edit::apply(program.as_bytes(), site).unwrap()).unwrap()),
            );
            let same = before.iter().zip(&after).take_while(|(one, other)| one == other).count();
            format!("{} {}: {}", site.from.place.line, site.change, after[same - 1..same + 2].join(" "))
        };
        let shown: Vec<_> = find(&Tree::parse(read(program)), false).iter().map(show).collect();
        insta::assert_snapshot!(shown.join("\n"));
    }
}
