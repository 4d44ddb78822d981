//! `yang review`, typed at through tmux.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use crate::{
    common::{Outcome, Project},
    fixtures::{self, id_of},
    pair,
};

/// A terminal with a server of its own, in which `yang review` runs.
struct Terminal<'a> {
    project: &'a Project,
    socket: String,
    /// How much of the screen has been read.
    read: usize,
}

impl<'a> Terminal<'a> {
    fn review(project: &'a Project, who: &str, flags: &str) -> Self {
        let terminal = Self { project, socket: format!("tmux-{who}"), read: 0 };
        let script = format!("\"$0\" review --who {who} {flags}; echo \"ended with $?\"; read -r _");
        terminal
            .tmux(&["new-session", "-d", "-x", "200", "-y", "600", "sh", "-c", &script, env!("CARGO_BIN_EXE_yang")])
            .exits(0);
        terminal
    }

    fn tmux(&self, words: &[&str]) -> Outcome {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.project.path(&self.socket));
        Outcome::of(command.args(words).current_dir(self.project.path("")))
    }

    /// Waits for text beyond what has been read, and returns all up to it. tmux has no event for
    /// output, so the screen is looked at again and again.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]).exits(0).stdout;
            if let Some((before, _)) = screen.get(self.read..).and_then(|rest| rest.split_once(text)) {
                self.read += before.len() + text.len();
                return before.to_owned();
            }
            assert!(Instant::now() < deadline, "{text:?} never came:\n{}", screen.trim_end());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Types a line once the prompt is there.
    #[track_caller]
    fn types(&mut self, line: &str) -> &mut Self {
        self.sees("\n>");
        self.tmux(&["send-keys", "-l", &format!("{line}\r")]).exits(0);
        self
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn each_finding_takes_its_own_class_and_reason() {
    let project = fixtures::fees();
    let result = project.run(1);
    let [loss, rounding] = ["high-order-truncation", "rounding"].map(|cause| id_of(&result, cause));
    let mut terminal = Terminal::review(&project, "first", "");
    let evidence = terminal.sees(&format!("Your verdict on {loss}"));
    assert!(evidence.contains("MOVE SUM1 TO PAID") && evidence.contains("800000.00"), "{evidence}");
    for refused in ["", "all", "yes", "sound"] {
        terminal.types(refused).sees("Type one of r, o, c, n, b, q");
    }
    terminal.types("n").sees(&format!("Your verdict on {rounding}"));
    terminal.types("b").sees(&format!("Your verdict on {loss}"));
    terminal.types("r").types("");
    assert!(!project.path("verdicts.toml").exists());
    terminal.types("O").types("PAID is too narrow.").sees(&format!("Recorded for {loss}"));
    terminal.types("q").sees("1 finding left to explain");
    terminal.sees("ended with 1");

    let mut terminal = Terminal::review(&project, "second", "--blind-spots");
    assert!(!terminal.sees("Your verdict").contains(&loss));
    terminal.types("replacement-defect").types("It rounds.").sees("blind spot, constant-output");
    terminal.types("s").types("It is meant to be flat.").types("q").sees("ended with 0");
    let result = project.run(0);
    let verdict = |index: usize| {
        ["class", "why", "who"].map(|key| result["findings"][index]["standing"]["verdict"][key].as_str().unwrap())
    };
    assert_eq!(
        [verdict(0), verdict(1)],
        [["original-defect", "PAID is too narrow.", "first"], ["replacement-defect", "It rounds.", "second"]]
    );
    assert_eq!(result["blind_spots"][0]["explained"], true);
}

#[test]
fn a_second_person_countersigns_the_verdict_that_they_saw() {
    let project = pair::shell("echo a", "echo b", &[("one", "")]);
    pair::prepend(&project, "countersign = true");
    let id = &pair::ids(&project.run(1))[0];
    let explain =
        |why| project.yang(&["explain", id, "--as", "original-defect", "--why", why, "--who", "first"]).exits(0);
    explain("It is b.");
    project.yang(&["review", "--who", "first"]).exits(1).says("Waiting for a second person");

    let mut terminal = Terminal::review(&project, "second", "");
    terminal.sees("It is b.");
    explain("On second thoughts.");
    terminal.types("a").sees("has changed since it was shown");
    terminal.types("q").sees("ended with 1");

    let mut terminal = Terminal::review(&project, "third", "--countersign");
    terminal.sees("On second thoughts.");
    terminal.types("agree").sees("ended with 0");
    assert_eq!(project.run(0)["findings"][0]["standing"]["verdict"]["countersigned_by"], "third");
}

#[test]
fn an_escape_in_a_value_does_not_reach_the_terminal() {
    let project = fixtures::hostile();
    let shown = Terminal::review(&project, "first", "").sees("Your verdict");
    assert!(shown.contains(r"\u{1b}[2J") && shown.contains("divergence"), "{shown}");
}

#[test]
fn answers_cannot_be_piped_in() {
    let project = pair::shell("echo a", "echo b", &[("one", "")]);
    project.run(1);
    project.write("answers", "o\nWhatever.\n");
    let answers = std::fs::File::open(project.path("answers")).unwrap();
    Outcome::of(project.command(&["review"]).stdin(answers)).exits(2).says("needs a person at a terminal");
    assert!(!project.path("verdicts.toml").exists());
}
