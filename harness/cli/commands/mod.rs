//! One file for each command.

mod decode;
mod diff;
mod encode;
mod layout;
mod prove;

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Prove(prove::Args),
    Diff(diff::Args),
    Decode(decode::Args),
    Encode(encode::Args),
    Layout(layout::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Prove(args) => prove::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Decode(args) => decode::run(args),
            Self::Encode(args) => encode::run(args),
            Self::Layout(args) => layout::run(args),
        }
    }
}
