//! A mistake in a spec, a copybook or a corpus is exit 2, with its file, line and remedy.

use crate::pair::Program;

#[test]
fn each_mistake_is_named_before_anything_runs() {
    let program = Program { input: "N 9(3)", output: "TWICE 9(4)", work: "W 9", logic: "COMPUTE TWICE = N * 2" };
    let mistakes = [
        ("yang.toml", "name = 'pair'", "nmae = 'pair'"),
        ("yang.toml", "name = 'pair'", "name = pair"),
        ("yang.toml", "name = 'pair'", "timeout = 'soon'"),
        ("yang.toml", "name = 'pair'", "clock = '2023-02-29T00:00:00'"),
        ("yang.toml", "name = 'pair'", "sensitive = ['GIVEN.M']"),
        ("yang.toml", "OLD.cbl", "ODD.cbl"),
        ("yang.toml", "cobol = ['OLD.cbl']", "cobol = ['OLD.cbl']\ncommand = ['true']"),
        ("yang.toml", "cobol = ['OLD.cbl']", "cobol = ['OLD.cbl']\nreach = ['THE-LOGIK']"),
        ("yang.toml", "'python3'", "'no-such-python'"),
        ("yang.toml", "{root}/new.py", "{root}/now.py"),
        ("yang.toml", "{root}/new.py", "new.py"),
        ("yang.toml", "role = 'input'", "role = 'in'"),
        ("yang.toml", "role = 'input'\n", ""),
        ("yang.toml", "via = 'stdin'", "via = 'stdout'"),
        ("yang.toml", "layout = 'GIVEN.cpy'", "layuot = 'GIVEN.cpy'"),
        ("yang.toml", "GIVEN.cpy", "TAKEN.cpy"),
        ("yang.toml", "[corpus]", "key = ['TWISE']\n[corpus]"),
        ("yang.toml", "[corpus]", "[[rule]]\nfield = 'RESULT.TWICE'\nignore = true\nwhy = ' '\n[corpus]"),
        ("yang.toml", "[corpus]", "[[rule]]\nfield = 'RESULT.THRICE'\nignore = true\nwhy = 'Noise.'\n[corpus]"),
        ("yang.toml", "[corpus]", "[[rule]]\nfield = 'GIVEN.N'\nignore = true\nwhy = 'Noise.'\n[corpus]"),
        ("yang.toml", "files = ['cases.csv']", "ranges = [{ N = { from = 5, to = 1000 } }]"),
        ("yang.toml", "cases.csv", "case.csv"),
        ("GIVEN.cpy", "9(3)", "9(3"),
        ("cases.csv", "case,N", "case,N,M"),
        ("cases.csv", "b,2", "b,1000"),
        ("cases.csv", "b,2", "b,two"),
        ("cases.csv", "b,2", "a,2"),
    ];
    let mut said = String::new();
    for (file, old, new) in mistakes {
        let project = program.against("open('/dev/null/ran')", "case,N\na,1\nb,2\n");
        project.edit(file, old, new);
        let outcome = project.yang(&["run"]).exits(2);
        assert!(!project.path(".yang").exists(), "{new}");
        said += &format!("{new:?}\n    {}", outcome.stderr.replace(&project.path("").display().to_string(), ""));
    }
    insta::assert_snapshot!(said);
}

#[test]
fn an_error_of_cobc_is_shown_as_it_is() {
    let program = Program { input: "N 9", output: "M 9", work: "W 9", logic: "MOVE NOWHERE TO M" };
    program.against("pass", "N\n1\n").yang(&["run"]).exits(2).says("OLD.cbl:20: error: 'NOWHERE' is not defined");
}

#[test]
fn a_run_is_never_stored_over_other_files() {
    let project = crate::pair::shell("cat", "tee", &[("one", "1\n")]);
    project.yang(&["run", "--out", "cases"]).exits(2).says("holds other files");
    for _ in 0..2 {
        project.yang(&["run", "--out", "kept"]).exits(0);
    }
}
