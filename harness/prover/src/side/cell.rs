//! How a value of a Rust type lies in the fields of a record.

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use yang_records::{Encoding, Field, Format, Slot, closest};

use crate::{
    ty::{Bounds, IntTy, Length, Ty, Types},
    value::{Value, decimal},
};

/// What is wrong, in a sentence that names the field.
pub(super) type Fit<T> = Result<T, String>;

pub(super) enum Cell {
    /// An integer or a decimal, which counts the field's last digit.
    Number(usize),
    /// A `u8` or a `char`, in a field of one character.
    Letter(usize),
    /// Characters, one byte each. Whatever the encoding, the twin sees them as in Latin-1.
    Text(usize),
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

impl Layer<'_> {
    /// `name` is a field's or a group's, with subscripts, or empty for the whole record.
    pub fn lay(&self, name: &str, ty: &Ty) -> Fit<Cell> {
        if let Some(fields) = self.types.fields(ty) {
            let path = |field| {
                if name.is_empty() { String::from(field) } else { format!("{name}.{field}") }
            };
            return fields.iter().map(|(field, ty)| self.lay(&path(field), ty)).collect::<Fit<_>>().map(Cell::Parts);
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

    fn elementary(&self, name: &str, id: usize, ty: &Ty) -> Fit<Cell> {
        let field = &self.format.fields()[id];
        let picture = &field.picture;
        let is_number = picture.is_numeric() && !picture.usage.is_float() && picture.digits <= 38 && picture.scale >= 0;
        let most = BigInt::from(10).pow(picture.digits) - 1;
        let holds =
            |bounds: Bounds| !self.is_read || (bounds.contains(&most) && (!picture.signed || bounds.contains(&-&most)));
        let cell = match ty {
            Ty::Int(IntTy::U8 | IntTy::CHAR) if !picture.is_numeric() => {
                (field.length == 1).then_some(Cell::Letter(id))
            }
            Ty::Decimal(own) if own.scale as i32 != picture.scale => None,
            Ty::Int(IntTy::CHAR) => None,
            Ty::Int(_) | Ty::Decimal(_) => (is_number && ty.bounds().is_some_and(holds)).then_some(Cell::Number(id)),
            Ty::Seq(Length::Array(length), _) => (*length == field.length).then_some(Cell::Text(id)),
            // A reference inside an argument would have no owner.
            Ty::Seq(length, _) => (*length == Length::Vec || !self.is_read).then_some(Cell::Text(id)),
            _ => None,
        };
        cell.ok_or_else(|| {
            let (own, wanted) =
                (self.types.name(ty), if is_number { suggestion(field) } else { format!("[u8; {}]", field.length) });
            format!("`{name}` is `{own}`, which does not match {} PIC {picture}; make it `{wanted}`", field.name)
        })
    }
}

/// Whether a field's bytes are characters of the file's encoding, each of which needs translating.
fn translation(format: &Format, field: usize) -> Option<Encoding> {
    Some(format.encoding()).filter(|encoding| encoding.is_ebcdic() && format.fields()[field].picture.usage.is_display())
}

/// One record that is being read.
pub(super) struct Record<'r> {
    pub format: &'r Format,
    pub bytes: &'r [u8],
    pub slots: &'r [Slot],
}

impl Record<'_> {
    /// `None` if the field is not in use in this record. A short line holds only part of it.
    fn field(&self, id: usize) -> Option<&[u8]> {
        if self.format.plain_slots().is_none() {
            return self.slots.iter().find(|slot| slot.field == id).map(|slot| slot.of(self.bytes));
        }
        let Field { offset, length, .. } = self.format.fields()[id];
        Some(&self.bytes[offset.min(self.bytes.len())..(offset + length).min(self.bytes.len())])
    }

    fn text(&self, id: usize) -> Fit<Vec<Value>> {
        let (field, space) = (&self.format.fields()[id], self.format.encoding().space());
        let padded =
            self.field(id).unwrap_or_default().iter().copied().chain(std::iter::repeat(space)).take(field.length);
        let letter = |byte| match translation(self.format, id).map(|encoding| encoding.character(byte)) {
            Some(letter) => {
                u8::try_from(letter).map_err(|_| format!("{} holds {letter:?}, which Latin-1 lacks", field.name))
            }
            None => Ok(byte),
        };
        padded.map(|byte| letter(byte).map(Value::int)).collect()
    }
}

impl Cell {
    /// The fields that it covers, in order.
    pub fn fields(&self) -> Vec<usize> {
        match self {
            Self::Number(field) | Self::Letter(field) | Self::Text(field) => vec![*field],
            Self::Parts(cells) | Self::Varying(cells) => cells.iter().flat_map(Self::fields).collect(),
        }
    }

    pub fn read(&self, record: &Record) -> Fit<Value> {
        let all = |cells: &mut dyn Iterator<Item = &Self>| cells.map(|cell| cell.read(record)).collect::<Fit<Vec<_>>>();
        Ok(match self {
            Self::Number(id) => match record.field(*id).map_or(Some(0), |bytes| record.format.scaled(*id, bytes)) {
                Some(units) => Value::int(units),
                None => {
                    return Err(format!("{} does not hold a number", record.format.fields()[*id].name));
                }
            },
            Self::Letter(id) => record.text(*id)?.remove(0),
            Self::Text(id) => Value::list(record.text(*id)?),
            Self::Parts(cells) => Value::list(all(&mut cells.iter())?),
            Self::Varying(cells) => {
                let is_used = |cell: &&Self| cell.fields().iter().any(|&id| record.field(id).is_some());
                Value::list(all(&mut cells.iter().take_while(is_used))?)
            }
        })
    }

    /// Each elementary cell with its part of `value`.
    pub fn each<'v>(
        &self,
        format: &Format,
        value: &'v Value,
        visit: &mut impl FnMut(&Self, usize, &'v Value) -> Fit<()>,
    ) -> Fit<()> {
        match self {
            Self::Number(id) | Self::Letter(id) | Self::Text(id) => visit(self, *id, value),
            Self::Parts(cells) | Self::Varying(cells) if value.parts().len() > cells.len() => {
                let name = &format.fields()[self.fields()[0]].base;
                Err(format!("the table of {name} cannot hold {} items", value.parts().len()))
            }
            Self::Parts(cells) | Self::Varying(cells) => {
                cells.iter().zip(value.parts()).try_for_each(|(cell, part)| cell.each(format, part, visit))
            }
        }
    }

    pub fn write(&self, format: &Format, value: &Value, record: &mut [u8]) -> Fit<()> {
        if format.plain_slots().is_some() {
            return self.each(format, value, &mut |cell, id, value| cell.store(format, id, value, record));
        }
        // Counts and the record's type come first, since they decide which fields are in use.
        self.each(format, value, &mut |cell, id, value| {
            if format.shapes(id) { cell.store(format, id, value, record) } else { Ok(()) }
        })?;
        self.each(format, value, &mut |cell, id, value| match format.get(record, id) {
            _ if format.shapes(id) => Ok(()),
            None if is_blank(value) => Ok(()),
            None => Err(format!(
                "{} is given a value, but the record's count or type leaves it out",
                format.fields()[id].name
            )),
            Some(_) => cell.store(format, id, value, record),
        })
    }

    fn store(&self, format: &Format, id: usize, value: &Value, record: &mut [u8]) -> Fit<()> {
        let field = &format.fields()[id];
        let stored = match self {
            Self::Number(_) => value.number().to_i128().and_then(|units| format.set_scaled(record, id, units).ok()),
            _ => {
                let letters = if let Self::Letter(_) = self { std::slice::from_ref(value) } else { value.parts() };
                let byte = |letter: &Value| {
                    let letter = letter.number().to_u8()?;
                    translation(format, id).map_or(Some(letter), |encoding| encoding.byte(letter.into()))
                };
                let bytes =
                    letters.iter().map(byte).collect::<Option<Vec<_>>>().filter(|bytes| bytes.len() <= field.length);
                bytes.and_then(|mut bytes| {
                    bytes.resize(field.length, format.encoding().space());
                    format.set(record, id, &yang_records::Value::Invalid(bytes)).ok()
                })
            }
        };
        stored.ok_or_else(|| format!("{} PIC {} cannot hold {}", field.name, field.picture, self.written(field, value)))
    }

    /// The value of an elementary cell, as a corpus would give it.
    pub fn written(&self, field: &Field, value: &Value) -> String {
        let letter = |value: &Value| {
            value.number().to_u32().and_then(char::from_u32).filter(|letter| !letter.is_control()).unwrap_or(' ')
        };
        match self {
            Self::Number(_) => decimal(value.number(), field.picture.scale as u32),
            Self::Letter(_) => letter(value).into(),
            _ => value.parts().iter().map(letter).collect(),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Int(number) => number.is_zero() || *number == b' '.into(),
        _ => value.parts().iter().all(is_blank),
    }
}
