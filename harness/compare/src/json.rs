//! What JSON has besides its plain values: the array or the lines that hold its records, the depth of
//! each value, and arrays and objects that hold nothing.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::value::RawValue;
use yang_records::fold_name;

use crate::account::Aside;
use crate::column::Column;
use crate::comparison::Comparison;
use crate::plan::{shared_name, spelling};
use crate::row::{Cell, Row};
use crate::rule::without_subscripts;
use crate::setup::Shape;
use crate::{Cause, Difference, Event, SetAside, Shown, Side};

/// How a file holds its JSON records.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Lines,
    /// Objects one after another, which may each take many lines.
    Spread,
    Array,
}

/// The records of a file that is one array, or objects of several lines each. `None` for JSON Lines,
/// where a line that is not JSON spoils only itself.
pub(crate) fn documents(file: &[u8]) -> Result<Option<Vec<&RawValue>>, String> {
    let text = file.trim_ascii_start();
    let first_line = || text[..memchr::memchr(b'\n', text).unwrap_or(text.len())].trim_ascii_end();
    match text.first() {
        Some(b'[') => match serde_json::from_slice(file) {
            Ok(entries) => Ok(Some(entries)),
            Err(_) if serde_json::from_slice::<&RawValue>(first_line()).is_ok() => Ok(None),
            Err(reason) => Err(format!("it begins as a JSON array, but is not one: {reason}")),
        },
        Some(b'{') if !first_line().ends_with(b"}") => {
            let values: Option<Vec<&RawValue>> =
                serde_json::Deserializer::from_slice(file).into_iter().map(Result::ok).collect();
            Ok(values.filter(|values| values.iter().all(|value| value.get().starts_with('{'))))
        }
        _ => Ok(None),
    }
}

/// A record as an object. An array's entry that is none becomes the one member `(value)`.
pub(crate) fn as_object(record: &str, form: Form) -> Cow<'_, str> {
    if form == Form::Array && !record.starts_with('{') {
        format!("{{\"(value)\":{record}}}").into()
    } else {
        record.into()
    }
}

/// The nesting of one record. It is reused from record to record.
#[derive(Default)]
pub(crate) struct Outline {
    /// How many arrays and objects of the record lie around each plain value. Empty for a flat record.
    depths: Vec<u8>,
    /// The arrays and objects within the record, in order.
    containers: Vec<Container>,
    /// Their paths, one after another.
    paths: String,
}

struct Container {
    path: Range<usize>,
    /// `[]` or `{}`.
    brackets: &'static str,
    is_empty: bool,
}

impl Outline {
    pub fn clear(&mut self) {
        self.depths.clear();
        self.containers.clear();
        self.paths.clear();
    }

    /// The depth of the plain value at this place in the record.
    pub fn depth(&self, place: usize) -> u8 {
        self.depths.get(place).copied().unwrap_or(0)
    }

    /// Reads an object. Of text that is not one it reads some part, which is never looked at.
    pub fn read(&mut self, object: &str) {
        let Some(members) = object.trim_start().strip_prefix('{') else { return };
        if memchr::memchr2(b'{', b'[', members.as_bytes()).is_none() {
            return;
        }
        // Each container that is still open, with how many values it has had.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let (mut tokens, mut key) = (tokens(members).peekable(), "");
        while let Some(token) = tokens.next() {
            if matches!(token, "]" | "}") {
                open.pop();
            } else if tokens.peek() == Some(&":") {
                key = token;
            } else if !matches!(token, "," | ":") {
                if let Some((container, count)) = open.last_mut() {
                    (self.containers[*container].is_empty, *count) = (false, *count + 1);
                }
                match token {
                    _ if open.len() > yang_records::limits::JSON_DEPTH => return,
                    "[" | "{" => {
                        let path = self.add_path(open.last().copied(), key);
                        open.push((self.containers.len(), 0));
                        let brackets = if token == "[" { "[]" } else { "{}" };
                        self.containers.push(Container { path, brackets, is_empty: true });
                    }
                    _ => self.depths.push(open.len() as u8),
                }
            }
        }
    }

    /// Writes the path of a value in `parent`, as plain values' paths read: `a.b(2).c`.
    fn add_path(&mut self, parent: Option<(usize, usize)>, key: &str) -> Range<usize> {
        let start = self.paths.len();
        if let Some((parent, subscript)) = parent {
            self.paths.extend_from_within(self.containers[parent].path.clone());
            if self.containers[parent].brackets == "[]" {
                self.paths += &format!("({subscript})");
                return start..self.paths.len();
            }
            self.paths.push('.');
        }
        self.paths += &serde_json::from_str::<String>(key).unwrap_or_default();
        start..self.paths.len()
    }

    fn has_empty(&self) -> bool {
        self.containers.iter().any(|container| container.is_empty)
    }
}

/// The strings, marks and bare words of JSON text.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    const MARKS: &[u8] = b"{}[],:";
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let bytes = json.as_bytes();
        let length = match bytes.first()? {
            mark if MARKS.contains(mark) => 1,
            b'"' => {
                let mut end = 1;
                while *bytes.get(end)? != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            _ => bytes.iter().position(|byte| MARKS.contains(byte))?,
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

impl Comparison<'_> {
    /// Two forms are a difference where both sides claim the same one, and are otherwise named.
    pub fn compare_json_forms(&self, set_aside: &mut Vec<SetAside>, sink: &mut dyn FnMut(Event)) {
        let forms = self.outputs.each_ref().map(|output| output.json_form);
        let documents = self.setup.documents;
        // Where a document's lines break is only spacing.
        if forms[0] == forms[1] || documents == [true; 2] && !forms.contains(&Form::Array) {
            return;
        }
        if self.setup.shapes == [Shape::Json; 2] && documents[0] == documents[1] {
            let shown = forms.map(|form| match form {
                Form::Lines => "an object a line",
                Form::Spread => "objects spread over lines",
                Form::Array => "an array",
            });
            let shown = shown.map(|form| Shown::saying(form.into()));
            return sink(self.whole_event(Difference::new(None, shown, Cause::JsonShape)));
        }
        for (side, form) in Side::BOTH.into_iter().zip(forms).filter(|&(_, form)| form != Form::Lines) {
            set_aside.push(if form == Form::Array { Aside::Array } else { Aside::SpreadObjects }.of(side, None));
        }
    }

    /// Whether two cells of one name are nested in two ways, as in `{"a":{"b":1}}` and `{"a.b":1}`.
    #[inline]
    pub fn nested_differently(&self, cells: [Option<&Cell>; 2]) -> bool {
        // A side that renames its members may move them too.
        matches!(cells, [Some(left), Some(right)] if left.depth != right.depth)
            && self.setup.shapes == [Shape::Json; 2]
            && self.setup.same_records()
    }

    /// Each path at which one record has an empty array or object and the other has none of that kind,
    /// with the brackets that each side has there.
    pub fn empty_containers(&self, rows: &[Row; 2]) -> Vec<(Column, [Option<&'static str>; 2])> {
        let mut found = Vec::new();
        if !rows.iter().any(|row| row.outline.has_empty()) {
            return found;
        }
        let mut places: HashMap<String, usize> = HashMap::default();
        let mut kinds: Vec<[Vec<&str>; 2]> = Vec::new();
        for (side, Row { outline, .. }) in rows.iter().enumerate() {
            for container in &outline.containers {
                let path = shared_name(self.outputs[side].format, &outline.paths[container.path.clone()]);
                let column = Column::named(path, self.setup);
                let name = if column.unordered_by().is_some() { without_subscripts(path) } else { path.to_owned() };
                let at = *places.entry(spelling(&name)).or_insert_with(|| {
                    found.push((column, [None; 2]));
                    kinds.push(Default::default());
                    kinds.len() - 1
                });
                kinds[at][side].push(container.brackets);
                if container.is_empty && !self.is_unused_table(side, path) {
                    found[at].1[side] = Some(container.brackets);
                }
            }
        }
        let mut kinds = kinds.into_iter();
        found.retain(|(_, empty)| {
            let kinds = kinds.next().unwrap_or_default();
            (0..2).any(|side| empty[side].is_some_and(|brackets| !kinds[1 - side].contains(&brackets)))
        });
        found
    }

    /// Whether a path names a table or a group of the layout, which the other side, not being JSON, has
    /// no way to give as empty. Any entries that it does have are missed one by one.
    fn is_unused_table(&self, side: usize, path: &str) -> bool {
        let (format, path) = (self.outputs[side].format, without_subscripts(path));
        let name = fold_name(shared_name(format, path.rsplit('.').next().unwrap_or_default()));
        // A member may leave out a prefix that the fields share.
        self.setup.shapes[1 - side] != Shape::Json
            && !name.is_empty()
            && self.plan.tables_and_groups.iter().any(|known| known.ends_with(&name))
    }
}
