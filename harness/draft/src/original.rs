//! A main program together with the subprograms that it calls, and what keeps it from being built.

use std::path::{Path, PathBuf};

use yang_engine::{Error, Result};
use yang_jcl::{At, Gap};

use crate::{
    checkout::{Checkout, member_name},
    program::{Call, Program},
    source::{line_of, shown},
};

/// The original of one step.
#[derive(Default)]
pub struct Original {
    /// The main program first.
    pub programs: Vec<Program>,
    /// The subprograms that were not found.
    pub missing: Vec<String>,
    /// Whether it needs a system that GnuCOBOL does not have.
    pub is_embedded: bool,
}

impl Original {
    pub fn read(main: &Path, checkout: &Checkout, gaps: &mut Vec<Gap>) -> Result<Self> {
        let mut original = Self { programs: vec![read_program(main, checkout)?], ..Self::default() };
        let mut next = 0;
        while let Some(program) = original.programs.get_mut(next) {
            if let Some((at, language)) = &program.embedded {
                gaps.push(Gap::new(at, format!("{}.", yang_cobol::missing_system(language))));
                original.is_embedded = true;
            }
            gaps.append(&mut program.doubts);
            for call in std::mem::take(&mut program.calls) {
                original.follow(call, checkout, gaps)?;
            }
            next += 1;
        }
        Ok(original)
    }

    fn follow(&mut self, Call { at, name, is_known }: Call, checkout: &Checkout, gaps: &mut Vec<Gap>) -> Result<()> {
        if !is_known {
            gaps.push(Gap::new(
                &at,
                format!("CALL {name} takes its program from a variable. Add each program that it may name to `cobol`."),
            ));
            return Ok(());
        }
        let upper = name.to_uppercase();
        let is_here = |program: &Program| program.entries.contains(&upper) || member_name(&program.path) == upper;
        if self.programs.iter().any(is_here)
            || self.missing.contains(&name)
            || yang_cobol::SERVICES.contains(&name.as_str())
        {
            return Ok(());
        }
        match find_program(&name, &at, checkout, gaps) {
            Some(path) if self.programs.iter().any(|program| program.path == path) => {}
            Some(path) => self.programs.push(read_program(path, checkout)?),
            // libcob and the C library answer these.
            None if name.starts_with(char::is_lowercase)
                || name == "SYSTEM"
                || ["CBL_", "C$"].iter().any(|start| name.starts_with(start)) => {}
            None => {
                let source = checkout
                    .assembler(&name)
                    .map(|path| format!(" {} is assembler, which GnuCOBOL cannot build.", shown(path)));
                gaps.push(Gap::new(
                    &at,
                    format!("{}.{}", yang_cobol::missing_subprogram(&name), source.unwrap_or_default()),
                ));
                self.missing.push(name);
            }
        }
        Ok(())
    }

    pub fn copy_folders(&self) -> Vec<PathBuf> {
        let folders: indexmap::IndexSet<_> = self.programs.iter().flat_map(|program| &program.copy_folders).collect();
        folders.into_iter().cloned().collect()
    }
}

/// The nearest source of the program `name`. Any other is pointed out.
pub fn find_program<'c>(name: &str, at: &At, checkout: &'c Checkout, gaps: &mut Vec<Gap>) -> Option<&'c Path> {
    let found = checkout.programs(name);
    if let [taken, other, ..] = found[..] {
        let (taken, other) = (shown(taken), shown(other));
        gaps.push(Gap::new(
            at,
            format!(
                "{name} was taken from {taken}, but {other} is {name} too. See that the first is the one in production."
            ),
        ));
    }
    found.first().copied()
}

fn read_program(path: &Path, checkout: &Checkout) -> Result<Program> {
    let (tree, folders) = checkout.read(path)?;
    let fault = tree.source.require_whole().err().or_else(|| tree.data_error().cloned());
    match (fault, tree.embedded.first()) {
        (None, _) => Ok(Program::of(path, &tree, &folders)),
        // Such a program copies members of its system, whose absence is not the real cause.
        (Some(_), Some(block)) => {
            Err(Error::data(yang_cobol::missing_system(&block.language)).at(line_of(tree.place(block.span.start))))
        }
        (Some(fault), None) => Err(Error::data(
            fault.to_string().replace("add its folder to `copybooks`", "name its folder with --search"),
        )),
    }
}
