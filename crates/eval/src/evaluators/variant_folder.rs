//! The folder in which a variant of a command is built, and in which each of its runs finds the same.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use tunelab_device::Scratch;
use walkdir::WalkDir;

/// A file can change within one tick of its clock, so one of up to so many bytes is read.
const SMALL: u64 = 1 << 20;

pub(super) struct VariantFolder(Scratch);

impl VariantFolder {
    pub(super) fn new() -> io::Result<Self> {
        let folder = Self(Scratch::new("variant")?);
        fs::create_dir_all(folder.working())?;
        fs::create_dir_all(folder.temporary())?;
        Ok(folder)
    }

    /// Where the commands run.
    pub(super) fn working(&self) -> PathBuf {
        self.used().join("variant")
    }

    /// Their `TMPDIR`.
    pub(super) fn temporary(&self) -> PathBuf {
        self.used().join("tmp")
    }

    /// Notes what the build has left, and gives the bytes that the folder then takes.
    pub(super) fn keep(&self) -> io::Result<usize> {
        mirror(&self.used(), &self.kept())?;
        let entries = WalkDir::new(self.0.path()).into_iter().flatten();
        Ok(entries
            .flat_map(|entry| entry.metadata())
            .map(|file| file.len() as usize)
            .sum())
    }

    /// Undoes all that a run has done to both folders.
    pub(super) fn restore(&self) -> io::Result<()> {
        mirror(&self.kept(), &self.used())
    }

    fn used(&self) -> PathBuf {
        self.0.path().join("used")
    }

    fn kept(&self) -> PathBuf {
        self.0.path().join("kept")
    }
}

/// Makes `copy` the same as `original`, and touches only what is not.
fn mirror(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    let counterpart =
        |path: &Path, from: &Path, to: &Path| to.join(path.strip_prefix(from).unwrap_or(path));
    for entry in WalkDir::new(copy).min_depth(1).contents_first(true) {
        let entry = entry?;
        if is_same(entry.path(), &counterpart(entry.path(), copy, original)).unwrap_or(false) {
            continue;
        }
        match entry.file_type().is_dir() {
            true => fs::remove_dir_all(entry.path())?,
            false => fs::remove_file(entry.path())?,
        }
    }
    for entry in WalkDir::new(original).min_depth(1) {
        let entry = entry?;
        let target = counterpart(entry.path(), original, copy);
        if fs::symlink_metadata(&target).is_ok() {
            continue;
        } else if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target)?;
            File::open(target)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

fn is_same(one: &Path, other: &Path) -> io::Result<bool> {
    let [first, second] = [fs::symlink_metadata(one)?, fs::symlink_metadata(other)?];
    let facts = |file: &Metadata| (file.mode(), file.len(), file.modified().ok());
    Ok(if first.is_dir() {
        second.is_dir()
    } else if first.is_symlink() {
        fs::read_link(one)? == fs::read_link(other)?
    } else {
        facts(&first) == facts(&second)
            && (first.len() > SMALL || fs::read(one)? == fs::read(other)?)
    })
}
