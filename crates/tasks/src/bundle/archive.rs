//! A gzipped tar file of plain files.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

const MOST_FILES: usize = 100_000;
const MOST_BYTES: u64 = 16 << 30;

/// A file's place in an archive, and what it holds.
pub(super) struct Member {
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
    pub(super) is_executable: bool,
}

impl Member {
    pub(super) fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            bytes: bytes.into(),
            is_executable: false,
        }
    }

    pub(super) fn of_file(path: PathBuf, source: &Path) -> io::Result<Self> {
        let is_executable = source.metadata()?.permissions().mode() & 0o100 != 0;
        Ok(Self {
            path,
            bytes: fs::read(source)?,
            is_executable,
        })
    }
}

/// The same members give the same bytes, and the file appears whole.
pub(super) fn write(members: &[Member], path: &Path) -> io::Result<()> {
    tunelab_records::write_whole(path, |file| {
        let mut archive = tar::Builder::new(GzEncoder::new(file, Default::default()));
        for member in members {
            let mut header = tar::Header::new_gnu();
            header.set_size(member.bytes.len() as u64);
            header.set_mode(if member.is_executable { 0o755 } else { 0o644 });
            header.set_mtime(0);
            archive.append_data(&mut header, &member.path, &member.bytes[..])?;
        }
        archive.into_inner()?.finish()?;
        Ok(())
    })
}

pub(super) fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Refuses anything but plain files and folders that stay inside `folder`, which must be empty.
pub(super) fn unpack(path: &Path, folder: &Path) -> io::Result<()> {
    let refuse = |cause: String| Err(io::Error::new(ErrorKind::InvalidData, cause));
    let mut bytes = 0_u64;
    for (count, entry) in tar::Archive::new(GzDecoder::new(File::open(path)?))
        .entries()?
        .enumerate()
    {
        let mut entry = entry?;
        let (name, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        if !stays_inside(&name) || !(kind.is_file() || kind.is_dir()) {
            return refuse(format!(
                "`{}` is no plain file inside the bundle",
                name.display()
            ));
        }
        bytes = bytes.saturating_add(entry.size());
        if count == MOST_FILES || bytes > MOST_BYTES {
            return refuse(format!(
                "a bundle can have {MOST_FILES} files of {} GiB in all",
                MOST_BYTES >> 30
            ));
        }
        entry.set_preserve_mtime(false);
        entry.unpack_in(folder)?;
    }
    Ok(())
}
