//! The edits of statements. One with no branches is copied for each, and a switch chooses among the copies.

use yang_syntax::{Expression, Form, Outcome, Phrase, Statement, Verb};

use super::{
    Writer,
    board::{DIGIT, FAILED, SCRATCH, Switch},
    edit::{HOLE, Kind, Value},
    operands::{Change, Wanted},
};
use crate::uses::Use;

/// A loop with more tokens than this is not copied.
const LONGEST_LOOP: usize = 120;

impl Writer<'_> {
    /// Writes the statement in hand and those inside it, and moves on past them.
    pub fn statement(&mut self) {
        let (position, statement) = (self.position, self.uses.all[self.position].statement);
        let tested = statement
            .branches
            .iter()
            .rfind(|it| it.outcome == Outcome::When)
            .map_or(statement.head.end, |it| it.label.end);
        let is_chosen = self.chosen[position] && self.can_edit(statement.span.start..tested);
        let is_guarded = statement.verb.is_arithmetic() && !statement.branches.is_empty();
        let is_loop = statement.verb == Verb::Perform
            && statement.span.len() <= LONGEST_LOOP
            && self.can_edit(statement.span.clone());
        let is_plain = statement.branches.is_empty() && !matches!(statement.verb, Verb::Use | Verb::Entry | Verb::Exit);
        let (mut before, mut after) = (self.first_values(), String::new());
        let mut switch = (is_chosen || self.ends.concerns(position)).then(|| self.board.switch());
        let widened = self.widened_count();
        if let Some(switch) = &mut switch {
            if is_chosen && (is_plain || is_guarded) {
                self.copies(switch, statement);
            }
            if is_chosen && is_plain {
                self.swap(switch, statement);
            }
            if is_chosen && is_loop {
                self.loops(switch, statement);
            }
            if is_plain {
                self.after_end(switch, statement);
            }
            let ending = if is_guarded {
                format!("ON SIZE ERROR MOVE 10 TO {FAILED} END-{}", statement.verb)
            } else {
                String::new()
            };
            let [opening, closing] = switch.around(&ending);
            if is_guarded && is_chosen {
                // The copies note a size error, and a statement that fails just then takes over the branches.
                let (kept, narrowing) = self.narrowing(statement, true);
                let head = self.tree.source.excerpt(statement.head.clone());
                let failing = format!("ADD {FAILED} TO 0 GIVING {DIGIT}");
                let text =
                    format!("MOVE 0 TO {FAILED} {kept} {opening} {head} {ending} {closing} {narrowing} {failing}");
                self.text.replace(statement.head.clone(), text);
            } else if !is_guarded {
                (before, after) = (before + &opening, closing);
            }
        }
        if is_plain && is_chosen {
            after += &self.narrowing(statement, false).1;
        }
        self.text.insert(statement.span.start, before);
        if is_chosen {
            self.conditions(statement);
        }
        self.check_widened(statement, widened);
        let both = if is_chosen { self.both_branches(statement) } else { None };
        self.position += 1;
        while self.uses.all.get(self.position).is_some_and(|inner| inner.outer == Some(position)) {
            self.statement();
        }
        both.into_iter().for_each(|(at, text)| self.text.insert(at, text));
        let last = statement.branches.last();
        let inner_end = last.map_or(0, |it| it.statements.last().map_or(it.label.end, |inner| inner.span.end));
        if is_guarded && is_chosen && inner_end < statement.span.end {
            self.text.replace(inner_end..statement.span.end, "END-ADD");
        }
        after += &self.last_group(position);
        if !after.is_empty() {
            self.text.insert(statement.span.end, after);
        }
    }

    fn conditions(&mut self, statement: &Statement) {
        match statement.verb {
            Verb::If => statement.expressions().for_each(|it| self.edit_condition(it)),
            Verb::Evaluate => self.evaluate(statement),
            Verb::Perform => statement.operands("UNTIL").for_each(|it| self.edit_condition(it)),
            Verb::Search if !statement.has("ALL") => {
                let whens = statement.branches.iter().flat_map(|it| &it.phrases).flat_map(Phrase::expressions);
                whens.for_each(|it| self.edit_condition(it));
            }
            _ => {}
        }
    }

    /// Offers the changed copies of a statement's head.
    fn copies(&mut self, switch: &mut Switch, statement: &Statement) {
        use Verb::*;
        let (verb, head) = (statement.verb, &statement.head);
        let was = crate::Exec::of(statement).map(|it| it.quoted(self.tree));
        let was = was.or_else(|| crate::sql::quoted(statement, self.tree));
        let was = was.unwrap_or_else(|| self.tree.source.excerpt(head.clone()));
        if !matches!(verb, Continue | Goback | Stop | Open | Close) {
            // A guarded statement's copy must be able to take its clause.
            let nothing = if statement.branches.is_empty() { "CONTINUE".into() } else { self.nothing_like(verb) };
            let kind = if matches!(verb, Perform | Call) { Kind::NotPerformed } else { Kind::LeftOut };
            self.offer(switch, nothing, [self.edit(kind, head.start, &was, "CONTINUE")]);
        }
        let targets: Vec<_> = match verb {
            Initialize => statement.operands("").collect(),
            _ => statement.targets().into_iter().map(|it| &it.expression).collect(),
        };
        let holds_number = |it: &&Expression| self.is_number(it) || self.picture(it).is_some_and(|it| it.is_numeric());
        let wanted = match verb {
            Divide if self.focus.is_for_zos => Wanted::SamePlaces,
            _ if verb.is_arithmetic() || (verb == Move && targets.iter().all(holds_number)) => {
                self.as_numbers(statement.expressions())
            }
            Move | Display | String | Unstring | Inspect | Write | Rewrite | Initialize => Wanted::Text,
            Set => Wanted::Integer,
            _ => return,
        };
        let mut changes = Vec::new();
        if !statement.has("CORRESPONDING") {
            // No other record can be written in the place of a file's own.
            let operands = statement.expressions().skip(usize::from(matches!(verb, Write | Rewrite)));
            operands.for_each(|operand| self.changes(operand, wanted, &mut changes));
        }
        self.add_repeats(&mut changes);
        let lists = statement.phrases.iter().filter(|it| it.operands.len() > 1 && !matches!(verb, Inspect | Unstring));
        for operand in lists.flat_map(|it| &it.operands) {
            let end = operand.rounded.as_ref().unwrap_or(&operand.expression.span).end;
            changes.push(Change::new(Kind::Omission, operand.expression.span.start..end, ""));
        }
        let mut texts = self.other_verbs(statement, &targets, wanted);
        if let (Move, Wanted::Text, Some(source)) = (verb, wanted, statement.first_operand()) {
            changes.extend(self.text_changes(source));
        }
        if verb == Set && statement.has("TRUE") {
            let item = self.uses.data(targets[0]).and_then(|id| self.tree.item(id));
            let names =
                item.iter().flat_map(|it| &it.conditions).filter(|it| !self.tree.token(head.start + 1).is(&it.name));
            changes
                .extend(names.take(8).map(|it| Change::new(Kind::Constant, head.start + 1..head.start + 2, &it.name)));
        }
        self.rounding(switch, statement, &was);
        for (field, change) in self.widenings(statement.expressions()) {
            let [run, _] = self.changed(head, &change);
            self.widen(field, switch.add(run));
        }
        for (field, text) in self.clearings(statement) {
            self.widen(field, switch.add(format!("{was} {text}")));
        }
        for now in texts.drain(..).filter(|_| statement.branches.is_empty()) {
            self.offer(switch, now.clone(), [self.edit(Kind::Operator, head.start, &was, now)]);
        }
        // A switch that is full turns away the last, so the likeliest go first.
        changes.sort_by_key(|change| change.kind.cost());
        for change in changes {
            let [run, now] = self.changed(head, &change);
            self.offer(switch, run, [self.edit_of(change, &was, now)]);
        }
    }

    /// Offers to run a statement after the next, where one of them changes what the other uses. That takes the switches
    /// of both: the first runs the two, and the second nothing.
    fn swap(&mut self, switch: &mut Switch, statement: &Statement) {
        if let Some((_, edit)) = self.swapping.take().filter(|(second, _)| *second == self.position) {
            self.offer(switch, "CONTINUE".into(), [edit]);
        }
        let (uses, own) = (self.uses, &self.uses.all[self.position]);
        let is_next = |it: &&Use| {
            it.statement.span.start <= statement.span.end + 1
                && it.outer == own.outer
                && it.statement.branches.is_empty()
        };
        let Some(next) = uses.all.get(self.position + 1).filter(is_next) else { return };
        let feeds =
            |one: &Use, other: &Use| one.writes.iter().any(|&id| other.reads.iter().any(|&it| uses.overlap(id, it)));
        let is_apart = statement.span.end < next.statement.span.start && !self.tree.token(statement.span.end).is(".");
        if (feeds(own, next) || feeds(next, own)) && !is_apart && self.can_edit(next.statement.span.clone()) {
            let [first, second] = [statement, next.statement].map(|it| self.tree.source.excerpt(it.span.clone()));
            let edit =
                self.edit(Kind::Order, statement.span.start, &format!("{first} {second}"), format!("{second} {first}"));
            self.swapping = switch.add(format!("{second} {first}")).map(|patch| (self.position + 1, edit.with(patch)));
        }
    }

    /// Offers to run the `ELSE` of an `IF` after its first branch too, as a rewrite does that has `if` for `else if`.
    /// Gives the text for that, with the token that it goes before.
    fn both_branches(&mut self, statement: &Statement) -> Option<(usize, String)> {
        let [first, otherwise] = &statement.branches[..] else { return None };
        let is_closed =
            |it: &Statement| it.branches.is_empty() || self.tree.token(it.span.end - 1).text.starts_with("END-");
        let span = otherwise.label.end..otherwise.statements.last().filter(|it| is_closed(it))?.span.end;
        if statement.verb != Verb::If
            || !first.statements.last().is_some_and(is_closed)
            || span.len() > LONGEST_LOOP
            || !self.can_edit(span.clone())
        {
            return None;
        }
        let (switch, offset) = self.board.bytes(1);
        self.edits.push(self.edit(Kind::Order, otherwise.label.start, "ELSE", "END-IF").with((offset, b"a".into())));
        Some((otherwise.label.start, format!(" IF {switch} = 'a' {} END-IF ", self.tree.source.excerpt(span))))
    }

    /// A statement with this arithmetic verb that changes none of the program's data.
    fn nothing_like(&self, verb: Verb) -> String {
        let joint = match verb {
            Verb::Compute => return format!("COMPUTE {SCRATCH} = 0"),
            Verb::Add => "TO",
            Verb::Subtract => "FROM",
            _ => "BY",
        };
        format!("{verb} 1 {joint} 1 GIVING {SCRATCH}")
    }

    /// The statement with each verb that it may be taken for.
    fn other_verbs(&self, statement: &Statement, targets: &[&Expression], wanted: Wanted) -> Vec<String> {
        let with = |verb: &str, joint: &str| {
            let own = statement.phrases.get(1).filter(|it| it.keyword != "GIVING" && it.keyword != "CORRESPONDING")?;
            let (start, at) = (statement.head.start, own.at);
            Some(self.spliced(statement.head.clone(), &[(start..start + 1, verb), (at..at + 1, joint)]))
        };
        let is_simple = statement.phrases.len() == 2
            && statement.operands("").count() == 1
            && statement.targets().iter().all(|it| it.rounded.is_none());
        let can_add = wanted != Wanted::Text
            && targets.iter().copied().chain(statement.operands("")).all(|it| self.is_number(it));
        let texts = match statement.verb {
            Verb::Add => vec![with("SUBTRACT", "FROM"), with("MOVE", "TO").filter(|_| is_simple)],
            Verb::Subtract => vec![with("ADD", "TO")],
            Verb::Move if can_add => vec![with("ADD", "TO")],
            Verb::Divide if statement.has("GIVING") => {
                vec![with("DIVIDE", if statement.has("BY") { "INTO" } else { "BY" })]
            }
            _ => Vec::new(),
        };
        let delimiters =
            statement.phrases.windows(2).filter(|it| statement.verb == Verb::String && it[0].keyword == "DELIMITED");
        let delimited = delimiters.flat_map(|pair| {
            let at = pair[0].at + 1 + usize::from(pair[1].keyword == "BY");
            // Two spaces end most text just where a rewrite that trims it does.
            let others = ["SIZE", "SPACE", "'  '"].into_iter().filter(move |it| !self.tree.token(at).is(it));
            others.map(move |other| self.spliced(statement.head.clone(), &[(at..at + 1, other)]))
        });
        let leading = statement
            .phrases
            .iter()
            .filter(|it| statement.verb == Verb::Inspect && matches!(it.keyword, "LEADING" | "FIRST"));
        let everywhere = leading.map(|it| self.spliced(statement.head.clone(), &[(it.at..it.at + 1, "ALL")]));
        texts.into_iter().flatten().chain(delimited).chain(everywhere).collect()
    }

    /// What a rewrite may do to text as it copies it.
    fn text_changes(&mut self, source: &Expression) -> Vec<Change> {
        let Some(length) = self.picture(source).filter(|it| !it.is_numeric()).map(|it| it.characters) else {
            return Vec::new();
        };
        let (text, span) = (self.text_of(source), &source.span);
        let mut changes: Vec<_> = ["UPPER-CASE", "TRIM"]
            .map(|it| Change::new(Kind::Operator, span.clone(), format!("FUNCTION {it}({text})")))
            .into();
        if length > 1 {
            changes.push(Change::new(Kind::Operator, span.clone(), format!("{text} (1:{})", length - 1)));
        }
        changes
    }

    /// Offers copies of a whole loop: going round once, testing at its other end, and counting otherwise.
    fn loops(&mut self, switch: &mut Switch, statement: &Statement) {
        let (head, span) = (&statement.head, &statement.span);
        let (was, rest) = (self.tree.source.excerpt(head.clone()), self.tree.source.excerpt(head.end..span.end));
        let mut changes = Vec::new();
        let counts =
            statement.phrases.iter().filter(|it| matches!(it.keyword, "FROM" | "BY") || statement.has("TIMES"));
        for count in counts.flat_map(Phrase::expressions).filter(|it| !matches!(it.form, Form::Procedure(_))) {
            match self.tree.constant(count).and_then(|literal| Self::value(literal, Wanted::Integer)) {
                Some(given @ Value::Number(_)) => {
                    let (run, knob) = self.knob(given, Wanted::Integer);
                    changes.push(Change {
                        shown: HOLE.into(),
                        knob: Some(knob),
                        ..Change::new(Kind::Constant, count.span.clone(), run)
                    });
                }
                _ => self.changes(count, Wanted::Integer, &mut changes),
            }
        }
        let until = statement.phrases.iter().find(|it| matches!(it.keyword, "VARYING" | "UNTIL"));
        match (statement.phrases.iter().position(|it| it.keyword == "TEST"), until) {
            (Some(test), Some(_)) => {
                let end = &statement.phrases[test + 1];
                changes.push(Change::new(
                    Kind::Loop,
                    end.at..end.at + 1,
                    if end.keyword == "AFTER" { "BEFORE" } else { "AFTER" },
                ));
            }
            (None, Some(until)) => {
                changes.push(Change::new(
                    Kind::Loop,
                    until.at..until.at + 1,
                    format!("WITH TEST AFTER {}", until.keyword),
                ));
                if let Some(condition) = until.expressions().next().filter(|_| until.keyword == "UNTIL") {
                    let once = format!(
                        "IF NOT ({}) {}",
                        self.plain(condition, None),
                        self.tree.source.excerpt(head.start..until.at)
                    );
                    self.offer(
                        switch,
                        format!("{once} {rest} END-IF"),
                        [self.edit(Kind::Loop, head.start, &was, &once)],
                    );
                }
            }
            _ => {}
        }
        for change in changes {
            let [run, now] = self.changed(head, &change);
            self.offer(switch, format!("{run} {rest}"), [self.edit_of(change, &was, now)]);
        }
    }
}
