//! Opens reports in the programs that their readers use.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use tunelab_records::journal::{Record, RunKey};

use crate::folder::{Folder, assert_says, plan, problem, row};

const LABELS: [&str; 6] = [
    "<b>a_1 & 50%</b>",
    "=1+1",
    "</svg><script>alert(1)</script>",
    "[x] \\input{y} #$^~ |\"",
    "é λ 日本",
    "*a--b*",
];

/// A comparison in which every text that users choose is markup in some format.
fn hostile_comparison() -> Folder {
    let mut problems = vec![
        problem(LABELS[0], 10),
        problem("../up/x.y", 10),
        problem(LABELS[3], 20),
    ];
    problems[0].provenance.credit = LABELS[2].to_owned();
    problems[0].provenance.synthetic = true;
    let mut plan = plan(problems, &LABELS, 8);
    plan.name = LABELS[2].to_owned();
    Folder::searched(plan, |_, strategy| 1000 >> strategy)
}

/// More strategies than a figure has room for, with the long labels of a sweep.
fn crowded_comparison() -> Folder {
    let labels = (0..18)
        .map(|number| format!("annealing[start_temperature={number}]"))
        .collect_vec();
    let labels = labels
        .iter()
        .map(String::as_str)
        .chain([LABELS[1]])
        .collect_vec();
    let problems = (0..8)
        .map(|number| problem(&format!("dedispersion-MI25{number}X"), 10))
        .collect();
    Folder::searched(plan(problems, &labels, 5), |_, strategy| {
        1000 - 50 * strategy
    })
}

fn hostile_tuning() -> Folder {
    let mut live = problem(LABELS[0], 9);
    live.replayed = false;
    live.parameters = vec![tunelab_space::Parameter::new("a_1", LABELS)];
    let mut plan = plan(vec![live], &LABELS[1..2], 1);
    plan.is_tuning = true;
    let mut folder = Folder::new(plan);
    for (number, label) in LABELS.into_iter().enumerate() {
        let mut row = row(
            number,
            if number == 3 {
                f64::NAN
            } else {
                1.0 + number as f64
            },
        );
        row.values = vec![label.into()];
        folder.append(Record::Evaluated(
            RunKey::new(LABELS[0], LABELS[1], 0),
            row,
            1.0 + number as f64,
        ));
    }
    folder
}

/// What a program prints, unless it is not installed. Under `scripts/test`, it must be.
pub(crate) fn output(program: &str, arguments: &[&str], folder: &Path) -> Option<String> {
    let Ok(output) = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .output()
    else {
        assert!(
            std::env::var_os("TUNELAB_REQUIRE_TOOLS").is_none(),
            "{program} is not installed"
        );
        eprintln!("skipped: {program} is not installed");
        return None;
    };
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{program}: {text}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Some(text)
}

pub(crate) fn files(folder: &Folder, kind: &str, extension: &str) -> Vec<String> {
    let paths = fs::read_dir(folder.path().join(kind))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths
        .map(|path| format!("{kind}/{}", path.file_name().unwrap().to_str().unwrap()))
        .sorted()
        .collect()
}

/// Loads the page in a frame, and writes down what the browser made of it.
const INSPECTOR: &str = r#"<meta charset="utf-8"><pre id="facts"></pre>
<iframe src="report.html" width="400" onload="inspect(this.contentWindow, this.contentDocument)"></iframe>
<script>
function inspect(view, page) {
  const all = (selector) => [...page.querySelectorAll(selector)];
  all("details").forEach((details) => (details.open = true));
  const isCut = (text) => {
    const [own, frame] = [text, text.closest("div > svg")].map((each) => each.getBoundingClientRect());
    return own.left < frame.left - 2 || own.right > frame.right + 2 || own.bottom > frame.bottom + 2;
  };
  const found = {
    headings: all("h2").map((heading) => heading.textContent),
    cells: all("td").map((cell) => cell.textContent),
    figures: all("div > svg").length,
    foreign: all("b, script, img, link, [src]").length + view.performance.getEntriesByType("resource").length,
    cut: all("svg text").filter(isCut).map((text) => text.textContent),
    overflow: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  };
  facts.textContent = "FACTS" + new TextEncoder().encode(JSON.stringify(found)).join() + "FACTS";
}
</script>"#;

fn in_browser(folder: &Folder) -> Option<serde_json::Value> {
    folder.report();
    fs::write(folder.path().join("inspector.html"), INSPECTOR).unwrap();
    let mut arguments =
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                         --disable-component-update --disable-sync --allow-file-access-from-files \
                         --user-data-dir=profile --dump-dom inspector.html"
            .split_whitespace()
            .collect_vec();
    // Chromium's sandbox refuses to start for root.
    arguments.extend(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let dom = output("chromium", &arguments, folder.path())?;
    let bytes = dom
        .split("FACTS")
        .nth(1)
        .unwrap()
        .split(',')
        .map(|byte| byte.parse().unwrap())
        .collect_vec();
    Some(serde_json::from_slice(&bytes).unwrap())
}

#[test]
fn a_browser_shows_the_page_whole_and_offline_with_labels_as_text() {
    for (folder, first, shown) in [
        (hostile_comparison(), "Ranking", &LABELS[..]),
        (crowded_comparison(), "Ranking", &LABELS[1..2]),
        (hostile_tuning(), "Winner", &LABELS[..2]),
    ] {
        let Some(facts) = in_browser(&folder) else {
            return;
        };
        assert_eq!(facts["headings"][0], first);
        assert_eq!(facts["figures"], files(&folder, "figures", "svg").len());
        assert_eq!(
            (&facts["foreign"], &facts["overflow"]),
            (&0.into(), &false.into())
        );
        assert_eq!(facts["cut"], serde_json::json!([]));
        for &label in shown {
            assert!(
                facts["cells"].as_array().unwrap().contains(&label.into()),
                "{label}"
            );
        }
    }
}

#[test]
fn latex_compiles_every_table_and_figure_with_labels_as_text() {
    for folder in [hostile_comparison(), hostile_tuning()] {
        folder.report();
        let tables = files(&folder, "tables", "tex")
            .into_iter()
            .map(|path| format!("\\input{{{path}}}"));
        let figures = files(&folder, "figures", "pdf")
            .into_iter()
            .map(|path| format!("\\includegraphics{{{path}}}"));
        let body = tables.chain(figures).join("\n\\newpage\n");
        let paper = format!(
            "\\documentclass{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{body}\n\\end{{document}}"
        );
        fs::write(folder.path().join("paper.tex"), paper).unwrap();
        let compiled = output(
            "pdflatex",
            &["-halt-on-error", "-interaction=nonstopmode", "paper"],
            folder.path(),
        );
        let Some(text) =
            compiled.and_then(|_| output("pdftotext", &["paper.pdf", "-"], folder.path()))
        else {
            return;
        };
        assert_says(&text, &["& 50%</b>", "=1+1"]);
    }
}

#[test]
fn each_pdf_is_one_column_wide_with_its_fonts_text_and_marks() {
    let folder = hostile_comparison();
    folder.report();
    let read = |program, arguments: &[&str]| output(program, arguments, folder.path());
    assert_eq!(
        files(&folder, "figures", "pdf").len(),
        files(&folder, "figures", "svg").len()
    );
    for path in files(&folder, "figures", "pdf") {
        let Some(text) = read("pdftotext", &["-raw", &path, "-"]) else {
            return;
        };
        if !path.starts_with("figures/space-") {
            assert_says(&text.replace(char::is_whitespace, ""), &["=1+1"]);
        }
        let is_unmarked = path.contains("+1.") || path.contains("+2.");
        assert_eq!(text.contains("synthetic data"), !is_unmarked, "{path}");
        let info = read("pdfinfo", &[&path]).unwrap();
        let width = info
            .split("Page size:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap();
        assert!(
            width.parse::<f64>().unwrap() <= 228.5,
            "{path} is {width} points wide"
        );
        assert!(
            read("pdffonts", &[&path])
                .unwrap()
                .lines()
                .skip(2)
                .all(|font| font.contains("yes yes"))
        );
    }
}

#[test]
fn spreadsheets_and_markdown_get_labels_as_text() {
    let folder = hostile_comparison();
    folder.report();
    let labels = folder
        .table("ranking")
        .into_iter()
        .map(|line| line["Strategy"].clone())
        .collect_vec();
    assert!(
        labels.contains(&"'=1+1".to_owned()) && labels.contains(&LABELS[0].to_owned()),
        "{labels:?}"
    );
    let markdown = fs::read_to_string(folder.path().join("tables/ranking.md")).unwrap();
    assert_says(
        &markdown,
        &[
            r"\<b\>a\_1 \& 50%\</b\>",
            r#"\|""#,
            r"\*a--b\*",
            "Includes synthetic data.",
        ],
    );
    assert!(
        folder
            .table("notes")
            .iter()
            .any(|line| line["Note"] == format!("Data: {}", LABELS[2]))
    );
}
