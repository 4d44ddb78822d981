//! Conditions. A comparison of numbers becomes a recipe, and so does one of text whose answer turns on the order of
//! characters. Each abbreviation and each condition name is written out.

use yang_syntax::{Connective, Expression, Form, Literal, Meaning, Phrase, Relational, Statement};
use yang_zos::{Formula, Item, Kind, Operator, Rule, Step, Type};

use super::{Call, Translator, layout::Role};
use crate::translate::made_up;

/// A condition name's item, and each of its values with any end of a range.
type Values = (Expression, Vec<(Expression, Option<Expression>)>);

/// What stands between two `ALSO`s: an operand, and any after `THRU`. `ANY`, `TRUE` and `FALSE` have neither.
fn columns(phrases: &[Phrase]) -> Vec<Vec<&Expression>> {
    let columns = phrases.chunk_by(|_, next| next.keyword != "ALSO");
    columns.map(|column| column.iter().flat_map(Phrase::expressions).collect()).collect()
}

impl Translator<'_> {
    pub fn edit_condition(&mut self, condition: &Expression) {
        if let Some(text) = self.if_changed(|this| this.condition(condition, None)) {
            self.edits.replace(condition.span.clone(), text);
        }
    }

    /// The text of a condition. `implied` is the subject of the `EVALUATE` that it is a `WHEN` of.
    fn condition(&mut self, condition: &Expression, implied: Option<&Expression>) -> String {
        match &condition.form {
            Form::Combined(connective, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.condition(part, implied)).collect();
                format!("({})", parts.join(if *connective == Connective::And { " AND " } else { " OR " }))
            }
            Form::Not(inner) => format!("(NOT {})", self.condition(inner, implied)),
            Form::Relation(relation) => match relation.subject.as_deref().or(implied) {
                Some(subject) => self.relation(subject, relation.operator, &relation.object),
                None => self.text(condition),
            },
            Form::Class { subject, is_negated, class } => match subject.as_deref().or(implied) {
                Some(subject) if *is_negated => format!("(NOT {})", self.class(subject, class)),
                Some(subject) => self.class(subject, class),
                None => self.text(condition),
            },
            _ => match (self.values(condition), implied) {
                (Some((item, values)), _)
                    if self.number_type(&item).is_some() || values.iter().any(|(_, last)| last.is_some()) =>
                {
                    let tests: Vec<_> =
                        values.iter().map(|(first, last)| self.range(&item, first, last.as_ref())).collect();
                    format!("({})", tests.join(" OR "))
                }
                (None, Some(subject)) => self.relation(subject, Relational::Equal, condition),
                _ => self.text(condition),
            },
        }
    }

    /// What a condition name stands for.
    pub fn values(&self, operand: &Expression) -> Option<Values> {
        let name = operand.reference().filter(|_| self.tree.meaning(operand) == Some(&Meaning::Condition))?;
        let id = self.tree.declaration(name.declaration?).parent?;
        let condition = self.tree.item(id)?.conditions.iter().find(|it| it.name == name.name)?;
        let literal = |literal: &Literal| made_up(Form::Literal(literal.clone()));
        let values = condition.values.iter().map(|(first, last)| (literal(first), last.as_ref().map(literal)));
        Some((self.naming(id, Some(name)), values.collect()))
    }

    fn range(&mut self, subject: &Expression, first: &Expression, last: Option<&Expression>) -> String {
        let Some(last) = last else { return self.relation(subject, Relational::Equal, first) };
        format!(
            "({} AND {})",
            self.relation(subject, Relational::AtLeast, first),
            self.relation(subject, Relational::AtMost, last)
        )
    }

    fn class(&mut self, subject: &Expression, class: &str) -> String {
        let zero = made_up(Form::Literal(Literal::Number(0.into())));
        match class {
            "NUMERIC" if self.is_hidden(subject) => {
                let mut call = Call::default();
                let item = self.item(&mut call, subject, None);
                format!("({} > 0)", self.function(call.with(Step::IsNumeric { item }), "a condition"))
            }
            "POSITIVE" => self.relation(subject, Relational::Greater, &zero),
            "NEGATIVE" => self.relation(subject, Relational::Less, &zero),
            _ if class.starts_with("ZERO") && self.number_type(subject).is_some() => {
                self.relation(subject, Relational::Equal, &zero)
            }
            _ => format!("({} IS {class})", self.text(subject)),
        }
    }

    fn relation(&mut self, left: &Expression, operator: Relational, right: &Expression) -> String {
        let is_ordered = !matches!(operator, Relational::Equal | Relational::Unequal);
        let is_simple = |side: &Expression| {
            let is_number = self.number_type(side).is_some() || self.constant(side).is_some();
            is_number && self.laid(side).is_none() && matches!(side.form, Form::Literal(_) | Form::Reference(_))
        };
        let mut call = Call::default();
        match (!is_simple(left) || !is_simple(right))
            .then(|| self.compare(&mut call, [left, right], is_ordered))
            .flatten()
        {
            Some(step) => format!("({} {} 0)", self.function(call.with(step), "a condition"), operator.symbol()),
            None => format!("({} {} {})", self.text(left), operator.symbol(), self.text(right)),
        }
    }

    /// The step that compares two operands, unless they are text that cobc can compare.
    pub fn compare(&mut self, call: &mut Call, sides: [&Expression; 2], is_ordered: bool) -> Option<Step> {
        let types = sides.map(|side| self.number_type(side));
        let is_number =
            |side: usize| types[side].is_some() || (types[1 - side].is_some() && self.constant(sides[side]).is_some());
        let step = if (is_number(0) && is_number(1)) || types.iter().flatten().any(|of| of.kind == Kind::Pointer) {
            let terms = sides.map(|side| self.term(call, side));
            if terms.iter().any(|term| term.has(&[Operator::Divide, Operator::Power])) {
                self.relies_on(Rule::Intermediate);
            }
            let [left, right] = Formula::all(terms, &[], &self.options);
            Step::Compare { left, right }
        } else if is_ordered
            || sides.iter().any(|side| {
                self.is_hidden(side)
                    || (side.reference().is_none() && side.literal().is_none() && self.number_type(side).is_some())
            })
        {
            if is_ordered {
                self.relies_on(Rule::Collation);
            }
            let [left, right] = [0, 1].map(|side| {
                let (item, other) = (self.item(call, sides[side], None), sides[1 - side]);
                // A number is taken as its digits, but beside a group or a run of bytes as it is stored.
                let is_pattern = matches!(
                    other.literal(),
                    Some(Literal::All(_) | Literal::LowValues | Literal::HighValues | Literal::Bytes(_))
                );
                let is_bytes = self.has_role(sides[side], Role::Edited)
                    || (self.laid(sides[side]).is_some()
                        && (self.has_role(other, Role::Group)
                            || (is_pattern && !matches!(item.of.kind, Kind::Zoned { .. }))));
                if is_bytes { Item { of: Type::default(), ..item } } else { item }
            });
            Step::CompareText { left, right }
        } else {
            return None;
        };
        Some(step)
    }

    /// A subject that needs a recipe becomes `TRUE`, and each of its `WHEN`s a comparison.
    pub fn evaluate(&mut self, statement: &Statement) {
        let whens: Vec<_> =
            statement.branches.iter().map(|branch| (branch.label.start, columns(&branch.phrases))).collect();
        for (column, subject) in columns(&statement.phrases).into_iter().enumerate() {
            let objects = whens.iter().filter_map(|(at, columns)| Some((*at, columns.get(column)?.split_first()?)));
            let is_condition = |it: &Expression| {
                matches!(it.form, Form::Relation(_) | Form::Class { .. } | Form::Not(_) | Form::Combined(..))
                    || self.tree.meaning(it) == Some(&Meaning::Condition)
            };
            let Some(subject) = subject.first().filter(|subject| !is_condition(subject)) else {
                subject.iter().for_each(|subject| self.edit_condition(subject));
                for (at, (object, _)) in objects {
                    self.begin(at, "EVALUATE");
                    self.edit_condition(object);
                }
                continue;
            };
            let tests = self.if_changed(|this| {
                let test = |(at, (first, last)): (usize, (&&Expression, &[&Expression]))| {
                    this.begin(at, "EVALUATE");
                    let text = match (&first.form, last.first()) {
                        (Form::Not(first), Some(last)) => format!("NOT {}", this.range(subject, first, Some(last))),
                        (_, Some(last)) => this.range(subject, first, Some(last)),
                        (_, None) => this.condition(first, Some(subject)),
                    };
                    (first.span.start..last.first().unwrap_or(first).span.end, text)
                };
                objects.map(test).collect::<Vec<_>>()
            });
            for (span, text) in
                tests.into_iter().flat_map(|tests| tests.into_iter().chain([(subject.span.clone(), "TRUE".into())]))
            {
                self.edits.replace(span, text);
            }
        }
    }
}
