//! The worked subjects, hunted with no corpus and no verdicts.

use crate::{common::Project, edges, findings, hunt, pair, without_corpus};

const SEEDS: u32 = 6;

fn subject(name: &str) -> Project {
    let project = without_corpus(Project::example(name));
    project.write("verdicts.toml", "");
    project
}

#[test]
fn bill_payment_shrinks_to_exactly_a_billion_from_every_seed() {
    let project = subject("bill-payment");
    for seed in 0..SEEDS {
        let result = hunt(&project, &format!("--seed {seed} --cases 100"), 1);
        let edge = "high-order-truncation: BALANCE agrees at 999,999,999.99, diverges at 1,000,000,000.00.";
        assert_eq!(edges(&result), [edge], "seed {seed}");
        assert_eq!(findings(&result)[0]["smallest"]["BALANCE"], "1000000000.00");
    }
}

#[test]
fn monthly_interest_comes_to_the_least_balance_that_overflows_from_every_seed() {
    let project = subject("monthly-interest");
    for seed in 0..SEEDS {
        let result = hunt(&project, &format!("--seed {seed} --cases 100"), 1);
        let edge = "high-order-truncation: BALANCE agrees at 1,200,120.01, diverges at 1,200,120.02; RATE agrees at 99.98, diverges at 99.99.";
        assert_eq!(edges(&result)[0], edge, "seed {seed}");
    }
}

#[test]
fn valid_decimal_yields_both_defects_and_the_wrong_reason_from_every_seed() {
    let project = subject("valid-decimal");
    for seed in 0..SEEDS {
        let result = hunt(&project, &format!("--seed {seed} --cases 1000"), 1);
        let outline = |finding: &serde_json::Value| {
            format!("{} {} {}", finding["cause"], finding["class"], finding["smallest"]["TYPE-CODE"]).replace('"', "")
        };
        let outlines: Vec<_> = findings(&result).iter().map(outline).collect();
        for wanted in [
            "reference-out-of-range original-defect 29",
            "different-value replacement-defect 81",
            "wrong-reason replacement-defect 65",
        ] {
            assert!(outlines.iter().any(|outline| outline == wanted), "seed {seed}: {outlines:?}");
        }
    }
}

#[test]
fn the_saved_corpus_shows_the_same_finding_and_leaves_no_branch_unvisited() {
    let project = subject("bill-payment");
    let hunted = hunt(&project, "--cases 500 --save found.csv", 1);
    insta::assert_snapshot!(project.read("found.csv"));
    pair::append(&project, "[corpus]\nfiles = ['found.csv']");
    let result = project.run(1);
    assert_eq!(pair::ids(&result), pair::ids(&hunted));
    assert!(!result["blind_spots"].to_string().contains("unvisited"), "{}", result["blind_spots"]);

    // A verdict on the saved case holds of all that a later hunt finds by the same cause.
    pair::explain_all(&project, &result);
    hunt(&project, "--seed 7 --cases 500 --save found.csv", 0);
    project.yang(&["verify", &project.read(".yang/latest").replace('\n', "")]).exits(0);
}
