//! What a side's table in the spec names as its program. Only here do its keys decide its kind.

use std::path::{Path, PathBuf};

use yang_cics::{Mapset, Region};
use yang_result::{Error, Result};
use yang_side::SideKind;
use yang_syntax::{Columns, Tree};

use super::SideSpec;

/// The one program that a side names.
#[derive(Clone, Copy)]
pub(crate) enum Program<'a> {
    Cobol(&'a [PathBuf]),
    Command(&'a [String]),
    Worker(&'a [String]),
    Service(&'a [String]),
    Recorded(&'a Path),
    Twin(&'a Path),
    Utility(&'a str),
}

impl Program<'_> {
    pub fn kind(self) -> SideKind {
        match self {
            Self::Cobol(_) => SideKind::Cobol,
            Self::Command(_) => SideKind::Command,
            Self::Worker(_) => SideKind::Worker,
            Self::Service(_) => SideKind::Service,
            Self::Recorded(_) => SideKind::Recorded,
            Self::Twin(_) => SideKind::Twin,
            Self::Utility(_) => SideKind::Utility,
        }
    }

    /// The keys that it takes, of those that only some kinds do.
    fn own_keys(self) -> &'static [&'static str] {
        match self {
            Self::Cobol(_) => &[
                "copybooks",
                "dialect",
                "source_format",
                "platform",
                "options",
                "collation",
                "flags",
                "checks",
                "cics",
            ],
            Self::Service(_) => &["ready", "ready_within", "request"],
            Self::Twin(_) => &["checks", "entry"],
            Self::Utility(_) => &["cards", "symbols", "join1_cards", "join2_cards", "absent"],
            Self::Command(_) | Self::Worker(_) | Self::Recorded(_) => &[],
        }
    }
}

impl SideSpec {
    /// Its program, where it names exactly one.
    pub(crate) fn program(&self) -> Option<Program<'_>> {
        let named = [
            self.cobol.as_deref().map(Program::Cobol),
            self.command.as_deref().map(Program::Command),
            self.worker.as_deref().map(Program::Worker),
            self.service.as_deref().map(Program::Service),
            self.recorded.as_deref().map(Program::Recorded),
            self.twin.as_deref().map(Program::Twin),
            self.utility.as_deref().map(Program::Utility),
        ];
        let mut named = named.into_iter().flatten();
        named.next().filter(|_| named.next().is_none())
    }

    /// Whether it names one program, whose kind has this capability.
    pub fn has(&self, capability: fn(SideKind) -> bool) -> bool {
        self.program().is_some_and(|program| capability(program.kind()))
    }

    /// The source files that the harness can read and edit, with the main program first.
    pub fn editable_sources(&self) -> &[PathBuf] {
        self.cobol.as_deref().unwrap_or_default()
    }

    /// The trees of those files, read as they are to be built.
    pub fn trees(&self, root: &Path) -> impl Iterator<Item = Result<Tree>> + use<> {
        self.parsed(root, yang_cobol::Options::read)
    }

    /// The same, with their commands of CICS and their SQL left as they are.
    pub fn trees_as_written(&self, root: &Path) -> impl Iterator<Item = Result<Tree>> + use<> {
        self.parsed(root, yang_cobol::Options::read_as_written)
    }

    fn parsed(
        &self,
        root: &Path,
        read: fn(&yang_cobol::Options, &Path, &Path) -> yang_syntax::Result<yang_syntax::Source>,
    ) -> std::vec::IntoIter<Result<Tree>> {
        let options = yang_cobol::Options {
            sources: self.editable_sources().to_vec(),
            copybooks: self.copybooks.to_vec(),
            format: self.columns().ok().flatten(),
            flags: self.flags.to_vec(),
            cics: self.cics.as_ref().map(|cics| {
                let mapsets =
                    cics.maps.iter().filter_map(|path| super::cics::read(root, path, Mapset::parse).ok()).collect();
                (Region { mapsets, ..Region::default() }, Vec::new())
            }),
            sql: (!self.schema.is_empty()).then(Default::default),
            ..Default::default()
        };
        let read = |program| read(&options, root, program).map(Tree::parse).map_err(Error::data);
        options.programs().map(read).collect::<Vec<_>>().into_iter()
    }

    /// Whether its `platform` is z/OS, in any of the ways that people write that.
    pub(crate) fn is_for_zos(&self) -> bool {
        self.platform.as_ref().is_some_and(|name| yang_records::fold_name(name) == "ZOS")
    }

    /// What `source_format` says, or else the words that it takes.
    pub(crate) fn columns(&self) -> std::result::Result<Option<Columns>, &'static str> {
        match self.source_format.as_deref() {
            None => Ok(None),
            Some("fixed") => Ok(Some(Columns::Fixed)),
            Some("free") => Ok(Some(Columns::Free)),
            Some(_) => Err(r#"write "fixed" or "free""#),
        }
    }

    /// The first key that it has and `program` does not take, with the side that the key is for.
    pub(crate) fn misplaced_key(&self, program: Program) -> Option<(&'static str, &'static str)> {
        const COBOL: &str = "a side that is built from COBOL source";
        let keys = [
            ("copybooks", !self.copybooks.is_empty(), COBOL),
            ("dialect", self.dialect.is_some(), COBOL),
            ("source_format", self.source_format.is_some(), COBOL),
            ("platform", self.platform.is_some(), COBOL),
            ("options", self.options.is_some(), COBOL),
            ("collation", self.collation.is_some(), COBOL),
            ("flags", !self.flags.is_empty(), COBOL),
            ("cics", self.cics.is_some(), COBOL),
            ("checks", self.checks, COBOL),
            ("entry", self.entry.is_some(), "a twin"),
            ("ready", self.ready.is_some(), "a service"),
            ("ready_within", self.ready_within.is_some(), "a service"),
            ("request", !self.request.is_empty(), "a service"),
            ("cards", self.cards.is_some(), "a utility"),
            ("symbols", self.symbols.is_some(), "a utility"),
            ("join1_cards", self.join1_cards.is_some(), "a utility"),
            ("join2_cards", self.join2_cards.is_some(), "a utility"),
            ("absent", !self.absent.is_empty(), "a utility"),
        ];
        let misplaced = keys.into_iter().find(|(key, is_given, _)| *is_given && !program.own_keys().contains(key));
        misplaced.map(|(key, _, owner)| (key, owner))
    }
}
