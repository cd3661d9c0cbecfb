//! Finds and names the recordings that an experiment file lists.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_records::{RecordError, file_stem};

use crate::place::Place;

/// A file that a name or a pattern stands for.
pub struct FoundFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it came from a pattern.
    pub is_match: bool,
}

/// The files that names and patterns stand for, each once.
pub fn find_files(patterns: &[String], place: &Place) -> Result<Vec<FoundFile>, RecordError> {
    let mut files = Vec::new();
    for (number, pattern) in patterns.iter().enumerate() {
        let path = place.folder().join(pattern);
        if path.exists() || !pattern.contains(['*', '?', '[']) {
            files.push(FoundFile {
                path,
                is_match: false,
            });
            continue;
        }
        for path in matches(pattern, &place.at(number))? {
            files.push(FoundFile {
                path,
                is_match: true,
            });
        }
    }
    Ok(files
        .into_iter()
        .unique_by(|file| file.path.clone())
        .collect())
}

fn matches(pattern: &str, place: &Place) -> Result<Vec<PathBuf>, RecordError> {
    let folder = glob::Pattern::escape(&place.folder().to_string_lossy());
    let full = Path::new(&folder).join(pattern);
    let found = glob::glob(&full.to_string_lossy())
        .map_err(|error| place.error(format!("`{pattern}`: {}", error.msg)))?;
    let mut paths: Vec<PathBuf> = found.try_collect().map_err(|error| place.error(error))?;
    paths.retain(|path| path.is_file());
    place.require(!paths.is_empty(), format!("no file matches `{pattern}`"))?;
    Ok(paths)
}

/// Each file's stem, after as many of its folders as tell all apart; failing that, with its extensions.
pub fn distinct_names(files: &[FoundFile]) -> Vec<String> {
    let deepest = files
        .iter()
        .map(|file| file.path.iter().count())
        .max()
        .unwrap_or(0);
    for with_extensions in [false, true] {
        for folders in 0..=deepest {
            let names = files
                .iter()
                .map(|file| name(&file.path, folders, with_extensions))
                .collect_vec();
            if names.iter().all_unique() {
                return names;
            }
        }
    }
    Vec::new()
}

fn name(path: &Path, folders: usize, with_extensions: bool) -> String {
    let mut parts = path
        .iter()
        .map(|part| part.to_string_lossy().into_owned())
        .collect_vec();
    if !with_extensions && let Some(last) = parts.last_mut() {
        *last = file_stem(path);
    }
    let first = parts.len().saturating_sub(folders + 1);
    parts[first..].join("/")
}
