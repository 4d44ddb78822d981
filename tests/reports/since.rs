//! What is new, gone or changed since an earlier run.

use serde_json::{Value, json};

use crate::{
    common::Project,
    fixtures::{self, id_of, read_back, report},
    pair,
};

fn since(project: &Project) -> Value {
    serde_json::from_str::<Value>(&report(project, "json", &["--since", "earlier"])).unwrap()["since"].take()
}

#[test]
fn every_format_tells_what_is_new_gone_and_changed() {
    let project = fixtures::fees();
    let earlier = project.yang(&["run", "--out", "earlier", "--format", "json"]).exits(1).json();
    project.edit("new.py", "cents(SUM1 / 8, ROUND_HALF_UP)", "cents(SUM1 / 8) + (7 if SUM1 == 16 else 0)");
    project.edit("cases.csv", "larger,", "largest,");
    let later = project.run(1);
    let (new, gone, changed) =
        (id_of(&later, "different-value"), id_of(&earlier, "rounding"), id_of(&later, "high-order-truncation"));

    let since = since(&project);
    let ids = ["new", "gone", "changed"]
        .map(|sort| since[sort].as_array().unwrap().iter().map(|change| &change["id"]).collect::<Vec<_>>());
    assert_eq!(json!(ids), json!([[new], [gone], [changed]]));
    assert_eq!(since["changed"][0]["how"], json!(["it has gained 1 case (largest)", "it has lost 1 case (larger)"]));
    assert_eq!(since["files"], json!(["cases.csv", "new.py"]));
    for format in ["html", "junit", "sarif", "markdown"] {
        assert!(report(&project, format, &["--since", "earlier"]).contains(&gone), "{format}");
    }
    let rows = read_back(&project, "csv", &["--since", "earlier"]);
    assert!(
        rows.as_array()
            .unwrap()
            .iter()
            .all(|row| row["since"] == if row["finding"] == new { "new" } else { "changed" })
    );
}

#[test]
fn one_value_among_many_counts_as_a_change() {
    let project = pair::shell("yes a | head -1200", "yes a | head -1200 | sed s/a/b/", &[("long", "")]);
    project.yang(&["run", "--out", "earlier"]).exits(1);
    project.run(1);
    project.yang(&["report", "--since", "earlier"]).says("No finding or blind spot is new, gone or changed.");
    project.edit("new.sh", "s/a/b/", "'s/a/b/; $s/b/c/'");
    project.run(1);
    assert_eq!(since(&project)["changed"][0]["how"], json!(["its values have changed"]));
}

#[test]
fn what_a_shard_did_not_look_for_is_not_called_mended() {
    let project = pair::shell("cat", "sed s/b/c/", &[("a", "a\n"), ("b", "b\n")]);
    project.yang(&["run", "--out", "earlier"]).exits(1);
    project.yang(&["run", "--shard", "1/2"]).exits(0);
    project.yang(&["report", "--since", "earlier"]).says("Gone: d-").says("what is gone may not be mended");
}
