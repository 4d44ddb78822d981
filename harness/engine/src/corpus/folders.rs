//! Case folders. Each file in one is an input, a recorded output, refused as a slip, or named in a notice.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use yang_compare::Side;
use yang_records::{Table, closest};
use yang_side::{Role, relative};

use crate::{
    Error, Plan, Result,
    data::{DataSet, Listing, Unused, is_table, patched, read_input, stem},
    plan::Step,
};

/// The files of a recorded case that are no data set.
const RECORDED: [&str; 2] = ["exit", "marks"];

/// The inputs of the case that a folder holds, and whether it holds anything else.
pub(super) fn read_case(plan: &Plan, folder: &Path, unused: &mut Unused) -> Result<(Vec<Option<Vec<u8>>>, bool)> {
    let root = &plan.file.root;
    let listing = Listing::read(folder)?;
    let (mut inputs, mut taken) = (Vec::with_capacity(plan.data.len()), BTreeSet::new());
    for set in &plan.data {
        let [whole, changes] = input_files(set, &listing)?;
        taken.extend(whole.into_iter().chain(changes));
        let whole = whole.map(|path| read_input(set, path, root, unused)).transpose()?;
        inputs.push(match changes {
            Some(changes) => {
                let base = whole.as_deref().or(set.shared.as_deref()).unwrap_or_default();
                Some(patched(set, base, changes, root, unused)?)
            }
            None => whole,
        });
    }
    let has_more = taken.len() < listing.paths().len();
    if has_more {
        refuse_slips(plan, folder, &listing)?;
    }
    if let Some(DataSet { name, .. }) = plan.unfed(|data| inputs[data].is_some()) {
        return Err(Error::corpus(format!("there is no {name}, {name}.csv or {name}.jsonl")).at(relative(root, folder)));
    }
    if inputs.iter().all(Option::is_none) {
        unused.add("A case folder brings no input of its own", root, folder);
    }
    Ok((inputs, has_more))
}

/// The file that holds an input whole, and the one that holds changes to it.
fn input_files<'l>(set: &DataSet, listing: &'l Listing) -> Result<[Option<&'l Path>; 2]> {
    if !set.is_supplied() {
        return Ok([None; 2]);
    }
    Ok([listing.find(&set.name)?, listing.find(&format!("{}.changes", set.name))?])
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Refuses a file that was most likely meant for an input which the case would otherwise go without, such
/// as `ACCOUNTS.csv` or `ACCOUNT.txt.bak` for `ACCOUNT`. Beside the real one, such a file is only named.
fn refuse_slips(plan: &Plan, folder: &Path, listing: &Listing) -> Result<()> {
    for set in plan.data.iter().filter(|set| set.is_supplied()) {
        let [whole, changes] = input_files(set, listing)?;
        for path in listing.paths().iter().filter(|&path| ![whole, changes].contains(&Some(path))) {
            let name = name_of(path);
            let (head, tail) = name.split_once('.').unwrap_or((&name, ""));
            let qualifier = tail.split('.').next().unwrap_or_default();
            let others = plan.data.iter().map(|other| other.name.as_str()).filter(|&other| other != set.name);
            let steps = plan.steps.iter().filter_map(|step| step.name.as_deref()).filter(|_| path.is_dir());
            let is_anothers = others
                .chain(steps)
                .chain(RECORDED)
                .chain(["README"])
                .any(|other| other.eq_ignore_ascii_case(head) || other.eq_ignore_ascii_case(&stem(path)));
            if is_anothers || qualifier.eq_ignore_ascii_case("after") || closest(&set.name, [head]).is_none() {
                continue;
            }
            let meant = match closest("changes", [qualifier]) {
                Some(_) if changes.is_none() => format!("{}.changes.csv", set.name),
                None if whole.or(changes).is_none() => set.name.clone(),
                _ => continue,
            };
            let problem = format!("{name:?} is no data set; did you mean {meant}? If not, move it or rename it");
            return Err(Error::corpus(problem).at(relative(&plan.file.root, folder)));
        }
    }
    Ok(())
}

/// Names all that lies in the case folders, and in the folders of recorded sides, and that nothing reads.
/// `has_case` tells whether the corpus has a case of some name.
pub(super) fn name_unread(
    plan: &Plan,
    cases: &[PathBuf],
    tables: &[PathBuf],
    has_case: &dyn Fn(&str) -> bool,
    unused: &mut Unused,
) -> Result<()> {
    let root = &plan.file.root;
    // Two patterns, or a pattern and a side, may spell one folder in two ways.
    let real = |path: &Path| path.canonicalize().map_err(Error::file("find", path));
    let mut found = BTreeSet::new();
    let mut read: BTreeSet<_> = tables.iter().map(|table| real(table)).collect::<Result<_>>()?;
    for folder in cases {
        let folder = real(folder)?;
        let listing = Listing::read(&folder)?;
        for set in &plan.data {
            read.extend(input_files(set, &listing)?.into_iter().flatten().map(Path::to_owned));
        }
        found.extend(listing.into_paths());
        read.insert(folder);
    }
    for step in &plan.steps {
        for (side, _) in step.sides() {
            let Some(recorded) = &step.side(side).activity.captures else { continue };
            for case in Listing::read(recorded)?.into_paths().into_iter().filter(|path| path.is_dir()) {
                let folder = step.name.as_ref().map_or_else(|| case.clone(), |step| case.join(step));
                if !has_case(&name_of(&case)) {
                    unused.add("A recorded case is not in the corpus, and was not compared", root, &case);
                } else if folder.is_dir() {
                    let listing = Listing::read(&folder)?;
                    read.extend(recorded_files(step, side, &listing, root, unused)?);
                    found.extend(listing.into_paths());
                    read.insert(folder);
                }
            }
        }
    }
    let root = &real(root)?;
    for path in found.difference(&read) {
        unused.add(
            format!("Nothing reads {:?} in the folder of a case", name_of(path)),
            root,
            path.parent().unwrap_or(path),
        );
    }
    Ok(())
}

/// The files that a recorded side reads for one step of one case. A side has no notices of its own for
/// each case, so the titles and other sheets of its tables are accounted for here.
fn recorded_files(
    step: &Step,
    side: Side,
    listing: &Listing,
    root: &Path,
    unused: &mut Unused,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for name in RECORDED {
        files.extend(listing.find(name)?.map(Path::to_owned));
    }
    for port in step.ports.iter().filter(|port| port.role.is_written()) {
        let after = if port.role == Role::Update { listing.find(&format!("{}.after", port.name))? } else { None };
        let Some(path) = after.or(listing.find(&port.name)?) else { continue };
        let format = &port.formats[side];
        if is_table(format, path) {
            let table = Table::open(path, &|name| format.find(name).is_some())?;
            table.asides().iter().for_each(|aside| unused.add(aside, root, path));
        }
        files.push(path.to_owned());
    }
    Ok(files)
}
