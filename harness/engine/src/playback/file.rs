//! The recording on disk: a line that names the format, a line of JSON that says what was recorded,
//! and the observations. All but the first line is compressed, under a checksum.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    sync::Arc,
};

use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use yang_records::FormatOptions;
use yang_side::{Anchors, Identity, Nudge, Observation, Point, PointId, Reads};

use super::{Key, format_1};
use crate::{Error, Result, sides::Keyed};

/// The name of a recording, which lies beside its spec.
pub const FILE: &str = "yang.recording";
/// The number goes up whenever an [`Observation`] gains or loses a part.
const FORMAT: &str = "yang recording 2\n";
const FORMAT_1: &str = "yang recording 1\n";
/// The most that the observations may take, before compression.
const LARGEST: u64 = 4 << 30;
pub(super) const RECORD_AGAIN: &str = "run `yang run --record` where the original can run";

/// One step's original.
#[derive(Serialize, Deserialize)]
pub(crate) struct RecordedStep {
    pub step: usize,
    /// The digest of what the spec said of it.
    #[serde(rename = "circumstances")]
    pub config_digest: String,
    pub identity: Identity,
    /// Its points before any case ran, and after all had.
    pub points: [Vec<Point>; 2],
    /// How it met each port.
    pub formats: Vec<FormatOptions>,
    pub work_files: Vec<String>,
    /// What its build and its runs read. Format 1 has neither this nor the next three.
    pub reads: Option<Reads>,
    #[serde(default)]
    pub keyed: Vec<Keyed>,
    #[serde(default)]
    pub set_whole: Vec<usize>,
    pub anchors: Option<Arc<Anchors>>,
    #[serde(skip)]
    pub cases: BTreeMap<Key, RecordedCase>,
}

/// All that a run may ask of an original about one case, whatever the replacement does.
#[derive(Serialize, Deserialize)]
pub(crate) struct RecordedCase {
    pub first: Observation,
    /// A second run, where that gave something else.
    pub again: Option<Box<Observation>>,
    pub nudged: Vec<(Nudge, Observation)>,
    /// With the test for a point turned over in a leg. Only some cases have these.
    pub turned: BTreeMap<(PointId, u32), Observation>,
}

impl RecordedCase {
    /// A case with no turns yet.
    pub fn new(first: Observation, again: Option<Observation>, nudged: Vec<(Nudge, Observation)>) -> Self {
        Self { first, again: again.map(Box::new), nudged, turned: BTreeMap::new() }
    }
}

/// Writes the file whole or not at all. The same observations give the same bytes.
pub(crate) fn write(path: &Path, recorded_steps: &[RecordedStep]) -> Result<()> {
    let write = || -> io::Result<()> {
        let cases: Vec<_> = recorded_steps.iter().map(|recorded_step| &recorded_step.cases).collect();
        let cases = postcard::to_stdvec(&cases).map_err(io::Error::other)?;
        if cases.len() as u64 > LARGEST {
            return Err(io::Error::other(format!(
                "the observations take over {} GiB; record a smaller corpus",
                LARGEST >> 30
            )));
        }
        let mut draft = tempfile::Builder::new();
        let shared = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut draft = draft.permissions(shared).tempfile_in(path.parent().unwrap_or(path))?;
        draft.write_all(FORMAT.as_bytes())?;
        // A turned run repeats most of the one before it, from further back than gzip looks.
        let mut packed = zstd::Encoder::new(draft, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        packed.include_checksum(true)?;
        packed.write_all(&[serde_json::to_vec(recorded_steps)?, vec![b'\n']].concat())?;
        packed.write_all(&cases)?;
        packed.finish()?.persist(path)?;
        Ok(())
    };
    write().map_err(Error::file("write", path))
}

pub(super) fn read(path: &Path) -> Result<Vec<RecordedStep>> {
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    let Some(packed) = [FORMAT, FORMAT_1].iter().find_map(|format| bytes.strip_prefix(format.as_bytes())) else {
        return Err(Error::stored(format!(
            "this is no recording by this version of yang, or it was saved as text; {RECORD_AGAIN}"
        ))
        .at(FILE));
    };
    let unpack = || -> io::Result<_> {
        let is_old = bytes.starts_with(FORMAT_1.as_bytes());
        let decoder: Box<dyn Read> =
            if is_old { Box::new(GzDecoder::new(packed)) } else { Box::new(zstd::Decoder::new(packed)?) };
        let mut unpacked = BufReader::new(decoder.take(2 * LARGEST));
        let (mut head, mut body) = (Vec::new(), Vec::new());
        unpacked.read_until(b'\n', &mut head)?;
        unpacked.read_to_end(&mut body)?;
        let mut recorded_steps: Vec<RecordedStep> = serde_json::from_slice(&head)?;
        let cases = if is_old { format_1::cases(&body) } else { postcard::from_bytes(&body) };
        let cases = cases.map_err(io::Error::other)?;
        recorded_steps.iter_mut().zip(cases).for_each(|(recorded_step, cases)| recorded_step.cases = cases);
        Ok(recorded_steps)
    };
    unpack().map_err(|reason| Error::stored(format!("it is damaged ({reason}); {RECORD_AGAIN}")).at(FILE))
}

#[cfg(test)]
mod tests {
    use yang_side::{Effect, Ending, Legs, Loss, LossKind, Place, Toward};

    use super::*;

    /// Nothing but `FORMAT` tells a reader what the bytes mean.
    #[test]
    fn the_format_changes_only_with_its_number() {
        let at = Place { file: "F".into(), line: 9 };
        let [verb, target, true_value, stored] = ["V", "T", "1", "0"].map(str::to_owned);
        let mut first = Observation::ended(Ending::Abend(3), 1);
        first.trace.losses.push(Loss {
            kind: LossKind::LostSign,
            at: at.clone(),
            verb,
            source: None,
            target,
            true_value,
            stored,
            record: 2,
        });
        first.trace.legs = Some(Box::new(Legs::default()));
        let [wrote, work_file, beside, said] = ["W", "F", "B", "S"].map(str::to_owned);
        first.effects =
            vec![Effect::Wrote(wrote), Effect::WorkFile(work_file), Effect::Beside(beside), Effect::Said(said)];
        first.effects.extend([Effect::ChangedInput(1), Effect::Lengths(2, vec![6])]);
        let nudged = vec![(Nudge { at, toward: Toward::Zero }, Observation::ended(Ending::Timeout, 0))];
        let turned = [((5, 7), Observation::ended(Ending::OutputCap, 0))].into();
        let bytes = postcard::to_stdvec(&RecordedCase { first, again: None, nudged, turned }).unwrap();
        insta::assert_snapshot!(format!("{FORMAT}{}", bytes.escape_ascii()));
    }
}
