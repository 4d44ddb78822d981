//! What a spec says about how to build a COBOL side.

use std::{
    env,
    path::{Path, PathBuf},
};

use yang_cics::{Region, members};
use yang_side::wire::StandIn;
use yang_syntax::{Columns, Reading, Source, Style};

use crate::{
    cics,
    sql::{self, Database},
    zos::{self, Zos},
};

/// The starts of the flags that change how cobc's preprocessor reads text, in ways that the harness's reader lacks.
const PREPROCESSOR_FLAGS: [&str; 16] = [
    "-D",
    "-ext",
    "-conf",
    "-std",
    "-copy",
    "-fformat",
    "-ftab-width",
    "-ftext-column",
    "-fdebugging-line",
    "-fmfcomment",
    "-facucomment",
    "-ffold-copy",
    "-fcomment-paragraphs",
    "-fpartial-replace",
    "-flisting-statements",
    "-ftitle-statement",
];
/// The starts of the dialects whose text the harness's reader takes as cobc does.
const KNOWN_DIALECTS: [&str; 5] = ["default", "ibm", "mvs", "mf", "cobol"];

/// How to build a COBOL side. Paths are relative to the spec's folder.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The main program, then its subprograms, which may be in C.
    pub sources: Vec<PathBuf>,
    /// The folders that hold COPY members. Each source's own folder is searched after them.
    pub copybooks: Vec<PathBuf>,
    /// A folder whose members take the place of any others.
    pub overlay: Option<PathBuf>,
    /// One of cobc's dialects, such as `ibm`.
    pub dialect: Option<String>,
    /// The source format, where it is not to be told from each source's columns.
    pub format: Option<Columns>,
    /// Whether zoned numbers carry their sign as `{A-I}J-R`.
    pub ebcdic_signs: bool,
    /// Whether to stop on a bad subscript, reference or digit.
    pub checks: bool,
    /// Whether text compares, sorts and orders indexed files as it does in EBCDIC.
    pub ebcdic_collation: bool,
    /// What the spec says of z/OS, where the program is to do what it does there.
    pub zos: Option<Zos>,
    /// Further flags for cobc.
    pub flags: Vec<String>,
    /// Whether to leave the probe out.
    pub no_probe: bool,
    /// The port at whose reads a batch case is cut into legs, where the probe is not to choose.
    pub driver: Option<usize>,
    /// The called programs that have data sets in place of code.
    pub stand_ins: Vec<StandIn>,
    /// The region that its programs run in, if they are CICS's, and the files that describe that.
    pub cics: Option<(Region, Vec<PathBuf>)>,
    /// The database that its programs use, if they have SQL.
    pub sql: Option<Database>,
    /// For each COBOL source, the text with [switched edits](crate::edits) that is to be built in its place.
    pub edited: Vec<Vec<u8>>,
}

impl Options {
    /// The flags that decide what the program does.
    pub(crate) fn cobc_flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(self.dialect.iter().map(|dialect| format!("-std={dialect}")));
        // These dialects turn on an arithmetic that is not IBM's, and makes `1000.00 * (124 - 1)` 100000.00.
        let is_ibms = self
            .dialect
            .as_ref()
            .is_some_and(|it| ["ibm", "mvs", "bs2000", "realia"].iter().any(|name| it.starts_with(name)));
        flags.extend(is_ibms.then(|| "-fno-arithmetic-osvs".into()));
        flags.extend(self.format.map(|format| flag_for(format).into()));
        flags.extend(self.overlay.iter().map(|folder| format!("-I{}", folder.display())));
        flags.extend(self.ebcdic_signs.then(|| "-fsign=EBCDIC".into()));
        flags.extend(self.checks.then(|| "-debug".into()));
        // The main program is built as a subprogram of the driver, whatever its own makefile says.
        let kept = self.flags.iter().filter(|flag| !matches!(flag.as_str(), "-x" | "-m"));
        flags.extend(kept.cloned());
        flags.extend(self.zos.iter().flat_map(|_| zos::FLAGS).map(str::to_owned));
        flags
    }

    /// The sources that are COBOL.
    pub fn programs(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(PathBuf::as_path).filter(|source| !is_c(source))
    }

    /// Reads one of its programs, as it is read to be built.
    pub fn read(&self, root: &Path, program: &Path) -> yang_syntax::Result<Source> {
        let source = self.read_as_written(root, program)?;
        let source = if self.sql.is_some() { sql::translate(source)? } else { source };
        match &self.cics {
            Some((region, _)) => cics::translate(source, &region.mapsets),
            None => Ok(source),
        }
    }

    /// The same, with its commands of CICS and its SQL left as they are.
    pub fn read_as_written(&self, root: &Path, program: &Path) -> yang_syntax::Result<Source> {
        let flagged = self.flags.iter().rev().find_map(|flag| match flag.trim_start_matches('-') {
            "free" | "F" => Some(Columns::Free),
            "fixed" => Some(Columns::Fixed),
            _ => None,
        });
        let from_variables = ["COB_COPY_DIR", "COBCPY"].into_iter().filter_map(env::var_os);
        let from_variables: Vec<_> =
            from_variables.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()).collect();
        let folders = self
            .overlay
            .as_deref()
            .into_iter()
            .chain([Path::new("")])
            .chain(self.flagged_folders())
            .chain(self.copy_folders());
        let copy_folders = folders.chain(from_variables.iter().map(PathBuf::as_path)).map(|it| root.join(it)).collect();
        let style = Style::Compiler(flagged.or(self.format));
        let supplied = self.cics.as_ref().map(|(region, _)| members::all(&region.mapsets)).unwrap_or_default();
        Source::read(&root.join(program), &Reading { style, copy_folders, supplied, decimal_comma: None })
    }

    /// Whether only cobc's own preprocessor can read the sources as they are meant.
    pub(crate) fn needs_preprocessor(&self) -> bool {
        let steers = |flag: &String| {
            let flag = flag.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(flag);
            PREPROCESSOR_FLAGS.iter().any(|start| flag.starts_with(start))
        };
        let is_known = |dialect: &String| KNOWN_DIALECTS.iter().any(|start| dialect.starts_with(start));
        self.flags.iter().any(steers) || !self.dialect.iter().all(is_known)
    }

    /// The folders that `-I` names.
    fn flagged_folders(&self) -> Vec<&Path> {
        let mut flags = self.flags.iter();
        let mut folders = Vec::new();
        while let Some(flag) = flags.next() {
            let folder = flag
                .strip_prefix("-I")
                .and_then(|rest| if rest.is_empty() { flags.next().map(String::as_str) } else { Some(rest) });
            folders.extend(folder.map(Path::new));
        }
        folders
    }

    /// Its [folders for members](Self::copy_folders) other than `root`, as they are named from there.
    pub(crate) fn named_copy_folders(&self, root: &Path) -> Vec<String> {
        let folders = self.copy_folders().into_iter().map(|folder| yang_side::relative(root, folder));
        folders.filter(|folder| !folder.is_empty()).collect()
    }

    /// The folders that the spec gives for COPY members, and then those of its sources.
    fn copy_folders(&self) -> Vec<&Path> {
        let mut folders: Vec<&Path> = self.copybooks.iter().map(PathBuf::as_path).collect();
        for beside in self.sources.iter().filter_map(|source| source.parent()) {
            if !beside.as_os_str().is_empty() && !folders.contains(&beside) {
                folders.push(beside);
            }
        }
        folders
    }
}

pub(crate) fn is_c(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "c")
}

pub(crate) fn flag_for(columns: Columns) -> &'static str {
    match columns {
        Columns::Fixed => "-fixed",
        Columns::Free => "-free",
    }
}
