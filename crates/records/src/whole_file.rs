//! Writes a file so that it appears whole or not at all.

use std::fs::Permissions;
use std::io::{self, BufWriter, IntoInnerError, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Has `write` fill the file at `path`. Any old file stays as it is unless the new one is complete.
pub fn write_whole<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(Path::new("")))?;
    let mut file = BufWriter::new(draft.as_file());
    write(&mut file)?;
    file.into_inner()
        .map_err(IntoInnerError::into_error)?
        .sync_all()?;
    draft.persist(path).map_err(|error| error.error)?;
    Ok(())
}
