//! Fetches recordings that the test has made, from a server and a proxy of its own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::{fs, thread};

use serde_json::Value as Json;
use tunelab::records::hash_bytes;

use crate::project::{Project, TWO_STRATEGIES, assert_says, column};

const FILE: &str = "lab/data/abc/bowl.csv";

/// It has a catalogue with the suite `mine`, whose one file is in the folder `mirror`.
pub(crate) fn with_catalogue() -> Project {
    let mut project = Project::new();
    project.record(&format!("mirror/{FILE}"), 1);
    let text = project.read(&format!("mirror/{FILE}"));
    let (bytes, sha256) = (text.len(), hash_bytes(&text));
    project.write("catalogue.toml", format!(
        "[[space]]\nsuite = 'mine'\nname = 'bowl'\nfamily = 'bowls'\nkind = 'made up'\nrepository = 'lab/data'\ncommit = 'abc'\n\
         path = 'bowl.csv'\nbytes = {bytes}\nsha256 = '{sha256}'\nlicence = 'MIT'\ncredit = 'This test'\n"
    ));
    project
        .variables
        .push(("TUNELAB_CATALOGUE", project.root.join("catalogue.toml")));
    project
        .variables
        .push(("TUNELAB_CACHE_DIR", project.root.join("cache")));
    project.write(
        "study.toml",
        format!(
            "repeats = 5\nbudget.evaluations = 20\n[[problem]]\nsuite = 'mine'\n{TWO_STRATEGIES}"
        ),
    );
    project
}

/// Answers a request for `target` with `body`, of which it promises `length` bytes.
fn serve(target: String, body: String, length: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<_> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let status = if request[0].starts_with(&format!("GET {target} ")) {
            "200 OK"
        } else {
            "404 Not Found"
        };
        _ = write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
    });
    address
}

fn cached(project: &Project) -> Vec<PathBuf> {
    let folders = fs::read_dir(project.root.join("cache/suites"))
        .into_iter()
        .flatten();
    folders
        .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap())
        .map(|file| file.unwrap().path())
        .collect()
}

#[test]
fn a_suite_is_fetched_once_and_then_listed_and_replayed() {
    let project = with_catalogue();
    assert_says(
        &project.refuse("run study.toml"),
        &["study.toml:4", "tunelab suite fetch mine"],
    );
    assert_says(
        &project.succeed("suite list mine"),
        &["mine/bowl", "not fetched"],
    );
    assert_says(&project.refuse("suite list mien"), &["`mine`"]);

    let text = project.read(&format!("mirror/{FILE}"));
    let fetch = format!(
        "suite fetch mine --mirror {}",
        serve(format!("/{FILE}"), text.clone(), text.len())
    );
    // The server answers only once.
    for _ in 0..2 {
        assert_says(&project.succeed(&fetch), &["This test, MIT"]);
    }
    let listed: Json = serde_json::from_str(&project.succeed("suite list mine --json")).unwrap();
    let contents = &listed[0]["contents"];
    assert_eq!(contents["configurations"], 400);
    assert_eq!(contents["failures"], text.matches(",compile,").count());

    project.write("random.toml", "repeats = 400\nbudget.evaluations = 100\n[[problem]]\nsuite = 'mine/b*'\n[[strategy]]\nuse = 'random'\n");
    project.succeed("run random.toml --out out");
    project.succeed("report out --tables-only");
    let runs = project.table("out", "runs");
    let mean = column(&runs, "auc")
        .iter()
        .map(|auc| auc.parse::<f64>().unwrap())
        .sum::<f64>()
        / 400.0;
    assert!(
        (contents["random_auc"].as_f64().unwrap() - mean).abs() < 0.01,
        "{contents} {mean}"
    );
    assert_says(&project.read("out/tables/notes.csv"), &["This test"]);
}

#[test]
fn a_proxy_is_honoured() {
    let mut project = with_catalogue();
    let text = project.read(&format!("mirror/{FILE}"));
    let proxy = serve(
        format!("http://mirror.invalid/{FILE}"),
        text.clone(),
        text.len(),
    );
    project.variables.push(("http_proxy", proxy.into()));
    project.succeed("suite fetch mine --mirror http://mirror.invalid");
    assert_eq!(fs::read_to_string(&cached(&project)[0]).unwrap(), text);
}

#[test]
fn a_missing_cut_or_changed_file_leaves_nothing() {
    let project = with_catalogue();
    let text = project.read(&format!("mirror/{FILE}"));
    for (target, body, cause) in [
        ("/other".to_owned(), text.clone(), "404"),
        (format!("/{FILE}"), text[..100].to_owned(), "curl: (18)"),
        (format!("/{FILE}"), text.replacen("ok", "no", 1), "checksum"),
    ] {
        let (status, _, message) = project.call(&format!(
            "suite fetch mine --mirror {}",
            serve(target, body, text.len())
        ));
        assert_eq!(status, 1, "{message}");
        assert_says(&message, &["`bowl` was not fetched", cause]);
        assert_eq!(cached(&project), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_catalogue_that_lacks_a_key_is_refused_when_it_is_read() {
    let project = with_catalogue();
    let whole = project.read("catalogue.toml");
    for line in whole.lines().skip(1) {
        let (key, _) = line.split_once(' ').unwrap();
        project.write("catalogue.toml", whole.replace(line, ""));
        assert_says(
            &project.refuse("suite list"),
            &["catalogue.toml", &format!("`{key}`")],
        );
    }
}
