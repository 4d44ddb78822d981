//! The worked subjects that have guides.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    common::Project,
    fixture::{finding, outline},
};

#[test]
fn the_guide_leads_from_the_jcl_to_both_defects_and_the_subjects_verdicts_explain_them() {
    let project = Project::example("nightly-posting");
    let shipped = project.run(1);
    let truncation = finding(&shipped, "high-order-truncation");
    assert_eq!(truncation["records"], json!([{"case": "large-purchase", "record": 3}]));
    let last_account =
        shipped["findings"].as_array().unwrap().iter().find(|finding| finding["step"] == "INTEREST").unwrap();
    assert_eq!(last_account["differences"][0]["key"], json!(["100012"]));
    assert_eq!(outline(&shipped).len(), 2);

    fs::remove_file(project.path("yang.toml")).unwrap();
    let drafted = project.yang(&["init", "legacy/jcl/NIGHTLY.jcl", "--data", "corpus/data"]).exits(0);
    insta::assert_snapshot!(drafted.stdout + &project.read("yang.toml"));
    for (program, step) in [("POSTDAY", "post"), ("ACCRUE", "interest")] {
        let mark = format!("\"FILL IN: the program that replaces {program}, then its arguments\"");
        project.edit("yang.toml", &mark, &format!("'java', '{{root}}/rewrite/Nightly.java', '{step}'"));
    }
    project.edit("yang.toml", "encoding = \"cp037\"", "encoding = 'cp037'\nreplacement = { framing = 'csv' }");
    project.edit("yang.toml", "# [corpus]\n# folders = [\"cases/*\"]", "[corpus]\nfolders = ['corpus/cases/*']");
    project.edit("yang.toml", "exits = [0, 4]", "exits = [0, 4, 8]");
    project.edit("yang.toml", "[data.REJECTS]", "[data.REJECTS]\nkey = ['REJ-ID']");
    let verdicts = Path::new(env!("CARGO_MANIFEST_DIR")).join("specs/nightly-posting/verdicts.toml");
    project.write("verdicts.toml", fs::read(verdicts).unwrap());
    assert_eq!(outline(&project.run(0)), outline(&shipped));
}

#[test]
fn the_twin_of_the_interest_step_proves_and_finds_the_last_account() {
    let project = Project::example("nightly-posting");
    let result = project.yang(&["run", "interest", "--format", "json"]).exits(1).json();
    assert_eq!(result["claim"]["steps"][0]["replacement"]["proof"]["grade"], "proved");
    assert_eq!(result["findings"].as_array().unwrap().len(), 1);
    assert_eq!(result["findings"][0]["differences"][0]["key"], json!(["100012"]));
}

#[test]
fn the_guide_drafts_the_transaction_with_only_the_service_left_to_say() {
    let project = Project::example("funds-transfer");
    let finished = project.read("yang.toml");
    fs::remove_file(project.path("yang.toml")).unwrap();
    project.yang(&["init", "legacy/XFER.cbl", "--data", "corpus"]).exits(0).says("Check its `key`");
    let service = &finished[finished.find("service =").unwrap()..finished.find("[data]").unwrap()];
    project.edit("yang.toml", "command = [\"FILL IN: the program that replaces XFER, then its arguments\"]", service);
    let rest = &finished[finished.find("[[rule]]").unwrap()..];
    project.write("yang.toml", project.read("yang.toml") + "[data.FAULTS]\nrole = 'input'\nvia = 'fault'\n" + rest);
    assert_eq!(outline(&project.run(1)), ["- high-order-truncation: leaves-a-million"]);
}
