//! What a 3270 shows, how BMS changes that, and what the terminal sends back. Bytes are as they lie in memory.

use std::{cell::Cell, collections::BTreeMap, io::Write, ops::Range};

use yang_zos::Page;

use crate::{
    attributes::{Look, MODIFIED},
    maps::{COLUMNS, Field, Map, ROWS, Terminal},
};

const CELLS: usize = ROWS * COLUMNS;
/// The flag of a field that was erased.
const ERASED: u8 = 0x80;

/// The screen of the one terminal.
pub(crate) struct Screen<'r> {
    cells: Vec<u8>,
    /// By their places.
    attributes: BTreeMap<usize, Look>,
    /// By the places of their attributes, the named fields that maps have put there.
    named: BTreeMap<usize, &'r Field>,
    /// The map that was sent last.
    map: &'r str,
    /// Where what was sent with no map ends.
    text_end: usize,
    pub cursor: usize,
}

/// What a `SEND MAP` takes from where.
pub(crate) struct Sending<'a> {
    /// The symbolic map, unless it is `MAPONLY`.
    pub data: Option<&'a [Cell<u8>]>,
    pub is_data_only: bool,
    /// Whether the cursor goes to the first field whose length is -1.
    pub seeks_cursor: bool,
}

impl<'r> Screen<'r> {
    pub fn new() -> Self {
        Self {
            cells: vec![0; CELLS],
            attributes: BTreeMap::new(),
            named: BTreeMap::new(),
            map: "",
            text_end: 0,
            cursor: 0,
        }
    }

    pub fn erase(&mut self) {
        *self = Self::new();
    }

    pub fn reset_tags(&mut self) {
        self.attributes.values_mut().for_each(|look| look.bits &= !MODIFIED);
    }

    /// The places of the data that follows an attribute, up to the next one. The last field goes on from the top.
    fn extent(&self, at: usize) -> [Range<usize>; 2] {
        match (self.attributes.range(at + 1..).next(), self.attributes.keys().next()) {
            (Some((&next, _)), _) => [at + 1..next, 0..0],
            (None, first) => [at + 1..CELLS, 0..first.copied().unwrap_or(0)],
        }
    }

    /// The characters of a field that are no nulls, with their places. Most of a screen is nulls, which go by in blocks.
    fn characters(&self, at: usize) -> impl Iterator<Item = (usize, u8)> {
        const BLOCK: usize = 32;
        let blocks = self
            .extent(at)
            .into_iter()
            .flat_map(|part| (part.start..).step_by(BLOCK).zip(self.cells[part].chunks(BLOCK)));
        let used = blocks.filter(|(_, block)| block.iter().fold(0, |all, byte| all | byte) != 0);
        used.flat_map(|(start, block)| (start..).zip(block.iter().copied())).filter(|&(_, byte)| byte != 0)
    }

    pub fn erase_unprotected(&mut self) {
        let open: Vec<_> = self.attributes.iter().filter(|(_, look)| look.is_open()).map(|(&at, _)| at).collect();
        for &at in &open {
            self.extent(at).into_iter().for_each(|part| self.cells[part].fill(0));
            self.attributes.entry(at).or_default().bits &= !MODIFIED;
        }
        self.cursor = open.first().map_or(0, |at| (at + 1) % CELLS);
    }

    /// Puts data at a place. It takes the place of any attribute there.
    fn write(&mut self, at: usize, bytes: impl Iterator<Item = u8>) {
        let count = self.cells[at..].iter_mut().zip(bytes).map(|(cell, byte)| *cell = byte).count();
        while let Some((&covered, _)) = self.attributes.range(at..at + count).next() {
            self.attributes.remove(&covered);
            self.named.remove(&covered);
        }
    }

    /// Shows text from the top of the screen.
    pub fn show_text(&mut self, text: &[u8]) {
        self.write(0, text.iter().copied());
        self.text_end = self.text_end.max(text.len().min(CELLS));
    }

    pub fn send(&mut self, map: &'r Map, sending: &Sending, page: &Page) {
        let mut sought = None;
        for (field, offset) in map.laid_out() {
            let given =
                offset.zip(sending.data).map_or(&[][..], |(offset, data)| data.get(offset..).unwrap_or_default());
            let byte = |at: usize| given.get(at).map_or(0, |byte| page.to_zos[usize::from(byte.get())]);
            let mut look =
                if sending.is_data_only { self.attributes.get(&field.at).copied() } else { Some(field.look) };
            // What a RECEIVE MAP leaves in the flag is no attribute.
            if ![0, 0x02, ERASED, ERASED | 0x02].contains(&byte(2)) {
                look.get_or_insert_default().bits = byte(2) & 0x3F;
            }
            for (letter, value) in map.extended.chars().zip((3..).map(byte)).filter(|(_, value)| *value != 0) {
                match (&mut look, letter) {
                    (Some(look), 'C') => look.colour = value,
                    (Some(look), 'H') => look.highlight = value,
                    _ => {}
                }
            }
            if let Some(look) = look {
                self.attributes.insert(field.at, look);
                self.cells[field.at] = 0;
            }
            if byte(map.head()) != 0 {
                self.write(field.at + 1, given[map.head()..].iter().take(field.length).map(Cell::get));
            } else if !sending.is_data_only {
                let in_memory = |&byte: &u8| if field.is_hex { page.to_memory[usize::from(byte)] } else { byte };
                self.write(field.at + 1, field.initial.iter().map(in_memory));
            }
            if offset.is_some() {
                self.named.insert(field.at, field);
            }
            if field.has_cursor && !sending.is_data_only {
                self.cursor = (field.at + 1) % CELLS;
            }
            sought = sought.or((sending.seeks_cursor && [byte(0), byte(1)] == [0xFF; 2]).then_some(field.at + 1));
        }
        (self.cursor, self.map) = (sought.unwrap_or(self.cursor), &map.name);
    }

    /// Types on a clear screen. That is the user's text, and no part of what a program shows.
    pub fn type_line(&mut self, text: &[u8]) {
        self.write(0, text.iter().copied());
        self.cursor = text.len();
    }

    /// Erases the field of a column and types in it, or says why a user could not.
    pub fn type_in(&mut self, column: usize, text: &[u8]) -> Result<(), &'static str> {
        let (&at, field) = self.named.iter().find(|(_, field)| field.column == column).ok_or("is not on the screen")?;
        let places = Vec::from_iter(self.extent(at).into_iter().flatten());
        let look = self.attributes.get_mut(&at).filter(|look| look.is_open()).ok_or("is protected")?;
        if text.len() > field.length.min(places.len()) {
            return Err("is shorter than that");
        }
        look.bits |= MODIFIED;
        let typed = text.iter().copied().chain(std::iter::repeat(0));
        places.into_iter().zip(typed).for_each(|(place, byte)| self.cells[place] = byte);
        self.cursor = (at + 1 + text.len()) % CELLS;
        Ok(())
    }

    /// The place that a field's name, or a `line,column`, stands for.
    pub fn place(&self, terminal: &Terminal, name: &str) -> Option<usize> {
        let Some((line, column)) = name.split_once(',') else {
            let is_it = |column: usize| terminal.columns[column].name.eq_ignore_ascii_case(name.trim());
            return self.named.iter().find(|(_, field)| is_it(field.column)).map(|(at, _)| (at + 1) % CELLS);
        };
        let within = |text: &str, most| text.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&it| it < most);
        Some(within(line, CELLS / COLUMNS)? * COLUMNS + within(column, COLUMNS)?)
    }

    /// What a key sends: each modified field, by the place of its attribute, with no nulls.
    pub fn modified(&self) -> Vec<(usize, Vec<u8>)> {
        let tagged = self.attributes.iter().filter(|(_, look)| look.bits & MODIFIED != 0);
        tagged.map(|(&at, _)| (at, self.characters(at).map(|(_, byte)| byte).collect())).collect()
    }

    /// The same of a screen with no fields.
    pub fn unformatted(&self) -> Vec<u8> {
        let cells = if self.attributes.is_empty() { &self.cells[..] } else { &[] };
        cells.iter().copied().filter(|&byte| byte != 0).collect()
    }

    /// A digest of what no column shows: where the named fields lie, and the places, looks and text of the others.
    fn labels(&self) -> u32 {
        let unnamed = self.attributes.iter().filter(|(at, look)| !self.named.contains_key(at) && !look.is_open());
        let mix = |digest: u32, word: u32| (digest ^ word).wrapping_mul(0x0100_0193).rotate_left(13);
        let named = self.named.iter().flat_map(|(&at, field)| [at, field.length, field.column]);
        unnamed.fold(named.fold(1, |digest, word| mix(digest, word as u32)), |digest, (&at, look)| {
            self.characters(at).filter(|&(_, byte)| byte > b' ').fold(digest, |digest, (place, byte)| {
                mix(
                    mix(digest, place as u32),
                    u32::from_be_bytes([byte, look.bits & !MODIFIED, look.colour, look.highlight]),
                )
            })
        })
    }

    /// It as a record. The `next` transaction is the one that a key would start.
    pub fn record(&self, terminal: &Terminal, next: &str) -> Vec<u8> {
        let [map, text, cursor, transaction, labels] = Terminal::SCREEN.map(|(_, length)| length);
        let own = map + text + cursor + transaction + labels;
        let mut record = vec![b' '; own + terminal.width() + terminal.columns.len() * Look::WIDTH];
        let (head, fields) = record.split_at_mut(own);
        let (head, mut tail) = head.split_at_mut(map + text + cursor);
        _ = write!(tail, "{next:transaction$.transaction$}{:08X}", self.labels());
        let (texts, looks) = fields.split_at_mut(terminal.width());
        // A terminal shows no control character.
        let show = |to: &mut [u8], from: &[u8]| {
            to.iter_mut().zip(from).for_each(|(to, &byte)| *to = if byte & 0x7F < b' ' { b' ' } else { byte })
        };
        show(&mut head[..map], self.map.as_bytes());
        show(&mut head[map..][..text], &self.cells[..self.text_end]);
        let mut under_cursor = None;
        for (&at, field) in &self.named {
            let (index, column) = (field.column, &terminal.columns[field.column]);
            show(&mut texts[column.offset..][..field.length], &self.cells[at + 1..]);
            self.attributes
                .get(&at)
                .inspect(|look| _ = write!(&mut looks[index * Look::WIDTH..][..Look::WIDTH], "{look}"));
            under_cursor = under_cursor.or((at + 1 == self.cursor).then_some(&column.name));
        }
        _ = match under_cursor {
            Some(name) => write!(&mut head[map + text..], "{name}"),
            None => write!(&mut head[map + text..], "{},{}", self.cursor / COLUMNS + 1, self.cursor % COLUMNS + 1),
        };
        record
    }
}

/// Fills an input map from the `fields` that a key has sent.
pub(crate) fn receive(map: &Map, fields: &[(usize, Vec<u8>)], page: &Page) -> Vec<u8> {
    let mut area = vec![0; map.prefix];
    for field in map.fields.iter().filter(|field| !field.name.is_empty()) {
        let start = area.len();
        area.resize(start + map.head() + field.length, 0);
        let Some((_, sent)) = fields.iter().find(|(at, _)| *at == field.at) else { continue };
        let (sent, (head, data)) = (&sent[..sent.len().min(field.length)], area[start..].split_at_mut(map.head()));
        head[..2].copy_from_slice(&(sent.len() as u16).to_be_bytes());
        head[2] = if sent.is_empty() { ERASED } else { 0 };
        page.bring_in(head);
        if !sent.is_empty() {
            let (goes_right, has_zeros) = field.justify;
            data.fill(if has_zeros { b'0' } else { b' ' });
            data[if goes_right { field.length - sent.len() } else { 0 }..][..sent.len()].copy_from_slice(sent);
        }
    }
    area
}
