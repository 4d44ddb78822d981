//! Which part of one side's record is compared with which of the other's, and under what rules.

use std::collections::BTreeSet;

use foldhash::HashMap;
use yang_records::{Format, Slot, closest, fold_name};

use crate::Side;
use crate::column::Column;
use crate::difference::base_name;
use crate::rule::ActiveRule;
use crate::setup::{Setup, Shape};

/// The one field of a record that has no layout and no names.
pub(crate) const LINE: &str = "line";

/// Some of a plan's columns, and the quickest way to each in a record.
#[derive(Clone, Default)]
pub(crate) struct Wanted {
    /// For a CSV row's cells up to the last that is wanted, the column of each that is.
    pub cells: [Vec<Option<u32>>; 2],
    /// Their places, where every record has the same.
    pub slots: [Option<Vec<Slot>>; 2],
}

/// The columns of a comparison.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub columns: Vec<Column>,
    /// The column of each of a side's CSV cells, or else of each field of its layout.
    pub places: [Vec<u32>; 2],
    /// The column of each JSON member, by its likeliest spelling.
    pub members: [HashMap<String, u32>; 2],
    /// The first column of each [`spelling`], of those that no layout describes.
    pub undescribed: HashMap<String, u32>,
    /// The folded names of the layout's tables and groups, where a side is JSON.
    pub tables_and_groups: BTreeSet<String>,
    pub key: Vec<u32>,
    pub key_columns: Wanted,
    /// The columns that one side's file has and the other's has not.
    pub one_sided: Vec<(u32, Side)>,
    /// Equal bytes in two records are equal values.
    pub same_records: bool,
}

/// A key field that a side does not have, and what to do about it.
pub(crate) struct NoKey(pub Side, pub String);

impl Plan {
    /// `headers` are the names that each side's file gives, or `None` where they are not known.
    pub fn new(setup: &Setup, headers: [Option<&[String]>; 2]) -> Result<Self, NoKey> {
        let mut plan = Self::default();
        if let [Shape::Line { .. }, _] = setup.shapes {
            plan.columns.push(Column::named(LINE, setup));
        } else {
            plan.add_fields(setup);
            for side in Side::BOTH {
                plan.add_header(setup, side, headers[side as usize].unwrap_or_default());
            }
            plan.drop_one_sided(setup, headers);
        }
        if setup.shapes.contains(&Shape::Json) {
            plan.index_members(setup);
        }
        plan.same_records = setup.same_records()
            && (setup.shapes[0] != Shape::Csv || plan.places[0] == plan.places[1])
            && !setup.rules.iter().any(ActiveRule::has_two_date_formats);
        if plan.columns.iter().any(|column| column.overlaid && !column.rules.is_empty()) {
            // What a rule hides in one view of some bytes shows in each other view of them.
            plan.columns.iter_mut().for_each(|column| column.identifies &= !column.overlaid);
        }
        for name in &setup.key {
            let columns = plan.key_columns_named(setup, headers, name)?;
            for column in columns {
                if !plan.key.contains(&column) {
                    plan.key.push(column);
                }
            }
        }
        plan.key_columns = plan.wanted(setup, &plan.key);
        Ok(plan)
    }

    fn add_fields(&mut self, setup: &Setup) {
        let [original, replacement] = &setup.formats;
        let select = |rule: &ActiveRule| {
            let named = rule.field.as_deref().filter(|name| !name.contains('*'));
            let mut fields = named.map(|name| fields_named(&setup.formats, name)).unwrap_or_default();
            fields.sort_unstable();
            fields
        };
        let selections: Vec<_> = setup.rules.iter().map(select).collect();
        let partners = if original.layout() == replacement.layout() {
            (0..original.fields().len()).map(Some).collect()
        } else {
            replacement.bind(&original.fields().iter().map(|field| &field.name).collect::<Vec<_>>())
        };
        let mut free = vec![true; replacement.fields().len()];
        let mut pairs: Vec<_> = (partners.into_iter().enumerate())
            .map(|(id, partner)| [Some(id), partner.filter(|&partner| std::mem::take(&mut free[partner]))])
            .collect();
        pairs.extend((0..free.len()).filter(|&id| free[id]).map(|id| [None, Some(id)]));
        self.columns = pairs.into_iter().filter_map(|fields| Column::of_fields(fields, setup, &selections)).collect();
        for (side, format) in setup.formats.iter().enumerate() {
            self.places[side] = vec![0; format.fields().len()];
            for (column, field) in (0..).zip(&self.columns).filter_map(|(at, column)| Some((at, column.fields[side]?)))
            {
                self.places[side][field] = column;
                if setup.shapes[side] == Shape::Json {
                    self.members[side].insert(format.name_of(field).to_owned(), column);
                }
            }
        }
    }

    fn index_members(&mut self, setup: &Setup) {
        for (at, column) in (0..).zip(&self.columns).filter(|(_, column)| column.fields == [None; 2]) {
            self.undescribed.entry(spelling(&column.name)).or_insert(at);
        }
        for field in setup.formats.iter().flat_map(Format::fields) {
            let table = (field.name != field.base).then_some(&field.base);
            self.tables_and_groups.extend(field.groups.iter().chain(table).map(|name| fold_name(name)));
        }
    }

    /// Gives each name in a side's file a column: its field's, the other side's, or a new one.
    fn add_header(&mut self, setup: &Setup, side: Side, header: &[String]) {
        let (side, format) = (side as usize, &setup.formats[side as usize]);
        let fields = match format.layout() {
            Some(_) => format.bind(header),
            None => vec![None; header.len()],
        };
        let mut by_name: HashMap<String, Vec<u32>> = HashMap::default();
        for (at, column) in (0..).zip(&self.columns).filter(|(_, column)| column.fields == [None; 2]) {
            by_name.entry(spelling(&column.name)).or_default().push(at);
        }
        let mut free = vec![true; self.columns.len()];
        let mut places: Vec<Option<u32>> = vec![None; header.len()];
        // Every exact name is served first, so that no loose one takes its column.
        for is_exact in [true, false] {
            for ((name, field), place) in header.iter().zip(&fields).zip(&mut places).filter(|(_, it)| it.is_none()) {
                let shared = shared_name(format, name);
                let alike = by_name.get(&spelling(shared)).into_iter().flatten().copied();
                let alike = alike.filter(|&at| !is_exact || self.columns[at as usize].name == shared);
                let mut candidates = field.map(|field| self.places[side][field]).into_iter().chain(alike);
                *place = candidates.find(|&at| std::mem::take(&mut free[at as usize]));
            }
        }
        let or_new = |(name, place): (&String, Option<u32>)| {
            place.unwrap_or_else(|| {
                self.columns.push(Column::named(shared_name(format, name), setup));
                self.columns.len() as u32 - 1
            })
        };
        let places: Vec<u32> = header.iter().zip(places).map(or_new).collect();
        match setup.shapes[side] {
            Shape::Csv => self.places[side] = places,
            _ => self.members[side].extend(header.iter().cloned().zip(places).rev()),
        }
    }

    /// Which columns a side's file has, where it says. Any JSON record may have any member.
    fn holdings(&self, setup: &Setup, side: usize, headers: [Option<&[String]>; 2]) -> Option<Vec<bool>> {
        let listed = setup.shapes[side] == Shape::Stored || setup.shapes[side] == Shape::Csv && headers[side].is_some();
        listed.then(|| {
            let mut has = vec![false; self.columns.len()];
            self.places[side].iter().for_each(|&column| has[column as usize] = true);
            has
        })
    }

    fn drop_one_sided(&mut self, setup: &Setup, headers: [Option<&[String]>; 2]) {
        let holdings = [0, 1].map(|side| self.holdings(setup, side, headers));
        for side in Side::BOTH {
            let (here, there) = (side as usize, side.other() as usize);
            let Some(other_has) = &holdings[there] else {
                continue;
            };
            let mut has = holdings[here].clone().unwrap_or_else(|| vec![false; self.columns.len()]);
            for name in headers[here].unwrap_or_default() {
                self.members[here].get(name).into_iter().for_each(|&at| has[at as usize] = true);
            }
            let stored = setup.shapes[here] == Shape::Stored;
            for (at, column) in self.columns.iter_mut().enumerate().filter(|&(at, _)| !other_has[at]) {
                column.identifies = false;
                if has[at] && !(stored && (column.optional || setup.sparse.is_some())) {
                    column.dropped = true;
                    if !(stored && column.filler) {
                        self.one_sided.push((at as u32, side));
                    }
                }
            }
        }
    }

    fn key_columns_named(
        &mut self,
        setup: &Setup,
        headers: [Option<&[String]>; 2],
        name: &str,
    ) -> Result<Vec<u32>, NoKey> {
        let fields = fields_named(&setup.formats, name);
        let with = |test: &dyn Fn(&Column) -> bool| -> Vec<u32> {
            (0..).zip(&self.columns).filter(|(_, column)| test(column)).map(|(at, _)| at).collect()
        };
        let mut columns = with(&|column| column.fields[0].is_some_and(|field| fields.contains(&field)));
        if columns.is_empty() {
            columns = with(&|column| column.name == name);
            columns.extend(with(&|column| fold_name(&column.name) == fold_name(name)));
            columns.truncate(1);
        }
        let known = setup.formats[0].layout().is_some() || headers.iter().any(Option::is_some);
        if columns.is_empty() && (known || matches!(setup.shapes[0], Shape::Line { .. })) {
            let side = if headers[0].is_none() && headers[1].is_some() { Side::Replacement } else { Side::Original };
            return Err(NoKey(side, format!("the key `{name}` names no field; {}", self.suggestion(name))));
        }
        for side in Side::BOTH {
            let has = self.holdings(setup, side as usize, headers);
            if has.is_some_and(|has| columns.iter().any(|&at| !has[at as usize])) {
                return Err(NoKey(
                    side,
                    format!(
                        "the {side} has no column for the key `{name}`; if it has another name there, give that in `names`"
                    ),
                ));
            }
        }
        Ok(columns)
    }

    /// What a person who wrote `name` may have meant.
    pub fn suggestion(&self, name: &str) -> String {
        let names = self.columns.iter().filter(|column| !column.filler && !column.rest);
        let mut names: Vec<&str> = names.map(|column| base_name(&column.name)).collect();
        names.dedup();
        match closest(name, names.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.len() > 12 => {
                format!("the fields are {} and more", names[..12].join(", "))
            }
            None => format!("the fields are {}", names.join(", ")),
        }
    }

    pub fn wanted(&self, setup: &Setup, columns: &[u32]) -> Wanted {
        let mut wanted = vec![false; self.columns.len()];
        columns.iter().for_each(|&column| wanted[column as usize] = true);
        let cells = self.places.each_ref().map(|places| {
            let needed = places.iter().rposition(|&column| wanted[column as usize]).map_or(0, |last| last + 1);
            places[..needed].iter().map(|&column| wanted[column as usize].then_some(column)).collect()
        });
        let slots = [0, 1].map(|side| {
            let slots = setup.formats[side].plain_slots().filter(|_| setup.shapes[side] == Shape::Stored)?;
            Some(slots.iter().filter(|slot| wanted[self.places[side][slot.field] as usize]).copied().collect())
        });
        Wanted { cells, slots }
    }

    /// Whether rules leave any field to compare.
    pub fn compares_something(&self) -> bool {
        let mut compared =
            self.columns.iter().filter(|column| !column.dropped && !column.filler && !column.rest).peekable();
        let all_filler =
            compared.peek().is_none() && self.columns.iter().all(|column| column.rules.is_empty() && !column.dropped);
        all_filler || compared.any(|column| column.ignored_by().is_none())
    }
}

/// The fields of the original's layout that `name` stands for, on either side.
fn fields_named(formats: &[Format; 2], name: &str) -> Vec<usize> {
    let Some(layout) = formats[0].layout() else {
        return Vec::new();
    };
    let selected = layout.select(name);
    if !selected.is_empty() {
        return selected;
    }
    let sharing = formats.iter().filter(|format| format.layout() == Some(layout));
    sharing.filter_map(|format| format.bind(&[name])[0]).take(1).collect()
}

/// What two names of one column have in common. One with no letter is a value, and `-5` must not pass for `5`.
pub(crate) fn spelling(name: &str) -> String {
    // A hyphen at either end, or between digits, is a sign or part of a code: `AA-` is not `AA`.
    let bytes = name.trim().as_bytes();
    let is_digit = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_digit);
    let is_end = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_none_or(|&byte| byte == b'.');
    let is_joining = |at: usize| is_digit(at.checked_sub(1)) && is_digit(Some(at + 1));
    let is_kept = |&(at, c): &(usize, char)| {
        (c == '-' && (is_end(at.checked_sub(1)) || is_end(Some(at + 1))))
            || (matches!(c, '-' | '_' | ' ') && is_joining(at))
    };
    if !name.contains(char::is_alphabetic) {
        return name.to_owned();
    }
    let (mut spelt, mut done) = (String::new(), 0);
    for (at, _) in name.trim().char_indices().filter(is_kept) {
        spelt += &(fold_name(&name.trim()[done..at]) + "-");
        done = at;
    }
    spelt + &fold_name(&name.trim()[done..])
}

/// What both sides call the column that this side calls `name`.
pub(crate) fn shared_name<'n>(format: &'n Format, name: &'n str) -> &'n str {
    let mut renames = format.options().names.iter().flatten();
    renames.find(|(_, own)| fold_name(own) == fold_name(name)).map_or(name, |(shared, _)| shared)
}
