//! Learning which values are sensitive, from the data in which their fields are named.

use yang_compare::Pair;
use yang_records::{CsvShape, Format, Framing, flatten_json, fold_name};
use yang_side::Loss;

use super::{
    Redactor, Runs,
    copies::Copies,
    rows::{csv_reader, json_objects},
};
use crate::{
    MASK,
    data::{DataSet, DecodedData, StepPort},
    spec::SHORTEST,
};

impl Redactor<'_> {
    /// Learns the sensitive values in a data set.
    pub fn learn_file(&mut self, format: &Format, bytes: &[u8]) {
        if self.sensitive.is_empty() || bytes.is_empty() {
            return;
        }
        if !format.framing().is_named() {
            return self.learn_records(format, bytes);
        }
        // What cannot be unpacked cannot be compared either, and then none of it is shown.
        let Ok(text) = format.tidy(bytes) else { return };
        match format.framing() {
            Framing::Csv => self.learn_csv(format, &text.bytes),
            _ => self.learn_json(format, &text.bytes),
        }
    }

    /// Learns which fields of `files` hold short copies of the sensitive values in them.
    pub fn learn_copies(&mut self, files: &[(&Format, &[u8])]) {
        if !self.sensitive.is_empty() {
            self.copies = Copies::find(self.sensitive, files);
        }
    }

    /// Learns a field's value, if the field is sensitive.
    pub fn learn(&mut self, field: &str, value: &str) {
        if self.sensitive.holds(field) {
            self.fragments.learn(value);
        }
    }

    /// Learns from a difference. Where only one side holds a sensitive value, the other's is most likely a
    /// near copy of it.
    pub fn learn_difference(&mut self, difference: &yang_compare::Difference) {
        let Some(field) = difference.field.as_ref().filter(|_| !self.sensitive.is_empty()) else { return };
        let values = [&difference.original, &difference.replacement].map(|shown| shown.value.as_deref());
        values.iter().flatten().for_each(|value| self.learn(field, value));
        if let [Some(one), Some(other)] = values
            && self.is_in(one) != self.is_in(other)
        {
            self.withheld.extend([one, other].map(|value| value.trim().to_owned()));
        }
    }

    /// Learns what is left of a sensitive value that was stored in too small a field.
    pub fn learn_loss(&mut self, loss: &Loss) {
        if self.loss(loss).stored == MASK {
            self.fragments.learn(&loss.stored);
        }
    }

    /// Learns a value that has lost its place, and so may be that of any field.
    fn learn_stray(&mut self, value: &str) {
        self.fragments.learn(value);
        self.withheld.insert(value.trim().to_owned());
    }

    fn learn_records(&mut self, format: &Format, bytes: &[u8]) {
        let is_sensitive: Vec<_> = format.fields().iter().map(|field| self.sensitive.holds(&field.name)).collect();
        if !is_sensitive.contains(&true) {
            return;
        }
        let (content, mut scratch) = (DecodedData::of(format, bytes), Vec::new());
        for record in content.records() {
            for cell in content.cells(record, &mut scratch).iter().filter(|cell| is_sensitive[cell.field]) {
                // A plain MOVE of a group carries the bytes as they are, overpunched sign and all.
                self.fragments.learn(&format.encoding().decode(cell.of(record)));
                self.fragments.learn(&format.value(cell.field, cell.of(record)).to_string());
            }
        }
    }

    /// Whether a column or member is sensitive, by its own name or by that of the `field` that it stands for.
    fn meet(&mut self, format: &Format, name: &str, field: Option<usize>) -> bool {
        let met = self.marks_met.get_or_insert_default();
        met.extend(self.sensitive.unconfirmed_in(name).cloned());
        self.sensitive.holds(name) || field.is_some_and(|field| self.sensitive.holds(&format.fields()[field].name))
    }

    fn learn_csv(&mut self, format: &Format, text: &[u8]) {
        let is_known = |name: &str| format.layout().is_none() || format.find(name).is_some();
        let Ok(shape) = CsvShape::detect(text, &is_known, format.options()) else { return };
        let numbered: Vec<_> =
            (1..=shape.columns.len()).map(|at| self.meet(format, &format!("column {at}"), None)).collect();
        let is_numbered = numbered.contains(&true);
        let columns = shape.columns.iter().zip(format.bind(&shape.columns)).zip(numbered);
        let is_sensitive: Vec<_> =
            columns.map(|((name, field), numbered)| self.meet(format, name, field) || numbered).collect();
        let has_sensitive = is_sensitive.contains(&true);
        // A row that names a sensitive column is no record.
        self.labels.extend(shape.columns.iter().filter(|_| has_sensitive && !is_numbered).map(|name| fold_name(name)));
        let above = shape.above.iter().filter(|row| row.is_record).map(|row| &text[row.span.clone()]);
        let first = (shape.is_nameless || is_numbered).then(|| &text[shape.header.clone()]);
        let mut row = csv::ByteRecord::new();
        for part in above.chain(first).chain([&text[shape.body..]]) {
            let mut reader = csv_reader(&shape, part);
            while reader.read_byte_record(&mut row).unwrap_or(false) {
                // With a cell too many or too few, any of them may be in another's column. So it is where a
                // spreadsheet did not split the row, and saved it all in the first cell.
                let is_unsplit = row.len() > 1 && row.iter().skip(1).all(<[u8]>::is_empty);
                let is_misfit = row.len() != is_sensitive.len()
                    || (is_unsplit && row[0].iter().any(|byte| b",;\t|".contains(byte)));
                let is_astray = if has_sensitive { is_misfit } else { shape.is_nameless };
                for (index, cell) in row.iter().enumerate() {
                    if is_astray {
                        self.learn_stray(&String::from_utf8_lossy(cell));
                    } else if is_sensitive.get(index) == Some(&true) {
                        self.fragments.learn(&String::from_utf8_lossy(cell));
                    }
                }
            }
        }
    }

    /// A line that is not JSON is passed over: it is never shown.
    fn learn_json(&mut self, format: &Format, text: &[u8]) {
        // By name: whether it is sensitive, and how often it has come up.
        let (mut known, mut count) = (foldhash::HashMap::<String, (bool, usize)>::default(), 0);
        let mut learn_object = |object: &str| {
            count += 1;
            flatten_json(object, &mut |name, value, _| {
                if !known.contains_key(name) {
                    let is_sensitive = self.meet(format, name, format.find(name));
                    known.insert(name.to_owned(), (is_sensitive, 0));
                    // Within a sensitive member, a name that no program would declare is a value.
                    let is_data =
                        |part: &&str| part.contains([' ', '@']) || part.matches(char::is_numeric).count() >= SHORTEST;
                    let within = name.split('.').skip_while(|part| !self.sensitive.holds(part)).skip(1);
                    let within: Vec<_> =
                        within.map(|part| part.split('(').next().unwrap_or(part)).filter(is_data).collect();
                    within.into_iter().for_each(|part| self.fragments.learn(part));
                }
                if let Some((is_sensitive, times)) = known.get_mut(name) {
                    *times += 1;
                    is_sensitive.then(|| self.fragments.learn(value));
                }
                Ok(())
            })
        };
        json_objects(&String::from_utf8_lossy(text)).into_iter().for_each(|object| _ = learn_object(object));
        // A member that most records have is not named after any one of them.
        let common = known.iter().filter(|(_, (_, times))| *times > 2 && 2 * times > count);
        self.labels.extend(common.flat_map(|(name, _)| name.split(['.', '('])).map(fold_name));
    }

    /// Learns what changed in one step when its sides were given other sensitive values.
    pub fn learn_derived(&mut self, data: &[DataSet], ports: &[StepPort], sides: &Pair<Runs>) {
        self.derived.learn(data, ports, sides);
    }
}
