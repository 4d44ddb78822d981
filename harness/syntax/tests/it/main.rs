//! The reader and the tree, by themselves and against cobc.

mod against_cobc;
mod fuzz;
mod restate;
mod sources;
mod trees;

use yang_syntax::{Reading, Source, Style, Tree};

fn as_compiler() -> Reading {
    Reading { style: Style::Compiler(None), ..Reading::default() }
}

fn parse(text: &str) -> Tree {
    Tree::parse(Source::parse("P.cbl".as_ref(), text.as_bytes(), &as_compiler()).unwrap())
}

/// A program in free form.
fn program(data: &str, procedures: &str) -> String {
    format!(
        "IDENTIFICATION DIVISION. PROGRAM-ID. P.\nDATA DIVISION. WORKING-STORAGE SECTION.\n{data}\n\
         PROCEDURE DIVISION.\n{procedures}\n"
    )
}
