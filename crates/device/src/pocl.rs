//! PoCL's cache of programs, which all of a user's processes share.

use std::env;
use std::path::PathBuf;

use crate::device::Device;

pub(crate) fn drives(device: &Device) -> bool {
    device.platform == "Portable Computing Language"
}

/// The folder that holds the cache, if PoCL is the driver of `device`.
pub(crate) fn cache_folder(device: &Device) -> Option<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let user_cache = variable("XDG_CACHE_HOME")
        .or_else(|| Some(variable("HOME")?.join(".cache")))
        .unwrap_or_else(|| "/tmp".into());
    let folder = variable("POCL_CACHE_DIR").unwrap_or_else(|| user_cache.join("pocl"));
    drives(device).then_some(folder)
}
