//! The region that a program of CICS runs in: the programs that it goes to, their transactions and their maps.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use indexmap::IndexSet;
use yang_cics::{columns, csd::Resource};
use yang_engine::{Result, spec::marks::MARK};
use yang_jcl::{At, Gap};

use crate::{
    definitions::Csd,
    original::{Original, Programs},
    program::{Command, Program},
    source::{member_name, shown},
};

/// What a draft says under `cics`.
#[derive(Default)]
pub struct Region {
    pub csd: Vec<PathBuf>,
    /// What those define.
    pub resources: Vec<Resource>,
    /// The transactions that they lack, each with its program.
    pub transactions: BTreeMap<String, String>,
    pub maps: Vec<PathBuf>,
    /// Each path, with its file and its key.
    pub paths: BTreeMap<String, (String, String)>,
    pub channel: Option<String>,
    /// Where a case is a conversation, its first turn as CSV, with a column for each field that can be typed in.
    pub first_turn: Option<String>,
}

impl Region {
    /// That of the programs in `original`, which gains those that they need. If it `wanders`, it also gains those that they
    /// hand the terminal to.
    pub fn around(original: &mut Original, wanders: bool, programs: &Programs, gaps: &mut Vec<Gap>) -> Result<Self> {
        let main = original.programs[0].clone();
        let (mut region, mut next, mut met) = (Self::defining(&main, programs, gaps), 0, BTreeSet::new());
        // The programs to which the main one hands its level, and so its terminal.
        let mut peers = BTreeSet::from([member_name(&main.path)]);
        // Those that the user has named, and all that they need.
        let mut core = BTreeSet::from_iter(original.programs.iter().map(|it| member_name(&it.path)));
        while let Some(program) = original.programs.get(next).cloned() {
            for command in &program.commands {
                let is_needed = !matches!(command.name, "XCTL" | "RETURN");
                for (name, is_sure) in region.targets(&program, command, programs, gaps) {
                    peers.extend((!is_needed && peers.contains(&member_name(&program.path))).then(|| name.clone()));
                    let is_core = is_needed && core.contains(&member_name(&program.path));
                    core.extend(is_core.then(|| name.clone()));
                    if (is_needed || wanders) && !original.has(&name) && met.insert(name.clone()) {
                        match find(&name, &command.at, &program, programs, gaps) {
                            Ok(found) => original.add(found, programs, gaps)?,
                            // With no word from a CSD, a program that is left out would pass for one that CICS lacks.
                            Err(why) if is_sure && (is_core || region.find("PROGRAM", &name).is_none()) => {
                                gaps.push(Gap::blocking(&command.at, format!("{name} {why}. Give a stub for it.")));
                                original.missing.push(name);
                            }
                            Err(why) => {
                                let then = "A case that goes to it is not compared.";
                                gaps.push(Gap::new(&command.at, format!("{name} is left out: it {why}. {then}")));
                            }
                        }
                    }
                }
            }
            next += 1;
        }
        let typed = region.find_maps(original, programs, gaps);
        let peers = original.programs.iter().filter(|it| peers.contains(&member_name(&it.path)));
        if peers.flat_map(|it| &it.commands).any(|it| it.name.starts_with("SEND") || it.name.starts_with("RECEIVE")) {
            let (first, header) = (region.entry(&main, gaps), [columns::TRANSACTION, columns::KEY].join(","));
            let (names, blanks) = (String::from_iter(typed.iter().map(|it| format!(",{it}"))), ",".repeat(typed.len()));
            region.first_turn = Some(format!("{header}{names}\n{first},ENTER{blanks}\n"));
        }
        Ok(region)
    }

    /// One with the CSDs that the user has named, or else with the first that knows the main program.
    fn defining(main: &Program, programs: &Programs, gaps: &mut Vec<Gap>) -> Self {
        let all = &programs.checkout.definitions().csds;
        let mut taken: Vec<&Csd> = all.iter().filter(|csd| csd.is_named).collect();
        if taken.is_empty() {
            let mut knowing = all.iter().filter(|csd| csd.knows(&member_name(&main.path)));
            taken.extend(knowing.next());
            let text = match (taken.first(), knowing.next()) {
                (Some(csd), Some(other)) => Some(format!(
                    "{} was taken for the CSD, and not {}. To choose, name one to `yang init`.",
                    shown(&csd.path),
                    shown(&other.path)
                )),
                (None, _) => Some("No CSD has this program, so nothing is recoverable. Name one to `yang init`, or list `recoverable`.".into()),
                _ => None,
            };
            gaps.extend(text.map(|text| Gap::new(&At::new(&main.path, 1), text)));
        }
        let resources = taken.iter().flat_map(|csd| csd.resources.clone()).collect();
        Self { csd: taken.iter().map(|csd| csd.path.clone()).collect(), resources, ..Self::default() }
    }

    pub fn find(&self, kind: &str, name: &str) -> Option<&Resource> {
        self.resources.iter().find(|it| it.kind == kind && it.name == name)
    }

    /// The programs that a command may go to, each with whether it is sure to be meant.
    fn targets(
        &mut self,
        program: &Program,
        command: &Command,
        programs: &Programs,
        gaps: &mut Vec<Gap>,
    ) -> Vec<(String, bool)> {
        let mut names = Vec::new();
        if let Some(argument) = command.get("PROGRAM").filter(|_| matches!(command.name, "LINK" | "XCTL")) {
            names.extend(
                argument.values.iter().map(|name| (name.clone(), argument.item.is_none() || command.name == "LINK")),
            );
            // A menu takes the name from a table.
            let guesses =
                program.words.iter().filter(|it| argument.values.is_empty() && programs.checkout.has_program(it));
            names.extend(guesses.map(|name| (name.clone(), false)));
        }
        for transaction in command.values("TRANSID") {
            if let Some(name) = self.find("TRANSACTION", transaction).and_then(|it| it.get("PROGRAM")) {
                names.push((name.to_owned(), true));
            } else if !self.transactions.contains_key(transaction) {
                let mut name = format!("{MARK}: the program of {transaction}");
                if command.name == "RETURN" {
                    name = member_name(&program.path);
                    gaps.push(Gap::new(
                        &command.at,
                        format!("No CSD has {transaction}, so it is taken to run {name}."),
                    ));
                }
                self.transactions.insert(transaction.clone(), name);
            }
        }
        names
    }

    /// Takes the mapsets that the programs use. Gives the fields that can be typed in, of those of the main program.
    fn find_maps(&mut self, original: &Original, programs: &Programs, gaps: &mut Vec<Gap>) -> IndexSet<String> {
        let (definitions, mut maps, mut typed) = (programs.checkout.definitions(), IndexSet::new(), IndexSet::new());
        for (index, program) in original.programs.iter().enumerate() {
            for command in program.commands.iter().filter(|it| it.name.ends_with(" MAP")) {
                let names = command.get("MAPSET").or(command.get("MAP")).map_or(&[][..], |it| &it.values);
                for name in names {
                    match definitions.mapset(name) {
                        Some((path, Ok(mapset))) => {
                            maps.insert(path.to_owned());
                            let fields = mapset.maps.iter().filter(|_| index == 0).flat_map(|map| &map.fields);
                            let open = fields.filter(|it| !it.name.is_empty() && it.look.is_open());
                            typed.extend(open.map(yang_cics::Field::column_name));
                        }
                        Some((_, Err(gap))) => gaps.push(gap.clone()),
                        None => {
                            let ways = "Name it to `yang init`, or its folder with --search.";
                            gaps.push(Gap::blocking(
                                &command.at,
                                format!("The BMS source of {name} was not found. {ways}"),
                            ));
                        }
                    }
                }
            }
        }
        self.maps = Vec::from_iter(maps);
        typed
    }

    /// The transaction that begins at the main program.
    fn entry(&mut self, main: &Program, gaps: &mut Vec<Gap>) -> String {
        let name = member_name(&main.path);
        let defined = self.resources.iter().filter(|it| it.kind == "TRANSACTION" && it.get("PROGRAM") == Some(&name));
        let known =
            defined.map(|it| &it.name).chain(self.transactions.iter().filter(|it| *it.1 == name).map(|it| it.0));
        Vec::from_iter(known).first().map(|&it| it.clone()).unwrap_or_else(|| {
            let made = String::from_iter(name.chars().take(4));
            gaps.push(Gap::new(
                &At::new(&main.path, 1),
                format!("No transaction is known to run {name}, so it gets {made}."),
            ));
            self.transactions.insert(made.clone(), name);
            made
        })
    }
}

/// The program of a name, or why it cannot be run, as the rest of a sentence.
fn find(
    name: &str,
    at: &At,
    from: &Program,
    programs: &Programs,
    gaps: &mut Vec<Gap>,
) -> std::result::Result<Arc<Program>, String> {
    let path = programs.find(name, at, &from.path, gaps).ok_or("has no COBOL source here")?;
    let original = Original::read(path, programs, &mut Vec::new());
    let original = original
        .map_err(|error| format!("cannot be run ({})", error.to_string().split(". ").next().unwrap_or_default()))?;
    match original.programs.iter().find_map(|program| program.embedded.as_ref()) {
        Some((_, language)) => Err(format!("uses EXEC {language}")),
        None => Ok(original.programs[0].clone()),
    }
}
