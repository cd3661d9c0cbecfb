//! Where a new crate finds tunelab's crates.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::CommandError;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 15] = [
    "tunelab",
    "tunelab-database",
    "tunelab-device",
    "tunelab-eval",
    "tunelab-external",
    "tunelab-formats",
    "tunelab-maxpy",
    "tunelab-problems",
    "tunelab-records",
    "tunelab-report",
    "tunelab-search",
    "tunelab-space",
    "tunelab-strategies",
    "tunelab-tasks",
    "tunelab-tuner",
];

pub(super) enum CrateOrigin {
    Git(String),
    Checkout(PathBuf),
    /// A folder of unpacked archives, whose manifests name each other by version alone.
    Archives(PathBuf),
}

impl CrateOrigin {
    pub(super) fn new(from: Option<&str>) -> Result<Self, CommandError> {
        if let Some(url) = from
            && url.contains("://")
        {
            return Ok(Self::Git(url.to_owned()));
        }
        let start = Path::new(from.unwrap_or(env!("CARGO_MANIFEST_DIR")))
            .canonicalize()
            .unwrap_or_default();
        for root in start.ancestors().take(3) {
            for origin in [Self::Checkout(root.into()), Self::Archives(root.into())] {
                if CRATES.iter().all(|name| origin.has_folder(name)) {
                    return Ok(origin);
                }
            }
        }
        let place = from.unwrap_or("the folder that this program was built from");
        Err(CommandError::BadInput(format!(
            "tunelab's crates are not in {place}; give a checkout or a git URL with --from"
        )))
    }

    fn has_folder(&self, name: &str) -> bool {
        self.folder(name)
            .is_some_and(|folder| folder.is_absolute() && folder.is_dir())
    }

    fn folder(&self, name: &str) -> Option<PathBuf> {
        match self {
            Self::Git(_) => None,
            Self::Checkout(root) => Some(
                root.join("crates")
                    .join(name.trim_start_matches("tunelab-")),
            ),
            Self::Archives(root) => Some(root.join(format!("{name}-{VERSION}"))),
        }
    }

    /// The key that locates a crate in a manifest. A JSON string is also a TOML string.
    pub(super) fn dependency(&self, name: &str) -> String {
        match self {
            Self::Git(url) => format!("git = {}", json!(url)),
            _ => format!(
                "path = {}",
                json!(self.folder(name).unwrap_or_default().to_string_lossy())
            ),
        }
    }

    pub(super) fn patches(&self) -> String {
        if !matches!(self, Self::Archives(_)) {
            return String::new();
        }
        let mut patches = "\n[patch.crates-io]\n".to_owned();
        for name in &CRATES[1..] {
            patches += &format!("{name} = {{ {} }}\n", self.dependency(name));
        }
        patches
    }

    /// The versions that tunelab was tested with.
    pub(super) fn lock_file(&self) -> Option<Vec<u8>> {
        let folder = if let Self::Checkout(root) = self {
            root.clone()
        } else {
            self.folder("tunelab")?
        };
        std::fs::read(folder.join("Cargo.lock")).ok()
    }
}
