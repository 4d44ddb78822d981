//! Small pairs of programs, built from the few lines in which tests differ.

use serde_json::Value;

use crate::common::Project;

/// Two shell scripts as commands, with no `[data]`: each case's text goes in, and stdout is compared.
pub fn shell(original: &str, replacement: &str, cases: &[(&str, &str)]) -> Project {
    let project = Project::with(&[
        (
            "yang.toml",
            "[original]\ncommand = ['sh', '{root}/old.sh']\n[replacement]\ncommand = ['sh', '{root}/new.sh']\n[corpus]\nfolders = ['cases/*']\n",
        ),
        ("old.sh", original),
        ("new.sh", replacement),
    ]);
    for (name, stdin) in cases {
        project.write(&format!("cases/{name}/stdin"), stdin);
    }
    project
}

/// Puts top-level keys at the head of the spec.
pub fn prepend(project: &Project, keys: &str) {
    project.write("yang.toml", format!("{keys}\n{}", project.read("yang.toml")));
}

/// Adds keys to the original's table.
pub fn with(keys: &str, project: Project) -> Project {
    project.edit("yang.toml", "[original]\n", &format!("[original]\n{keys}\n"));
    project
}

/// For a test of what GnuCOBOL does and z/OS does not.
pub fn on_gnucobol(project: Project) -> Project {
    with("platform = 'gnucobol'", project)
}

pub fn append(project: &Project, tables: &str) {
    project.write("yang.toml", format!("{}\n{tables}\n", project.read("yang.toml")));
}

/// A COBOL program that takes one record on stdin and gives one on stdout.
pub struct Program<'a> {
    /// Fields as `NAME PICTURE`, with `;` between them.
    pub input: &'a str,
    pub output: &'a str,
    pub work: &'a str,
    /// Statements, one on each line. The first stands on line 20.
    pub logic: &'a str,
}

fn record(name: &str, fields: &str) -> String {
    let field = |field: &str| format!("           05 {}.\n", field.trim().replacen(' ', " PIC ", 1));
    format!("       01 {name}.\n{}", fields.split(';').map(field).collect::<String>())
}

impl Program<'_> {
    pub fn source(&self, name: &str) -> String {
        let head = format!(
            "       IDENTIFICATION DIVISION.\n       PROGRAM-ID. {name}.\n       DATA DIVISION.\n       WORKING-STORAGE SECTION.\n       COPY GIVEN.\n       COPY RESULT.\n{}       PROCEDURE DIVISION.\n       MAIN-LINE.\n           ACCEPT GIVEN\n           PERFORM THE-LOGIC\n           DISPLAY RESULT\n           GOBACK.\n       THE-LOGIC.\n",
            record("WORK", self.work)
        );
        let indent = |line: &str| {
            format!(
                "{}{}\n",
                " ".repeat(if line.trim().contains(' ') || !line.ends_with('.') || line.trim().starts_with("END-") {
                    11
                } else {
                    7
                }),
                line.trim()
            )
        };
        format!(
            "{head}{}{}           .\n",
            "\n".repeat(19 - head.lines().count()),
            self.logic.lines().map(indent).collect::<String>()
        )
    }

    /// This program against a Python worker. `rewrite` is the body of a function that sees the input
    /// fields as variables, may call `mark`, and returns the output record or an exit code.
    pub fn against(&self, rewrite: &str, corpus: &str) -> Project {
        let names: Vec<_> = self.input.split(';').filter_map(|field| field.split_whitespace().next()).collect();
        let body: String = rewrite.lines().map(|line| format!("    {line}\n")).collect();
        let worker = format!("{WORKER_HEAD}def rewrite({}):\n{body}{WORKER_LOOP}", names.join(", "));
        Project::with(&[
            ("yang.toml", SPEC),
            ("OLD.cbl", &self.source("OLD")),
            ("GIVEN.cpy", &record("GIVEN", self.input)),
            ("RESULT.cpy", &record("RESULT", self.output)),
            ("new.py", &worker),
            ("cases.csv", corpus),
        ])
    }

    /// This program against another with the same records.
    pub fn against_cobol(&self, logic: &str, corpus: &str) -> Project {
        let project = self.against("pass", corpus);
        project.write("NEW.cbl", Program { logic, ..*self }.source("NEW"));
        project.edit("yang.toml", "worker = ['python3', '{root}/new.py']", "cobol = ['NEW.cbl']");
        project
    }
}

const SPEC: &str = "\
name = 'pair'
[original]
cobol = ['OLD.cbl']
[replacement]
worker = ['python3', '{root}/new.py']
[data.GIVEN]
role = 'input'
via = 'stdin'
layout = 'GIVEN.cpy'
framing = 'lines'
[data.RESULT]
role = 'output'
via = 'stdout'
layout = 'RESULT.cpy'
framing = 'lines'
[corpus]
files = ['cases.csv']
";

const WORKER_HEAD: &str = "\
import json, sys
from decimal import *
marks = []
mark = marks.append
def cents(x, how=ROUND_DOWN): return Decimal(x).quantize(Decimal('0.01'), how)
def number(text):
    try: return Decimal(text)
    except InvalidOperation: return text
";

const WORKER_LOOP: &str = "
for line in sys.stdin:
    asked = json.loads(line)
    marks.clear()
    got = rewrite(**{k: number(v) for k, v in asked['inputs']['GIVEN'][0].items()})
    code, records = {int: lambda: (got, []), dict: lambda: (0, [{k: str(v) for k, v in got.items()}])}[type(got)]()
    print(json.dumps({'case': asked['case'], 'exit': code, 'outputs': {'RESULT': records}, 'marks': marks}), flush=True)
";

/// Each finding as `kind cause class basis line: cases`, in alphabetical order.
pub fn outline(result: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |finding: &Value| {
        let words = ["kind", "cause", "class", "basis"].map(|key| text(&finding[key])).join(" ");
        let at = finding["at"]["line"].as_u64().map(|line| format!(" {line}")).unwrap_or_default();
        format!("{words}{at}: {}", finding["cases"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(" "))
    };
    let mut lines: Vec<_> = result["findings"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

pub fn ids(result: &Value) -> Vec<String> {
    result["findings"].as_array().unwrap().iter().map(|finding| finding["id"].as_str().unwrap().to_owned()).collect()
}

/// Explains every finding of the latest run as the harness proposed.
pub fn explain_all(project: &Project, result: &Value) {
    for finding in result["findings"].as_array().unwrap() {
        let [id, class] = ["id", "class"].map(|key| finding[key].as_str().unwrap());
        project.yang(&["explain", id, "--as", class, "--why", "Looked into."]).exits(0);
    }
}
