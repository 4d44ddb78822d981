//! What happens to sorted records with equal keys: `SUM` makes one of them, and otherwise they are noted as ties.

use crate::{
    field::{Decimal, Field, Format, Rules},
    form::Style,
    key::Keys,
    parser::Parser,
    problem::{Parsed, Place, Ran, Stop},
    stream::{RDW, Shape},
    ties::Reordered,
    tokens::Token,
};

pub(crate) struct Sum {
    fields: Vec<Field>,
    pub place: Place,
    /// The sign of a positive zoned total: F under `ZDPRINT`, and else C.
    pub zoned_plus: u8,
}

impl Sum {
    pub fn parse(parser: &mut Parser) -> Parsed<Self> {
        let mut sum = Self { fields: Vec::new(), place: parser.place, zoned_plus: 0xF };
        parser.take_common_format()?;
        if !parser.eat("FIELDS=") {
            return parser.expected("FIELDS=");
        }
        if parser.eat("NONE") {
            return Ok(sum);
        }
        parser.open()?;
        if parser.eat("NONE") {
            return parser.close().map(|()| sum);
        }
        while !parser.eat_token(&Token::Close) {
            let field = parser.field()?.numeric()?;
            match (field.format, field.length) {
                (Format::Zoned | Format::Packed, _) | (Format::Binary | Format::SignedBinary, 2 | 4 | 8) => {}
                _ => return parser.place.refuse("SUM adds ZD, PD, and BI or FI of 2, 4 or 8 bytes; convert it first"),
            }
            if sum.fields.iter().any(|other| other.overlaps(&field)) {
                return parser.place.refuse("two fields of SUM overlap; correct one");
            }
            sum.fields.push(field);
        }
        Ok(sum)
    }

    pub fn check(&self, keys: &Keys, shape: Shape) -> Parsed<()> {
        for field in &self.fields {
            field.fits(shape)?;
            if keys.fields.iter().any(|(key, _)| key.overlaps(field)) || (shape.is_variable() && field.start < RDW) {
                return field.place.refuse("a field of SUM overlaps a key or the descriptor word; correct it");
            }
        }
        Ok(())
    }

    /// Adds a record to `total`, unless a field is short or would overflow. Then neither is changed.
    fn add(&self, total: &mut [u8], record: &[u8], rules: Rules, sums: &mut Vec<i128>) -> Ran<Added> {
        sums.clear();
        for field in &self.fields {
            if field.end() > total.len().min(record.len()) {
                return Ok(Added::Short);
            }
            let sum = addend(field, total, rules)? + addend(field, record, rules)?;
            let fits = match field.format {
                Format::Binary => sum >> (8 * field.length) == 0,
                Format::SignedBinary => matches!(sum >> (8 * field.length - 1), 0 | -1),
                _ => sum.unsigned_abs() < 10_u128.pow(field.digits() as u32),
            };
            if !fits {
                return Ok(Added::Overflow);
            }
            sums.push(sum);
        }
        for (field, &sum) in self.fields.iter().zip(&*sums) {
            let style = match field.format {
                Format::Zoned => Style::Zoned(self.zoned_plus),
                Format::Packed => Style::Packed(0xC),
                Format::Binary => Style::Binary,
                _ => Style::SignedBinary,
            };
            style.store(Decimal::from(sum), &mut total[field.start..field.end()]);
        }
        Ok(Added::Yes)
    }
}

#[derive(PartialEq)]
enum Added {
    Yes,
    Overflow,
    Short,
}

/// `SUM` uses the decimal instructions, to which a sign from 0 to 9 is invalid too.
fn addend(field: &Field, record: &[u8], rules: Rules) -> Ran<i128> {
    let number = field.number(&record[field.start..field.end()], rules)?;
    let last = record[field.end() - 1];
    match field.format {
        Format::Zoned if last >> 4 <= 9 => {}
        Format::Packed if last & 15 <= 9 => {}
        _ => return Ok(number.value()),
    }
    Err(Stop::DataException(format!("{field} has an invalid sign")))
}

/// The sorted entries after `SUM`, one at a time.
pub(crate) struct Summed<'a> {
    sorted: Reordered,
    sum: Option<&'a Sum>,
    rules: Rules,
    key_length: usize,
    count: u64,
    /// Empty at the end.
    current: Vec<u8>,
    /// The last entry that was read, as it was read. Under `SUM` it is the one after the current.
    last: Vec<u8>,
    sums: Vec<i128>,
    /// Two records that differ had equal keys.
    pub has_ties: bool,
    pub has_overflowed: bool,
}

impl<'a> Summed<'a> {
    pub fn new(mut sorted: Reordered, sum: Option<&'a Sum>, key_length: usize, rules: Rules) -> Ran<Self> {
        let last = if sum.is_some() { sorted.next()?.unwrap_or_default().to_vec() } else { Vec::new() };
        let (current, sums) = (Vec::new(), Vec::new());
        Ok(Self {
            sorted,
            sum,
            rules,
            key_length,
            count: 1,
            current,
            last,
            sums,
            has_ties: false,
            has_overflowed: false,
        })
    }

    /// The key and the record, unless all have been read.
    pub fn current(&self) -> Option<(&[u8], &[u8])> {
        self.current.split_at_checked(self.key_length)
    }

    #[inline]
    pub fn advance(&mut self) -> Ran<()> {
        let length = self.key_length;
        let Some(sum) = self.sum else {
            let entry = self.sorted.next()?.unwrap_or_default();
            self.has_ties =
                self.has_ties || (entry.get(..length) == self.current.get(..length) && entry != self.current);
            entry.clone_into(&mut self.current);
            return Ok(());
        };
        self.current.clone_from(&self.last);
        while let Some(record) = self.last.get(length..) {
            if let Some(field) = sum.fields.iter().find(|field| field.end() > record.len() && !self.rules.allows_short)
            {
                return Err(field.too_short().at("the sorted records", self.count));
            }
            let entry = self.sorted.next()?.unwrap_or_default();
            self.count += 1;
            let is_tied = entry.get(..length) == self.last.get(..length);
            self.has_ties |= is_tied && entry != self.last;
            entry.clone_into(&mut self.last);
            if !is_tied {
                break;
            }
            let added = sum.add(&mut self.current[length..], &entry[length..], self.rules, &mut self.sums);
            let added = added.map_err(|stop| stop.at("the sorted records, or the one before", self.count))?;
            self.has_overflowed |= added == Added::Overflow;
            if added != Added::Yes {
                break;
            }
        }
        Ok(())
    }
}
