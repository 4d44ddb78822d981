//! The places in a COBOL program at which a fault can be planted.

use yang_records::{
    Number, Picture,
    source::{Form, Source, Token, TokenKind},
};

/// The verbs whose statements can be dropped, and then the others.
const DROPPABLE: &str = "ADD CALL COMPUTE DELETE DISPLAY DIVIDE INITIALIZE INSPECT MOVE MULTIPLY PERFORM REWRITE SET STRING SUBTRACT UNSTRING WRITE";
const OTHER_VERBS: &str = "ACCEPT ALTER CANCEL CLOSE CONTINUE ELSE ENTRY EVALUATE EXIT GO GOBACK IF MERGE NEXT OPEN READ RELEASE RETURN SEARCH SORT START STOP WHEN";
/// The verbs whose numbers are the business's.
const RECKONING: &str = "ADD COMPUTE DIVIDE EVALUATE IF MOVE MULTIPLY SUBTRACT WHEN";

/// One change to a program's text.
#[derive(Clone, Debug)]
pub(super) struct Site {
    /// The first token that goes, and the first after it that stays.
    pub from: Token,
    pub to: Token,
    pub text: String,
    pub form: Form,
    /// The change in words, to follow "No case notices".
    pub change: String,
    /// The line on which its statement begins. A picture has none.
    pub line: Option<u32>,
}

fn is_among(token: &Token, words: &str) -> bool {
    token.kind == TokenKind::Word && words.split(' ').any(|word| token.text == word)
}

/// Whether a statement begins at this token, or the one before it must end there.
fn is_boundary(token: &Token) -> bool {
    let ends_scope = token.kind == TokenKind::Word
        && token.text.strip_prefix("END-").is_some_and(|verb| {
            [DROPPABLE, OTHER_VERBS].iter().any(|verbs| verbs.split(' ').any(|known| known == verb))
        });
    token.kind == TokenKind::Period || ends_scope || is_among(token, DROPPABLE) || is_among(token, OTHER_VERBS)
}

struct Finder<'a> {
    source: &'a Source,
    sites: Vec<Site>,
    /// The line of the statement that is being gone through.
    line: Option<u32>,
}

/// Every site of a program. What `DISPLAY` prints is left alone unless it `is_printed` to a data set.
pub(super) fn find(source: &Source, is_printed: bool) -> Vec<Site> {
    let tokens = &source.tokens;
    let mut finder = Finder { source, sites: Vec::new(), line: None };
    let (mut is_working, mut is_procedure) = (false, false);
    for (at, token) in tokens.iter().enumerate() {
        match tokens.get(at + 1) {
            Some(next) if next.is("DIVISION") => (is_working, is_procedure) = (false, token.is("PROCEDURE")),
            Some(next) if next.is("SECTION") => is_working = token.is("WORKING-STORAGE") || token.is("LOCAL-STORAGE"),
            _ if is_working && token.kind == TokenKind::Picture => _ = finder.narrow(at),
            _ if is_procedure && is_boundary(token) && (is_printed || !token.is("DISPLAY")) => {
                let end = (at + 1..tokens.len()).find(|&end| is_boundary(&tokens[end])).unwrap_or(tokens.len() - 1);
                finder.line = Some(token.place.line);
                finder.statement(at, end);
            }
            _ => {}
        }
    }
    finder.sites
}

impl Finder<'_> {
    /// Puts `text` in the place of the tokens from `from` up to `to`.
    fn add(&mut self, from: usize, to: usize, text: &str, change: String) {
        let (tokens, form) = (&self.source.tokens, self.source.form);
        let Some((from, to)) =
            tokens.get(from).zip(tokens.get(to)).filter(|(from, to)| from.place.file == to.place.file)
        else {
            return;
        };
        self.sites.push(Site {
            from: from.clone(),
            to: to.clone(),
            text: text.to_owned(),
            form,
            change,
            line: self.line,
        });
    }

    fn swap(&mut self, from: usize, to: usize, text: &str) {
        let old: Vec<_> = self.source.tokens[from..to].iter().map(|token| token.text.as_str()).collect();
        self.add(from, to, text, format!("`{text}` in place of `{}`", old.join(" ")));
    }

    /// Takes a digit from the front of a number that the program names.
    fn narrow(&mut self, at: usize) -> Option<()> {
        let tokens = &self.source.tokens;
        let entry = tokens[..at].iter().rposition(|token| token.kind == TokenKind::Period)?;
        let name = &tokens.get(entry + 2).filter(|name| !is_among(name, "FILLER PIC PICTURE"))?.text;
        let picture = Picture::parse(&tokens[at].text)
            .ok()
            .filter(|_| tokens[at].text.chars().all(|c| "SV()".contains(c) || c.is_ascii_digit()))?;
        let whole = Some(picture.integer_digits() - 1)
            .filter(|&whole| whole > 0 && tokens[at..].iter().any(|token| token.is(name)))?;
        let places = if picture.scale > 0 { format!("V9({})", picture.scale) } else { String::new() };
        let narrower = format!("{}9({whole}){places}", if picture.signed { "S" } else { "" });
        self.line = None;
        self.add(at, at + 1, &narrower, format!("{name} narrowed to `{narrower}`"));
        Some(())
    }

    /// The sites of the statement that runs from its verb at `start` up to `end`.
    fn statement(&mut self, start: usize, end: usize) {
        let tokens = &self.source.tokens;
        let verb = &tokens[start];
        let until = (start..end).find(|&at| tokens[at].is("UNTIL"));
        let condition = if is_among(verb, "IF WHEN") { Some(start) } else { until };
        let mut at = start + 1;
        while at < end {
            let is_tested = condition.is_some_and(|condition| at > condition);
            at = match is_tested.then(|| self.relation(at)).flatten() {
                Some(after) => after,
                None => {
                    self.word(verb, at, is_tested);
                    at + 1
                }
            };
        }
        let words = &tokens[start..end];
        let equals = (start..end).find(|&at| is_among(&tokens[at], "= EQUAL")).filter(|_| verb.is("COMPUTE"));
        let is_inexact =
            words.iter().any(|token| is_among(token, "* /")) && !words.iter().any(|token| token.is("ROUNDED"));
        if let Some(equals) = equals.filter(|_| is_inexact) {
            self.add(equals, equals + 1, "ROUNDED =", "`ROUNDED` added".to_owned());
        }
        self.drop_statement(start, end);
    }

    /// Moves the boundary of the comparison whose operator begins at `at`, and gives its end.
    fn relation(&mut self, at: usize) -> Option<usize> {
        let tokens = &self.source.tokens;
        let skip = |from: usize, word: &str| from + usize::from(tokens.get(from).is_some_and(|token| token.is(word)));
        let (end, other) = match tokens[at].text.as_str() {
            _ if tokens[at].kind != TokenKind::Word => return None,
            ">" => (at + 1, ">="),
            ">=" => (at + 1, ">"),
            "<" => (at + 1, "<="),
            "<=" => (at + 1, "<"),
            "<>" | "NOT=" => (at + 1, "="),
            "NOT" if tokens.get(at + 1).is_some_and(|next| is_among(next, "= EQUAL")) => (skip(at + 2, "TO"), "="),
            "=" | "EQUAL" | "EQUALS" => (skip(at + 1, "TO"), "NOT ="),
            word @ ("GREATER" | "LESS") => {
                let after = skip(at + 1, "THAN");
                let or_equal = tokens.get(after..after + 2).is_some_and(|next| next[0].is("OR") && next[1].is("EQUAL"));
                let other = [["<=", "<"], [">=", ">"]][usize::from(word == "GREATER")][usize::from(or_equal)];
                (if or_equal { skip(after + 2, "TO") } else { after }, other)
            }
            _ => return None,
        };
        self.swap(at, end, other);
        Some(end)
    }

    /// Changes a connective, an operator, a constant or `ROUNDED`.
    fn word(&mut self, verb: &Token, at: usize, is_tested: bool) {
        let tokens = &self.source.tokens;
        let is_reckoned = is_tested || is_among(verb, RECKONING);
        match (tokens[at].text.as_str(), tokens[at].text.parse::<Number>()) {
            _ if tokens[at].kind != TokenKind::Word || !is_reckoned => {}
            ("AND", _) if is_tested => self.swap(at, at + 1, "OR"),
            ("OR", _) if is_tested => self.swap(at, at + 1, "AND"),
            ("+", _) => self.swap(at, at + 1, "-"),
            ("-", _) => self.swap(at, at + 1, "+"),
            ("ZERO" | "ZEROS" | "ZEROES", _) if !is_among(&tokens[at - 1], "IS NOT") => self.swap(at, at + 1, "1"),
            ("ROUNDED", _) => {
                let mode = tokens[at + 1..].iter().take_while(|token| is_among(token, "MODE IS")).count();
                self.add(at, at + 1 + mode + usize::from(mode > 0), "", "`ROUNDED` dropped".to_owned());
            }
            (_, Ok(number)) => self.swap(at, at + 1, &(&number + &Number::new(1, number.scale() as i32)).to_string()),
            _ => {}
        }
    }

    /// Drops a statement that holds no others.
    fn drop_statement(&mut self, start: usize, mut end: usize) {
        let tokens = &self.source.tokens;
        let verb = &tokens[start];
        // What follows may be the other phrase of a statement around this one, as in NOT AT END.
        let phrase =
            (start..end).find(|&at| is_among(&tokens[at], "NOT AT ON INVALID ERROR OVERFLOW EXCEPTION END-OF-PAGE"));
        let is_guarded = phrase.is_some_and(|at| !tokens[at].is("NOT"));
        let is_loop = verb.is("PERFORM")
            && (end == start + 1 || tokens[start..end].iter().any(|token| is_among(token, "UNTIL VARYING TIMES")));
        if !is_among(verb, DROPPABLE) || is_guarded || is_loop {
            return;
        }
        end = phrase.unwrap_or(
            end + usize::from(!verb.is("PERFORM") && tokens[end].text.strip_prefix("END-") == Some(&verb.text)),
        );
        self.add(start, end, "CONTINUE", format!("the `{}` dropped", verb.text));
    }
}

#[cfg(test)]
mod tests {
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
        let source = Source::parse("FEES.cbl".as_ref(), program, &[]).unwrap();
        let words = |text: &str| {
            Source::parse("FEES.cbl".as_ref(), text, &[])
                .unwrap()
                .tokens
                .into_iter()
                .map(|token| token.text)
                .collect::<Vec<_>>()
        };
        let show = |site: &Site| {
            let (before, after) = (
                words(program),
                words(&String::from_utf8(super::super::edit::apply(program.as_bytes(), site).unwrap()).unwrap()),
            );
            let same = before.iter().zip(&after).take_while(|(one, other)| one == other).count();
            format!("{} {}: {}", site.from.place.line, site.change, after[same - 1..same + 2].join(" "))
        };
        let shown: Vec<_> = find(&source, false).iter().map(show).collect();
        insta::assert_snapshot!(shown.join("\n"));
    }
}
