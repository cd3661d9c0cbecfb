//! Copies of a kernel's files, laid out like the originals, for the driver's preprocessor to find.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

/// Folders, links and files, each by its path from the folder that will hold them.
#[derive(Debug, Default)]
pub(super) struct Copies {
    folders: BTreeSet<PathBuf>,
    links: BTreeMap<PathBuf, PathBuf>,
    files: BTreeMap<PathBuf, String>,
}

impl Copies {
    /// Has `text` stand for the file at `path`.
    pub(super) fn add_file(&mut self, path: &Path, text: String) -> io::Result<()> {
        let copy = self.follow(path)?;
        self.files.entry(copy).or_insert(text);
        Ok(())
    }

    /// A name for the copy of a folder that is safe among a compiler's options.
    pub(super) fn name_folder(&mut self, folder: &Path) -> io::Result<String> {
        let copy = self.follow(folder)?;
        let name = format!("tunelab-folder-{}", self.links.len());
        self.links.insert(name.clone().into(), copy);
        Ok(name)
    }

    /// A path to the copy of a file that is safe in an `#include`, and has the same files beside it.
    pub(super) fn name_file(&mut self, file: &Path) -> io::Result<String> {
        let file = std::path::absolute(file)?;
        let folder = file.parent().unwrap_or(&file);
        let name = format!("tunelab-source-{}.cl", self.links.len());
        let link = self.follow(folder)?.join(&name);
        let copy = self.follow(&file)?;
        self.links.insert(link, copy);
        Ok(format!("{}/{name}", self.name_folder(folder)?))
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        let root = std::path::absolute(root)?;
        for folder in &self.folders {
            fs::create_dir_all(root.join(folder))?;
        }
        for (file, text) in &self.files {
            fs::write(root.join(file), text)?;
        }
        for (link, target) in &self.links {
            match symlink(root.join(target), root.join(link)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Copies each folder and link on the way to `path`, so that `..` leads where it does among the originals.
    fn follow(&mut self, path: &Path) -> io::Result<PathBuf> {
        let mut reached = PathBuf::new();
        for part in std::path::absolute(path)?.components() {
            let written = reached.join(part);
            reached = written.canonicalize()?;
            if matches!(part, Component::Normal(_)) && written != reached {
                self.links.insert(copy_of(&written), copy_of(&reached));
            }
            if reached.is_dir() {
                self.folders.insert(copy_of(&reached));
            }
        }
        Ok(copy_of(&reached))
    }
}

fn copy_of(absolute: &Path) -> PathBuf {
    Path::new("files").join(absolute.strip_prefix("/").unwrap_or(absolute))
}
