//! What is done to a whole file before it is split: UTF-16 is converted, spanned records are joined,
//! and a print file becomes its pages. Each step says that it was taken, for the report to name.

use std::borrow::Cow;

use super::{Format, print};
use crate::{Encoding, Framing, Result, error::error};

/// A file, ready to be split.
#[derive(Debug)]
pub struct Unpacked<'b> {
    /// The bytes to split.
    pub bytes: Cow<'b, [u8]>,
    /// What was done to the file, each a clause such as "it was converted from UTF-16". None holds data.
    pub steps: Vec<String>,
    /// Whether the bytes are the pages that a print file gave.
    pub(super) is_print_file: bool,
}

impl<'b> Unpacked<'b> {
    pub(super) fn replace(&mut self, bytes: Vec<u8>, step: impl Into<String>) {
        self.bytes = bytes.into();
        self.steps.push(step.into());
    }
}

impl Format {
    /// The format that splits what [`Self::unpack_beside`] gives.
    pub fn unpacked_beside(&self, other: &Self) -> &Self {
        if self.compares_as_pages(other) { &print::PAGES } else { self }
    }

    /// A file as it is compared with one in the format `other`. If either is a print file, both become
    /// pages of text. Stray bytes are still there: see [`Self::strays`].
    pub fn unpack_beside<'b>(&self, other: &Self, file: &'b [u8]) -> Result<Unpacked<'b>> {
        let mut unpacked = self.unpack(file)?;
        if self.compares_as_pages(other) {
            self.print(&mut unpacked)?;
        }
        Ok(unpacked)
    }

    /// A file as this format itself splits it. Most files are that already, and are not copied.
    pub fn unpack<'b>(&self, file: &'b [u8]) -> Result<Unpacked<'b>> {
        let mut unpacked = Unpacked { bytes: file.into(), steps: Vec::new(), is_print_file: false };
        if let Some(joined) = self.join_segments(file)? {
            unpacked.replace(joined, "the segments of its spanned records were joined");
        } else if let Some(text) = self.utf16_text(file)? {
            unpacked.replace(self.bytes_of_text(text)?, "it was converted from UTF-16");
        } else if let Some(page) = self.page_of_rows(file) {
            let text = page.decode(file);
            let text = if page.is_ebcdic() { text.replace('\u{85}', "\n") } else { text };
            unpacked.replace(text.into_bytes(), format!("it was converted from {page}"));
        }
        Ok(unpacked)
    }

    /// An input as a clean file would hold it: unpacked, and without stray bytes at its ends.
    pub fn tidy<'b>(&self, file: &'b [u8]) -> Result<Unpacked<'b>> {
        // Fixed records that are all text often come from an editor.
        let is_fixed_text = self.stride().is_some() && self.layout().is_some() && self.is_all_text();
        let [header, _, trailer, _] = self.margins();
        let fills = |bytes: &[u8]| bytes.len().saturating_sub(header + trailer).is_multiple_of(self.record_length());
        let is_marked = encoding_rs::Encoding::for_bom(file).is_some();
        if is_fixed_text && !self.encoding().is_ebcdic() && (is_marked || !fills(file)) {
            let lines = self.with_framing(Framing::Lines)?;
            let mut tidy = lines.tidy(file)?;
            // An editor also ends the one long line that such records make.
            if let Ok([line]) = lines.split(&tidy.bytes).as_deref()
                && line.len() > self.record_length()
                && line.len() < tidy.bytes.len()
                && fills(line)
            {
                tidy.replace(line.to_vec(), "the line end after its last record was left out");
            }
            return Ok(tidy);
        }
        let mut unpacked = self.unpack(file)?;
        let is_lines = matches!(self.options().framing, Some(Framing::Lines | Framing::Text)) && self.is_all_text();
        if is_lines && !unpacked.bytes.iter().any(|&byte| self.is_line_end(byte)) && unpacked.bytes.contains(&b'\r') {
            let lines = unpacked.bytes.iter().map(|&byte| if byte == b'\r' { self.line_end() } else { byte });
            unpacked.replace(lines.collect(), "its carriage returns were taken for line ends");
        }
        let strays = self.strays(&unpacked.bytes);
        if let Some(names) = strays.describe() {
            unpacked.replace(strays.text.to_vec(), format!("{names} left out"));
        }
        if let Some(end) = self.before_lines_of_spaces(&unpacked.bytes) {
            unpacked.replace(unpacked.bytes[..end].to_vec(), "the lines of spaces at its end were left out");
        }
        Ok(unpacked)
    }

    /// Whether its records hold only characters.
    pub(super) fn is_all_text(&self) -> bool {
        self.fields().iter().all(|field| field.picture.usage.is_display())
    }

    /// The text of a file that begins with the byte-order mark of UTF-16.
    fn utf16_text(&self, file: &[u8]) -> Result<Option<String>> {
        let is_text = self.framing().is_named()
            || (matches!(self.framing(), Framing::Lines | Framing::Text) && self.is_all_text());
        let marked = encoding_rs::Encoding::for_bom(file).filter(|&(form, _)| is_text && form != encoding_rs::UTF_8);
        let Some((form, mark)) = marked else {
            return Ok(None);
        };
        match form.decode_without_bom_handling_and_without_replacement(&file[mark..]) {
            Some(text) => Ok(Some(text.into_owned())),
            // Data that is text only by default may be any bytes.
            None if self.options().framing.is_none() => Ok(None),
            None => Err(error!("the file begins as UTF-16 does, but is not valid UTF-16; check that it is whole")),
        }
    }

    /// With no layout to count its bytes, `ascii` text is passed on as UTF-8, which has every character.
    fn bytes_of_text(&self, text: String) -> Result<Vec<u8>> {
        match self.encoding() {
            Encoding::UTF8 => Ok(text.into_bytes()),
            Encoding::ASCII if self.layout().is_none() => Ok(text.into_bytes()),
            encoding => encoding.encode(&text).map_err(|reason| reason.at("its UTF-16 text")),
        }
    }

    /// The code page of CSV or JSON Lines that are not UTF-8. A side that writes rows inherits the
    /// `encoding` of its data set's records, so that alone does not say how the rows are written.
    fn page_of_rows(&self, file: &[u8]) -> Option<Encoding> {
        let page = self.options().encoding.filter(|page| self.framing().is_named() && page.is_code_page())?;
        str::from_utf8(file).is_err().then_some(page)
    }
}
