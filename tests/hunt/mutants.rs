//! Planting faults in the original, and hunting for the cases that would notice them.

use serde_json::Value;

use crate::{
    common::Project,
    hunt,
    pair::{self, Program},
};

fn project() -> Project {
    let logic = "IF N > 100\nCOMPUTE M ROUNDED = N / 3\nELSE\nMOVE 7 TO M\nEND-IF";
    let program = Program { input: "N 9(4)", output: "M 9(4)", work: "SPARE X", logic };
    program.against("return {'M': (N / 3).quantize(1, ROUND_HALF_UP) if N > 100 else 7}", "N\n300\n")
}

fn survivors(result: &Value) -> Vec<&Value> {
    result["blind_spots"].as_array().unwrap().iter().filter(|spot| spot["kind"] == "surviving-mutant").collect()
}

#[test]
fn survivors_are_listed_by_line_until_a_hunt_has_found_their_cases() {
    let project = project();
    let text = project.yang(&["mutate"]).exits(0).stdout;
    insta::assert_snapshot!(text.lines().filter(|line| line.contains(" m-")).collect::<Vec<_>>().join("\n"));
    assert!(!text.contains('%'));

    let mutate = || project.yang(&["mutate", "--format", "json"]).exits(0).json();
    let id = survivors(&mutate())[0]["id"].as_str().unwrap().to_owned();
    project.yang(&["explain", &id, "--as", "sound", "--why", "The limit is under review."]).exits(0);
    assert_eq!(survivors(&mutate())[0]["explained"], true);
    project.yang(&["mutate", "--strict"]).exits(1).says("blind spots: m-");

    assert_eq!(survivors(&hunt(&project, "--cases 100 --mutants --save found.csv", 0)).len(), 0);
    project.edit("yang.toml", "'cases.csv'", "'cases.csv', 'found.csv'");
    assert_eq!(survivors(&mutate()).len(), 0);
}

#[test]
fn a_verdict_on_a_survivor_holds_under_its_former_id_and_then_lasts_when_lines_move() {
    let project = project();
    let verdict =
        "finding = 'm-46c741'\nclass = 'sound'\nwhy = 'Known.'\nwho = 'tester'\nwhen = '2027-01-02T09:30:00Z'";
    project.write("verdicts.toml", format!("format = 1\n[[verdict]]\n{verdict}\n"));
    let of_survivors = |key: &str| {
        let result = project.yang(&["mutate", "--format", "json"]).exits(0).json();
        survivors(&result).iter().map(|spot| spot[key].clone()).collect::<Vec<_>>()
    };
    assert_eq!(of_survivors("former_id"), ["m-46c741", "m-42be93", "m-a3bccf", "m-85dda3"]);
    project.yang(&["explain", "--update-ids"]).exits(0).says("up to date: 1.");
    project.edit("OLD.cbl", "IF N > 100", "CONTINUE\n           IF   N\n           > 100");
    assert_eq!(of_survivors("explained"), [true, false, false, false]);
}

#[test]
fn a_copybook_is_found_wherever_the_build_finds_it() {
    let program = "PROGRAM-ID. P. DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9.\nPROCEDURE DIVISION. COPY LOGIC.";
    let spec = "[original]\ncobol = ['P.cbl']\nflags = ['-I', 'lib']\n[replacement]\ncommand = ['echo', '5']\n\
                [corpus]\nfolders = ['cases/*']";
    let logic = "ACCEPT N\nIF N < 8 DISPLAY N.";
    let project =
        Project::with(&[("yang.toml", spec), ("P.cbl", program), ("lib/LOGIC.cpy", logic), ("cases/one/stdin", "5")]);
    let result = project.yang(&["mutate", "--format", "json"]).exits(0).json();
    assert_eq!(survivors(&result).iter().map(|spot| &spot["at"]["file"]).collect::<Vec<_>>(), ["lib/LOGIC.cpy"; 2]);
}

#[test]
fn an_original_with_no_source_is_refused() {
    let project = pair::shell("cat", "cat -", &[("one", "1\n")]);
    project.yang(&["mutate"]).exits(2).says("no COBOL statement to plant a fault in");
}
