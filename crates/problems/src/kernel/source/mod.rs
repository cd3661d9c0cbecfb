//! A kernel's files, read once, as the driver is given them.
//!
//! The driver's own preprocessor resolves includes, so a source means what it means to the driver. It is shown
//! copies, so that a header edited in mid-run changes nothing. Drivers cache binaries by the text that they are
//! given and do not look into included files, so that text holds a hash of them all.

mod copies;
mod headers;
mod lines;
mod log;
mod redefinitions;
mod templates;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use copies::Copies;
use headers::{Headers, SourceFile};
use indexmap::IndexMap;
use itertools::Itertools;
pub(super) use lines::{replace_words, words};
pub use log::relocate_log;
use parking_lot::Mutex;
pub(super) use redefinitions::Redefinition;
use tunelab_device::Scratch;
use tunelab_records::{Cause, RecordError, hash_bytes};

pub(super) struct Sources {
    /// The files one after another, or if they have includes, an `#include` of each.
    pub(super) text: String,
    /// The options with which the compiler finds the headers.
    pub(super) include_options: String,
    /// The folders that those stand for, from the problem's folder.
    pub(super) folders: Vec<String>,
    /// The hash of each file read, by its path from the problem's folder.
    pub(super) hashes: IndexMap<String, String>,
    files: Vec<SourceFile>,
    words: HashSet<String>,
    copies: Option<Copies>,
    /// Where the copies are, once a compiler has needed them.
    scratch: Mutex<Option<Scratch>>,
}

impl Sources {
    /// `files` and `folders` are relative to `base`. `hints` are texts from which macros can get a header's name.
    pub(super) fn read(
        base: &Path,
        files: &[PathBuf],
        folders: Vec<PathBuf>,
        hints: &[String],
    ) -> Result<Self, RecordError> {
        let mut headers = Headers::new(base, folders);
        let mut text = String::new();
        for file in files {
            text += &headers.add(file, 1)?;
        }
        headers.add_computed(hints)?;

        let mut include_options = String::new();
        if headers.are_used {
            let unreadable = |error| Cause::Read(error).in_file(base);
            text = format!(
                "#define TUNELAB_FILES_{}\n",
                hash_bytes(format!("{:?}", headers.hashes))
            );
            for file in files {
                let name = headers
                    .copies
                    .name_file(&base.join(file))
                    .map_err(unreadable)?;
                text += &format!("#include \"{name}\"\n");
            }
            for folder in headers
                .folders
                .iter()
                .map(|folder| base.join(folder).join("."))
            {
                if folder.is_dir() {
                    let name = headers.copies.name_folder(&folder).map_err(unreadable)?;
                    include_options += &format!(" -I {name}");
                }
            }
            include_options += " -I .";
        }
        let lines = headers.files.iter().flat_map(|file| &file.lines);
        Ok(Self {
            words: lines
                .flat_map(|line| words(&line.code))
                .map(str::to_owned)
                .collect(),
            text,
            include_options,
            folders: headers
                .folders
                .iter()
                .map(|folder| folder.display().to_string())
                .collect(),
            hashes: headers.hashes,
            files: headers.files,
            copies: headers.are_used.then_some(headers.copies),
            scratch: Mutex::new(None),
        })
    }

    /// Whether a word occurs outside of comments.
    pub(super) fn names(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether a template has a parameter of this name.
    pub(super) fn has_template_parameter(&self, name: &str) -> bool {
        let mut names = self
            .files
            .iter()
            .flat_map(|file| templates::parameter_names(&file.lines));
        names.any(|known| known == name)
    }

    /// For each name that `is_defined` knows, the first directive that replaces its definition.
    pub(super) fn redefinitions(&self, is_defined: &dyn Fn(&str) -> bool) -> Vec<Redefinition> {
        let all = self
            .files
            .iter()
            .flat_map(|file| redefinitions::redefinitions(file, is_defined));
        all.unique_by(|redefinition| redefinition.name.clone())
            .collect()
    }

    /// Whether `##` can put a name together of two words.
    pub(super) fn can_paste(&self, name: &str) -> bool {
        let is_of_two_words = |(cut, _)| self.names(&name[..cut]) && self.names(&name[cut..]);
        name.char_indices().any(is_of_two_words)
            && self
                .directives("define")
                .any(|(_, rest)| rest.contains("##"))
    }

    /// Each directive of one kind, as its place and the rest of its line.
    pub(super) fn directives<'a>(
        &'a self,
        kind: &'a str,
    ) -> impl Iterator<Item = (String, &'a str)> {
        let lines = self
            .files
            .iter()
            .flat_map(|file| file.lines.iter().map(move |line| (file, line)));
        lines.filter_map(move |(file, line)| match line.directive()? {
            (name, rest) if name == kind => {
                Some((format!("{}:{}", file.name.display(), line.number), rest))
            }
            _ => None,
        })
    }

    /// The folder in which the compiler must work, if it has to find files.
    pub(super) fn folder(&self) -> io::Result<Option<PathBuf>> {
        let Some(copies) = &self.copies else {
            return Ok(None);
        };
        let mut scratch = self.scratch.lock();
        if scratch.is_none() {
            let made = Scratch::new("sources")?;
            copies.write(made.path())?;
            *scratch = Some(made);
        }
        Ok(scratch.as_ref().map(|scratch| scratch.path().to_owned()))
    }

    /// Puts the files that the text includes into another folder too.
    pub(super) fn write_copies(&self, folder: &Path) -> io::Result<()> {
        self.copies
            .as_ref()
            .map_or(Ok(()), |copies| copies.write(folder))
    }
}
