//! Keeps the timings of all tunelab processes on one machine from overlapping.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::OFlags;
use tunelab_records::hash_bytes;

use crate::device::Device;
use crate::error::DeviceError;
use crate::stop::Stop;

/// Names another folder for the locks, as containers on one machine need to see each other's.
const FOLDER_VARIABLE: &str = "TUNELAB_LOCK_DIR";
/// Not `TMPDIR`, which differs between the jobs and users of one machine.
const FOLDERS: [&str; 3] = ["/tmp", "/dev/shm", "/var/tmp"];
const RETRY: Duration = Duration::from_millis(1);
/// How long a wait goes without a word.
const SILENCE: Duration = Duration::from_secs(1);
const PID_WIDTH: usize = 10;

/// Something on which only one timing runs at a time.
#[derive(Clone, Debug)]
pub struct Resource {
    key: String,
    description: String,
}

impl Resource {
    /// The host's cores, which commands and CPU devices share.
    pub fn host() -> Self {
        Self {
            key: "host".to_owned(),
            description: "this machine's cores".to_owned(),
        }
    }

    /// What kernels on a device run on.
    pub fn of(device: &Device) -> Self {
        if device.is_cpu() {
            return Self::host();
        }
        // An index changes with what a job is allowed to see. So all devices of a model that cannot be told apart
        // share one lock.
        let name = &device.identity.name;
        let key = device
            .address
            .as_ref()
            .or(device.serial.as_ref())
            .unwrap_or(name);
        Self {
            key: key.clone(),
            description: name.clone(),
        }
    }
}

/// Waits until no other tunelab process times anything on `resource`, and keeps it so until the result is dropped.
///
/// During a long wait, `explain` is told for which process.
pub fn reserve(
    resource: &Resource,
    stop: &Stop,
    explain: &dyn Fn(String),
) -> Result<impl Drop + use<>, DeviceError> {
    let name = format!("tunelab-{:.16}", hash_bytes(&resource.key));
    let timing = LockFile::open(&format!("{name}.lock"))?;
    let queue = LockFile::open(&format!("{name}.queue"))?;
    let mut explained = Instant::now();
    let mut wait = || {
        if stop.is_requested() {
            return Err(DeviceError::Stopped);
        }
        if explained.elapsed() > SILENCE {
            explained = Instant::now();
            let holder = timing.holder().or_else(|| queue.holder());
            if holder != Some(std::process::id()) {
                let holder = holder.map_or("another tunelab process".to_owned(), describe_process);
                explain(format!(
                    "waiting for {holder} to finish a timing on {}",
                    resource.description
                ));
            }
        }
        std::thread::sleep(RETRY);
        Ok(())
    };
    // Whoever has just had a turn must queue again, or it would take all the following turns too.
    queue.acquire(&mut wait)?;
    let acquired = timing.acquire(&mut wait);
    queue.release();
    acquired?;
    Ok(Reservation(timing))
}

struct Reservation(LockFile);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.release();
    }
}

/// A file that holds the process id of whoever has locked it.
struct LockFile {
    file: File,
    path: PathBuf,
}

impl LockFile {
    fn open(name: &str) -> Result<Self, DeviceError> {
        let folders = match std::env::var_os(FOLDER_VARIABLE) {
            Some(folder) => vec![PathBuf::from(folder)],
            None => FOLDERS.map(PathBuf::from).to_vec(),
        };
        let mut causes = Vec::new();
        for folder in folders {
            let path = folder.join(name);
            match open_for_everyone(&path) {
                Ok(file) => return Ok(Self { file, path }),
                Err(error) => causes.push(format!("{}: {error}", path.display())),
            }
        }
        Err(DeviceError::Worker(format!(
            "the timing lock cannot be made ({}); name a folder that can be written in {FOLDER_VARIABLE}",
            causes.join("; ")
        )))
    }

    fn acquire(
        &self,
        wait: &mut impl FnMut() -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        loop {
            match self.file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => wait()?,
                Err(TryLockError::Error(error)) => {
                    return Err(DeviceError::Worker(format!(
                        "{} cannot be locked: {error}",
                        self.path.display()
                    )));
                }
            }
        }
        self.sign(&std::process::id().to_string());
        Ok(())
    }

    fn release(&self) {
        self.sign("");
        // Closing alone would leave the lock with any child that is just being forked.
        self.file.unlock().ok();
    }

    /// The lock holds without a signature, so a full disk or another user's file is no obstacle.
    fn sign(&self, holder: &str) {
        self.file
            .write_all_at(format!("{holder:PID_WIDTH$}").as_bytes(), 0)
            .ok();
    }

    fn holder(&self) -> Option<u32> {
        let mut signature = [0; PID_WIDTH];
        self.file.read_exact_at(&mut signature, 0).ok()?;
        str::from_utf8(&signature).ok()?.trim().parse().ok()
    }
}

fn open_for_everyone(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // Anyone can write to the folder, and must not be able to send the signature elsewhere.
    options
        .read(true)
        .write(true)
        .custom_flags(OFlags::NOFOLLOW.bits() as i32);
    match options.clone().create_new(true).open(path) {
        Ok(file) => {
            file.set_permissions(Permissions::from_mode(0o666))?;
            Ok(file)
        }
        // Reading is enough to lock another user's file.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => options
            .open(path)
            .or_else(|_| options.write(false).open(path)),
        Err(error) => Err(error),
    }
}

fn describe_process(id: u32) -> String {
    let mut description = format!("process {id}");
    if let Ok(words) = fs::read_to_string(format!("/proc/{id}/cmdline")) {
        description += &format!(" (`{}`)", words.replace('\0', " ").trim_end());
    }
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    if status.contains("(stopped)") {
        description += ", which is suspended,";
    }
    description
}
