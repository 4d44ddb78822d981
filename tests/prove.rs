//! `yang prove`, and twins in a run, through the binary.

mod common;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use common::{Outcome, Project};

#[rustfmt::skip]
#[path = "../specs/bill-payment/twin.rs"]
#[allow(dead_code, reason = "a test reads only some fields")]
mod bill_payment;
#[rustfmt::skip]
#[path = "../specs/monthly-interest/twin.rs"]
#[allow(dead_code, reason = "a test reads only some fields")]
#[allow(clippy::manual_range_contains, reason = "the bounds are integers, and the value a decimal")]
mod monthly_interest;
#[rustfmt::skip]
#[path = "../specs/nightly-posting/interest/twin.rs"]
#[allow(dead_code, reason = "it is here to show that Cargo builds it")]
#[allow(unused_variables, reason = "only an invariant reads the counter")]
mod nightly_interest;
#[rustfmt::skip]
#[path = "../specs/valid-decimal/twin.rs"]
mod valid_decimal;

const HALF: &str = "use yang_twin::prelude::*;
#[requires(x >= 0)]
#[ensures(result * 2 <= x)]
fn half(x: i32) -> i32 {
    x / 2
}
";

/// `yang` with a cache of the project's own, and with these scripts in place of tools.
fn yang_with(project: &Project, args: &[&str], tools: &[(&str, &str)]) -> Outcome {
    let mut command = project.command(args);
    command.env("YANG_CACHE", project.path("cache"));
    for (variable, script) in tools {
        if !project.path(variable).exists() {
            project.write(variable, format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(project.path(variable), fs::Permissions::from_mode(0o755)).unwrap();
        }
        command.env(variable, project.path(variable));
    }
    Outcome::of(&mut command)
}

#[test]
fn the_exit_code_tells_proved_from_not_from_unsupported() {
    let project = Project::with(&[("half.rs", HALF)]);
    project.yang(&["prove", "half.rs"]).exits(0).says("half.rs: proved (2 obligations, by z3");
    project.edit("half.rs", "x >= 0", "x >= -1");
    let proof = project.yang(&["prove", "half.rs", "--format", "json"]).exits(1).json();
    assert_eq!(proof["grade"], "unproved");
    assert_eq!(proof["obligations"][1]["result"], "refuted");
    assert_eq!(proof["obligations"][1]["input"], "half(x = -1)");
    project.edit("half.rs", "x / 2", "(x as f32 / 2.0) as i32");
    project.yang(&["prove", "half.rs"]).exits(2).says("half.rs:5:11");
    project.yang(&["prove", "missing.rs"]).exits(2).says("cannot read missing.rs");
}

#[test]
fn a_solver_that_does_not_plainly_say_unsat_proves_nothing() {
    for script in [
        "echo '(error \"line 1\")'; echo unsat",
        "echo unknown",
        "echo unsat; exit 3",
        "true",
        "echo unsat; echo unsat",
    ] {
        let project = Project::with(&[("half.rs", HALF)]);
        yang_with(&project, &["prove", "half.rs"], &[("YANG_Z3", script)]).exits(1).says("unproved: postcondition");
    }
    let project = Project::with(&[("half.rs", HALF)]);
    Outcome::of(project.command(&["prove", "half.rs"]).env("YANG_Z3", "/no/z3")).exits(2).says("apt-get install z3");
}

#[test]
fn solvers_that_disagree_prove_nothing() {
    let project = Project::with(&[("half.rs", HALF)]);
    yang_with(&project, &["prove", "half.rs", "--second-opinion"], &[("YANG_CVC5", "echo sat")])
        .exits(1)
        .says("cvc5 finds a model");
}

#[test]
fn an_auditor_can_replay_each_script() {
    let project = Project::example("monthly-interest");
    project.yang(&["prove", "--smt", "scripts"]).exits(0);
    let scripts: Vec<_> = fs::read_dir(project.path("scripts")).unwrap().collect();
    assert!(scripts.len() > 5);
    for script in scripts {
        assert_eq!(Outcome::of(Command::new("z3").arg("-T:60").arg(script.unwrap().path())).stdout, "unsat\n");
    }
}

#[test]
fn an_unchanged_twin_starts_no_solver_and_no_compiler() {
    let project = Project::example("bill-payment");
    let logged = |tool| format!("echo {tool} >> {}; exec {tool} \"$@\"", project.path("started").display());
    let (z3, rustc) = (logged("z3"), logged("rustc"));
    let started = || {
        project.write("started", "");
        let outcome = yang_with(&project, &["run", "--format", "json"], &[("YANG_Z3", &z3), ("YANG_RUSTC", &rustc)]);
        assert!(outcome.code < 2, "{outcome:?}");
        project.read("started")
    };
    assert!(started().contains("z3"));
    assert_eq!(started(), "");
}

#[test]
fn a_twin_that_does_not_prove_is_run_and_holds_the_gate() {
    let project = Project::example("bill-payment");
    let spec = project.read("yang.toml");
    project
        .write("yang.toml", format!("{}[corpus]\nfiles = [\"small.csv\"]\n", &spec[..spec.find("[corpus]").unwrap()]));
    project.write("small.csv", "ACCT-ID,BALANCE\n1,12.50\n2,-3.00\n");
    project.run(0);
    // Still right on every case, and no longer on every input.
    project.edit("twin.rs", "if account.balance <= 0", "if account.balance < 0");
    let result = project.run(1);
    assert_eq!(result["findings"].as_array().unwrap().len(), 0, "{result}");
    project.yang(&["prove"]).exits(1).says("balance: 0.00");
}

#[test]
fn the_subjects_twins_prove_and_are_ordinary_rust() {
    use yang_twin::prelude::*;
    for subject in ["bill-payment", "monthly-interest", "valid-decimal"] {
        let proof = Project::example(subject).yang(&["prove", "--format", "json"]).exits(0).json();
        assert_eq!(proof["flow"]["notes"].as_array().unwrap().len(), 0);
    }
    assert_eq!(bill_payment::pay(&bill_payment::Account { acct_id: 1, balance: Signed::MAX }).outcome, b'R');
    let loan = monthly_interest::Loan {
        loan_id: 1,
        balance: Signed::from_units(10_040).unwrap(),
        rate: Unsigned::exact(15).unwrap(),
    };
    assert_eq!(monthly_interest::charge_all(&[loan])[0].interest.to_string(), "1.25");
    let operand = valid_decimal::Operand { type_code: 29, digits: *b"12C      ", precision: 3 };
    assert_eq!(valid_decimal::answer(&operand).is_valid, b'Y');
}

/// Each Rust block of a page that begins with the prelude is a whole twin.
#[test]
fn the_manual_s_twins_prove() {
    let pages = [
        include_str!("../docs/proof-tutorial.md"),
        include_str!("../docs/proving.md"),
        include_str!("../docs/twins.md"),
    ];
    let blocks =
        pages.iter().flat_map(|page| page.split("```rust\n").skip(1)).map(|rest| rest.split("```").next().unwrap());
    let twins: Vec<_> = blocks.filter(|block| block.starts_with("use yang_twin")).collect();
    assert!(twins.len() > 5);
    for twin in twins {
        Project::with(&[("twin.rs", twin)]).yang(&["prove", "twin.rs"]).exits(0);
    }
}
