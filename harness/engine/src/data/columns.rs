//! Filling the fields of a record from the cells of a row.

use yang_records::{Format, Row};

/// The end of a message about a column that feeds nothing.
pub(crate) const FOR_REMARKS: &str = " (a column of remarks may begin its name with #)";

/// Which columns of a table go into which fields of one record.
pub(crate) struct Columns(Vec<(usize, usize)>);

impl Columns {
    pub fn new(mut columns: Vec<(usize, usize)>) -> Self {
        // A table's count must be set before what follows the table.
        columns.sort_by_key(|&(_, field)| field);
        Self(columns)
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|&(column, _)| column)
    }

    /// Each column with its field.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.iter().copied()
    }

    pub fn fill(&self, row: &Row, format: &Format, record: &mut [u8]) -> yang_records::Result<()> {
        // JSON may spell a key in one way here and in another there, so only a row can show a clash.
        let clashes = |pair: &&[(usize, usize)]| {
            pair[0].1 == pair[1].1 && pair.iter().all(|&(column, _)| row.get(column).is_some())
        };
        if let Some(pair) = self.0.windows(2).find(clashes) {
            let name = &format.fields()[pair[0].1].name;
            return Err(yang_records::Error::new(format!("two columns give {name}; remove one")));
        }
        self.0.iter().try_for_each(|&(column, field)| row.put(column, format, record, field))
    }
}
