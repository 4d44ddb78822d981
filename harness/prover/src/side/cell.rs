//! How a value of a Rust type lies in the fields of a record.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use yang_records::{Field, Format, Usage, closest};

use crate::{
    ty::{Bounds, IntTy, Length, Ty, Types},
    value::{Value, decimal},
};

/// What is wrong, in a sentence that names the field.
pub(super) type Fit<T> = Result<T, String>;

/// What a twin takes an elementary field for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    /// An integer or a decimal, which counts the field's last digit.
    Number,
    /// A `u8`, in a field of one character.
    Byte,
    Char,
    /// Characters, one byte each.
    Bytes,
    /// A `&str`, which is UTF-8 to the twin.
    Str,
}

pub(super) enum Cell {
    Field(Holds, usize),
    /// A struct, or an array in a table.
    Parts(Vec<Cell>),
    /// A `Vec` in a table of varying length.
    Varying(Vec<Cell>),
}

/// Lays types over one layout.
pub(super) struct Layer<'l> {
    pub types: &'l Types,
    pub format: &'l Format,
    /// Whether the twin reads the fields, so that its types must hold all that they can.
    pub is_read: bool,
}

fn is_bytes(ty: &Ty) -> bool {
    matches!(ty, Ty::Seq(_, item) if **item == Ty::Int(IntTy::U8))
}

/// The type that a numeric field is best given.
fn suggestion(field: &Field) -> String {
    let picture = &field.picture;
    let kind = if picture.signed { "Signed" } else { "Unsigned" };
    format!("{kind}<{}, {}>", picture.integer_digits().max(0), picture.scale.max(0))
}

/// For a field that comes into being, and that the twin's struct leaves out.
pub(super) fn not_given(field: &Field) -> String {
    format!("nothing gives {} a value; add `{}` to its struct", field.name, field.base.to_lowercase().replace('-', "_"))
}

impl Layer<'_> {
    /// `name` is a field's or a group's, with subscripts, or empty for the whole record.
    pub fn lay(&self, name: &str, ty: &Ty) -> Fit<Cell> {
        if let Some(fields) = self.types.fields(ty) {
            return fields
                .iter()
                .map(|(field, ty)| self.lay(&Self::member(name, field), ty))
                .collect::<Fit<_>>()
                .map(Cell::Parts);
        }
        let found = self.format.bind(&[name])[0];
        match (found, ty) {
            (Some(field), _) if is_bytes(ty) || !matches!(ty, Ty::Seq(..)) => self.elementary(name, field, ty),
            (_, Ty::Seq(length @ (Length::Array(_) | Length::Vec), item)) => self.table(name, *length, item),
            _ => {
                let name = name.trim_end_matches("(1)");
                let known = self.format.fields().iter().filter(|field| !field.filler).map(|field| &*field.base);
                let near = closest(name.rsplit('.').next().unwrap_or(name), known)
                    .map(|near| format!("; did you mean {near}?"));
                Err(format!("`{name}` is no field of the layout{}", near.unwrap_or_default()))
            }
        }
    }

    pub fn member(group: &str, field: &str) -> String {
        if group.is_empty() { field.into() } else { format!("{group}.{field}") }
    }

    fn table(&self, name: &str, length: Length, item: &Ty) -> Fit<Cell> {
        let mut items = vec![self.lay(&format!("{name}(1)"), item)?];
        items.extend((2..).map_while(|at| self.lay(&format!("{name}({at})"), item).ok()));
        match length {
            Length::Array(length) if length != items.len() => {
                Err(format!("`{name}` has {length} items, and its table has {}", items.len()))
            }
            Length::Array(_) => Ok(Cell::Parts(items)),
            _ => Ok(Cell::Varying(items)),
        }
    }

    pub fn elementary(&self, name: &str, id: usize, ty: &Ty) -> Fit<Cell> {
        let field = &self.format.fields()[id];
        let picture = &field.picture;
        let is_number = picture.is_numeric() && !picture.usage.is_float() && picture.digits <= 38 && picture.scale >= 0;
        let most = BigInt::from(10).pow(picture.digits) - 1;
        let holds =
            |bounds: Bounds| !self.is_read || (bounds.contains(&most) && (!picture.signed || bounds.contains(&-&most)));
        let cell = match ty {
            Ty::Int(IntTy::U8) if !picture.is_numeric() => (field.length == 1).then_some(Holds::Byte),
            Ty::Int(IntTy::CHAR) => (!picture.is_numeric() && field.length == 1).then_some(Holds::Char),
            Ty::Decimal(own) if own.scale as i32 != picture.scale => None,
            Ty::Int(_) | Ty::Decimal(_) => (is_number && ty.bounds().is_some_and(holds)).then_some(Holds::Number),
            Ty::Seq(Length::Array(length), _) => (*length == field.length).then_some(Holds::Bytes),
            // A reference inside an argument would have no owner.
            Ty::Seq(Length::Text, _) => (!self.is_read).then_some(Holds::Str),
            Ty::Seq(length, _) => (*length == Length::Vec || !self.is_read).then_some(Holds::Bytes),
            _ => None,
        };
        cell.map(|holds| Cell::Field(holds, id)).ok_or_else(|| {
            let (own, wanted) =
                (self.types.name(ty), if is_number { suggestion(field) } else { format!("[u8; {}]", field.length) });
            let why =
                if picture.scale < 0 { ", since a picture that ends in P is given only as its bytes" } else { "" };
            format!("`{name}` is `{own}`, which does not match {} PIC {picture}; make it `{wanted}`{why}", field.name)
        })
    }
}

impl Cell {
    /// The fields that it covers, in order.
    pub fn fields(&self) -> Vec<usize> {
        match self {
            Self::Field(_, field) => vec![*field],
            Self::Parts(cells) | Self::Varying(cells) => cells.iter().flat_map(Self::fields).collect(),
        }
    }

    /// The first field that a new record needs, and that it does not cover.
    pub fn left_out<'f>(&self, format: &'f Format) -> Option<&'f Field> {
        let (given, mut fields) = (self.fields(), format.fields().iter().enumerate());
        let is_screen = format.layout().is_some_and(|layout| layout.name() == yang_side::wire::names::SCREEN_RECORD);
        fields
            .find(|(id, field)| !is_screen && !field.filler && !field.overlaid && !given.contains(id))
            .map(|(_, field)| field)
    }

    /// Whether a full-length record always holds just what was stored in it: each field has bytes of its own,
    /// at a fixed place, and refuses what it cannot hold.
    pub fn is_plain(&self, format: &Format) -> bool {
        let is_plain = |field: &Field| !field.overlaid && field.picture.usage != Usage::Edited;
        format.plain_slots().is_some() && self.fields().into_iter().all(|id| is_plain(&format.fields()[id]))
    }

    /// Each elementary cell with its part of `value`.
    pub fn each<'v>(
        &self,
        format: &Format,
        value: &'v Value,
        visit: &mut impl FnMut(Holds, usize, &'v Value) -> Fit<()>,
    ) -> Fit<()> {
        match self {
            Self::Field(holds, id) => visit(*holds, *id, value),
            Self::Parts(cells) | Self::Varying(cells) if value.parts().len() > cells.len() => {
                let name = &format.fields()[self.fields()[0]].base;
                Err(format!("the table of {name} cannot hold {} items", value.parts().len()))
            }
            Self::Parts(cells) | Self::Varying(cells) => {
                cells.iter().zip(value.parts()).try_for_each(|(cell, part)| cell.each(format, part, visit))
            }
        }
    }
}

impl Holds {
    /// Whether `value` is fewer bytes than the field gives back, or is a `&str` that ends in spaces, which
    /// cannot be told from padding and so are not given back.
    pub fn is_padded(self, field: &Field, value: &Value) -> bool {
        match self {
            Self::Bytes => value.parts().len() < field.length,
            Self::Str => value.parts().last().is_some_and(|last| *last == Value::int(b' ')),
            _ => false,
        }
    }

    /// The value of a field, as a corpus would give it.
    pub fn written(self, field: &Field, value: &Value) -> String {
        let letter = |value: &Value| {
            value.number().to_u32().and_then(char::from_u32).filter(|letter| !letter.is_control()).unwrap_or(' ')
        };
        match self {
            Self::Number => decimal(value.number(), field.picture.scale as u32),
            Self::Byte | Self::Char => letter(value).into(),
            Self::Bytes => value.parts().iter().map(letter).collect(),
            Self::Str => String::from_utf8_lossy(&value.to_bytes()).replace(char::is_control, " "),
        }
    }
}
