//! The errors with which a twin abends: a type, or a variant of one, that is called `Abend`.

use num_traits::ToPrimitive;

use super::cell::Fit;
use crate::{
    ty::{Ty, Types, Variant},
    value::Value,
};

const NAME: &str = "Abend";
/// A user code has twelve bits.
const HIGHEST: i32 = 4095;

/// Whether every value of the type is an abend.
pub(super) fn is_named(types: &Types, ty: &Ty) -> bool {
    matches!(ty, Ty::Named(id) if types.0[*id].name == NAME)
}

/// The variants that are abends, with their numbers. A struct is its own only variant.
fn abends<'t>(types: &'t Types, ty: &'t Ty) -> impl Iterator<Item = (usize, &'t Variant)> {
    let variants = if let Ty::Named(id) = ty { &types.0[*id].variants[..] } else { &[] };
    variants.iter().enumerate().filter(move |(_, variant)| variant.name == NAME || is_named(types, ty))
}

/// An abend's code is its first field, or in an enum with no fields its discriminant.
pub(super) fn require_code(types: &Types, ty: &Ty) -> Fit<()> {
    let has_code = |variant: &Variant| variant.fields.first().is_some_and(|(_, ty)| ty.is_integer());
    match abends(types, ty).find(|(_, variant)| types.codes(ty).is_none() && !has_code(variant)) {
        Some((_, variant)) => {
            Err(format!("`{0}` is an abend with no code; give it one, as in `{0}(u16)`", variant.name))
        }
        None => Ok(()),
    }
}

/// The user code, if the error is an abend.
pub(super) fn code(types: &Types, ty: &Ty, error: &Value) -> Fit<Option<i32>> {
    let Some((_, variant)) = abends(types, ty).find(|(tag, _)| *tag == error.tag()) else {
        return Ok(None);
    };
    let code = error.parts().first().map_or(&variant.discriminant, Value::number).to_i32();
    let code = code.filter(|code| (0..=HIGHEST).contains(code));
    code.map(Some).ok_or_else(|| format!("it abended with a code that is not from 0 to {HIGHEST}"))
}

/// The error that gives this code, if there is just one.
pub(super) fn with_code(types: &Types, ty: &Ty, code: i32) -> Option<Value> {
    let giving: Vec<_> = abends(types, ty)
        .filter(|(_, variant)| !variant.fields.is_empty() || variant.discriminant == code.into())
        .collect();
    match giving[..] {
        [(tag, variant)] if variant.fields.len() <= 1 => {
            Some(Value::variant(tag, variant.fields.iter().map(|_| Value::int(code))))
        }
        _ => None,
    }
}
