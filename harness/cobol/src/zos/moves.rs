//! `MOVE`, `SET … TO TRUE` and `INITIALIZE`.

use yang_records::Number;
use yang_syntax::{Expression, Form, Item, Literal, Statement};
use yang_zos::{Formula, Kind, Rule, Step, Term, Type};

use super::{Call, Translator, arithmetic::Calls, data::Filling, layout::Role, operands::name_of};

impl Translator<'_> {
    /// Tells whether the statement was replaced.
    pub fn move_statement(&mut self, statement: &Statement) -> bool {
        let Some(source) = statement.first_operand() else { return false };
        let targets = statement.operands("TO");
        let pairs: Vec<_> = match statement.has("CORRESPONDING") {
            true => targets.flat_map(|target| self.corresponding(source, target)).collect(),
            false => targets.map(|target| [source.clone(), target.clone()]).collect(),
        };
        self.moves(statement, &pairs)
    }

    pub fn set_to_true(&mut self, statement: &Statement) -> bool {
        let first_value = |condition| self.values(condition).map(|(item, mut values)| [values.swap_remove(0).0, item]);
        let pairs: Vec<_> = statement.operands("").filter_map(first_value).collect();
        self.moves(statement, &pairs)
    }

    /// Replaces a statement that makes these moves, if cobc cannot make one of them.
    fn moves(&mut self, statement: &Statement, pairs: &[[Expression; 2]]) -> bool {
        if !pairs.iter().any(|[source, target]| self.converts(source, target) || self.may_overlap(source, target)) {
            return false;
        }
        let mut calls = Calls::default();
        let kept = self.keep_source(&mut calls.open, pairs);
        for [source, target] in pairs {
            calls.reach(target);
            let (call, is_number) = (&mut calls.open, self.takes_number(target));
            let constant = self.moved_constant(source, target).map(|value| Term::Constant { value });
            let value = kept.clone().or(constant).filter(|_| is_number);
            if value.is_none() && !self.converts(source, target) {
                let [source, target] = [self.argument(source), self.text(target)].map(|text| call.argument(text));
                call.steps.push(Step::Copy { source, target });
                continue;
            }
            let target = self.item(call, target, name_of(source));
            let is_float = target.of.is_float() || self.number_type(source).is_some_and(|of| of.is_float());
            let rules =
                [(is_float, Rule::FloatRounding), (matches!(target.of.kind, Kind::Binary { .. }), Rule::Truncation)];
            rules.into_iter().filter(|(applies, _)| *applies).for_each(|(_, rule)| self.relies_on(rule));
            match value {
                Some(value) => call.steps.extend([
                    Step::Compute { formula: Formula::alone(value, &self.options), is_guarded: false },
                    Step::Store { target, is_rounded: false, is_guarded: false, is_remainder: false },
                ]),
                None => {
                    let source = self.item(call, source, None);
                    call.steps.push(Step::Move { source, target });
                }
            }
        }
        self.replace_head(statement, calls, "a move");
        true
    }

    /// A `MOVE` finds its source once. Where a later call would find another, this keeps the number that it has at first.
    fn keep_source(&mut self, call: &mut Call, pairs: &[[Expression; 2]]) -> Option<Term> {
        let ([source, _], mut calls) = (pairs.first()?, Calls::default());
        pairs.iter().for_each(|[_, target]| calls.reach(target));
        if !calls.is_split() || !calls.changes_place_of(source) {
            return None;
        }
        let is_alone = |[other, target]: &[Expression; 2]| other.span == source.span && self.takes_number(target);
        if self.number_type(source).is_none() || !pairs.iter().all(is_alone) {
            self.refuse("a MOVE of text that changes a subscript of both its source and a later target");
            return None;
        }
        let term = self.term(call, source);
        Some(self.keep(call, term, 0))
    }

    fn takes_number(&self, target: &Expression) -> bool {
        self.number_type(target).is_some() || self.has_role(target, Role::Edited)
    }

    /// The number that a literal gives a target. `ALL '9'` fills the digits of one that cobc would take for text.
    fn moved_constant(&self, source: &Expression, target: &Expression) -> Option<Number> {
        self.constant(source).or_else(|| {
            let Some(Literal::All(pattern)) = self.tree.constant(source) else { return None };
            let of = self.number_type(target).filter(|of| self.is_hidden(target) && !of.is_float())?;
            let digits: String = pattern.chars().cycle().take(of.digits as usize).collect();
            digits.bytes().all(|it| it.is_ascii_digit()).then_some(Number::new(digits.parse().ok()?, of.scale))
        })
    }

    /// Whether a move changes the form of a number in a way that is z/OS's own. One to or from a group never does.
    fn converts(&self, source: &Expression, target: &Expression) -> bool {
        let is_plain =
            |operand| self.laid(operand).is_some_and(|laid| laid.role == Role::Plain && laid.of.kind != Kind::Libcob);
        if self.has_role(source, Role::Group) || self.has_role(target, Role::Group) {
            return false;
        }
        match self.tree.constant(source) {
            Some(_) if self.moved_constant(source, target).is_some() => {
                self.is_hidden(target) || self.has_role(target, Role::Edited)
            }
            Some(Literal::All(_) | Literal::LowValues | Literal::HighValues) => false,
            _ if self.number_type(target).is_some() => true,
            _ if self.has_role(target, Role::Edited) => self.number_type(source).is_some(),
            _ => self.number_type(source).is_some() && !is_plain(source) && source.literal().is_none(),
        }
    }

    /// Whether two operands lie in one record, and some byte may be in both.
    fn may_overlap(&self, source: &Expression, target: &Expression) -> bool {
        let tree = self.tree;
        let extent = |operand: &Expression| {
            let around = std::iter::successors(operand.reference()?.declaration, |&id| tree.declaration(id).parent);
            let around: Vec<_> = around.filter_map(|id| tree.item(id)).collect();
            // A subscript may choose any occurrence of the outermost table.
            let (record, item) =
                (around.last()?, around.iter().rev().find(|it| it.occurs.is_some()).or(around.first())?);
            let (laid, count) = (self.layouts.get(item), item.occurs.as_ref().map_or(1, |occurs| occurs.max));
            let area = record.file.as_ref().or(record.redefines.as_ref()).or(record.name.as_ref());
            Some((area.cloned(), laid.offset..laid.offset.saturating_add(laid.of.length.saturating_mul(count))))
        };
        extent(source)
            .zip(extent(target))
            .is_some_and(|((one, from), (other, to))| one == other && from.start < to.end && to.start < from.end)
    }

    /// The pairs of items within two groups that correspond. At least one of each pair is elementary.
    pub fn corresponding(&self, from: &Expression, to: &Expression) -> Vec<[Expression; 2]> {
        let inner = |group: &Expression, item: &Item| {
            let is_apart = matches!(self.layouts.get(item).of.kind, Kind::Pointer)
                || item.occurs.is_some()
                || item.redefines.is_some();
            let (name, group) = (item.name.as_ref().filter(|_| !is_apart)?, group.reference()?);
            Some(self.naming(self.tree.child(group.declaration?, name)?, Some(group)))
        };
        let mut pairs = Vec::new();
        for item in self.item_of(from).iter().flat_map(|group| &group.children) {
            let other = self.item_of(to).and_then(|group| group.children.iter().find(|it| it.name == item.name));
            match inner(from, item).zip(other.and_then(|other| inner(to, other))) {
                Some((from, to)) if self.has_role(&from, Role::Group) && self.has_role(&to, Role::Group) => {
                    pairs.extend(self.corresponding(&from, &to))
                }
                pair => pairs.extend(pair.map(<[_; 2]>::from)),
            }
        }
        pairs
    }

    /// cobc blanks a hidden item, as if it were text. This gives the statement that then puts a number in each, and
    /// mends each edited zero.
    pub fn after_initialize(&mut self, statement: &Statement) -> String {
        let (layouts, page, mut call) = (self.layouts, self.page, Call::default());
        let given =
            statement.phrases.iter().skip_while(|it| it.keyword != "NUMERIC").flat_map(|it| it.expressions()).next();
        let number = given.map_or(Some(0.into()), |given| self.constant(given));
        let is_replacing = statement.has("REPLACING");
        let has_numbers = !is_replacing || given.is_some();
        let filling: Filling = &|item, of: Type, _| {
            let mut bytes = of.bytes_of(&number.clone().filter(|_| of.kind != Kind::Pointer).unwrap_or_default());
            page.bring_in(&mut bytes);
            let laid = layouts.get(item);
            Some(bytes).filter(|_| laid.is_hidden() && has_numbers).or(laid.zero.clone().filter(|_| !is_replacing))
        };
        let is_ours = |item: &Item| layouts.get(item).is_hidden() || layouts.get(item).zero.is_some();
        let mut fills = Vec::new();
        for target in
            statement.operands("").filter(|it| matches!(&it.form, Form::Reference(name) if name.modification.is_none()))
        {
            let Some(item) = self.item_of(target).filter(|item| item.walk().any(is_ours)) else {
                continue;
            };
            if number.is_none()
                || (statement.has("NUMERIC-EDITED") && item.walk().any(|it| layouts.get(it).zero.is_some()))
                || ["ALPHABETIC", "VALUE", "FILLER", "DEFAULT"].iter().any(|keyword| statement.has(keyword))
            {
                self.refuse("this form of INITIALIZE, of packed, binary, signed or edited items,");
            }
            let argument = call.argument(self.text(target));
            fills.extend(self.fills(item, argument, false, filling));
        }
        if fills.iter().any(|fill| matches!(fill.item.of.kind, Kind::Zoned { .. })) {
            self.relies_on(Rule::Signs);
        }
        if fills.is_empty() { String::new() } else { self.doing(call.with(Step::Fill { fills }), "storage") }
    }
}
