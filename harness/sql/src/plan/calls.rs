//! The scalar functions.

use super::{
    Parameter, Planner,
    expression::{Typed, alike},
};
use crate::{
    Refusable,
    tree::Expression,
    value::{MOST_DIGITS, Type},
};

const INTEGER: Type = Type::Integer(32);
const PARTS: [&str; 9] = ["YEAR", "MONTH", "DAY", "DAYS", "DAYOFWEEK", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND"];

impl Typed {
    /// As `CAST` gives it, which cuts a string.
    pub(super) fn cast(self, to: Type) -> Refusable<Self> {
        let function = if self.of.is_text() && to.is_text() { "cut" } else { "convert" };
        self.converted(function, to)
    }

    pub(super) fn into_text(self) -> Refusable<Self> {
        let of = self.of;
        if of.is_text() { Ok(self) } else { self.converted("convert", Type::Varchar(of.length())) }
    }
}

impl Planner<'_> {
    pub(super) fn call(&mut self, name: &str, operands: &[Expression]) -> Refusable<Typed> {
        let operators = [("+", "add"), ("-", "subtract"), ("*", "multiply"), ("/", "divide"), ("MOD", "mod")];
        match (name, operands, operators.iter().find(|it| it.0 == name)) {
            (_, [left, right], Some((_, function))) => self.operation(function, left, right),
            ("-", [Expression::Number(number, of)], _) => Ok(Typed::number(&-number.clone(), *of)),
            ("IDENTITY_VAL_LOCAL", [], _) => {
                Ok(Typed::new(self.parameter(Parameter::LastIdentity), Type::Decimal(MOST_DIGITS, 0)))
            }
            ("CHAR", [date, Expression::Column(None, form)], _) if ["ISO", "JIS", "USA", "EUR"].contains(&&**form) => {
                let date = Some(self.value(date)?)
                    .filter(|it| it.of == Type::Date)
                    .ok_or("CHAR with a form is modelled only for a date")?;
                let is_as_kept = ["ISO", "JIS"].contains(&&**form);
                if is_as_kept {
                    date.cast(Type::Char(10))
                } else {
                    Ok(Typed::call("spelled", Type::Char(10), &[&date, &Typed::text(form)]))
                }
            }
            _ => {
                let values = self.values(operands)?;
                let found =
                    of_any(name, &values).or_else(|| of_number(name, &values)).or_else(|| of_text(name, &values));
                found.unwrap_or_else(|| {
                    let types = Vec::from_iter(values.iter().map(|it| it.of.to_string()));
                    Err(format!("{name}({}) is not modelled", types.join(", ")))
                })
            }
        }
    }
}

/// The functions that take any type.
fn of_any(name: &str, values: &[Typed]) -> Option<Refusable<Typed>> {
    let (first, sizes) = values.split_first()?;
    let sizes = sizes.iter().map(|it| u32::try_from(it.constant?).ok()).collect::<Option<Vec<_>>>();
    let to = match (name, sizes.as_deref()) {
        ("COALESCE" | "VALUE" | "IFNULL", _) | ("NULLIF", _) if values.len() > 1 => {
            let function = if name == "NULLIF" { "nullif" } else { "coalesce" };
            let all = |values: &[Typed]| Vec::from_iter(values.iter().map(Typed::collated)).join(", ");
            return Some(
                alike(values.to_vec()).map(|(values, of)| Typed::new(format!("{function}({})", all(&values)), of)),
            );
        }
        (_, Some([])) if PARTS.contains(&name) && !first.of.is_numeric() => {
            return Some(Ok(Typed::call("part", INTEGER, &[first, &Typed::text(name)])));
        }
        ("SMALLINT", Some([])) => Type::Integer(16),
        ("INTEGER" | "INT", Some([])) => INTEGER,
        ("BIGINT", Some([])) => Type::Integer(64),
        ("DECIMAL" | "DEC", Some([])) if first.of.is_numeric() => {
            Type::Decimal(if let Type::Integer(_) = first.of { first.of.digits().0 } else { 15 }, 0)
        }
        ("DECIMAL" | "DEC", Some(&[precision @ 1..=MOST_DIGITS])) => Type::Decimal(precision, 0),
        ("DECIMAL" | "DEC", Some(&[precision @ 1..=MOST_DIGITS, scale])) if scale <= precision => {
            Type::Decimal(precision, scale)
        }
        ("CHAR", Some([])) => Type::Char(first.of.length()),
        ("CHAR", Some(&[length @ 1..=255])) if first.of.is_text() => Type::Char(length),
        ("VARCHAR", Some([])) => Type::Varchar(first.of.length()),
        ("DATE", Some([])) => return Some(Ok(Typed::call("date", Type::Date, &[first]))),
        ("TIME", Some([])) => Type::Time,
        ("TIMESTAMP", Some([])) => Type::Timestamp,
        _ => return None,
    };
    Some(first.clone().cast(to))
}

fn of_number(name: &str, values: &[Typed]) -> Option<Refusable<Typed>> {
    let first = values.first().filter(|_| values.iter().all(|it| it.of.is_numeric()))?;
    let ((precision, scale), all) = (first.of.digits(), Vec::from_iter(values));
    let longer = |scale| {
        if let Type::Decimal(..) = first.of { Type::Decimal(MOST_DIGITS.min(precision + 1), scale) } else { first.of }
    };
    Some(Ok(match (name, values.len()) {
        ("-", 1) => Typed::call(
            "subtract",
            if first.of == Type::Integer(16) { INTEGER } else { first.of },
            &[&Typed::integer(0), first],
        ),
        ("ABS", 1) => Typed::call("abs", first.of, &all),
        ("ROUND", 1 | 2) => Typed::call("round", longer(scale), &all),
        ("TRUNC" | "TRUNCATE", 1 | 2) => Typed::call("truncate", first.of, &all),
        ("FLOOR", 1) => Typed::call("floor", longer(0), &all),
        ("CEIL" | "CEILING", 1) => Typed::call("ceiling", longer(0), &all),
        ("DIGITS", 1) => {
            let length = if first.of == INTEGER { 10 } else { precision };
            Typed::call("digits", Type::Char(length), &[first, &Typed::integer(scale.into())])
        }
        _ => return None,
    }))
}

fn of_text(name: &str, values: &[Typed]) -> Option<Refusable<Typed>> {
    /// The longest `CHAR`, and the longest `VARCHAR`.
    const LONGEST: [u32; 2] = [255, 32_704];
    let first = values.first().filter(|it| it.of.is_text())?;
    let (most, all) = (first.of.length(), Vec::from_iter(values));
    let are_texts = values.iter().all(|it| it.of.is_text());
    let substring = |start: &Typed, length: Option<&Typed>| {
        let fixed = length.and_then(|it| u32::try_from(it.constant?).ok()).filter(|it| (1..=LONGEST[0]).contains(it));
        let most_given = Typed::integer(most.into());
        let operands = Vec::from_iter([first, &most_given, start].into_iter().chain(length));
        Typed::call("substr", fixed.map_or(Type::Varchar(most), Type::Char), &operands)
    };
    Some(Ok(match (name, values) {
        ("LENGTH", [_]) => Typed::call("length", INTEGER, &all),
        ("UPPER" | "UCASE", [_]) => Typed::call("upper", first.of, &all),
        ("LOWER" | "LCASE", [_]) => Typed::call("lower", first.of, &all),
        ("TRIM" | "LTRIM" | "RTRIM", [_] | [_, _]) if are_texts => {
            Typed::call(&name.to_lowercase(), Type::Varchar(most), &all)
        }
        ("CONCAT", [_, second]) if are_texts => {
            let length = most + second.of.length();
            let is_fixed = matches!((first.of, second.of), (Type::Char(_), Type::Char(_))) && length <= LONGEST[0];
            Typed::call(
                "concat",
                if is_fixed { Type::Char(length) } else { Type::Varchar(length.min(LONGEST[1])) },
                &all,
            )
        }
        ("POSSTR", [_, _]) if are_texts => Typed::call("posstr", INTEGER, &all),
        ("LOCATE", [_, second]) if are_texts => Typed::call("posstr", INTEGER, &[second, first]),
        ("REPLACE", [_, _, _]) if are_texts => Typed::call("replace", Type::Varchar(LONGEST[1]), &all),
        ("SUBSTR", [_, start]) => substring(start, None),
        ("SUBSTR", [_, start, length]) => substring(start, Some(length)),
        ("LEFT", [_, length]) => substring(&Typed::integer(1), Some(length)),
        _ => return None,
    }))
}
