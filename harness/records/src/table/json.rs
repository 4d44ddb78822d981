//! JSON objects as flat rows. A number keeps the digits that it was written with.

use std::{borrow::Cow, fmt, fmt::Write, ops::Range};

use foldhash::HashMap;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Numbers, Row, after_byte_order_mark, shape::line_ends};
use crate::{
    Error, Result,
    error::{error, refuse},
    limits,
};

/// The type of a JSON value that is not an array or an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonKind {
    /// A string.
    Text,
    /// A number.
    Number,
    /// `true` or `false`.
    Bool,
    /// `null`.
    Null,
}

type Each<'a> = dyn FnMut(&str, &str, JsonKind) -> Result<()> + 'a;

/// Calls `each` with the path, text and kind of every plain value in an object, in order.
///
/// A path reads `a.b(2).c`, with arrays counted from 1, as [`Format::find`](crate::Format::find) takes it.
pub fn flatten_json(object: &str, each: &mut dyn FnMut(&str, &str, JsonKind) -> Result<()>) -> Result<()> {
    if !object.trim_start().starts_with('{') {
        refuse!("expected a JSON object; JSON Lines has one on each line, and no array around them");
    }
    flatten(object.trim_start(), &mut String::new(), 0, each)
}

fn flatten(json: &str, path: &mut String, depth: usize, each: &mut Each) -> Result<()> {
    if depth > limits::JSON_DEPTH {
        refuse!("the JSON is nested more than {} deep", limits::JSON_DEPTH);
    }
    let length = path.len();
    match json.as_bytes()[0] {
        b'{' => {
            for (Text(key), value) in parse::<Members>(json)?.0 {
                if depth == 0 && !value.get().starts_with(['{', '[']) {
                    scalar(&key, value.get(), each)?;
                    continue;
                }
                path.extend([if depth > 0 { "." } else { "" }, &key]);
                flatten(value.get(), path, depth + 1, each)?;
                path.truncate(length);
            }
        }
        b'[' => {
            for (subscript, value) in (1..).zip(parse::<Vec<&RawValue>>(json)?) {
                write!(path, "({subscript})").map_err(|reason| error!("{reason}"))?;
                flatten(value.get(), path, depth + 1, each)?;
                path.truncate(length);
            }
        }
        _ => scalar(path, json, each)?,
    }
    Ok(())
}

fn scalar(path: &str, json: &str, each: &mut Each) -> Result<()> {
    match json.as_bytes()[0] {
        b'"' if json.contains('\\') => each(path, &parse::<Text>(json)?.0, JsonKind::Text),
        b'"' => each(path, &json[1..json.len() - 1], JsonKind::Text),
        b't' | b'f' => each(path, json, JsonKind::Bool),
        b'n' => each(path, json, JsonKind::Null),
        _ => each(path, json, JsonKind::Number),
    }
}

fn parse<'j, T: Deserialize<'j>>(json: &'j str) -> Result<T> {
    serde_json::from_str(json).map_err(|reason| {
        // The caller knows the line; the parser saw only one.
        let reason = reason.to_string().replace(" at line 1 column ", " at column ");
        error!("this is not one whole JSON object: {reason}")
    })
}

#[derive(Deserialize)]
struct Text<'j>(#[serde(borrow)] Cow<'j, str>);

/// The members of an object, in order and with any repeated keys.
struct Members<'j>(Vec<(Text<'j>, &'j RawValue)>);

impl<'j> Deserialize<'j> for Members<'j> {
    fn deserialize<D: Deserializer<'j>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'j> Visitor<'j> for Members<'j> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut members: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// JSON objects, read as rows.
pub(super) struct Objects<B> {
    bytes: B,
    place: Place,
    columns: HashMap<String, usize>,
}

/// How far a file has been read.
#[derive(Clone)]
struct Place {
    at: usize,
    /// The line of the latest object.
    line: u64,
    /// Where the objects still to come are, unless each is a line.
    spans: Option<std::vec::IntoIter<Range<usize>>>,
}

impl<B: AsRef<[u8]>> Objects<B> {
    /// An object on each line.
    pub fn lines(bytes: B) -> Result<Self> {
        let at = after_byte_order_mark(bytes.as_ref())?;
        Ok(Self { bytes, place: Place { at, line: 0, spans: None }, columns: HashMap::default() })
    }

    /// An object on each line, an array of objects, or objects that are spread over lines.
    pub fn saved(bytes: B) -> Result<Self> {
        let file = bytes.as_ref();
        let first_line = file.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let objects: serde_json::Result<Vec<&RawValue>> = match first_line.trim_ascii() {
            [b'[', ..] => serde_json::from_slice(file),
            b"{" => serde_json::Deserializer::from_slice(file).into_iter().collect(),
            _ => return Self::lines(bytes),
        };
        let span = |object: &RawValue| {
            let start = object.get().as_ptr().addr() - file.as_ptr().addr();
            start..start + object.get().len()
        };
        let objects = objects.map_err(|reason| error!("this is not whole JSON: {reason}"))?;
        let spans = Some(Vec::from_iter(objects.into_iter().map(span)).into_iter());
        Ok(Self { bytes, place: Place { at: 0, line: 1, spans }, columns: HashMap::default() })
    }

    /// Reads the file once for its keys, which it returns in the order in which they first appear.
    pub fn keys(&mut self) -> Result<Vec<String>> {
        let mut place = self.place.clone();
        let mut names: Vec<String> = Vec::new();
        let mut scan = || {
            while let Some(object) = place.next_object(self.bytes.as_ref())? {
                let mut expected = 0;
                flatten_json(object, &mut |path, _, _| {
                    if names.get(expected).is_none_or(|name| name != path) && !self.columns.contains_key(path) {
                        self.columns.insert(path.to_owned(), names.len());
                        names.push(path.to_owned());
                    }
                    expected += 1;
                    Ok(())
                })?;
            }
            Ok(())
        };
        scan().map_err(|error: Error| error.at(format_args!("line {}", place.line)))?;
        Ok(names)
    }

    pub fn read(&mut self, row: &mut Row, names: &[String]) -> Result<bool> {
        let Some(object) = self.place.next_object(self.bytes.as_ref())? else {
            return Ok(false);
        };
        row.start(self.place.line);
        let mut expected = 0;
        flatten_json(object, &mut |path, text, kind| {
            let is_expected = names.get(expected).is_some_and(|name| name == path);
            let column = if is_expected { Some(&expected) } else { self.columns.get(path) };
            let column = *column.ok_or_else(|| error!("the file changed while it was read"))?;
            expected = column + 1;
            if row.get(column).is_some() {
                refuse!("{path} is given twice; keep one");
            }
            match kind {
                JsonKind::Null => row.nulls.push(column),
                _ => row.set(column, text, Numbers::Point),
            }
            Ok(())
        })?;
        Ok(true)
    }
}

impl Place {
    fn next_object<'b>(&mut self, bytes: &'b [u8]) -> Result<Option<&'b str>> {
        let text = |span: Range<usize>| {
            str::from_utf8(bytes[span].trim_ascii())
                .map_err(|_| error!("this line is not UTF-8; save the file as UTF-8"))
        };
        if let Some(spans) = &mut self.spans {
            let Some(span) = spans.next() else { return Ok(None) };
            self.line += line_ends(&bytes[self.at..span.start]);
            self.at = span.start;
            if bytes[span.start] != b'{' {
                refuse!("expected an object, with a key for each field");
            }
            return text(span).map(Some);
        }
        while self.at < bytes.len() {
            let start = self.at;
            self.at = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |end| start + end + 1);
            self.line += 1;
            let line = text(start..self.at)?;
            if !line.is_empty() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
