//! A kernel author's folder, in which tunelab runs on the stand-in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// The variable with which this executable is the command line.
pub(crate) const BE_TUNELAB: &str = "TUNELAB_TEST_COMMAND_LINE";

pub(crate) struct Folder(TempDir);

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

impl Folder {
    /// With the source `k.cu`, and `p.toml` for its kernel `k` with the parameter `CASE` and these further keys.
    pub(crate) fn with(source: &str, keys: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("k.cu", source);
        let start = "[space.parameters]\nCASE = [0, 1]\n[kernel]\nsource = 'k.cu'\n";
        let entry = if keys.contains("entry") {
            ""
        } else {
            "entry = 'k'\n"
        };
        let sizes = if keys.contains("grid") || keys.contains("global") {
            ""
        } else {
            "grid = 2\nblock = 32\n"
        };
        folder.write("p.toml", &[start, entry, sizes, keys].concat());
        folder
    }

    /// With the files of one of the repository's folders.
    pub(crate) fn copy_of(path: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(in_repository(path)).unwrap().flatten() {
            if entry.path().is_file() {
                fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
            }
        }
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path().join(name), text).unwrap();
    }

    /// Runs a command that must end with `status`, and print all the `phrases`. Gives its standard output.
    #[track_caller]
    pub(crate) fn expect(&self, arguments: &str, status: i32, phrases: &[&str]) -> String {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path())
            .env(BE_TUNELAB, "1")
            .env("TUNELAB_LOCK_DIR", self.path())
            .output()
            .unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let all = format!("{out}{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(output.status.code(), Some(status), "{arguments}:\n{all}");
        for phrase in phrases {
            assert!(all.contains(phrase), "`{phrase}` is not in:\n{all}");
        }
        out
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.expect(&format!("{arguments} --json"), 0, &[])).unwrap()
    }
}
