//! `yang replay`: runs one case again, and shows all that each side did.

use anyhow::Result;
use yang_engine::{Corpus, Plan, SpecFile};
use yang_prover::Watch;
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
    /// Have a twin print its variables: at the head of all `loops`, or after all `statements`
    #[arg(long, value_name = "WHEN")]
    watch: Option<Watch>,
    /// Evaluate a twin's contracts, invariants and variants as it runs
    #[arg(long)]
    checked: bool,
    /// Leave the folders although they hold the values of sensitive fields
    #[arg(long)]
    with_sensitive: bool,
    #[command(flatten)]
    run: WhichRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    watch::stop_on_interrupt()?;
    let mut file = SpecFile::read(&args.run.spec()?)?;
    let is_for_a_twin = args.checked || args.watch.is_some();
    anyhow::ensure!(
        !is_for_a_twin || file.spec.twins().next().is_some(),
        "--watch and --checked are for a twin, and this spec has none; leave them out"
    );
    for twin in file.spec.twins() {
        twin.checks |= args.checked;
        twin.watch = args.watch;
    }
    let plan = Plan::new(file)?;
    let case = Corpus::open(&plan)?.case(&plan, &args.case)?;
    let steps = yang_engine::replay(&plan, &case, args.with_sensitive)?;
    print(&terminal::replay(&steps, as_typed))?;
    Ok(Outcome::clear_if(steps.iter().all(|step| step.causes.is_empty())))
}
