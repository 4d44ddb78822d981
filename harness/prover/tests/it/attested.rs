//! Results of Why3, as it really prints them, and of gnatprove, in the forms that its manual gives.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use yang_prover::{Grade, ObligationKind, Proof, Status};

fn read(name: &str, content: impl AsRef<[u8]>) -> yang_side::Result<Proof> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    Proof::attested(folder.path(), Path::new(if name.ends_with(".spark") { "." } else { name }))
}

fn why3(bound: u32) -> Proof {
    let folder = tempfile::tempdir().unwrap();
    let program = format!(
        "module Next use int.Int\nlet next (x: int) requires {{ x > 0 }}\nensures {{ result > {bound} }} = x + 1 end"
    );
    fs::write(folder.path().join("next.mlw"), program).unwrap();
    let why3 = |args: &str| {
        Command::new("why3").args(["-C", "why3.conf"]).args(args.split(' ')).current_dir(&folder).output().unwrap()
    };
    why3("config detect");
    read("next.json", why3("prove -P z3 -a split_vc --json next.mlw").stdout).unwrap()
}

#[test]
fn why3_attests_and_does_not_prove() {
    let proof = why3(1);
    let first = &proof.obligations[0];
    assert_eq!(
        (proof.grade, first.result, first.kind),
        (Grade::Attested, Status::Attested, ObligationKind::Postcondition)
    );
    assert_eq!((&*first.function, first.at.to_string()), ("next", "next.mlw:3".into()));
    assert_eq!(why3(2).grade, Grade::Unproved);
}

fn unit(check: Value, progress: &str) -> String {
    let mut proved =
        json!({"file": "pay.adb", "line": 7, "col": 3, "rule": "VC_OVERFLOW_CHECK", "severity": "info", "entity": 1});
    proved.as_object_mut().unwrap().extend(check.as_object().unwrap().clone());
    let assumed = json!([{"file": "pay.adb", "line": 5, "col": 3}]);
    json!({"entities": {" 1": {"name": "Pay"}}, "progress": progress, "flow": [], "proof": [proved], "pragma_assume": assumed}).to_string()
}

#[test]
fn gnatprove_attests_only_what_it_proved() {
    let proof = |check, progress| read("pay.spark", unit(check, progress)).unwrap();
    let clean = proof(json!({}), "PROGRESS_PROOF");
    assert_eq!((clean.grade, &*clean.obligations[0].function), (Grade::Attested, "Pay"));
    assert!(clean.summary().contains("`pragma Assume` at pay.adb:5"));
    assert_eq!(proof(json!({"entity": {"name": "Old"}}), "").obligations[0].function, "Old");
    assert_eq!(proof(json!({"severity": "medium"}), "PROGRESS_PROOF").grade, Grade::Unproved);
    assert_eq!(proof(json!({"suppressed": "reviewed"}), "PROGRESS_PROOF").grade, Grade::Unproved);
    assert_eq!(proof(json!({}), "PROGRESS_FLOW").grade, Grade::Unproved);
}

#[test]
fn what_is_empty_cut_short_or_foreign_attests_nothing() {
    for (content, says) in [
        ("", "no obligations"),
        (r#"{"proof": []}"#, "no obligations"),
        (r#"{"proof": ["#, "not whole JSON"),
        ("[1]", "neither"),
    ] {
        let error = read("results.json", content).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}
