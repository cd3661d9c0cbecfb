//! Reads a journal's file, and appends to it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::results::Results;
use crate::error::{Cause, RecordError};

pub(super) const FILE_NAME: &str = "journal.jsonl";
const FORMAT: &str = "tunelab-journal";
const VERSION: u64 = 1;

/// Every record reaches the operating system at once; this is how much a power cut can take.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Signature {
    format: String,
    version: u64,
}

/// The one writer of a result folder. The operating system drops its lock when the process ends.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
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
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(unwritable)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Cause::Locked.in_file(&path),
            TryLockError::Error(error) => unwritable(error),
        })?;
        let Scan {
            results,
            length,
            ends_in_newline,
        } = scan(&path, &file)?;
        file.set_len(length).map_err(unwritable)?;
        let mut journal = Self {
            path,
            file,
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
        fs::rename(&self.path, free).map_err(|error| Cause::Write(error).in_file(&self.path))?;
        Self::open(self.path.parent().unwrap_or(&self.path))
    }

    /// Adds a record. If it cannot be written, the file stays as it was.
    pub fn append(&mut self, record: Record) -> Result<(), RecordError> {
        let before = self.length;
        self.write_line(&record)?;
        self.results.apply(record).or_else(|cause| {
            self.length = before;
            self.file
                .set_len(before)
                .map_err(|error| Cause::Write(error).in_file(&self.path))?;
            Err(Cause::Content(cause).in_file(&self.path))
        })
    }

    /// What the records so far add up to.
    pub fn results(&self) -> &Results {
        &self.results
    }

    /// Waits until the records are on disk, and lets other writers in.
    pub fn close(self) -> Result<Results, RecordError> {
        // Unlocking reaches a child that was forked but has not yet started its program; closing does not.
        self.file
            .sync_data()
            .and_then(|()| self.file.unlock())
            .map_err(|e| Cause::Write(e).in_file(&self.path))?;
        Ok(self.results)
    }

    fn write_line(&mut self, content: &impl Serialize) -> Result<(), RecordError> {
        let mut line = serde_json::to_vec(content)
            .map_err(|error| Cause::Write(error.into()).in_file(&self.path))?;
        line.push(b'\n');
        self.write(&line)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), RecordError> {
        if let Err(error) = self
            .file
            .write_all(bytes)
            .and_then(|()| self.sync_when_due())
        {
            // If even this fails, the next reader drops the broken end.
            self.file.set_len(self.length).ok();
            return Err(Cause::Write(error).in_file(&self.path));
        }
        self.length += bytes.len() as u64;
        Ok(())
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

#[derive(Default)]
struct Scan {
    results: Results,
    length: u64,
    ends_in_newline: bool,
}

fn scan(path: &Path, file: &File) -> Result<Scan, RecordError> {
    let mut scan = Scan::default();
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if reader
            .read_until(b'\n', &mut line)
            .map_err(|error| Cause::Read(error).in_file(path))?
            == 0
        {
            break;
        }
        let is_whole = line.ends_with(b"\n");
        let outcome = match number {
            1 => serde_json::from_slice(&line).map(check_signature),
            _ if line.trim_ascii().is_empty() => Ok(Ok(())),
            _ => serde_json::from_slice(&line)
                .map(|record| scan.results.apply(record).map_err(Cause::Content)),
        };
        match outcome {
            Err(error) if !is_whole && (number > 1 || error.is_eof()) => break,
            Err(error) => Err(Cause::Content(format!("the journal is damaged: {error}"))),
            Ok(applied) => applied,
        }
        .map_err(|cause| cause.at(path, Some(number)))?;
        (scan.length, scan.ends_in_newline) = (scan.length + line.len() as u64, is_whole);
    }
    Ok(scan)
}

fn check_signature(signature: Signature) -> Result<(), Cause> {
    match signature {
        Signature { format, .. } if format != FORMAT => {
            Err(Cause::Content("this is not a tunelab journal".to_owned()))
        }
        Signature { version, .. } if version > VERSION => Err(Cause::Version(version)),
        _ => Ok(()),
    }
}
