//! Reads a journal's file, and appends to it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::lock::FolderLock;
use super::record::Record;
use super::results::Results;
use crate::error::{Cause, RecordError};

pub(super) const FILE_NAME: &str = "journal.jsonl";
const FORMAT: &str = "tunelab-journal";
/// Version 2 has baselines, times of confirmation, the status `differs`, requests and recommendations.
const VERSION: u64 = 2;

/// Every record reaches the operating system at once; this is how much a power cut can take.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Signature {
    format: String,
    version: u64,
}

/// The one writer of a result folder. Its lock ends with its process, and no forked child inherits it.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
    _lock: FolderLock,

    /// The bytes of whole records.
    length: u64,
    synced: Instant,
    results: Results,
}

impl Journal {
    /// Opens or creates the journal in `folder`, dropping a last record that was cut short.
    pub fn open(folder: &Path) -> Result<Self, RecordError> {
        let path = folder.join(FILE_NAME);
        let unwritable = |error| Cause::Write(error).in_file(&path);
        fs::create_dir_all(folder).map_err(unwritable)?;
        let lock = FolderLock::take(folder).map_err(|cause| cause.in_file(&path))?;
        Self::open_locked(path, lock)
    }

    fn open_locked(path: PathBuf, lock: FolderLock) -> Result<Self, RecordError> {
        let unwritable = |error| Cause::Write(error).in_file(&path);
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(unwritable)?;
        let Scan {
            results,
            length,
            ends_in_newline,
        } = scan(&path, &file)?;
        file.set_len(length).map_err(unwritable)?;
        let mut journal = Self {
            path,
            file,
            _lock: lock,

            length,
            synced: Instant::now(),
            results,
        };
        if length == 0 {
            journal.write_line(&Signature {
                format: FORMAT.to_owned(),
                version: VERSION,
            })?;
        } else if !ends_in_newline {
            journal.write(b"\n")?;
        }
        Ok(journal)
    }

    /// Renames the journal to the first free `journal.N.jsonl`, and begins an empty one.
    pub fn set_aside(self) -> Result<Self, RecordError> {
        let mut names = (1..).map(|number| self.path.with_extension(format!("{number}.jsonl")));
        let free = names.find(|name| !name.exists()).unwrap_or_default();
        fs::rename(&self.path, free).map_err(|error| self.unwritable(error))?;
        Self::open_locked(self.path, self._lock)
    }

    /// Adds a record. If it cannot be written, the file stays as it was.
    pub fn append(&mut self, record: Record) -> Result<(), RecordError> {
        let before = self.length;
        self.write_line(&record)?;
        if let Err(cause) = self.results.apply(record) {
            self.length = before;
            self.file
                .set_len(before)
                .map_err(|error| self.unwritable(error))?;
            return Err(Cause::Content(cause).in_file(&self.path));
        }
        Ok(())
    }

    /// What the records so far add up to.
    pub fn results(&self) -> &Results {
        &self.results
    }

    /// Waits until the records are on disk, and lets other writers in.
    pub fn close(self) -> Result<Results, RecordError> {
        self.file
            .sync_data()
            .map_err(|error| self.unwritable(error))?;

        Ok(self.results)
    }

    fn write_line(&mut self, content: &impl Serialize) -> Result<(), RecordError> {
        let mut line =
            serde_json::to_vec(content).map_err(|error| self.unwritable(error.into()))?;
        line.push(b'\n');
        self.write(&line)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), RecordError> {
        let written = self
            .file
            .write_all(bytes)
            .and_then(|()| self.sync_when_due());
        if let Err(error) = written {
            // If even this fails, the next reader drops the broken end.
            self.file.set_len(self.length).ok();
            return Err(self.unwritable(error));
        }
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn unwritable(&self, error: io::Error) -> RecordError {
        Cause::Write(error).in_file(&self.path)
    }

    fn sync_when_due(&mut self) -> io::Result<()> {
        if self.synced.elapsed() > SYNC_INTERVAL {
            self.file.sync_data()?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}

impl Results {
    /// Reads the journal in `folder`, which may be unfinished or still being written.
    pub fn read(folder: &Path) -> Result<Self, RecordError> {
        let path = folder.join(FILE_NAME);
        let file = File::open(&path).map_err(|error| Cause::Read(error).in_file(&path))?;
        Ok(scan(&path, &file)?.results)
    }
}

/// The whole records of a file.
#[derive(Default)]
struct Scan {
    results: Results,
    length: u64,
    ends_in_newline: bool,
}

enum LineFault {
    /// It is no record, which is to be expected of a last line that was cut short.
    Unparsable(serde_json::Error),
    /// It is a record or a signature, but cannot stand here.
    Refused(Cause),
}

fn scan(path: &Path, file: &File) -> Result<Scan, RecordError> {
    let mut scan = Scan::default();
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        reader
            .read_until(b'\n', &mut line)
            .map_err(|error| Cause::Read(error).in_file(path))?;
        if line.is_empty() {
            break;
        }
        let ends_in_newline = line.ends_with(b"\n");
        let outcome = if number == 1 {
            check_signature(&line)
        } else {
            apply_line(&line, &mut scan.results)
        };
        match outcome {
            Ok(()) => {}
            Err(LineFault::Refused(cause)) => return Err(cause.at(path, Some(number))),
            Err(LineFault::Unparsable(error)) => {
                let was_cut_short = !ends_in_newline && (number > 1 || error.is_eof());
                if was_cut_short {
                    break;
                }
                let cause = Cause::Content(format!("the journal is damaged: {error}"));
                return Err(cause.at(path, Some(number)));
            }
        }
        scan.length += line.len() as u64;
        scan.ends_in_newline = ends_in_newline;
    }
    Ok(scan)
}

fn check_signature(line: &[u8]) -> Result<(), LineFault> {
    let signature: Signature = serde_json::from_slice(line).map_err(LineFault::Unparsable)?;
    if signature.format != FORMAT {
        let cause = Cause::Content("this is not a tunelab journal".to_owned());
        return Err(LineFault::Refused(cause));
    }
    if signature.version > VERSION {
        return Err(LineFault::Refused(Cause::Version(signature.version)));
    }
    Ok(())
}

fn apply_line(line: &[u8], results: &mut Results) -> Result<(), LineFault> {
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    let record = serde_json::from_slice(line).map_err(LineFault::Unparsable)?;
    results
        .apply(record)
        .map_err(|cause| LineFault::Refused(Cause::Content(cause)))
}
