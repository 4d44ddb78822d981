//! Statements as they are written.

use yang_number::Number;

use crate::{tokens::Host, value::Type};

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    /// With the name of its table, where that is written.
    Column(Option<String>, String),
    Host(Host),
    /// With the type that its spelling gives it.
    Number(Number, Type),
    Text(String),
    Null,
    Default,
    /// `CURRENT DATE` or its like.
    Now(Type),
    /// A function, or an operator by its sign. `-` with one operand changes a sign.
    Call(String, Vec<Self>),
    /// A function of a group, with whether it has `DISTINCT`. `COUNT(*)` has no operand.
    Aggregate(String, bool, Option<Box<Self>>),
    /// So many of a unit, such as `DAY`.
    Duration(Box<Self>, &'static str),
    Cast(Box<Self>, Type),
    /// Each condition with its result, and the `ELSE`.
    Case(Vec<(Self, Self)>, Box<Self>),
    Query(Box<Query>),
    /// A predicate, `AND`, `OR` or `NOT`. The last operand of `IN` or `EXISTS` may be a query.
    Test(&'static str, Vec<Self>),
}

/// A `SELECT` with any `UNION`s.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    /// Each with the operator before it, which is empty for the first.
    pub selects: Vec<(&'static str, Select)>,
    /// Each with whether it descends.
    pub order: Vec<(Expression, bool)>,
    pub limit: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Select {
    pub is_distinct: bool,
    pub items: Vec<Item>,
    pub into: Vec<Host>,
    pub from: Vec<Source>,
    pub filter: Option<Expression>,
    pub groups: Vec<Expression>,
    pub having: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    /// `*`, or that of one table.
    All(Option<String>),
    /// With any name that it is given.
    One(Expression, Option<String>),
}

/// One table of a `FROM`.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What joins it to those before it, as SQLite spells that.
    pub join: &'static str,
    pub rows: Rows,
    pub name: String,
    pub on: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) enum Rows {
    Named(String),
    Query(Query),
}

/// The table that a statement changes, and which of its rows.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub table: String,
    pub name: String,
    pub filter: Option<Expression>,
    /// That of `WHERE CURRENT OF`.
    pub cursor: Option<String>,
}

/// Where a `FETCH` goes: so many rows on, from the start, from the end, or else from where the cursor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    First,
    Last,
    By(isize),
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Select(Query),
    /// The translation puts a cursor's declaration in its `OPEN`.
    Open {
        cursor: String,
        is_held: bool,
        query: Query,
    },
    Fetch(String, Move, Vec<Host>),
    Close(String),
    /// The table, the columns that are named, and their values or a query.
    Insert(String, Vec<String>, Result<Vec<Expression>, Query>),
    Update(Target, Vec<(String, Expression)>),
    Delete(Target),
    /// `COMMIT`, or with `true` `ROLLBACK`.
    End(bool),
    /// One that does nothing where tasks run one at a time.
    Idle,
}
