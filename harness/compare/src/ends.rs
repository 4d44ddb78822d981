//! What comes before and after a file's records. Each such part is compared, or else named.

use yang_records::Format;

use crate::account::{Aside, excerpt};
use crate::column::Column;
use crate::comparison::Comparison;
use crate::rule::hiding;
use crate::setup::Shape;
use crate::{Cause, Difference, Event, SetAside, Shown, Side, diagnose};

/// The fields that stand for what comes before and after a file's records.
pub(crate) const ENDS: [&str; 2] = ["(header)", "(trailer)"];

/// Whether files in `format` have a header, and a trailer.
pub(crate) fn has_ends(format: &Format) -> [bool; 2] {
    let options = format.options();
    [(options.header_bytes, options.header_records), (options.trailer_bytes, options.trailer_records)]
        .map(|(bytes, records)| bytes.unwrap_or(0) + records.unwrap_or(0) > 0 && !format.framing().is_named())
}

impl Comparison<'_> {
    /// Compares the files' headers (0) or trailers (1) as text, where both have them in one form.
    pub fn compare_end(&self, end: usize, set_aside: &mut Vec<SetAside>, sink: &mut dyn FnMut(Event)) {
        let parts = self.outputs.each_ref().map(|output| output.ends[end]);
        if parts == [None; 2] {
            return;
        }
        let csv = self.setup.shapes.map(|shape| shape == Shape::Csv);
        let has_records = |side: usize| self.outputs[side].head.has_records_above && end == 0;
        // Where both sides could have written a title, one that only one of them wrote is a difference.
        let is_compared = csv[0] == csv[1] && (csv[0] || !parts.contains(&None));
        let bytes = parts.map(Option::unwrap_or_default);
        let values = [0, 1].map(|side| match csv[side] {
            true => String::from_utf8_lossy(bytes[side]).into_owned(),
            false => self.outputs[side].format.encoding().decode(bytes[side]),
        });
        let shown = |side: usize| Shown { bytes: bytes[side].to_vec(), ..Shown::saying(values[side].clone()) };
        let column = Column::named(ENDS[end], self.setup);

        if !is_compared {
            for side in Side::BOTH.into_iter().filter(|&side| parts[side as usize].is_some()) {
                let at = side as usize;
                if has_records(at) {
                    let cause = if side == Side::Original { Cause::MissingRecord } else { Cause::ExtraRecord };
                    let difference = Difference::new(Some(ENDS[end]), shown(at).alone(side), cause);
                    sink(Event::new(difference, column.ignored_by()));
                } else {
                    let kind = if csv[at] { Aside::Title } else { [Aside::Header, Aside::Trailer][end] };
                    set_aside.push(kind.of(side, Some(excerpt(values[at].as_bytes()))));
                }
            }
            return;
        }
        // Two framings fill out and end the same lines in their own ways.
        let alike = self.setup.formats[0].same_files(&self.setup.formats[1]) && !csv[0];
        let lines = |side: usize| -> Vec<String> {
            let format = self.outputs[side].format;
            let text = match format.stride() {
                Some(stride) => {
                    bytes[side].chunks(stride).map(|record| format.encoding().decode(record) + "\n").collect()
                }
                None => values[side].clone(),
            };
            text.split_terminator(['\n', '\u{85}']).map(|line| line.trim_end_matches([' ', '\r']).to_owned()).collect()
        };
        let is_lossy = csv[0] && bytes.iter().any(|part| str::from_utf8(part).is_err());
        if bytes[0] == bytes[1] || !alike && !is_lossy && lines(0) == lines(1) {
            return;
        }
        let cause = diagnose::lines(&values[0], &values[1]);
        let hidden_by = column.ignored_by().or_else(|| hiding(&column.rules, [&values[0], &values[1]], &cause).pop());
        sink(Event::new(Difference::new(Some(ENDS[end]), [shown(0), shown(1)], cause), hidden_by));
    }
}
