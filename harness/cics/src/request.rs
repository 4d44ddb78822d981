//! One command with its arguments, and what can come of it.
//!
//! A translated command passes a text such as `27 FILE= INTO= LENGTH=80 UPDATE`: its number, and its options. Each that
//! ends in `=` has the next argument of the call, and one with a number has that.

use std::cell::Cell;

use yang_zos::Page;

use crate::{
    commands::{ALL, Command, WITHIN},
    conditions::Condition,
};

/// Storage of a program's. Two arguments may overlap.
pub type Area<'a> = &'a [Cell<u8>];

/// Why a case goes no further.
#[derive(Debug)]
pub enum Stop {
    /// A task has abended with this code.
    Abend(String),
    /// A program has gone wrong in a way that CICS would not notice.
    Crash(String),
    /// What CICS would do here is not known, for this reason.
    Unknown(String),
    /// No user could type this turn.
    Untypable(String),
    /// The spec lacks this.
    Lacking(String),
    /// A program waits for a turn, and the case has no more.
    Over,
}

/// Why a command did not end normally.
pub(crate) enum Failure {
    /// It raised a condition, with this `RESP2`.
    Raised(Condition, i64),
    /// It abends its task with this code.
    Abend(String),
    Stop(Stop),
}

pub(crate) type Done<T = ()> = Result<T, Failure>;

pub(crate) fn raise<T>(condition: Condition, resp2: i64) -> Done<T> {
    Err(Failure::Raised(condition, resp2))
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// A length of a halfword reaches no further behind a record than this.
const MOST_BEHIND: usize = 32_767;

#[derive(Clone, Copy)]
enum Argument<'a> {
    None,
    Number(i64),
    Area(Area<'a>),
}

pub(crate) struct Request<'a> {
    pub command: &'static Command,
    options: Vec<(&'a str, Argument<'a>)>,
    page: &'a Page,
    /// What is read from behind a record.
    slack: u8,
}

impl<'a> Request<'a> {
    pub fn parse(text: &'a str, areas: &[Area<'a>], page: &'a Page, slack: u8) -> Option<Self> {
        // Each command passes through here, and `str::split` is slow on words so short.
        let mut rest = text;
        let mut words = std::iter::from_fn(|| {
            let (word, after) = rest.split_at(rest.bytes().position(|byte| byte == b' ').unwrap_or(rest.len()));
            rest = after.get(1..).unwrap_or_default();
            (!word.is_empty()).then_some(word)
        });
        let command = ALL.get(words.next()?.parse::<usize>().ok()?)?;
        let (mut options, mut areas) = (Vec::with_capacity(8), areas.iter());
        for word in words {
            options.push(match word.bytes().position(|byte| byte == b'=').map(|at| (&word[..at], &word[at + 1..])) {
                None => (word, Argument::None),
                Some((name, "")) => (name, Argument::Area(areas.next()?)),
                Some((name, number)) => (name, Argument::Number(number.parse().ok()?)),
            });
        }
        Some(Self { command, options, page, slack })
    }

    fn get(&self, name: &str) -> Option<Argument<'a>> {
        self.options.iter().find(|(own, _)| *own == name).map(|(_, argument)| *argument)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.options.iter().map(|(name, _)| *name)
    }

    /// The storage that an option names. With none, that is empty.
    pub fn area(&self, name: &str) -> Area<'a> {
        if let Some(Argument::Area(area)) = self.get(name) { area } else { &[] }
    }

    /// The same, with all that follows it in its record.
    pub fn room(&self, name: &str) -> Area<'a> {
        let own = self.area(name);
        match self.options.iter().skip_while(|it| it.0 != name).nth(1) {
            Some(&(WITHIN, Argument::Area(record))) => {
                let offset = own.as_ptr().addr().wrapping_sub(record.as_ptr().addr());
                record.get(offset..).filter(|rest| rest.len() > own.len()).unwrap_or(own)
            }
            _ => own,
        }
    }

    /// So many bytes from the start of an area. What lies behind its record is not known.
    pub fn bytes(&self, area: &str, count: usize) -> Vec<u8> {
        let mut bytes = Vec::from_iter(self.room(area).iter().take(count).map(Cell::get));
        bytes.resize(count, self.slack);
        bytes
    }

    /// The name that an option gives in so many bytes.
    pub fn name(&self, option: &str, length: usize) -> String {
        let letters: String = self.area(option).iter().take(length).map(|byte| char::from(byte.get())).collect();
        letters.trim_end_matches(' ').to_owned()
    }

    /// The file, queue, program or the like that it is about.
    pub fn resource(&self) -> String {
        let own = crate::commands::RESOURCES
            .into_iter()
            .find(|(option, _)| self.has(option) && self.command.name != "ASSIGN");
        own.map(|(option, length)| self.name(option, length)).unwrap_or_default()
    }

    /// An area's bytes as z/OS has them.
    fn stored(&self, area: Area) -> Vec<u8> {
        area.iter().map(|byte| self.page.to_zos[usize::from(byte.get())]).collect()
    }

    /// The binary number that an option gives.
    pub fn number(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            Argument::None => None,
            Argument::Number(number) => Some(number),
            Argument::Area(area) => {
                let bytes = self.stored(&area[..area.len().min(8)]);
                Some(bytes.iter().fold(-i64::from(bytes.first()? >> 7), |number, &byte| number << 8 | i64::from(byte)))
            }
        }
    }

    /// The packed number that an option gives, unless its bytes are none.
    pub fn packed(&self, name: &str) -> Option<i64> {
        let Argument::Area(area) = self.get(name)? else { return self.number(name) };
        let halves = self.stored(&area[..area.len().min(9)]).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let halves: Vec<_> = halves.collect();
        let (&sign, digits) =
            halves.split_last().filter(|(sign, digits)| **sign > 9 && digits.iter().all(|&it| it < 10))?;
        let magnitude = digits.iter().fold(0, |number, &digit| number * 10 + i64::from(digit));
        Some(if [0xB, 0xD].contains(&sign) { -magnitude } else { magnitude })
    }

    /// Gives an option a binary number, if it has storage.
    pub fn set_number(&self, name: &str, number: i64) {
        put_number(self.area(name), number, self.page);
    }

    /// Gives an option a text of so many bytes, if it has storage.
    pub fn set_text(&self, name: &str, text: &str, length: usize) {
        put_text(&self.area(name)[..length.min(self.area(name).len())], text);
    }

    /// How many bytes of an area the command is about: as an option says, or else all. A negative length is none.
    pub fn length(&self, area: &str, length: &str) -> Option<usize> {
        self.number(length).map_or(Some(self.area(area).len()), |length| usize::try_from(length).ok())
    }

    /// The data that it sends.
    pub fn sent(&self, area: &str, length: &str) -> Done<Vec<u8>> {
        match self.length(area, length) {
            None => raise(Condition::LENGERR, 0),
            Some(count) if count > self.room(area).len() + MOST_BEHIND => Err(self.overrun(area, count))?,
            Some(count) => Ok(self.bytes(area, count)),
        }
    }

    /// Gives it data, as much as `most` allows, and tells it the whole length. With more than that it raises `LENGERR`.
    pub fn deliver(&self, data: &[u8], most: Option<usize>, length: &str, resp2: i64) -> Done {
        let count = data.len().min(most.unwrap_or(0));
        put(self.room("INTO").get(..count).ok_or_else(|| self.overrun("INTO", count))?, data);
        self.set_number(length, data.len() as i64);
        if count < data.len() { raise(Condition::LENGERR, resp2) } else { Ok(()) }
    }

    /// On z/OS this would overwrite whatever storage follows, or run off its end.
    fn overrun(&self, area: &str, count: usize) -> Stop {
        let (name, own) = (self.command.name, self.room(area).len());
        Stop::Crash(format!("{name} takes {count} bytes for its {area}, which has {own}"))
    }
}

pub(crate) fn put(area: Area, bytes: &[u8]) {
    area.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
}

pub(crate) fn put_text(area: Area, text: &str) {
    area.iter().zip(text.chars().chain(std::iter::repeat(' '))).for_each(|(cell, letter)| cell.set(letter as u8));
}

pub(crate) fn put_number(area: Area, number: i64, page: &Page) {
    let bytes = area.iter().rev().zip(number.to_le_bytes());
    bytes.for_each(|(cell, byte)| cell.set(page.to_memory[usize::from(byte)]));
}

/// For a number that is not negative.
pub(crate) fn put_packed(area: Area, number: i64, page: &Page) {
    let mut digit = yang_number::digits::low_digits_first(number.unsigned_abs().into());
    for (index, cell) in area.iter().rev().enumerate() {
        let low = if index == 0 { 0xC } else { digit() };
        cell.set(page.to_memory[usize::from(digit() << 4 | low)]);
    }
}
