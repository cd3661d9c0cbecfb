//! Hashes this crate's sources, so that result folders notice when a built-in strategy's code changes.

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = Sha256::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            hasher.update(std::fs::read(path)?);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!(
        "cargo::rustc-env=TUNELAB_STRATEGIES_BUILD={:.16}",
        format!("{:x}", hasher.finalize())
    );
    Ok(())
}
