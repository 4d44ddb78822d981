//! Lines for a terminal. All text passes through here, so none of it can act as an escape sequence.

use std::fmt::Display;

use console::{Style, measure_text_width, pad_str};

use crate::words::plain;

/// Text that is being laid out.
#[derive(Default)]
pub(super) struct Page {
    pub text: String,
}

impl Page {
    pub fn line(&mut self, indent: usize, text: impl Display) {
        self.styled(indent, &Style::new(), text);
    }

    pub fn styled(&mut self, indent: usize, style: &Style, text: impl Display) {
        let text = text.to_string();
        self.text += &format!("{:indent$}{}\n", "", style.apply_to(plain(text.trim_end_matches(' '))));
    }

    /// A heading, after a blank line.
    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.styled(0, &Style::new().bold(), text);
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// A heading and its first `most` items. With no items there is no heading.
    pub fn section<T: Display>(&mut self, heading: &str, most: usize, items: impl IntoIterator<Item = T>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(heading);
        }
        items.by_ref().take(most).for_each(|item| self.line(2, item));
        let more = items.count();
        if more > 0 {
            self.line(2, format!("and {more} more; see `yang show`"));
        }
    }

    /// Rows in aligned columns, the first of which names them.
    pub fn table(&mut self, indent: usize, rows: &[Vec<String>]) {
        let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        for (index, row) in rows.iter().enumerate() {
            let cells =
                row.iter().zip(&widths).map(|(cell, &width)| pad_str(cell, width, console::Alignment::Left, None));
            let style = if index == 0 { Style::new().dim() } else { Style::new() };
            self.styled(indent, &style, cells.collect::<Vec<_>>().join("   "));
        }
    }
}
