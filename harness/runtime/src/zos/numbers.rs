//! Reading numbers, working out formulas, and storing and comparing the results.

use std::cmp::Ordering;

use yang_number::{Number, Rounding, hex_float};
use yang_zos::{
    Evaluation, Fault, Flaw, Formula, Item, Kind, Manner, Operands, Places, Rule, Term, Trunc, Type, Value,
};

use super::{BINARY_DIVIDE, DATA_EXCEPTION, DECIMAL_DIVIDE, Done, End, FLOAT_DIVIDE, Run, UNHANDLED, results};
use crate::{
    libcob::{self, global},
    probe,
};

/// The most bytes of a number. Of longer text, only so many of the last are taken for one.
const LONGEST: usize = 32;
/// An exact result is rounded here, so that `1 / 3 * 300` is 100. No field has so many places beside other digits.
const EXACT_PLACES: i32 = 28;

/// What a formula gave.
pub struct Outcome {
    value: Number,
    is_float: bool,
    /// Whether `ON SIZE ERROR` would take it for no value at all.
    is_undefined: bool,
    /// What it gives with one more place in each quotient, where that may be what z/OS does.
    with_another_place: Option<Number>,
    /// What it gives if binary operands count by their pictures and not their bytes, where something was cut.
    by_pictures: Option<Number>,
    /// What it gives with nothing cut, where something was.
    exact: Option<Number>,
}

impl Outcome {
    pub fn of(value: Number, is_float: bool) -> Self {
        Self { value, is_float, is_undefined: false, with_another_place: None, by_pictures: None, exact: None }
    }
}

/// The abend of the instruction that divides. The compiler keeps to binary ones where all items are binary.
fn divide_exception(formula: &Formula) -> (End<'static>, &'static str) {
    let has_item = |is_binary: bool| {
        let is_such = |item: &Item| matches!(item.of.kind, Kind::Binary { .. }) == is_binary;
        formula.term.any(&|term| matches!(term, Term::Item { item } if is_such(item)))
    };
    match formula.float {
        Some(_) => (FLOAT_DIVIDE, "S0CF"),
        None if has_item(true) && !has_item(false) => (BINARY_DIVIDE, "S0C9"),
        None => (DECIMAL_DIVIDE, "S0CB"),
    }
}

impl Operands for Run<'_> {
    fn value(&mut self, term: &Term) -> Value {
        let whole =
            |number: usize, integer| Value { number: (number as i64).into(), places: Places { integer, decimal: 0 } };
        match *term {
            Term::Item { ref item } => {
                let number = self.operand(item).unwrap_or_else(|end| {
                    self.ending.get_or_insert(end);
                    Number::from(1)
                });
                let digits = if self.counts_by_pictures { item.of.digits } else { item.of.width() };
                let integer = (digits.cast_signed() - item.of.scale).max(0);
                let decimal = if self.is_uncut(item) { number.scale().cast_signed() } else { item.of.scale.max(0) };
                Value { number, places: Places { integer, decimal } }
            }
            Term::Kept { slot, .. } => self.state.kept[slot].clone(),
            Term::Length { argument } => whole(self.arguments[argument].size.get(), 9),
            Term::Address { argument } => whole(self.pointer_to(self.arguments[argument].data.addr()) as usize, 10),
            Term::Ordinal { argument } => {
                let byte = usize::from(self.arguments[argument].bytes().first().copied().unwrap_or_default());
                let (position, in_ascii) = (usize::from(self.collation()[byte]) + 1, byte + 1);
                let is_other = self.chooses_other(Rule::Bytes, || (position.to_string(), in_ascii.to_string()));
                whole(if is_other { in_ascii } else { position }, 3)
            }
            Term::Date { ref term } => {
                let value = self.value(term);
                if value.number.is_zero()
                    && !self.chooses_other(Rule::BadArgument, || ("abend U4038".into(), "0".into()))
                {
                    self.ending.get_or_insert(UNHANDLED);
                }
                value
            }
            _ => unreachable!("an evaluation works out all other terms"),
        }
    }

    fn either(&mut self, rule: Rule, usual: Number, other: Number) -> Number {
        let shown = |number: &Number| {
            number.round(20 - number.integer_digits().cast_signed(), Rounding::HalfUp).normalized().to_string()
        };
        if self.chooses_other(rule, || (shown(&usual), shown(&other))) { other } else { usual }
    }
}

impl Run<'_> {
    /// By each byte in memory, its position in the running program's order of characters.
    pub(super) fn collation(&self) -> &'static [u8; 256] {
        global(|global| global.module?.collation.get()).unwrap_or(&self.page.to_zos)
    }

    /// Gives `task` the bytes that z/OS has for a number.
    pub(super) fn with_stored<R>(&self, item: &Item, task: impl FnOnce(&[u8]) -> R) -> R {
        let (bytes, mut stored) = (self.bytes(item), [0; LONGEST]);
        let bytes = &bytes[bytes.len().saturating_sub(LONGEST)..];
        let stored = &mut stored[..bytes.len()];
        stored.iter_mut().zip(bytes).for_each(|(stored, &byte)| *stored = self.page.to_zos[usize::from(byte)]);
        task(stored)
    }

    /// Whether an item may be the result of a function whose argument was exact, and so have more places than its type.
    fn is_uncut(&self, item: &Item) -> bool {
        self.state.has_exact_argument && item.of.kind == Kind::Libcob && item.of.length == 0
    }

    /// What an item holds, and what is wrong with it.
    pub(super) fn read(&self, item: &Item) -> (Number, Option<Flaw>) {
        match item.of.kind {
            kind if kind == Kind::LibcobFloat || self.is_uncut(item) => {
                (probe::value_of(self.arguments[item.argument]), None)
            }
            Kind::Libcob => (probe::value_of(self.arguments[item.argument]).truncate(item.of.scale), None),
            _ => self.with_stored(item, |bytes| item.of.read(bytes)),
        }
    }

    pub(super) fn in_hex(&self, item: &Item) -> String {
        self.with_stored(item, |bytes| bytes.iter().map(|byte| format!("{byte:02X}")).collect())
    }

    /// Abends on an item that holds no number, unless the run is to go on as GnuCOBOL does.
    pub(super) fn data_exception(&mut self, item: &Item) -> Done {
        let bytes = self.in_hex(item);
        if self.chooses_other(Rule::DataException, || (format!("abend S0C7 on X'{bytes}'"), "no abend".into())) {
            return Ok(());
        }
        probe::lose(item.site, probe::Kind::InvalidDigits, || (bytes, String::new()));
        Err(DATA_EXCEPTION)
    }

    fn operand(&mut self, item: &Item) -> Done<Number> {
        let (number, flaw) = self.read(item);
        let rule = match flaw {
            Some(Flaw::OtherSign) if self.compares && self.options.prefers_signs => Rule::OtherSign,
            None | Some(Flaw::OtherSign) => return Ok(number),
            Some(Flaw::Invalid) if item.of.kind == Kind::Packed || !self.compares => {
                return self.data_exception(item).map(|()| number);
            }
            Some(_) => Rule::ZonedData,
        };
        // The compiler may compare the bytes as they stand, and then they equal no valid number.
        let (bytes, other) = (self.in_hex(item), if self.compares { "compared as bytes" } else { "abend S0C7" });
        match self.chooses_other(rule, || (format!("{number} for X'{bytes}'"), other.into())) {
            false => Ok(number),
            true if self.compares => Ok(-number.abs() - Number::new(5, item.of.scale + 1)),
            true => Err(DATA_EXCEPTION),
        }
    }

    fn manner(&self, formula: &Formula) -> Manner {
        let fixed = Manner::Fixed { places: formula.places, most: self.options.most_digits() };
        formula.float.map_or(fixed, Manner::Float)
    }

    /// Works out a formula, or finds a size error. The last operation's cut counts unless a store follows.
    fn outcome(&mut self, formula: &Formula, is_stored: bool) -> Done<Result<(Outcome, Places), Fault>> {
        let manner = self.manner(formula);
        let mut evaluation = Evaluation::new(self, manner);
        let value = evaluation.of(&formula.term);
        let has_cut = formula.float.is_none() && (evaluation.has_cut_early || (evaluation.has_cut_last && !is_stored));
        let is_undefined = evaluation.has_undefined_power;
        self.ending.take().map_or(Ok(()), Err)?;
        Ok(value.map(|Value { number, places }| {
            let mut outcome = Outcome { is_undefined, ..Outcome::of(number, formula.float.is_some()) };
            if has_cut {
                let mut other = |manner| Evaluation::new(self, manner).of(&formula.term).ok().map(|value| value.number);
                let Manner::Fixed { places, most } = manner else { unreachable!("it is not floating") };
                outcome.exact = other(Manner::Exact);
                outcome.with_another_place =
                    formula.may_have_another_place.then(|| other(Manner::Fixed { places: places + 1, most })).flatten();
                if formula.term.any(&|term| matches!(term, Term::Item { item } if item.of.width() != item.of.digits)) {
                    self.counts_by_pictures = true;
                    outcome.by_pictures = Evaluation::new(self, manner).of(&formula.term).ok().map(|it| it.number);
                    self.counts_by_pictures = false;
                }
                // GnuCOBOL, like many decimal libraries, cuts a long quotient and makes that 99.99.
                let reading = &self.state.reading;
                if !reading.tells_differences && reading.only.as_ref().is_none_or(|(_, recipes)| !recipes.is_empty()) {
                    outcome.exact = outcome.exact.map(|exact| exact.round(EXACT_PLACES, Rounding::HalfUp).normalized());
                }
            }
            (outcome, places)
        }))
    }

    /// Ends the program on a size error that nothing guards, unless the run is to go on as GnuCOBOL does.
    fn fail(&mut self, formula: &Formula, fault: Fault) -> Done {
        let (end, name, cause) = match fault {
            Fault::Overflow => return Err(UNHANDLED),
            Fault::PowerOfZero(exponent) => (UNHANDLED, "U4038", format!("0 ** {exponent}")),
            Fault::DivisionByZero(dividend) => {
                let (end, name) = divide_exception(formula);
                (end, name, format!("{dividend} / 0"))
            }
        };
        if self.chooses_other(Rule::DivideException, || (format!("abend {name} on {cause}"), "no abend".into())) {
            return Ok(());
        }
        probe::lose(self.site, probe::Kind::DivisionByZero, || (cause, String::new()));
        Err(end)
    }

    fn unguarded(&mut self, formula: &Formula, is_stored: bool) -> Done<(Outcome, Places)> {
        let nothing = || (Outcome::of(Number::default(), false), Places::default());
        self.outcome(formula, is_stored)?.or_else(|fault| self.fail(formula, fault).map(|()| nothing()))
    }

    pub(super) fn value_of(&mut self, formula: &Formula) -> Done<Value> {
        self.unguarded(formula, true).map(|(outcome, places)| Value { number: outcome.value, places })
    }

    /// The value of a formula that is a subscript or a count.
    pub(super) fn number_of(&mut self, formula: &Formula) -> Done<Number> {
        self.cut_or_exact(formula, Rule::Intermediate)
    }

    pub(super) fn argument(&mut self, formula: &Formula) -> Done<Number> {
        self.cut_or_exact(formula, Rule::ArgumentPlaces)
    }

    /// Most such values lose a tail that nothing needs, so this is never a loss.
    fn cut_or_exact(&mut self, formula: &Formula, rule: Rule) -> Done<Number> {
        let (Outcome { value, exact, .. }, _) = self.unguarded(formula, false)?;
        let exact = exact.filter(|exact| self.chooses_other(rule, || (value.to_string(), exact.to_string())));
        self.state.has_exact_argument |= exact.is_some() && rule == Rule::ArgumentPlaces;
        Ok(exact.unwrap_or(value))
    }

    pub(super) fn compute(&mut self, formula: &Formula, is_guarded: bool) -> Done {
        self.state.outcome = match self.outcome(formula, true)? {
            Ok((outcome, _)) => (!is_guarded || !outcome.is_undefined).then_some(outcome),
            Err(_) if is_guarded => None,
            Err(fault) => self.fail(formula, fault).map(|()| None)?,
        };
        self.state.has_failed |= is_guarded && self.state.outcome.is_none();
        Ok(())
    }

    pub(super) fn store(&mut self, target: &Item, is_rounded: bool, is_guarded: bool) -> Done {
        let Some(outcome) = self.state.outcome.take() else { return Ok(()) };
        let stored = self.store_outcome(&outcome, target, is_rounded, is_guarded);
        self.state.outcome = Some(outcome);
        stored
    }

    pub(super) fn store_outcome(
        &mut self,
        outcome: &Outcome,
        target: &Item,
        is_rounded: bool,
        is_guarded: bool,
    ) -> Done {
        if target.of.kind == Kind::Float {
            let float = Evaluation::new(self, Manner::Float(target.of.length))
                .of(&Term::Constant { value: outcome.value.clone() });
            let bytes = hex_float::write(&float.or(Err(UNHANDLED))?.number, target.of.length, Rounding::Down);
            let mut bytes = bytes.unwrap_or_else(|| vec![0; target.of.length]);
            self.page.bring_in(&mut bytes);
            self.put(target, &bytes);
            return Ok(());
        }
        let how = if is_rounded || outcome.is_float { Rounding::HalfUp } else { Rounding::Down };
        let fitted = |number: &Number| number.round(target.of.scale, how);
        let mut value = fitted(&outcome.value);
        let others = [
            (Rule::FloatRounding, (outcome.is_float && !is_rounded).then(|| outcome.value.truncate(target.of.scale))),
            (Rule::RoundedPlace, outcome.with_another_place.as_ref().map(fitted)),
            (Rule::WideResult, outcome.by_pictures.as_ref().map(fitted)),
            (Rule::Intermediate, outcome.exact.as_ref().map(fitted)),
        ];
        for (rule, other) in others {
            let Some(other) = other.filter(|other| *other != value) else { continue };
            if self.chooses_other(rule, || (value.to_string(), other.to_string())) {
                value = other.clone();
            }
            if rule == Rule::Intermediate {
                probe::lose(target.site, probe::Kind::CutQuotient, || (other.to_string(), value.to_string()));
            }
        }
        self.put_number(target, &value, &outcome.value, is_guarded);
        Ok(())
    }

    /// Stores a value that has the target's places. `exact` is what it was before it was given those.
    pub(super) fn put_number(&mut self, target: &Item, value: &Number, exact: &Number, is_guarded: bool) {
        let of = self.holder(target.of, value, is_guarded);
        let units = of.kept(value);
        let is_whole = value.to_scaled(of.scale) == Some(units);
        // A sign that is lost is no size error.
        if is_guarded && !is_whole && (of.is_signed || value.to_scaled(of.scale) != Some(-units)) {
            self.state.has_failed = true;
            return;
        }
        let units = probe::stores(target.site, exact, units, &of, !is_whole && !is_guarded);
        if of.kind == Kind::Libcob {
            // SAFETY: both are fields that are alive.
            unsafe {
                libcob::cob_move(&*results::number(&Number::new(units, of.scale)), self.arguments[target.argument]);
            }
            return self.edit(target, units);
        }
        let mut bytes = [0; LONGEST];
        let bytes = &mut bytes[..of.length];
        of.write(units, bytes);
        if matches!(of.kind, Kind::Zoned { is_apart: false, .. })
            && of.is_signed
            && units >= 0
            && self.weighs(Rule::Signs)
        {
            let sign = &mut bytes[of.sign_place(of.length).0];
            if self.chooses_other(Rule::Signs, || (format!("{value} with the sign C"), format!("{value} with no sign")))
            {
                *sign |= 0xF0;
            }
        }
        self.page.bring_in(bytes);
        self.put(target, bytes);
    }

    /// The type that decides what a target keeps of a value. For a binary one, that is its picture or its bytes.
    fn holder(&mut self, of: Type, value: &Number, is_guarded: bool) -> Type {
        let Kind::Binary { fills_bytes } = of.kind else { return of };
        let other = Type { kind: Kind::Binary { fills_bytes: !fills_bytes }, ..of };
        let rule = match (fills_bytes, is_guarded) {
            (true, true) => Rule::BeyondPicture,
            (false, false) if self.options.trunc == Trunc::Opt => Rule::BeyondPicture,
            (true, false) if self.options.trunc == Trunc::Bin && self.weighs(Rule::Truncation) => Rule::Truncation,
            _ => return of,
        };
        // A size error goes by the picture, whatever the item can hold.
        let [usual, other] = if is_guarded { [other, of] } else { [of, other] };
        let kept = [usual, other].map(|it| it.kept(value));
        let shown = |units| match is_guarded && units != kept[1] {
            true => "a size error".into(),
            false => Number::new(units, of.scale).to_string(),
        };
        if kept[0] != kept[1] && self.chooses_other(rule, || (shown(kept[0]), shown(kept[1]))) { other } else { usual }
    }

    pub(super) fn compare(&mut self, left: &Formula, right: &Formula) -> Done<Ordering> {
        // An operand of arithmetic is read as a number, whatever is then done with the result.
        let mut side = |formula: &Formula| {
            self.compares = matches!(formula.term, Term::Item { .. });
            self.unguarded(formula, false).map(|(outcome, _)| outcome)
        };
        let (left, right) = (side(left)?, side(right)?);
        probe::compares(self.site, true, || (left.value.to_string(), right.value.to_string()));
        let order = left.value.cmp(&right.value);
        let exact = |side: &'_ Outcome| side.exact.as_ref().unwrap_or(&side.value).clone();
        let Some(cut) = [&left, &right].into_iter().find(|side| side.exact.is_some()) else { return Ok(order) };
        let exact_order = exact(&left).cmp(&exact(&right));
        if exact_order == order {
            return Ok(order);
        }
        let [carried, whole] =
            [cut.value.clone(), exact(cut).truncate(cut.value.scale().cast_signed() + 9).normalized()]
                .map(|it| it.to_string());
        probe::lose(self.site, probe::Kind::CutQuotient, || (whole.clone(), carried.clone()));
        Ok(if self.chooses_other(Rule::Intermediate, || (carried, whole)) { exact_order } else { order })
    }

    pub(super) fn is_numeric(&self, item: &Item) -> bool {
        self.with_stored(item, |bytes| item.of.is_numeric(bytes, self.options.prefers_signs))
    }

    pub(super) fn whole(&mut self, formula: &Formula) -> Done<i64> {
        let number = self.number_of(formula)?.truncate(0).to_scaled(0);
        Ok(number.and_then(|number| i32::try_from(number).ok()).unwrap_or(i32::MAX).into())
    }

    pub(super) fn character(&mut self, formula: &Formula) -> Done<u8> {
        let position = self.whole(formula)?;
        let byte = self.collation().iter().position(|&it| i64::from(it) + 1 == position).ok_or(UNHANDLED)?;
        let (byte, in_ascii) = (byte as u8, (position - 1) as u8);
        let shown = |byte: u8| format!("{:?}", char::from(byte).to_string());
        Ok(if self.chooses_other(Rule::Bytes, || (shown(byte), shown(in_ascii))) { in_ascii } else { byte })
    }

    pub(super) fn within(&mut self, formula: &Formula, length: Option<&Formula>, most: usize) -> Done<i64> {
        let (start, count) = (self.whole(formula)?, length.map(|length| self.whole(length)).transpose()?);
        let least = i64::from(!self.options.allows_zero_length);
        let is_within =
            start >= 1 && count.is_none_or(|count| count >= least) && start - 1 + count.unwrap_or(1) <= most as i64;
        if is_within || self.chooses_other(Rule::Range, || (format!("abend U4038 on {start}"), "no abend".into())) {
            return Ok(start);
        }
        let (kind, shown) = match count {
            None => (probe::Kind::SubscriptOutOfRange, start.to_string()),
            Some(count) => (probe::Kind::ReferenceOutOfRange, format!("{start}:{count}")),
        };
        probe::lose(self.site, kind, || (shown, format!("1 to {most}")));
        Err(UNHANDLED)
    }
}
