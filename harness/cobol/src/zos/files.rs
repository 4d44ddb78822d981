//! The storage that an operation on a file leaves undefined on z/OS, where libcob leaves it as it was.

use yang_syntax::{File, Item, Organization, Statement, Token, Verb};
use yang_zos::{Rule, Step};

use super::{Call, Translator};

impl<'t> Translator<'t> {
    /// The statements that go before and after an operation on a file.
    ///
    /// The area of a sequential file lies in its buffer. So it holds other bytes after a `WRITE` or a `CLOSE`, and
    /// beyond a record that is shorter than the longest.
    pub fn left_undefined(&mut self, statement: &Statement, number: usize) -> [String; 2] {
        let program = &self.tree.programs[self.program];
        let file = &program.files[number];
        let is_buffered = self.is_declared
            && file.organization == Organization::Sequential
            && !self.tree.source.tokens[program.head.clone()].iter().any(|token| token.is("SAME"));
        let record = match statement.verb {
            Verb::Write => statement.first_operand().and_then(|it| self.item_of(it)),
            _ => self.records_of(file).max_by_key(|record| self.layouts.get(record).of.length),
        };
        let (mut before, mut after) = Default::default();
        match (statement.verb, record.filter(|_| is_buffered)) {
            (Verb::Write | Verb::Close, Some(record)) => after = self.forget_record(record),
            (Verb::Read, Some(record)) if self.has_records_that_vary(file) => before = self.forget_record(record),
            _ => {}
        }
        if let Some(codes) = self.vsam_status(number).filter(|_| !matches!(statement.verb, Verb::Sort | Verb::Merge)) {
            let text = self.text(&self.naming(codes, None));
            self.tree.item(codes).into_iter().for_each(|item| before += &self.forget(Rule::VsamStatus, item, &text));
        }
        [before, after]
    }

    fn records_of(&self, file: &'t File) -> impl Iterator<Item = &'t Item> + use<'t> {
        self.tree.programs[self.program].items.iter().filter(|record| record.file.as_ref() == Some(&file.name))
    }

    /// Whether a file's records differ in length.
    pub fn has_records_that_vary(&self, file: &'t File) -> bool {
        let mut records = self.records_of(file).map(|record| self.layouts.get(record)).peekable();
        let first = records.peek().map(|laid| laid.of.length);
        file.varies.unwrap_or_else(|| records.any(|laid| laid.varies || Some(laid.of.length) != first))
    }

    /// The words of a file's `SELECT`, from its name on.
    pub fn select(&self, file: usize) -> &'t [Token] {
        let tokens = &self.tree.source.tokens[self.tree.programs[self.program].files[file].at..];
        tokens.split(|token| token.is(".")).next().unwrap_or_default()
    }

    /// The second item of a file's `FILE STATUS` clause.
    fn vsam_status(&self, file: usize) -> Option<yang_syntax::NameId> {
        let words =
            self.select(file).iter().skip_while(|it| !it.is("STATUS")).filter(|it| !it.is_any(&["STATUS", "IS"]));
        let (mut words, mut names) = (words.peekable(), Vec::new());
        while let Some(name) = words.next().filter(|_| names.len() < 2) {
            let qualifier =
                || words.next_if(|it| it.is_any(&["OF", "IN"])).and_then(|_| Some(words.next()?.text.clone()));
            names.push(self.tree.resolve(self.program, &name.text, &std::iter::from_fn(qualifier).collect::<Vec<_>>()));
        }
        *names.get(1)?
    }

    fn forget_record(&mut self, record: &Item) -> String {
        let file = record.file.as_deref().unwrap_or_default();
        // The length of a group that varies is not to be asked while its count may be unset.
        let part = if self.layouts.get(record).varies { " (1:1)" } else { "" };
        self.forget(Rule::RecordArea, record, &format!("{} OF {file}{part}", Self::name_of_record(record)))
    }

    /// The statement that gives an item, which `text` names, other bytes in the other reading of a rule.
    fn forget(&mut self, rule: Rule, item: &Item, text: &str) -> String {
        self.relies_on(rule);
        let mut call = Call::default();
        let fills = self.fills(item, call.argument(text.to_owned()), true, &|item, of, _| self.garbage(item, of));
        self.doing(call.with(Step::Forget { rule, fills }), "storage")
    }
}
