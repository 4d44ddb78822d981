//! Keeping sensitive values out of a claim, whose paths may hold them and whose digests may give them away.

use yang_side::Source;

use super::Redactor;
use crate::{Claim, SpecFile};

/// One digest of all the files and folders of a corpus, and of their paths.
pub(crate) fn corpus_as_one(sources: &[Source]) -> String {
    yang_side::digest(sources.iter().flat_map(|source| [&source.file, &source.digest]))
}

/// Names the corpus as the spec does, and not path by path: a folder may be called after its customer.
pub(crate) fn redact_corpus(claim: &mut Claim, file: &SpecFile, redactor: &Redactor) {
    let (spec, sources) = (&file.spec.corpus, &mut claim.corpus.sources);
    if !claim.sensitive.is_empty() && !sources.is_empty() {
        let patterns: Vec<_> = spec.files.iter().chain(spec.folders.iter()).map(|it| redactor.name(it)).collect();
        *sources = vec![Source { file: patterns.join(", "), digest: corpus_as_one(sources) }];
    }
}
