//! The worked subjects, as a newcomer meets them.

use std::path::Path;

use serde_json::json;

use crate::{
    common::Project,
    pair::{ids, outline},
};

/// A report without what differs from machine to machine.
fn steady(report: &str) -> String {
    let lines = report.lines().filter(|line| !line.contains("stored in") && !line.contains("z3"));
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn bill_payment_drops_a_billion_in_one_move() {
    let project = Project::example("bill-payment");
    let result = project.run(1);
    assert_eq!(
        outline(&result),
        ["divergence high-order-truncation original-defect evidence 31: billion above-a-billion largest"]
    );
    assert_eq!(result["findings"][0]["smallest"]["BALANCE"], "1000000000.00");
    assert_eq!(result["fidelity_gaps"][0]["cases"], json!(["billion", "above-a-billion", "largest"]));
    insta::assert_snapshot!("bill_payment_run", steady(&project.yang(&["run"]).stdout));
    insta::assert_snapshot!("bill_payment_show", project.yang(&["show", &ids(&result)[0]]).stdout);
}

#[test]
fn monthly_interest_overflows_on_four_loans() {
    let found = outline(&Project::example("monthly-interest").run(1));
    assert_eq!(
        found,
        ["divergence high-order-truncation original-defect evidence 41: loan-57 loan-163 loan-288 loan-371"]
    );
}

#[test]
fn valid_decimal_has_a_defect_on_each_side_and_lucky_agreements() {
    let project = Project::example("valid-decimal");
    let result = project.run(1);
    assert_eq!(result["claim"]["steps"][0]["replacement"]["proof"]["grade"], "proved");
    let lucky: Vec<_> = (65..=87).filter(|code| !(81..=84).contains(code)).map(|code| format!("type-{code}")).collect();
    let crash = "divergence reference-out-of-range original-defect evidence 49: overpunch-no-digits";
    assert_eq!(
        outline(&result),
        [
            &format!("accidental-agreement wrong-reason replacement-defect presumed 34: {}", lucky.join(" ")),
            "divergence different-value replacement-defect presumed 34: type-81 type-82 type-83 type-84",
            crash,
        ]
    );
    project.edit("twin.rs", "= 64;", "= 87;");
    assert_eq!(outline(&project.run(1)), [crash]);
}

#[test]
fn funds_transfer_shows_a_million_as_nothing_and_its_service_must_roll_back() {
    let project = Project::example("funds-transfer");
    let result = project.run(1);
    assert_eq!(outline(&result), ["divergence high-order-truncation original-defect evidence 87: leaves-a-million"]);
    let verdicts = Path::new(env!("CARGO_MANIFEST_DIR")).join("specs/funds-transfer/verdicts.toml");
    project.write("verdicts.toml", std::fs::read(verdicts).unwrap());
    project.yang(&["run", "--strict"]).exits(0);

    project.edit("rewrite/transfers.py", "with self.db:", "if True:");
    let lost = "divergence not-updated replacement-defect presumed 111: credit-fails payee-full";
    assert!(outline(&project.run(1)).contains(&lost.to_owned()));
}

#[test]
fn a_twin_that_does_not_prove_holds_the_gate_with_nothing_to_explain() {
    let project = Project::example("bill-payment");
    project.write("corpus/edges.csv", "case,ACCT-ID,BALANCE\nsmall,1,5.00\n");
    assert_eq!(project.run(0)["claim"]["steps"][0]["replacement"]["proof"]["grade"], "proved");
    project.write("twin.rs", project.read("twin.rs") + "\n#[ensures(result > n)]\nfn same(n: u8) -> u8 {\n    n\n}\n");
    let result = project.run(1);
    assert_eq!(outline(&result), [""; 0]);
    assert_eq!(result["claim"]["steps"][0]["replacement"]["proof"]["grade"], "unproved");
}

#[test]
fn every_subject_is_explained_by_its_ledger_and_is_the_same_in_every_way() {
    for spec in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("specs")).unwrap() {
        let spec = spec.unwrap();
        let project = Project::example(spec.file_name().to_str().unwrap());
        project.write("verdicts.toml", std::fs::read(spec.path().join("verdicts.toml")).unwrap());
        let whole = project.run(0);
        assert_eq!(whole["stale_verdicts"], json!([]));
        for (shard, out) in [("1/2", "a"), ("2/2", "b")] {
            project.yang(&["run", "--shard", shard, "--out", out]);
        }
        for args in [&["run", "--isolate"][..], &["merge", "a", "b", "--out", "all"]] {
            let other = project.yang(&[args, &["--format", "json"]].concat()).exits(0).json();
            assert_eq!(other["findings"], whole["findings"], "{args:?}");
        }
    }
}
