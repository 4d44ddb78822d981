//! Values and conditions.

use super::{Parameter, Planner};
use crate::{
    Refusable,
    functions::{COLLATION, bytes_of, number_of},
    tree::Expression,
    value::{MOST_DIGITS, Type},
};

/// The type as which a string is compared with a number.
const ANY_NUMBER: Type = Type::Decimal(MOST_DIGITS, 12);

/// An expression for SQLite, and its type in Db2.
#[derive(Clone)]
pub(super) struct Typed {
    pub sql: String,
    pub of: Type,
    /// For an integer constant, its value.
    pub constant: Option<i64>,
}

impl Typed {
    pub fn new(sql: String, of: Type) -> Self {
        Self { sql, of, constant: None }
    }

    pub fn text(text: &str) -> Self {
        Self::new(format!("'{}'", text.replace('\'', "''")), Type::Varchar(text.chars().count() as u32))
    }

    pub fn number(number: &yang_number::Number, of: Type) -> Self {
        let sql = format!("X'{}'", String::from_iter(bytes_of(number).iter().map(|byte| format!("{byte:02X}"))));
        Self { sql, of, constant: number.to_scaled(0).filter(|_| matches!(of, Type::Integer(_))).map(|it| it as i64) }
    }

    pub fn integer(number: i64) -> Self {
        Self::number(&number.into(), Type::Integer(32))
    }

    /// A call of one of the crate's functions.
    pub fn call(function: &str, of: Type, operands: &[&Self]) -> Self {
        let operands = String::from_iter(operands.iter().map(|it| format!(", {}", it.sql)));
        Self::new(format!("db2_{function}({}{operands})", number_of(of)), of)
    }

    /// As SQLite is to compare it.
    pub fn collated(&self) -> String {
        format!("{}{}", self.sql, if self.of.is_text() { COLLATION } else { "" })
    }

    /// The same as another type, by a function that says how that can fail.
    pub fn converted(self, function: &str, to: Type) -> Refusable<Self> {
        match (self.of, to) {
            (from, _) if from == to || from == Type::Null => Ok(Self { of: to, ..self }),
            // Whether its leading zeros are kept depends on a setting of the site's.
            (Type::Decimal(..), _) if to.is_text() => Err("a decimal as a string is not modelled".into()),
            (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date | Type::Time) => {
                Ok(Self::call(function, to, &[&self]))
            }
            (from, _) if from.is_text() || to.is_text() || (from.is_numeric() && to.is_numeric()) => {
                Ok(Self::call(function, to, &[&self]))
            }
            (from, _) => Err(format!("a {from} cannot be a {to}")),
        }
    }

    /// The same as a type that is [`common`] to it and others.
    pub fn widened(self, to: Type) -> Refusable<Self> {
        let is_as_held =
            (self.of.is_numeric() && to.is_numeric()) || (self.of.is_text() && matches!(to, Type::Varchar(_)));
        if is_as_held { Ok(Self { of: to, ..self }) } else { self.converted("convert", to) }
    }
}

/// The type of a result that may be any of several.
pub(super) fn common(mut types: impl Iterator<Item = Type>) -> Refusable<Type> {
    types.try_fold(Type::Null, |one, other| {
        Ok(match (one, other) {
            (Type::Null, only) | (only, Type::Null) => only,
            _ if one == other => one,
            (Type::Integer(one), Type::Integer(other)) => Type::Integer(one.max(other)),
            _ if one.is_numeric() && other.is_numeric() => {
                let [(precision, scale), (other_precision, other_scale)] = [one, other].map(Type::digits);
                let whole = (precision - scale).max(other_precision - other_scale);
                Type::Decimal((whole + scale.max(other_scale)).min(MOST_DIGITS), scale.max(other_scale))
            }
            (Type::Char(one), Type::Char(other)) => Type::Char(one.max(other)),
            _ if one.is_text() && other.is_text() => Type::Varchar(one.length().max(other.length())),
            (text, moment) | (moment, text) if text.is_text() && moment.is_moment() => moment,
            (text, number) | (number, text) if text.is_text() && number.is_numeric() => ANY_NUMBER,
            (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date) => Type::Timestamp,
            _ => return Err(format!("a {one} does not go with a {other}")),
        })
    })
}

/// Several values as the one type that can hold them all, with that type.
pub(super) fn alike(values: Vec<Typed>) -> Refusable<(Vec<Typed>, Type)> {
    let of = common(values.iter().map(|it| it.of))?;
    Ok((values.into_iter().map(|it| it.widened(of)).collect::<Refusable<_>>()?, of))
}

/// Several values as they are compared. The collation pads strings.
fn compared(values: Vec<Typed>) -> Refusable<Vec<String>> {
    let values = if values.iter().all(|it| it.of.is_text()) { values } else { alike(values)?.0 };
    Ok(values.iter().map(Typed::collated).collect())
}

impl Planner<'_> {
    pub(super) fn values<'e>(&mut self, all: impl IntoIterator<Item = &'e Expression>) -> Refusable<Vec<Typed>> {
        all.into_iter().map(|it| self.value(it)).collect()
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Refusable<Typed> {
        Ok(match expression {
            Expression::Column(table, name) => self.column(table.as_deref(), name)?,
            Expression::Host(host) => Typed::new(self.parameter(Parameter::Host(*host)), host.of),
            Expression::Number(number, of) => Typed::number(number, *of),
            Expression::Text(text) => Typed::text(text),
            Expression::Null => Typed::new("NULL".into(), Type::Null),
            Expression::Now(of) => {
                Typed::new(self.parameter(Parameter::Now), Type::Timestamp).converted("convert", *of)?
            }
            Expression::Call(name, operands) => self.call(name, operands)?,
            Expression::Aggregate(name, is_distinct, operand) => {
                self.aggregate(name, *is_distinct, operand.as_deref())?
            }
            Expression::Cast(value, to) => self.value(value)?.cast(*to)?,
            Expression::Case(arms, otherwise) => {
                let (results, of) = alike(self.values(arms.iter().map(|(_, it)| it).chain([&**otherwise]))?)?;
                let mut sql = String::from("CASE");
                for ((test, _), result) in arms.iter().zip(&results) {
                    sql += &format!(" WHEN {} THEN {}", self.condition(test)?, result.sql);
                }
                Typed::new(format!("{sql} ELSE {} END", results[arms.len()].sql), of)
            }
            Expression::Query(query) => {
                let (sql, column) = self.one_column(query)?;
                Typed::new(format!("(SELECT db2_only(c0) FROM ({sql}))"), column.of)
            }
            Expression::Default => return Err("DEFAULT is out of place".into()),
            Expression::Duration(_, unit) => {
                return Err(format!("{unit}S can only be added to a date or a time, or taken from one"));
            }
            Expression::Test(test, _) => {
                return Err(format!("a condition with {test} stands where a value is expected"));
            }
        })
    }

    fn one_column(&mut self, query: &crate::tree::Query) -> Refusable<(String, Typed)> {
        match self.subquery(query)? {
            (sql, columns) if columns.len() == 1 => Ok((sql, Typed::new("c0".into(), columns[0].1))),
            _ => Err("a subquery of several columns is not modelled".into()),
        }
    }

    /// The innermost column of a name.
    fn column(&self, table: Option<&str>, name: &str) -> Refusable<Typed> {
        for scope in self.scopes.iter().rev() {
            let ranges = scope.iter().filter(|range| table.is_none_or(|table| table == range.name));
            let mut found =
                ranges.filter_map(|range| Some(range.column(range.columns.iter().position(|it| it.0 == name)?)));
            match (found.next(), found.next()) {
                (Some(only), None) => return Ok(only),
                (Some(_), Some(_)) => return Err(format!("two tables have a column {name}")),
                (None, _) => {}
            }
        }
        Err(format!("no table here has a column {}{name}", table.map(|it| format!("{it}.")).unwrap_or_default()))
    }

    pub(super) fn condition(&mut self, expression: &Expression) -> Refusable<String> {
        let Expression::Test(test, operands) = expression else {
            return Err("a value stands where a condition is expected".into());
        };
        let sql = match (*test, &operands[..]) {
            ("AND" | "OR", _) => {
                operands.iter().map(|it| self.condition(it)).collect::<Refusable<Vec<_>>>()?.join(&format!(" {test} "))
            }
            ("NOT", [inner]) => format!("NOT {}", self.condition(inner)?),
            ("NULL", [value]) => format!("{} IS NULL", self.value(value)?.sql),
            ("EXISTS", [Expression::Query(query)]) => format!("EXISTS ({})", self.subquery(query)?.0),
            ("IN", [value, Expression::Query(query)]) => {
                let (value, (rows, column)) = (self.value(value)?, self.one_column(query)?);
                let both = compared(vec![value, column])?;
                format!("{} IN (SELECT {} FROM ({rows}))", both[0], both[1])
            }
            ("LIKE", _) => {
                let texts = self.values(operands)?.into_iter().map(Typed::into_text).collect::<Refusable<Vec<_>>>()?;
                format!(
                    "{} = {}",
                    Typed::call("like", Type::Integer(32), &Vec::from_iter(&texts)).sql,
                    Typed::integer(1).sql
                )
            }
            _ => match (*test, &compared(self.values(operands)?)?[..]) {
                ("IN", [value, list @ ..]) => format!("{value} IN ({})", list.join(", ")),
                ("BETWEEN", [value, least, most]) => format!("{value} BETWEEN {least} AND {most}"),
                (sign, both) => both.join(&format!(" {sign} ")),
            },
        };
        Ok(format!("({sql})"))
    }
}
