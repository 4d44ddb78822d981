//! One data description entry: a level number, a name and clauses.

use std::collections::HashMap;

use super::{Item, Literal, Occurs, Section};
use crate::{
    Error, Result, SignClause, Usage,
    error::quoted,
    picture::{Clauses, Declared},
    source::{Place, Token, TokenKind},
    value::parse_hex,
};

/// Words that begin a clause, and so are never a name. The usages are such words too.
const CLAUSES: [&str; 27] = [
    "PIC",
    "PICTURE",
    "USAGE",
    "REDEFINES",
    "RENAMES",
    "OCCURS",
    "VALUE",
    "VALUES",
    "SIGN",
    "LEADING",
    "TRAILING",
    "SYNC",
    "SYNCHRONIZED",
    "SYNCHRONISED",
    "JUST",
    "JUSTIFIED",
    "BLANK",
    "IS",
    "EXTERNAL",
    "GLOBAL",
    "BASED",
    "VOLATILE",
    "ASCENDING",
    "DESCENDING",
    "INDEXED",
    "DEPENDING",
    "GROUP-USAGE",
];

type Ranges = Vec<(Literal, Option<Literal>)>;

pub(super) struct Entry {
    pub item: Item,
    pub kind: Kind,
}

pub(super) enum Kind {
    Data(Clauses),
    Condition(Ranges),
    Rename(String, Option<String>),
    Constant,
}

pub(super) fn blank_item(level: u8, place: &Place) -> Item {
    Item {
        level,
        name: None,
        place: place.clone(),
        section: Section::None,
        file: None,
        picture: None,
        redefines: None,
        occurs: None,
        value: None,
        synchronized: false,
        conditions: Vec::new(),
        renames: Vec::new(),
        children: Vec::new(),
        doubt: None,
    }
}

impl Entry {
    /// Reads the tokens before a full stop, of which there is at least one.
    pub fn parse(tokens: &[Token], constants: &HashMap<String, Literal>) -> Result<Self> {
        let first = &tokens[0];
        let level = first.text.parse().ok().filter(|level| matches!(level, 1..=49 | 66 | 77 | 78 | 88));
        let Some(level) = level else {
            return Err(first.place.error(format!(
                "expected a level number, but found {}; in fixed form, code is in columns 8 to 72",
                quoted(&first.text)
            )));
        };
        let mut cursor = Cursor { rest: &tokens[1..], last: first, constants };
        let mut item = blank_item(level, &first.place);
        if tokens.iter().any(|token| token.conditional) {
            item.doubt = Some(first.place.error(
                "a compiler directive decides whether this entry is there; give a copy with only the entries that apply",
            ));
        }
        item.name = cursor.name().filter(|name| name != "FILLER");
        let kind = if level == 88 {
            Kind::Condition(cursor.ranges()?)
        } else if level == 66 {
            cursor.require("RENAMES")?;
            let from = cursor.reference()?;
            let through = cursor.eat(&["THRU", "THROUGH"]).then(|| cursor.reference());
            Kind::Rename(from, through.transpose()?)
        } else if level == 78 || cursor.eat(&["CONSTANT"]) {
            cursor.skip(&["VALUE", "IS", "GLOBAL", "AS"]);
            // A computed constant stays unknown, and is refused only where a layout needs it.
            item.value = cursor.literal().filter(|_| cursor.rest.is_empty());
            if cursor.rest.iter().any(|token| token.is_any(&["PIC", "PICTURE"])) {
                return Err(first.place.error("this entry needs a full stop, no later than column 72"));
            }
            Kind::Constant
        } else {
            let mut clauses = Clauses::default();
            while !cursor.rest.is_empty() {
                cursor.clause(&mut item, &mut clauses)?;
            }
            Kind::Data(clauses)
        };
        if !cursor.rest.is_empty() && !matches!(kind, Kind::Constant) {
            return Err(cursor.expected("a full stop"));
        }
        Ok(Self { item, kind })
    }
}

struct Cursor<'a> {
    rest: &'a [Token],
    last: &'a Token,
    constants: &'a HashMap<String, Literal>,
}

impl<'a> Cursor<'a> {
    fn take<T>(&mut self, read: impl FnOnce(&'a Token) -> Option<T>) -> Option<T> {
        let (token, rest) = self.rest.split_first()?;
        let read = read(token)?;
        (self.last, self.rest) = (token, rest);
        Some(read)
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.take(|token| token.is_any(words).then_some(())).is_some()
    }

    /// Passes over optional words.
    fn skip(&mut self, words: &[&str]) {
        while self.eat(words) {}
    }

    fn require(&mut self, word: &str) -> Result<()> {
        if self.eat(&[word]) { Ok(()) } else { Err(self.expected(word)) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.first() {
            Some(next) if next.place.line != self.last.place.line && is_integer(next) => {
                self.last.place.error("this entry needs a full stop, no later than column 72")
            }
            Some(next) => next.place.error(format!("expected {what}, but found {}", quoted(&next.text))),
            None => self.last.place.error(format!("expected {what} before the full stop")),
        }
    }

    fn name(&mut self) -> Option<String> {
        self.take(|token| {
            let reserved = token.is_any(&CLAUSES) || usage(token).is_some() || is_integer(token);
            (token.kind == TokenKind::Word && !reserved).then(|| token.text.clone())
        })
    }

    fn reference(&mut self) -> Result<String> {
        let mut names = Vec::new();
        while names.is_empty() || self.eat(&["OF", "IN"]) {
            names.push(self.name().ok_or_else(|| self.expected("the name of an item"))?);
        }
        Ok(names.join(" OF "))
    }

    fn clause(&mut self, item: &mut Item, clauses: &mut Clauses) -> Result<()> {
        if self.eat(&["PIC", "PICTURE"]) {
            let text = self.take(|token| (token.kind == TokenKind::Picture).then_some(&token.text));
            let text = text.ok_or_else(|| self.expected("a picture"))?;
            if clauses.text.replace(self.with_constants(text)).is_some() {
                return Err(item.place.error("this entry has two pictures; is a full stop missing?"));
            }
        } else if let Some(usage) = self.take(usage) {
            let unsigned = self.eat(&["UNSIGNED"]);
            self.skip(&["SIGNED"]);
            clauses.usage = Some(match usage {
                Declared::Integer(length, _) if unsigned => Declared::Integer(length, false),
                usage => usage,
            });
        } else if self.eat(&["REDEFINES"]) {
            item.redefines = Some(self.reference()?);
        } else if self.eat(&["OCCURS"]) {
            item.occurs = Some(self.occurs()?);
        } else if self.eat(&["ASCENDING", "DESCENDING", "INDEXED"]) {
            self.skip(&["KEY", "IS", "BY"]);
            while self.name().is_some() {}
        } else if let Some(occurs) = item.occurs.as_mut().filter(|_| self.eat(&["DEPENDING"])) {
            self.skip(&["ON"]);
            occurs.depending_on = Some(self.reference()?);
            if occurs.min == occurs.max {
                occurs.min = 0;
            }
        } else if self.rest[0].is_any(&["VALUE", "VALUES"]) {
            self.skip(&["VALUE", "VALUES", "IS", "ARE"]);
            item.value = Some(self.literal().ok_or_else(|| self.expected("a literal"))?);
        } else if self.eat(&["LEADING", "TRAILING"]) {
            let leading = self.last.is("LEADING");
            clauses.sign = Some(SignClause { leading, separate: self.eat(&["SEPARATE"]) });
            self.skip(&["CHARACTER"]);
        } else if self.eat(&["SYNC", "SYNCHRONIZED", "SYNCHRONISED"]) {
            item.synchronized = true;
            self.skip(&["LEFT", "RIGHT"]);
        } else if self.eat(&["JUST", "JUSTIFIED"]) {
            clauses.justified = true;
            self.skip(&["RIGHT"]);
        } else if self.eat(&["BLANK"]) {
            clauses.blank_when_zero = true;
            self.skip(&["WHEN", "ZERO", "ZEROS", "ZEROES"]);
        } else if !self.eat(&["USAGE", "GROUP-USAGE", "SIGN", "IS", "EXTERNAL", "GLOBAL", "BASED", "VOLATILE"]) {
            return Err(self.expected("a clause such as PIC, USAGE or OCCURS"));
        }
        Ok(())
    }

    /// A picture with the value of each constant that it uses as a count.
    fn with_constants(&self, picture: &str) -> String {
        let part = |part: &str| match part.strip_suffix(')').and_then(|name| self.constants.get(name)) {
            Some(Literal::Number(count)) => format!("{count})"),
            _ => part.to_owned(),
        };
        picture.split_inclusive(['(', ')']).map(part).collect()
    }

    fn occurs(&mut self) -> Result<Occurs> {
        let min = self.bound()?;
        let max = if self.eat(&["TO"]) { self.bound()? } else { min };
        self.skip(&["TIMES"]);
        if max == 0 || min > max {
            return Err(self.last.place.error("OCCURS needs a maximum of 1 or more, not below its minimum"));
        }
        Ok(Occurs { min, max, depending_on: None })
    }

    fn bound(&mut self) -> Result<usize> {
        if self.eat(&["UNBOUNDED"]) { Ok(Occurs::UNBOUNDED) } else { self.count() }
    }

    fn count(&mut self) -> Result<usize> {
        let constants = self.constants;
        let count = self.take(|token| match constants.get(&token.text) {
            Some(Literal::Number(count)) => usize::try_from(count.to_scaled(0)?).ok(),
            _ => token.text.parse().ok(),
        });
        count.ok_or_else(|| self.expected("a whole number of occurrences"))
    }

    fn ranges(&mut self) -> Result<Ranges> {
        self.skip(&["VALUE", "VALUES", "IS", "ARE"]);
        let mut ranges = Vec::new();
        // A bare number on a new line, followed by a name, is the level of the next entry.
        while !matches!(self.rest, [level, name, _, ..] if is_integer(level) && self.is_name(name))
            && let Some(from) = self.literal()
        {
            let through = self.eat(&["THRU", "THROUGH"]).then(|| self.literal()).flatten();
            ranges.push((from, through));
        }
        if ranges.is_empty() {
            return Err(self.expected("a literal"));
        }
        self.skip(&["WHEN", "SET", "TO"]);
        if self.eat(&["FALSE"]) {
            self.skip(&["IS"]);
            self.literal();
        }
        Ok(ranges)
    }

    fn is_name(&self, token: &Token) -> bool {
        self.constant(token).is_none() && !token.is_any(&["THRU", "THROUGH", "WHEN", "FALSE", "ALL"])
    }

    fn literal(&mut self) -> Option<Literal> {
        let all = self.eat(&["ALL"]);
        let constant = self.constant(self.rest.first()?);
        let mut literal = self.take(|_| constant)?;
        while self.eat(&["&"]) {
            let more = self.constant(self.rest.first()?);
            if let (Literal::Text(text), Literal::Text(more)) = (&mut literal, self.take(|_| more)?) {
                *text += &more;
            }
        }
        Some(match literal {
            Literal::Text(text) if all => Literal::All(text),
            literal => literal,
        })
    }

    fn constant(&self, token: &Token) -> Option<Literal> {
        Some(match (token.kind, token.text.as_str()) {
            (TokenKind::Text, text) => Literal::Text(text.to_owned()),
            (TokenKind::Hex, digits) => Literal::Bytes(parse_hex(digits)?),
            (_, "SPACE" | "SPACES") => Literal::All(" ".into()),
            (_, "ZERO" | "ZEROS" | "ZEROES") => Literal::All("0".into()),
            (_, "QUOTE" | "QUOTES") => Literal::All("\"".into()),
            (_, "LOW-VALUE" | "LOW-VALUES" | "NULL" | "NULLS") => Literal::LowValues,
            (_, "HIGH-VALUE" | "HIGH-VALUES") => Literal::HighValues,
            (_, word) => match word.replace(',', ".").parse() {
                Ok(number) => Literal::Number(number),
                Err(_) => self.constants.get(word)?.clone(),
            },
        })
    }
}

fn is_integer(token: &Token) -> bool {
    token.kind == TokenKind::Word && token.text.bytes().all(|byte| byte.is_ascii_digit())
}

fn usage(token: &Token) -> Option<Declared> {
    if token.kind != TokenKind::Word {
        return None;
    }
    Some(match token.text.replace("COMPUTATIONAL", "COMP").as_str() {
        "DISPLAY" => Declared::Stored(Usage::Text),
        "NATIONAL" => Declared::Stored(Usage::National),
        "DISPLAY-1" => Declared::Stored(Usage::Dbcs),
        "COMP" | "COMP-0" | "COMP-4" | "BINARY" => Declared::Stored(Usage::Binary),
        "COMP-1" | "FLOAT-SHORT" => Declared::Stored(Usage::Comp1),
        "COMP-2" | "FLOAT-LONG" => Declared::Stored(Usage::Comp2),
        "COMP-3" | "PACKED-DECIMAL" => Declared::Stored(Usage::Packed),
        "COMP-5" => Declared::Stored(Usage::Comp5),
        "COMP-6" => Declared::Stored(Usage::Comp6),
        "COMP-X" | "COMP-N" => Declared::Stored(Usage::CompX),
        "BINARY-CHAR" => Declared::Integer(1, true),
        "BINARY-SHORT" => Declared::Integer(2, true),
        "BINARY-LONG" | "INDEX" => Declared::Integer(4, true),
        "BINARY-DOUBLE" => Declared::Integer(8, true),
        "POINTER" | "FUNCTION-POINTER" | "PROGRAM-POINTER" => Declared::Integer(4, false),
        "PROCEDURE-POINTER" => Declared::Integer(8, false),
        _ => return None,
    })
}
