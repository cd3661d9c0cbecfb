//! Where a new crate finds tunelab's crates.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;

use crate::error::CommandError;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 8] = [
    "tunelab",
    "tunelab-database",
    "tunelab-device",
    "tunelab-eval",
    "tunelab-records",
    "tunelab-report",
    "tunelab-space",
    "tunelab-strategies",
];

pub(super) enum CrateOrigin {
    Git(String),
    Checkout(PathBuf),
    /// A folder of unpacked archives, whose manifests name each other by version alone.
    Archives(PathBuf),
}

impl CrateOrigin {
    pub(super) fn new(from: Option<&str>) -> Result<Self, CommandError> {
        if let Some(url) = from.filter(|from| from.contains("://")) {
            return Ok(Self::Git(url.to_owned()));
        }
        let start = Path::new(from.unwrap_or(env!("CARGO_MANIFEST_DIR")))
            .canonicalize()
            .unwrap_or_default();
        let mut candidates = start
            .ancestors()
            .take(3)
            .flat_map(|root| [Self::Checkout(root.into()), Self::Archives(root.into())]);
        let is_whole = |origin: &Self| {
            CRATES.iter().all(|name| {
                origin
                    .folder(name)
                    .is_some_and(|folder| folder.is_absolute() && folder.is_dir())
            })
        };
        candidates.find(is_whole).ok_or_else(|| {
            let place = from.unwrap_or("the folder that this program was built from");
            CommandError::BadInput(format!(
                "tunelab's crates are not in {place}; give a checkout or a git URL with --from"
            ))
        })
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
        let patches = CRATES[1..]
            .iter()
            .map(|name| format!("{name} = {{ {} }}\n", self.dependency(name)));
        if matches!(self, Self::Archives(_)) {
            format!("\n[patch.crates-io]\n{}", patches.format(""))
        } else {
            String::new()
        }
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
