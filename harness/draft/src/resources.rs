//! The data that the programs of a region need: a terminal, a commarea or containers, and files, queues and counters.

use std::{ops::Range, sync::Arc};

use indexmap::IndexMap;
use yang_engine::spec::{is_name, marks::MARK};
use yang_jcl::{At, Gap};
use yang_records::{Framing, Layout};
use yang_side::{Role, Via};

use crate::{
    estate::Estate,
    needs::Need,
    original::Original,
    program::{Command, Program},
    region::Region,
    samples::qualifiers,
    shape::{Shape, fields_at},
};

const COMMAREA: &str = "DFHCOMMAREA";

/// The commands that use one resource, each with its program.
type Uses<'p> = Vec<(&'p Program, &'p Command)>;

/// All that `original` needs in its `region`, which learns its paths and its channel.
pub fn of(original: &Original, region: &mut Region, estate: &Estate, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let mut needs = way_in(&original.programs, region, gaps);
    needs.extend(files(&original.programs, region, estate, gaps));
    for (option, via) in [("QUEUE", Via::Queue), ("COUNTER", Via::Counter)] {
        let each = by_name(&original.programs, option, gaps).into_iter();
        needs.extend(each.map(|(name, uses)| {
            let need = need(&name, &uses, via);
            // What the programs fill themselves may start empty.
            Need { given: (need.role == Role::Update).then(String::new), ..need }
        }));
    }
    needs.extend(original.stand_ins.iter().flat_map(Need::stand_in));
    needs
}

/// The uses of each resource that an option names.
fn by_name<'p>(programs: &'p [Arc<Program>], option: &str, gaps: &mut Vec<Gap>) -> IndexMap<String, Uses<'p>> {
    let mut all: IndexMap<_, Uses> = IndexMap::new();
    for (program, command) in programs.iter().flat_map(|it| it.commands.iter().map(move |command| (&**it, command))) {
        let Some(argument) = command.get(option) else { continue };
        let names: Vec<_> = argument.values.iter().filter(|name| is_name(name)).collect();
        if names.is_empty() {
            let ways = "Add a data set for each name that it may have.";
            gaps.push(Gap::new(&command.at, format!("The {option} of this {} cannot be told. {ways}", command.name)));
        }
        names.into_iter().for_each(|name| all.entry(name.clone()).or_default().push((program, command)));
    }
    all
}

/// A resource with its role, and with the longest and most detailed record that is sent to it or taken from it.
fn need(name: &str, uses: &Uses, via: Via) -> Need {
    let any = |verbs: &[&str]| uses.iter().any(|(_, it)| verbs.iter().any(|verb| it.name.starts_with(verb)));
    let is_written = any(&["WRITE", "REWRITE", "DELETE", "PUT", "READQ TD"]);
    let role = match (via, is_written, any(&["READ", "GET"])) {
        (Via::Counter, ..) | (Via::File, true, _) | (_, true, true) => Role::Update,
        (_, true, false) => Role::Output,
        (_, false, _) => Role::Input,
    };
    let shapes: Vec<_> =
        uses.iter().filter_map(|(program, it)| Some(Shape::of_items(program, &[it.area()?]))).collect();
    // A file that is only deleted from shows nothing but its key.
    let key =
        || uses.iter().find_map(|(program, it)| Some(Shape::of_items(program, &[it.get("RIDFLD")?.item.as_ref()?])));
    let varies =
        uses.iter().any(|(_, it)| it.name.starts_with("WRITE") && it.get("LENGTH").is_some_and(|it| it.item.is_some()));
    let is_text =
        varies || shapes.iter().any(|it| it.length != shapes[0].length) || shapes.iter().all(|it| it.detail < 2);
    let best = shapes.into_iter().rev().max_by_key(|it| (it.length, it.detail)).or_else(key);
    let shape = best.filter(|_| !(via == Via::Queue && is_text)).unwrap_or_default();
    let (_, first) = uses[0];
    Need::new(name, &first.at, format!("First used by the {} at {}.", first.name, first.at), shape, via, role)
}

/// What a case gives the first program, and takes from it.
fn way_in(programs: &[Arc<Program>], region: &mut Region, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let (main, at) = (&programs[0], At::new(&programs[0].path, 1));
    let made = |name, about: &str, via, role| Need::new(name, &at, about.into(), Shape::default(), via, role);
    if let Some(turn) = region.first_turn.clone() {
        let turns = made("TURNS", "What is typed, with a row for each turn.", Via::Terminal, Role::Input);
        let screens = made("SCREENS", "The screen after each turn.", Via::Terminal, Role::Output);
        return vec![Need { given: Some(turn), ..turns }, screens];
    }
    // A commarea is often only bytes, which are moved to the record that describes them.
    let own = COMMAREA.to_owned();
    let copies = main.moves.iter().filter(|(from, _)| from == COMMAREA).map(|(_, to)| to);
    let shapes = copies.chain([&own]).map(|name| Shape::of_items(main, &[name]));
    match shapes.max_by_key(|it| it.detail).filter(|it| it.length > 1) {
        Some(shape) => {
            let about = "What the program is linked to with, and leaves.";
            vec![Need { shape, ..made("COMMAREA", about, Via::Commarea, Role::Update) }]
        }
        None => {
            let containers = by_name(&programs[..1], "CONTAINER", gaps);
            region.channel = containers.values().flatten().find_map(|(_, it)| it.values("CHANNEL").first().cloned());
            containers.iter().map(|(name, uses)| need(name, uses, Via::Container)).collect()
        }
    }
}

fn files(programs: &[Arc<Program>], region: &mut Region, estate: &Estate, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let files = || region.resources.iter().filter(|it| it.kind == "FILE");
    let dsn_of = |name: &str| Some(region.find("FILE", name)?.get("DSNAME")?.to_owned());
    // For each file: its data set, its uses, those by its own key, and its paths.
    let mut all: IndexMap<String, (Option<String>, Uses, Uses, Vec<_>)> = IndexMap::new();
    for (name, uses) in by_name(programs, "FILE", gaps) {
        let dsn = dsn_of(&name);
        let base = dsn.as_ref().and_then(|dsn| estate.under(dsn));
        let defined = |dsn: &String| Some(files().find(|it| it.get("DSNAME") == Some(dsn))?.name.clone());
        let file = base.and_then(|dsn| defined(dsn).or_else(|| qualifiers(dsn).pop())).unwrap_or_else(|| name.clone());
        let entry =
            all.entry(file).or_insert_with(|| (base.cloned().or(dsn.clone()), Vec::new(), Vec::new(), Vec::new()));
        entry.1.extend(&uses);
        match base.and(dsn) {
            Some(path) => entry.3.push((name, estate.key_of_path(&path))),
            None => entry.2.extend(uses),
        }
    }
    let mut needs = Vec::new();
    for (name, (dsn, uses, keyed, paths)) in all {
        let (mut need, cluster) = (need(&name, &uses, Via::File), dsn.as_ref().and_then(|dsn| estate.cluster(dsn)));
        let layout = need.shape.resolved().and_then(|format| format.layout().cloned());
        let fields = |key: Option<Range<usize>>| Some(fields_at(layout.as_ref()?, key?)).filter(|it| !it.is_empty());
        let key = cluster.and_then(|it| it.key.clone()).or_else(|| key_by_use(&name, layout.as_ref()?, &keyed, gaps));
        need.shape.key = fields(key).unwrap_or_else(|| vec![format!("{MARK}: the fields of the key of {name}")]);
        let stated = region.find("FILE", &name).and_then(|it| it.get("RECORDSIZE")?.parse().ok());
        need.shape.format.record_length = cluster.map(|it| it.length).or(stated).filter(|&it| it > need.shape.length);
        need.shape.format.framing = Some(Framing::Indexed);
        for (path, key) in paths {
            let field = fields(key).filter(|it| it.len() == 1).map(|mut it| it.remove(0));
            let field = field.unwrap_or_else(|| format!("{MARK}: the field or group that is the key of {path}"));
            region.paths.insert(path, (name.clone(), field));
        }
        needs.push(Need { dsn, ..need });
    }
    needs
}

/// The bytes of a file's key, as its commands show them: a `RIDFLD` in the record, or one that is moved to or from a field
/// of it. Failing that, the key is taken to be the first run of fields that is as long.
fn key_by_use(file: &str, layout: &Layout, uses: &Uses, gaps: &mut Vec<Gap>) -> Option<Range<usize>> {
    let keys = || uses.iter().filter_map(|&(program, it)| Some((program, it, it.get("RIDFLD")?.item.as_ref()?)));
    let length = |program: &Program, name: &String| Shape::of_items(program, &[name]).length;
    let bytes = |name: &str| {
        let fields: Vec<_> = layout.select(name).into_iter().map(|it| &layout.fields()[it]).collect();
        Some(fields.first()?.offset..fields.last().map(|it| it.offset + it.length)?)
    };
    let moved = |(program, _, key): (&Program, _, &String)| {
        let others =
            program.moves.iter().filter(|(from, to)| from == key || to == key).flat_map(|(from, to)| [from, to]);
        others.filter_map(|name| bytes(name)).find(|it| it.len() == length(program, key))
    };
    keys().find_map(|(.., key)| bytes(key)).or_else(|| keys().find_map(moved)).or_else(|| {
        let (program, command, key) = keys().next()?;
        let ends: Vec<_> = layout.fields().iter().map(|it| it.offset + it.length).collect();
        let mut runs = layout.fields().iter().map(|it| it.offset..it.offset + length(program, key));
        let run = runs.find(|run| ends.contains(&run.end))?;
        let why = "No DEFINE says where its key is, so the first fields of that length are taken. Check its `key`.";
        gaps.push(Gap::new(&command.at, format!("{file} is read by {key}. {why}")));
        Some(run)
    })
}
