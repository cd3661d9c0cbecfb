//! Reads files as text, and names and hashes them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

use crate::error::{Cause, RecordError};

/// The most bytes in a file that is read whole, such as an experiment, a problem or a kernel.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Decodes by the byte order mark, and otherwise as UTF-8 with bad bytes replaced.
pub fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(bytes)
}

/// Reads a text file of at most 16 MiB, in UTF-8 or, with a byte order mark, UTF-16.
pub fn read_text(path: &Path) -> Result<String, RecordError> {
    let unreadable = |error| Cause::Read(error).in_file(path);
    let file = File::open(path).map_err(unreadable)?;
    let mut text = String::new();
    decode(file)
        .take(MAX_TEXT_BYTES + 1)
        .read_to_string(&mut text)
        .map_err(unreadable)?;
    if text.len() as u64 > MAX_TEXT_BYTES {
        let cause = format!("is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Cause::Content(cause).in_file(path));
    }
    Ok(text)
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn hash_bytes(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The SHA-256 of a file, in hexadecimal.
pub fn hash_file(path: &Path) -> Result<String, RecordError> {
    let unreadable = |error| Cause::Read(error).in_file(path);
    let mut file = File::open(path).map_err(unreadable)?;
    let mut hasher = Sha256::new();
    io::copy(&mut file, &mut hasher).map_err(unreadable)?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// A file's name without the extensions of its format, such as `.json.gz`.
pub fn file_stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Path::new(name.strip_suffix(".gz").unwrap_or(&name))
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn inert_cell(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
