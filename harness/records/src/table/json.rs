//! JSON objects as flat rows. A number keeps the digits that it was written with.

use std::{borrow::Cow, fmt, fmt::Write};

use foldhash::HashMap;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Numbers, Row, after_byte_order_mark};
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

/// A JSON Lines file, read as rows.
pub(super) struct Lines<B> {
    bytes: B,
    at: usize,
    line: u64,
    columns: HashMap<String, usize>,
}

impl<B: AsRef<[u8]>> Lines<B> {
    /// Reads the file once for its keys, which it returns in the order in which they first appear.
    pub fn new(bytes: B) -> Result<(Self, Vec<String>)> {
        let start = after_byte_order_mark(bytes.as_ref())?;
        let mut lines = Self { bytes, at: start, line: 0, columns: HashMap::default() };
        let mut columns = HashMap::default();
        let mut names: Vec<String> = Vec::new();
        let mut scan = |lines: &mut Self| {
            while let Some(object) = next_object(lines.bytes.as_ref(), &mut lines.at, &mut lines.line)? {
                let mut expected = 0;
                flatten_json(object, &mut |path, _, _| {
                    if names.get(expected).is_none_or(|name| name != path) && !columns.contains_key(path) {
                        columns.insert(path.to_owned(), names.len());
                        names.push(path.to_owned());
                    }
                    expected += 1;
                    Ok(())
                })?;
            }
            Ok(())
        };
        scan(&mut lines).map_err(|error: Error| error.at(format_args!("line {}", lines.line)))?;
        Ok((Self { at: start, line: 0, columns, ..lines }, names))
    }

    pub fn read(&mut self, row: &mut Row, names: &[String]) -> Result<bool> {
        let Some(object) = next_object(self.bytes.as_ref(), &mut self.at, &mut self.line)? else {
            return Ok(false);
        };
        row.start(self.line);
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

/// The next line that is not blank.
fn next_object<'b>(bytes: &'b [u8], at: &mut usize, line: &mut u64) -> Result<Option<&'b str>> {
    while *at < bytes.len() {
        let rest = &bytes[*at..];
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        *at += length;
        *line += 1;
        let text = str::from_utf8(rest[..length].trim_ascii())
            .map_err(|_| error!("this line is not UTF-8; save the file as UTF-8"))?;
        if !text.is_empty() {
            return Ok(Some(text));
        }
    }
    Ok(None)
}
