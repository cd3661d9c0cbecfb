//! Workers that compile the same program at once do not spoil it in PoCL's cache.

use std::fs;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustix::fs::inotify::{self, CreateFlags, Reader, WatchFlags};
use serde_json::json;
use walkdir::WalkDir;

use crate::live::cases;
use crate::project::Project;

const PROGRAM: &str = "program.bc";
const SOURCE: &str = "kernel void run(global float* y) { y[get_global_id(0)] = 7 + 0 * CASE; }
                      kernel void reference(global float* y) { y[get_global_id(0)] = 7; }";

fn paths_below(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).collect()
}

#[test]
fn a_program_that_several_workers_need_is_written_once() {
    let mut project = Project::new();
    let home = project.root.with_file_name("home");
    let cache = home.join(".cache");
    project
        .variables
        .extend([("HOME", home), ("XDG_CACHE_HOME", PathBuf::new())]);
    // Within a run, the reference is the same program as the first variant. Runs differ only in the source's name.
    let problem = cases(2, "", "[reference]\nentry = 'reference'\nglobal = [256]");
    let tune = |run: usize| {
        let source = format!("{run}.cl");
        project.write(&source, SOURCE);
        project.write(
            &format!("{run}.toml"),
            problem.replace("kernel.cl", &source),
        );
        let result = project.json(&format!("tune {run}.toml --launches 1 -j 2 --out {run}"));
        assert_eq!(result["spent"]["statuses"], json!({ "ok": 2 }));
    };

    // A first run shows where the programs will be.
    tune(0);
    let mut programs = paths_below(&cache);
    programs.retain(|path| path.ends_with(PROGRAM));
    assert!(programs.len() >= 2, "{programs:?}");
    let watcher = inotify::init(CreateFlags::NONBLOCK).unwrap();
    for program in &programs {
        fs::remove_file(program).unwrap();
        // The system merges equal events in a row, so the deletion between two writes is watched too.
        let changes = WatchFlags::MOVED_TO | WatchFlags::DELETE;
        inotify::add_watch(&watcher, program.parent().unwrap(), changes).unwrap();
    }

    std::thread::scope(|scope| {
        for run in 1..=3 {
            scope.spawn(move || tune(run));
        }
    });
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut events = Reader::new(&watcher, &mut buffer);
    let mut changed = Vec::new();
    while let Ok(event) = events.next() {
        if event.file_name().unwrap().to_str() == Ok(PROGRAM) {
            changed.push(event.wd());
        }
    }
    let changes = changed.into_iter().counts().into_values().collect_vec();
    assert_eq!(changes, vec![1; programs.len()]);
    let mut locks = paths_below(&cache);
    locks.retain(|path| path.extension() == Some("lock".as_ref()));
    assert!(locks.is_empty(), "{locks:?}");
}
