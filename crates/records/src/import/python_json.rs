//! Makes JSON out of what Python's `json` module writes, which can hold `NaN` and `Infinity`.

use std::io::{self, Read};

/// Overwrites those words with JSON of the same length, so that errors keep their columns.
pub(super) struct PythonJson<R> {
    inner: R,
    in_string: bool,
    escaped: bool,
    /// What is left of the word being overwritten, and of its replacement.
    overwriting: (&'static [u8], &'static [u8]),
}

impl<R> PythonJson<R> {
    pub(super) fn new(inner: R) -> Self {
        Self {
            inner,
            in_string: false,
            escaped: false,
            overwriting: (b"", b""),
        }
    }
}

impl<R: Read> Read for PythonJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        for byte in &mut buffer[..length] {
            if self.in_string {
                self.in_string = self.escaped || *byte != b'"';
                self.escaped = !self.escaped && *byte == b'\\';
                continue;
            }
            match (*byte, self.overwriting.0) {
                (b'"', _) => self.in_string = true,
                (b'N', []) => self.overwriting = (b"NaN", b"\"?\""),
                (b'I', []) => self.overwriting = (b"Infinity", b"1.00e300"),
                _ => {}
            }
            if let ([expected, word @ ..], [replacement, rest @ ..]) = self.overwriting {
                self.overwriting = (word, rest);
                *byte = if byte == expected { *replacement } else { 0 };
            }
        }
        Ok(length)
    }
}
