//! Gathers all that a study's results depend on.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use tunelab_eval::{Catalogue, StudyInputs};
use tunelab_records::hash_file;
use tunelab_records::journal::{Plan, Results};
use tunelab_report::Report;
use walkdir::{DirEntry, WalkDir};

use super::archive::{self, Member};
use super::{CATALOGUE, MANIFEST, Manifest, RESULTS, STUDY, VERSION};
use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;

/// How far below the working folder an experiment's file is looked for.
const DEEPEST: usize = 4;

/// Writes the bundle of a finished result folder. Without `experiment`, that file is found by its contents.
pub fn pack(
    folder: &Path,
    experiment: Option<&Path>,
    output: &Path,
    caller: &Caller,
) -> Result<(), Error> {
    let results = Results::read(folder)?;
    let plan = results.plan();
    if plan.source_hash.is_empty() || plan.shard.is_some() || results.unfinished_runs() > 0 {
        return Err(Error::Request(format!(
            "{} does not hold all runs of an experiment file",
            folder.display()
        )));
    }
    let experiment = find_experiment(plan, experiment)?;
    let inputs = StudyInputs::of(&experiment, &caller.environment)?;
    check_unchanged(plan, &inputs)?;
    let cargo_manifest = (!inputs.plug_ins.is_empty())
        .then(|| find_crate(&experiment, &inputs))
        .transpose()?;

    let mut files = BTreeSet::from([experiment.clone()]);
    files.extend(
        inputs
            .recordings
            .iter()
            .chain(&inputs.scripts)
            .map(|path| tidy(path)),
    );
    // A script can import its neighbours.
    for script in &inputs.scripts {
        files.extend(files_below(&tidy(script).with_file_name(""), 1, &["py"]));
    }
    if let Some(manifest) = &cargo_manifest {
        files.extend(files_below(
            &manifest.with_file_name(""),
            usize::MAX,
            &["rs", "toml", "lock"],
        ));
    }
    let modified = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
    let is_code = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|ending| ending == "rs" || ending == "py")
    };
    let last_run = modified(&folder.join("journal.jsonl"));
    // A journal has no hash of a crate's sources, or of what a script imports.
    if let Some(edited) = files
        .iter()
        .filter(is_code)
        .find(|file| modified(file) > last_run)
    {
        caller.notify(Notice::Warning(format!(
            "{} is newer than the results; if it was edited, run the experiment again before you bundle it",
            edited.display()
        )));
    }
    let mut above = experiment.ancestors().skip(1);
    let root = above
        .find(|folder| files.iter().all(|file| file.starts_with(folder)))
        .unwrap_or(Path::new("/"));
    let inside = |file: &Path| Path::new(STUDY).join(file.strip_prefix(root).unwrap_or(file));

    let manifest = Manifest {
        version: VERSION,
        tunelab: plan.version.clone(),
        processor: plan.processor.clone(),
        experiment: inside(&experiment),
        cargo_manifest: cargo_manifest.as_deref().map(inside),
    };
    let catalogue = Catalogue {
        space: inputs
            .public
            .into_iter()
            .unique_by(|it| (it.suite.clone(), it.name.clone()))
            .collect(),
    };
    let mut members = vec![
        Member::new(
            MANIFEST,
            serde_json::to_vec_pretty(&manifest).map_err(Error::of_request)?,
        ),
        Member::new(CATALOGUE, catalogue.to_toml().map_err(Error::Request)?),
    ];
    let sources = files.iter().map(|file| (inside(file), file.clone()));
    for (path, source) in sources.chain([(
        Path::new(RESULTS).join("journal.jsonl"),
        folder.join("journal.jsonl"),
    )]) {
        let member = Member::of_file(path, &source)
            .map_err(|error| Error::Request(format!("{}: {error}", source.display())))?;
        if source.ends_with("Cargo.toml")
            && String::from_utf8_lossy(&member.bytes).contains("path = \"/")
        {
            let warning = format!(
                "{} names a folder of this computer, so others cannot build it; there, replace each `path` of \
                 tunelab's crates by the `git` URL of its repository",
                source.display()
            );
            caller.notify(Notice::Warning(warning));
        }
        members.push(member);
    }
    let failed = |error| Error::NoAnswer(format!("{}: {error}", output.display()));
    let document = Report::of_all(&results).document();
    members.push(Member::new(
        Path::new(RESULTS).join("report.html"),
        document.html(),
    ));
    for table in document.tables() {
        let mut csv = Vec::new();
        table.write_csv(&mut csv).map_err(failed)?;
        members.push(Member::new(
            format!("{RESULTS}/tables/{}.csv", table.name()),
            csv,
        ));
    }
    archive::write(&members, output).map_err(failed)
}

/// Absolute and without `..`, but with its links, since the experiment names files by those.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        match part {
            Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(part),
        }
    }
    tidied
}

fn files_below(folder: &Path, depth: usize, extensions: &[&str]) -> Vec<PathBuf> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "results")
    };
    let entries = WalkDir::new(folder)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_source);
    let has_extension = |path: &PathBuf| {
        path.extension()
            .is_some_and(|own| extensions.iter().any(|it| own == *it))
    };
    entries
        .flatten()
        .map(|entry| tidy(entry.path()))
        .filter(|path| path.is_file())
        .filter(has_extension)
        .collect()
}

fn find_experiment(plan: &Plan, given: Option<&Path>) -> Result<PathBuf, Error> {
    let candidates = given.map_or_else(
        || files_below(Path::new("."), DEEPEST, &["toml"]),
        |path| vec![tidy(path)],
    );
    let matching = candidates
        .into_iter()
        .filter(|path| hash_file(path).is_ok_and(|hash| hash == plan.source_hash));
    let nearest =
        matching.min_by_key(|path| (!path.ends_with(&plan.file), path.components().count()));
    nearest.ok_or_else(|| {
        Error::Request(match given {
            Some(path) => format!("{} is not the file that these results were made with; if it has changed, run it again", path.display()),
            None => "no file here is the experiment that these results were made with; name it with --experiment, or if it has changed, run it again".to_owned(),
        })
    })
}

fn check_unchanged(plan: &Plan, inputs: &StudyInputs) -> Result<(), Error> {
    let hashes: HashSet<_> = inputs
        .recordings
        .iter()
        .map(|path| hash_file(path))
        .try_collect()?;
    let public: HashSet<_> = inputs
        .public
        .iter()
        .filter_map(|space| hash_file(&space.file().ok()??).ok())
        .collect();
    for problem in &plan.problems {
        let mut files = problem
            .fingerprints
            .iter()
            .filter(|(name, _)| *name == "the recording" || name.starts_with("prior"));
        if let Some((name, _)) =
            files.find(|(_, hash)| !hashes.contains(*hash) && !public.contains(*hash))
        {
            return Err(Error::Request(format!(
                "{name} of `{}` has changed or is gone since the results were made",
                problem.name
            )));
        }
    }
    Ok(())
}

/// The nearest manifest above the experiment that has a lock file.
fn find_crate(experiment: &Path, inputs: &StudyInputs) -> Result<PathBuf, Error> {
    let folder = experiment
        .ancestors()
        .find(|folder| folder.join("Cargo.lock").is_file());
    folder.map(|folder| folder.join("Cargo.toml")).ok_or_else(|| {
        Error::Request(format!("`{}` is no built-in strategy, and the experiment is in no crate that has a Cargo.lock", inputs.plug_ins.join("`, `")))
    })
}
