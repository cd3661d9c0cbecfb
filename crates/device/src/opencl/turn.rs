//! Lets one process at a time put a given program into PoCL's cache.
//!
//! If two compile the same program at once, the second deletes the first one's file before it writes its own.
//! The first can then hand out a binary without code, and PoCL aborts the process that loads it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::hash_bytes;

use crate::protocol::SourceCode;

/// The right to compile one program. Other programs do not wait for it.
pub(super) struct Turn {
    lock: File,
    path: PathBuf,
}

impl Turn {
    /// Waits for whoever is compiling `code` into `cache`. The system ends a killed process's turn.
    pub(super) fn take(cache: &Path, code: &SourceCode) -> io::Result<Self> {
        // To PoCL, the same code is the same program under any file name.
        let mut lines = code.text.lines().filter(|line| !line.starts_with("#line "));
        let program = hash_bytes(lines.join("\n") + "\0" + &code.options);
        let path = cache.join(format!("tunelab-{program:.16}.lock"));
        let lock = File::options().create(true).append(true).open(&path)?;
        lock.lock()?;
        Ok(Self { lock, path })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Later turns may overlap once the file is gone. They only read the cache, or fail as this one did.
        fs::remove_file(&self.path).ok();
        self.lock.unlock().ok();
    }
}
