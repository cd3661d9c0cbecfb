//! Finds every file that a kernel's sources can include, whichever way their conditions turn out.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_records::{Cause, RecordError, hash_bytes, read_text};

use super::copies::Copies;
use super::lines::{Line, leading_word, logical_lines};

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 64 << 20;
/// Where a macro names a header, any file of these kinds can be meant.
const HEADER_EXTENSIONS: [&str; 10] = [
    "h", "hh", "hpp", "cl", "clh", "opencl", "cuh", "inc", "inl", "def",
];

/// A file that has been read.
#[derive(Debug)]
pub(super) struct SourceFile {
    /// Its path from the problem's folder.
    pub(super) name: PathBuf,
    pub(super) lines: Vec<Line>,
}

/// The search for headers, and what it has found.
pub(super) struct Headers<'a> {
    base: &'a Path,
    /// The folders that the compiler must search, from `base`.
    pub(super) folders: Vec<PathBuf>,
    pub(super) files: Vec<SourceFile>,
    /// The hash of each file, by its path from `base`.
    pub(super) hashes: IndexMap<String, String>,
    pub(super) copies: Copies,
    /// Whether any file includes another, or asks whether it could.
    pub(super) are_used: bool,
    /// The folders of the files in which a macro names a header.
    computing_folders: Vec<PathBuf>,
    searched: HashSet<PathBuf>,
    bytes: usize,
}

/// A header as a directive names it.
enum Mention<'a> {
    Quoted(&'a str),
    Angled(&'a str),
    /// Any of this name, as for `#include_next`.
    Every(&'a str),
    Computed,
}

impl<'a> Headers<'a> {
    pub(super) fn new(base: &'a Path, folders: Vec<PathBuf>) -> Self {
        Self {
            base,
            folders,
            files: Vec::new(),
            hashes: IndexMap::new(),
            copies: Copies::default(),
            are_used: false,
            computing_folders: Vec::new(),
            searched: HashSet::new(),
            bytes: 0,
        }
    }

    /// Reads a file and all that it names. Gives its text, marked so that messages have its name.
    pub(super) fn add(&mut self, file: &Path, depth: usize) -> Result<String, RecordError> {
        let path = self.base.join(file);
        let unreadable = |error| Cause::Read(error).in_file(&path);
        let text = read_text(&path)?.replace("\r\n", "\n");
        let name = file.display().to_string();
        let marked = format!("#line 1 {name:?}\n{text}\n\n");
        self.hashes.insert(name, hash_bytes(&text));
        self.copies
            .add_file(&path, marked.clone())
            .map_err(unreadable)?;

        let folder = file.parent().unwrap_or(Path::new(""));
        let real_folder = self
            .base
            .join(folder)
            .join(".")
            .canonicalize()
            .map_err(unreadable)?;
        if !self
            .searched
            .insert(real_folder.join(file.file_name().unwrap_or_default()))
        {
            return Ok(marked);
        }
        self.bytes += text.len();
        let lines = logical_lines(&text.replace('\r', "\n"));
        self.files.push(SourceFile {
            name: file.to_owned(),
            lines: lines.clone(),
        });
        for line in &lines {
            for mention in mentions(line) {
                if depth >= MAX_DEPTH || self.bytes > MAX_BYTES {
                    let cause = format!(
                        "includes pass {MAX_DEPTH} levels or {} MiB",
                        MAX_BYTES >> 20
                    );
                    return Err(Cause::Content(cause).at(&path, Some(line.number)));
                }
                self.are_used = true;
                self.follow(&mention, folder, depth + 1)?;
            }
        }
        Ok(marked)
    }

    /// Reads what macros can name: the headers in the folders searched, and any file that a quoted text in the
    /// sources, or a word among `hints`, is the path of.
    pub(super) fn add_computed(&mut self, hints: &[String]) -> Result<(), RecordError> {
        let mut done = HashSet::new();
        while let Some(folder) = self.computing_folders.pop() {
            if !done.insert(self.base.join(&folder).join(".").canonicalize().ok()) {
                continue;
            }
            let code = self
                .files
                .iter()
                .flat_map(|file| &file.lines)
                .map(|line| line.code.as_str());
            let definitions = code.filter(|code| code.contains("define"));
            let texts = definitions.chain(hints.iter().map(String::as_str));
            let pieces =
                texts.flat_map(|text| text.split(['"', '<', '>', '(', ')', '=', ' ', '\\']));
            let mut names = pieces
                .filter(|piece| piece.contains('.'))
                .map(str::to_owned)
                .collect_vec();
            for searched in self.folders.iter().chain([&folder]) {
                names.extend(header_names(&self.base.join(searched).join(".")));
            }
            for name in names.iter().unique() {
                self.follow(&Mention::Every(name), &folder, 1)?;
            }
        }
        Ok(())
    }

    /// Reads the header that a file in `folder` names. One that is missing is left for the compiler to report,
    /// since it matters only if the preprocessor gets there.
    fn follow(
        &mut self,
        mention: &Mention<'_>,
        folder: &Path,
        depth: usize,
    ) -> Result<(), RecordError> {
        let (Mention::Quoted(name) | Mention::Angled(name) | Mention::Every(name)) = mention else {
            self.computing_folders.push(folder.to_owned());
            return Ok(());
        };
        let exists = |file: &PathBuf| self.base.join(file).is_file();
        let beside = Some(folder.join(name)).filter(exists);
        let mut listed = self
            .folders
            .iter()
            .map(|folder| folder.join(name))
            .filter(exists);
        let found = match mention {
            Mention::Quoted(_) => Vec::from_iter(beside.or_else(|| listed.next())),
            Mention::Angled(_) => match listed.next() {
                Some(file) => vec![file],
                None => {
                    // As a last resort, it is taken from beside the file that names it.
                    self.folders
                        .extend(beside.is_some().then(|| folder.to_owned()));
                    Vec::from_iter(beside)
                }
            },
            _ => beside.into_iter().chain(listed).collect(),
        };
        for file in found {
            if !self.hashes.contains_key(&file.display().to_string()) {
                self.add(&file, depth)?;
            }
        }
        Ok(())
    }
}

/// The headers that a line includes or asks for.
fn mentions(line: &Line) -> Vec<Mention<'_>> {
    let mut mentions = Vec::new();
    match line.directive() {
        Some(("include" | "import", operand)) => mentions.push(mention(operand, false)),
        Some(("include_next", operand)) => mentions.push(mention(operand, true)),
        Some((_, rest)) => {
            for after in rest.split("__has_include").skip(1) {
                let (suffix, after) = leading_word(after);
                if let Some(operand) = after.trim_start().strip_prefix('(') {
                    mentions.push(mention(operand.trim_start(), suffix == "_next"));
                }
            }
        }
        None => {}
    }
    mentions
}

fn mention(operand: &str, is_next: bool) -> Mention<'_> {
    let between = |open: char, close: char| Some(operand.strip_prefix(open)?.split_once(close)?.0);
    match (between('"', '"'), between('<', '>')) {
        (Some(name), _) | (_, Some(name)) if is_next => Mention::Every(name),
        (Some(name), _) => Mention::Quoted(name),
        (_, Some(name)) => Mention::Angled(name),
        _ => Mention::Computed,
    }
}

/// The names of the files in a folder that look like headers, in order.
fn header_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let is_header = |name: &String| {
        name.rsplit_once('.')
            .is_some_and(|(_, end)| HEADER_EXTENSIONS.contains(&end))
    };
    names.filter(is_header).sorted().collect()
}
