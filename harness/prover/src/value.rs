//! Concrete values of the subset's types, and how they are shown.

use std::{cmp::Ordering, iter, sync::Arc};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use crate::ty::{Form, IntTy, Length, Ty, Types};

/// Its own order is Rust's only where it holds no enum: see [`Types::order`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Bool(bool),
    Int(BigInt),
    /// The fields of the variant with this number; or, with 0, those of a record or a sequence's items.
    Parts(usize, Arc<Vec<Value>>),
}

impl Value {
    pub fn int(value: impl Into<BigInt>) -> Self {
        Self::Int(value.into())
    }

    pub fn unit() -> Self {
        Self::list([])
    }

    pub fn list(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::variant(0, parts)
    }

    pub fn variant(tag: usize, parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Parts(tag, Arc::new(parts.into_iter().collect()))
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        Self::list(bytes.iter().map(|&byte| Self::int(byte)))
    }

    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    pub fn number(&self) -> &BigInt {
        match self {
            Self::Int(number) => number,
            _ => unreachable!("types were checked, and this is no number"),
        }
    }

    pub fn tag(&self) -> usize {
        match self {
            Self::Parts(tag, _) => *tag,
            _ => 0,
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Parts(_, parts) => parts,
            _ => &[],
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let byte = |item: &Self| item.number().to_u8().unwrap_or_default();
        self.parts().iter().map(byte).collect()
    }
}

/// A count of the last digit, written as a decimal with `scale` places.
pub(crate) fn decimal(units: &BigInt, scale: u32) -> String {
    let scale = scale as usize;
    let mut digits = format!("{:01$}", units.magnitude(), scale + 1);
    if scale > 0 {
        digits.insert(digits.len() - scale, '.');
    }
    format!("{}{digits}", if units.is_negative() { "-" } else { "" })
}

impl Types {
    /// Rust's order, with each `Ord` derived: the first part that differs decides.
    pub fn order(&self, ty: &Ty, left: &Value, right: &Value) -> Ordering {
        let (Value::Parts(our_tag, ours), Value::Parts(their_tag, theirs)) = (left, right) else {
            return left.cmp(right);
        };
        let parts = |types: &mut dyn Iterator<Item = &Ty>| {
            let mut orders = types.zip(ours.iter().zip(theirs.iter())).map(|(ty, pair)| self.order(ty, pair.0, pair.1));
            orders.find(|order| order.is_ne()).unwrap_or(ours.len().cmp(&theirs.len()))
        };
        match self.form(ty) {
            Form::Record(types) => parts(&mut types.iter()),
            Form::Choice(variants) if our_tag == their_tag => parts(&mut variants[*our_tag].iter()),
            Form::Choice(_) => self.discriminant(ty, *our_tag).cmp(&self.discriminant(ty, *their_tag)),
            Form::Seq(_, item) => parts(&mut iter::repeat(&item)),
            Form::Bool | Form::Number(_) => unreachable!("a scalar has no parts"),
        }
    }

    /// The order of two entries of a table.
    pub fn key_order(&self, table: &Ty, left: &Value, right: &Value) -> Ordering {
        let (key, _) = table.as_table().expect("only a table has keys");
        self.order(key, &left.parts()[0], &right.parts()[0])
    }

    /// Whether compiled code could hold `value` in a variable of type `ty`.
    pub fn admits(&self, ty: &Ty, value: &Value) -> bool {
        let all = |types: &[Ty]| (types.iter().zip(value.parts())).all(|(ty, v)| self.admits(ty, v));
        match (ty, self.form(ty)) {
            (Ty::Int(IntTy::CHAR), _) => value.number().to_u32().and_then(char::from_u32).is_some(),
            (Ty::Exact, _) if !value.parts()[1].number().is_positive() => false,
            (_, Form::Bool) => true,
            (_, Form::Number(bounds)) => bounds.is_none_or(|bounds| bounds.contains(value.number())),
            (_, Form::Record(types)) => all(&types),
            (_, Form::Choice(variants)) => all(&variants[value.tag()]),
            (_, Form::Seq(length, item)) => {
                value.parts().iter().all(|part| self.admits(&item, part))
                    && match length {
                        Length::Array(length) => length == value.parts().len(),
                        Length::Text => str::from_utf8(&value.to_bytes()).is_ok(),
                        Length::Slice | Length::Vec => true,
                        Length::Table => value.parts().is_sorted_by(|low, high| self.key_order(ty, low, high).is_lt()),
                    }
            }
        }
    }

    /// A value as Rust would write it.
    pub fn show(&self, ty: &Ty, value: &Value) -> String {
        let each = |types: &mut dyn Iterator<Item = &Ty>| {
            let shown = types.zip(value.parts()).map(|(ty, part)| self.show(ty, part));
            shown.collect::<Vec<_>>()
        };
        let wrapped = |name: &str, ty: &Ty| format!("{name}({})", self.show(ty, &value.parts()[0]));
        match (ty, value) {
            (_, Value::Bool(truth)) => truth.to_string(),
            (Ty::Decimal(picture), Value::Int(units)) => decimal(units, picture.scale),
            (Ty::Int(IntTy::CHAR), Value::Int(code)) => {
                format!("{:?}", code.to_u32().and_then(char::from_u32).unwrap_or_default())
            }
            (_, Value::Int(number)) => number.to_string(),
            (Ty::Seq(Length::Text, _), _) => {
                format!("{:?}", String::from_utf8_lossy(&value.to_bytes()))
            }
            (Ty::Seq(_, item), _) => {
                format!("[{}]", each(&mut iter::repeat(&**item)).join(", "))
            }
            (Ty::Tuple(types), _) => format!("({})", each(&mut types.iter()).join(", ")),
            (Ty::Option(_), Value::Parts(0, _)) => "None".into(),
            (Ty::Option(some), _) => wrapped("Some", some),
            (Ty::Result(ok, _), Value::Parts(0, _)) => wrapped("Ok", ok),
            (Ty::Result(_, error), _) => wrapped("Err", error),
            (Ty::Named(id), _) => {
                let variant = &self.0[*id].variants[value.tag()];
                let shown = each(&mut variant.fields.iter().map(|(_, ty)| ty));
                match variant.fields.first() {
                    None => variant.name.clone(),
                    Some((first, _)) if first == "0" => {
                        format!("{}({})", variant.name, shown.join(", "))
                    }
                    Some(_) => {
                        let named = variant.fields.iter().zip(shown);
                        let named: Vec<_> = named.map(|((name, _), v)| format!("{name}: {v}")).collect();
                        format!("{} {{ {} }}", variant.name, named.join(", "))
                    }
                }
            }
            _ => each(&mut iter::repeat(&Ty::Math)).join("/"),
        }
    }
}
