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

#[test]
fn what_gnatprove_left_out_is_trusted_and_not_attested() {
    let names = ["Pay", "Round", "Log", "Audit", "Rates.Find"];
    let check = |entity: Value| json!({"file": "pay.adb", "line": 7, "rule": "VC_RANGE_CHECK", "severity": "info", "entity": entity});
    let unit = |entity: &dyn Fn(usize) -> Value, spark: Value| {
        let entities: Value =
            names.iter().zip(0..).map(|(name, at)| (format!(" {at}"), json!({"name": name}))).collect();
        let rule = json!({"claim": {"arg": entity(0)}, "assumptions": [{"arg": entity(1)}, {"arg": entity(4)}]});
        let checks = [0, 1, 3].map(|at| check(entity(at)));
        json!({"entities": entities, "spark": spark, "proof": checks, "skip_proof": [entity(3)], "assumptions": [rule]})
    };
    let statuses = ["all", "spec", "no", "all"];
    let numbered = statuses.iter().zip(0..).map(|(status, at)| (format!(" {at}"), *status)).collect();
    let listed = statuses.iter().zip(names).map(|(status, name)| json!({"name": name, "spark": status})).collect();
    for unit in [unit(&|at| json!(at), numbered), unit(&|at| json!({"name": names[at]}), listed)] {
        let proof = read("pay.spark", unit.to_string()).unwrap();
        assert_eq!(proof.obligations.iter().map(|it| &it.function).collect::<Vec<_>>(), ["Pay"]);
        assert_eq!(
            proof.trusted[3..],
            [
                "`Round`, whose body is outside SPARK",
                "`Log`, which is outside SPARK",
                "`Audit`, whose proof was skipped",
                "`Rates.Find`, which was not analysed"
            ]
        );
    }
    let flow_only = json!({"spark": [{"name": "Pay", "spark": "all"}], "flow": [check(json!({"name": "Pay"}))]});
    assert_eq!(read("pay.spark", flow_only.to_string()).unwrap().grade, Grade::Unproved);
}

#[test]
fn no_report_in_a_folder_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let (root, inner) = (folder.path(), folder.path().join("lib/tax.spark"));
    fs::create_dir(root.join("lib")).unwrap();
    fs::write(root.join("pay.spark"), unit(json!({}), "PROGRESS_PROOF")).unwrap();
    fs::write(&inner, unit(json!({"severity": "medium"}), "PROGRESS_PROOF")).unwrap();
    assert_eq!(Proof::attested(root, Path::new(".")).unwrap().grade, Grade::Unproved);
    fs::write(&inner, "\n").unwrap();
    let error = Proof::attested(root, Path::new(".")).unwrap_err().to_string();
    assert!(error.contains("tax.spark is empty"), "{error}");
}
