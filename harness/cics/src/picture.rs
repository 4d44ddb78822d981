//! Drawing a screen from its record, which may be a rewrite's.

use crate::maps::{COLUMNS, Map, ROWS, columns};

/// What a terminal would show.
pub struct Picture {
    /// Its 24 lines, with no spaces at their ends.
    pub lines: Vec<String>,
    /// Each column of the record that is on it, with the places of its characters from the top left.
    pub places: Vec<(String, std::ops::Range<usize>)>,
}

impl Picture {
    /// That of a record whose columns hold what `text` says. It has the map that was sent last, over any other map that
    /// is needed to show a field.
    pub fn of<'t>(maps: &[&Map], text: impl Fn(&str) -> &'t str) -> Self {
        let names =
            |map: &Map| Vec::from_iter(map.fields.iter().filter(|it| !it.name.is_empty()).map(|it| it.column_name()));
        let mut shown = Vec::from_iter(maps.iter().find(|map| map.name == text(columns::MAP)));
        for map in maps {
            let drawn: Vec<_> = shown.iter().flat_map(|map| names(map)).collect();
            if names(map).iter().any(|name| !drawn.contains(name) && !text(name).is_empty()) {
                shown.insert(0, map);
            }
        }
        let (mut cells, mut places) = (vec![' '; ROWS * COLUMNS], Vec::new());
        let mut put = |at: usize, length: usize, text: &str| {
            let letters = text.chars().map(|it| if it.is_control() { ' ' } else { it }).chain(std::iter::repeat(' '));
            cells.iter_mut().skip(at).take(length).zip(letters).for_each(|(cell, letter)| *cell = letter);
        };
        let free = text(columns::TEXT);
        put(0, ROWS * COLUMNS, free);
        places.push((columns::TEXT.to_owned(), 0..free.chars().count().clamp(1, ROWS * COLUMNS)));
        for field in shown.iter().flat_map(|map| &map.fields) {
            let (name, at) = (field.column_name(), field.at + 1);
            let look = Some(text(&(name.clone() + columns::LOOK))).filter(|it| !it.is_empty());
            if look.map_or_else(|| field.look.to_string(), str::to_owned).contains("DRK") {
                put(at, field.length, "");
            } else if !field.name.is_empty() {
                put(at, field.length, text(&name));
            } else if !field.is_hex {
                put(at, field.initial.len(), &String::from_iter(field.initial.iter().map(|&byte| char::from(byte))));
            }
            places.extend((!field.name.is_empty()).then(|| (name, at..at + field.length)));
        }
        Self {
            lines: cells.chunks(COLUMNS).map(|line| String::from_iter(line).trim_end().to_owned()).collect(),
            places,
        }
    }
}
