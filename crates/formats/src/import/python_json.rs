//! Makes JSON out of what Python's `json` module writes, which can hold `NaN` and `Infinity`.

use std::io::{self, Read};

/// Overwrites those words with JSON of the same length, so that errors keep their columns.
pub(super) struct PythonJson<R> {
    inner: R,
    in_string: bool,
    escaped: bool,
    /// What is left of the word being overwritten.
    word: &'static [u8],
    /// What is left of its replacement.
    replacement: &'static [u8],
}

impl<R> PythonJson<R> {
    pub(super) fn new(inner: R) -> Self {
        Self {
            inner,
            in_string: false,
            escaped: false,
            word: b"",
            replacement: b"",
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
            match (*byte, self.word) {
                (b'"', _) => self.in_string = true,
                (b'N', []) => {
                    self.word = b"NaN";
                    self.replacement = b"\"?\"";
                }
                (b'I', []) => {
                    self.word = b"Infinity";
                    self.replacement = b"1.00e300";
                }
                _ => {}
            }
            if let [expected, rest_of_word @ ..] = self.word
                && let [new, rest_of_replacement @ ..] = self.replacement
            {
                self.word = rest_of_word;
                self.replacement = rest_of_replacement;
                // A null byte makes any other word an error.
                *byte = if byte == expected { *new } else { 0 };
            }
        }
        Ok(length)
    }
}
