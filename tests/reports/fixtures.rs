//! The projects that these tests report on, and the independent readers of those reports.

use std::{path::Path, process::Command};

use serde_json::Value;

use crate::{
    common::{Outcome, Project},
    pair::{self, Program},
};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const FORMATS: [&str; 6] = ["html", "junit", "sarif", "markdown", "csv", "json"];

/// Text that would act in one format or another, were it not kept as text.
pub const HOSTILE: &str = "<script>alert(1)</script>]]><!-- [x](http://x.test) ![y](y) **b** `c` | @all {0} \u{1b}[2J\u{7}\u{9b}\u{202e}\u{ffff}";

/// A run with a loss in the original at line 23, a rounding defect at line 20, a branch that no
/// case takes at line 22, a rule, and cases that agree.
pub fn fees() -> Project {
    let program = Program {
        input: "SUM1 9(7)V99",
        output: "FEE 9(7)V99; PAID 9(5)V99; STAMP X(4)",
        work: "SPARE X",
        logic: "COMPUTE FEE = SUM1 / 8\nMOVE 'OLD' TO STAMP\nIF SUM1 > 0\nMOVE SUM1 TO PAID\nELSE\nMOVE 0 TO PAID\nEND-IF",
    };
    let rewrite = "mark('paid')\nreturn {'FEE': cents(SUM1 / 8, ROUND_HALF_UP), 'PAID': SUM1, 'STAMP': 'NEW'}";
    let agreeing: String = (1..=30).map(|number| format!("plain-{number},{}.00\n", number * 8)).collect();
    let project =
        program.against(rewrite, &format!("case,SUM1\n{agreeing}odd,0.07\nlarge,800000.00\nlarger,1600000.00\n"));
    pair::append(&project, "[[rule]]\nfield = 'RESULT.STAMP'\nignore = true\nwhy = 'Each side signs its own work.'");
    project
}

/// The id of the finding with this cause.
pub fn id_of(result: &Value, cause: &str) -> String {
    let found = result["findings"].as_array().unwrap().iter().find(|finding| finding["cause"] == cause);
    found.unwrap_or_else(|| panic!("no {cause} in {:?}", pair::outline(result)))["id"].as_str().unwrap().to_owned()
}

/// A run in which a case's name, a value, a rule's reason, a verdict and a signature are all hostile.
pub fn hostile() -> Project {
    let project = pair::shell(
        "cat",
        "echo '=1+1'; echo '-5.5'; printf '\\000\\377\\n'",
        &[("@SUM(1)<i>|", &format!("{HOSTILE}\n-4.25\nc\n"))],
    );
    let quoted = serde_json::to_string(HOSTILE).unwrap();
    pair::prepend(&project, &format!("name = {quoted}"));
    let id = &pair::ids(&project.run(1))[0];
    project.yang(&["explain", id, "--as", "original-defect", "--why", HOSTILE, "--who", HOSTILE]).exits(0);
    project.write("cases/another/stdin", "x\ny\nz\n");
    project.run(1);
    project
}

pub fn report(project: &Project, format: &str, flags: &[&str]) -> String {
    project.yang(&[&["report", "--format", format], flags].concat()).exits(0).stdout
}

/// What one of the Python scripts beside these tests prints. `make test` installs their packages.
pub fn python(script: &str, arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> Value {
    let installed = Path::new(CHECKOUT).join("target/tools/python/bin/python3");
    let mut command = Command::new(if installed.exists() { &installed } else { Path::new("python3") });
    command
        .arg(Path::new(CHECKOUT).join("tests/reports").join(script))
        .args(arguments.iter().map(|argument| argument.as_ref()));
    Outcome::of(&mut command).exits(0).json()
}

/// A report as a parser that is not ours reads it.
pub fn read_back(project: &Project, format: &str, flags: &[&str]) -> Value {
    project.write("report.out", report(project, format, flags));
    python("read.py", &[&format, &project.path("report.out")])
}
