//! Java and Python as they are: seen with no marks, and hosted with no change to an answer.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Outcome, Project};

const CASES: [&str; 6] = ["1", "2", "3", "7", "8", "9"];

/// A program against itself. The original is a plain process, and the replacement is probed and hosted.
fn against_itself(command: &str, files: &[(&str, &str)]) -> Project {
    let spec = format!(
        "exits = [0, 1, 3]\n[original]\ncommand = [{command}]\nprobe = false\nenv = {{ SIDE = 'plain' }}\n[replacement]\ncommand = [{command}]\n\
         [data.IN]\nrole = 'input'\nvia = 'stdin'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\n[data.FILE]\nrole = 'output'\n[corpus]\nfolders = ['cases/*']\n"
    );
    let project = Project::with(&[&[("yang.toml", spec.as_str())], files].concat());
    CASES.iter().for_each(|case| project.write(&format!("cases/{case}/IN"), format!("{case}\n")));
    project
}

/// Runs all cases in one host. Gives the way of the replacement, and the notices.
fn hosting(project: &Project) -> (Value, Value) {
    let result = project.yang(&["run", "--jobs", "1", "--format", "json"]).exits(0).json();
    (result["claim"]["steps"][0]["replacement"]["way"].clone(), result["notices"].clone())
}

fn blind_spots(project: &Project) -> String {
    let result = project.run(0);
    let spots = result["blind_spots"].as_array().unwrap().iter().filter(|spot| spot["side"] == "replacement");
    spots
        .map(|it| {
            format!(
                "{}:{}: {}\n",
                it["at"]["file"].as_str().unwrap(),
                it["at"]["line"],
                it["summary"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn a_forked_python_command_does_what_a_fresh_one_does() {
    let head = "import atexit, os, sys, state\ndef unused(): pass\nn = int(input())\nstate.seen.append(n)\nout = open(os.environ['DD_FILE'], 'w')\n";
    for body in [
        "print(state.seen, __name__, sys.argv[1:], os.listdir('.') == ['FILE'], file=out)\nprint(n)",
        "ODD = {1, 3}\nmet = set()\nmet.add(n)\nprint(n in ODD, sorted(met), len({n, 2}))",
        "atexit.register(print, 'last')\nwith out: out.write('x')\nsys.exit(3 if n > 5 else 'a message' if n == 2 else None)",
        "print(n, file=out, flush=True)\nprint(10 // (n - 7))",
        "def last():\n    try: yield\n    finally: print('late' if n == 7 else '')\nit = last()\nnext(it)",
        "print('lost', file=out)\nprint(n, flush=True)\nos._exit(3)",
        "import threading, time\nout.close()\nthreading.Thread(target=lambda: (time.sleep(0.05), print(n))).start()",
        "os.environ['COUNT'] = os.environ.get('COUNT', '') + 'x'\nos.chdir('..')\nprint(os.environ['COUNT'], file=out)\nprint(sys.stdin.read())",
    ] {
        let files = [("main.py", &*format!("{head}{body}\n")), ("state.py", "seen = []\n")];
        assert_eq!(
            hosting(&against_itself("'python3', '{root}/main.py', 'a b'", &files)),
            (json!("forked"), json!([])),
            "{body}"
        );
    }
}

const JAVA: &str = r#"package shop;

import java.io.*;
import java.util.*;

public class Main {
    static final List<Integer> SEEN = new ArrayList<>();

    static String size(int n) {
        switch (n) {
            case 1: return "one";
            case 50: return "fifty";
            default: return n > 90 && n < 99 ? "large" : "some";
        }
    }

    public static void main(String[] arguments) throws Exception {
        int n = new Scanner(System.in).nextInt();
        SEEN.add(n);
        System.out.println(SEEN + size(n) + System.getProperty("last") + Locale.getDefault() + arguments[0]);
        System.setProperty("last", "" + n);
        Locale.setDefault(Locale.GERMANY);
        try (PrintWriter file = new PrintWriter(System.getenv("DD_FILE"))) {
            file.println(SEEN.stream().filter(it -> it > 0).count());
            if (n == 2) {
                System.exit(3);
            }
        } finally {
            new PrintStream(new FileOutputStream(FileDescriptor.out), true).println("finally");
        }
        if (n == 7) {
            throw new IllegalStateException();
        }
        new Thread(() -> System.out.println("late")).start();
    }
}
"#;

#[test]
fn a_hosted_java_command_does_what_a_fresh_one_does_however_it_is_started() {
    for start in
        ["'{root}/src/shop/Main.java'", "'-cp', '{root}/out', 'shop.Main'", "'-Xmx64m', '-jar', '{root}/shop.jar'"]
    {
        let project = against_itself(&format!("'java', {start}, 'a b'"), &[("src/shop/Main.java", JAVA)]);
        for build in ["javac -d out src/shop/Main.java", "jar cfe shop.jar shop.Main -C out ."] {
            Outcome::of(Command::new("sh").args(["-c", build]).current_dir(project.path(""))).exits(0);
        }
        assert_eq!(hosting(&project), (json!("resident"), json!([])), "{start}");
        insta::allow_duplicates! { insta::assert_snapshot!(blind_spots(&project), @r"
            src/shop/Main.java:12: No case took `case 50` of `switch (n)` in the replacement.
            src/shop/Main.java:13: No case made `n > 90` true in the replacement.
            src/shop/Main.java:24: No case made `it > 0` false in the replacement.
            "); }
    }
}

#[test]
fn only_the_users_own_python_is_watched() {
    let main = "import json, rules\nopen('FILE', 'w').close()\nprint(json.dumps(rules.size(int(input()))))\n";
    let rules = "def size(n):\n    if n > 90 or n == 2:\n        return 'odd'\n    return [m for m in range(n) if m < 20]\n\ndef spare(n):\n    return n < 0\n";
    let project = against_itself("'python3', '{root}/main.py'", &[("main.py", main), ("rules.py", rules)]);
    insta::assert_snapshot!(blind_spots(&project), @r"
    rules.py:2: No case made `n > 90` true in the replacement.
    rules.py:4: No case made `m < 20` false in the replacement.
    rules.py:6: No case entered the replacement's spare().
    ");
    project.yang(&["report", "--format", "html"]).exits(0).says("return 'odd'");
    project.edit("yang.toml", "[replacement]\n", "[replacement]\nreach = ['spare()', 'rules.py:3']\n");
    assert_eq!(project.run(1)["findings"][0]["cause"], "unreached");
}

#[test]
fn a_command_that_a_host_could_change_gets_a_process_for_each_case() {
    for (main, why) in [
        ("import subprocess\nprint(input())", "since it uses `subprocess`"),
        ("codes = {input()}\nprint(list(codes)[0])", "the order of a set"),
        // Only a host has loaded this before the program begins.
        (
            "import sys, colorsys\nprint(input(), list(sys.modules)[-1], 'gc' in sys.modules)",
            "answered otherwise on its plain build",
        ),
    ] {
        let project = against_itself(
            "'python3', '{root}/main.py'",
            &[("main.py", &format!("{main}\nopen('FILE', 'w').close()\n"))],
        );
        let (way, notices) = hosting(&project);
        assert!(way != "forked" && notices.to_string().contains(why), "{way} {notices}");
    }
}

#[test]
fn a_java_worker_has_routes() {
    let worker = r#"import java.io.*;
class Worker {
    public static void main(String[] arguments) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;) {
            String[] words = line.split("\"");
            int n = Integer.parseInt(words[words.length - 2]);
            String answer = n > 12 ? "30" : Integer.toString(Math.min(n, 10) * 3);
            System.out.println("{\"case\":\"" + words[3] + "\",\"outputs\":{\"RESULT\":[{\"FEE\":\"" + answer + "\"}]}}");
        }
    }
}"#;
    let logic = "IF N > 10 MOVE 30 TO FEE ELSE\nCOMPUTE FEE = FUNCTION MIN (N, 10) * 3 END-IF";
    let rows: String = (6..16).map(|n| format!("at-{n},{n}\n")).collect();
    let project = crate::pair::Program { input: "N 9(2)", output: "FEE 9(2)", work: "W 9", logic }
        .against("pass", &format!("case,N\n{rows}"));
    project.write("Worker.java", worker);
    project.edit("yang.toml", "'python3', '{root}/new.py'", "'java', '{root}/Worker.java'");
    assert_eq!(
        crate::pair::outline(&project.run(1)),
        ["accidental-agreement wrong-reason replacement-defect presumed 20: at-11 at-12"]
    );
}

#[test]
fn a_finding_has_the_replacements_line_at_which_its_cases_part() {
    let program =
        crate::pair::Program { input: "N 9(2)", output: "CODE-OUT X", work: "W 9", logic: "MOVE 'A' TO CODE-OUT" };
    let project =
        program.against("if N % 7 == 3: return {'CODE-OUT': 'Z'}\nreturn {'CODE-OUT': 'A'}", "N\n1\n3\n10\n12\n");
    project.yang(&["run"]).exits(1).says("these cases take `N % 7 == 3 is true` at new.py:10");
}

/// A batch of 40 records, in which those over 30 pay their amount. Every other one has none, and 7 is left out.
fn batch_against(rewrite: &str) -> Value {
    let program = "       IDENTIFICATION DIVISION. PROGRAM-ID. OLD.
       ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
           SELECT GIVEN-FILE ASSIGN TO 'GIVEN' LINE SEQUENTIAL.
           SELECT PAID-FILE ASSIGN TO 'PAID' LINE SEQUENTIAL.
       DATA DIVISION. FILE SECTION.
       FD GIVEN-FILE. 01 GIVEN. 05 N PIC 99. 05 AMOUNT PIC 9.
       FD PAID-FILE. 01 PAID PIC 9.
       PROCEDURE DIVISION.
           OPEN INPUT GIVEN-FILE OUTPUT PAID-FILE
           PERFORM FOREVER
               READ GIVEN-FILE AT END EXIT PERFORM END-READ
               IF N NOT = 7
                   MOVE 0 TO PAID
                   IF N > 30 MOVE AMOUNT TO PAID END-IF
                   WRITE PAID
               END-IF
           END-PERFORM
           CLOSE GIVEN-FILE PAID-FILE GOBACK.\n";
    let spec = "[original]\ncobol = ['OLD.cbl']\n[replacement]\ncommand = ['python3', '{root}/new.py']\n[data.GIVEN]\nrole = 'input'\n\
                [data.PAID]\nrole = 'output'\n[corpus]\nfolders = ['day']\n";
    let head = "rows = [(int(line[:2]), line[2]) for line in open('GIVEN')]\n";
    let tail = "\nopen('PAID', 'w').writelines(f'{it}\\n' for it in paid)\n";
    let records: String = (1..=40).map(|at| at * 17 % 41).map(|n| format!("{n:02}{}\n", n % 2 * 5)).collect();
    let files = [
        ("yang.toml", spec),
        ("OLD.cbl", program),
        ("new.py", &[head, rewrite, tail].concat()),
        ("day/GIVEN", &records),
    ];
    Project::with(&files).yang(&["run", "--format", "json"]).json()
}

#[test]
fn a_batch_is_audited_record_by_record_in_whatever_order_the_rewrite_works() {
    for (rewrite, is_in_order) in [
        ("paid = []\nfor n, amount in rows:\n    if n != 7: paid.append(amount if n > BOUND else 0)", true),
        (
            "kept = [row for row in rows if row[0] != 7]\npaid = [amount if n > BOUND else 0 for n, amount in kept]",
            false,
        ),
        (
            "by = {n: amount if n > BOUND else 0 for n, amount in sorted(rows)}\npaid = [by[n] for n, _ in rows if n != 7]",
            false,
        ),
    ] {
        assert_eq!(batch_against(&rewrite.replace("BOUND", "30"))["findings"], json!([]), "{rewrite}");
        // The 9th record is 30, and has no amount.
        let result = batch_against(&rewrite.replace("BOUND", "29"));
        assert_eq!(result["findings"][0]["records"], json!([{"case": "day", "record": 9}]), "{rewrite}");
        assert_eq!(result["audits_not_made"] == json!([]), is_in_order, "{rewrite}");
    }
}
