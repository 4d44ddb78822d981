//! A main program together with the subprograms that it calls, and what keeps it from being built.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use yang_cobol::Giver;
use yang_engine::{Error, Result};
use yang_jcl::{At, Gap};
use yang_side::wire::names::RETURN_CODE;

use crate::{
    checkout::Checkout,
    program::{Call, Program},
    shape::Shape,
    source::{line_of, member_name, shown},
};

/// A program, or why it cannot be read.
type Read = std::result::Result<Arc<Program>, String>;

/// The programs of a checkout. Each is read once, however many steps run it.
pub struct Programs<'c> {
    pub checkout: &'c Checkout,
    read: Mutex<HashMap<PathBuf, Arc<OnceLock<Read>>>>,
}

impl<'c> Programs<'c> {
    pub fn of(checkout: &'c Checkout) -> Self {
        Self { checkout, read: Mutex::default() }
    }

    pub fn get(&self, path: &Path) -> Result<Arc<Program>> {
        let slot = self.read.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()).or_default().clone();
        let read = slot.get_or_init(|| read_program(path, self.checkout).map(Arc::new).map_err(|it| it.to_string()));
        read.clone().map_err(Error::data)
    }

    /// The source of the program `name` that is nearest to the file `near`. Any other is pointed out.
    pub fn find(&self, name: &str, at: &At, near: &Path, gaps: &mut Vec<Gap>) -> Option<&'c Path> {
        let found = self.checkout.programs(name, near);
        if let [taken, other, ..] = found[..] {
            let (taken, other) = (shown(taken), shown(other));
            let advice = "See that the first is the one in production.";
            gaps.push(Gap::new(at, format!("{name} was taken from {taken}, but {other} is {name} too. {advice}")));
        }
        found.first().copied()
    }
}

/// A called program that has no COBOL source, and whose arguments are known.
pub struct StandIn {
    pub name: String,
    pub at: At,
    /// Its arguments.
    pub shape: Shape,
    /// Their fields, each with who gives it its value.
    pub fields: Vec<(String, Giver)>,
    /// Its arguments and then the code that it returns, if its caller looks at that.
    pub with_code: Option<Shape>,
}

/// The original of one step.
#[derive(Default)]
pub struct Original {
    /// The main program first.
    pub programs: Vec<Arc<Program>>,
    pub stand_ins: Vec<StandIn>,
    /// The other subprograms that were not found.
    pub missing: Vec<String>,
    /// Whether it needs a system that GnuCOBOL does not have.
    pub is_embedded: bool,
    /// The files of its DDL, if it has SQL.
    pub schema: Option<Vec<PathBuf>>,
}

impl Original {
    pub fn read(main: &Path, programs: &Programs, gaps: &mut Vec<Gap>) -> Result<Self> {
        let mut original = Self::default();
        original.add(programs.get(main)?, programs, gaps).map(|()| original)
    }

    /// Takes a program, with those that it calls.
    pub fn add(&mut self, program: Arc<Program>, programs: &Programs, gaps: &mut Vec<Gap>) -> Result<()> {
        let mut next = self.programs.len();
        self.programs.push(program);
        while let Some(program) = self.programs.get(next).cloned() {
            if let Some((at, language)) = &program.embedded {
                gaps.push(Gap::blocking(at, format!("{}.", yang_cobol::missing_system(language))));
                self.is_embedded = true;
            }
            gaps.extend_from_slice(&program.doubts);
            for call in &program.calls {
                self.follow(&program, call, programs, gaps)?;
            }
            next += 1;
        }
        Ok(())
    }

    /// Whether one of its programs can be called by a name.
    pub fn has(&self, name: &str) -> bool {
        let name = name.to_uppercase();
        self.programs.iter().any(|program| program.entries.contains(&name) || member_name(&program.path) == name)
    }

    fn follow(&mut self, caller: &Program, call: &Call, programs: &Programs, gaps: &mut Vec<Gap>) -> Result<()> {
        let Call { at, name, .. } = call;
        if !call.is_known {
            let advice = "Add each program that it may name to `cobol`.";
            gaps.push(Gap::new(at, format!("CALL {name} takes its program from a variable. {advice}")));
            return Ok(());
        }
        if self.has(name)
            || self.missing.iter().chain(self.stand_ins.iter().map(|it| &it.name)).any(|other| other == name)
            || [yang_cics::commands::ENTRY, yang_cobol::sql::ENTRY].contains(&&**name)
            || yang_cobol::SERVICES.contains(&name.as_str())
        {
            return Ok(());
        }
        match programs.find(name, at, &caller.path, gaps) {
            Some(path) if self.programs.iter().any(|program| program.path == path) => {}
            Some(path) => self.programs.push(programs.get(path)?),
            // libcob and the C library answer these.
            None if name.starts_with(char::is_lowercase)
                || name == "SYSTEM"
                || ["CBL_", "C$"].iter().any(|start| name.starts_with(start)) => {}
            None => self.stand_in(caller, call, programs.checkout, gaps),
        }
        Ok(())
    }

    fn stand_in(&mut self, caller: &Program, Call { at, name, .. }: &Call, checkout: &Checkout, gaps: &mut Vec<Gap>) {
        let why = match checkout.assembler(name) {
            Some(path) => format!("{name} is assembler, in {}", shown(path)),
            None => format!("{name} has no COBOL source here"),
        };
        let calls = || caller.calls.iter().filter(|call| call.name == *name);
        let shape = |call: &Call| Some(Shape::of_items(caller, &Vec::from_iter(call.arguments.as_ref()?)));
        let shapes: Option<Vec<_>> = calls().map(|call| Some((shape(call)?, call))).collect();
        let longest = shapes.and_then(|shapes| shapes.into_iter().rev().max_by_key(|(shape, _)| shape.length));
        match longest.filter(|(shape, _)| shape.length > 0 && yang_engine::spec::is_name(name)) {
            Some((shape, call)) => {
                let code = RETURN_CODE.to_owned();
                let items: Vec<_> = call.arguments.iter().flatten().chain([&code]).collect();
                let (fields, with_code) =
                    (call.fields.clone(), caller.reads_code.then(|| Shape::of_items(caller, &items)));
                self.stand_ins.push(StandIn { name: name.clone(), at: at.clone(), shape, fields, with_code });
                let ways = "Check its fields; or add its source, or a stub, to `cobol` and remove the data set.";
                gaps.push(Gap::new(at, format!("{why}, so the data set {name} stands in for it. {ways}")));
            }
            None => {
                gaps.push(Gap::blocking(at, format!("{why}. {}.", yang_cobol::missing_subprogram(name))));
                self.missing.push(name.clone());
            }
        }
    }

    /// The first of its programs that has a `DISPLAY`.
    pub fn displayer(&self) -> Option<&Program> {
        self.programs.iter().map(Arc::as_ref).find(|program| !program.displays.is_empty())
    }

    /// The codes that its programs give `RETURN-CODE` by name.
    pub fn return_codes(&self) -> impl Iterator<Item = i32> {
        self.programs.iter().flat_map(|program| &program.return_codes).copied()
    }

    pub fn copy_folders(&self) -> Vec<PathBuf> {
        let folders: indexmap::IndexSet<_> = self.programs.iter().flat_map(|program| &program.copy_folders).collect();
        folders.into_iter().cloned().collect()
    }
}

fn read_program(path: &Path, checkout: &Checkout) -> Result<Program> {
    let (tree, folders, supplied) = checkout.read(path)?;
    let fault = tree.source.require_whole().err().or_else(|| tree.data_error().cloned());
    match (fault, tree.embedded.first()) {
        (None, _) => {
            let statements =
                yang_cobol::sql_statements(&tree, Path::new("/")).map_err(|it| Error::data(format!("/{it}")))?;
            let sql = statements.into_iter().map(|(at, text)| (At::new(&Path::new("/").join(at.file), at.line), text));
            Ok(Program { sql: sql.collect(), ..Program::of(path, &tree, &folders, supplied) })
        }
        // Such a program copies members of its system, whose absence is not the real cause.
        (Some(_), Some(block)) => {
            Err(Error::data(yang_cobol::missing_system(&block.language)).at(line_of(tree.place(block.span.start))))
        }
        (Some(fault), None) => Err(Error::data(
            fault.to_string().replace("add its folder to `copybooks`", "name its folder with --search"),
        )),
    }
}
