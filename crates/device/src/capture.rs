//! Files that take what a process prints. Unlike pipes, they need no reader and never block the writer.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

/// The most bytes kept of what a process prints.
const MAX_TAIL: u64 = 16 << 10;
/// The size at which a file in memory is cut back to its tail.
const MAX_IN_MEMORY: u64 = 16 << 20;

/// A nameless file for a process's output.
pub fn capture_file() -> io::Result<File> {
    Ok(tempfile::Builder::new()
        .append(true)
        .tempfile()?
        .into_file())
}

/// The same in memory, where the complaint about a full disk is not lost to that disk.
#[cfg(target_os = "linux")]
pub(crate) fn capture_in_memory() -> io::Result<File> {
    use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};

    let memory = memfd_create("tunelab-output", MemfdFlags::CLOEXEC)?;
    fcntl_setfl(&memory, OFlags::APPEND)?;
    Ok(memory.into())
}

#[cfg(not(target_os = "linux"))]
pub(crate) use capture_file as capture_in_memory;

/// The end of what such a file holds.
pub fn tail(file: &File) -> io::Result<String> {
    let length = file.metadata()?.len();
    let mut bytes = vec![0; length.min(MAX_TAIL) as usize];
    file.read_exact_at(&mut bytes, length.saturating_sub(MAX_TAIL))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Drops all but the end of a file that has grown large.
pub(crate) fn trim(mut file: &File) -> io::Result<()> {
    if file.metadata()?.len() > MAX_IN_MEMORY {
        let end = tail(file)?;
        file.set_len(0)?;
        file.write_all(end.as_bytes())?;
    }
    Ok(())
}
