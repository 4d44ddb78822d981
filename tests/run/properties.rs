//! Seeded properties of whole runs, against a model that is a few lines long.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::Value;

use crate::{common::Project, pair::explain_all};

/// By case, the values of two fields.
type Outputs = BTreeMap<u8, [i32; 2]>;

/// Two recorded sides, so that a test says exactly what each gives.
fn recorded(original: &Outputs, replacement: &Outputs) -> Project {
    let spec = "[original]\nrecorded = 'old'\n[replacement]\nrecorded = 'new'\n[corpus]\nfolders = ['old/*']\n\
                [data.OUT]\nrole = 'output'\nlayout = 'OUT.cpy'\nframing = 'csv'\n";
    let project = Project::with(&[("yang.toml", spec), ("OUT.cpy", "       01 R. 05 A PIC S9(4). 05 B PIC S9(4).\n")]);
    record(&project, "old", original);
    record(&project, "new", replacement);
    project
}

fn record(project: &Project, side: &str, outputs: &Outputs) {
    for (case, [a, b]) in outputs {
        project.write(&format!("{side}/{case}/OUT.csv"), format!("A,B\n{a},{b}\n"));
    }
}

/// Pairs of values that differ for many causes: sign, scale, lost digits, one unit, or none.
fn values() -> impl Strategy<Value = (i32, i32)> {
    (-999..999i32, 0..8usize).prop_map(|(n, how)| (n, [n, n, n, -n, n * 10, n + 1000, n + 1, n + 37][how]))
}

fn pairs() -> impl Strategy<Value = (Outputs, Outputs)> {
    prop::collection::btree_map(any::<u8>(), [values(), values()], 1..8).prop_map(|cases| {
        let side = |pick: fn((i32, i32)) -> i32| cases.iter().map(|(&case, fields)| (case, fields.map(pick))).collect();
        (side(|pair| pair.0), side(|pair| pair.1))
    })
}

fn run(project: &Project) -> (i32, Value) {
    let outcome = project.yang(&["run", "--format", "json"]);
    (outcome.code, outcome.json())
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_difference_is_in_exactly_one_finding((original, replacement) in pairs()) {
        let mut expected = Vec::new();
        for (case, fields) in &original {
            let differing = ["A", "B"].into_iter().enumerate().filter(|&(index, _)| fields[index] != replacement[case][index]);
            expected.extend(differing.map(|(_, field)| (case.to_string(), field.to_owned())));
        }
        let (code, result) = run(&recorded(&original, &replacement));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut found = Vec::new();
        for finding in result["findings"].as_array().unwrap() {
            let own: Vec<_> = finding["differences"].as_array().unwrap().iter().map(|it| (text(&it["case"]), text(&it["field"]))).collect();
            let cases: BTreeSet<_> = finding["cases"].as_array().unwrap().iter().map(text).collect();
            prop_assert_eq!(cases, own.iter().map(|(case, _)| case.clone()).collect());
            found.extend(own);
        }
        found.sort();
        expected.sort();
        prop_assert_eq!(code, i32::from(!expected.is_empty()));
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn after_explaining_all_any_new_wrong_value_fails(
        (original, mut replacement) in pairs(), pick: prop::sample::Index, field in 0..2usize, shift in prop::sample::select(vec![1, -1, 1000, -2000, 13]),
    ) {
        let case = *original.keys().nth(pick.index(original.len())).unwrap();
        replacement.get_mut(&case).unwrap()[field] = original[&case][field] + 3000;
        let project = recorded(&original, &replacement);
        explain_all(&project, &run(&project).1);
        prop_assert_eq!(run(&project).0, 0);
        replacement.get_mut(&case).unwrap()[field] += shift;
        record(&project, "new", &replacement);
        prop_assert_eq!(run(&project).0, 1);
    }
}
