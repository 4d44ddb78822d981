//! `SEARCH ALL`, and indexes that pass from one table to another.

use yang_syntax::{Declared, Expression, Form, Item, Meaning, Phrase, Statement, Verb};
use yang_zos::{Formula, Rule, Sought, Step, Term};

use super::{Call, Translator};

impl Translator<'_> {
    /// Makes a `SEARCH ALL` a serial `SEARCH`, and gives the statements that first lead its index to what it is to find.
    pub fn search_all(&mut self, statement: &Statement) -> Option<String> {
        let tree = self.tree;
        let table = self.item_of(statement.first_operand()?)?;
        let (words, occurs) = (&tree.source.tokens[table.span.clone()], table.occurs.as_ref()?);
        let index = &words.iter().skip_while(|it| !it.is("INDEXED")).find(|it| !it.is_any(&["INDEXED", "BY"]))?.text;
        let mut pairs = Vec::new();
        let tests = statement.branches.iter().flat_map(|branch| &branch.phrases).flat_map(Phrase::expressions);
        for test in tests {
            self.equalities(test, &mut pairs)?;
        }
        let (mut call, mut sought) = (Call::default(), Vec::new());
        for [key, value] in &pairs {
            let name = &key.reference()?.name;
            let is_order = |at: &usize| words[*at].is_any(&["ASCENDING", "DESCENDING"]);
            let rank = ((0..words.len()).find(is_order)?..words.len()).find(|&at| words[at].is(name))?;
            let is_descending = words[(0..rank).rfind(is_order)?].is("DESCENDING");
            let comparison = self.compare(&mut call, [key, value], true)?;
            sought.push((rank, Sought { key: self.key(&mut call, key), is_descending, comparison }));
        }
        sought.sort_by_key(|(rank, _)| *rank);
        let count = match &occurs.depending_on {
            Some(name) => {
                let mut words = name.split(" OF ").map(str::to_owned);
                let id = tree.resolve(self.program, &words.next()?, &words.collect::<Vec<_>>())?;
                self.term(&mut call, &self.naming(id, None))
            }
            None => Term::Constant { value: (occurs.max as i64).into() },
        };
        self.relies_on(Rule::SearchOrder);
        let step = Step::Search {
            sought: sought.into_iter().map(|(_, sought)| sought).collect(),
            stride: self.layouts.get(table).of.length,
            count: Formula::alone(count, &self.options),
            most: occurs.max.min(i32::MAX as usize),
        };
        let all = statement.span.start + 1;
        self.edits.replace(all..all + 1, "");
        let found = self.function(call.with(step), "a condition");
        Some(format!(" SET {index} TO 1 SET {index} TO {found} "))
    }

    /// Adds each key in the `WHEN` of a `SEARCH ALL`, with the value that it is to have.
    fn equalities(&self, condition: &Expression, pairs: &mut Vec<[Expression; 2]>) -> Option<()> {
        match (&condition.form, self.values(condition)) {
            (Form::Combined(_, parts), _) => return parts.iter().try_for_each(|part| self.equalities(part, pairs)),
            (Form::Relation(relation), _) => {
                pairs.push([relation.subject.as_deref()?.clone(), relation.object.clone()])
            }
            (_, values) => pairs.push(values.map(|(key, mut values)| [key, values.swap_remove(0).0])?),
        }
        Some(())
    }

    /// On z/OS a `USAGE INDEX` item holds an offset, which means another occurrence in a table with other elements.
    pub fn check_saved_index(&mut self, statement: &Statement) {
        let tree = self.tree;
        let stride = |index: &Expression| {
            let id = index.reference().filter(|_| tree.meaning(index) == Some(&Meaning::Index))?.declaration?;
            Some(self.layouts.get(tree.item(tree.declaration(id).parent?)?).of.length)
        };
        let is_index = |item: &&Item| item.clauses.usage == Some(Declared::Integer(4, true));
        let Some(saved) = statement.operands("TO").find_map(|it| self.item_of(it).filter(is_index)) else { return };
        let saves = |other: &&Statement| {
            other.verb == Verb::Set
                && other.operands("").filter_map(|it| self.item_of(it)).any(|it| std::ptr::eq(it, saved))
        };
        let given: Vec<_> =
            tree.statements().filter(saves).flat_map(|it| it.operands("TO")).filter_map(stride).collect();
        if statement.operands("").filter_map(stride).any(|taken| given.iter().any(|&given| given != taken)) {
            self.refuse("an index that is saved from a table whose elements have another length");
        }
    }
}
