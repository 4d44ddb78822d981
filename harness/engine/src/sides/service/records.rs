//! The records of a data set that goes by requests, as values by field. One with no layout has the one field `LINE`.

use std::cell::RefCell;

use yang_records::{Field, Format, Number};
use yang_result::suggest;

use super::json::{Json, Value, write_object};

const LINE: &str = "LINE";

/// A value for each field, where it has one.
pub(super) type Values = Vec<Option<Json>>;

/// One record of an input.
pub(super) struct Record {
    /// All of it, as a worker would be given it.
    pub whole: Json,
    pub values: Values,
}

/// How a service meets one data set.
pub(super) struct Shape {
    /// Its DD name.
    pub name: String,
    pub format: Format,
    /// The fields by which its records are told apart, unless they go by their order.
    pub key: Vec<usize>,
}

/// The fields that some paths were last found to name. Most records have the same paths as the one before.
#[derive(Default)]
pub(super) struct Binding(RefCell<(Vec<String>, Vec<Option<usize>>)>);

impl Shape {
    pub fn is_lines(&self) -> bool {
        self.format.layout().is_none()
    }

    /// A record in which nothing is filled.
    pub fn unfilled(&self) -> Values {
        vec![None; self.format.fields().len().max(1)]
    }

    pub fn field(&self, field: usize) -> Option<&Field> {
        self.format.fields().get(field)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        if self.is_lines() { name.eq_ignore_ascii_case(LINE).then_some(0) } else { self.format.find(name) }
    }

    pub fn name_of(&self, field: usize) -> &str {
        self.field(field).map_or(LINE, |field| &field.name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let named = self.format.fields().iter().filter(|field| !field.filler);
        named.map(|field| &*field.name).chain(self.is_lines().then_some(LINE))
    }

    /// As [`Self::find`], or else what to tell the user.
    pub fn require(&self, name: &str) -> Result<usize, String> {
        self.find(name).ok_or_else(|| format!("{} has no field {name}; {}", self.name, suggest(name, self.names())))
    }

    pub fn is_numeric(&self, field: usize) -> bool {
        self.field(field).is_some_and(|field| field.picture.is_numeric())
    }

    /// Whether two texts are one value of a field.
    pub fn is_same(&self, field: usize, one: &str, other: &str) -> bool {
        one.trim_end_matches(' ') == other.trim_end_matches(' ')
            || (self.is_numeric(field) && decimal(one).is_some_and(|one| Some(one) == decimal(other)))
    }

    /// Each plain value within `json`, with the field that has its name.
    pub fn bind<'j>(&self, json: &'j Json, binding: &Binding) -> Vec<(Option<usize>, &'j Json)> {
        // A record with one field may be just its value.
        if json.is_plain() {
            let mut names = self.names();
            return vec![(names.next().filter(|_| names.next().is_none()).and_then(|name| self.find(name)), json)];
        }
        let ((paths, leaves), mut last) = (json.leaves(), binding.0.borrow_mut());
        if last.0 != paths {
            let lines = self.is_lines().then(|| paths.iter().map(|path| self.find(path)).collect());
            last.1 = lines.unwrap_or_else(|| self.format.bind(&paths));
            last.0 = paths;
        }
        last.1.iter().copied().zip(leaves).collect()
    }

    /// The records of an input.
    pub fn read(&self, bytes: &[u8], binding: &Binding) -> Result<Vec<Record>, String> {
        let record = |whole: Json| {
            let mut values = self.unfilled();
            for (field, leaf) in self.bind(&whole, binding) {
                field.into_iter().for_each(|field| values[field] = Some(leaf.clone()));
            }
            Record { whole, values }
        };
        if self.is_lines() {
            let text = |line| Json::string(self.format.encoding().decode(line));
            let lines = self.format.split(bytes).map_err(|error| error.to_string())?;
            return Ok(lines.into_iter().map(text).map(record).collect());
        }
        let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        lines.map(|line| Json::parse(line).map(record)).collect()
    }

    /// Appends a record to an output. A field with no value is left out, which the comparer takes for a difference.
    pub fn write(&self, values: &Values, file: &mut Vec<u8>) -> Result<(), String> {
        if self.is_lines() {
            let line = values[0].as_ref().and_then(Json::text).ok_or_else(|| format!("gives no {LINE}"))?;
            let appended = self.format.read_json(&serde_json::json!([line]).to_string(), file);
            return appended.map_err(|error| format!("gives a line that does not fit ({error})"));
        }
        let filled = values.iter().enumerate().filter_map(|(field, value)| Some((field, value.as_ref()?)));
        write_object(filled.map(|(field, value)| (self.format.name_of(field), value)), file);
        file.push(b'\n');
        Ok(())
    }

    /// A record of spaces and zeros, under the first description of its bytes and with no entry of a counted table.
    pub fn blank(&self) -> Values {
        if self.is_lines() {
            return vec![Some(Json::string(""))];
        }
        let blank = |(index, field): (usize, &Field)| {
            let is_shown = !field.filler && !field.redefinition && field.depending_on.is_none();
            // A blank there would say that the conversation has ended.
            if field.name == yang_cics::columns::NEXT {
                return Some(super::json::Value::Null.into());
            }
            self.format.get(self.format.blank(), index).filter(|_| is_shown).map(|it| Json::string(it.to_string()))
        };
        self.format.fields().iter().enumerate().map(blank).collect()
    }

    /// Gives each field that has no value the one in `rest`, unless another description of its bytes is filled.
    pub fn complete(&self, values: &mut Values, rest: &Values) {
        let filled = self.format.fields().iter().zip(&*values).filter(|(it, value)| it.overlaid && value.is_some());
        let taken: Vec<_> = filled.map(|(field, _)| field.offset..field.offset + field.length).collect();
        let is_taken = |it: &Field| taken.iter().any(|run| run.start < it.offset + it.length && it.offset < run.end);
        for (field, value) in values.iter_mut().enumerate() {
            if value.is_none() && !self.field(field).is_some_and(is_taken) {
                value.clone_from(&rest[field]);
            }
        }
    }

    /// The first field that every record has, and that `values` lacks.
    pub fn first_unfilled(&self, values: &Values) -> Option<&str> {
        let mut fields = self.format.fields().iter().zip(values);
        let is_due = |field: &Field| !field.filler && !field.overlaid && field.depending_on.is_none();
        fields.find(|(field, value)| value.is_none() && is_due(field)).map(|(field, _)| &*field.name)
    }

    /// The text of a record's key, in which each value has one spelling.
    pub fn key_of(&self, values: &Values) -> Vec<String> {
        let spelled = |&field: &usize| {
            let text = values[field].as_ref().and_then(Json::text).unwrap_or_default();
            let number = decimal(text).filter(|_| self.is_numeric(field));
            number.map_or_else(|| text.trim_end_matches(' ').to_owned(), |number| number.to_string())
        };
        self.key.iter().map(spelled).collect()
    }

    /// A whole record, with its numeric fields as JSON numbers.
    pub fn with_numbers(&self, whole: &Json, binding: &Binding) -> Json {
        let mut fields = self.bind(whole, binding).into_iter().map(|(field, _)| field);
        let mut changed = whole.clone();
        changed.change_leaves(&mut |leaf| {
            if fields.next().flatten().is_some_and(|field| self.is_numeric(field)) {
                *leaf = as_number(leaf);
            }
        });
        changed
    }
}

/// The number that plain digits mean, with no zeros at the end of its fraction.
pub(super) fn decimal(text: &str) -> Option<Number> {
    exact(text).map(|number| number.normalized())
}

fn exact(text: &str) -> Option<Number> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-. ".contains(&byte));
    is_plain.then(|| text.trim().parse().ok()).flatten()
}

/// A value as a JSON number with the same digits. What is no number stays as it is, so that JSON is never broken.
pub(super) fn as_number(json: &Json) -> Json {
    let Some(text) = json.text() else { return json.clone() };
    // A floating-point field may have an exponent.
    let as_written = || Json::parse(text.as_bytes()).ok().filter(|_| text.ends_with(|c: char| c.is_ascii_digit()));
    exact(text).map(|number| Value::Bare(number.to_string()).into()).or_else(as_written).unwrap_or_else(|| json.clone())
}
