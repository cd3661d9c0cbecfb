//! Lets one writer at a time into a result folder.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use crate::error::Cause;

const FILE_NAME: &str = ".lock";

/// A process's id, and the device and inode of a file that it has locked.
type Claim = (u32, u64, u64);

/// A POSIX lock belongs to its process, so the process must keep its own writers apart.
static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());

/// A POSIX lock, which unlike `flock`'s does not live on in the forked children of a process that was killed.
///
/// It is on a file of its own, since a process loses it by closing any descriptor of that file.
#[derive(Debug)]
pub(super) struct FolderLock {
    file: Option<File>,
    claim: Claim,
}

impl FolderLock {
    pub(super) fn take(folder: &Path) -> Result<Self, Cause> {
        let path = folder.join(FILE_NAME);
        let claim_of = |metadata: Metadata| (process::id(), metadata.dev(), metadata.ino());
        let mut claims = claims();
        if fs::metadata(&path).is_ok_and(|metadata| claims.contains(&claim_of(metadata))) {
            return Err(Cause::Locked);
        }
        let file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .map_err(Cause::Write)?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => {}
            Err(Errno::ACCESS | Errno::AGAIN) => return Err(Cause::Locked),
            Err(error) => return Err(Cause::Write(error.into())),
        }
        let claim = claim_of(file.metadata().map_err(Cause::Write)?);
        claims.push(claim);
        Ok(Self {
            file: Some(file),
            claim,
        })
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let mut claims = claims();
        self.file = None;
        claims.retain(|claim| *claim != self.claim);
    }
}

fn claims() -> MutexGuard<'static, Vec<Claim>> {
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}
