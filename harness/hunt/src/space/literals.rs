//! The constants that stand in the two sides' sources.

use std::collections::{BTreeSet, HashMap};

use yang_cics::commands;
use yang_cobol::Exec;
use yang_engine::Plan;
use yang_records::{Literal, Number};
use yang_syntax::{Expression, Form, Item, Occurs, Statement, Tree};

/// How many of the names beside a constant it is taken to concern.
const NEAR: usize = 8;
const LONGEST_TEXT: usize = 40;
/// A larger file is no source that a person wrote.
const LARGEST_SOURCE: u64 = 1 << 20;

/// The constants of both sides.
#[derive(Default)]
pub(crate) struct Literals {
    pub numbers: Vec<Number>,
    pub texts: Vec<String>,
    /// The sizes of the COBOL sides' tables.
    pub table_sizes: Vec<usize>,
    /// The ways in which their commands of CICS and their SQL can fail: a command, its resource where that is known, and a condition.
    pub faults: BTreeSet<[String; 3]>,
    /// By a COBOL name, those that it is tested against or computed with.
    near: HashMap<String, Vec<Literal>>,
}

impl Literals {
    /// Reads every source that can be read. One that cannot merely offers nothing.
    pub fn read(plan: &Plan) -> Self {
        let mut literals = Self::default();
        for (number, step) in plan.steps.iter().enumerate() {
            for (side, step_side) in step.sides() {
                if let Some(spec) = plan.file.spec.side(number, side).filter(|_| step_side.kind.can_be_edited()) {
                    spec.trees(&plan.file.root).flatten().for_each(|tree| literals.learn_cobol(&tree));
                    continue;
                }
                let paths =
                    step_side.program.identity().sources.into_iter().map(|source| plan.file.root.join(source.file));
                let small = paths.filter(|path| path.metadata().is_ok_and(|file| file.len() <= LARGEST_SOURCE));
                small.filter_map(|path| std::fs::read_to_string(path).ok()).for_each(|text| literals.learn_text(&text));
            }
        }
        literals.numbers = BTreeSet::from_iter(literals.numbers).into_iter().collect();
        literals.texts.retain(|text| (1..=LONGEST_TEXT).contains(&text.len()) && is_printable(text));
        literals.texts = BTreeSet::from_iter(literals.texts).into_iter().collect();
        literals
    }

    pub fn near(&self, name: &str) -> &[Literal] {
        self.near.get(name).map_or(&[], Vec::as_slice)
    }

    fn learn_cobol(&mut self, tree: &Tree) {
        for item in tree.records().flat_map(Item::walk) {
            let sizes = item.occurs.iter().flat_map(|occurs| [occurs.min, occurs.max]);
            let sizes: Vec<_> = sizes.filter(|&size| size != Occurs::UNBOUNDED).collect();
            self.numbers.extend(sizes.iter().map(|&size| Number::new(size as i128, 0)));
            self.table_sizes.extend(sizes.into_iter().filter(|&size| size > 0));
            let values = item.conditions.iter().flat_map(|condition| &condition.values);
            let values = values.flat_map(|(from, through)| std::iter::once(from).chain(through));
            item.value.iter().chain(values).for_each(|value| self.learn(value, item.name.as_deref()));
        }
        tree.statements().for_each(|statement| self.learn_statement(tree, statement));
    }

    fn learn_statement(&mut self, tree: &Tree, statement: &Statement) {
        if let Some(Exec { command, options, .. }) = Exec::of(statement) {
            let resource = options.iter().find(|(option, _)| commands::RESOURCES.iter().any(|it| it.0 == *option));
            let resource = match resource.and_then(|(_, it)| it.literal().or_else(|| tree.item_of(it)?.value.as_ref()))
            {
                Some(Literal::Text(name)) => name.trim(),
                _ => "",
            };
            self.faults.extend(command.faults.iter().map(|it| [command.name, resource, it.name()].map(str::to_owned)));
        }
        if let Some(verb) = yang_cobol::sql::verb(statement) {
            let codes = yang_sql::FAILURES.iter().filter(|_| yang_sql::FAILING.contains(&&*verb));
            return self.faults.extend(codes.map(|code| [format!("SQL {verb}"), String::new(), code.0.to_string()]));
        }
        let head = || statement.phrases.iter().flat_map(|phrase| phrase.expressions());
        self.learn_together(tree, head().collect());
        // What a `WHEN` lists concerns the subject of its `EVALUATE`.
        for when in statement.branches.iter().flat_map(|branch| &branch.phrases) {
            self.learn_together(tree, head().chain(when.expressions()).collect());
        }
    }

    /// Learns the constants of operands that belong together. Each comparison among them stands by itself.
    fn learn_together(&mut self, tree: &Tree, operands: Vec<&Expression>) {
        let (mut pending, mut groups) = (operands, vec![Vec::new()]);
        while let Some(operand) = pending.pop() {
            match &operand.form {
                Form::Combined(_, parts) => pending.extend(parts),
                Form::Not(inner) => pending.push(inner),
                Form::Relation(it) => groups.push(it.subject.as_deref().into_iter().chain([&it.object]).collect()),
                _ => groups[0].push(operand),
            }
        }
        for group in groups {
            let parts = || group.iter().flat_map(|operand| operand.walk());
            let names: Vec<_> = parts().filter_map(Expression::reference).map(|it| &*it.name).take(NEAR).collect();
            parts().filter_map(|part| tree.constant(part)).for_each(|it| self.learn(it, names.iter().copied()));
        }
    }

    fn learn<'a>(&mut self, literal: &Literal, names: impl IntoIterator<Item = &'a str>) {
        match literal {
            Literal::Number(number) => self.numbers.push(number.clone()),
            Literal::Text(text) => self.texts.push(text.clone()),
            _ => return,
        }
        for name in names {
            self.near.entry(name.to_owned()).or_default().push(literal.clone());
        }
    }

    /// Takes the numbers and the quoted words from source in any language.
    fn learn_text(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.len() <= LONGEST_TEXT);
        let plain = numbers.map(|word| word.replace('_', "").trim_end_matches(['L', 'l', 'm', 'M', '.']).to_owned());
        for (units, scale) in plain.filter_map(|word| yang_records::parse_scaled(word.as_bytes())) {
            // A rewrite often counts in cents.
            self.numbers.push(Number::new(units, scale));
            self.numbers.extend((scale == 0 && units >= 1000).then(|| Number::new(units, 2)));
        }
        for (line, quote) in text.lines().flat_map(|line| [(line, '"'), (line, '\'')]) {
            self.texts.extend(line.split(quote).skip(1).step_by(2).map(str::to_owned));
        }
    }
}

pub(crate) fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
