//! Making a step's ports: how each side meets each data set, and what compares its outputs.

use std::borrow::Cow;

use yang_compare::{
    Comparer, Pair, Pairing, SetupError,
    Side::{self, Original, Replacement},
    Sparse,
};
use yang_records::{Encoding, Format, FormatOptions, Framing};

use crate::{
    Result, SpecFile,
    data::{Comparers, DataSet, StepPort, Used, lengths},
    redact::Sensitive,
};

/// The port of one data set. An output has comparers only where its step has a `pairing` for it. Each side reads or
/// writes it as `given`, but for an update that it leaves in the format `after`.
pub(super) fn build(
    file: &SpecFile,
    (pairing, sparse): (Option<Pairing>, Option<Sparse>),
    used: &Used,
    data: &[DataSet],
    given: Pair<Format>,
    after: Pair<Option<Format>>,
    is_left_apart: Pair<bool>,
) -> Result<StepPort> {
    let (set, sets) = (&data[used.data], [used.data].into_iter().chain(used.more.iter().copied()).map(|it| &data[it]));
    let parts: Vec<_> = sets.filter_map(|set| Some((&set.format, set.shared.as_deref()?))).collect();
    let shared = |side: Side| match used.role.is_read() {
        true => set
            .joined(&parts, &given[side])
            .map(Cow::into_owned)
            .map_err(|error| file.error(&format!("data.{}.file", set.name), error)),
        false => Ok(Vec::new()),
    };
    let shared = [shared(Original)?, shared(Replacement)?];
    let content = set.shared.as_deref().unwrap_or_default();
    let formats = Side::BOTH.map(|side| after[side].as_ref().unwrap_or(&given[side]).clone());
    Ok(StepPort {
        shared_lengths: Side::BOTH
            .map(|side| lengths::to_feed(&set.format, content, None, &given[side], &shared[side])),
        images: formats.each_ref().map(image),
        before: Side::BOTH.map(|side| after[side].is_some().then(|| (given[side].clone(), image(&given[side])))),
        is_left_apart,
        is_sparse: sparse.is_some(),
        name: used.name.clone(),
        data: used.data,
        more: used.more.clone(),
        appends: used.appends,
        role: used.role,
        is_parameter: set.spec.is_parameter(),
        shared,
        comparers: pairing.map(|pairing| comparers(file, set, &formats, &pairing, sparse)).transpose()?,
        formats,
    })
}

/// The first few numeric input fields, by port and field, along which cases are charted.
pub(super) fn charted(ports: &[StepPort], data: &[DataSet], sensitive: &Sensitive) -> Vec<(usize, usize)> {
    const MOST: usize = 8;
    let brought = ports.iter().enumerate().filter(|(_, port)| port.role.is_read() && data[port.data].shared.is_none());
    let fields = brought.flat_map(|(index, port)| {
        let fields = port.given(Original).fields().iter().enumerate();
        let plain = fields.take_while(|(_, field)| field.depending_on.is_none());
        let numeric = plain.filter(|(_, field)| field.picture.max().is_some() && !field.overlaid && !field.filler);
        numeric.filter(|(_, field)| !sensitive.holds(&field.base)).map(move |(field, _)| (index, field))
    });
    fields.take(MOST).collect()
}

/// For a format of named fields with a layout, the same layout as fixed records.
fn image(format: &Format) -> Option<Format> {
    let fixed = FormatOptions { framing: Some(Framing::Fixed), encoding: Some(Encoding::ASCII), ..Default::default() };
    (format.framing().is_named() && format.layout().is_some()).then(|| format.with(fixed).ok()).flatten()
}

/// How the records of an output are paired. Their order is what a step that `is_sort` is there for, so a key does not
/// excuse it.
pub(super) fn pairing(set: &DataSet, is_sort: bool) -> Pairing {
    match set.spec.key.is_empty() || (is_sort && set.format.framing() != Framing::Indexed) {
        true if set.spec.is_parameter() || set.spec.is_terminal() => Pairing::Number,
        true => Pairing::Position,
        false => Pairing::Key(set.spec.key.to_vec()),
    }
}

fn comparers(
    file: &SpecFile,
    set: &DataSet,
    formats: &Pair<Format>,
    pairing: &Pairing,
    sparse: Option<Sparse>,
) -> Result<Comparers> {
    let between = |one: Side, other: Side| {
        let rules: Vec<_> = file.spec.rule.iter().map(|rule| rule.between([one, other])).collect();
        Comparer::with_sparse(
            &set.name,
            [&formats[one], &formats[other]],
            pairing,
            &rules,
            sparse.filter(|_| one != other),
        )
        .map_err(|error| match error {
            SetupError::Rule { index, error } => file.error(&format!("rule.{index}.field"), error),
            other => file.error(&format!("data.{}.key", set.name), other),
        })
    };
    let within = [between(Original, Original)?, between(Replacement, Replacement)?];
    Ok(Comparers { across: between(Original, Replacement)?, within })
}
