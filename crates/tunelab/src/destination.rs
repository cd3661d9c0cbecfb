//! Where an export goes.

use std::fs::File;
use std::io::{BufWriter, IntoInnerError, Write};

use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tunelab_records::{Cause, write_whole};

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
    let written = match path.extension().is_some_and(|extension| extension == "gz") {
        true => write_whole(path, |file| gzipped(file, write)),
        false => write_whole(path, write),
    };
    written.map_err(|error| match error {
        CommandError::Output(error) => unwritable(error).into(),
        other => other,
    })
}

fn gzipped(
    file: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), CommandError>,
) -> Result<(), CommandError> {
    let mut archive = BufWriter::new(GzEncoder::new(file, Compression::best()));
    write(&mut archive)?;
    let encoder = archive.into_inner().map_err(IntoInnerError::into_error)?;
    encoder.finish()?;
    Ok(())
}
