//! The maps and the resource definitions of CICS that a checkout has.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use yang_cics::{Mapset, Problem, csd};
use yang_jcl::{At, Gap};

use crate::{
    ddl::is_ddl,
    source::{has_ending, member_name, read_text},
};

/// One file of `DEFINE` commands.
pub struct Csd {
    pub path: PathBuf,
    pub resources: Vec<csd::Resource>,
    /// Whether the user has named it.
    pub is_named: bool,
}

/// All of them, with those that the user has named first.
#[derive(Default)]
pub struct Definitions {
    /// By name. One that cannot be read goes by the name of its file.
    mapsets: HashMap<String, (PathBuf, Result<Mapset, Gap>)>,
    pub csds: Vec<Csd>,
}

/// Whether a member that is neither COBOL nor a job is for CICS.
pub fn is_definition(text: &str) -> bool {
    is_mapset(text) || csd::parse(text).is_ok_and(|all| all.iter().any(|it| it.get("GROUP").is_some()))
}

fn is_mapset(text: &str) -> bool {
    text.to_uppercase().contains(" DFHMSD")
}

impl Definitions {
    pub fn of(named: &[PathBuf], others: &[PathBuf]) -> Self {
        let mut all = Self::default();
        let others = others.iter().filter(|path| has_ending(path, "bms map csd rdo jcl cntl"));
        for (index, path) in named.iter().chain(others).enumerate() {
            let (text, is_named) = (read_text(path).unwrap_or_default(), index < named.len());
            if is_mapset(&text) && !yang_jcl::is_job(&text) {
                let unread = |Problem(line, problem)| Gap::blocking(&At::new(path, line as u32), format!("{problem}."));
                let mapset = Mapset::parse(&text).map_err(unread);
                let name = mapset.as_ref().map_or_else(|_| member_name(path), |it| it.name.clone());
                all.mapsets.entry(name).or_insert((path.clone(), mapset));
            } else if (!yang_jcl::is_job(&text) || text.to_uppercase().contains("DFHCSDUP")) && !is_ddl(&text) {
                all.csds.extend(csd::parse(&text).ok().map(|resources| Csd {
                    path: path.clone(),
                    resources,
                    is_named,
                }));
            }
        }
        all.csds.sort_by_key(|csd| (!csd.is_named, !has_ending(&csd.path, "csd")));
        all
    }

    pub fn mapset(&self, name: &str) -> Option<(&Path, Result<&Mapset, &Gap>)> {
        self.mapsets.get(name).map(|(path, mapset)| (&**path, mapset.as_ref()))
    }
}

impl Csd {
    /// Whether it defines a program, or a transaction that runs it.
    pub fn knows(&self, program: &str) -> bool {
        self.resources
            .iter()
            .any(|it| (it.kind == "PROGRAM" && it.name == program) || it.get("PROGRAM") == Some(program))
    }
}
