//! Why a file does not fit its format. Each likely mistake is tried, and named only if the file then fits.

use super::{Format, descriptor::Descriptor, length_field::LengthField};
use crate::{ByteOrder, Encoding, Error, Field, FormatOptions, Framing, Usage, error::error};

/// How many records are checked under each guess.
const SAMPLE: usize = 100;
/// Record lengths are tried up to this far above the layout's.
const LENGTH_REACH: usize = 512;
/// How many fields are compiled over all guesses.
const FIELD_BUDGET: usize = 1_000_000;
/// How many bytes are looked at to tell EBCDIC from ASCII.
const TEXT_SAMPLE: usize = 4096;
/// How many fields are tried as the record's length.
const LENGTH_FIELDS: usize = 8;
/// The framings whose words lead from one to the next.
pub(super) const WORDED: [Framing; 3] = [Framing::Rdw, Framing::Length4, Framing::Length2];

/// A change of options, and how to ask for it.
type Guess = (FormatOptions, String);

impl Format {
    /// The likely remedy, if a file does not fit this format and does fit a near one.
    pub fn diagnose(&self, bytes: &[u8]) -> Option<String> {
        if self.framing().is_named() {
            return None;
        }
        let recoding = self.other_encoding(bytes);
        if let Some(remedy) = self.other_framing(bytes).filter(|_| recoding.is_none()) {
            return Some(remedy);
        }
        if self.fits(bytes) {
            return recoding.map(|(_, remedy)| remedy);
        }
        let recoded = recoding.and_then(|(changes, remedy)| Some((self.with(changes).ok()?, remedy)));
        let by_encoding = || {
            let (recoded, remedy) = recoded.as_ref()?;
            if recoded.fits(bytes) {
                return Some(remedy.clone());
            }
            let second = recoded.first_fitting(bytes).map(|(_, second)| format!("; {second}"));
            Some(format!("{remedy}{}", second.unwrap_or_default()))
        };
        (self.text_transfer(bytes))
            .or_else(|| self.first_fitting(bytes).map(|(_, remedy)| remedy).filter(|_| recoded.is_none()))
            .or_else(by_encoding)
    }

    /// This format with the way of stating lengths that the file really has, if the options leave that
    /// open and only another way fits. The second value says what was found.
    pub fn with_lengths_of(&self, bytes: &[u8]) -> Option<(Self, String)> {
        let options = self.options();
        let is_open = options.rdw_order.is_none() && options.rdw_counts_header.is_none();
        let guesses = match self.framing() {
            framing if is_open && self.descriptor().is_some() => descriptor_guesses(framing).collect(),
            Framing::Depending if options.length_field.is_none() => self.length_field_guesses(),
            _ => return None,
        };
        if self.frames_fit(bytes) {
            return None;
        }
        let mut formats = guesses.into_iter().filter_map(|(changes, what)| Some((self.with(changes).ok()?, what)));
        // Any small number may happen to lead to the end of the file, so a length field needs valid records.
        formats
            .find(|(format, _)| if self.descriptor().is_some() { format.frames_fit(bytes) } else { format.fits(bytes) })
    }

    /// Each of the first few whole numbers as the record's length, with or without the bytes up to its end.
    fn length_field_guesses(&self) -> Vec<Guess> {
        let candidates = self.fields().iter().filter(|field| LengthField::suits(field)).take(LENGTH_FIELDS);
        let ways = candidates.flat_map(|field| [0, (field.offset + field.length) as i32].map(|adjust| (field, adjust)));
        let guess = |(field, adjust): (&Field, i32)| {
            let mut remedy = format!("the file fits the framing `depending` with `length_field` {}", field.name);
            if adjust != 0 {
                remedy += &format!(" and `length_adjust` {adjust}");
            }
            let (framing, length_field) = (Some(Framing::Depending), Some(field.name.clone()));
            (FormatOptions { framing, length_field, length_adjust: Some(adjust), ..Default::default() }, remedy)
        };
        ways.map(guess).collect()
    }

    pub(crate) fn with_remedy(&self, problem: Error, bytes: &[u8]) -> Error {
        match self.diagnose(bytes) {
            Some(remedy) => error!("{problem}; {remedy}"),
            None => {
                error!("{problem}; check that the layout, framing and encoding are this file's, and that it is whole")
            }
        }
    }

    pub(super) fn frames_fit(&self, bytes: &[u8]) -> bool {
        self.segments(bytes).all(|record| record.is_ok())
    }

    /// Whether the whole file has this framing, and its first and last records this layout.
    pub(super) fn fits(&self, bytes: &[u8]) -> bool {
        let joined = self.join_segments(bytes).ok().flatten();
        let Ok(records) = self.body(joined.as_deref().unwrap_or(bytes), false) else {
            return false;
        };
        let mut last = None;
        for (number, record) in records.enumerate() {
            match record {
                Ok(record) if number >= SAMPLE => last = Some(record),
                Ok(record) if self.first_problem(record).is_none() => {}
                _ => return false,
            }
        }
        last.is_none_or(|record| self.first_problem(record).is_none())
    }

    /// Whether there are records, and the binary fields of the first few keep to their pictures. Any
    /// bytes are valid in such a field, so this is all the evidence that it gives.
    pub(super) fn is_plausible(&self, bytes: &[u8]) -> bool {
        let in_range = |record: &[u8]| {
            self.slots(record, &mut Vec::new()).iter().all(|slot| {
                let field = &self.fields()[slot.field];
                let range = field.picture.range().filter(|_| !field.overlaid && !field.filler);
                let both = range.zip(self.scaled(slot.field, slot.of(record)));
                both.is_none_or(|((least, greatest), value)| (least..=greatest).contains(&value))
            })
        };
        let joined = self.join_segments(bytes).ok().flatten();
        let first: Vec<_> =
            self.body(joined.as_deref().unwrap_or(bytes), false).into_iter().flatten().take(SAMPLE).flatten().collect();
        // Nulls read as the words of empty records, which fit any layout.
        first.iter().any(|record| !record.is_empty()) && first.into_iter().all(in_range)
    }

    fn first_fitting(&self, bytes: &[u8]) -> Option<Guess> {
        // Each guess compiles a format, so a huge layout gets only the likeliest.
        let mut guesses = self.guesses(bytes).take(FIELD_BUDGET / self.fields().len().max(1));
        guesses.find(|(changes, _)| {
            self.with(changes.clone()).is_ok_and(|format| format.is_plausible(bytes) && format.fits(bytes))
        })
    }

    /// The likelier mistakes first.
    fn guesses(&self, bytes: &[u8]) -> impl Iterator<Item = Guess> {
        let none = FormatOptions::default;
        let framed = |framing, why: &str| {
            (FormatOptions { framing: Some(framing), ..none() }, format!("{why}, so use the framing `{framing}`"))
        };
        let mut guesses: Vec<Guess> = [Framing::Bdw].into_iter().chain(WORDED).flat_map(descriptor_guesses).collect();
        if bytes.iter().take(self.record_length() + 2).any(|&byte| byte == self.line_end()) {
            guesses.push(lines_guess());
        }
        guesses.push(framed(Framing::Fixed, "the file is whole records with nothing between them"));
        guesses.push(framed(Framing::Depending, "each record is as long as its counts make it"));
        guesses.extend(self.length_field_guesses());
        let length = self.record_length();
        // Where any bytes are valid, a length that divides the file is no evidence.
        let checkable = self.fields().iter().any(|field| {
            !field.filler && !field.overlaid && matches!(field.picture.usage, Usage::Zoned | Usage::Packed)
        });
        if let Some(stride) = self.stride().filter(|_| checkable) {
            let mut lengths: Vec<usize> = (1..=length + LENGTH_REACH)
                .filter(|&other| bytes.len().is_multiple_of(other) && other < bytes.len())
                .collect();
            lengths.sort_by_key(|other| other.abs_diff(length));
            guesses.extend(lengths.into_iter().take(12).map(|other| {
                let remedy =
                    format!("the records are {other} bytes long, so set `record_length` or correct the layout");
                (FormatOptions { record_length: Some(other), ..none() }, remedy)
            }));
            guesses.extend(margin_guesses(bytes.len() % stride));
        }
        for (header, trailer, keys) in
            [(1, 0, "`header_records`"), (0, 1, "`trailer_records`"), (1, 1, "`header_records` and `trailer_records`")]
        {
            let changes = FormatOptions { header_records: Some(header), trailer_records: Some(trailer), ..none() };
            guesses.push((
                changes,
                format!("the other records are valid, so if this is a header or a trailer, set {keys} to 1"),
            ));
        }
        guesses.into_iter()
    }

    /// The other family of encodings, if far more of the file's bytes are letters, digits and spaces in it.
    fn other_encoding(&self, bytes: &[u8]) -> Option<Guess> {
        let sample = &bytes[..bytes.len().min(TEXT_SAMPLE)];
        let plain = |encoding: Encoding| {
            let characters = sample.iter().map(|&byte| encoding.character(byte));
            characters.filter(|c| c.is_ascii_alphanumeric() || *c == ' ').count()
        };
        let (other, name) =
            if self.encoding().is_ebcdic() { (Encoding::ASCII, "ASCII") } else { (Encoding::CP037, "EBCDIC") };
        let remedy = format!("the file looks like {name}, so set `encoding`, most likely to `{other}`");
        let is_clear = plain(other) > 3 * plain(self.encoding()) && plain(other) * 4 > sample.len();
        is_clear.then(|| (FormatOptions { encoding: Some(other), ..Default::default() }, remedy))
    }

    /// Packed fields that are invalid as they are, and valid once the file is turned back into EBCDIC.
    fn text_transfer(&self, bytes: &[u8]) -> Option<String> {
        let packed = self.fields().iter().any(|field| field.picture.usage == Usage::Packed);
        let own = self.with_encoding(Encoding::CP037).ok().filter(|_| packed)?;
        let head = &bytes[..bytes.len().min((self.record_length() + 2) * 4)];
        let as_utf8 = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let restores = |text: &str| {
            let original: Option<Vec<u8>> =
                text.chars().take(self.record_length()).map(|c| Encoding::CP037.byte(c)).collect();
            original.is_some_and(|record| record.len() == self.record_length() && own.is_valid(&record))
        };
        let damaged = restores(&Encoding::ASCII.decode(head))
            || restores(as_utf8)
            || as_utf8.contains(char::REPLACEMENT_CHARACTER);
        let first_is_valid = head.get(..self.record_length()).is_some_and(|record| self.is_valid(record));
        (damaged && !first_is_valid).then(|| {
            "the file was transferred as text, which damages packed and binary fields, so transfer it again in binary".into()
        })
    }
}

/// The ways in which the bytes that fixed records leave over could be a header and a trailer.
fn margin_guesses(over: usize) -> impl Iterator<Item = Guess> {
    let headers = [0, over].into_iter().chain(1..over.min(LENGTH_REACH)).filter(move |_| over > 0);
    headers.map(move |header| {
        let trailer = over - header;
        let remedy = match (header, trailer) {
            (0, _) => "the records before it are valid, so the file was cut short or needs `trailer_bytes`".into(),
            (_, 0) => format!("the records begin after {header} bytes, so set `header_bytes`"),
            _ => format!("the records are valid with `header_bytes` {header} and `trailer_bytes` {trailer}"),
        };
        let changes = FormatOptions { header_bytes: Some(header), trailer_bytes: Some(trailer), ..Default::default() };
        (changes, remedy)
    })
}

pub(super) fn lines_guess() -> Guess {
    let changes = FormatOptions { framing: Some(Framing::Lines), ..Default::default() };
    (changes, "the records end in line ends, so use the framing `lines`".to_owned())
}

/// A framing, the byte order of its words, and whether they count themselves.
type Form = (Framing, ByteOrder, bool);

/// Every form of a framing's words, its usual one first.
pub(super) fn descriptor_forms(framing: Framing) -> impl Iterator<Item = Form> {
    let usual = Descriptor::usually_counts_itself(framing);
    [ByteOrder::Big, ByteOrder::Little]
        .into_iter()
        .flat_map(move |order| [(framing, order, usual), (framing, order, !usual)])
}

fn descriptor_guesses(framing: Framing) -> impl Iterator<Item = Guess> {
    descriptor_forms(framing).map(descriptor_guess)
}

pub(super) fn descriptor_guess((framing, order, counts): Form) -> Guess {
    let mut remedy = format!("the file has descriptor words that fit the framing `{framing}`");
    if (order, counts) != (ByteOrder::Big, Descriptor::usually_counts_itself(framing)) {
        remedy += &format!(" with `rdw_order` {order} and `rdw_counts_header` {counts}");
    }
    let changes = FormatOptions {
        framing: Some(framing),
        rdw_order: Some(order),
        rdw_counts_header: Some(counts),
        ..Default::default()
    };
    (changes, remedy)
}
