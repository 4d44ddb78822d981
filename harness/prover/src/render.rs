//! A proof as text, leading with what is not proved.

use std::fmt::Write;

use yang_side::Place;

use crate::{Excerpt, Grade, Obligation, Proof, Status};

/// The most characters of a line that are shown on either side of a construct's start.
const REACH: usize = 100;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Excerpt {
    /// The place, the line, and a mark under the part that is meant.
    pub(crate) fn shown(&self, at: &Place) -> String {
        let (number, column) = (at.line.to_string(), self.column as usize - 1);
        let skipped = column.saturating_sub(REACH);
        let line: String = self.line.chars().skip(skipped).take(column - skipped + REACH).collect();
        let (margin, indent) = (" ".repeat(number.len()), " ".repeat(column - skipped));
        let marks = "^".repeat(REACH.min(self.width as usize));
        format!("{margin}--> {at}:{}\n{number} | {line}\n{margin} | {indent}{marks}\n", self.column)
    }
}

impl Obligation {
    fn is_open(&self) -> bool {
        matches!(self.result, Status::Refuted | Status::Unproved)
    }

    fn shown(&self, out: &mut String) {
        _ = writeln!(out, "{}: {}, in `{}`", self.result, self.kind, self.function);
        match &self.excerpt {
            Some(excerpt) => out.push_str(&excerpt.shown(&self.at)),
            None => _ = writeln!(out, " --> {}: {}", self.at, self.text),
        }
        if let Some(input) = &self.input {
            _ = writeln!(out, "  input: {input}");
        }
        if let Some(hint) = &self.hint {
            _ = writeln!(out, "  {}: {hint}", if self.input.is_some() { "seen" } else { "hint" });
        }
        out.push('\n');
    }
}

impl Proof {
    /// The grade, in one line.
    pub fn headline(&self) -> String {
        let with = |status| self.obligations.iter().filter(|obligation| obligation.result == status).count();
        let detail = if self.grade == Grade::Unproved {
            let open = [Status::Refuted, Status::Unproved].into_iter().filter(|&status| with(status) > 0);
            open.map(|status| format!("{} {status}", counted(with(status), "obligation")))
                .collect::<Vec<_>>()
                .join(", ")
        } else if self.solvers.is_empty() {
            counted(self.obligations.len(), "obligation")
        } else {
            format!("{}, by {}", counted(self.obligations.len(), "obligation"), self.solvers.join(" and "))
        };
        format!("{}: {} ({detail})", self.file, self.grade)
    }

    /// The grade, the flow, and what is trusted.
    pub fn summary(&self) -> String {
        let mut out = self.headline() + "\n";
        for dependency in &self.flow.dependencies {
            let inputs = if dependency.inputs.is_empty() { "no input".into() } else { dependency.inputs.join(", ") };
            _ = writeln!(out, "  flow: in `{}`, {} depends on {inputs}", dependency.function, dependency.output);
        }
        for note in &self.flow.notes {
            _ = writeln!(out, "  note: {}: {}", note.at, note.message);
        }
        _ = writeln!(out, "  trusted: {}", self.trusted.join("; "));
        out
    }

    /// Each obligation that is refuted or unproved, on its line of source, and then the summary.
    pub fn text(&self) -> String {
        let mut out = String::new();
        for obligation in self.obligations.iter().filter(|obligation| obligation.is_open()) {
            obligation.shown(&mut out);
        }
        out + &self.summary()
    }

    /// Every obligation, one on each line.
    pub fn listing(&self) -> String {
        let line = |it: &Obligation| format!("{:8}  {}  {}: {}\n", it.result, it.at, it.kind, it.text);
        self.obligations.iter().map(line).collect()
    }
}
