//! The anchors of a program. A statement goes by its program, section and paragraph, and by its own tokens, so
//! its line, its layout and the statements around it do not count. What goes into an anchor must never change.

use std::{collections::HashMap, path::Path};

use yang_side::{Anchored, Anchors, Landmark, Place, relative};
use yang_syntax::{Outcome, Paragraph, Program, Statement, Tree, Verb};

/// The anchors of a side that is built from these trees, with its files named from `root`.
pub fn anchors<'t>(trees: impl IntoIterator<Item = &'t Tree>, root: &Path) -> Anchors {
    let mut landmarks = Vec::new();
    for tree in trees {
        let mut finder = Finder { tree, root, files: HashMap::new(), within: String::new(), landmarks: &mut landmarks };
        for program in &tree.programs {
            program.paragraphs().for_each(|paragraph| finder.paragraph(program, paragraph));
        }
    }
    Anchors::new(landmarks)
}

struct Finder<'a> {
    tree: &'a Tree,
    root: &'a Path,
    /// Each file as reports name it.
    files: HashMap<&'a Path, String>,
    /// The paragraph that is being read.
    within: String,
    landmarks: &'a mut Vec<Landmark>,
}

impl Finder<'_> {
    fn add(&mut self, token: usize, sort: Anchored, word: &str, description: String) {
        let Some(token) = self.tree.source.tokens.get(token) else { return };
        let file = self.files.entry(&token.place.file).or_insert_with(|| relative(self.root, &token.place.file));
        let at = Place { file: file.clone(), line: token.place.line };
        self.landmarks.push(Landmark { at, sort, word: word.to_owned(), within: self.within.clone(), description });
    }

    fn paragraph(&mut self, program: &Program, paragraph: &Paragraph) {
        let tree = self.tree;
        let program = program.name.map_or("", |name| &tree.token(name).text);
        let [section, name] = [&paragraph.section, &paragraph.name].map(Option::as_deref);
        self.within = format!("{program}/{}/{}", section.unwrap_or_default(), name.unwrap_or_default());
        self.add(paragraph.at, Anchored::Heading, name.or(section).unwrap_or(program), self.within.clone());
        paragraph.statements().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let source = &self.tree.source;
        let head = format!("{}: {}", self.within, source.text(statement.head.clone()));
        let is_when = |outcome| matches!(outcome, Outcome::When | Outcome::WhenOther);
        let whens = statement.branches.iter().filter(|branch| is_when(branch.outcome));
        // Many statements begin with `EVALUATE TRUE`, so its first `WHEN` is taken as part of it.
        let first = whens.clone().next().map(|when| source.text(when.label.clone())).unwrap_or_default();
        let sort = if decides(statement) { Anchored::Decision } else { Anchored::Statement };
        self.add(statement.head.start, sort, statement.verb.word(), format!("{head} {first}"));
        for when in whens {
            self.add(
                when.label.start,
                Anchored::Clause,
                "WHEN",
                format!("{head}: {}", source.text(when.label.clone())),
            );
        }
        // The loops after `AFTER` have places of their own.
        for (level, until) in statement.phrases.iter().filter(|it| it.keyword == "UNTIL").enumerate().skip(1) {
            self.add(until.at, Anchored::Clause, "UNTIL", format!("{head}: UNTIL {level}"));
        }
    }
}

/// See [`Anchored::Decision`].
fn decides(statement: &Statement) -> bool {
    match statement.verb {
        Verb::If => false,
        Verb::Perform => ["UNTIL", "VARYING", "TIMES"].iter().any(|keyword| statement.has(keyword)),
        Verb::Go => statement.has("DEPENDING"),
        _ => !statement.branches.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use yang_syntax::{Reading, Source};

    use super::*;

    /// The anchors of a procedure, with the place of the last line that holds `text`.
    fn find(procedure: &str, text: &str) -> (Anchors, Place) {
        let program = format!("PROGRAM-ID. P.\nPROCEDURE DIVISION.\n{procedure}\n");
        let cards: String = program.lines().map(|line| format!("       {line}\n")).collect();
        let tree = Tree::parse(Source::parse("/app/P.cbl".as_ref(), cards.as_bytes(), &Reading::default()).unwrap());
        let line = cards[..cards.rfind(text).unwrap()].lines().count() as u32;
        (anchors([&tree], "/app".as_ref()), Place { file: "P.cbl".into(), line })
    }

    #[test]
    fn a_statement_keeps_its_anchor_until_it_is_edited_moved_or_copied() {
        let anchor = |procedure| {
            let (anchors, at) = find(procedure, "MOVE");
            anchors.statement(&at, Some("MOVE"))
        };
        let first = anchor("A.\nMOVE N TO M.");
        for same in ["Z. MOVE N TO M.\nA.\nADD 1 TO N\nMOVE N TO M.", "A. MOVE  n\nto m.", "A. IF N > 1 MOVE N TO M."] {
            assert_eq!(anchor(same), first, "{same}");
        }
        for other in
            ["A.\nMOVE N TO K.", "B.\nMOVE N TO M.", "S SECTION. A.\nMOVE N TO M.", "A. MOVE N TO M MOVE 1 TO K."]
        {
            assert_ne!(anchor(other), first, "{other}");
        }
        let (anchors, second) = find("A.\nMOVE N TO M\nMOVE N TO M.", "MOVE");
        let copies = [second.line - 1, second.line].map(|line| Place { line, ..second.clone() });
        let [one, other] = copies.map(|at| anchors.statement(&at, Some("MOVE")));
        assert!(one != other && one != first && other != first);
    }

    #[test]
    fn an_outcome_keeps_its_anchor_however_its_statement_is_laid_out() {
        let pairs = [
            ("NOT AT END", "READ", "A. READ F AT END MOVE 1 TO N.", "A.\nREAD F\nAT END\nMOVE 2 TO N."),
            ("UNTIL true", "PERFORM", "A. IF N > 1 PERFORM A UNTIL N > 2.", "A.\nPERFORM A\nUNTIL N > 2."),
            ("WHEN", "WHEN", "A. EVALUATE N WHEN 2 STOP RUN.", "A. EVALUATE N\nWHEN 1 GOBACK\nWHEN 2\nSTOP RUN."),
            ("no WHEN", "EVAL", "A. EVALUATE N WHEN 2 EXIT.", "A. EVALUATE N WHEN 1 EXIT.\nEVALUATE N\nWHEN 2 EXIT."),
        ];
        for (name, text, one, other) in pairs {
            let [one, other] =
                [one, other].map(|it| find(it, text)).map(|(anchors, at)| anchors.point(name, Some(&at), true));
            assert!(one == other && !one.contains("P.cbl"), "{name}: {one} and {other}");
        }
    }
}
