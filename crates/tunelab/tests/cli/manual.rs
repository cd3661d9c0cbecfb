//! Follows the manual's tutorials: a block with a `title` is written as that file, and a plain `sh` block is run.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::live::repository;
use crate::project::Project;

fn follow(page: &str) {
    let project = Project::live();
    let text = fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_tunelab")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut commands = 0;
    for (kind, content) in text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'))
    {
        if let Some((_, name, _)) = kind.split('"').collect_tuple() {
            project.write(name, content);
        } else if kind == "sh" {
            let output = project
                .command("sh")
                .env("PATH", &path)
                .args(["-ec", content])
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{content}{}",
                String::from_utf8_lossy(&output.stderr)
            );
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn tune_your_kernel() {
    follow("tune-your-kernel.md");
}

#[test]
fn compare_strategies() {
    follow("compare-strategies.md");
}

#[test]
fn readme() {
    follow("../README.md");
}

#[test]
fn parameters() {
    follow("parameters.md");
}

#[test]
fn objectives() {
    follow("objectives.md");
}

/// `scripts/check-install` follows the part that needs Cargo.
#[test]
fn write_a_strategy() {
    follow("write-a-strategy.md");
}

#[test]
fn every_link_leads_to_a_file() {
    let pages = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.chain(["README.md", "ARCHITECTURE.md"].map(|name| repository().join(name)));
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(
                page.parent().unwrap().join(target).exists(),
                "{} links to {target}",
                page.display()
            );
        }
    }
}
