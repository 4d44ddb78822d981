//! What the tree makes of statements, conditions and names.

use std::fmt::Write;

use yang_syntax::{Meaning, Phrase, Statement, Tree, Verb, limits};

use crate::{parse, program, restate::restate};

const DATA: &str = "01 A PIC 9. 88 LOW VALUE 0. 01 B PIC 9. 01 C PIC 9. 01 X PIC X(4).
    01 T. 05 E PIC 9 OCCURS 3 INDEXED BY I. 01 G. 05 N PIC 9. 01 H. 05 N PIC 99. 01 RESET PIC 9.";

fn phrases(tree: &Tree, phrases: &[Phrase]) -> String {
    let shown = |phrase: &Phrase| {
        let operands = phrase.operands.iter().map(|operand| {
            let text =
                restate(tree, &operand.expression).unwrap_or_else(|| tree.source.text(operand.expression.span.clone()));
            format!("<{text}{}>", if operand.rounded.is_some() { " rounded" } else { "" })
        });
        format!(" {}{}", phrase.keyword, operands.collect::<String>())
    };
    phrases.iter().map(shown).collect::<String>().replace("  ", " ").trim_end().to_owned()
}

fn draw(tree: &Tree, statement: &Statement, depth: usize, out: &mut String) {
    writeln!(out, "{:depth$}{}{}", "", statement.verb, phrases(tree, &statement.phrases)).unwrap();
    for branch in &statement.branches {
        writeln!(out, "{:depth$}  {:?}{}", "", branch.outcome, phrases(tree, &branch.phrases)).unwrap();
        branch.statements.iter().for_each(|inner| draw(tree, inner, depth + 4, out));
    }
}

#[test]
fn each_clause_goes_to_its_statement() {
    let tree = parse(&program(
        DATA,
        "MAIN SECTION. 10.
         IF A > 1 IF B = 2 MOVE 1 TO A B ELSE NEXT SENTENCE ELSE ADD A -1 TO B ROUNDED C.
         READ F NEXT RECORD INTO X AT END ADD 1 TO A ON SIZE ERROR CONTINUE NOT AT END EXIT PERFORM CYCLE END-READ
         EVALUATE TRUE ALSO A WHEN LOW ALSO ANY WHEN B > 1 ALSO 1 THROUGH 3 GO TO 10 COMMIT DEPENDING ON A
             WHEN OTHER EXEC CICS RETURN END-EXEC END-EVALUATE
         PERFORM 10 THRU COMMIT 3 TIMES PERFORM B TIMES MOVE ALL 'AB' TO X(A:) END-PERFORM
         PERFORM WITH TEST AFTER VARYING I FROM 1 BY 1 UNTIL I > 3 PERFORM 10 END-PERFORM
         SEARCH E AT END MOVE 0 TO RESET WHEN E(I + 1) = 0 SET LOW TO TRUE.
         COMMIT. DIVIDE A BY FUNCTION MAX(B, -1) GIVING N OF H REMAINDER C
         INSPECT X REPLACING ALL 'A' BY SPACE CALL 'SUB' USING BY CONTENT LENGTH OF X ON EXCEPTION GOBACK.",
    ));
    assert_eq!(tree.errors, []);
    let mut out = String::new();
    for paragraph in tree.programs[0].paragraphs() {
        writeln!(out, "{:?} of {:?}", paragraph.name, paragraph.section).unwrap();
        paragraph.sentences.iter().flatten().for_each(|statement| draw(&tree, statement, 2, &mut out));
    }
    insta::assert_snapshot!(out);
}

#[test]
fn conditions_and_arithmetic_have_their_structure() {
    for (written, meant) in [
        ("A = 1 OR 2 AND NOT < B OR C", "((A = 1) OR ((A = 2) AND (A >= B)) OR (A >= C))"),
        ("A NOT= (1 AND 2) OR LOW", "(((A NOT = 1) AND (A NOT = 2)) OR LOW)"),
        ("NOT A IS GREATER THAN OR EQUAL TO B OR NOT C", "((NOT (A >= B)) OR (NOT (A >= C)))"),
        ("X IS NOT NUMERIC OR A - B ZERO", "((X IS NOT NUMERIC) OR ((A - B) IS ZERO))"),
        ("(A+1)*B>=C -2", "(((A + 1) * B) >= (C - 2))"),
        ("- A ** 2 ** B / C - 1 - 2 = 0", "(((((((0 - A) ** 2) ** B) / C) - 1) - 2) = 0)"),
    ] {
        let tree = parse(&program(DATA, &format!("IF {written} CONTINUE.")));
        let condition = tree.statements().next().and_then(Statement::first_operand).unwrap();
        assert_eq!((restate(&tree, condition).as_deref(), &tree.errors[..]), (Some(meant), &[][..]));
    }
}

#[test]
fn a_name_means_what_its_own_program_or_an_outer_one_declares() {
    let inner = |name, data| {
        format!(
            "PROGRAM-ID. {name}. DATA DIVISION. LOCAL-STORAGE SECTION. {data}
        PROCEDURE DIVISION. DISPLAY A. END PROGRAM {name}.\n"
        )
    };
    let nested = inner("OWN", "01 A PIC 9(5).") + &inner("SHARING", "") + "END PROGRAM P.\n" + &inner("NEXT-ONE", "");
    let tree = parse(&(program(DATA, "DISPLAY N OF G N IN H I LOW EIBCALEN.") + &nested));
    let meaning = |operand| match tree.item_of(operand) {
        Some(item) => item.clauses.picture.clone().unwrap(),
        None => format!("{:?}", tree.meaning(operand)),
    };
    let meanings: Vec<_> = tree.statements().flat_map(Statement::expressions).map(meaning).collect();
    let [index, condition] = [Meaning::Index, Meaning::Condition].map(|it| format!("Some({it:?})"));
    assert_eq!(meanings, ["9", "99", &index, &condition, "None", "9(5)", "9", "None"]);
    assert_eq!(tree.programs.iter().map(|it| it.outer).collect::<Vec<_>>(), [None, Some(0), Some(0), None]);
}

#[test]
fn every_error_is_listed_and_the_rest_is_still_read() {
    let tree = parse(&program(
        "01 A PIC 9 WIDE.\n01 B PIC 9.",
        "COMPUTE A = (B + \nMOVE 1 TO B END-IF\nIF A = THEN ADD 1 TO A.\nEXEC SQL COMMIT.\nGOBACK.",
    ));
    let errors: Vec<_> = tree.errors.iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(errors.join("\n"));
    let verbs: Vec<_> = tree.statements().map(|it| (it.verb, it.is_doubtful)).collect();
    use Verb::*;
    assert_eq!(verbs, [(Compute, true), (Move, false), (If, true), (Add, false), (Exec, true), (Goback, false)]);
}

#[test]
fn nesting_past_the_limit_is_an_error_and_no_crash() {
    let depth = |n: usize| {
        let deep = [("IF A = 1 CONTINUE ELSE ", ""), ("(", ")"), ("1 + ", ""), ("NOT ", ""), ("- ", ""), ("E(", ")")];
        deep.map(|(open, close)| {
            let start = if open.starts_with("IF") { "" } else { "IF " };
            let end = if open.starts_with("IF") { "" } else { "A" };
            parse(&program(DATA, &format!("{start}{}{end}{} CONTINUE.", open.repeat(n), close.repeat(n)))).errors
        })
    };
    assert!(depth(limits::NESTING - 10).iter().all(Vec::is_empty));
    assert!(depth(limits::NESTING * 20).iter().all(|errors| errors[0].message.contains("nested more than")));
}
