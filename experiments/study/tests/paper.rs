//! Follows the manual from the strategy to the compiled paper.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

const CARGO_RUN: &str = "cargo run --release --";

/// The manual's block of commands that begins by entering this folder, without that line.
fn commands(study: &Path) -> String {
    let page = fs::read_to_string(study.join("../../docs/from-idea-to-paper.md")).unwrap();
    let (_, rest) = page.split_once("cd experiments/study\n").unwrap();
    rest.split("```")
        .next()
        .unwrap()
        .replace(CARGO_RUN, "\"$0\"")
}

#[test]
fn the_manuals_commands_make_a_paper_that_fits_its_columns() {
    if Command::new("pdflatex").arg("--version").output().is_err() {
        assert!(
            std::env::var_os("TUNELAB_REQUIRE_TOOLS").is_none(),
            "pdflatex is not installed"
        );
        return eprintln!("skipped: pdflatex is not installed");
    }
    let study = Path::new(env!("CARGO_MANIFEST_DIR"));
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("study");
    fs::create_dir(&folder).unwrap();
    symlink(
        study.join("../recordings"),
        scratch.path().join("recordings"),
    )
    .unwrap();
    for file in ["study.toml", "paper.tex"] {
        fs::copy(study.join(file), folder.join(file)).unwrap();
    }
    let output = Command::new("sh")
        .args(["-ec", &commands(study), env!("CARGO_BIN_EXE_study")])
        .current_dir(&folder)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(
        printed.contains("On 4 test problems with fresh seeds"),
        "{printed}"
    );
    let log = fs::read(folder.join("results/paper.log")).unwrap();
    let log = String::from_utf8_lossy(&log);
    for fault in ["Overfull", "Float too large", "undefined references"] {
        assert!(!log.contains(fault), "{log}");
    }
    assert!(folder.join("results/paper.pdf").is_file());
}
