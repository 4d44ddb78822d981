//! Operands, arithmetic and conditions. They are one type, since parentheses may hold any of them.

use std::sync::Arc;

use crate::{Literal, NameId, Span};

/// A value or a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    /// Its tokens, with any parentheses around it.
    pub span: Span,
    /// What it is.
    pub form: Form,
}

/// The sorts of [`Expression`].
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// A constant.
    Literal(Literal),
    /// A data item, a file, a condition name or anything else that has a name.
    Reference(Reference),
    /// A paragraph or a section.
    Procedure(String),
    /// An intrinsic function, or `LENGTH OF` or `ADDRESS OF` under that name.
    Function {
        /// Its name.
        name: String,
        /// Its arguments.
        arguments: Vec<Expression>,
        /// The part of its result that is taken.
        modification: Option<Box<Modification>>,
    },
    /// A minus sign before a value.
    Negative(Box<Expression>),
    /// Two values and an operator.
    Arithmetic {
        /// The operator.
        operator: Arithmetic,
        /// Its token. In `A -1` that is the number's own.
        at: usize,
        /// The left value and the right.
        operands: Box<[Expression; 2]>,
    },
    /// A comparison.
    Relation(Box<Relation>),
    /// A test of class or sign, such as `IS NOT NUMERIC`.
    Class {
        /// What is tested. In a `WHEN` it may be left to the `EVALUATE`.
        subject: Option<Arc<Expression>>,
        /// Whether it has `NOT`.
        is_negated: bool,
        /// The class.
        class: String,
    },
    /// `NOT` before a condition.
    Not(Box<Expression>),
    /// Two or more conditions. The connective is the token after each but the last.
    Combined(Connective, Vec<Expression>),
}

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `**`.
    Power,
}

/// What joins conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    /// `AND`.
    And,
    /// `OR`.
    Or,
}

/// A relational operator, however it is spelled. `NOT >` is the same as `<=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relational {
    /// `=`.
    Equal,
    /// `NOT =`.
    Unequal,
    /// `<`.
    Less,
    /// `<=`.
    AtMost,
    /// `>`.
    Greater,
    /// `>=`.
    AtLeast,
}

/// A comparison, with whatever an abbreviation leaves out filled in: `A = 1 OR 2` has `A = 2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// The left side. In a `WHEN` it may be left to the `EVALUATE`.
    pub subject: Option<Arc<Expression>>,
    /// The operator.
    pub operator: Relational,
    /// Where the operator is written. Several relations share it where they are abbreviated.
    pub operator_span: Span,
    /// The right side.
    pub object: Expression,
}

/// A use of a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// The name.
    pub name: String,
    /// The groups or the file that follow `OF` or `IN`.
    pub qualifiers: Vec<String>,
    /// Its subscripts.
    pub subscripts: Vec<Expression>,
    /// The part of it that is taken.
    pub modification: Option<Box<Modification>>,
    /// What it names. Absent for a word of the compiler's or a precompiler's, or one from a missing copybook.
    pub declaration: Option<NameId>,
}

/// A reference modification, as in `(START:LENGTH)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Modification {
    /// The first position.
    pub start: Expression,
    /// The length, unless it runs to the end.
    pub length: Option<Expression>,
}

impl Relational {
    /// The operator that holds just where this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtLeast => Self::Less,
            Self::Greater => Self::AtMost,
            Self::AtMost => Self::Greater,
        }
    }

    /// Its shortest spelling that every compiler takes.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::Unequal => "NOT =",
            Self::Less => "<",
            Self::AtLeast => ">=",
            Self::Greater => ">",
            Self::AtMost => "<=",
        }
    }
}

impl Expression {
    /// It and all that is written inside it, in the order of the source. An implied subject comes only where it is
    /// written.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        let mut subjects_end = 0;
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            let first = pending.len();
            next.push_parts(&mut pending, &mut subjects_end);
            pending[first..].reverse();
            Some(next)
        })
    }

    /// `subjects_end` is the end of the last subject that was met. One that ends no later is met again.
    fn push_parts<'a>(&'a self, parts: &mut Vec<&'a Self>, subjects_end: &mut usize) {
        let mut new_subject = |subject: &'a Option<Arc<Self>>| {
            let subject = subject.as_deref().filter(|subject| subject.span.end > *subjects_end)?;
            *subjects_end = subject.span.end;
            Some(subject)
        };
        match &self.form {
            Form::Literal(_) | Form::Procedure(_) => {}
            Form::Reference(Reference { subscripts: list, modification, .. })
            | Form::Function { arguments: list, modification, .. } => {
                parts.extend(list);
                parts.extend(modification.iter().flat_map(|it| std::iter::once(&it.start).chain(&it.length)));
            }
            Form::Negative(inner) | Form::Not(inner) => parts.push(inner),
            Form::Arithmetic { operands, .. } => parts.extend(operands.iter()),
            Form::Relation(relation) => {
                parts.extend(new_subject(&relation.subject).into_iter().chain([&relation.object]))
            }
            Form::Class { subject, .. } => parts.extend(new_subject(subject)),
            Form::Combined(_, conditions) => parts.extend(conditions),
        }
    }

    /// The name that it is, if it is one.
    pub fn reference(&self) -> Option<&Reference> {
        match &self.form {
            Form::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    /// The constant that it is, if it is one.
    pub fn literal(&self) -> Option<&Literal> {
        match &self.form {
            Form::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    /// The name that it is, if it has no subscript and no modification.
    pub fn whole_name(&self) -> Option<&str> {
        self.reference().filter(|it| it.subscripts.is_empty() && it.modification.is_none()).map(|it| &*it.name)
    }
}
