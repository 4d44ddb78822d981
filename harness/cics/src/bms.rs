//! Reading the macros of a mapset.

use crate::{
    Problem,
    attributes::{BRIGHT, COLOURS, DARK, DETECTABLE, HIGHLIGHTS, MODIFIED, NUMERIC, PROTECTED},
    maps::{COLUMNS, Field, Map, Mapset, ROWS},
};

/// A mark in this column continues a statement, in the other column of the next card.
const CONTINUATION: [usize; 2] = [71, 15];
/// The extended attributes in the order of their bytes, with their letters.
const EXTENDED: [(&str, char); 7] =
    [("COLOR", 'C'), ("PS", 'P'), ("HILIGHT", 'H'), ("VALIDN", 'V'), ("OUTLINE", 'U'), ("SOSI", 'M'), ("TRANSP", 'T')];
/// The operands that change nothing that is kept of a screen.
const IDLE: &str = "TYPE LANG TERM SUFFIX MAPATTS DSECT PS VALIDN OUTLINE TRANSP SOSI CASE DATA FLDSEP";

/// One macro.
#[derive(Clone, Default)]
struct Statement {
    line: usize,
    label: String,
    operation: String,
    operands: Vec<(String, String)>,
}

type Parsed<T> = Result<T, Problem>;

fn statements(text: &str) -> Parsed<Vec<Statement>> {
    let mut all = Vec::new();
    let mut cards = text.trim_start_matches('\u{feff}').lines().map(|card| Vec::from_iter(card.chars())).zip(1..);
    while let Some((mut card, line)) = cards.next() {
        let code = |card: &[char], from: usize| String::from_iter(card.iter().take(CONTINUATION[0]).skip(from));
        let first = code(&card, 0);
        if first.starts_with('*') || first.starts_with(".*") || first.trim_matches([' ', '\t', '\u{1a}']).is_empty() {
            continue;
        }
        let (label, rest) = first.split_once([' ', '\t']).unwrap_or((&first, ""));
        let (operation, rest) = rest.trim_start().split_once([' ', '\t']).unwrap_or((rest.trim_start(), ""));
        let (mut operands, mut rest, mut is_quoted) = (String::new(), rest.trim_start().to_owned(), false);
        loop {
            // A space outside quotes begins a remark.
            let is_code = |letter: &char| {
                is_quoted ^= *letter == '\'';
                is_quoted || !letter.is_whitespace()
            };
            operands.extend(rest.chars().take_while(is_code));
            if card.get(CONTINUATION[0]).is_none_or(|mark| mark.is_whitespace()) {
                break;
            }
            card =
                cards.next().ok_or_else(|| Problem(line, "this statement is continued, and the file ends".into()))?.0;
            rest = if is_quoted { code(&card, CONTINUATION[1]) } else { code(&card, 0).trim_start().to_owned() };
        }
        if is_quoted {
            return Err(Problem(line, "a quote is not closed; a mark in column 72 continues a statement".into()));
        }
        let pair = |operand: &str| {
            let (key, value) = operand.split_once('=').unwrap_or((operand, ""));
            (key.to_uppercase(), if value.starts_with('\'') { value.to_owned() } else { value.to_uppercase() })
        };
        let operands = split(&operands).into_iter().filter(|it| !it.is_empty()).map(pair).collect();
        all.push(Statement { line, label: label.to_uppercase(), operation: operation.to_uppercase(), operands });
    }
    Ok(all)
}

/// The parts between commas that are outside quotes and parentheses.
fn split(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = text.split(|letter| {
        is_quoted ^= letter == '\'';
        depth += if is_quoted { 0 } else { i32::from(letter == '(') - i32::from(letter == ')') };
        letter == ',' && depth == 0 && !is_quoted
    });
    parts.collect()
}

impl Statement {
    fn refuse<T>(&self, problem: String) -> Parsed<T> {
        Err(Problem(self.line, problem))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.operands.iter().find(|(own, _)| own == key).map(|(_, value)| &**value)
    }

    fn list(&self, key: &str) -> Vec<&str> {
        self.get(key).map_or(Vec::new(), |value| value.trim_matches(['(', ')']).split(',').collect())
    }

    fn numbers(&self, key: &str) -> Parsed<Vec<usize>> {
        let numbers: Option<_> = self.list(key).iter().map(|it| it.parse::<u16>().ok().map(usize::from)).collect();
        numbers.map_or_else(
            || self.refuse(format!("{key}={} is not modelled; give numbers", self.list(key).join(","))),
            Ok,
        )
    }

    fn text(&self, key: &str) -> String {
        let value = self.get(key).unwrap_or_default();
        let inner = value.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).unwrap_or(value);
        inner.replace("''", "'").replace("&&", "&")
    }

    fn allow(&self, keys: &str) -> Parsed<()> {
        match self.operands.iter().find(|(key, _)| keys.split(' ').chain(IDLE.split(' ')).all(|known| known != key)) {
            Some((key, _)) => self.refuse(format!("{key} of {} is not modelled", self.operation)),
            None => Ok(()),
        }
    }

    /// The same, with the operands of the statement `around` it where it has none of its own.
    fn within(&self, around: &Self, keys: &str) -> Self {
        let inherited = around.operands.iter().filter(|(key, _)| keys.split(' ').any(|it| it == key));
        Self { operands: self.operands.iter().chain(inherited).cloned().collect(), ..self.clone() }
    }
}

impl Mapset {
    /// Reads the source of one.
    pub fn parse(text: &str) -> Parsed<Self> {
        const SHARED: &str = "CTRL EXTATT DSATTS TIOAPFX COLOR HILIGHT CURSLOC STORAGE";
        let (mut mapset, mut set, mut map) = (Self::default(), Statement::default(), Statement::default());
        for statement in statements(text)? {
            match (&*statement.operation, mapset.maps.last_mut()) {
                ("DFHMSD", _) if statement.get("TYPE") == Some("FINAL") => break,
                ("DFHMSD", None) => {
                    statement.allow(&format!("{SHARED} MODE"))?;
                    let mode = statement.get("MODE").unwrap_or("OUT");
                    (mapset.name, mapset.modes) = (statement.label.clone(), (mode != "OUT", mode != "IN"));
                    (mapset.is_apart, set) = (statement.get("STORAGE").is_some(), statement);
                }
                ("DFHMDI", _) if !mapset.name.is_empty() => {
                    statement.allow(&format!("{SHARED} SIZE LINE COLUMN JUSTIFY"))?;
                    map = statement.within(&set, SHARED);
                    mapset.maps.push(read_map(&map)?);
                }
                ("DFHMDF", Some(last)) => read_field(&statement.within(&map, "COLOR HILIGHT"), &map, last)?,
                ("PRINT" | "TITLE" | "SPACE" | "EJECT" | "END", _) => {}
                (operation, _) => {
                    return statement
                        .refuse(format!("{operation} cannot stand here; a mapset is DFHMSD, DFHMDI and DFHMDF"));
                }
            }
        }
        if mapset.maps.is_empty() { Err(Problem(1, "this has no DFHMSD with a DFHMDI".into())) } else { Ok(mapset) }
    }
}

fn read_map(statement: &Statement) -> Parsed<Map> {
    if statement.get("CURSLOC") == Some("YES") {
        return statement.refuse("CURSLOC=YES is not modelled".into());
    }
    let named = match (statement.list("DSATTS"), statement.get("EXTATT")) {
        (named, Some("YES")) if named.is_empty() => EXTENDED[..4].iter().map(|(name, _)| *name).collect(),
        (named, _) => named,
    };
    let has_prefix = statement.get("TIOAPFX").map_or(statement.get("STORAGE").is_some(), |value| value == "YES");
    Ok(Map {
        name: statement.label.clone(),
        prefix: if has_prefix { 12 } else { 0 },
        extended: EXTENDED.iter().filter(|(name, _)| named.contains(name)).map(|(_, letter)| letter).collect(),
        resets_tags: statement.list("CTRL").contains(&"FRSET"),
        fields: Vec::new(),
    })
}

/// Where on the screen a field of the map that `map` begins has its attribute.
fn position(statement: &Statement, map: &Statement) -> Parsed<usize> {
    // With no paging, these all mean the screen's edge.
    let origin = |key| match map.get(key) {
        None | Some("NEXT" | "SAME") => Ok(0),
        Some(_) => Ok(map.numbers(key)?[0].saturating_sub(1)),
    };
    let width = map.numbers("SIZE")?.get(1).copied().filter(|&it| it > 0).unwrap_or(COLUMNS);
    let (row, column) = match statement.numbers("POS")?[..] {
        [offset] => (offset / width, offset % width),
        [row, column] if row > 0 && column > 0 => (row - 1, column - 1),
        _ => return statement.refuse("this field needs POS=(line,column)".into()),
    };
    Ok((origin("LINE")? + row) * COLUMNS + origin("COLUMN")? + column)
}

fn read_field(statement: &Statement, head: &Statement, map: &mut Map) -> Parsed<()> {
    statement.allow("POS LENGTH ATTRB COLOR HILIGHT INITIAL XINIT JUSTIFY PICIN PICOUT OCCURS")?;
    let (attributes, justify) = (statement.list("ATTRB"), statement.list("JUSTIFY"));
    let mut field = Field { name: statement.label.clone(), at: position(statement, head)?, ..Field::default() };
    for word in if attributes.is_empty() { &["ASKIP"][..] } else { &attributes } {
        field.look.bits |= match *word {
            "ASKIP" => PROTECTED | NUMERIC,
            "PROT" => PROTECTED,
            "NUM" => NUMERIC,
            "BRT" => BRIGHT,
            "DRK" => DARK,
            "DET" if !attributes.contains(&"BRT") => DETECTABLE,
            "FSET" => MODIFIED,
            "UNPROT" | "NORM" | "IC" | "DET" => 0,
            word => return statement.refuse(format!("{word} is no attribute")),
        };
    }
    let colour = COLOURS.iter().zip(0xF1..).find(|(name, _)| statement.get("COLOR") == Some(name));
    let highlight = HIGHLIGHTS.iter().find(|(name, _)| statement.get("HILIGHT") == Some(name));
    (field.look.colour, field.look.highlight) = (colour.map_or(0, |it| it.1), highlight.map_or(0, |it| it.1));
    field.has_cursor = attributes.contains(&"IC");
    // Each of the two words implies the other, and with neither a number goes to the right.
    let says = |yes, no| [(yes, true), (no, false)].into_iter().find(|it| justify.contains(&it.0)).map(|it| it.1);
    let (right, zero) = (says("RIGHT", "LEFT"), says("ZERO", "BLANK"));
    let usual = attributes.contains(&"NUM");
    field.justify = (right.or(zero).unwrap_or(usual), zero.or(right).unwrap_or(usual));
    field.pictures = (statement.text("PICIN"), statement.text("PICOUT"));
    field.initial = statement.text("INITIAL").chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect();
    if statement.get("XINIT").is_some() {
        let digits = statement.text("XINIT");
        let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
        let Some(bytes) = digits.as_bytes().chunks(2).map(byte).collect() else {
            return statement.refuse("XINIT takes hexadecimal digits".into());
        };
        (field.initial, field.is_hex) = (bytes, true);
    }
    field.length = statement.numbers("LENGTH")?.first().copied().unwrap_or(field.initial.len());
    field.initial.truncate(field.length);
    if field.length == 0 && !field.name.is_empty() {
        return statement.refuse(format!("{} needs a LENGTH of 1 or more", field.name));
    }
    let count = statement.numbers("OCCURS")?.first().copied();
    for number in 0..count.unwrap_or(1) {
        let at = field.at + number * (field.length + 1);
        if at + field.length >= ROWS * COLUMNS + usize::from(field.length > 0) {
            return statement.refuse("this field does not fit a screen of 24 lines of 80 columns".into());
        }
        map.fields.push(Field { at, occurs: count.map(|count| (number + 1, count)), ..field.clone() });
    }
    Ok(())
}
