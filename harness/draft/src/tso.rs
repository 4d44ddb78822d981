//! Steps of TSO that have Db2 run a program.

use std::path::Path;

use yang_jcl::{Content, Gap, Step};

use crate::checkout::Checkout;

/// The names of TSO in a batch job.
const TSO: [&str; 3] = ["IKJEFT01", "IKJEFT1A", "IKJEFT1B"];

/// A step of TSO as the one program that it has Db2 run, if it does nothing else.
pub fn started(step: &Step, checkout: &Checkout, near: &Path, gaps: &mut Vec<Gap>) -> Option<Step> {
    let dd = step.dd("SYSTSIN").filter(|_| TSO.contains(&&*step.program) && step.parm.is_none())?;
    let mut text = String::new();
    for part in &dd.parts {
        let cards = match part {
            Content::InStream(cards, _) => cards.clone(),
            Content::Named(dsn) => checkout.cards(dsn, near, &dd.at, gaps)?.1,
            _ => return None,
        };
        for card in cards.lines().map(|card| card.get(..72).unwrap_or(card).trim()) {
            text += &card.strip_suffix(['-', '+']).map_or_else(|| format!("{card}\n"), str::to_owned);
        }
    }
    let begins =
        |command: &str, word: &str| command.split([' ', '(']).next().is_some_and(|it| it.eq_ignore_ascii_case(word));
    let mut commands = text.lines().filter(|it| !["", "DSN", "END"].iter().any(|word| begins(it, word)));
    let run = commands.next().filter(|it| begins(it, "RUN") && commands.next().is_none())?;
    let after = |word: &str| run[run.to_ascii_uppercase().find(word)?..].split_once('(').map(|(_, rest)| rest.trim());
    let program = after(" PROG")?.split_once(')')?.0.trim().to_uppercase();
    // Within the quotes, a quote is written twice.
    let quoted = |rest: &str| Some(rest.strip_prefix('\'')?.replace("''", "\n").split_once("')")?.0.replace('\n', "'"));
    let parm = after(" PARM").and_then(quoted);
    let dds = step.dds.iter().filter(|dd| !dd.name.starts_with("SYSTS")).cloned().collect();
    (parm.is_some() == after(" PARM").is_some()).then(|| Step { program, parm, dds, ..step.clone() })
}
