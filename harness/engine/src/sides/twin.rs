//! A side that is a twin: proved, built and run from one reading of its source.

use std::{fs, path::Path, sync::Arc};

use yang_prover::{Twin, TwinOptions};
use yang_records::{Format, Framing};
use yang_side::{Anchors, Side, Source};

use super::{Built, Request};
use crate::Result;

pub(super) fn build(request: &Request, path: &Path) -> Result<Built> {
    let spec = request.spec;
    request.file.existing(&format!("{}.twin", request.key), path)?;
    let formats = request.formats.iter().map(as_records).collect::<yang_records::Result<Vec<_>>>()?;
    let keys = request.sets.iter().map(|(set, _)| set.key.clone()).collect();
    let options = TwinOptions {
        keys,
        entry: spec.entry.clone(),
        checked: spec.checks,
        watch: spec.watch,
        ..TwinOptions::default()
    };
    let twin = Arc::new(Twin::build(path, request.setting.clone(), formats.clone(), &options)?);
    let proof = twin.proof().clone();
    let program_parts = [proof.digests.source.clone(), spec.entry.clone().unwrap_or_default()];
    let with_text = |Source { file, .. }| Some((file.clone(), fs::read_to_string(request.file.root.join(file)).ok()?));
    let anchors = Anchors::of_lines(twin.identity().sources.into_iter().filter_map(with_text), &twin.points()).into();
    Ok(Built { formats, anchors, proof: Some(proof), twin: Some(twin.clone()), ..request.sharing(twin, program_parts) })
}

/// A twin maps fields by name, so it has no use for a table.
fn as_records(format: &Format) -> yang_records::Result<Format> {
    match format.layout() {
        Some(_) if format.framing().is_named() => format.with_framing(Framing::Fixed),
        _ => Ok(format.clone()),
    }
}
