//! One field as both sides have it, with the rules that cover it.

use yang_records::{Field, Picture, Usage, fold_name};

use crate::Side;
use crate::difference::base_name;
use crate::rule::{Action, ActiveRule};
use crate::setup::{Setup, Shape};

/// One field, as both sides have it.
#[derive(Clone, Default)]
pub(crate) struct Column {
    pub name: String,
    /// Its id in each side's layout.
    pub fields: [Option<usize>; 2],
    pub pictures: [Option<Picture>; 2],
    pub numeric: bool,
    pub filler: bool,
    /// It holds the bytes that a record has beyond its layout.
    pub rest: bool,
    pub overlaid: bool,
    /// Only some records have it.
    pub optional: bool,
    /// Both sides store it in the same way, so that other bytes are a difference.
    pub by_bytes: bool,
    /// One side's files never have it, so records are not compared on it.
    pub dropped: bool,
    /// It helps to recognise a record that has no key.
    pub identifies: bool,
    /// A rule gives each side its own format of dates, so the same text may be two days.
    pub has_two_date_formats: bool,
    pub rules: Vec<ActiveRule>,
}

impl Column {
    /// A column that no layout describes.
    pub fn named(name: &str, setup: &Setup) -> Self {
        let rules = setup.rules.iter().filter(|rule| rule.covers(name, &[]));
        let mut column = Self { name: name.to_owned(), rules: rules.cloned().collect(), ..Self::default() };
        column.identifies = column.ignored_by().is_none();
        column.has_two_date_formats = column.rules.iter().any(ActiveRule::has_two_date_formats);
        column
    }

    pub fn of_fields(fields: [Option<usize>; 2], setup: &Setup, selections: &[Vec<usize>]) -> Option<Self> {
        let found = Side::BOTH.map(|side| Some(&setup.formats[side as usize].fields()[fields[side as usize]?]));
        let field: &Field = found[0].or(found[1])?;
        let numeric = found.iter().flatten().any(|field| field.picture.is_numeric());
        let covering = setup.rules.iter().zip(selections).filter(|(rule, selected)| {
            // A tolerance for a whole group is not meant for the codes among its amounts.
            let by_name =
                rule.field.as_deref().is_some_and(|name| fold_name(base_name(name)) == fold_name(&field.base));
            let suits = numeric || by_name || !matches!(rule.action, Action::Tolerance(_));
            let selected = fields[0].is_some_and(|id| selected.binary_search(&id).is_ok());
            suits && (selected || rule.covers(&field.name, &field.groups))
        });
        let typed = setup.formats.iter().any(|format| format.options().type_field.is_some());
        let all_stored = setup.shapes == [Shape::Stored; 2];
        let same_bytes = matches!(found, [Some(left), Some(right)] if left.picture == right.picture
            && left.length == right.length
            && matches!(left.picture.usage, Usage::Packed | Usage::Comp6 | Usage::Binary | Usage::CompX));
        let rest = (0..2).any(|side| fields[side].is_some_and(|id| id + 1 == setup.formats[side].fields().len()));
        let mut column = Self {
            name: field.name.clone(),
            fields,
            pictures: found.map(|field| field.map(|field| field.picture.clone())),
            numeric,
            filler: field.filler && !rest,
            rest,
            overlaid: found.iter().flatten().any(|field| field.overlaid),
            optional: rest || field.overlaid || field.redefinition || field.depending_on.is_some(),
            by_bytes: all_stored && (same_bytes || setup.same_records()),
            rules: covering.map(|(rule, _)| rule.clone()).collect(),
            ..Self::default()
        };
        column.identifies =
            column.ignored_by().is_none() && (all_stored || !column.filler) && (typed || !field.redefinition);
        column.has_two_date_formats = column.rules.iter().any(ActiveRule::has_two_date_formats);
        Some(column)
    }

    pub fn rule(&self, action: fn(&Action) -> bool) -> Option<usize> {
        self.rules.iter().find(|rule| action(&rule.action)).map(|rule| rule.index)
    }

    pub fn ignored_by(&self) -> Option<usize> {
        self.rule(|action| matches!(action, Action::Ignore))
    }

    pub fn unordered_by(&self) -> Option<usize> {
        self.rule(|action| matches!(action, Action::Unordered))
    }

    pub fn has_tolerance(&self) -> bool {
        self.rule(|action| matches!(action, Action::Tolerance(_))).is_some()
    }
}
