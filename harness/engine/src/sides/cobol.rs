//! A side built from COBOL source, and the form in which its program meets each data set.

use std::path::PathBuf;

use yang_cobol::{Cobol, FileKind, Options, ProgramFile, Toolchain};
use yang_records::{Format, FormatOptions, Framing, Signs};
use yang_side::Side;

use super::{Built, Keyed, Request};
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
    };
    let cobol = Cobol::build(&options, request.setting.clone())?;

    let signs = if ebcdic_signs { Signs::Ebcdic } else { Signs::Ascii };
    let format = |port| native_format(request, port, cobol.files().iter().find(|file| file.port == Some(port)), signs);
    let formats = (0..request.formats.len()).map(format).collect::<Result<_>>()?;
    let work_files: Vec<_> = cobol.work_files().iter().map(|file| file.assign.clone()).collect();
    // A file that is assigned to a path may outlast its case.
    let is_own =
        |file: &ProgramFile| file.port.is_some() || (work_files.contains(&file.assign) && !file.assign.contains('/'));
    let is_closed = cobol.files().iter().all(is_own);
    let identity = cobol.identity();
    let mut program_parts: Vec<_> = identity.sources.into_iter().map(|source| source.digest).collect();
    program_parts.sort();
    program_parts.extend([format!("{:?}", (&spec.dialect, spec.checks, ebcdic_collation, &spec.flags))]);
    let keyed = (0..request.formats.len()).map(|port| keyed(&cobol, port)).collect();
    let compiled = cobol.compiled().map(|build| (build.folder.display().to_string(), build.reads.clone().portable()));
    let (build_id, reads) = compiled.unwrap_or_default();
    let anchors = cobol.anchors();
    let built =
        Built { formats, work_files, is_closed, keyed, build_id, anchors, ..request.built(cobol, program_parts) };
    let built = built.watched(request, Some(&Toolchain::locate()?));
    built.activity.watch.iter().for_each(|watch| watch.add(&reads));
    Ok(built)
}

/// Makes the program's binary fields as wide as the layouts say that they are.
fn binary_size_flag(request: &Request) -> Option<String> {
    let laid_out = || request.formats.iter().filter(|format| format.layout().is_some());
    laid_out().next()?;
    let size = laid_out().find_map(|format| format.options().binary_size).unwrap_or_default();
    Some(format!("-fbinary-size={}", size.as_str()))
}

/// The form in which a program under GnuCOBOL reads or writes a port: in ASCII, framed as its own
/// SELECT and FD say.
fn native_format(request: &Request, port: usize, file: Option<&ProgramFile>, signs: Signs) -> Result<Format> {
    let (format, (set, own)) = (&request.formats[port], request.sets[port]);
    let refuse = |key: &str, problem: String| request.file.error(&format!("data.{}.{key}", set.name), problem);
    let mut changes = FormatOptions { signs: Some(signs), ..FormatOptions::default() };
    if format.encoding().is_ebcdic() {
        changes.encoding = Some(format.encoding().in_ascii_order());
    }
    if let Some(file) = file {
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
            changes.carriage_control = Some(yang_records::CarriageControl::None);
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
