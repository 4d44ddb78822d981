//! A side built from COBOL source, and the form in which its program meets each data set.

use std::{path::PathBuf, sync::Arc};

use yang_cobol::{Cobol, FileKind, Options, ProgramFile, Toolchain, Zos};
use yang_compare::Side::Original;
use yang_records::{CarriageControl, Format, FormatOptions, Framing, Signs};
use yang_side::{Setting, Side, Via};

use super::{
    Built, Keyed, Request, Wrapped, calls, database, region,
    zos::{Bridge, OnZos, Purpose, Unchecked, as_on_zos},
};
use crate::Result;

pub(super) fn build(request: &Request, sources: &[PathBuf]) -> Result<Built> {
    let spec = request.spec;
    if sources.is_empty() {
        return Err(request.error("cobol", "name the main program's source file"));
    }
    for (key, paths) in [("cobol", sources), ("copybooks", &spec.copybooks)] {
        for path in paths {
            request.file.existing(&format!("{}.{key}", request.key), path)?;
        }
    }
    let format = spec.columns().map_err(|advice| request.error("source_format", advice))?;
    let ebcdic_collation = match spec.collation.as_deref() {
        None | Some("ascii") => false,
        Some("ebcdic") => true,
        Some(_) => return Err(request.error("collation", r#"write "ascii" or "ebcdic""#)),
    };
    // One program has one sign convention. Data in the other is converted to it.
    let ebcdic_signs =
        request.formats.iter().any(|format| format.encoding().is_ebcdic() || format.signs() == Signs::Ebcdic);
    let database = database::of(request)?;
    let options = Options {
        sources: sources.to_vec(),
        copybooks: spec.copybooks.to_vec(),
        overlay: spec.overlay.clone(),
        dialect: spec.dialect.clone(),
        format,
        ebcdic_signs,
        checks: spec.checks,
        ebcdic_collation,
        flags: binary_size_flag(request).into_iter().chain(spec.flags.iter().cloned()).collect(),
        no_probe: spec.probe == Some(false),
        driver: request.driver,
        zos: None,
        stand_ins: calls::stand_ins(request, &request.formats)?,
        cics: region::of(request)?,
        sql: database.as_ref().map(|(it, _)| it.clone()),
        edited: Vec::new(),
    };
    // Binary fields may lie elsewhere on z/OS.
    let zos_stand_ins = match options.stand_ins.is_empty() {
        true => Vec::new(),
        false => calls::stand_ins(
            request,
            &request.formats.iter().map(as_on_zos).collect::<yang_records::Result<Vec<_>>>()?,
        )?,
    };
    let (zos, is_checked) = (zos_options(request)?, is_checked(request));
    let for_zos = |zos: Zos| Options {
        zos: Some(zos),
        // IBM's compiler reserves fewer words, and takes a name after ASSIGN for a DD name.
        dialect: options.dialect.clone().or((!zos.only_checks).then(|| "ibm".into())),
        flags: spec.flags.to_vec(),
        ebcdic_collation: false,
        stand_ins: zos_stand_ins.clone(),
        no_probe: options.no_probe || zos.only_checks,
        ..options.clone()
    };
    let own = if spec.is_for_zos() { for_zos(zos) } else { options.clone() };
    let (cobol, checking) = std::thread::scope(|scope| {
        let build = |options: &Options| Cobol::build(options, request.setting.clone());
        let checking = is_checked.then(|| scope.spawn(move || build(&for_zos(Zos { only_checks: true, ..zos }))));
        (build(&own), checking.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    });
    let cobol = Arc::new(cobol?);
    database.iter().try_for_each(|it| database::check(request, &cobol, it))?;

    let signs = if ebcdic_signs { Signs::Ebcdic } else { Signs::Ascii };
    let ports = 0..request.formats.len();
    let mut editor =
        Editor { options: own, setting: request.setting.clone(), bridges: Vec::new(), cobol: cobol.clone() };
    let (formats, side): (Vec<_>, Arc<dyn Side>) = if spec.is_for_zos() {
        let (outer, inner): (Vec<_>, Vec<_>) =
            ports.map(|port| zos_formats(request, port, &cobol)).collect::<Result<_>>()?;
        editor.bridges = outer.iter().cloned().zip(inner).map(|(outer, inner)| Bridge::new(outer, inner)).collect();
        let bridges = editor.bridges.clone();
        let purpose = if request.side == Original { Purpose::Doubts } else { Purpose::Gives };
        (outer, Arc::new(Wrapped { side: cobol.clone(), wrapper: OnZos::new(cobol.clone(), purpose, bridges) }))
    } else {
        let format = |port: usize| native_format(request, port, &cobol, in_ascii(&request.formats[port], signs));
        let formats = ports.map(format).collect::<Result<Vec<_>>>()?;
        let side =
            checking.map_or(Ok(cobol.clone() as _), |checking| checked(request, cobol.clone(), &formats, checking))?;
        (formats, side)
    };
    let work_files: Vec<_> = cobol.work_files().iter().map(|file| file.assign.clone()).collect();
    // A file that is assigned to a path may outlast its case.
    let is_own =
        |file: &ProgramFile| file.port.is_some() || (work_files.contains(&file.assign) && !file.assign.contains('/'));
    let is_closed = cobol.files().iter().all(is_own);
    let identity = cobol.identity();
    let mut program_parts: Vec<_> = identity.sources.into_iter().map(|source| source.digest).collect();
    program_parts.sort();
    program_parts.extend([format!("{:?}", (&spec.dialect, spec.checks, ebcdic_collation, &spec.flags))]);
    program_parts.extend(spec.is_for_zos().then(|| format!("{:?}", zos.options)));
    let keyed = (0..request.formats.len()).map(|port| keyed(&cobol, port)).collect();
    let compiled = cobol.compiled().map(|build| (build.folder.display().to_string(), build.reads.clone().portable()));
    let (build_id, reads) = compiled.unwrap_or_default();
    let anchors = cobol.anchors();
    let set_whole = cobol.parameters().iter().filter(|it| it.is_set_whole).map(|it| it.port).collect();
    let built = Built {
        formats,
        work_files,
        is_closed,
        keyed,
        set_whole,
        build_id,
        anchors,
        editor: Some(editor.into()),
        ..request.sharing(side, program_parts)
    };
    let built = built.watched(request, Some(&Toolchain::locate()?));
    built.activity.watch.iter().for_each(|watch| watch.add(&reads));
    Ok(built)
}

/// What it takes to build a side again from edited text.
pub(crate) struct Editor {
    pub options: Options,
    setting: Setting,
    bridges: Vec<Bridge>,
    /// The side as it stands.
    pub cobol: Arc<Cobol>,
}

impl Editor {
    /// The side that has these texts for its sources. It has no probe, and no second run for z/OS.
    pub fn build(&self, edited: Vec<Vec<u8>>) -> yang_side::Result<Arc<dyn Side>> {
        let options = Options { edited, no_probe: true, ..self.options.clone() };
        let cobol = Arc::new(Cobol::build(&options, self.setting.clone())?);
        Ok(match options.zos {
            Some(_) => Arc::new(Wrapped {
                side: cobol.clone(),
                wrapper: OnZos::new(cobol, Purpose::Gives, self.bridges.clone()),
            }),
            None => cobol,
        })
    }
}

/// What the spec says of z/OS.
fn zos_options(request: &Request) -> Result<Zos> {
    let spec = request.spec;
    match (&spec.platform, spec.is_for_zos()) {
        (Some(name), false) if !name.eq_ignore_ascii_case("gnucobol") => {
            return Err(request.error("platform", r#"write "zos" or "gnucobol""#));
        }
        (_, false) if spec.options.is_some() => {
            return Err(request.error("options", r#"these are IBM's; set platform = "zos", or remove them"#));
        }
        (_, true) if spec.collation.as_deref() == Some("ascii") => {
            return Err(request.error("collation", "z/OS orders text as EBCDIC does; remove it"));
        }
        _ => {}
    }
    let mut options = yang_zos::Options::default();
    options.apply(spec.options.as_deref().unwrap_or_default()).map_err(|problem| request.error("options", problem))?;
    Ok(Zos {
        options,
        data_page: request.formats.iter().map(Format::encoding).find(|it| it.is_ebcdic()),
        only_checks: false,
    })
}

/// Whether it is an original that may be from z/OS, for all that the spec says.
fn is_checked(request: &Request) -> bool {
    let may_be_ibms =
        |dialect: &String| ["default", "ibm", "mvs", "cobol"].iter().any(|start| dialect.starts_with(start));
    request.side == Original && request.spec.platform.is_none() && request.spec.dialect.iter().all(may_be_ibms)
}

/// An original under GnuCOBOL that meets its ports in these `formats`, with each answer checked against z/OS's.
fn checked(
    request: &Request,
    side: Arc<Cobol>,
    formats: &[Format],
    checking: yang_side::Result<Cobol>,
) -> Result<Arc<dyn Side>> {
    let why = match checking {
        Ok(zos) => {
            let bridge =
                |(port, outer): (usize, &Format)| Ok(Bridge::new(outer.clone(), zos_formats(request, port, &zos)?.1));
            match formats.iter().enumerate().map(bridge).collect::<Result<_>>() {
                Ok(bridges) => {
                    return Ok(Arc::new(Wrapped { side, wrapper: OnZos::new(zos.into(), Purpose::Checks, bridges) }));
                }
                Err(error) => error.to_string(),
            }
        }
        Err(yang_side::Error::Unusable(why)) if why.contains(yang_cobol::NOT_IBM) => return Ok(side),
        Err(yang_side::Error::Unusable(why)) => why,
        Err(error) => return Err(error.into()),
    };
    let why = why.lines().find(|line| !line.contains("warning:") && !line.ends_with(':')).unwrap_or_default();
    Ok(Arc::new(Wrapped { side, wrapper: Unchecked(why.replace(&format!("{}/", request.file.root.display()), "")) }))
}

fn file_on(cobol: &Cobol, port: usize) -> Option<&ProgramFile> {
    cobol.files().iter().find(|file| file.port == Some(port))
}

/// How the engine is to have a port of a program for z/OS, and how that program has it.
fn zos_formats(request: &Request, port: usize, cobol: &Cobol) -> Result<(Format, Format)> {
    let (file, set) = (file_on(cobol, port), request.sets[port].0);
    let refuse = |problem: String| request.file.error(&format!("data.{}", set.name), problem);
    if request.setting.ports[port].via == Via::Table {
        return Ok((request.formats[port].clone(), request.formats[port].clone()));
    }
    let given = as_on_zos(&request.formats[port]).map_err(|error| refuse(error.to_string()))?;
    if let Some(file) =
        file.filter(|file| file.has_binary && !given.encoding().is_ebcdic() && !given.has_binary_fields())
    {
        return Err(refuse(format!(
            "{} has packed or binary items, so z/OS's bytes cannot be told from text; give a `layout` that shows them, or an EBCDIC `encoding`",
            file.select
        )));
    }
    let Some((file, added)) = file
        .and_then(|file| Some((file, file.control_bytes?)))
        .filter(|_| request.setting.ports[port].via == Via::File)
    else {
        return native_format(request, port, cobol, Ok(given)).map(|format| (format.clone(), format));
    };
    let is_fixed = file.shortest == file.longest;
    let printed = FormatOptions {
        encoding: given.options().encoding,
        framing: Some(if is_fixed { Framing::Fixed } else { Framing::Rdw }),
        record_length: is_fixed.then_some(file.longest + added),
        carriage_control: Some(CarriageControl::Asa),
        ..FormatOptions::default()
    };
    let printed = Format::new(None, &printed).map_err(|error| refuse(error.to_string()))?;
    let lines = native_format(request, port, cobol, Ok(given.clone()))?;
    Ok(match given.framing() == printed.framing() && (!is_fixed || given.record_length() == printed.record_length()) {
        _ if given.is_print_file() => (printed.clone(), printed),
        // The spec describes the very records, with their control characters.
        true => (given.clone(), given),
        // The padding of a printed line is no more the program's doing than the rewrite's.
        false if given.layout().is_none() && !given.framing().is_named() => (printed.clone(), printed),
        false => (lines, printed),
    })
}

/// Makes the program's binary fields as wide as the layouts say that they are.
fn binary_size_flag(request: &Request) -> Option<String> {
    let laid_out = || request.formats.iter().filter(|format| format.layout().is_some());
    laid_out().next()?;
    let size = laid_out().find_map(|format| format.options().binary_size).unwrap_or_default();
    Some(format!("-fbinary-size={}", size.as_str()))
}

/// `format` with the characters and the signs that a program under GnuCOBOL has.
fn in_ascii(format: &Format, signs: Signs) -> yang_records::Result<Format> {
    let encoding = format.encoding().is_ebcdic().then(|| format.encoding().in_ascii_order());
    format.with(FormatOptions { signs: Some(signs), encoding, ..FormatOptions::default() })
}

/// The form in which a program reads or writes a port: `format`, framed as its own SELECT and FD say.
fn native_format(
    request: &Request,
    port: usize,
    cobol: &Cobol,
    format: yang_records::Result<Format>,
) -> Result<Format> {
    let (set, own) = request.sets[port];
    let refuse = |key: &str, problem: String| request.file.error(&format!("data.{}.{key}", set.name), problem);
    let (format, mut changes) =
        (format.map_err(|error| refuse("framing", error.to_string()))?, FormatOptions::default());
    if request.setting.ports[port].via.is_of_cics() {
        return region::format(request, port, &format);
    } else if matches!(request.setting.ports[port].via, Via::Parameter | Via::Call) {
        return calls::format(request, port, cobol.parameters().iter().find(|it| it.port == port), &format);
    }
    if let Some(file) = file_on(cobol, port) {
        let select = file.at.as_ref().map_or_else(|| file.select.clone(), |at| format!("{} ({at})", file.select));
        if file.writes && !request.setting.ports[port].role.is_written() {
            return Err(refuse("role", format!(r#"the program writes {select}; make its role "update" or "output""#)));
        }
        // Data that is only text by default may be any bytes. Data that is said to be text is lines.
        let is_recordwise = format.options().framing.is_some() && file.kind == FileKind::Sequential && !file.advancing;
        let as_it_stands = (format.framing() == Framing::Text && !is_recordwise)
            || own.format.framing.is_some()
            || (format.framing().is_named() && (file.kind == FileKind::LineSequential || format.layout().is_none()));
        // GnuCOBOL carries out ADVANCING itself, and writes no control character.
        if file.advancing && format.is_print_file() {
            changes.carriage_control = Some(CarriageControl::None);
        }
        match file.kind {
            _ if as_it_stands => {}
            FileKind::LineSequential => changes.framing = Some(Framing::Lines),
            _ if file.advancing => changes.framing = Some(Framing::Lines),
            FileKind::Sequential if file.shortest != file.longest => {
                changes.framing = Some(Framing::Rdw);
                changes.rdw_order = Some(yang_records::ByteOrder::Big);
                changes.rdw_counts_header = Some(true);
            }
            _ if format.layout().is_some_and(|layout| layout.length() > file.longest) => {
                let (ours, theirs) = (format.record_length(), file.longest);
                return Err(refuse("layout", format!("it takes {ours} bytes, but a record of {select} has {theirs}")));
            }
            kind => {
                changes.record_length = Some(file.longest);
                changes.framing = Some(if kind == FileKind::Relative { Framing::Relative } else { Framing::Fixed });
            }
        }
    }
    format.with(changes).map_err(|error| refuse("framing", error.to_string()))
}

/// Whether a program meets a port as an indexed or a relative file, and whether its records vary.
fn keyed(cobol: &Cobol, port: usize) -> Keyed {
    let is_keyed = |file: &&ProgramFile| matches!(file.kind, FileKind::Indexed | FileKind::Relative);
    let files = cobol.files().iter().filter(|file| file.port == Some(port)).filter(is_keyed);
    match files.map(|file| file.shortest < file.longest).max() {
        None => Keyed::No,
        Some(false) => Keyed::Fixed,
        Some(true) => Keyed::Varying,
    }
}
