//! Bounds that a term keeps on every path, by interval arithmetic. Stated beside a merged value, they
//! spare the solver from going through every combination of the branches before it.

use num_traits::Signed;

use super::term::{Head, SymbolId, Term};
use crate::ty::Bounds;

/// Terms larger than this are not looked into, and nor are bounds of more bits.
const LARGEST: usize = 200;
const WIDEST: u64 = 256;

/// `known` gives the bounds of a symbol, or of each item of an array.
pub(super) fn range(term: &Term, known: &impl Fn(SymbolId) -> Option<Bounds>) -> Option<Bounds> {
    let of = |arg: usize| range(&term.args[arg], known);
    let divisor = || term.args[1].as_int().filter(|divisor| divisor.is_positive());
    let hull = |values: [_; 4]| Some(Bounds { low: values.iter().min().cloned()?, high: values.into_iter().max()? });
    let either = |left: Bounds, right: Bounds| hull([left.low, left.high, right.low, right.high]);
    let bounds = match &term.head {
        _ if term.size > LARGEST || term.sort.is_bool => None,
        Head::Int(value) => Some(Bounds::new(value.clone(), value.clone())),
        Head::Symbol(symbol) => known(*symbol),
        Head::Constant | Head::Builtin("select") => of(0),
        Head::Builtin("store") => either(of(0)?, of(2)?),
        Head::Builtin("ite") => either(of(1)?, of(2)?),
        Head::Builtin("mod") => Some(Bounds::new(0, divisor()? - 1)),
        // Dividing toward zero is off by less than one from dividing downward.
        Head::Builtin("div") => of(0).zip(divisor()).map(|(it, by)| Bounds::new(it.low / by - 1, it.high / by)),
        Head::Builtin(operator @ ("+" | "-" | "*")) => {
            let (left, right) = (of(0)?, of(1)?);
            let corners = [
                (&left.low, &right.low),
                (&left.low, &right.high),
                (&left.high, &right.low),
                (&left.high, &right.high),
            ];
            hull(corners.map(|(left, right)| match *operator {
                "+" => left + right,
                "-" => left - right,
                _ => left * right,
            }))
        }
        _ => None,
    };
    bounds.filter(|bounds| bounds.low.bits().max(bounds.high.bits()) <= WIDEST)
}
