//! Finds the files that a problem's commands read, beyond those that it lists.
//!
//! They are the programs, all that the commands name, and all that those files name in turn.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::hash_file;
use walkdir::{DirEntry, WalkDir};

/// Beyond so many files nothing more is followed, and the problem is refused.
const MOST_FILES: usize = 20_000;
/// A larger file is data, and names no others.
const LARGEST_SOURCE: u64 = 4 << 20;
/// What counts in a folder that is named as a whole. Anything else there can be a log or a result.
const SOURCE_ENDINGS: &str = "c h cc cpp cxx hh hpp hxx inc inl def cu cuh cl hip s f f90 f95 rs go zig py pyx jl js ts \
    java lua pl rb sh mk cmake ll mlir v sv vhd";
const BUILD_FILES: [&str; 7] = [
    "Makefile",
    "makefile",
    "CMakeLists.txt",
    "Cargo.toml",
    "Cargo.lock",
    "meson.build",
    "build.ninja",
];

/// No command is made from these.
const IDLE_ENDINGS: [&str; 2] = ["log", "md"];

/// A file or a program that a problem's commands seem to read.
#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// That of its contents when the problem was read.
    pub hash: String,
    pub(super) path: PathBuf,
}

impl Input {
    /// Whether it is data, and has changed since. The commands may then write it, as they do a table of results.
    pub fn is_changed_data(&self) -> bool {
        !is_source(&self.path)
            && !is_program(&self.path)
            && hash_file(&self.path).is_ok_and(|hash| hash != self.hash)
    }
}

/// All inputs.
///
/// `words` are those of the commands, with `.` for the problem's `folder` and `*` for a parameter's value.
pub(super) fn find(
    problem_file: &Path,
    folder: &Path,
    programs: &[String],
    words: &[String],
    listed: impl Iterator<Item = PathBuf>,
) -> Result<Vec<Input>, String> {
    let folder = folder.canonicalize().map_err(|error| error.to_string())?;
    let mut search = Search {
        folders: vec![folder.clone()],
        ..Search::default()
    };
    listed.for_each(|file| search.add(&file));
    for word in words {
        search.follow_word(word, &folder);
    }
    while let Some(file) = search.unread.pop() {
        if search.found.len() > MOST_FILES {
            return Err(format!(
                "the commands lead to over {MOST_FILES} files; name a smaller folder in them"
            ));
        }
        search.follow_file(&file);
    }
    search.written.extend(problem_file.canonicalize());
    let is_idle = |file: &Path| {
        file.extension()
            .is_some_and(|ending| IDLE_ENDINGS.iter().any(|idle| ending == *idle))
    };
    let files = search
        .found
        .difference(&search.written)
        .filter(|file| !is_idle(file))
        .map(|file| {
            let name = file.strip_prefix(&folder).unwrap_or(file).display();
            (format!("file `{name}`"), file.clone())
        });
    let programs = programs.iter().filter(|name| !name.contains('/'));
    let programs =
        programs.filter_map(|name| Some((format!("program `{name}`"), which::which(name).ok()?)));
    let hashed = |(name, path): (String, PathBuf)| {
        Some(Input {
            name,
            hash: hash_file(&path).ok()?,
            path,
        })
    };
    Ok(files.chain(programs).filter_map(hashed).collect())
}

#[derive(Default)]
struct Search {
    /// Where names are looked up, beside the folder of the file that has them.
    folders: Vec<PathBuf>,
    found: BTreeSet<PathBuf>,
    /// What a shell's `>` points to.
    written: BTreeSet<PathBuf>,
    unread: Vec<PathBuf>,
}

impl Search {
    fn add(&mut self, path: &Path) {
        // What is empty can be one of the system's own, as under `/proc`.
        if fs::metadata(path).is_ok_and(|file| {
            file.is_file() && (file.len() > 0 || path.starts_with(&self.folders[0]))
        }) && let Ok(file) = path.canonicalize()
            && self.found.insert(file.clone())
        {
            self.unread.push(file);
        }
    }

    fn follow_word(&mut self, word: &str, folder: &Path) {
        for (before, name) in names(word) {
            let searched = ["-I", "-L", "-isystem"]
                .iter()
                .find_map(|option| name.strip_prefix(option));
            let name = searched.unwrap_or(name);
            let is_path = name.starts_with("./") || name == "." || name.starts_with('/');
            let pattern = match name.starts_with('/') {
                true => name.to_owned(),
                false => format!(
                    "{}/{name}",
                    glob::Pattern::escape(&folder.to_string_lossy())
                ),
            };
            // A lone slash or a star beside one is more likely arithmetic.
            let is_named = is_path && (name == "." || name.contains(char::is_alphabetic));
            for path in glob::glob(&pattern)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|_| is_named)
            {
                if before.ends_with('>') {
                    self.written.extend(path.canonicalize());
                } else if path.is_dir() {
                    let is_searched =
                        searched.is_some() || before.ends_with("-I") || !path.starts_with(folder);
                    if !is_searched {
                        self.add_sources_in(&path);
                    }
                    self.folders.push(path);
                } else {
                    self.add(&path);
                }
            }
        }
        self.follow_text(word, None, true);
    }

    fn follow_file(&mut self, file: &Path) {
        if let Some(folder) = file.parent().filter(|_| is_build_file(file)) {
            self.add_sources_in(folder);
        }
        if fs::metadata(file).is_ok_and(|file| file.len() <= LARGEST_SOURCE)
            && let Ok(bytes) = fs::read(file)
            && !bytes.contains(&0)
        {
            let imports = file.extension().is_some_and(|ending| ending == "py");
            self.follow_text(&String::from_utf8_lossy(&bytes), file.parent(), imports);
        }
    }

    /// With `imports`, a bare name can stand for a Python module.
    fn follow_text(&mut self, text: &str, beside: Option<&Path>, imports: bool) {
        let folders = beside
            .map(Path::to_owned)
            .into_iter()
            .chain(self.folders.clone())
            .collect_vec();
        let mut seen = HashSet::new();
        for (before, name) in names(text) {
            let is_written = before.ends_with('>');
            if !name.contains(char::is_alphabetic) || !seen.insert((name, is_written)) {
                continue;
            }
            for (folder, file) in itertools::iproduct!(&folders, &spellings(name, imports)) {
                match is_written {
                    true => self.written.extend(folder.join(file).canonicalize()),
                    false => self.add(&folder.join(file)),
                }
            }
        }
    }

    fn add_sources_in(&mut self, folder: &Path) {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_made = name == "target" || entry.path().join("pyvenv.cfg").exists();
            entry.depth() == 0 || !(name.starts_with('.') || is_made)
        };
        for entry in WalkDir::new(folder)
            .into_iter()
            .filter_entry(is_wanted)
            .flatten()
        {
            if is_source(entry.path()) {
                self.add(entry.path());
            }
        }
    }
}

pub(super) fn is_source(file: &Path) -> bool {
    let ending = file.extension().unwrap_or_default();
    is_build_file(file)
        || SOURCE_ENDINGS
            .split(' ')
            .any(|known| ending.eq_ignore_ascii_case(known))
}

pub(super) fn is_program(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn is_build_file(file: &Path) -> bool {
    BUILD_FILES.iter().any(|name| file.ends_with(name))
}

/// Each stretch of a text that could be a path, with what stands before it, less spaces and quotes.
fn names(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_apart = |letter: char| !letter.is_alphanumeric() && !"_./+-*".contains(letter);
    let mut start = 0;
    text.split_inclusive(is_apart).filter_map(move |piece| {
        let before = text[..start].trim_end_matches([' ', '"', '\'', '$']);
        start += piece.len();
        let name = piece.trim_end_matches(is_apart);
        (!name.is_empty()).then_some((before, name))
    })
}

/// The relative paths that a name can stand for.
fn spellings(name: &str, imports: bool) -> Vec<String> {
    let mut spellings = Vec::new();
    if name.contains(['.', '/']) {
        spellings.push(name.trim_start_matches('/').to_owned());
        // Its first part can be a variable that holds a folder.
        spellings.extend(
            name.split_once('/')
                .map(|(_, rest)| rest.trim_start_matches('/').to_owned()),
        );
    }
    if let Some(library) = name.strip_prefix("-l") {
        spellings.extend(["a", "so"].map(|ending| format!("lib{library}.{ending}")));
    }
    if imports {
        let module = name.trim_matches(['.', '/']).replace('.', "/");
        spellings.extend([format!("{module}.py"), format!("{module}/__init__.py")]);
    }
    spellings
}
