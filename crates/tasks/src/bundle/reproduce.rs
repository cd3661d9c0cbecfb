//! Runs a bundle's study again, and compares the tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde::Serialize;
use tunelab_eval::{RunOptions, StudyInputs};
use tunelab_records::journal::Results;
use tunelab_report::Report;

use super::archive::{stays_inside, unpack};
use super::{CATALOGUE, MANIFEST, Manifest, RESULTS, VERSION};
use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;

/// The folder of the new results.
const REPEATED: &str = "repeated";
/// What differs from one computer to the next, whatever the results.
const OWN_TABLE: &str = "experiment";
const OWN_COLUMNS: [&str; 3] = ["strategy_s", "Strategy's own", "Build"];

/// How a study has come out again.
#[derive(Debug, Serialize)]
pub struct Reproduction {
    /// Whether every table is the same.
    pub is_same: bool,
    /// One for each table of the bundle.
    pub tables: Vec<TableVerdict>,
    /// The new result folder.
    pub folder: PathBuf,
}

/// How one table has come out again.
#[derive(Debug, Serialize)]
pub struct TableVerdict {
    /// Its name.
    pub table: String,
    /// Where it first differs, if it does.
    pub difference: Option<String>,
}

/// Unpacks a bundle into `folder`, which must be new or empty, and runs it there. Its own code is run only if `runs_code`.
pub fn reproduce(
    bundle: &Path,
    folder: &Path,
    runs_code: bool,
    caller: &mut Caller,
) -> Result<Reproduction, Error> {
    if folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        return Err(Error::Request(format!(
            "{} is not empty; choose another folder with --out",
            folder.display()
        )));
    }
    let in_bundle =
        |error: &dyn std::fmt::Display| Error::Request(format!("{}: {error}", bundle.display()));
    let target = std::path::absolute(folder).map_err(|error| in_bundle(&error))?;
    // A bundle that is refused leaves nothing behind.
    let above = target.ancestors().skip(1).find(|above| above.is_dir());
    let draft = tempfile::tempdir_in(above.unwrap_or(&target));
    let draft = draft.map_err(|error| Error::Request(format!("{}: {error}", folder.display())))?;
    unpack(bundle, draft.path()).map_err(|error| in_bundle(&error))?;
    let manifest = read_manifest(draft.path()).map_err(|cause| in_bundle(&cause))?;
    caller.environment.catalogue = Some(draft.path().join(CATALOGUE));
    let inputs = StudyInputs::of(
        &draft.path().join(&manifest.experiment),
        &caller.environment,
    )?;
    check_allowed(&inputs, runs_code).map_err(|cause| in_bundle(&cause))?;
    fs::create_dir_all(&target)
        .and_then(|()| fs::rename(draft.path(), &target))
        .map_err(|error| Error::Request(format!("{}: {error}", folder.display())))?;
    caller.environment.catalogue = Some(target.join(CATALOGUE));

    let (experiment, repeated) = (target.join(&manifest.experiment), folder.join(REPEATED));
    let lacks = |name: &String| caller.environment.registry.get(name).is_err();
    match manifest
        .cargo_manifest
        .as_ref()
        .filter(|_| inputs.plug_ins.iter().any(lacks))
    {
        Some(program) => run_by_cargo(
            &target.join(program),
            &experiment,
            &repeated,
            &target.join(CATALOGUE),
        )?,
        None => {
            let finished = crate::run(
                &experiment,
                Some(repeated.clone()),
                None,
                RunOptions::default(),
                caller,
            )?;
            if finished.outcome.stopped {
                return Err(Error::NoAnswer(format!(
                    "stopped; remove {} to begin again",
                    folder.display()
                )));
            }
        }
    }
    let results = Results::read(&repeated)?;
    let plan = results.plan();
    for (what, old, new) in [
        ("tunelab", &manifest.tunelab, &plan.version),
        ("the processor", &manifest.processor, &plan.processor),
    ] {
        if old != new {
            caller.notify(Notice::Warning(format!(
                "{what} was {old} and is now {new}, which can change results"
            )));
        }
    }
    Report::of_all(&results).write_all(&repeated)?;
    let tables = compare(
        &folder.join(RESULTS).join("tables"),
        &repeated.join("tables"),
    )
    .map_err(|error| in_bundle(&error))?;
    let is_same = !tables.is_empty() && tables.iter().all(|table| table.difference.is_none());
    Ok(Reproduction {
        is_same,
        tables,
        folder: repeated,
    })
}

fn read_manifest(folder: &Path) -> Result<Manifest, String> {
    let bytes = fs::read(folder.join(MANIFEST))
        .map_err(|_| format!("it has no {MANIFEST}, so it is no bundle"))?;
    let content: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| format!("{MANIFEST}: {error}"))?;
    if content["version"] != VERSION {
        return Err(format!(
            "it has version {}, and this release reads version {VERSION}",
            content["version"]
        ));
    }
    let manifest: Manifest =
        serde_json::from_value(content).map_err(|error| format!("{MANIFEST}: {error}"))?;
    // Results that came with the bundle would be resumed, and so not be made again.
    if folder.join(REPEATED).exists()
        || !manifest
            .cargo_manifest
            .iter()
            .chain([&manifest.experiment])
            .all(|path| stays_inside(path))
    {
        return Err("it was not made by `tunelab bundle`".to_owned());
    }
    Ok(manifest)
}

/// It goes by the experiment itself, and not by what the bundle says of that.
fn check_allowed(inputs: &StudyInputs, runs_code: bool) -> Result<(), String> {
    let code = inputs
        .programs
        .iter()
        .chain(&inputs.plug_ins)
        .unique()
        .join("`, `");
    if !runs_code && !code.is_empty() {
        return Err(format!(
            "it has code of its own: `{code}`; read it with `tar xf`, and then allow it with --run-code"
        ));
    }
    let lacking = inputs
        .public
        .iter()
        .filter(|space| matches!(space.file(), Ok(None)));
    match lacking.map(|space| &space.suite).unique().join(" ") {
        suites if suites.is_empty() => Ok(()),
        suites => Err(format!(
            "it replays public recordings; get them with `tunelab suite fetch {suites}`"
        )),
    }
}

fn run_by_cargo(
    manifest: &Path,
    experiment: &Path,
    out: &Path,
    catalogue: &Path,
) -> Result<(), Error> {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["run", "--release", "--locked", "--manifest-path"])
        .arg(manifest);
    cargo
        .args(["--", "run"])
        .arg(experiment)
        .arg("--out")
        .arg(out)
        .env("TUNELAB_CATALOGUE", catalogue);
    let status = cargo
        .stdout(std::io::stderr())
        .status()
        .map_err(|error| Error::NoAnswer(format!("`cargo` cannot be started: {error}")))?;
    // A strategy's failure is a result too.
    match out.join("report.html").is_file() {
        true => Ok(()),
        false => Err(Error::NoAnswer(format!(
            "the bundle's own program has failed with {status}"
        ))),
    }
}

fn compare(old: &Path, new: &Path) -> csv::Result<Vec<TableVerdict>> {
    let mut verdicts = Vec::new();
    for path in old.read_dir()?.flatten().map(|entry| entry.path()).sorted() {
        let table = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if table != OWN_TABLE {
            let difference = match read_table(&new.join(format!("{table}.csv"))) {
                Ok(repeated) => first_difference(&read_table(&path)?, &repeated),
                Err(_) => Some("it is gone".to_owned()),
            };
            verdicts.push(TableVerdict { table, difference });
        }
    }
    Ok(verdicts)
}

/// Cells by heading, so that a later release may add columns.
type Row = BTreeMap<String, String>;

fn read_table(path: &Path) -> csv::Result<Vec<Row>> {
    csv::Reader::from_path(path)?.deserialize().collect()
}

fn first_difference(old: &[Row], new: &[Row]) -> Option<String> {
    if old.len() != new.len() {
        return Some(format!("it had {} rows, and has {}", old.len(), new.len()));
    }
    itertools::izip!(2.., old, new).find_map(|(line, old, new)| {
        let mut cells = old
            .iter()
            .filter(|(heading, _)| !OWN_COLUMNS.contains(&heading.as_str()));
        let (heading, was) = cells.find(|&(heading, was)| new.get(heading) != Some(was))?;
        Some(format!(
            "in line {line}, `{heading}` was {was} and is {}",
            new.get(heading).map_or("gone", |cell| cell)
        ))
    })
}
