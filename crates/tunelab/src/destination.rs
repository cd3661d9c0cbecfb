//! Where an export goes.

use std::fs::{File, Permissions};
use std::io::{BufWriter, IntoInnerError, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tunelab_records::Cause;

use crate::error::CommandError;

/// Has `write` fill the file at `path`, which is gzipped if its name ends in `.gz`, or else `standard`.
pub(crate) fn write_to(
    path: Option<&Path>,
    standard: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), CommandError>,
) -> Result<(), CommandError> {
    let Some(path) = path else {
        return write(standard);
    };
    let unwritable = |error| Cause::Write(error).in_file(path);
    // A device or a pipe cannot be replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        let mut file = File::create(path).map_err(unwritable)?;
        return write(&mut file);
    }
    replace(path, write).map_err(|error| match error {
        CommandError::Output(error) => unwritable(error).into(),
        other => other,
    })
}

/// Leaves any old file as it is unless the new one is complete.
fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), CommandError>,
) -> Result<(), CommandError> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    let mut file = BufWriter::new(draft.as_file());
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut archive = BufWriter::new(GzEncoder::new(&mut file, Compression::best()));
        write(&mut archive)?;
        let encoder = archive.into_inner().map_err(IntoInnerError::into_error)?;
        encoder.finish()?;
    } else {
        write(&mut file)?;
    }
    file.into_inner().map_err(IntoInnerError::into_error)?;
    draft.persist(path).map_err(|error| error.error)?;
    Ok(())
}
