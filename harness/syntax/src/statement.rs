//! Statements. All have one shape: a verb, phrases that each hold operands, and branches that hold statements.
//!
//! `ADD A B TO C ROUNDED ON SIZE ERROR GOBACK` has the phrases `A B` and `TO C`, and one branch.

use crate::{Expression, Span, Verb};

/// One statement, with those inside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What it does.
    pub verb: Verb,
    /// All of its tokens, with any `END-IF` or the like.
    pub span: Span,
    /// Its tokens before the first branch.
    pub head: Span,
    /// The phrases of its head. The first has no keyword.
    pub phrases: Vec<Phrase>,
    /// Its branches, as they are written.
    pub branches: Vec<Branch>,
    /// Whether the parser could not follow its head, so that phrases are missing.
    pub is_doubtful: bool,
}

/// A keyword, and the operands up to the next one. Words that mean nothing, such as `IS` and `WITH`, are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// The keyword, in its usual spelling: `THRU`, `CORRESPONDING`, and `=` for `EQUAL`.
    pub keyword: &'static str,
    /// The token of the keyword.
    pub at: usize,
    /// Its operands.
    pub operands: Vec<Operand>,
}

/// A value, a condition or a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    /// What it is.
    pub expression: Expression,
    /// `ROUNDED` after it, with any mode.
    pub rounded: Option<Span>,
}

/// Statements that run on one outcome of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// When they run.
    pub outcome: Outcome,
    /// The words that open it. They are none after `IF` and `PERFORM`.
    pub label: Span,
    /// What a `WHEN` tests. The first has no keyword, and others are `ALSO`, `THRU`, `ANY`, `TRUE` and `FALSE`.
    pub phrases: Vec<Phrase>,
    /// The statements. A `WHEN` with none shares those of the next.
    pub statements: Vec<Statement>,
}

/// What leads into a [`Branch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The condition of an `IF` holds.
    Then,
    /// It does not.
    Else,
    /// A `WHEN` of `EVALUATE` or `SEARCH` matches.
    When,
    /// None does.
    WhenOther,
    /// An inline `PERFORM` goes round.
    Body,
    /// The statement meets this condition.
    On(Handler),
    /// It does not.
    NotOn(Handler),
}

/// A condition that a statement can have a clause for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    /// `AT END`.
    End,
    /// `AT END-OF-PAGE`.
    EndOfPage,
    /// `INVALID KEY`.
    InvalidKey,
    /// `ON SIZE ERROR`.
    SizeError,
    /// `ON OVERFLOW`.
    Overflow,
    /// `ON EXCEPTION`.
    Exception,
}

impl Handler {
    /// The clause in full.
    pub fn words(self) -> &'static str {
        match self {
            Self::End => "AT END",
            Self::EndOfPage => "AT END-OF-PAGE",
            Self::InvalidKey => "INVALID KEY",
            Self::SizeError => "ON SIZE ERROR",
            Self::Overflow => "ON OVERFLOW",
            Self::Exception => "ON EXCEPTION",
        }
    }
}

impl Outcome {
    /// The condition that it is the clause for, with or without `NOT`.
    pub fn handler(self) -> Option<Handler> {
        match self {
            Self::On(handler) | Self::NotOn(handler) => Some(handler),
            _ => None,
        }
    }
}

impl Statement {
    /// It and all statements inside it, in the order of the source.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.branches.iter().flat_map(|branch| &branch.statements).rev());
            Some(next)
        })
    }

    /// Whether its head has this keyword.
    pub fn has(&self, keyword: &str) -> bool {
        self.phrases.iter().any(|phrase| phrase.keyword == keyword)
    }

    /// The operands of each phrase of its head that has this keyword. Those just after the verb have none.
    pub fn operands<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Expression> {
        self.phrases.iter().filter(move |phrase| phrase.keyword == keyword).flat_map(Phrase::expressions)
    }

    /// The first operand of its head.
    pub fn first_operand(&self) -> Option<&Expression> {
        self.phrases.iter().flat_map(Phrase::expressions).next()
    }

    /// The operands of its head, and then those of each `WHEN`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let tested = self.branches.iter().flat_map(|branch| &branch.phrases);
        self.phrases.iter().chain(tested).flat_map(Phrase::expressions)
    }

    /// What a `MOVE`, a `SET`, arithmetic or a `PERFORM VARYING` stores into.
    pub fn targets(&self) -> Vec<&Operand> {
        let keywords: &[&str] = match self.verb {
            verb if verb.is_arithmetic() && self.has("GIVING") => &["GIVING", "REMAINDER"],
            Verb::Move | Verb::Add => &["TO"],
            Verb::Subtract => &["FROM"],
            Verb::Multiply => &["BY"],
            Verb::Divide => &["INTO"],
            Verb::Compute | Verb::Set => &[""],
            Verb::Perform => &["VARYING", "AFTER"],
            _ => &[],
        };
        let phrases = self.phrases.iter().filter(|phrase| keywords.contains(&phrase.keyword));
        phrases.flat_map(|phrase| &phrase.operands).collect()
    }
}

impl Phrase {
    /// Its operands, without their rounding.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.operands.iter().map(|operand| &operand.expression)
    }
}
