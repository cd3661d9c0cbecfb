//! PoCL's cache of programs, which all of a user's processes share.

use std::path::PathBuf;

use tunelab_records::path_variable;

use crate::device::Device;

pub(crate) fn drives(device: &Device) -> bool {
    device.platform == "Portable Computing Language"
}

/// The folder that holds the cache, if PoCL is the driver of `device`.
pub(crate) fn cache_folder(device: &Device) -> Option<PathBuf> {
    let user_cache = path_variable("XDG_CACHE_HOME")
        .or_else(|| Some(path_variable("HOME")?.join(".cache")))
        .unwrap_or_else(|| "/tmp".into());
    let folder = path_variable("POCL_CACHE_DIR").unwrap_or_else(|| user_cache.join("pocl"));
    drives(device).then_some(folder)
}
