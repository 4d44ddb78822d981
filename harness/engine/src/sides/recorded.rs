//! A side whose outputs were captured elsewhere: a folder that holds a folder for each case.

use std::path::{Path, PathBuf};

use yang_records::Format;
use yang_side::{
    Ask, Effect, Ending, Error, Feed, Identity, Marks, Observation, Point, Port, Role, Runner, Side, SideKind, Way,
};

use super::{Built, Request};
use crate::data::{Listing, fingerprint_path};

pub(super) fn build(request: &Request, folder: &Path) -> crate::Result<Built> {
    let file = request.file;
    let found = file.existing(&format!("{}.recorded", request.key), folder)?;
    let identity = Identity {
        kind: SideKind::Recorded,
        name: folder.display().to_string(),
        sources: vec![fingerprint_path(&file.root, &found)?],
        ..Identity::default()
    };
    let folder = found.canonicalize().map_err(Error::file("find", &found))?;
    let case_folders = crate::data::expand(file, "folders", &file.spec.corpus.folders)?;
    let holds_inputs = case_folders.iter().any(|case| case.canonicalize().is_ok_and(|case| case.starts_with(&folder)));
    let program_parts = [folder.display().to_string()];
    let ports = request.setting.ports.iter().cloned().zip(request.formats.iter().cloned()).collect();
    let step = request.step.to_owned();
    let data = file.spec.data.keys().cloned().chain(request.setting.ports.iter().map(|port| port.name.clone()));
    let (captures, data) = (Some(folder.clone()), data.collect());
    let side = Recorded { folder, step, ports, data, holds_inputs, identity, marks: Marks::default() };
    let mut built = request.built(side, program_parts);
    built.activity.captures = captures;
    Ok(built)
}

struct Recorded {
    folder: PathBuf,
    /// In a job, the folder within each case's.
    step: String,
    ports: Vec<(Port, Format)>,
    /// The name of every data set.
    data: Vec<String>,
    /// Whether the same folders are the corpus, so that `NAME` is an updated file's first content.
    holds_inputs: bool,
    identity: Identity,
    marks: Marks,
}

impl Side for Recorded {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn runner(&self, _: Way) -> yang_side::Result<Box<dyn Runner + '_>> {
        Ok(Box::new(self))
    }

    fn points(&self) -> Vec<Point> {
        self.marks.points()
    }
}

impl Runner for &Recorded {
    fn run(&mut self, feeds: &[Feed<'_>], _: &Ask) -> yang_side::Result<Vec<Observation>> {
        feeds.iter().map(|feed| self.observe(feed.name).map_err(|error| Error::Unusable(error.to_string()))).collect()
    }
}

impl Recorded {
    fn observe(&self, case: &str) -> crate::Result<Observation> {
        let folder = self.folder.join(case).join(&self.step);
        if case.contains('/') || case == ".." || !folder.is_dir() {
            return Ok(Observation::ended(
                Ending::NotStarted("the case has no recording".to_owned()),
                self.ports.len(),
            ));
        }
        let listing = Listing::read(&folder)?;
        let mut used: Vec<_> = [listing.find("exit")?, listing.find("marks")?].into_iter().flatten().collect();
        let text = |name| -> crate::Result<_> {
            let read = |path: &Path| -> crate::Result<_> {
                let bytes = yang_records::read_file(path)?;
                let tidy = Format::text().tidy(&bytes).map_err(|error| crate::Error::data(error).at(path.display()))?;
                Ok(String::from_utf8_lossy(&tidy.bytes).into_owned())
            };
            listing.find(name)?.map(|path| Ok((path, read(path)?))).transpose()
        };
        let code = match text("exit")? {
            Some((path, code)) => {
                code.trim().parse().map_err(|_| crate::Error::data("write just the return code").at(path.display()))?
            }
            None => 0,
        };
        let mut observation = Observation::ended(Ending::Exit(code), self.ports.len());
        for ((port, format), output) in self.ports.iter().zip(&mut observation.outputs) {
            let path = match port.role {
                Role::Input => continue,
                Role::Output => listing.find(&port.name)?,
                Role::Update if self.holds_inputs => listing.find(&format!("{}.after", port.name))?,
                Role::Update => listing.find(&format!("{}.after", port.name))?.or(listing.find(&port.name)?),
            };
            used.extend(path);
            *output = path.map(|path| crate::data::read_as(format, path, &self.folder)).transpose()?;
        }
        observation.trace = self.marks.trace(text("marks")?.iter().flat_map(|(_, marks)| marks.lines()));
        let unread = yang_side::files_in(&folder, |name| used.contains(&&*folder.join(name)));
        observation.effects = unread.into_iter().filter_map(|name| self.effect(name)).collect();
        Ok(observation)
    }

    /// What a file that is no output of the step shows. Most likely the program wrote it, or its name is a slip.
    fn effect(&self, name: String) -> Option<Effect> {
        let lower = name.to_lowercase();
        let stem = lower.split('.').next().unwrap_or_default();
        let is_input = |data: &String| {
            let is_written = |(port, _): &(Port, _)| port.name == *data && port.role == Role::Output;
            data.eq_ignore_ascii_case(stem) && !lower.contains(".after") && !self.ports.iter().any(is_written)
        };
        match self.data.iter().any(is_input) {
            // The corpus accounts for those.
            true if self.holds_inputs => None,
            true => Some(Effect::Beside(name)),
            false if ["", "readme", "thumbs", "desktop"].contains(&stem) || lower.ends_with(".md") => {
                Some(Effect::Beside(name))
            }
            false => Some(Effect::Wrote(name)),
        }
    }
}
