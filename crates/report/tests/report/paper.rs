//! Sets everything that a large report writes in a two-column article.

use std::fs;

use itertools::Itertools;
use serde_json::json;
use tunelab_records::journal::{Arm, Plan, Record};

use crate::folder::{Folder, assert_says, plan, problem};
use crate::tools::{files, output};

/// Twelve strategies, of which eight are a sweep over three options, on sixteen problems.
fn large_plan() -> Plan {
    let kernels = ["convolution", "dedispersion", "gemm", "hotspot"];
    let devices = ["A100", "MI250X", "W6600", "RTX_2080_Ti"];
    let names =
        itertools::iproduct!(kernels, devices).map(|(kernel, device)| format!("{kernel}-{device}"));
    let mut problems = names.map(|name| problem(&name, 10)).collect_vec();
    problems[0].provenance.device.name = "NVIDIA A100-PCIE-40GB".to_owned();
    problems[0].provenance.synthetic = true;
    problems[0]
        .fingerprints
        .insert("the recording".to_owned(), "0123456789abcdef".repeat(4));
    let baselines = [
        "auto",
        "kernel_tuner:simulated_annealing",
        "optuna:tpe",
        "mine",
    ];
    let mut plan = plan(problems, &baselines, 12);
    plan.focus = "mine".to_owned();
    plan.strategies[3].display = "Warm Multi-Armed Bandit (ours)".to_owned();
    let options = |population, crossover, tournament| {
        let all =
            json!({ "population": population, "crossover": crossover, "tournament": tournament });
        all.as_object().unwrap().clone()
    };
    for (population, crossover, tournament) in itertools::iproduct!([10, 100], [0.5, 0.9], [2, 5]) {
        let mut arm = Arm::default();
        arm.family = "genetic".to_owned();
        arm.base = options(10, 0.9, 5);
        arm.varied = arm.base.keys().cloned().collect();
        let mut strategy = plan.strategies[0].clone();
        strategy.label = format!(
            "genetic[population={population},crossover={crossover},tournament={tournament}]"
        );
        strategy.options = options(population, crossover, tournament);
        strategy.arm = Some(arm);
        plan.strategies.push(strategy);
    }
    plan
}

fn large_comparison() -> Folder {
    Folder::searched(large_plan(), |_, strategy| 1000 >> (strategy % 7))
}

/// What LaTeX has to say about an article of these files, with figures at their own size.
fn log_of_article(folder: &Folder, options: &str, paths: &[String]) -> Option<String> {
    let set = |path: &String| {
        if path.ends_with(".wide.tex") {
            format!("\\onecolumn\\input{{{path}}}\\twocolumn")
        } else if path.ends_with(".tex") {
            format!("\\input{{{path}}}")
        } else {
            format!("\\noindent\\includegraphics{{{path}}}")
        }
    };
    let body = paths.iter().map(set).join("\n\n");
    let paper = format!(
        "\\documentclass[{options}]{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{body}\n\\end{{document}}"
    );
    fs::write(folder.path().join("paper.tex"), paper).unwrap();
    output(
        "pdflatex",
        &["-halt-on-error", "-interaction=nonstopmode", "paper"],
        folder.path(),
    )
}

#[test]
fn every_table_and_figure_fits_a_two_column_article_and_explains_itself() {
    let mut folder = large_comparison();
    folder.report();
    let paths = [
        files(&folder, "tables", "tex"),
        files(&folder, "figures", "pdf"),
    ]
    .concat();
    assert_says(
        &paths.join(" "),
        &[
            "matrix.tex",
            "matrix.wide.tex",
            "focus-problems.tex",
            "ablation-genetic.tex",
            "finals.pdf",
            "wins.pdf",
        ],
    );
    let ranking = fs::read_to_string(folder.path().join("tables/ranking.tex")).unwrap();
    assert_eq!(ranking.matches(r"\begin{tabular}").count(), 1, "{ranking}");
    let Some(log) = log_of_article(&folder, "twocolumn", &paths) else {
        return;
    };
    let overfull = log.lines().filter(|line| line.contains("Overfull"));
    assert_eq!(overfull.collect_vec(), [""; 0]);

    let text = |name: &str| {
        let path = format!("figures/{name}.pdf");
        let printed = output("pdftotext", &["-raw", &path, "-"], folder.path()).unwrap();
        printed.split_whitespace().join(" ")
    };
    assert_says(
        &text("ranking"),
        &[
            "genetic 10/0.5/2",
            "genetic 100/0.9/5",
            "Values after genetic: population/crossover/tournament",
            "95% intervals",
        ],
    );
    assert_says(
        &text("pairwise-gemm-A100"),
        &["gemm-A100", "significant after Holm"],
    );

    // The same check does fail on what is too wide.
    let mut wider = large_plan();
    wider.figures.width = 300.0;
    folder.append(Record::Plan(wider.into()));
    let report = tunelab_report::Report::new(folder.results(), Default::default()).unwrap();
    report.write_tables(folder.path()).unwrap();
    let log = log_of_article(&folder, "twocolumn", &["tables/matrix.tex".to_owned()]).unwrap();
    assert_says(&log, &["Overfull"]);
}

#[test]
fn a_huge_table_is_whole_only_as_csv_and_an_empty_one_says_so() {
    let labels = (0..65).map(|number| format!("s{number}")).collect_vec();
    let labels = labels.iter().map(String::as_str).collect_vec();
    let plan = plan(vec![problem("p", 2)], &labels, 20);
    let folder = Folder::searched(plan, |_, strategy| if strategy == 0 { 2 } else { 1000 });
    let report = tunelab_report::Report::new(folder.results(), Default::default()).unwrap();
    report.write_tables(folder.path()).unwrap();
    report.write_html(folder.path()).unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(folder.table("pairwise").len(), 2080);
    for name in ["report.html", "tables/pairwise.md", "tables/pairwise.tex"] {
        assert_says(&read(name), &["the first 2000 of 2080 rows"]);
    }
    assert_eq!(read("tables/pairwise.md").matches("\n| p ").count(), 2000);
    assert!(folder.table("notes").is_empty());
    assert_says(&read("tables/notes.tex"), &["None."]);
}

#[test]
fn the_best_and_its_ties_are_bold() {
    let problems = vec![problem("p", 5), problem("q", 5)];
    let reaches = [[1, 1, 1000], [1000, 500, 1]];
    let plan = plan(problems, &["a", "b", "c"], 20);
    let folder = Folder::searched(plan, |problem, strategy| reaches[problem][strategy]);
    folder.report();
    let scores = folder.table("scores");
    let marked = scores.iter().filter(|line| line["Best or tied"] == "true");
    let marked = marked.map(|line| format!("{}{}", line["Problem"], line["Strategy"]));
    assert_eq!(marked.sorted().collect_vec(), ["pa", "pb", "qc"]);
    let latex = fs::read_to_string(folder.path().join("tables/matrix.tex")).unwrap();
    let bold = |start: &str| {
        let line = latex.lines().find(|line| line.starts_with(start)).unwrap();
        line.matches(r"\textbf{1.000}").count()
    };
    assert_eq!((bold("p &"), bold("q &")), (2, 1));
}

#[test]
fn settings_decide_size_axis_order_and_colours_and_the_focus_has_a_band() {
    let labels = ["a", "b", "c", "d", "e", "f", "g", "last"];
    let mut plan = plan(vec![problem("p", 100)], &labels, 5);
    plan.focus = "last".to_owned();
    plan.figures.width = 400.0;
    plan.figures.log_axis = true;
    plan.figures.captions = false;
    plan.figures.order = vec!["g".to_owned(), "c".to_owned()];
    plan.figures
        .colours
        .insert("last".to_owned(), "#123456".to_owned());
    let folder = Folder::searched(
        plan,
        |_, strategy| if strategy == 7 { 1000 } else { 100 + strategy },
    );
    folder.report();
    assert_eq!(folder.table("ranking")[7]["Strategy"], "last");
    let svg =
        fs::read_to_string(folder.path().join("figures/convergence-evaluations-p.svg")).unwrap();
    assert_says(&svg, &["width=\"400pt\"", "fill=\"#123456\" fill-opacity"]);
    assert_eq!(svg.matches("fill-opacity").count(), 4);
    let texts = svg
        .split("</text>")
        .filter_map(|part| part.rsplit_once('>'))
        .map(|(_, text)| text);
    let texts = texts.collect_vec().join("|");
    assert_says(&texts, &["|1|2|5|10|20|50|100|", "|g|c|"]);
    assert!(!texts.contains("pointwise"));
}
