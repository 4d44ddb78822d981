//! The types of the subset. A shared reference is the value that it points at: nothing in the
//! subset can change behind one.

use std::sync::Arc;

use num_bigint::BigInt;

/// A machine integer, or `char`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntTy {
    pub name: &'static str,
    pub bits: u32,
}

impl IntTy {
    pub const U8: Self = Self::new("u8", 8);
    pub const U32: Self = Self::new("u32", 32);
    pub const I32: Self = Self::new("i32", 32);
    pub const I128: Self = Self::new("i128", 128);
    pub const USIZE: Self = Self::new("usize", usize::BITS);
    pub const ISIZE: Self = Self::new("isize", usize::BITS);
    pub const CHAR: Self = Self::new("char", 21);
    const ALL: [Self; 13] = [
        Self::U8,
        Self::new("u16", 16),
        Self::U32,
        Self::new("u64", 64),
        Self::new("u128", 128),
        Self::USIZE,
        Self::new("i8", 8),
        Self::new("i16", 16),
        Self::I32,
        Self::new("i64", 64),
        Self::I128,
        Self::ISIZE,
        Self::CHAR,
    ];

    const fn new(name: &'static str, bits: u32) -> Self {
        Self { name, bits }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|int| int.name == name)
    }

    pub fn is_signed(self) -> bool {
        self.name.starts_with('i')
    }

    pub fn unsigned(self) -> Self {
        Self::named(&format!("u{}", &self.name[1..])).unwrap_or(self)
    }

    pub fn signed(self) -> Self {
        Self::named(&format!("i{}", &self.name[1..])).unwrap_or(self)
    }

    pub fn bounds(self) -> Bounds {
        let spare = 128 - self.bits;
        let (low, high) = match self {
            Self::CHAR => (0.into(), u32::from(char::MAX).into()),
            _ if self.is_signed() => ((i128::MIN >> spare).into(), (i128::MAX >> spare).into()),
            _ => (0.into(), (u128::MAX >> spare).into()),
        };
        Bounds { low, high }
    }
}

/// The least and the greatest value of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub low: BigInt,
    pub high: BigInt,
}

impl Bounds {
    pub fn new(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    pub fn contains(&self, value: &BigInt) -> bool {
        self.low <= *value && *value <= self.high
    }
}

/// The picture of a `yang_twin::Decimal`, whose value is held as a count of its last digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Picture {
    pub whole: u32,
    pub scale: u32,
    pub signed: bool,
}

impl Picture {
    pub fn unit(self) -> BigInt {
        BigInt::from(10).pow(self.scale)
    }
}

/// What fixes the length of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Array(usize),
    Slice,
    Vec,
    /// A `str`, seen as its bytes.
    Text,
    /// A `yang_twin::Table`, seen as its pairs of a key and a record. The keys rise.
    Table,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Bool,
    Int(IntTy),
    /// An unbounded integer: the result of arithmetic in a contract.
    Math,
    Decimal(Picture),
    /// A `yang_twin::Exact`: a numerator and a positive denominator.
    Exact,
    Tuple(Arc<[Ty]>),
    Seq(Length, Arc<Ty>),
    Option(Arc<Ty>),
    Result(Arc<Ty>, Arc<Ty>),
    /// A struct or an enum, by its place among the program's.
    Named(usize),
    /// Not inferred yet. None is left in a finished program.
    Unknown(usize),
}

impl Ty {
    pub const USIZE: Self = Self::Int(IntTy::USIZE);
    /// The type of something that was refused, while the rest of the file is read.
    pub const REFUSED: Self = Self::Unknown(0);

    pub fn unit() -> Self {
        Self::Tuple(Arc::new([]))
    }

    pub fn text() -> Self {
        Self::Seq(Length::Text, Arc::new(Self::Int(IntTy::U8)))
    }

    pub fn table(key: Self, record: Self) -> Self {
        Self::Seq(Length::Table, Arc::new(Self::Tuple([key, record].into())))
    }

    /// The types of a table's keys and of its records.
    pub fn as_table(&self) -> Option<(&Self, &Self)> {
        let Self::Seq(Length::Table, entry) = self else { return None };
        let Self::Tuple(parts) = &**entry else { return None };
        Some((&parts[0], &parts[1]))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Math)
    }

    /// Whether this type, or one written inside it, is `wanted`.
    pub fn holds(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self)
            || match self {
                Self::Tuple(parts) => parts.iter().any(|part| part.holds(wanted)),
                Self::Seq(_, part) | Self::Option(part) => part.holds(wanted),
                Self::Result(ok, error) => ok.holds(wanted) || error.holds(wanted),
                _ => false,
            }
    }

    pub fn holds_exact(&self) -> bool {
        self.holds(&|part| *part == Self::Exact)
    }

    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Int(int) => Some(int.bounds()),
            Self::Decimal(picture) => {
                let high = 10_i128.pow(picture.whole + picture.scale) - 1;
                Some(Bounds::new(if picture.signed { -high } else { 0 }, high))
            }
            _ => None,
        }
    }

    /// Whether every value of this type is also one of `other`.
    pub fn is_within(&self, other: &Self) -> bool {
        let bounds = self.bounds().zip(other.bounds());
        bounds.is_some_and(|(own, other)| other.contains(&own.low) && other.contains(&own.high))
    }
}

/// A struct or an enum. A struct has one variant, of its own name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub name: String,
    pub is_enum: bool,
    pub is_copy: bool,
    /// Whether the standard library or `yang-twin` declares it.
    pub is_built_in: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub name: String,
    pub discriminant: BigInt,
    pub style: Style,
    /// Fields without names are called `0`, `1` and so on.
    pub fields: Vec<(String, Ty)>,
}

/// How a struct or a variant is declared, which decides the namespaces that its name is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Unit,
    Tuple,
    /// Its name is a type's, and no value's.
    Braced,
}

/// How the values of a type are put together.
pub(crate) enum Form {
    Bool,
    Number(Option<Bounds>),
    Record(Vec<Ty>),
    Choice(Vec<Vec<Ty>>),
    Seq(Length, Ty),
}

/// The structs and enums of a program.
#[derive(Debug, Default)]
pub(crate) struct Types(pub Vec<Declared>);

impl Types {
    pub fn form(&self, ty: &Ty) -> Form {
        let types = |variant: &Variant| variant.fields.iter().map(|(_, ty)| ty.clone()).collect();
        match ty {
            Ty::Bool => Form::Bool,
            Ty::Int(_) | Ty::Math | Ty::Decimal(_) | Ty::Unknown(_) => Form::Number(ty.bounds()),
            Ty::Exact => Form::Record(vec![Ty::Int(IntTy::I128); 2]),
            Ty::Tuple(parts) => Form::Record(parts.to_vec()),
            Ty::Seq(length, item) => Form::Seq(*length, Ty::clone(item)),
            Ty::Option(some) => Form::Choice(vec![vec![], vec![Ty::clone(some)]]),
            Ty::Result(ok, error) => Form::Choice(vec![vec![Ty::clone(ok)], vec![Ty::clone(error)]]),
            Ty::Named(id) if self.0[*id].is_enum => Form::Choice(self.0[*id].variants.iter().map(types).collect()),
            Ty::Named(id) => Form::Record(types(&self.0[*id].variants[0])),
        }
    }

    /// The fields of a struct, or `None` for any other type.
    pub fn fields(&self, ty: &Ty) -> Option<&[(String, Ty)]> {
        match ty {
            Ty::Named(id) if !self.0[*id].is_enum => Some(&self.0[*id].variants[0].fields),
            _ => None,
        }
    }

    /// The variants of an enum none of which has a field, or `None` for any other type.
    pub fn codes(&self, ty: &Ty) -> Option<&[Variant]> {
        let Ty::Named(id) = ty else { return None };
        let Declared { is_enum, variants, .. } = &self.0[*id];
        (*is_enum && variants.iter().all(|variant| variant.fields.is_empty())).then_some(variants)
    }

    /// What a derived order goes by, among the variants of an enum, an `Option` or a `Result`.
    pub fn discriminant(&self, ty: &Ty, tag: usize) -> BigInt {
        match ty {
            Ty::Named(id) => self.0[*id].variants[tag].discriminant.clone(),
            _ => tag.into(),
        }
    }

    /// Whether a value of this type is still there after it has been passed on.
    pub fn is_copy(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Named(id) => self.0[*id].is_copy,
            Ty::Seq(Length::Vec | Length::Table, _) => false,
            Ty::Seq(Length::Array(_), item) | Ty::Option(item) => self.is_copy(item),
            Ty::Result(ok, error) => self.is_copy(ok) && self.is_copy(error),
            Ty::Tuple(parts) => parts.iter().all(|part| self.is_copy(part)),
            _ => true,
        }
    }

    /// Whether a value of this type surely takes memory, which bounds the length of a slice of them.
    pub fn takes_memory(&self, ty: &Ty) -> bool {
        match self.form(ty) {
            Form::Record(parts) => parts.iter().any(|part| self.takes_memory(part)),
            Form::Choice(variants) => variants.len() > 1 || variants[0].iter().any(|part| self.takes_memory(part)),
            Form::Seq(Length::Array(length), item) => length > 0 && self.takes_memory(&item),
            _ => true,
        }
    }

    pub fn name(&self, ty: &Ty) -> String {
        match ty {
            Ty::Bool => "bool".into(),
            Ty::Int(int) => int.name.into(),
            Ty::Math => "integer".into(),
            Ty::Unknown(_) => "_".into(),
            Ty::Exact => "Exact".into(),
            Ty::Decimal(Picture { whole, scale, signed }) => {
                format!("{}<{whole}, {scale}>", if *signed { "Signed" } else { "Unsigned" })
            }
            Ty::Tuple(parts) => {
                let names: Vec<_> = parts.iter().map(|part| self.name(part)).collect();
                format!("({})", names.join(", "))
            }
            Ty::Seq(Length::Array(length), item) => format!("[{}; {length}]", self.name(item)),
            Ty::Seq(Length::Slice, item) => format!("[{}]", self.name(item)),
            Ty::Seq(Length::Vec, item) => format!("Vec<{}>", self.name(item)),
            Ty::Seq(Length::Text, _) => "str".into(),
            Ty::Seq(Length::Table, entry) => {
                let pair = self.name(entry);
                format!("Table<{}>", &pair[1..pair.len() - 1])
            }
            Ty::Option(some) => format!("Option<{}>", self.name(some)),
            Ty::Result(ok, error) => format!("Result<{}, {}>", self.name(ok), self.name(error)),
            Ty::Named(id) => self.0[*id].name.clone(),
        }
    }
}
