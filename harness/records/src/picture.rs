//! What an elementary item holds and how it is stored: its `PICTURE`, `USAGE` and `SIGN` together.

use std::{fmt, sync::Arc};

use yang_syntax::{Clauses, Declared, Item, SignClause, Usage, picture_runs};

use crate::{
    BinarySize, Compiler, Layout, Number, Result,
    codec::{Mask, Scientific},
    digits::power_of_ten,
    error::refuse,
    limits,
};

/// The type of an elementary item.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// The picture string. It is empty for a usage that takes none.
    pub text: String,
    /// How it is stored.
    pub usage: Usage,
    /// The digits that are stored, so without any `P`.
    pub digits: u32,
    /// Decimal places: negative for `99PP`, and more than `digits` for `VPP99`.
    pub scale: i32,
    /// Whether it can be negative.
    pub signed: bool,
    /// Character positions, without a separate sign.
    pub characters: usize,
    /// Bytes of storage.
    pub length: usize,
    /// Where a zoned sign is.
    pub sign: SignClause,
    /// Whether short text is padded on the left.
    pub justified: bool,
    /// Whether spaces at the end of its text are part of its value, as in a `VARCHAR`.
    pub keeps_spaces: bool,
    /// A zoned or edited number in UTF-16.
    pub(crate) national: bool,
    /// A `PIC N` with no usage, whose meaning a compiler option gives.
    pub(crate) follows_nsymbol: bool,
    pub(crate) scientific: Option<Scientific>,
    /// How an edited number is shown.
    pub mask: Option<Arc<Mask>>,
    /// The usage itself gave the length, as `BINARY-LONG` does.
    sized: bool,
}

impl Picture {
    /// Reads what follows `PIC` in an entry, such as `S9(9)V99 COMP-3`.
    pub fn parse(clause: &str) -> Result<Self> {
        let clause = clause.trim();
        let is_float = ["COMP-1", "COMP-2"].contains(&clause.to_uppercase().as_str());
        let keyword = if is_float { "" } else { "PIC" };
        let layout = Layout::parse(&format!("01 FIELD {keyword} {clause}."))?;
        Ok(layout.fields()[0].picture.clone())
    }

    /// Text of this many bytes.
    pub(crate) fn of_text(length: usize) -> Self {
        Self { text: format!("X({length})"), characters: length, ..Self::unpictured(Usage::Text, length) }
    }

    fn unpictured(usage: Usage, length: usize) -> Self {
        Self {
            text: String::new(),
            usage,
            digits: 0,
            scale: 0,
            signed: usage.is_float(),
            characters: 0,
            length,
            sign: SignClause::default(),
            justified: false,
            keeps_spaces: false,
            national: false,
            follows_nsymbol: false,
            scientific: None,
            mask: None,
            sized: true,
        }
    }

    fn integer(usage: Usage, length: usize, signed: bool) -> Self {
        let largest = u128::MAX >> (128 - 8 * length + usize::from(signed));
        Self { digits: largest.ilog10() + 1, signed, ..Self::unpictured(usage, length) }
    }

    /// The type of an item. A group has none, and nor has an item whose clauses are too few.
    pub fn of(item: &Item) -> Result<Option<Self>> {
        let picture = if item.children.is_empty() { Self::from_clauses(&item.clauses) } else { Ok(None) };
        picture.map_err(|error| error.at(&item.place))
    }

    fn from_clauses(clauses: &Clauses) -> Result<Option<Self>> {
        let (text, usage) = match (&clauses.picture, clauses.usage) {
            (_, Some(Declared::Integer(length, signed))) => {
                return Ok(Some(Self::integer(Usage::Comp5, length, signed)));
            }
            (_, Some(Declared::Stored(usage))) if usage.is_float() => {
                let length = if usage == Usage::Comp1 { 4 } else { 8 };
                return Ok(Some(Self::unpictured(usage, length)));
            }
            (None, _) => return Ok(None),
            (Some(text), Some(Declared::Stored(usage))) => (text, usage),
            (Some(text), None) => (text, Usage::Text),
        };
        let picture = Self::pictured(text, usage, clauses);
        picture.map(Some).map_err(|error| error.at(format_args!("PIC {text}")))
    }

    fn pictured(text: &str, usage: Usage, clauses: &Clauses) -> Result<Self> {
        let runs = picture_runs(text)?;
        let only = |symbols: &str| runs.iter().all(|&(symbol, _)| symbols.contains(symbol));
        let any = |symbols: &str| runs.iter().any(|&(symbol, _)| symbols.contains(symbol));
        let width = runs.iter().filter(|(symbol, _)| !"SVP".contains(*symbol));
        let characters: usize = width.map(|&(_, count)| count).sum();
        let mut picture = Self {
            text: text.to_owned(),
            characters,
            justified: clauses.justified,
            keeps_spaces: false,
            sized: false,
            ..Self::unpictured(usage, 0)
        };
        let computational = !matches!(usage, Usage::Text | Usage::National | Usage::Dbcs);
        if only("X") && matches!(usage, Usage::CompX | Usage::Comp5) && characters <= 8 {
            let text = picture.text;
            return Ok(Self { text, ..Self::integer(usage, characters, false) });
        } else if computational && !only("S9VP") {
            refuse!("a computational usage needs a picture of only S, 9, V and P");
        } else if any("XANG") {
            if !only("XANG9B0/") {
                refuse!("a text picture takes only X, A, N, 9, B, 0 and /");
            }
            let is_bare = any("N") && usage == Usage::Text;
            let is_dbcs = any("G") || usage == Usage::Dbcs || (is_bare && clauses.n_is_dbcs);
            picture.follows_nsymbol = is_bare && !is_dbcs;
            picture.usage = match (is_dbcs, any("N")) {
                (true, _) => Usage::Dbcs,
                (false, true) => Usage::National,
                (false, false) => Usage::Text,
            };
        } else if let Some(form) = Scientific::new(&runs) {
            (picture.usage, picture.scientific, picture.signed) = (Usage::ExternalFloat, Some(form), true);
            (picture.digits, picture.national) = (form.digits() as u32, usage == Usage::National);
        } else if any("E") {
            picture.usage = Usage::Text;
        } else if only("S9VP") && (computational || !clauses.blank_when_zero) {
            picture.read_digits(&runs)?;
            picture.national = usage == Usage::National;
            picture.usage = match usage {
                Usage::Comp6 if picture.signed => Usage::Packed,
                _ if computational => usage,
                _ => Usage::Zoned,
            };
            if let Some(sign) = clauses.sign.filter(|_| !computational) {
                (picture.signed, picture.sign) = (true, sign);
            }
        } else {
            if runs.iter().map(|run| run.1).sum::<usize>() > limits::EDITED_LENGTH {
                refuse!("an edited picture may have at most {} positions", limits::EDITED_LENGTH);
            }
            let mask = match Mask::new(&runs, if clauses.decimal_comma { ',' } else { '.' }, clauses.blank_when_zero) {
                Ok(mask) => mask,
                Err(why) => refuse!("{why}"),
            };
            (picture.digits, picture.scale) = (mask.digits, mask.scale);
            (picture.signed, picture.usage) = (mask.signed, Usage::Edited);
            picture.national = usage == Usage::National;
            picture.mask = Some(Arc::new(mask));
        }
        if picture.is_numeric() && !(1..=limits::DIGITS).contains(&picture.digits) {
            refuse!("a number has from 1 to {} digits", limits::DIGITS);
        }
        if picture.scale.unsigned_abs() > 2 * limits::DIGITS {
            refuse!("P may shift the point by at most {} places", limits::DIGITS);
        }
        picture.resize(BinarySize::Ibm, Compiler::Ibm);
        Ok(picture)
    }

    /// Takes the digits, scale and sign from a picture of `S`, `9`, `V` and `P`.
    fn read_digits(&mut self, runs: &[(char, usize)]) -> Result<()> {
        let shape: String = runs.iter().map(|&(symbol, _)| symbol).collect();
        self.signed = shape.starts_with('S');
        let counts: Vec<i32> = runs[usize::from(self.signed)..].iter().map(|run| run.1 as i32).collect();
        let repeated = runs.iter().any(|&(symbol, count)| "SV".contains(symbol) && count > 1);
        (self.digits, self.scale) = match (shape.trim_start_matches('S'), &counts[..]) {
            _ if repeated => refuse!("S and V may each stand only once"),
            ("9", &[whole]) | ("9V", &[whole, _]) => (whole as u32, 0),
            ("V9", &[_, places]) => (places as u32, places),
            ("9V9", &[whole, _, places]) => ((whole + places) as u32, places),
            ("P9", &[zeros, digits]) | ("VP9", &[_, zeros, digits]) => (digits as u32, zeros + digits),
            ("9P", &[digits, zeros]) | ("9PV", &[digits, zeros, _]) => (digits as u32, -zeros),
            _ => {
                refuse!("write S first, then the digits with at most one V, and P only at one end")
            }
        };
        Ok(())
    }

    /// Sets the length by a compiler's rules.
    pub(crate) fn resize(&mut self, size: BinarySize, compiler: Compiler) {
        if self.sized {
            return;
        }
        let digits = self.digits as usize;
        let fewest = |signed: bool| {
            let largest = power_of_ten(self.digits).unwrap_or(i128::MAX) - 1;
            (largest.ilog2() as usize + 1 + usize::from(signed)).div_ceil(8)
        };
        let small_native = self.usage == Usage::Comp5 && compiler == Compiler::GnuCobol;
        self.length = match self.usage {
            Usage::Packed => digits / 2 + 1,
            Usage::Comp6 => digits.div_ceil(2),
            Usage::CompX => fewest(false),
            Usage::Binary | Usage::Comp5 => match (size, digits) {
                (_, 19..) => fewest(true),
                (BinarySize::Tight, _) => fewest(self.signed),
                (_, 10..) => 8,
                (_, 5..) => 4,
                (_, 3..) => 2,
                (BinarySize::Ibm, _) if !small_native => 2,
                _ => 1,
            },
            usage => {
                let width = if self.national || matches!(usage, Usage::National | Usage::Dbcs) { 2 } else { 1 };
                (self.characters + usize::from(self.sign.separate)) * width
            }
        };
    }

    /// The multiple at which it starts, if it is `SYNCHRONIZED`.
    pub fn boundary(&self, compiler: Compiler) -> usize {
        match (self.usage, self.length) {
            (Usage::Binary | Usage::Comp5, 8) if compiler == Compiler::Ibm => 4,
            (usage, length @ (2 | 4 | 8)) if usage.is_binary() || usage.is_binary_float() => length,
            _ => 1,
        }
    }

    /// Whether it decodes to a number.
    pub fn is_numeric(&self) -> bool {
        !matches!(self.usage, Usage::Text | Usage::National | Usage::Dbcs)
    }

    /// Digit positions before the point, counting any `P`.
    pub fn integer_digits(&self) -> i32 {
        self.digits.cast_signed() - self.scale
    }

    /// The least and the greatest unscaled value that may be stored.
    pub(crate) fn range(&self) -> Option<(i128, i128)> {
        if !self.is_numeric() || self.usage.is_float() {
            return None;
        }
        if matches!(self.usage, Usage::Comp5 | Usage::CompX) && self.length < 16 {
            let greatest = (1 << (8 * self.length - usize::from(self.signed))) - 1;
            return Some((if self.signed { -greatest - 1 } else { 0 }, greatest));
        }
        let greatest = power_of_ten(self.digits)? - 1;
        Some((if self.signed { -greatest } else { 0 }, greatest))
    }

    /// The least number that fits. Text and floats have none.
    pub fn min(&self) -> Option<Number> {
        self.range().map(|(least, _)| Number::new(least, self.scale))
    }

    /// The greatest number that fits. Text and floats have none.
    pub fn max(&self) -> Option<Number> {
        self.range().map(|(_, greatest)| Number::new(greatest, self.scale))
    }
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usage = match self.usage {
            _ if self.national => "NATIONAL",
            Usage::Text | Usage::National | Usage::Zoned | Usage::Edited | Usage::ExternalFloat => "",
            Usage::Dbcs => "DISPLAY-1",
            Usage::Packed => "COMP-3",
            Usage::Comp6 => "COMP-6",
            Usage::Binary => "COMP",
            Usage::Comp5 => "COMP-5",
            Usage::CompX => "COMP-X",
            Usage::Comp1 => "COMP-1",
            Usage::Comp2 => "COMP-2",
        };
        let sign = match (self.sign.leading, self.sign.separate) {
            (false, false) => "",
            (false, true) => "SIGN TRAILING SEPARATE",
            (true, false) => "SIGN LEADING",
            (true, true) => "SIGN LEADING SEPARATE",
        };
        let parts = [&self.text, usage, sign].into_iter().filter(|part| !part.is_empty());
        f.pad(&parts.collect::<Vec<_>>().join(" "))
    }
}
