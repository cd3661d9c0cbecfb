//! Follows the manual's tutorials: a block with a `title` is written as that file, and a plain `sh` block is run.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::live::{repository, shipped};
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
fn requests() {
    follow("requests.md");
}

#[test]
fn sizes() {
    follow("sizes.md");
}

#[test]
fn checks() {
    follow("checks.md");
}

#[test]
fn compare_strategies() {
    follow("compare-strategies.md");
}

#[test]
fn suites() {
    follow("suites.md");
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

#[test]
fn the_front_of_time_and_energy_is_the_recordings() {
    let recording = shipped("experiments/recordings/energy/min-plus-h100.json.gz");
    let printed =
        Project::without_opencl().succeed(&format!("tune {recording} --strategy exhaustive"));
    let (_, front) = printed.split_once("\n\n").unwrap();
    let page = fs::read_to_string(repository().join("docs/energy.md")).unwrap();
    assert!(front.lines().count() > 2 && page.contains(front), "{front}");
}

/// `scripts/check-install` follows the part that needs Cargo.
#[test]
fn write_a_strategy() {
    follow("write-a-strategy.md");
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let pages = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.chain(
        ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| repository().join(name)),
    );
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let whole = fs::read_to_string(&page).unwrap();
        let text: String = whole.split('`').step_by(2).collect();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let is_there = target.exists()
                && (heading.is_empty() || anchors(&target).iter().contains(&heading.to_owned()));
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}

/// The names that a forge gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words
            .replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), "")
            .replace(' ', "-")
    };
    headings.map(anchor).collect()
}
