//! What is said of a proof that fails.

use std::time::Duration;

use yang_prover::{Obligation, Options, Status, TwinSource};

use crate::changed;

fn first_open(text: &str) -> Obligation {
    let options = Options { time_limit: Duration::from_millis(400), ..Options::default() };
    let proof = yang_prover::prove(&TwinSource::new("twin.rs", text), &options).unwrap();
    proof.obligations.into_iter().find(|it| it.result != Status::Proved).unwrap()
}

/// `pay` belongs inside the outer loop.
const NEVER_RESET: &str = "
    struct Shift { worker: u64, site: [u8; 4], minutes: u32 }
    struct Worker { id: u64, site: [u8; 4], rate: u32 }
    #[logic]
    fn earned(shifts: &[Shift], worker: &Worker, n: usize) -> u128 {
        if n == 0 { return 0; }
        let shift = &shifts[n - 1];
        earned(shifts, worker, n - 1) + if shift.worker == worker.id { shift.minutes as u128 * worker.rate as u128 / 6000 } else { 0 }
    }
    #[requires(shifts.len() < 1000)]
    #[requires(forall(1..workers.len(), |k| workers[k - 1].id < workers[k].id))]
    #[requires(shifts.iter().all(|shift| workers.iter().any(|it| it.id == shift.worker && it.site == shift.site)))]
    fn run(shifts: &[Shift], workers: &[Worker]) {
        let mut pay: u128 = 0;
        for w in 0..workers.len() {
            for s in 0..shifts.len() {
                invariant!(pay == earned(shifts, &workers[w], s));
                if shifts[s].worker == workers[w].id {
                    pay = pay.wrapping_add(shifts[s].minutes as u128 * workers[w].rate as u128 / 6000);
                }
            }
        }
    }";

#[test]
fn a_total_that_is_never_reset_is_refuted_behind_a_strict_precondition() {
    assert_eq!(first_open(NEVER_RESET).result, Status::Refuted);
}

#[test]
fn nonlinear_arithmetic_is_blamed_only_where_it_is_the_obstacle() {
    // No input that is tried is as long as this.
    let unreached = first_open(&changed(
        NEVER_RESET,
        "let mut pay: u128 = 0;",
        "let mut pay: u128 = 0; if shifts.len() < 500 { return; }",
    ));
    assert!(!unreached.hint.as_ref().unwrap().contains("nonlinear"), "{unreached:?}");
    let cubes = "#[requires(x > 0 && y > 0)] #[ensures(x * x * x + y * y * y != z * z * z)] fn cubes(x: u32, y: u32, z: u32) {}";
    assert!(first_open(cubes).hint.unwrap().contains("nonlinear"));
}

#[test]
fn a_logic_function_promises_nothing_beyond_the_types_of_its_parameters() {
    let share = "#[logic] #[ensures(result <= 100)] fn share(n: u8) -> u32 { n as u32 * 100 / 255 }
        #[ensures(share(n + 0) <= 100)] fn run(n: u8) -> u32 { share(n) }";
    assert_eq!(crate::prove(share).unwrap().grade, yang_prover::Grade::Proved);
    let beyond = first_open(&changed(share, "n + 0", "n + 9"));
    assert_eq!((&*beyond.function, beyond.result), ("run", Status::Refuted));

    let steps = "#[logic] #[ensures(result <= 255)] fn steps(n: u8) -> u32 { if n == 0 { 0 } else { steps(n - 1) * 0 + n as u32 } }";
    assert!(first_open(steps).hint.unwrap().contains("have no upper bound"));
    let bounded = changed(steps, "#[logic]", "#[logic] #[requires(n <= 255)]");
    assert_eq!(crate::prove(&bounded).unwrap().grade, yang_prover::Grade::Proved);
}

#[test]
fn a_length_beside_a_decimal_is_told_to_be_cast() {
    let code = "use yang_twin::prelude::*;
        #[ensures(true)] fn run(sum: Signed<3, 2>, items: &[u8]) -> bool { Signed::<3, 2>::exact(sum * items.len()).is_ok() }";
    let error = crate::prove(code).unwrap_err().to_string();
    assert!(error.contains("cast it"), "{error}");
}

#[test]
fn an_error_that_is_only_raised_is_told_to_be_returned() {
    let code = "#[ensures(true)] fn run(n: u8) -> Result<u8, u8> { if n > 9 { Err(4u8)?; } Ok(n) }";
    let error = crate::prove(code).unwrap_err().to_string();
    assert!(error.contains("write `return Err(e);`"), "{error}");
}

#[test]
fn an_integer_is_told_to_be_converted_by_name() {
    let code = "struct Id(u16); impl From<u16> for Id { fn from(n: u16) -> Id { Id(n) } }
        #[ensures(result.0 == n)] fn run(n: u16) -> Id { n.into() }";
    let error = crate::prove(code).unwrap_err().to_string();
    assert!(error.contains("write `Id::from(..)`"), "{error}");
    assert_eq!(crate::prove(&changed(code, "n.into()", "Id::from(n)")).unwrap().grade, yang_prover::Grade::Proved);
}
