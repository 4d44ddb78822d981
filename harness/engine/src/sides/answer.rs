//! A worker's answer, read so that none of its members is lost: not one that is unknown, nor one that
//! is given twice.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct Answer<'a> {
    pub case: String,
    pub exit: i32,
    pub outputs: Outputs<'a>,
    pub marks: Vec<String>,
    /// The names of any other members.
    pub others: Vec<String>,
}

/// Each output's name and records, as they were given.
#[derive(Default)]
pub(super) struct Outputs<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Answer<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Answer<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(mut self, mut map: Map) -> Result<Self, Map::Error> {
        const MEMBERS: [&str; 4] = ["case", "exit", "outputs", "marks"];
        let mut is_given = [false; 4];
        while let Some(name) = map.next_key::<String>()? {
            let Some(known) = MEMBERS.iter().position(|member| *member == name) else {
                map.next_value::<IgnoredAny>()?;
                self.others.push(name);
                continue;
            };
            if std::mem::replace(&mut is_given[known], true) {
                return Err(Error::duplicate_field(MEMBERS[known]));
            }
            match MEMBERS[known] {
                "case" => self.case = map.next_value()?,
                "exit" => self.exit = map.next_value()?,
                "outputs" => self.outputs = map.next_value()?,
                _ => self.marks = map.next_value()?,
            }
        }
        if is_given[0] { Ok(self) } else { Err(Error::missing_field(MEMBERS[0])) }
    }
}

impl<'a> Deserialize<'a> for Outputs<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Outputs<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<Map: MapAccess<'a>>(mut self, mut map: Map) -> Result<Self, Map::Error> {
        while let Some(output) = map.next_entry()? {
            self.0.push(output);
        }
        Ok(self)
    }
}
