//! No text makes the reader, the parser or the printer panic or hang.

use yang_syntax::{Columns, Edits, Reading, Source, Style, Tree};

const SEED: &str = r#"CBL NSYMBOL(DBCS)
000100 IDENTIFICATION DIVISION.
       PROGRAM-ID. P IS INITIAL.
       AUTHOR. O'NEILL.
       ENVIRONMENT DIVISION. CONFIGURATION SECTION.
       SPECIAL-NAMES. SYSIN IS CARDS CLASS HEX IS '0' THRU '9'
           DECIMAL-POINT IS COMMA.
       FILE-CONTROL. SELECT OPTIONAL F ASSIGN TO DD RECORD KEY K.
       DATA DIVISION. FILE SECTION.
       FD F RECORD VARYING 1 TO 9 RECORDING V. 01 R. 05 K PIC X(N).
       WORKING-STORAGE SECTION.
       REPLACE ==:P:== BY ==IN== LEADING ==A== BY ====.
       78 N VALUE 3. 01 :P:-T. 05 E PIC S9V9 COMP-3 OCCURS 1 TO N
           DEPENDING ON K INDEXED BY I. 88 OK VALUE 1,5 THRU X'0D'.
       66 ALIAS RENAMES E THRU K. 77 L PIC X(70) VALUE 'IT''S
      -    'LONG' & ALL "X".
           EXEC SQL INCLUDE SQLCA END-EXEC COPY GONE OF LIB.
       >>IF WIDE DEFINED
       PROCEDURE DIVISION USING BY VALUE L.
       DECLARATIVES. D SECTION. USE FOR DEBUGGING ON M. END DECLARATIVES.
       M.	IF E (I + 1) NOT = (1 OR -2) AND NOT OK OR L (1:) IS HEX
               COMPUTE E (1) ROUNDED MODE IS TRUNCATION = -N ** (2 / 3)
               ON SIZE ERROR NEXT SENTENCE END-COMPUTE ELSE
           EVALUATE TRUE ALSO K WHEN > 1 ALSO ANY WHEN OTHER
               PERFORM M OF D THRU M VARYING I FROM 1 UNTIL I > 2
      D        READ F AT END MOVE FUNCTION TRIM (L) (1:2) TO K OF R
               EXEC CICS RETURN END-EXEC.
       END PROGRAM P.
"#;

fn damaged(random: &mut fastrand::Rng) -> Vec<u8> {
    let (mut text, words) = (SEED.as_bytes().to_vec(), SEED.split(' ').collect::<Vec<_>>());
    for _ in 0..random.usize(1..8) {
        let at = random.usize(..=text.len());
        let longest = [2, 12, 400][random.usize(..3)];
        let end = (at + random.usize(..longest)).min(text.len());
        let new = match random.u8(..5) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            2 => vec![b"'\"().,:=-\n\t*#"[random.usize(..13)]],
            3 => format!(" {} ", words[random.usize(..words.len())]).into_bytes(),
            _ => text[random.usize(..=at)..at].to_vec(),
        };
        text.splice(at..end, new);
    }
    text.truncate(if random.u8(..4) == 0 { random.usize(..=text.len()) } else { text.len() });
    text
}

#[test]
fn any_damage_gives_a_tree_or_an_error() {
    let rounds = std::env::var("YANG_FUZZ_ROUNDS").map_or(3_000, |rounds| rounds.parse().unwrap());
    let styles = [Style::Loose, Style::Compiler(None), Style::Compiler(Some(Columns::Free)), Style::Preprocessed];
    let mut parsed = 0;
    for seed in 0..rounds {
        let text = damaged(&mut fastrand::Rng::with_seed(seed));
        let reading = Reading { style: styles[seed as usize % 4], ..Reading::default() };
        let Ok(source) = Source::parse("P".as_ref(), &text, &reading) else { continue };
        let tree = Tree::parse(source);
        let count = tree.source.tokens.len();
        for statement in tree.statements() {
            let mut parts = statement.expressions().flat_map(|it| it.walk());
            assert!(
                statement.span.end <= count && parts.all(|part| part.span.end <= statement.span.end),
                "seed {seed}"
            );
        }
        tree.files().iter().for_each(|(file, _)| _ = tree.assigned_name(file));
        assert!(
            tree.entry_names().count() <= count && !tree.source.print(&Edits::default(), &|_| "P".into()).is_empty()
        );
        parsed += 1;
    }
    assert!(parsed > rounds / 4, "only {parsed} got past the reader");
}
