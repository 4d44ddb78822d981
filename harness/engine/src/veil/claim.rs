//! Keeping sensitive values out of a claim, whose paths may hold them and whose digests may give them away.

use std::collections::BTreeMap;

use yang_side::Source;

use super::{Key, Veil};
use crate::{Claim, Result, SpecFile};

/// One digest of all the files and folders of a corpus, and of their paths.
pub(crate) fn corpus_as_one(sources: &[Source]) -> String {
    yang_side::digest(sources.iter().flat_map(|source| [&source.file, &source.digest]))
}

impl Claim {
    /// The key for its run's digests, if any field is sensitive.
    pub(crate) fn key(&self) -> Result<Option<&'static Key>> {
        (!self.sensitive.is_empty()).then(Key::get).transpose()
    }

    /// Names the corpus as the spec does, and not path by path: a folder may be called after its customer.
    pub(crate) fn veil_corpus(&mut self, file: &SpecFile, veil: &Veil) {
        let (spec, sources) = (&file.spec.corpus, &mut self.corpus.sources);
        if !self.sensitive.is_empty() && !sources.is_empty() {
            let patterns: Vec<_> = spec.files.iter().chain(spec.folders.iter()).map(|it| veil.name(it)).collect();
            *sources = vec![Source { file: patterns.join(", "), digest: corpus_as_one(sources) }];
        }
    }

    /// Puts the digest of each file under `key`, but for the ledger and the programs' source in `listings`.
    pub(crate) fn seal(&mut self, key: &Key, listings: &BTreeMap<String, String>) {
        let sides = self.steps.iter_mut().flat_map(|step| [&mut step.original, &mut step.replacement]);
        let programs = sides.flat_map(|side| side.identity.sources.iter_mut().chain(&mut side.recording));
        let sources = self.files.iter_mut().chain(programs).chain(&mut self.corpus.sources);
        for source in sources.filter(|source| !listings.contains_key(&source.file)) {
            source.digest = key.file_digest(&source.digest);
        }
        self.key = Some(key.id.clone());
    }
}
