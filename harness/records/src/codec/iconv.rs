//! The C library's `iconv`, from which the tables of most code pages are read.

use std::{ffi::CString, ptr};

/// Converts a few bytes at a time from one character set to another.
pub(super) struct Converter(libc::iconv_t);

impl Converter {
    /// None if the C library lacks either character set.
    pub fn open(from: &str, to: &str) -> Option<Self> {
        let (from, to) = (CString::new(from).ok()?, CString::new(to).ok()?);
        // SAFETY: both names end in a null and outlive the call.
        let handle = unsafe { libc::iconv_open(to.as_ptr(), from.as_ptr()) };
        (handle.addr() != usize::MAX).then(|| Self(handle))
    }

    /// What the bytes of one character become, unless they are not valid or have no exact match.
    pub fn convert(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut out = [0u8; 32];
        let (mut source, mut left) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
        let (mut target, mut room) = (out.as_mut_ptr().cast(), out.len());
        // SAFETY: the handle is open, each pointer has as many bytes as its count says, and the source
        // is only read. The second call writes what is held back and returns to the first shift state.
        let inexact = unsafe {
            libc::iconv(self.0, &mut source, &mut left, &mut target, &mut room)
                | libc::iconv(self.0, ptr::null_mut(), ptr::null_mut(), &mut target, &mut room)
        };
        (inexact == 0).then(|| out[..out.len() - room].to_vec())
    }
}

impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { libc::iconv_close(self.0) };
    }
}
