//! Facts read from the C that cobc generates: the entry point, the files, the calls, and the
//! fastest way in which the program can safely run.

use std::path::Path;

use yang_side::{Place, Way, relative};

use crate::{
    program::{self, FileKind, ProgramFile},
    text,
};

/// Parts of the names of libcob's routines that need a real folder.
const NEED_A_FOLDER: [&str; 4] = ["cob_sys_system", "_file", "_dir", "cob_sys_chdir"];
/// The starts of the names of libcob's functions that leave state which a resident host cannot reset.
const LEAVE_STATE: [&str; 19] = [
    "cob_accept_arg_value",
    "cob_accept_field",
    "cob_allocate",
    "cob_chain_setup",
    "cob_decimal_push",
    "cob_display_arg_number",
    "cob_display_command_line",
    "cob_display_env",
    "cob_extfh_",
    "cob_field_accept",
    "cob_field_display",
    "cob_intr_random",
    "cob_ready_trace",
    "cob_report_",
    "cob_resolve_func",
    "cob_screen_",
    "cob_set_environment",
    "cob_set_locale",
    "cob_sys_",
];

/// One source file, as cobc has translated it.
pub struct Translation {
    pub preprocessed: String,
    pub c: String,
    /// The headers that hold its variables.
    pub variables: String,
}

/// The text between each `start` and the `end` that follows it.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    let after = text.split(start).skip(1);
    after.filter_map(move |rest| Some(rest.split_once(end)?.0))
}

impl Translation {
    /// The symbol of the first program, and the number of parameters that it takes.
    pub fn entry(&self) -> Option<(&str, usize)> {
        let (_, program) = self.c.split_once("/* PROGRAM-ID '")?;
        let symbol = between(program, "/* ENTRY '", "'").next()?;
        let (_, rest) = program.split_once(&format!("\n{symbol} ("))?;
        let parameters = rest.split_once(')')?.0.split(',');
        Some((
            symbol,
            parameters
                .filter(|&parameter| !matches!(parameter, "" | "void"))
                .count(),
        ))
    }

    /// Whether `CALL name` finds a program or an entry point here.
    pub fn defines(&self, name: &str) -> bool {
        let symbol = name.replace('-', "__");
        between(&self.c, "/* PROGRAM-ID '", "'").any(|program| program == name)
            || between(&self.c, "/* ENTRY '", "'")
                .any(|entry| entry.trim_start_matches('_') == symbol)
    }

    /// Each `CALL` of a literal name that has no `ON EXCEPTION`.
    pub fn calls(&self, root: &Path) -> Vec<(&str, Place)> {
        let mut calls = Vec::new();
        for statement in self.c.split("/* Line: ").skip(1) {
            let Some(name) = between(statement, "cob_resolve_cobol (\"", "\", 0, 1)").next() else {
                continue;
            };
            let comment = statement.split(" */").next().unwrap_or_default();
            if let [line, _, file] = comment.splitn(3, ": ").collect::<Vec<_>>()[..]
                && !name.contains('"')
            {
                let (file, line) = (
                    relative(root, file.as_ref()),
                    line.trim().parse().unwrap_or(1),
                );
                calls.push((name, Place { file, line }));
            }
        }
        calls
    }

    pub fn fastest(&self) -> Way {
        let mut called = self.c.match_indices("cob_").map(|(at, _)| {
            let name =
                self.c[at..].split(|letter: char| letter != '_' && !letter.is_ascii_alphanumeric());
            { name }.next().unwrap_or_default()
        });
        let needs_a_folder = |name: &str| {
            name.starts_with("cob_sys_") && NEED_A_FOLDER.iter().any(|part| name.contains(part))
        };
        // A recursive program has a module for each call, and `CANCEL` cannot reach them.
        let recursive = self
            .variables
            .lines()
            .any(|line| line.starts_with("cob_module\t"));
        if called.clone().any(needs_a_folder) {
            Way::Isolated
        } else if recursive
            || called.any(|name| LEAVE_STATE.iter().any(|start| name.starts_with(start)))
        {
            Way::Forked
        } else {
            Way::Resident
        }
    }

    pub fn files(&self, root: &Path) -> Vec<ProgramFile> {
        let mut selects = program::selects(&text::words(&self.preprocessed));
        let mut files = Vec::new();
        for (at, _) in self.c.match_indices("->select_name = ") {
            let handle = self.c[..at]
                .rsplit([' ', '\t', '\n'])
                .next()
                .unwrap_or_default();
            let member = |name: &str| {
                let (_, rest) = self.c[at..].split_once(&format!("{handle}->{name} = "))?;
                rest.split_once(';')?.0.parse::<usize>().ok()
            };
            let select = self.c[at..].split('"').nth(1).unwrap_or_default();
            let declared = selects.iter().position(|(name, _)| name.is(select));
            let declared = declared.map(|position| selects.remove(position));
            let kinds = [
                FileKind::Sequential,
                FileKind::LineSequential,
                FileKind::Relative,
                FileKind::Indexed,
            ];
            let Some(&kind) = member("organization").and_then(|number| kinds.get(number)) else {
                continue;
            };
            let assign = match member("flag_select_features").unwrap_or(0) {
                features if features & 0x10 != 0 => "/dev/stdin",
                features if features & 0x20 != 0 => "/dev/stdout",
                _ => declared.map_or(select, |(_, assign)| assign),
            };
            let opened = |modes: &[&str]| {
                self.arguments("cob_open", handle)
                    .any(|rest| modes.iter().any(|mode| rest.starts_with(mode)))
            };
            let sorted = |function| {
                between(&self.c, function, ")")
                    .any(|list| list.split(", ").skip(1).any(|file| file == handle))
            };
            let longest = member("record_max").unwrap_or(0);
            files.push(ProgramFile {
                select: select.to_owned(),
                assign: assign.to_owned(),
                at: declared.map(|(name, _)| name.place(root)),
                port: None,
                kind,
                shortest: member("record_min").unwrap_or(longest),
                longest,
                reads: opened(&["1", "3", "COB_OPEN_I"]) || sorted("cob_file_sort_using ("),
                writes: opened(&["2", "3", "4", "COB_OPEN_O", "COB_OPEN_I_O", "COB_OPEN_E"])
                    || sorted("cob_file_sort_giving ("),
                advancing: kind == FileKind::Sequential
                    && self.arguments("cob_write", handle).any(advances),
            });
        }
        files
    }

    /// For each call of `function` on `handle`, the rest of its line.
    fn arguments(&self, function: &str, handle: &str) -> impl Iterator<Item = &str> {
        let start = format!("{function} ({handle}, ");
        self.c
            .lines()
            .filter_map(move |line| Some(line.split_once(&start)?.1))
    }
}

/// Whether the options among `record, options, status, page end);` are not just 0.
fn advances(arguments: &str) -> bool {
    !arguments.contains(", 0, ")
}
