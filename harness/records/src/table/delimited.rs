//! The rows of a CSV file below its header.

use std::io::Cursor;

use super::{CsvShape, Row, csv_reader, shape};
use crate::{
    Result,
    error::{error, quoted, refuse},
};

pub(super) struct CsvRows<B> {
    reader: csv::Reader<Cursor<B>>,
    cells: csv::ByteRecord,
    shape: CsvShape,
    /// An offset at or before the next row, and its line.
    counted: (usize, u64),
    /// Whether a row of empty cells is a record, as it is in a program's file, or only a gap.
    keeps_empty_rows: bool,
    /// The header has a space after each separator, so such a space is no part of a cell.
    spaced: bool,
}

impl<B: AsRef<[u8]>> CsvRows<B> {
    pub fn new(bytes: B, shape: CsvShape, keeps_empty_rows: bool) -> Self {
        let spaced = shape.header_is_spaced(bytes.as_ref());
        let mut source = Cursor::new(bytes);
        source.set_position(shape.body as u64);
        Self {
            reader: csv_reader(shape.separator, source),
            cells: csv::ByteRecord::new(),
            counted: (shape.body, shape.line),
            shape,
            keeps_empty_rows,
            spaced,
        }
    }

    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let start = self.shape.body + self.reader.position().byte() as usize;
            if !self.reader.read_byte_record(&mut self.cells).map_err(|reason| error!("{reason}"))? {
                return Ok(false);
            }
            let end = self.shape.body + self.reader.position().byte() as usize;
            let file = self.reader.get_ref().get_ref().as_ref();
            let start = start + file[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            self.counted = (start, self.counted.1 + shape::line_ends(&file[self.counted.0..start]));
            row.start(self.counted.1);
            if end == file.len() && shape::has_open_quote(&file[start..], self.shape.separator) {
                refuse!("a quote opens in this row and never closes");
            }
            let is_record = self.keeps_empty_rows && self.cells.len() == self.shape.columns.len();
            if is_record || !self.cells.as_slice().trim_ascii().is_empty() {
                return self.fill(row).map(|()| true);
            }
        }
    }

    fn fill(&self, row: &mut Row) -> Result<()> {
        let columns = &self.shape.columns;
        row.is_overlong = self.cells.len() > columns.len();
        for at in 0..columns.len().max(self.cells.len()) {
            let cell = str::from_utf8(self.cells.get(at).unwrap_or_default());
            let cell = cell.map_err(|_| error!("this row is not UTF-8; save the file as \"CSV UTF-8\""))?;
            if columns.get(at).is_some_and(|name| !name.is_empty()) {
                let unspaced = cell.strip_prefix(' ').filter(|_| self.spaced && at > 0);
                row.set(row.cells.len(), unspaced.unwrap_or(cell), self.shape.numbers);
            } else if !cell.trim().is_empty() {
                refuse!(
                    "cell {} holds {} and has no header; quote any cell that holds {:?}",
                    at + 1,
                    quoted(cell),
                    char::from(self.shape.separator)
                );
            }
        }
        Ok(())
    }
}
