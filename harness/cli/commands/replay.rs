//! `yang replay`.

use anyhow::Result;
use yang_engine::{Corpus, Plan, SpecFile};
use yang_report::terminal;

use crate::{
    Outcome,
    output::{WhichRun, as_typed, print},
    watch,
};

/// Run one case again, and leave both sides' folders for a debugger
#[derive(clap::Args)]
pub struct Args {
    /// The case's name
    case: String,
    #[command(flatten)]
    run: WhichRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    watch::stop_on_interrupt()?;
    let plan = Plan::new(SpecFile::read(&args.run.spec()?)?)?;
    let case = Corpus::open(&plan)?.case(&plan, &args.case)?;
    let steps = yang_engine::replay(&plan, &case)?;
    print(&terminal::replay(&steps, as_typed))?;
    Ok(Outcome::clear_if(
        steps.iter().all(|step| step.causes.is_empty()),
    ))
}
