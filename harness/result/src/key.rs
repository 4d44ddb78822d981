//! The secret under which a spec with sensitive fields keeps its digests.
//!
//! A plain digest of a nine-digit number gives the number away to anyone who tries them all. A keyed one
//! tells nothing to those who lack the key, which is never stored beside a spec or in a run.

use std::{
    env, fs,
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce, aead::Aead};

use crate::{Error, Result};

const VARIABLE: &str = "YANG_KEY";
/// A shorter secret could be found by trying, as the values that it guards could.
const SHORTEST: usize = 32;
const NONCE: usize = 24;
/// What a file's digest begins with when it is keyed.
pub const KEYED: &str = "keyed:";

/// This machine's key.
pub struct Key {
    /// A name for it, which may be shown.
    pub id: String,
    digests: [u8; 32],
    nonces: [u8; 32],
    cipher: XChaCha20Poly1305,
}

/// The file that holds the key where `YANG_KEY` is not set.
pub fn key_path() -> Option<PathBuf> {
    let folder = variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
    Some(folder?.join("yang/key"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

impl Key {
    /// The key in `YANG_KEY`, or else the user's own, which is made on first use.
    pub fn get() -> Result<&'static Self> {
        static KEY: OnceLock<Key> = OnceLock::new();
        if let Some(key) = KEY.get() {
            return Ok(key);
        }
        let (place, secret) = match (variable(VARIABLE), key_path()) {
            (Some(secret), _) => (VARIABLE.to_owned(), secret),
            (None, Some(path)) => {
                let remedy = |error| format!("{error}; sensitive fields need a key here, or in {VARIABLE}");
                let secret = read_or_make(&path).map_err(|error| Error::key(remedy(error)).at(path.display()))?;
                (path.display().to_string(), secret)
            }
            (None, None) => return Err(Error::key(format!("sensitive fields need a key; set {VARIABLE}"))),
        };
        if secret.trim().len() < SHORTEST {
            let problem = format!("a key needs {SHORTEST} characters or more; `openssl rand -hex 32` makes one");
            return Err(Error::key(problem).at(place));
        }
        Ok(KEY.get_or_init(|| Self::new(secret.trim())))
    }

    /// The key with this id, or else what to do about not having it.
    pub fn named(id: &str) -> std::result::Result<&'static Self, String> {
        let key = Self::get().ok().filter(|key| key.id == id);
        key.ok_or_else(|| format!("under the key {id}, which this machine lacks; put that key in {VARIABLE}"))
    }

    /// What is derived here must never change, since verdicts depend on it.
    fn new(secret: &str) -> Self {
        let derive = |purpose: &str| blake3::derive_key(&format!("yang 2027-01-02 {purpose}"), secret.as_bytes());
        Self {
            id: blake3::Hash::from(derive("id")).to_hex()[..8].to_owned(),
            digests: derive("digests"),
            nonces: derive("nonces"),
            cipher: XChaCha20Poly1305::new(&derive("journals").into()),
        }
    }

    /// The keyed form of a plain digest. As it needs only the digest, old verdicts can be given a key too.
    pub fn digest(&self, plain: u64) -> u64 {
        let keyed = blake3::keyed_hash(&self.digests, &plain.to_le_bytes());
        u64::from_le_bytes(*keyed.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }

    /// The keyed form of a file's digest.
    pub fn file_digest(&self, plain: &str) -> String {
        format!("{KEYED}{}", blake3::keyed_hash(&self.digests, plain.as_bytes()))
    }

    /// The same bytes always give the same result, so a run is the same each time.
    pub fn encrypt(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = blake3::keyed_hash(&self.nonces, plain);
        let nonce = &nonce.as_bytes()[..NONCE];
        Ok([nonce, &self.cipher.encrypt(XNonce::from_slice(nonce), plain).map_err(Error::internal)?].concat())
    }

    /// Gives nothing for bytes that are damaged or under another key.
    pub fn decrypt(&self, encrypted: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = encrypted.split_at_checked(NONCE)?;
        self.cipher.decrypt(XNonce::from_slice(nonce), rest).ok()
    }
}

fn read_or_make(path: &Path) -> std::io::Result<String> {
    if let (false, Some(folder)) = (path.exists(), path.parent()) {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| std::io::Error::other(error.to_string()))?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", blake3::Hash::from(secret))?;
        // Of two processes that make one at once, both must go on with the first.
        match draft.persist_noclobber(path) {
            Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => return Err(failed.error),
            _ => {}
        }
    }
    fs::read_to_string(path)
}

/// What stands in a sensitive value's place.
pub const MASK: &str = "[sensitive]";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keyed_digests_never_change() {
        let key = Key::new("0123456789abcdef0123456789abcdef");
        assert_eq!((key.id.as_str(), key.digest(7)), ("e48dafea", 17079854352532971871));
    }
}
