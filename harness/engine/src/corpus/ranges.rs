//! Exhaustive ranges: a case for every combination of some fields' values, built on demand.

use std::fmt::Write;

use yang_records::{Format, Number};

use crate::{
    Plan, Result,
    data::{Case, one_record},
    spec::{Scalar, Span},
};

/// The most cases in one range: about a day's work at the fastest rate.
const MOST: u64 = 100_000_000_000;

/// The product of some fields' values.
pub(super) struct Range {
    axes: Vec<Axis>,
    /// What each case's name begins with, where the spec has several ranges.
    prefix: String,
    /// Whether a case goes by its number, because its values may not be shown.
    numbered: bool,
    pub count: u64,
    /// What the claim says of it.
    pub description: String,
}

struct Axis {
    name: String,
    fields: Vec<(usize, usize)>,
    values: Values,
    count: u64,
}

/// The values that a [`Span`] allows one field.
pub enum Values {
    /// These.
    Listed(Vec<String>),
    /// From `first` to `last` by `step`, all in units of the field's last place.
    Steps {
        /// The first value.
        first: i128,
        /// The last.
        last: i128,
        /// The distance between two.
        step: i128,
        /// The field's number of decimal places.
        scale: i32,
    },
}

impl Values {
    /// The values of `span`, each of which must fit the field.
    pub fn resolve(span: &Span, format: &Format, field: usize) -> yang_records::Result<Self> {
        let picture = &format.fields()[field].picture;
        let fits = |text: &str| format.set_text(&mut format.blank().to_vec(), field, text);
        let (from, to, step) = match span {
            Span::One(Scalar::Text(word)) if word == "all" && picture.is_numeric() => (&None, &None, &None),
            Span::Between { from, to, step } => (from, to, step),
            Span::One(value) => {
                return Self::resolve(&Span::Listed(vec![value.clone()]), format, field);
            }
            Span::Listed(values) => {
                let values: indexmap::IndexSet<_> = values.iter().map(Scalar::to_string).collect();
                values.iter().try_for_each(|value| fits(value))?;
                return Ok(Self::Listed(values.into_iter().collect()));
            }
        };
        let units = |written: &Option<Scalar>, otherwise: Option<Number>| {
            let number = match written {
                Some(written) => fits(&written.to_string()).map(|()| written.to_string().parse().ok())?,
                None => otherwise,
            };
            let units =
                number.filter(|_| picture.max().is_some()).and_then(|number: Number| number.to_scaled(picture.scale));
            units.ok_or_else(|| yang_records::Error::new(format!("a field of {picture} has no range; list its values")))
        };
        let (first, last) = (units(from, picture.min())?, units(to, picture.max())?);
        let step = units(step, Some(Number::new(1, picture.scale)))?;
        if first > last || step <= 0 {
            return Err(yang_records::Error::new("`from` must not pass `to`, and `step` must be above zero"));
        }
        Ok(Self::Steps { first, last, step, scale: picture.scale })
    }

    fn count(&self) -> Option<u64> {
        match self {
            Self::Listed(values) => Some(values.len() as u64),
            Self::Steps { first, last, step, .. } => u64::try_from(last.checked_sub(*first)? / step + 1).ok(),
        }
    }

    fn describe(&self) -> String {
        match *self {
            Self::Listed(ref values) => format!("in {}", values.join(", ")),
            Self::Steps { first, last, step, scale } => {
                let [first, last, step] =
                    [first, last - (last - first) % step, step].map(|units| Number::new(units, scale));
                format!("from {first} to {last} by {step}")
            }
        }
    }
}

impl Range {
    pub fn resolve(plan: &Plan, index: usize) -> Result<Self> {
        let ranges = &plan.file.spec.corpus.ranges;
        let key = format!("corpus.ranges.{index}");
        let too_many =
            || plan.file.error(&key, format!("a range holds from 1 to {MOST} cases; narrow it, or give it a `step`"));
        let axis = |(name, span): (&String, &Span)| {
            let refuse = |problem: String| plan.file.error(&format!("{key}.{name}"), problem);
            let fields = plan.input_fields(name);
            let resolve = |&(data, field): &(usize, usize)| Values::resolve(span, &plan.data[data].format, field);
            let each = fields.iter().map(resolve).collect::<yang_records::Result<Vec<_>>>();
            let each = each.map_err(|error| refuse(error.to_string()))?;
            if each.windows(2).any(|pair| pair[0].describe() != pair[1].describe()) {
                return Err(refuse(format!("the inputs that have {name} differ in its picture; write DATA.{name}")));
            }
            let values = each.into_iter().next().ok_or_else(|| refuse(plan.no_input_field(name)))?;
            Ok(Axis { name: name.clone(), fields, count: values.count().ok_or_else(too_many)?, values })
        };
        let axes = ranges[index].iter().map(axis).collect::<Result<Vec<_>>>()?;
        let count = axes.iter().try_fold(1, |count: u64, axis| count.checked_mul(axis.count));
        let count = count.filter(|count| (1..=MOST).contains(count) && !axes.is_empty()).ok_or_else(too_many)?;
        if let Some(set) = plan.unfed(|data| axes.iter().flat_map(|axis| &axis.fields).any(|field| field.0 == data)) {
            return Err(plan
                .file
                .error(&key, format!("nothing feeds {}; add one of its fields, or give it a `file`", set.name)));
        }
        let is_secret = |axis: &Axis| {
            axis.fields.iter().any(|&(data, field)| plan.sensitive.holds(&plan.data[data].format.fields()[field].base))
        };
        let describe = |axis: &Axis| match is_secret(axis) {
            true => format!("{} in {} sensitive values", axis.name, axis.count),
            false => format!("{} {}", axis.name, axis.values.describe()),
        };
        let description = format!("every {}", axes.iter().map(describe).collect::<Vec<_>>().join(", with every "));
        let prefix = if ranges.len() > 1 { format!("{}:", index + 1) } else { String::new() };
        Ok(Self { numbered: axes.iter().any(is_secret), axes, prefix, count, description })
    }

    /// The case with this ordinal, where the range's first has the ordinal `first`.
    pub fn case(&self, plan: &Plan, first: u64, ordinal: u64) -> Result<Case> {
        // The last axis turns fastest.
        let positions = || {
            self.axes.iter().scan(self.count, move |span, axis| {
                *span /= axis.count;
                Some((axis, (ordinal - first) / *span % axis.count))
            })
        };
        let mut name = String::with_capacity(48);
        name.push_str(&self.prefix);
        if self.numbered {
            let _ = write!(name, "range-{}", ordinal - first + 1);
        }
        for (number, (axis, position)) in positions().enumerate().filter(|_| !self.numbered) {
            name.extend([if number == 0 { "" } else { "," }, &axis.name, "="]);
            match axis.values {
                Values::Listed(ref values) => name.push_str(&values[position as usize]),
                Values::Steps { first, step, scale, .. } => {
                    _ = write!(name, "{}", Number::new(first + step * i128::from(position), scale))
                }
            }
        }
        let input = |(data, set): (usize, &crate::data::DataSet)| {
            let fields = || {
                positions().flat_map(|(axis, position)| {
                    axis.fields.iter().filter(|field| field.0 == data).map(move |field| (axis, position, field.1))
                })
            };
            let fill = |record: &mut [u8]| {
                fields().try_for_each(|(axis, position, field)| match axis.values {
                    Values::Listed(ref values) => set.format.set_text(record, field, &values[position as usize]),
                    Values::Steps { first, step, .. } => {
                        set.format.set_scaled(record, field, first + step * i128::from(position))
                    }
                })
            };
            fields().next().map(|_| one_record(set, fill)).transpose()
        };
        Ok(Case {
            ordinal,
            name,
            inputs: plan.data.iter().enumerate().map(input).collect::<yang_records::Result<_>>()?,
        })
    }
}
