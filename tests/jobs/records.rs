//! Evidence and the audit of agreements, record by record.

use serde_json::json;

use crate::fixture::{finding, job, outline};

/// 3,000 ordinary records for account 1, but for those that are given by their numbers.
fn batch(odd: &[(usize, &str)]) -> String {
    let line = |number| odd.iter().find(|(at, _)| *at == number).map_or("01+0002", |(_, line)| line);
    (1..=3000).map(|number| format!("{}\n", line(number))).collect()
}

#[test]
fn a_finding_names_the_driving_record_with_its_route_and_its_loss() {
    let result = job(&[("day", &batch(&[(7, "03-0001"), (2024, "02+1234")]))]).run(1);
    assert_eq!(outline(&result), ["ADD high-order-truncation: day"]);
    let found = &result["findings"][0];
    assert_eq!((&found["basis"], &found["at"]), (&json!("evidence"), &json!({"file": "ADDUP.cbl", "line": 26})));
    assert_eq!(found["records"], json!([{"case": "day", "record": 2024}]));
    let example = &found["example"];
    assert_eq!(example["inputs"][0]["fields"], json!({"MOVE-ID": "2", "AMOUNT": "1234"}));
    assert_eq!(example["original"]["losses"][0]["stored"], "234");
    let points = result["claim"]["steps"][0]["original"]["points"].as_array().unwrap();
    let on_route =
        points.iter().filter(|point| example["original"]["route"].as_array().unwrap().contains(&point["id"]));
    let names: Vec<_> = on_route.map(|point| point["name"].as_str().unwrap()).collect();
    assert!(names.contains(&"ADD-ONE") && !names.contains(&"IF true"), "{names:?}");
}

#[test]
fn a_copied_loss_is_flagged_on_its_record_though_another_record_diverges() {
    let project = job(&[("day", &batch(&[(50, "02+1234"), (60, "03+0777")]))]);
    project.edit("new.py", "+= amount", "+= amount % 1000 + 5 * (amount == 777)");
    let result = project.run(1);
    assert_eq!(outline(&result), ["ADD after-loss: day", "ADD different-value: day"]);
    assert_eq!(finding(&result, "after-loss")["records"], json!([{"case": "day", "record": 50}]));
    assert_eq!(finding(&result, "different-value")["records"], json!([{"case": "day", "record": 60}]));
}

#[test]
fn one_record_that_agrees_for_the_wrong_reason_is_flagged() {
    let project = job(&[("day", &batch(&[(7, "03-0001"), (1999, "02+0000")]))]);
    let checkpoint = "[[step.checkpoint]]\noriginal = 'ADD-ONE'\nreplacement = 'added'\n[[step]]\nname = 'LIST'";
    project.edit("yang.toml", "[[step]]\nname = 'LIST'", checkpoint);
    project.run(0);
    project.edit("new.py", "amount < 0", "amount <= 0");
    let result = project.run(1);
    assert_eq!(outline(&result), ["ADD wrong-reason: day"]);
    assert_eq!(result["findings"][0]["records"], json!([{"case": "day", "record": 1999}]));
}
