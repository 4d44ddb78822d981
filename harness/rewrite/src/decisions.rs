//! The places at which a probe logs events, and the routes that those make.

use std::path::Path;

use serde::Deserialize;
use yang_side::{Anchors, Flow, FlowNode, Place, Point, PointId, PointKind, Trace, mark_id};

use crate::router::Router;

/// A probe logs this where it has stopped logging all but the events that are new.
pub(crate) const CUT_SHORT: u32 = u32::MAX;
/// The longest text of a condition that is quoted.
const QUOTED: usize = 120;

/// A place in the code that logs events. They are numbered in the order of the sites, and then of their outcomes.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Site {
    pub line: u32,
    /// The name of the function that it lies in, or that it begins.
    pub function: String,
    #[serde(flatten)]
    pub form: Form,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case")]
pub(crate) enum Form {
    /// A function begins, which ends at this line.
    Function { last: u32 },
    /// A loop or a lambda begins a round. That is no point, but it may show where a record begins.
    Round,
    /// A condition is true, and then false. Each outcome may lead to statements.
    Test { text: String, leads: [Lines; 2] },
    /// A value chooses one of these arms.
    Choice { text: String, arms: Vec<Arm> },
}

/// The first and the last line of some statements.
pub(crate) type Lines = Option<(u32, u32)>;
/// Its label, its line, and its statements.
pub(crate) type Arm = (String, u32, Lines);

impl Form {
    pub fn events(&self) -> usize {
        match self {
            Self::Function { .. } | Self::Round => 1,
            Self::Test { .. } => 2,
            Self::Choice { arms, .. } => arms.len(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub point: Option<PointId>,
    /// The first event of its site.
    pub site: u32,
    pub is_test: bool,
    /// The event that begins its function, where it lies in one.
    pub function: Option<u32>,
}

/// All that a program's probe can log.
#[derive(Default)]
pub struct Decisions {
    pub(crate) events: Vec<Event>,
    points: Vec<Point>,
    flow: Flow,
}

/// Whether a condition only asks if there is more input. A worker's end of input belongs to no case.
fn asks_for_input(text: &str) -> bool {
    ["readLine(", "readline(", "hasNext(", "hasNextLine("].iter().any(|call| text.contains(call))
}

fn quoted(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = text.floor_char_boundary(QUOTED);
    if end < text.len() { format!("{}…", &text[..end]) } else { text }
}

impl Decisions {
    /// The number that the next site's first event gets.
    pub(crate) fn count(&self) -> usize {
        self.events.len()
    }

    /// Adds the sites of one class or module, whose source is `file`.
    pub(crate) fn add(&mut self, file: &str, sites: &[Site]) {
        let is_listed = |form: &Form| match form {
            Form::Test { text, .. } => !asks_for_input(text),
            form => matches!(form, Form::Choice { .. }),
        };
        let deciding: foldhash::HashSet<_> =
            sites.iter().filter(|it| is_listed(&it.form)).map(|it| &it.function).collect();
        let (mut met, mut beginnings) = (foldhash::HashMap::default(), foldhash::HashMap::default());
        for Site { line, function, form } in sites {
            let site = self.events.len() as u32;
            let branch = |name, deed, line, lines| (PointKind::Branch(site), name, Some(deed), line, lines);
            let outcomes = match form {
                // One that decides nothing, such as a getter, is no blind spot worth a verdict.
                Form::Function { last } if deciding.contains(function) => {
                    vec![(PointKind::Paragraph, format!("{function}()"), None, *line, Some((*line, *last)))]
                }
                Form::Test { text, leads } if is_listed(form) => {
                    let text = quoted(text);
                    let outcome =
                        |(it, lines)| branch(format!("{text} is {it}"), format!("made `{text}` {it}"), *line, lines);
                    [(true, leads[0]), (false, leads[1])].map(outcome).into()
                }
                Form::Choice { text, arms } => {
                    let arm = |(label, line, lines): &Arm| {
                        branch(quoted(label), format!("took `{}` of `{}`", quoted(label), quoted(text)), *line, *lines)
                    };
                    arms.iter().map(arm).collect()
                }
                _ => Vec::new(),
            };
            beginnings.extend(matches!(form, Form::Function { .. }).then_some((function, site)));
            let is_test = matches!(form, Form::Test { .. });
            let event = Event { point: None, site, is_test, function: beginnings.get(function).copied() };
            self.events.resize(self.events.len() + form.events(), event);
            for (event, (kind, name, deed, line, lines)) in self.events[site as usize..].iter_mut().zip(outcomes) {
                let description = format!("{file} {function} {name}");
                let count = *met.entry(description.clone()).and_modify(|count| *count += 1).or_insert(0);
                let (id, at) = (mark_id(&format!("{description} {count}")), Place { file: file.to_owned(), line });
                let (rank, next) = (self.points.len(), Vec::new());
                self.flow.0.push(FlowNode { at: at.clone(), name: name.clone(), rank, deed, next });
                self.points.push(Point { id, kind, name, at: Some(at), lines });
                event.point = Some(id);
            }
        }
    }

    /// Each function that decides something, and each outcome of a decision.
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// What a case must do to take each outcome.
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// The lasting names of its places. The files are named from `root`.
    pub fn anchors(&self, root: &Path) -> Anchors {
        let files: indexmap::IndexSet<_> = self.points.iter().filter_map(|it| Some(&it.at.as_ref()?.file)).collect();
        let read = |file: &String| {
            Some((file.clone(), String::from_utf8_lossy(&std::fs::read(root.join(file)).ok()?).into_owned()))
        };
        Anchors::of_lines(files.into_iter().filter_map(read), &self.points)
    }

    /// Adds to a trace of marks the events on some lines that a probe wrote.
    pub fn trace(&self, lines: &[u8], mut trace: Trace) -> Trace {
        let digit = |letter: u8| (letter & 15) + 9 * (letter >> 6);
        let event = |hex: &[u8; 8]| {
            u32::from_le_bytes(std::array::from_fn(|at| digit(hex[2 * at]) << 4 | digit(hex[2 * at + 1])))
        };
        let lines = lines.split(|&byte| byte == b'\n').filter_map(|line| line.get(1..));
        let events = lines.flat_map(|line| line.as_chunks().0).map(event);
        trace.events = events.filter(|&it| it == CUT_SHORT || (it as usize) < self.events.len()).collect();
        let marks = std::mem::replace(&mut trace.route, Router::new(self).route(trace.events.iter().copied()));
        trace.route.extend(marks);
        trace
    }

    /// What has a probe turn over one evaluation of a test in a leg, or with leg 0 anywhere in the case.
    pub fn turn(&self, trace: &Trace, point: PointId, leg: u32) -> Option<Vec<u64>> {
        let (point, label) = yang_side::label_of(point);
        let site = self.events.iter().find(|it| it.point == Some(point) && it.is_test)?.site;
        let all = 0..trace.events.len();
        let stretches = match trace.legs.as_ref().filter(|_| leg != 0) {
            Some(legs) => self.stretches(&trace.events, legs.taken.len() - 1)?.into_iter().nth(leg as usize)?,
            None => vec![all],
        };
        let mut router = Router::new(self);
        let at = stretches.into_iter().flatten().find(|&at| {
            router.take(trace.events[at]).is_some_and(|(event, own)| event.site == site && own == Some(label))
        })?;
        Some(vec![at as u64, site.into()])
    }
}
