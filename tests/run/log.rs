//! `YANG_LOG` says why each class and each flag was chosen.

use crate::{
    common::{Outcome, Project},
    pair::{Program, append, prepend},
};

const NARROW: Program =
    Program { input: "N 9(9)", output: "M 9(3); FLAG X", work: "W 9", logic: "MOVE N TO M\nMOVE 'Y' TO FLAG" };
const REFUSES: &str = "return dict(M=N, FLAG='Y') if N < 1000 else dict(M=0, FLAG='R')";

fn logged(project: &Project, filter: &str) -> Outcome {
    Outcome::of(project.command(&["run", "--jobs", "1"]).env("YANG_LOG", filter))
}

#[test]
fn the_log_shows_the_rules_that_were_tried_and_the_one_that_decided() {
    let project = NARROW.against(REFUSES, "case,N\nfits,7\nbig,1234\n");
    append(&project, "[[checkpoint]]\noriginal = 'THE-LOGIC'\nreplacement = 'entered'");
    let (log, quiet) = (logged(&project, "1").exits(1).stderr, logged(&project, "").exits(1).stderr);
    insta::assert_snapshot!(
        log.lines().filter(|line| !line.starts_with("plain_replay")).collect::<Vec<_>>().join("\n")
    );
    assert_eq!(quiet, "");
    let part = logged(&project, "yang_engine::conclude=debug").stderr;
    assert!(part.contains(r#"name="big"}: loss-refused decides"#) && !part.contains("takes"), "{part}");
    logged(&project, "yes").exits(2).says("YANG_LOG");
}

#[test]
fn the_log_holds_no_sensitive_value() {
    let project = NARROW.against(REFUSES, "case,N\nof-900111222,900111222\n");
    prepend(&project, "sensitive = ['N']");
    let log = logged(&project, "trace").exits(1).stderr;
    assert!(log.contains("case{number=1}: loss-refused decides") && !log.contains("222"), "{log}");
}
