//! A build, a recording, a resumed run and a merge hold only while all that was read is unchanged.

use std::process::Command;

use proptest::{collection::vec, prelude::*, strategy::ValueTree, test_runner::TestRunner};

use crate::common::{Outcome, Project};

/// An original that prints 5, against a replacement that does too.
fn project(original: &str, files: &[(&str, &str)]) -> Project {
    let spec = format!(
        "[original]\n{original}\n[replacement]\ncommand = ['sh', '{{root}}/new.sh']\n[corpus]\nfiles = ['cases.csv']\n"
    );
    Project::with(&[&[("yang.toml", &*spec), ("new.sh", "echo 5"), ("cases.csv", "stdin\na\nb\n")], files].concat())
}

fn recorded(original: &str, files: &[(&str, &str)]) -> Project {
    let project = project(original, files);
    project.yang(&["run", "--record"]).exits(0);
    assert!(!project.yang(&["run", "--recorded"]).exits(0).stdout.contains("cannot be known"));
    project
}

/// Requires that the recording is refused while `file` holds `text`, and serves again afterwards.
#[track_caller]
fn is_refused_with(project: &Project, file: &str, text: &str) {
    let before = std::fs::read(project.path(file));
    project.write(file, text);
    project.yang(&["run", "--recorded"]).exits(2).says(file).says("yang run --record");
    match before {
        Ok(before) => project.write(file, before),
        Err(_) => std::fs::remove_file(project.path(file)).unwrap(),
    }
    project.yang(&["run", "--recorded"]).exits(0);
}

const PROGRAM: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. P.\nDATA DIVISION. WORKING-STORAGE SECTION.\nCOPY RATE.\n\
                       PROCEDURE DIVISION. DISPLAY RATE. GOBACK.\n";
const FIVE: &str = "01 RATE PIC 9 VALUE 5.\n";
const NINE: &str = "01 RATE PIC 9 VALUE 9.\n";
const PYTHON: &str = "command = ['python3', '{root}/old.py']";

#[test]
fn a_member_that_would_now_be_found_first_refuses_the_recording() {
    let files = [("P.cbl", PROGRAM), ("second/RATE.cpy", FIVE), ("first/OTHER.cpy", NINE)];
    let project = recorded("cobol = ['P.cbl']\ncopybooks = ['first', 'second']", &files);
    for rival in ["first/RATE.cpy", "second/RATE.CPY", "RATE"] {
        is_refused_with(&project, rival, NINE);
    }
}

#[test]
fn a_member_that_the_environment_leads_to_is_held_to_as_well() {
    let project = project(
        "cobol = ['P.cbl']",
        &[("P.cbl", PROGRAM), ("a/OTHER", ""), ("b/RATE.cpy", FIVE), ("c/RATE.cpy", NINE)],
    );
    let run = |folders: &[&str], flag| {
        let folders = std::env::join_paths(folders.iter().map(|folder| project.path(folder))).unwrap();
        Outcome::of(project.command(&["run", flag]).env("COBCPY", folders))
    };
    run(&["a", "b"], "--record").exits(0);
    project.yang(&["run", "--recorded"]).exits(0);
    run(&["c", "b"], "--recorded").exits(2).says("c/RATE.cpy");
    project.write("a/RATE.cpy", NINE);
    run(&["a", "b"], "--fresh").exits(1);
}

#[test]
fn a_header_of_a_c_subprogram_is_part_of_the_build() {
    let stub = "#include <stdio.h>\n#include \"rate.h\"\nint SHOW(void) { puts(RATE); return 0; }\n";
    let program = "IDENTIFICATION DIVISION. PROGRAM-ID. P.\nPROCEDURE DIVISION. CALL 'SHOW'. GOBACK.\n";
    let project = recorded(
        "cobol = ['P.cbl', 'show.c']",
        &[("P.cbl", program), ("show.c", stub), ("rate.h", "#define RATE \"5\"\n")],
    );
    project.write("rate.h", "#define RATE \"9\"\n");
    project.run(1);
    project.yang(&["run", "--recorded"]).exits(2).says("rate.h has changed");
}

#[test]
fn a_cache_in_the_spec_s_own_folder_hides_no_member() {
    let project = project("cobol = ['P.cbl']", &[("P.cbl", PROGRAM), ("RATE.cpy", FIVE)]);
    let run = || Outcome::of(project.command(&["run"]).env("YANG_CACHE", project.path("")));
    run().exits(0);
    project.write("RATE.cpy", NINE);
    run().exits(1);
}

#[test]
fn what_a_command_imports_or_reads_refuses_the_recording_and_nothing_else_does() {
    let script = "import colorsys, os, sys, rates\ntry:\n    import overrides\nexcept ImportError: pass\n\
                  if sys.stdin.read() == 'b\\n': open(os.path.dirname(__file__) + '/tables/b.txt').read()\nprint(rates.RATE)\n";
    let project = recorded(PYTHON, &[("old.py", script), ("rates.py", "RATE = 5"), ("tables/b.txt", "1")]);
    for file in ["rates.py", "tables/b.txt", "colorsys.py", "overrides.py"] {
        is_refused_with(&project, file, "RATE = 9");
    }
    for file in ["new.sh", "helper.py", "notes.txt", "tables/unread.txt", "rewrite/Main.java"] {
        project.write(file, "echo 5 # again");
    }
    project.yang(&["run", "--recorded"]).exits(0);

    // Another machine has the checkout somewhere else, and no interpreter.
    let elsewhere = Project::with(&[]);
    assert!(Command::new("cp").arg("-a").arg(project.path(".")).arg(elsewhere.path("")).status().unwrap().success());
    std::fs::create_dir(elsewhere.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", elsewhere.path("bin/sh")).unwrap();
    let run = || Outcome::of(elsewhere.command(&["run"]).env("PATH", elsewhere.path("bin")));
    run().exits(0).says("was not run");
    std::fs::remove_file(elsewhere.path("rates.py")).unwrap();
    run().exits(2).says("rates.py has gone missing");
}

#[test]
fn a_sourced_script_and_a_folder_of_settings_are_held_to() {
    let script = "for part in $(dirname $0)/conf/*.sh; do . $part; done; echo $RATE";
    let project = recorded("command = ['sh', '{root}/old.sh']", &[("old.sh", script), ("conf/a.sh", "RATE=5")]);
    is_refused_with(&project, "conf/a.sh", "RATE=9");
    is_refused_with(&project, "conf/b.sh", "RATE=9");
}

#[test]
fn a_change_refuses_the_recording_just_when_the_original_asked_for_that_file() {
    // Whether each file is asked for, and whether it is there.
    let draws = vec(vec(any::<(bool, bool)>(), 4), 4).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    for files in draws {
        let name = |number: usize| format!("tables/{number}");
        let asked =
            (0..files.len()).filter(|&number| files[number].0).map(|number| format!("{{root}}/{}", name(number)));
        let original = format!("command = ['sh', '-c', 'cat {} >&2; echo 5']", Vec::from_iter(asked).join(" "));
        let project = project(&original, &[]);
        (0..files.len()).filter(|&number| files[number].1).for_each(|number| project.write(&name(number), "old"));
        project.yang(&["run", "--record"]).exits(0);
        for (number, (is_asked, _)) in files.iter().enumerate() {
            if *is_asked {
                is_refused_with(&project, &name(number), "new");
            } else {
                project.write(&name(number), "new");
                project.yang(&["run", "--recorded"]).exits(0);
            }
        }
    }
}

#[test]
fn a_missing_script_is_an_error_and_a_missing_executable_is_not() {
    let project = recorded(PYTHON, &[("old.py", "print(5)")]);
    std::fs::remove_file(project.path("old.py")).unwrap();
    project.yang(&["run"]).exits(2).says("old.py does not exist");

    let project = self::project("command = ['{root}/bin/echo', '5']", &[("bin/.keep", "")]);
    std::fs::copy("/bin/echo", project.path("bin/echo")).unwrap();
    project.yang(&["run", "--record"]).exits(0);
    std::fs::remove_file(project.path("bin/echo")).unwrap();
    project.yang(&["run"]).exits(0).says("was not run").says("not on this machine");
}

#[test]
fn where_it_cannot_be_known_every_report_says_so() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(
        "import socket\nsocket.create_connection(('127.0.0.1', {}))\nprint(5)",
        server.local_addr().unwrap().port()
    );
    for (original, script, doubt) in [
        (PYTHON, &*script, "another machine or a server"),
        (PYTHON, "import os\nif not os.fork(): os.setsid(); os._exit(0)\nprint(5 + os.wait()[1])", "starts a daemon"),
    ] {
        let project = project(original, &[("old.py", script)]);
        project.yang(&["run", "--record"]).exits(0);
        project.yang(&["run", "--recorded"]).exits(0).says("cannot be known");
        for format in ["html", "markdown"] {
            project.yang(&["report", "--format", format, "--output", "report"]);
            assert!(project.read("report").contains(doubt), "{format}");
        }
    }
}

const IMPORTS: [(&str, &str); 2] = [("old.py", "import rates\nprint(rates.RATE)"), ("rates.py", "RATE = 5")];

#[test]
fn verify_and_merge_see_a_changed_module() {
    let project = project(PYTHON, &IMPORTS);
    project.yang(&["run", "--shard", "1/2", "--out", "first"]).exits(0);
    project.yang(&["verify", "first"]).exits(0);
    project.write("rates.py", "RATE = 2 + 3");
    project.yang(&["verify", "first"]).exits(1).says("rates.py");
    project.yang(&["run", "--shard", "2/2", "--out", "second"]).exits(0);
    project.yang(&["merge", "first", "second", "--out", "all"]).exits(2).says("another rates.py");
}

#[test]
fn a_run_is_not_resumed_after_a_change_to_a_module() {
    let project = project(PYTHON, &IMPORTS);
    // The replacement stops the run, as Ctrl-C would, on its second case.
    project.write("new.sh", "read given; [ $given = b -a -n \"$STOP\" ] && kill -INT $PPID && sleep 60; echo 5");
    Outcome::of(project.command(&["run", "--jobs", "1"]).env("STOP", "yes")).exits(2);
    project.write("rates.py", "RATE = 9 - 4");
    project.yang(&["run", "--resume"]).exits(2).says("this run was begun with another rates.py");
    project.write("rates.py", "RATE = 5");
    project.yang(&["run", "--resume"]).exits(0);
}

#[test]
fn a_link_that_leads_elsewhere_refuses_the_recording() {
    for script in ["cd $(dirname $0)/current; . ./rate.sh", ". $(realpath $(dirname $0)/current/rate.sh)"] {
        let files = [("old.sh", script), ("first/rate.sh", "echo 5"), ("second/rate.sh", "echo 9")];
        let project = project("command = ['sh', '{root}/old.sh']", &files);
        let link =
            |folder| Outcome::of(Command::new("ln").args(["-sfn", folder]).arg(project.path("current"))).exits(0);
        link("first");
        project.yang(&["run", "--record"]).exits(0);
        project.yang(&["run", "--recorded"]).exits(0);
        link("second");
        project.yang(&["run", "--recorded"]).exits(2).says("current");
    }
}

#[test]
fn shards_that_are_all_out_of_date_do_not_merge() {
    let project = project("command = ['echo', '5']", &[]);
    for (shard, out) in [("1/2", "first"), ("2/2", "second")] {
        project.yang(&["run", "--shard", shard, "--out", out]).exits(0);
    }
    let merge = ["merge", "first", "second", "--out", "whole"];
    project.yang(&merge).exits(0);
    project.write("new.sh", "echo 9");
    project.yang(&merge).exits(2).says("new.sh is changed");
}
