//! Reads a database's file, and changes it so that neither a kill nor another writer loses anything.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Database, Error, OnRevision};

const MAX_BYTES: u64 = 256 << 20;

impl Database {
    /// Reads a database file of at most 256 MiB, in UTF-8.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let parsed = read_limited(path).and_then(|text| text.parse());
        parsed.map_err(|error| error.in_file(path))
    }

    /// Reads several files as one database. Different revisions are refused unless `on_revision` says to mix them.
    pub fn read_all(paths: &[PathBuf], on_revision: OnRevision) -> Result<Self, Error> {
        let mut all = Self::default();
        for path in paths {
            let next = Self::read(path)?;
            all = all
                .merge(next, on_revision.among_inputs())
                .map_err(|error| error.in_file(path))?;
        }
        Ok(all)
    }

    /// Replaces the database in a file, which need not exist, by what `change` makes of it.
    ///
    /// Writers take turns, and readers see the old file or the new. Returns the database before and after.
    pub fn update(
        path: &Path,
        change: impl FnOnce(Self) -> Result<Self, Error>,
    ) -> Result<(Self, Self), Error> {
        let unwritable = |error| Error::Write(error).in_file(path);
        // Through a link, the file that it points to is replaced, and all its names share one lock.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let _lock = take_lock(&target).map_err(unwritable)?;
        let old = if target.try_exists().map_err(unwritable)? {
            Self::read(path)?
        } else {
            Self::default()
        };
        let new = change(old.clone())?;
        if new != old {
            let text = new.to_string();
            check_length(&text).map_err(|error| error.in_file(path))?;
            replace(&target, &text).map_err(unwritable)?;
        }
        Ok((old, new))
    }
}

fn read_limited(path: &Path) -> Result<String, Error> {
    let file = File::open(path).map_err(Error::Read)?;
    let mut text = String::new();
    file.take(MAX_BYTES + 1)
        .read_to_string(&mut text)
        .map_err(Error::Read)?;
    check_length(&text)?;
    Ok(text)
}

fn check_length(text: &str) -> Result<(), Error> {
    if text.len() as u64 > MAX_BYTES {
        return Err(Error::Unfit(format!(
            "a database holds at most {} MiB; split it by kernel",
            MAX_BYTES >> 20
        )));
    }
    Ok(())
}

/// Waits for other writers of `path`. The lock is held until the returned file is dropped.
fn take_lock(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let lock = File::options()
        .append(true)
        .create(true)
        .open(beside(path, "lock"))?;
    lock.lock()?;
    Ok(lock)
}

/// A hidden file next to `path`.
fn beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(".");
    name.push(extension);
    path.with_file_name(name)
}

/// The draft's name is fixed, which the lock makes safe, so that killed writers leave at most one behind.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = beside(path, "new");
    let mut file = File::create(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    if let Ok(old) = fs::metadata(path) {
        file.set_permissions(old.permissions())?;
    }
    fs::rename(draft, path)
}
