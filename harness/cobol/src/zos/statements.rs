//! Each statement: which are replaced whole, and what is done for the operands of the others.

use yang_syntax::{Assign, Expression, Form, Literal, Meaning, Operand, Organization, Phrase, Statement, Verb};
use yang_zos::{Formula, Item, Rule, Step, Term, Type};

use super::{Call, Translator, layout::Role};

/// What goes around a statement that cobc carries out.
#[derive(Default)]
struct Around {
    before: String,
    /// It lends hidden items to their stand-ins.
    loans: Call,
    after: String,
}

impl Translator<'_> {
    /// Translates a statement and those in it. `start_up` goes wherever a program can be entered.
    pub fn statement(&mut self, statement: &Statement, start_up: &str) {
        if crate::sql::is_translated(statement) {
            return self.sql(statement);
        }
        self.begin(statement.span.start, statement.verb.word());
        let (mut around, verb) = (Around::default(), statement.verb);
        let is_replaced = self.head(statement, &mut around);
        if verb == Verb::Entry {
            around.after = start_up.to_owned();
        }
        let mut take_back = String::new();
        if !around.loans.steps.is_empty() {
            // A loan is still open if the last statement with one jumped away.
            around.loans.steps.insert(0, Step::TakeBack);
            around.before += &self.doing(around.loans, "an operand");
            take_back = self.doing(Call::default().with(Step::TakeBack), "an operand");
        }
        let mut insert = |at, text: String| (!text.is_empty()).then(|| self.edits.insert(at, text));
        insert(statement.span.start, around.before);
        statement.branches.iter().for_each(|branch| _ = insert(branch.label.end, take_back.clone()));
        statement
            .branches
            .iter()
            .flat_map(|branch| &branch.statements)
            .for_each(|inner| self.statement(inner, start_up));

        let last = statement.branches.last();
        let inner_end =
            last.map_or(statement.head.end, |it| it.statements.last().map_or(it.label.end, |inner| inner.span.end));
        let after = take_back + &around.after;
        let end = match (last, is_replaced) {
            (None, true) => String::new(),
            (Some(_), true) => "END-COMPUTE".to_owned(),
            _ if after.is_empty() => return,
            (None, false) if inner_end == statement.span.end => after,
            _ => format!("END-{verb} {after}"),
        };
        if inner_end < statement.span.end || !end.is_empty() {
            self.edits.replace(inner_end..statement.span.end, end);
        }
    }

    /// Translates all but the statements in its branches. Tells whether its head was replaced.
    fn head(&mut self, statement: &Statement, around: &mut Around) -> bool {
        let tests = || statement.branches.iter().flat_map(|branch| &branch.phrases).flat_map(Phrase::expressions);
        let is_sort_return = |target: &&Operand| target.expression.whole_name() == Some("SORT-RETURN");
        if statement.targets().iter().any(is_sort_return)
            && statement.first_operand().is_none_or(|it| self.constant(it).is_none_or(|it| !it.is_zero()))
        {
            self.refuse("ending a sort through SORT-RETURN");
        }
        match statement.verb {
            verb if verb.is_arithmetic() => {
                self.arithmetic(statement);
                return true;
            }
            Verb::Move if self.move_statement(statement) => return true,
            Verb::Set if statement.has("TRUE") && self.set_to_true(statement) => return true,
            Verb::Accept if self.accept(statement) => return true,
            Verb::Inspect if self.inspect(statement) => return true,
            Verb::If => statement.expressions().for_each(|condition| self.edit_condition(condition)),
            Verb::Evaluate => self.evaluate(statement),
            Verb::Perform => self.perform(statement),
            Verb::Display => {
                statement.operands("").for_each(|operand| self.display(operand));
                statement.operands("UPON").for_each(|device| self.display_upon(device));
            }
            Verb::Entry => self.parameters(statement.head.clone()),
            Verb::Call => {
                around.before = self.pass(statement);
                statement
                    .operands("")
                    .chain(statement.operands("RETURNING"))
                    .for_each(|operand| self.lend(operand, around));
            }
            Verb::Search => {
                match statement.has("ALL").then(|| self.search_all(statement)) {
                    Some(None) => {
                        self.refuse("a SEARCH ALL whose WHEN is not a key of the table, an equals sign and a value")
                    }
                    before => around.before = before.flatten().unwrap_or_default(),
                }
                statement.operands("VARYING").for_each(|operand| self.lend(operand, around));
                tests().for_each(|condition| self.edit_condition(condition));
            }
            Verb::Xml | Verb::Json | Verb::Invoke | Verb::Initiate => self.refuse(statement.verb.word()),
            Verb::Set
                if statement.has("FALSE")
                    && statement.operands("").filter_map(|it| self.values(it)).any(|(it, _)| self.is_hidden(&it)) =>
            {
                self.refuse("SET TO FALSE, of a packed, binary or signed item,");
            }
            _ => self.other(statement, around),
        }
        false
    }

    fn other(&mut self, statement: &Statement, around: &mut Around) {
        let (tree, verb) = (self.tree, statement.verb);
        let files = statement.expressions().filter_map(|operand| tree.file_of(operand));
        let files: Vec<_> = files.filter(|&(program, _)| program == self.program).map(|(_, file)| file).collect();
        let lent: Vec<_> = files.iter().filter_map(|file| self.file_items.get(file)).flatten().cloned().collect();
        for (id, stand_in) in &lent {
            self.lend_to(&self.naming(*id, None), stand_in.clone(), around);
        }
        for (keyword, operand) in
            statement.phrases.iter().flat_map(|it| it.expressions().map(|operand| (it.keyword, operand)))
        {
            let takes_value = match verb {
                Verb::Accept
                | Verb::Inspect
                | Verb::Go
                | Verb::Set
                | Verb::Allocate
                | Verb::Free
                | Verb::Stop
                | Verb::Goback => true,
                Verb::Unstring => !keyword.is_empty(),
                Verb::String => keyword == "POINTER",
                Verb::Write => matches!(keyword, "AFTER" | "BEFORE"),
                _ => false,
            };
            let stand_in = lent
                .iter()
                .find(|(id, _)| verb == Verb::Start && operand.reference().and_then(|it| it.declaration) == Some(*id));
            match stand_in {
                Some((_, stand_in)) => self.edits.replace(operand.span.clone(), stand_in),
                None if matches!((verb, keyword), (Verb::Move, "TO") | (_, "INTO")) && self.receives_whole(operand) => {
                }
                None if keyword == "INTO" && self.receives_record(operand, files.first().copied()) => {}
                None if takes_value => self.lend(operand, around),
                None => self.edit(operand),
            }
        }
        let varies = |&file: &usize| tree.programs[self.program].files[file].varies == Some(true);
        if matches!(verb, Verb::Write | Verb::Rewrite) && files.iter().any(varies) {
            self.relies_on(Rule::LongRecord);
        }
        match verb {
            Verb::Initialize => around.after = self.after_initialize(statement),
            Verb::Write => around.before = self.print(statement, files.first().copied()),
            Verb::Read if files.iter().any(|&file| self.select(file).iter().any(|it| it.is("DUPLICATES"))) => {
                self.relies_on(Rule::DuplicateKey)
            }
            Verb::Sort | Verb::Merge => around.before = self.order(statement, !files.is_empty()),
            Verb::Go => self.relies_on(Rule::PerformExit),
            Verb::Set => self.check_saved_index(statement),
            Verb::Goback | Verb::Stop => around.before = self.leave(statement),
            Verb::Start => self.relies_on(Rule::Collation),
            _ => {}
        }
        if verb == Verb::Sort && statement.has("PROCEDURE") || verb == Verb::Merge && !statement.has("GIVING") {
            self.relies_on(Rule::Leaving);
            let [begins, ends] = [true, false].map(|is_under_way| Call::default().with(Step::Sorting { is_under_way }));
            around.before += &self.doing(begins, "a sort");
            around.after += &self.doing(ends, "a sort");
        }
        for file in files {
            let [before, after] = self.left_undefined(statement, file);
            around.before += &before;
            around.after += &after;
        }
    }

    /// The statement that comes before a `GOBACK` or a `STOP RUN`.
    fn leave(&mut self, statement: &Statement) -> String {
        let is_stop = statement.verb == Verb::Stop;
        // `STOP` with a literal only waits for the operator.
        if is_stop && !self.tree.token(statement.span.start + 1).is("RUN") {
            return String::new();
        }
        self.doing(Call::default().with(Step::Leave { is_stop }), "the end")
    }

    /// Has a group that holds the count of its own table receive at its greatest length. Tells whether it is one.
    fn receives_whole(&mut self, operand: &Expression) -> bool {
        let (Some(laid), Some(group)) = (self.laid(operand).filter(|laid| laid.varies), self.item_of(operand)) else {
            return false;
        };
        let mut counts =
            group.walk().skip(1).filter_map(|item| item.occurs.as_ref()?.depending_on.as_ref()?.split(' ').next());
        let is_one =
            self.tables.rules.contains_key(Rule::Sliding.name()) && counts.any(|count| group.find(count).is_some());
        if is_one {
            let text = format!("{} (1:{})", self.text(operand), laid.of.length);
            self.edits.replace(operand.span.clone(), text);
        }
        is_one
    }

    /// cobc copies a whole record area to an item that is no longer, whatever the length of the record in it. It does
    /// not where it cannot tell the item's length, so this hides that. Tells whether it was needed.
    fn receives_record(&mut self, operand: &Expression, file: Option<usize>) -> bool {
        let program = &self.tree.programs[self.program];
        let Some(file) = file.map(|file| &program.files[file]) else { return false };
        let varies = self.has_records_that_vary(file);
        let is_text = self.number_type(operand).is_none() && !self.has_role(operand, Role::Edited);
        let Some(laid) = self.laid(operand).filter(|laid| varies && is_text && !laid.varies) else { return false };
        self.relies_on(Rule::ReadInto);
        let formula = Formula::alone(Term::Constant { value: (laid.of.length as i64).into() }, &self.options);
        let length = self.function(Call::default().with(Step::Value { formula }), "a length");
        let text = format!("{} (1:{length})", self.text(operand));
        self.edits.replace(operand.span.clone(), text);
        true
    }

    /// Rewrites an operand whose bytes or text cobc takes, where its subscripts or its arguments need that.
    fn edit(&mut self, operand: &Expression) {
        let is_number = operand.reference().is_none() && self.number_type(operand).is_some();
        if let Some(text) = self.if_changed(|this| if is_number { this.value(operand) } else { this.text(operand) }) {
            self.edits.replace(operand.span.clone(), text);
        }
    }

    /// The same for one that libcob is to read or write as a number.
    fn lend(&mut self, operand: &Expression, around: &mut Around) {
        let Some(item) = self.item_of(operand).filter(|_| self.is_hidden(operand)) else { return self.edit(operand) };
        let stand_in = self.add_stand_in(item);
        self.edits.replace(operand.span.clone(), &stand_in);
        self.lend_to(operand, stand_in, around);
    }

    fn lend_to(&mut self, operand: &Expression, stand_in: String, Around { loans, .. }: &mut Around) {
        let step = Step::Lend { item: self.item(loans, operand, None), stand_in: loans.argument(stand_in) };
        loans.steps.push(step);
    }

    fn perform(&mut self, statement: &Statement) {
        let mut phrases = statement.phrases.iter().filter(|phrase| !phrase.operands.is_empty()).peekable();
        while let Some(phrase) = phrases.next() {
            let counter = &phrase.operands[0];
            if phrase.keyword == "UNTIL" {
                self.edit_condition(&counter.expression);
            } else if matches!(phrase.keyword, "VARYING" | "AFTER") && self.laid(&counter.expression).is_some() {
                match ["FROM", "BY"].map(|keyword| phrases.next_if(|it| it.keyword == keyword)) {
                    [Some(start), Some(step)] => {
                        self.varying(counter, &start.operands[0].expression, &step.operands[0].expression)
                    }
                    _ => self.refuse("a VARYING that lacks FROM or BY"),
                }
            } else {
                for operand in phrase.expressions().filter(|it| !matches!(it.form, Form::Procedure(_))) {
                    let text = self.if_changed(|this| this.value(operand));
                    text.into_iter().for_each(|text| self.edits.replace(operand.span.clone(), text));
                }
            }
        }
    }

    fn display(&mut self, operand: &Expression) {
        if let Some(Literal::Number(_)) = operand.literal() {
            let text = format!("'{}'", self.tree.source.excerpt(operand.span.clone()));
            return self.edits.replace(operand.span.clone(), text);
        }
        if self.tree.constant(operand).is_some() || self.number_type(operand).is_none() {
            return self.edit(operand);
        }
        self.relies_on(Rule::Display);
        let mut call = Call::default();
        let item = self.item(&mut call, operand, None);
        let text = self.function(call.with(Step::Display { item }), "what is displayed");
        self.edits.replace(operand.span.clone(), text);
    }

    /// The operator's console is no part of `SYSOUT`, as it is under GnuCOBOL.
    fn display_upon(&mut self, device: &Expression) {
        let name = if let Some(Meaning::Device(name)) = self.tree.meaning(device) {
            Some(&**name)
        } else {
            device.whole_name()
        };
        if name == Some("CONSOLE") {
            self.relies_on(Rule::Display);
            self.edits.replace(device.span.clone(), "SYSERR");
        }
    }

    /// Replaces an `ACCEPT` that reads cards, and tells whether it is one.
    fn accept(&mut self, statement: &Statement) -> bool {
        let is_cards = |from: &Expression| match self.tree.meaning(from) {
            Some(Meaning::Device(device)) => device.starts_with("SYSI"),
            _ => matches!(from.whole_name(), Some("SYSIN" | "SYSIPT")),
        };
        let mut operands = statement.expressions();
        let target = operands.next().filter(|target| self.item_of(target).is_some() && statement.branches.is_empty());
        let Some(target) = target.filter(|_| operands.all(is_cards)) else { return false };
        self.relies_on(Rule::Accept);
        let mut call = Call::default();
        let step = Step::Accept { target: call.argument(self.text(target)) };
        let text = self.doing(call.with(step), "a card");
        self.edits.replace(statement.head.clone(), text);
        true
    }

    /// The statement that comes before a `WRITE` to a print file. A file with `LINAGE` is left to libcob, which counts its lines.
    fn print(&mut self, statement: &Statement, file: Option<usize>) -> String {
        let program = &self.tree.programs[self.program];
        let Some(file) = file.map(|file| &program.files[file]) else { return String::new() };
        let advances = || self.tree.files().iter().any(|(other, used)| std::ptr::eq(*other, file) && used.is_advanced);
        let is_stream = matches!(file.assign, Assign::Keyboard | Assign::Display);
        if file.organization != Organization::Sequential
            || file.has_pages
            || is_stream
            || !(self.tables.print_files.contains_key(&file.name) || advances())
        {
            return String::new();
        }
        let is_channel = |it: &Expression| matches!(self.tree.meaning(it), Some(Meaning::Device(name)) if name != "C01" && name.len() == 3 && name.ends_with(|it: char| it.is_ascii_digit()));
        if statement.expressions().any(is_channel) {
            self.refuse("a skip to a channel other than C01");
        }
        self.relies_on(Rule::Advancing);
        self.tables.print_files.insert(file.name.clone(), !self.options.has_control_in_record);
        self.doing(Call::default().with(Step::Print), "a print file")
    }

    /// A key's place in a recipe. An edited one goes by its characters.
    pub fn key(&mut self, call: &mut Call, key: &Expression) -> Item {
        let item = self.item(call, key, None);
        if self.has_role(key, Role::Edited) { Item { of: Type::default(), ..item } } else { item }
    }

    /// The statement that comes before a `SORT` or a `MERGE` that has a hidden key, or leaves the order of ties open.
    fn order(&mut self, statement: &Statement, is_of_file: bool) -> String {
        self.relies_on(Rule::Collation);
        let phrases = statement.phrases.iter().filter(|phrase| matches!(phrase.keyword, "ASCENDING" | "DESCENDING"));
        let keys: Vec<_> =
            phrases.flat_map(|it| it.expressions().map(|key| (key, it.keyword == "DESCENDING"))).collect();
        let table = statement.first_operand().and_then(|table| self.item_of(table)).filter(|_| keys.is_empty());
        let has_hidden = table.is_some_and(|table| table.walk().any(|it| self.layouts.get(it).is_hidden()));
        let doubts_ties = self.is_declared
            && is_of_file
            && statement.verb == Verb::Sort
            && !statement.has("DUPLICATES")
            && !statement.has("SEQUENCE");
        if doubts_ties {
            self.relies_on(Rule::SortTies);
        } else if !has_hidden && !keys.iter().any(|(key, _)| self.is_hidden(key)) {
            return String::new();
        }
        if !is_of_file || statement.has("SEQUENCE") {
            self.refuse("a SORT on a packed, binary or signed key, of a table or with a COLLATING SEQUENCE,");
        }
        let mut call = Call::default();
        let keys = keys.into_iter().map(|(key, is_descending)| (self.key(&mut call, key), is_descending)).collect();
        self.doing(call.with(Step::Order { keys, doubts_ties }), "a key")
    }
}
