//! The types of arithmetic, under Db2's default of `DEC15`.

use super::{Planner, expression::Typed};
use crate::{
    Refusable,
    tree::Expression,
    value::{MOST_DIGITS, Type},
};

/// A result has no more digits than this, unless an operand has.
const USUAL_DIGITS: u32 = 15;

impl Typed {
    /// Its precision and its scale beside a decimal. A constant has only the digits that it needs, and at least five.
    fn digits(&self) -> (u32, u32) {
        self.constant.map_or(self.of.digits(), |number| (number.unsigned_abs().to_string().len().max(5) as u32, 0))
    }

    pub(super) fn require_number(self, by: &str) -> Refusable<Self> {
        if self.of.is_numeric() { Ok(self) } else { Err(format!("{by} of a {} is not modelled", self.of)) }
    }
}

/// The type of an operation on two numbers.
fn result(function: &str, left: &Typed, right: &Typed) -> Refusable<Type> {
    if let (Type::Integer(one), Type::Integer(other)) = (left.of, right.of) {
        return Ok(Type::Integer(one.max(other).max(32)));
    }
    let [(p, s), (q, t)] = [left, right].map(Typed::digits);
    let most = if p.max(q) > USUAL_DIGITS { MOST_DIGITS } else { USUAL_DIGITS };
    Ok(match function {
        "add" | "subtract" => Type::Decimal(most.min((p - s).max(q - t) + s.max(t) + 1), s.max(t)),
        // Db2 first cuts one of such operands to 15 digits.
        "multiply" if p.min(q) > USUAL_DIGITS => {
            return Err("a product of two decimals of over 15 digits is not modelled".into());
        }
        "divide" if q > USUAL_DIGITS => return Err("a division by a decimal of over 15 digits is not modelled".into()),
        "multiply" => Type::Decimal(most.min(p + q), most.min(s + t)),
        "divide" => {
            let room = if most == USUAL_DIGITS { most } else { 29 + q % 2 - q };
            Type::Decimal(most, room.checked_sub(p - s + t).ok_or("this division would have a negative scale")?)
        }
        _ => Type::Decimal(((p - s).min(q - t) + s.max(t)).clamp(1, MOST_DIGITS), s.max(t)),
    })
}

impl Planner<'_> {
    /// `function` is the name of one of the crate's, such as `add`.
    pub(super) fn operation(&mut self, function: &str, left: &Expression, right: &Expression) -> Refusable<Typed> {
        match (function, left, right) {
            ("add" | "subtract", moment, Expression::Duration(count, unit))
            | ("add", Expression::Duration(count, unit), moment) => {
                let (moment, count) = (self.value(moment)?, self.value(count)?.require_number(unit)?);
                let count = if function == "add" {
                    count
                } else {
                    Typed::call("subtract", count.of, &[&Typed::integer(0), &count])
                };
                let is_of_date = ["YEAR", "MONTH", "DAY"].contains(unit);
                let fits =
                    moment.of == Type::Timestamp || moment.of == if is_of_date { Type::Date } else { Type::Time };
                let later = fits.then(|| Typed::call("after", moment.of, &[&moment, &count, &Typed::text(unit)]));
                return later.ok_or_else(|| format!("a {} has no {unit}S", moment.of));
            }
            _ => {}
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        if function == "subtract" && [left.of, right.of].contains(&Type::Date) {
            let dates = [left.converted("convert", Type::Date)?, right.converted("convert", Type::Date)?];
            return Ok(Typed::call("between", Type::Decimal(8, 0), &dates.each_ref()));
        }
        let (left, right) = (left.require_number("arithmetic")?, right.require_number("arithmetic")?);
        Ok(Typed::call(function, result(function, &left, &right)?, &[&left, &right]))
    }

    pub(super) fn aggregate(
        &mut self,
        name: &str,
        is_distinct: bool,
        operand: Option<&Expression>,
    ) -> Refusable<Typed> {
        let value = operand.map(|it| self.value(it)).transpose()?;
        let value = value
            .map(|it| Typed::new(format!("db2_grouped({})", it.sql), it.of))
            .unwrap_or(Typed::new("*".into(), Type::Null));
        let over = |function: &str| {
            Typed::new(
                format!("{function}({}{})", if is_distinct { "DISTINCT " } else { "" }, value.collated()),
                value.of,
            )
        };
        let (precision, scale) = value.of.digits();
        let is_wide = precision > USUAL_DIGITS;
        let of = match (name, value.of) {
            ("MIN" | "MAX", _) => return Ok(over(name)),
            ("COUNT", _) => return Ok(Typed::call("convert", Type::Integer(32), &[&over("count")])),
            (_, Type::Integer(bits)) => Type::Integer(bits.max(32)),
            ("SUM", Type::Decimal(..)) => {
                Type::Decimal(if is_wide { MOST_DIGITS.min(precision + 10) } else { USUAL_DIGITS }, scale)
            }
            (_, Type::Decimal(..)) if is_wide => Type::Decimal(MOST_DIGITS, (28 + scale).saturating_sub(precision)),
            (_, Type::Decimal(..)) => Type::Decimal(USUAL_DIGITS, USUAL_DIGITS - precision + scale),
            (_, of) => return Err(format!("{name} of a {of} is not modelled")),
        };
        Ok(match name {
            "SUM" => Typed::call("add", of, &[&over("db2_sum"), &Typed::integer(0)]),
            _ => Typed::call("divide", of, &[&over("db2_sum"), &over("count")]),
        })
    }
}
