//! Conditions. They are read as they are written, and then each abbreviation is filled in from the relation before it.

use std::sync::Arc;

use super::{keywords, operand::Context, procedure::Parser};
use crate::{Connective, Expression, Form, Meaning, Relation, Relational, Result, Span, cursor::Cursor};

/// What an abbreviated relation takes from the last one before it.
type Implied = Option<(Option<Arc<Expression>>, Relational, Span)>;

impl Parser<'_> {
    /// A condition, or a plain value.
    pub fn condition(&mut self) -> Result<Expression> {
        let written = self.raw_condition()?;
        Ok(self.fill_in(written, &mut None))
    }

    pub fn raw_condition(&mut self) -> Result<Expression> {
        self.combined(Connective::Or)
    }

    fn combined(&mut self, connective: Connective) -> Result<Expression> {
        let start = self.cursor.at;
        let mut conditions = Vec::new();
        while conditions.is_empty() || self.cursor.eat(&[if connective == Connective::Or { "OR" } else { "AND" }]) {
            conditions.push(if connective == Connective::Or {
                self.combined(Connective::And)
            } else {
                self.negation()
            }?);
        }
        Ok(if conditions.len() == 1 {
            conditions.remove(0)
        } else {
            self.node(start, Form::Combined(connective, conditions))
        })
    }

    fn negation(&mut self) -> Result<Expression> {
        let (start, depth) = (self.cursor.at, self.depth);
        // In `A > B AND NOT < C`, the word is part of the operator.
        if relational(&mut self.cursor.clone()).is_some() || !self.cursor.eat(&["NOT"]) {
            return self.simple_condition();
        }
        self.descend()?;
        let inner = Box::new(self.negation()?);
        self.depth = depth;
        Ok(self.node(start, Form::Not(inner)))
    }

    fn simple_condition(&mut self) -> Result<Expression> {
        let start = self.cursor.at;
        let has_subject = relational(&mut self.cursor.clone()).is_none() && self.class(false).is_none();
        let subject = has_subject.then(|| self.value(Context::Alone)).transpose()?;
        let operator_start = self.cursor.at + usize::from(self.cursor.word(0) == "IS");
        if let Some(operator) = relational(&mut self.cursor) {
            let operator_span = operator_start..self.cursor.at;
            let object = self.value(Context::Alone)?;
            let relation = Relation { subject: subject.map(Arc::new), operator, operator_span, object };
            return Ok(self.node(start, Form::Relation(Box::new(relation))));
        }
        match (self.class(has_subject), subject) {
            (Some((length, is_negated)), subject) => {
                self.cursor.at += length;
                let class = self.cursor.last().text.clone();
                Ok(self.node(start, Form::Class { subject: subject.map(Arc::new), is_negated, class }))
            }
            (None, subject) => subject.ok_or_else(|| self.cursor.expected("a condition")),
        }
    }

    /// If a test of class or sign is next: how many words it has, and whether one is `NOT`.
    fn class(&self, has_subject: bool) -> Option<(usize, bool)> {
        let before = usize::from(self.cursor.word(0) == "IS");
        let is_negated = self.cursor.word(before) == "NOT";
        let at = before + usize::from(is_negated);
        let word = self.cursor.word(at);
        // With nothing before it, `ZERO` is a value.
        let is_zero = matches!(word, "ZERO" | "ZEROS" | "ZEROES") && (has_subject || before > 0);
        let is_class = self.meaning(word).map_or(keywords::is_class(word), |meaning| *meaning == Meaning::Class);
        (is_zero || is_class).then_some((at + 1, is_negated))
    }

    fn fill_in(&self, mut condition: Expression, implied: &mut Implied) -> Expression {
        condition.form = match condition.form {
            Form::Combined(connective, parts) => {
                Form::Combined(connective, parts.into_iter().map(|part| self.fill_in(part, implied)).collect())
            }
            Form::Not(inner) => Form::Not(Box::new(self.fill_in(*inner, implied))),
            Form::Relation(mut relation) => {
                relation.subject = relation.subject.or_else(|| implied.as_ref().and_then(|it| it.0.clone()));
                *implied = Some((relation.subject.clone(), relation.operator, relation.operator_span.clone()));
                // `A = (B OR C)` is `A = B OR A = C`.
                match relation.object.form {
                    Form::Combined(..) | Form::Not(_) => self.fill_in(relation.object, implied).form,
                    _ => Form::Relation(relation),
                }
            }
            Form::Class { subject, is_negated, class } => {
                let subject = subject.or_else(|| implied.as_ref().and_then(|it| it.0.clone()));
                Form::Class { subject, is_negated, class }
            }
            Form::Reference(name)
                if name.declaration.is_some_and(|id| self.names.get(id).meaning == Meaning::Condition) =>
            {
                Form::Reference(name)
            }
            form => match implied.clone() {
                Some((subject, operator, operator_span)) => {
                    let object = Expression { span: condition.span.clone(), form };
                    Form::Relation(Box::new(Relation { subject, operator, operator_span, object }))
                }
                None => form,
            },
        };
        condition
    }
}

/// Takes a relational operator, in any of its spellings, if one is next.
fn relational(cursor: &mut Cursor) -> Option<Relational> {
    let mut ahead = cursor.clone();
    ahead.skip(&["IS"]);
    let is_negated = ahead.eat(&["NOT"]);
    let mut operator = match ahead.word(0) {
        "=" | "EQUAL" | "EQUALS" => Relational::Equal,
        "<>" => Relational::Unequal,
        "<" | "LESS" => Relational::Less,
        ">" | "GREATER" => Relational::Greater,
        "<=" => Relational::AtMost,
        ">=" => Relational::AtLeast,
        _ => return None,
    };
    ahead.at += 1;
    ahead.skip(&["THAN", "TO"]);
    // An operator always has an object, so this `OR` cannot join two conditions.
    if ahead.word(0) == "OR" && matches!(ahead.word(1), "EQUAL" | "=") {
        ahead.at += 2;
        ahead.skip(&["TO"]);
        operator = if operator == Relational::Less { Relational::AtMost } else { Relational::AtLeast };
    }
    *cursor = ahead;
    Some(if is_negated { operator.negated() } else { operator })
}
