//! Temporary folders that the next run removes if their owner was killed.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Once;

use tempfile::TempDir;
use tunelab_records::hash_bytes;

/// A temporary folder. Its owner holds a lock on it, which the system drops however the owner ends.
#[derive(Debug)]
pub struct Scratch {
    // Fields are dropped in order, so the folder is gone before its lock is.
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// Makes a folder whose name tells its `purpose`.
    pub fn new(purpose: &str) -> io::Result<Self> {
        static SWEPT: Once = Once::new();
        SWEPT.call_once(remove_abandoned_scratch);
        loop {
            let folder = tempfile::Builder::new()
                .prefix(&format!("tunelab-{purpose}-"))
                .suffix(&host_suffix())
                .tempdir()?;
            // Until it is locked, another process can take it for abandoned and remove it.
            let lock = match File::open(folder.path()) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // Where folders cannot be locked, no other process can lock and remove this one either.
            lock.lock().ok();
            if folder.path().exists() {
                return Ok(Self {
                    folder,
                    _lock: lock,
                });
            }
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the scratch folders whose owners are dead. One that cannot be removed harms nothing.
pub fn remove_abandoned_scratch() {
    let Ok(entries) = fs::read_dir(std::env::temp_dir()) else {
        return;
    };
    let suffix = host_suffix();
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_scratch = name.starts_with("tunelab-") && name.ends_with(&suffix);
        if is_scratch
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

/// Hosts can share a temporary folder without sharing its locks, so each removes only its own.
fn host_suffix() -> String {
    let host = fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("-{:.8}", hash_bytes(host))
}
