//! Tells a full disk from a faulty variant.

use std::env;
use std::path::{Path, PathBuf};

use crate::device::Device;
use crate::error::DeviceError;
use crate::pocl;

/// A compiler that runs out of room removes what it has written, so a disk counts as full with less than this free.
const LEAST_BYTES: u64 = 2 << 20;
const LEAST_FILES: u64 = 8;
const COMPLAINTS: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// Fails if a full disk can be behind the failure that `log` describes. `folders` are those that were written to.
pub fn ensure_room(log: &str, folders: &[PathBuf]) -> Result<(), DeviceError> {
    if let Some(full) = folders.iter().find(|folder| is_full(folder)) {
        return Err(DeviceError::DiskFull(full.clone()));
    }
    let is_complaint = |line: &&str| COMPLAINTS.iter().any(|complaint| line.contains(complaint));
    match log.lines().find(is_complaint) {
        Some(line) => Err(DeviceError::Worker(format!(
            "the disk is full: {}\nMake room; the same command then goes on",
            line.trim()
        ))),
        None => Ok(()),
    }
}

/// The folders without room in which a device's compiler fails.
pub fn compiler_folders(device: &Device) -> Vec<PathBuf> {
    let mut folders = vec![env::temp_dir()];
    folders.extend(pocl::cache_folder(device));
    folders
}

fn is_full(folder: &Path) -> bool {
    let Some(disk) = folder
        .ancestors()
        .find_map(|folder| rustix::fs::statvfs(folder).ok())
    else {
        return false;
    };
    // Some file systems count neither, and report totals of zero.
    let lacks_bytes =
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_BYTES;
    let lacks_files = disk.f_files > 0 && disk.f_favail < LEAST_FILES;
    lacks_bytes || lacks_files
}
