//! CLBlast's names for what we store.

/// Each precision as we store it, and its name after `Precision::k`.
pub(super) const PRECISIONS: [(&str, &str); 6] = [
    ("16", "Half"),
    ("32", "Single"),
    ("64", "Double"),
    ("3232", "ComplexSingle"),
    ("6464", "ComplexDouble"),
    ("", "Any"),
];
/// Each type as we store it, and its name after `kDeviceType`.
pub(super) const TYPES: [(&str, &str); 4] = [
    ("CPU", "CPU"),
    ("GPU", "GPU"),
    ("accelerator", "Accelerator"),
    ("", "All"),
];
/// What stands for all vendors, architectures or names.
pub(super) const DEFAULT: &str = "default";
pub(super) const DEFAULT_NAME: &str = "kDeviceNameDefault";
