//! Fetches public recordings into the cache, and describes them.

use std::fs;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use tunelab_eval::{Catalogue, SuiteSpace, read_suite_space};
use tunelab_records::{Recording, hash_bytes, slice};
use tunelab_report::random_search_auc;
use tunelab_space::{Parameter, describe};

use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;

const GITHUB: &str = "https://raw.githubusercontent.com";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
/// A space's difficulty is random search's AUC over so many.
const EVALUATIONS: usize = 100;

/// One space of a suite.
#[derive(Debug, Serialize)]
pub struct ListedSpace {
    /// What the catalogue says of it.
    #[serde(flatten)]
    pub entry: SuiteSpace,
    /// Its recording, once that is fetched.
    pub file: Option<PathBuf>,
    /// What its file shows, once that is fetched.
    pub contents: Option<Contents>,
}

/// How large and how hard a recording is.
#[derive(Debug, Serialize)]
pub struct Contents {
    /// Failures included.
    pub configurations: usize,
    /// Those with more than one value.
    pub parameters: usize,
    /// How many objectives it has.
    pub objectives: usize,
    /// At how many sizes each configuration was measured.
    pub sizes: usize,
    /// The measurements that fail.
    pub failures: usize,
    /// The AUC of random search over 100 evaluations, averaged over the sizes. The lower, the harder.
    pub random_auc: Option<f64>,
}

impl Contents {
    fn of(recording: &Recording) -> Self {
        let (space, columns) = (recording.space(), &recording.provenance.size_columns);
        let size_of = |(configuration, _): &(_, _)| {
            let mut values = space.assignment(configuration);
            values.retain(|name, _| columns.contains(name));
            values
        };
        let sizes = recording
            .rows()
            .iter()
            .map(size_of)
            .unique_by(describe)
            .collect_vec();
        let area_at = |size| match columns.is_empty() {
            true => random_search_auc(recording, EVALUATIONS),
            false => random_search_auc(&slice(recording, size, &[]).ok()?, EVALUATIONS),
        };
        let is_tuned = |it: &&Parameter| {
            it.values().len() > 1 && !columns.iter().any(|name| name == it.name())
        };
        Self {
            configurations: recording.rows().len() / sizes.len(),
            parameters: space.parameters().iter().filter(is_tuned).count(),
            objectives: recording.objective().goals().len(),
            sizes: sizes.len(),
            failures: recording.rows().len() - recording.ranked_values().len(),
            random_auc: sizes
                .iter()
                .map(area_at)
                .sum::<Option<f64>>()
                .map(|sum| sum / sizes.len() as f64),
        }
    }
}

/// The chosen spaces, or without a choice all.
fn chosen(choices: &[String], caller: &Caller) -> Result<Vec<SuiteSpace>, Error> {
    let catalogue = Catalogue::read(caller.environment.catalogue.as_deref())?;
    if choices.is_empty() {
        return Ok(catalogue.space);
    }
    catalogue.select(choices).map_err(Error::Request)
}

/// Describes the spaces of these suites, or of all.
pub fn list(choices: &[String], caller: &Caller) -> Result<Vec<ListedSpace>, Error> {
    let listed = |entry: SuiteSpace| {
        let file = entry.file().map_err(Error::Request)?;
        let recording = file
            .as_ref()
            .map(|_| read_suite_space(&entry))
            .transpose()?;
        let contents = recording.as_ref().map(Contents::of);
        Ok(ListedSpace {
            entry,
            file,
            contents,
        })
    };
    chosen(choices, caller)?.into_iter().map(listed).collect()
}

/// Gets what the cache lacks, from GitHub or from a `mirror`: a URL or a folder that has `REPOSITORY/COMMIT/PATH`.
pub fn fetch(
    choices: &[String],
    mirror: Option<&str>,
    caller: &Caller,
) -> Result<Vec<SuiteSpace>, Error> {
    let spaces = chosen(choices, caller)?;
    let lacking = spaces
        .iter()
        .filter(|space| !matches!(space.file(), Ok(Some(_))))
        .collect_vec();
    for (space, number) in lacking.iter().zip(1..) {
        caller.notify(Notice::Fetching {
            name: space.name.clone(),
            bytes: space.bytes,
            number,
            count: lacking.len(),
        });
        let failed =
            |cause: String| Error::NoAnswer(format!("`{}` was not fetched: {cause}", space.name));
        let bytes = download(space, mirror.unwrap_or(GITHUB)).map_err(failed)?;
        space.keep(&repaired(bytes, space)).map_err(failed)?;
    }
    Ok(spaces)
}

/// `curl` knows the system's proxies and certificates.
fn download(space: &SuiteSpace, origin: &str) -> Result<Vec<u8>, String> {
    let path = format!("{}/{}/{}", space.repository, space.commit, space.path);
    let (address, bytes) = if origin.contains("://") {
        let address = format!(
            "{}/{}",
            origin.trim_end_matches('/'),
            utf8_percent_encode(&path, IN_PATH)
        );
        let mut curl = Command::new("curl");
        curl.args([
            "--fail",
            "--location",
            "--silent",
            "--show-error",
            "--connect-timeout",
            "30",
        ]);
        curl.args([
            "--speed-limit",
            "100",
            "--speed-time",
            "60",
            "--max-filesize",
            &space.bytes.to_string(),
            "--url",
            &address,
        ]);
        let ended = curl
            .stdin(Stdio::null())
            .output()
            .map_err(|error| format!("`curl` cannot be started: {error}"))?;
        if !ended.status.success() {
            return Err(format!(
                "{address}: {}",
                String::from_utf8_lossy(&ended.stderr).trim()
            ));
        }
        (address, ended.stdout)
    } else {
        let file = Path::new(origin).join(path);
        let address = file.display().to_string();
        let bytes = fs::read(&file).map_err(|error| format!("{address}: {error}"))?;
        (address, bytes)
    };
    match hash_bytes(&bytes) == space.sha256 {
        true => Ok(bytes),
        false => Err(format!("{address} does not have the catalogue's checksum")),
    }
}

fn repaired(bytes: Vec<u8>, space: &SuiteSpace) -> Vec<u8> {
    let repair = |bytes: Vec<u8>, (from, to): &(String, String)| {
        String::from_utf8_lossy(&bytes)
            .replace(from, to)
            .into_bytes()
    };
    space.repairs.iter().fold(bytes, repair)
}
