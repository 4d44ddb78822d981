//! The region of a CICS side: its definitions, and the data set that each resource is.

use std::path::PathBuf;

use yang_cics::{File, Key, Queue, Region, csd};
use yang_records::{Format, FormatOptions, Framing};
use yang_result::suggest;
use yang_side::{Via, wire::names};

use super::{Request, calls, zos::as_on_zos};
use crate::{
    Result,
    data::cics::maps,
    spec::{CicsSpec, cics::read},
};

/// The side's region and the files that describe it, if it has one.
pub(super) fn of(request: &Request) -> Result<Option<(Region, Vec<PathBuf>)>> {
    let (file, ports) = (request.file, &request.setting.ports);
    let Some(cics) = &request.spec.cics else {
        let is_stray = |via: Via| via.is_of_cics() && (via != Via::Fault || request.spec.schema.is_empty());
        return ports.iter().position(|port| is_stray(port.via)).map_or(Ok(None), |port| {
            let remedy = format!("this goes with CICS; add [{}.cics]", request.side);
            Err(file.error(&format!("data.{}.via", request.sets[port].0.name), remedy))
        });
    };
    if !request.spec.is_for_zos() {
        return Err(request.error("platform", r#"CICS is modelled as it is on z/OS; write "zos""#));
    }
    let (mapsets, terminal) = maps(file)?;
    let resources =
        cics.csd.iter().map(|path| read(&file.root, path, csd::parse)).collect::<Result<Vec<_>>>()?.concat();
    let transactions = resources.iter().filter(|it| it.kind == "TRANSACTION");
    let transactions = transactions.filter_map(|it| Some((it.name.clone(), it.get("PROGRAM")?.to_owned())));
    let recoverable =
        resources.iter().filter_map(csd::Resource::recoverable).chain(cics.recoverable.iter().map(String::as_str));
    let mut region = Region {
        transactions: cics
            .transactions
            .iter()
            .map(|(name, it)| (name.clone(), it.to_uppercase()))
            .chain(transactions)
            .collect(),
        defined: (!cics.csd.is_empty())
            .then(|| resources.iter().map(|it| (it.kind.clone(), it.name.clone())).collect()),
        mapsets: cics.maps.iter().map(|path| mapsets[path].clone()).collect(),
        terminal: terminal.clone(),
        settings: resources.iter().flat_map(csd::Resource::settings).collect(),
        channel: cics.channel.clone().unwrap_or_else(|| "CHANNEL".to_owned()),
        recoverable: recoverable.map(str::to_owned).collect(),
        ..Region::default()
    };
    for port in 0..ports.len() {
        add(&mut region, request, cics, port)?;
    }
    if let Some((name, path)) =
        cics.paths.iter().find(|(name, _)| region.files.iter().flat_map(|it| &it.keys).all(|it| it.name != **name))
    {
        let hint = suggest(&path.file, region.files.iter().map(|it| &*it.keys[0].name));
        return Err(
            request.error(&format!("cics.paths.{name}"), format!("{} is no indexed data set; {hint}", path.file))
        );
    }
    let (files, queues) = (region.files.iter().map(|it| &*it.keys[0].name), region.queues.iter().map(|it| &*it.name));
    let is_known =
        |name: &&String| files.clone().any(|it| it == *name) || queues.clone().any(|it| it.starts_with(*name));
    if let Some(name) = cics.recoverable.iter().find(|name| !is_known(name)) {
        let hint = suggest(name, files.chain(queues));
        return Err(request.error("cics.recoverable", format!("{name} is no file, and begins no queue's name; {hint}")));
    }
    match (region.turns.is_some(), region.screens.is_some(), region.commarea.is_some() || !region.containers.is_empty())
    {
        (true, _, true) => Err(request
            .error("cics", "a case is a conversation or a call; remove the terminal, or the commarea and containers")),
        (true, false, _) | (false, true, _) => {
            Err(request.error("cics", r#"a terminal is two data sets with via = "terminal": an input and an output"#))
        }
        _ => Ok(Some((region, [&cics.maps[..], &cics.csd].concat()))),
    }
}

/// The form in which the region has a port, given its `format` otherwise.
pub(super) fn format(request: &Request, port: usize, format: &Format) -> Result<Format> {
    match (request.setting.ports[port].via, format.layout()) {
        (Via::Container, None) => Ok(format.clone()),
        (Via::Queue, None) => format
            .with(FormatOptions { framing: Some(Framing::Lines), ..FormatOptions::default() })
            .map_err(|error| request.file.error(&format!("data.{}", request.sets[port].0.name), error)),
        _ => calls::format(request, port, None, format),
    }
}

/// Makes a port the resource of its name.
fn add(region: &mut Region, request: &Request, cics: &CicsSpec, port: usize) -> Result<()> {
    let (own, set) = (&request.setting.ports[port], request.sets[port].0);
    let refuse = |problem: String| request.file.error(&format!("data.{}", set.name), problem);
    let given = as_on_zos(&request.formats[port]).map_err(|error| refuse(error.to_string()))?;
    let length =
        if own.via.is_of_cics() { format(request, port, &given)?.layout().map_or(0, |it| it.length()) } else { 0 };
    let queue = Queue { name: own.name.clone(), port, length };
    match own.via {
        Via::Terminal if own.role.is_read() => region.turns = Some(port),
        Via::Terminal => region.screens = Some(port),
        Via::Commarea => region.commarea = Some((port, length)),
        Via::Queue => region.queues.push(queue),
        Via::Container => region.containers.push(queue),
        Via::Counter => region.counters.push((queue.name, port)),
        Via::Fault => region.faults = Some(port),
        Via::Call | Via::Stdout | Via::Table => {}
        Via::File if given.framing() == Framing::Indexed && !set.key.is_empty() => {
            let key = |name: &str, fields: &[usize]| {
                let fields: Vec<_> = fields.iter().map(|&field| &given.fields()[field]).collect();
                let (offset, length) = (fields.first()?.offset, fields.iter().map(|field| field.length).sum());
                let is_one_run = fields.windows(2).all(|pair| pair[0].offset + pair[0].length == pair[1].offset);
                is_one_run.then(|| Key { name: name.to_owned(), offset, length })
            };
            let own_key = key(&own.name.to_uppercase(), &set.key);
            let mut keys = vec![own_key.ok_or_else(|| refuse("a file's `key` must be one run of bytes".into()))?];
            for (name, path) in cics.paths.iter().filter(|(_, path)| names::same(&path.file, &own.name)) {
                let found = key(name, &given.layout().map(|layout| layout.select(&path.key)).unwrap_or_default());
                let problem =
                    || request.error(&format!("cics.paths.{name}"), format!("{} has no field {}", set.name, path.key));
                keys.push(found.ok_or_else(problem)?);
            }
            let is_recoverable = region.recoverable.contains(&keys[0].name);
            region.files.push(File { port, length: given.record_length(), is_recoverable, keys });
        }
        Via::File => {
            return Err(refuse(
                r#"a file of CICS needs framing = "indexed", a `layout` and a `key`; or give it a `via`"#.into(),
            ));
        }
        Via::Stdin | Via::Parameter => {
            return Err(refuse("a program under CICS has no such input; give it another `via`".into()));
        }
    }
    Ok(())
}
