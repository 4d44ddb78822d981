//! `yang survey`: lists the jobs and programs of a checkout, and what stands in the way of each.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf};

use anyhow::{Result, bail};
use yang_draft::{Member, MemberKind};

use crate::{Outcome, output::print};

/// The most causes that the summary lists.
const MOST_CAUSES: usize = 15;
const KINDS: [(MemberKind, &str); 4] = [
    (MemberKind::Job, "Jobs"),
    (MemberKind::Program, "Main programs"),
    (MemberKind::Subprogram, "Subprograms"),
    (MemberKind::Online, "CICS programs"),
];

/// List every job and program of a checkout: what can be run, and what stands in the way of the rest
#[derive(clap::Args)]
pub struct Args {
    /// The checkout
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Print a JSON array, with each obstacle in full
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let members = yang_draft::survey(&args.folder)?;
    if members.is_empty() {
        bail!(
            "{} has no job and no COBOL program; if its members are EBCDIC, convert them first",
            args.folder.display()
        );
    }
    let text = if args.json { serde_json::to_string_pretty(&members)? + "\n" } else { listing(&members)? };
    print(&text.replace(|c: char| c.is_control() && c != '\n', " "))?;
    Ok(Outcome::Clear)
}

fn listing(members: &[Member]) -> Result<String> {
    let mut text = String::new();
    for (kind, heading) in KINDS {
        let (ready, blocked): (Vec<_>, Vec<_>) =
            members.iter().filter(|it| it.kind == kind).partition(|it| it.obstacles.is_empty());
        if !ready.is_empty() {
            writeln!(text, "{heading} that can be run ({})", ready.len())?;
            ready.iter().try_for_each(|member| writeln!(text, "  {}{}", member.file, needs(member)))?;
            writeln!(text)?;
        }
        if !blocked.is_empty() {
            writeln!(text, "{heading} with something in the way ({})", blocked.len())?;
            for member in blocked {
                writeln!(text, "  {}", member.file)?;
                member.obstacles.iter().try_for_each(|it| writeln!(text, "    {}: {}", it.at, it.cause))?;
            }
            writeln!(text)?;
        }
    }
    let mut holds: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for member in members {
        member.obstacles.iter().for_each(|it| holds.entry(&it.cause).or_default().push(&member.file));
    }
    holds.values_mut().for_each(Vec::dedup);
    let mut causes: Vec<_> = holds.into_iter().filter(|(_, files)| files.len() > 1).collect();
    causes.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    if !causes.is_empty() {
        writeln!(text, "What holds up the most members")?;
        causes
            .iter()
            .take(MOST_CAUSES)
            .try_for_each(|(cause, files)| writeln!(text, "  {:>5}  {cause}", files.len()))?;
        writeln!(text)?;
    }
    Ok(text + "Next: yang init FILE, which drafts a spec and gives the ways forward\n")
}

/// What a member that can be run must still be given.
fn needs(member: &Member) -> String {
    let data = (!member.lacks.is_empty()).then(|| format!("data for {}", member.lacks.join(", ")));
    let answers = (!member.stand_ins.is_empty()).then(|| format!("answers for {}", member.stand_ins.join(", ")));
    let all: Vec<_> = data.into_iter().chain(answers).collect();
    if all.is_empty() { String::new() } else { format!("  (needs {})", all.join("; ")) }
}
