//! CLBlast's database headers.

#[cfg(feature = "import")]
mod read;
#[cfg(feature = "import")]
mod syntax;
mod write;

#[cfg(feature = "import")]
pub(crate) use read::read_tables;

/// Each precision as we store it, and its name after `Precision::k`.
const PRECISIONS: [(&str, &str); 6] = [
    ("16", "Half"),
    ("32", "Single"),
    ("64", "Double"),
    ("3232", "ComplexSingle"),
    ("6464", "ComplexDouble"),
    ("", "Any"),
];
/// Each type as we store it, and its name after `kDeviceType`.
const TYPES: [(&str, &str); 4] = [
    ("CPU", "CPU"),
    ("GPU", "GPU"),
    ("accelerator", "Accelerator"),
    ("", "All"),
];
/// What stands for all vendors, architectures or names.
const DEFAULT: &str = "default";
const DEFAULT_NAME: &str = "kDeviceNameDefault";
