//! The comparer, through its public interface.

mod accounts;
mod causes;
mod changes;
mod dates;
mod formats;
mod growth;
mod json;
mod nulls;
mod pairing;
mod properties;
mod rules;

use std::sync::Arc;

use yang_compare::{Compared, Comparer, Difference, Event, Pairing, Rule, SetAside};
use yang_records::{Format, FormatOptions, Layout};

/// A format from the clauses of a record's fields and its options, as `name=value` words.
fn format(fields: &[&str], options: &str) -> Format {
    let lines: String = fields
        .iter()
        .map(|field| {
            let level = if field.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "05 " };
            format!("           {level}{field}.\n")
        })
        .collect();
    let layout = (!fields.is_empty()).then(|| Arc::new(Layout::parse(&format!("       01 REC.\n{lines}")).unwrap()));
    let options = options.split_whitespace().map(|word| {
        let (name, value) = word.split_once('=').unwrap();
        (name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into()))
    });
    let options: FormatOptions = serde_json::from_value(serde_json::Value::Object(options.collect())).unwrap();
    Format::new(layout, &options).unwrap()
}

fn hex(digits: &str) -> Vec<u8> {
    digits.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

fn rule(json: &str) -> Rule {
    serde_json::from_str(&format!(r#"{{"why": "a reason", {json}}}"#)).unwrap()
}

/// One comparison of a data set called `OUT`.
#[derive(Clone)]
struct Check {
    formats: [Format; 2],
    pairing: Pairing,
    rules: Vec<Rule>,
}

impl Check {
    fn between(original: Format, replacement: Format) -> Self {
        Self { formats: [original, replacement], pairing: Pairing::Position, rules: Vec::new() }
    }

    fn of(fields: &[&str], options: &str) -> Self {
        Self::between(format(fields, options), format(fields, options))
    }

    fn csv() -> Self {
        Self::of(&[], "framing=csv")
    }

    fn text() -> Self {
        Self::of(&[], "framing=text")
    }

    fn key(self, fields: &[&str]) -> Self {
        Self { pairing: Pairing::Key(fields.iter().map(|&field| field.into()).collect()), ..self }
    }

    fn unordered(self) -> Self {
        Self { pairing: Pairing::Unordered, ..self }
    }

    fn rule(mut self, json: &str) -> Self {
        self.rules.push(rule(json));
        self
    }

    fn comparer(&self) -> Result<Comparer, yang_compare::SetupError> {
        Comparer::new("OUT", &self.formats[0], &self.formats[1], &self.pairing, &self.rules)
    }

    fn run(&self, original: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>) -> (Vec<Event>, Compared) {
        let mut events = Vec::new();
        let compared =
            self.comparer().unwrap().compare(original.as_ref(), replacement.as_ref(), &mut |event| events.push(event));
        (events, compared)
    }

    fn differences(&self, original: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>) -> Vec<Difference> {
        let visible = |event| match event {
            Event::Difference(difference) => Some(difference),
            Event::Hidden { .. } => None,
        };
        self.run(original, replacement).0.into_iter().filter_map(visible).collect()
    }

    /// Asserts the events, each as `[key] field: original -> replacement (cause)`.
    #[track_caller]
    fn gives(&self, original: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>, expected: &[&str]) {
        let (events, compared) = self.run(original, replacement);
        assert_eq!(compared.failure, None);
        assert_eq!(events.iter().map(line).collect::<Vec<_>>(), expected);
        assert!(compared.records > 0, "nothing was compared");
    }

    /// The parts that were set aside in two outputs that agree, each as `side part excerpt`.
    #[track_caller]
    fn set_aside(&self, original: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>) -> Vec<String> {
        self.gives(&original, &replacement, &[]);
        let named = |aside: SetAside| format!("{} {} {}", aside.side, aside.part, aside.excerpt.unwrap_or_default());
        self.run(original, replacement).1.set_aside.into_iter().map(|aside| named(aside).trim().to_owned()).collect()
    }

    fn slugs(&self, original: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>) -> Vec<&'static str> {
        self.differences(original, replacement).iter().map(|difference| difference.cause.slug()).collect()
    }
}

fn line(event: &Event) -> String {
    let (difference, hidden) = match event {
        Event::Difference(difference) => (difference, String::new()),
        Event::Hidden { rule, difference } => (difference, format!(" hidden by {rule}")),
    };
    let key = difference.key.as_ref().map(|key| format!("[{}] ", key.join("|"))).unwrap_or_default();
    let field = difference.field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default();
    let [original, replacement] =
        [&difference.original, &difference.replacement].map(|side| side.value.as_deref().unwrap_or("-"));
    format!("{key}{field}{original} -> {replacement} ({}){hidden}", difference.cause.id_text())
}
