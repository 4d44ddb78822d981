//! The data that a step's programs need: their files and tables, their standard streams, their parameters and their stand-ins.

use std::collections::{BTreeMap, BTreeSet};

use yang_cobol::{FileKind, Giver};
use yang_engine::spec::marks::MARK;
use yang_jcl::{At, Dd, Gap};
use yang_records::Framing;
use yang_side::{Role, Via, wire::names::RETURN_CODE};

use crate::{
    checkout::Checkout,
    ddl::Ddl,
    original::{Original, StandIn},
    program::{File, Program},
    shape::Shape,
};

/// What a step's programs do with one DD name.
pub struct Need {
    pub dd: String,
    pub at: At,
    pub about: String,
    pub shape: Shape,
    pub via: Via,
    pub role: Role,
    /// Whether it is opened as `OUTPUT` or `EXTEND`, so that it may be new.
    pub may_be_new: bool,
    pub is_created: bool,
    pub is_optional: bool,
    /// The program that it stands in for.
    pub program: Option<String>,
    /// The fields of a call that seem only to take its answer.
    pub ignored: Vec<String>,
    /// Where there is no `DD` to say so, the name of its data set and its first content.
    pub dsn: Option<String>,
    pub given: Option<String>,
}

/// All that `original` needs. With `is_called`, its first program is a subprogram.
pub fn of(original: &mut Original, is_called: bool, checkout: &Checkout, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let tables = tables(original, checkout, gaps);
    let main = &original.programs[0];
    let parameters = main.parameters.iter().filter(|_| is_called).map(|parameter| {
        let about = format!("A parameter, at {}, which {}.", parameter.at, verb_for(parameter.role));
        Need::new(
            &parameter.name,
            &parameter.at,
            about,
            Shape::of_items(main, &[&parameter.name]),
            Via::Parameter,
            parameter.role,
        )
    });
    let mut needs: Vec<_> = parameters.collect();
    for need in original.programs.iter().flat_map(|program| of_program(program, gaps)) {
        let Some(same) = needs.iter_mut().find(|other| other.dd == need.dd) else {
            needs.push(need);
            continue;
        };
        same.role = if same.role == need.role { same.role } else { Role::Update };
        same.may_be_new |= need.may_be_new;
        if need.shape.detail > same.shape.detail {
            same.shape = need.shape;
        }
    }
    needs.extend(tables);
    let is_mute = needs.iter().all(|need| !need.role.is_written());
    if let Some(program) = original.displayer().filter(|_| is_mute) {
        let (at, shape) = (&program.displays[0].at, Shape::of_stream(program, &program.displays));
        needs.push(Need::new(
            "SYSOUT",
            at,
            format!("What DISPLAY writes, first at {at}."),
            shape,
            Via::Stdout,
            Role::Output,
        ));
    } else if let Some(first) = main.parameters.first().filter(|_| is_mute && is_called) {
        let about = "The code that each call returns.".to_owned();
        needs.push(Need::new(RETURN_CODE, &first.at, about, Shape::default(), Via::Parameter, Role::Output));
    }
    needs.extend(original.stand_ins.iter().flat_map(Need::stand_in));
    needs
}

/// The tables that `original` needs. It learns its schema.
pub fn tables(original: &mut Original, checkout: &Checkout, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let statements = || original.programs.iter().flat_map(|program| &program.sql);
    let Some(Ddl { schema, files }) = statements().next().map(|_| checkout.ddl()) else { return Vec::new() };
    let (mut used, mut changed, mut told) = (BTreeMap::<usize, &At>::new(), BTreeSet::new(), BTreeSet::new());
    for (at, text) in statements() {
        match yang_sql::check(schema, text) {
            Ok(reach) => {
                reach.used.iter().for_each(|&table| _ = used.entry(table).or_insert(at));
                changed.extend(reach.changed);
            }
            Err(problem) if told.insert(problem.clone()) => {
                let is_unknown = problem.starts_with("the schema has no");
                let ways = if is_unknown { " Name its DDL to `yang init`, or its folder with --search." } else { "" };
                gaps.push(Gap::blocking(at, format!("This SQL cannot run as it stands: {problem}.{ways}")));
            }
            Err(_) => {}
        }
    }
    let need = |(&number, at): (&usize, &&At)| {
        let table = &schema.tables[number];
        let about = format!("A table, first needed at {at}. It is empty until its file has rows.");
        let role = if changed.contains(&number) { Role::Update } else { Role::Input };
        let header = Vec::from_iter(table.columns.iter().map(|column| &*column.name)).join(",");
        Need { given: Some(header + "\n"), ..Need::new(&table.name, at, about, Shape::default(), Via::Table, role) }
    };
    let needs = Vec::from_iter(used.iter().map(need));
    let is_needed = |own: &yang_sql::Schema| own.has_views() || needs.iter().any(|need| own.find(&need.dd).is_some());
    original.schema = Some(files.iter().filter(|(_, own)| is_needed(own)).map(|(path, _)| path.clone()).collect());
    needs
}

fn verb_for(role: Role) -> &'static str {
    match role {
        Role::Input => "is only read",
        Role::Output => "is always set before it is read",
        Role::Update => "may be changed",
    }
}

fn of_program(program: &Program, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let mut needs = Vec::new();
    for file in &program.files {
        let (shape, select) = (Shape::of_file(program, file), &file.select);
        if file.kind == FileKind::Indexed && shape.key.is_empty() {
            let problem = "is not in its record, which cobc will refuse. Correct a copy of the program.";
            gaps.push(Gap::blocking(&file.at, format!("The RECORD KEY of {select} {problem}")));
        }
        match Need::file(file, shape) {
            Some(need) => needs.push(need),
            None => gaps.push(Gap::new(&file.at, format!("{select} is never opened, and is left out."))),
        }
    }
    if let Some(at) = program.accepts.first().map(|first| &first.at) {
        let (about, shape) =
            (format!("What ACCEPT reads, first at {at}."), Shape::of_stream(program, &program.accepts));
        needs.push(Need::new("SYSIN", at, about, shape, Via::Stdin, Role::Input));
    }
    needs
}

impl Need {
    fn file(file: &File, shape: Shape) -> Option<Self> {
        let modes = [
            (file.is_read, "INPUT"),
            (file.is_created, "OUTPUT"),
            (file.is_updated, "I-O"),
            (file.is_extended, "EXTEND"),
        ];
        let modes: Vec<_> = modes.into_iter().filter_map(|(is_used, mode)| is_used.then_some(mode)).collect();
        let role = match modes[..] {
            [] => return None,
            ["INPUT"] => Role::Input,
            ["OUTPUT"] | ["OUTPUT", "EXTEND"] => Role::Output,
            _ => Role::Update,
        };
        let about = format!("{} at {}, opened as {}.", file.select, file.at, modes.join(" and "));
        Some(Self {
            may_be_new: file.is_created || file.is_extended,
            is_created: file.is_created,
            is_optional: file.is_optional,
            ..Self::new(&file.dd, &file.at, about, shape, file.via, role)
        })
    }

    pub fn new(dd: &str, at: &At, about: String, shape: Shape, via: Via, role: Role) -> Self {
        let (dd, at, [may_be_new, is_created, is_optional]) = (dd.to_owned(), at.clone(), [false; 3]);
        let (program, ignored, dsn, given) = Default::default();
        Self { dd, at, about, shape, via, role, may_be_new, is_created, is_optional, program, ignored, dsn, given }
    }

    /// Its answers, unless it gives none, and the calls made to it.
    pub fn stand_in(stand_in: &StandIn) -> Vec<Self> {
        let StandIn { name, at, shape, fields, with_code } = stand_in;
        let given_by = |giver| Vec::from_iter(fields.iter().filter(|it| it.1 == giver).map(|it| it.0.clone()));
        let need = |dd: &str, about: String, shape: Shape, role| Self {
            program: Some(name.clone()),
            ..Self::new(dd, at, about, shape, Via::Call, role)
        };
        let [mut key, answered, mut unknown] = [Giver::Caller, Giver::Callee, Giver::Unknown].map(given_by);
        // Where nothing else can be the answer, it may come back in a field that was filled in.
        let is_mute = answered.is_empty() && unknown.is_empty() && with_code.is_none();
        if is_mute { &mut unknown } else { &mut key }.extend(given_by(Giver::CallerFirst));
        if answered.is_empty() && unknown.is_empty() && with_code.is_none() {
            let about = format!(
                "The calls of {name}, first at {at}. If it answers in its arguments, add an input with a `key`."
            );
            return vec![need(name, about, shape.clone(), Role::Output)];
        }
        key.extend(
            (!unknown.is_empty())
                .then(|| format!("{MARK}: the fields that {name} only reads, among {}", unknown.join(", "))),
        );
        let answers = Shape { key, ..with_code.as_ref().unwrap_or(shape).clone() };
        let about = format!(
            "The answers of {name}, called at {at}. A call takes the row that has its `key`, and gets the other fields back."
        );
        let calls = need(&format!("{name}-CALLS"), format!("The calls of {name}."), shape.clone(), Role::Output);
        vec![need(name, about, answers, Role::Input), Self { ignored: answered, ..calls }]
    }

    /// Where its `DD` disagrees with the program.
    pub fn doubt(&self, dd: &Dd) -> Option<Gap> {
        let (name, length) = (&dd.name, self.shape.length);
        let problem = match (dd.recfm.as_deref().unwrap_or("F"), dd.lrecl) {
            _ if !self.shape.format.framing.is_some_and(Framing::is_fixed) => return None,
            (recfm, _) if recfm.starts_with('V') => format!(
                r#"{name} has RECFM={recfm}, but the program's records are fixed. If its data has descriptor words, set framing = "rdw"."#
            ),
            (recfm, Some(lrecl)) if lrecl != length && !recfm.ends_with(['A', 'M']) => format!(
                "{name} has LRECL={lrecl}, but the program's records have {length} bytes. The draft follows the program."
            ),
            _ => return None,
        };
        Some(Gap::new(&dd.at, problem))
    }
}
