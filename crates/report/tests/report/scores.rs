//! Scores and verdicts on runs small enough to work out by hand.

use tunelab_records::Objective;
use tunelab_records::journal::{End, Ending, ProblemPlan, Record, RunKey, Step};
use tunelab_report::{Report, Selection, ranking};

use crate::folder::{Folder, assert_near, assert_says, plan, problem, row};

const VALUES: [f64; 5] = [1.0, 2.0, 4.0, 8.0, f64::NAN];

fn one_run(problem: ProblemPlan, values: &[f64], rows: &[usize]) -> Folder {
    let mut folder = Folder::new(plan(vec![problem], &["a"], 1));
    folder.record("p", values.iter().copied());
    folder.replay(("p", "a", 0), rows, End::Budget);
    folder.report();
    folder
}

#[test]
fn auc_counts_failures_and_holds_the_last_value() {
    let ranking = one_run(problem("p", 5), &VALUES, &[4, 2, 3, 1]).table("ranking");
    assert_near(&ranking[0]["AUC"], (0.0 + 0.25 + 0.25 + 0.5 + 0.5) / 5.0);
    assert_near(&ranking[0]["Final"], 0.5);
}

#[test]
fn the_baseline_is_the_expectation_of_random_search() {
    let ranking = one_run(problem("p", 2), &VALUES, &[0, 1]).table("ranking");
    let one_draw = 1.875 / 5.0;
    let two_draws = (4.0 + 3.0 * 0.5 + 2.0 * 0.25 + 0.125) / 10.0;
    assert_eq!(ranking[1]["Strategy"], "random (exact)");
    assert_near(&ranking[1]["AUC"], (one_draw + two_draws) / 2.0);
    assert_near(&ranking[1]["Final"], two_draws);
}

#[test]
fn an_evaluation_that_crosses_the_time_limit_does_not_count() {
    for evaluations in [None, Some(1000)] {
        let mut timed = problem("p", 0);
        timed.budget.evaluations = evaluations;
        timed.budget.seconds = Some(2.5);
        let ranking = one_run(timed, &VALUES, &[2, 1, 0]).table("ranking");
        assert_near(&ranking[0]["AUC"], (0.25 * 1.0 + 0.5 * 0.5) / 2.5);
        assert_near(&ranking[0]["Final"], 0.5);
    }
}

#[test]
fn every_kind_of_objective_has_a_sound_scale() {
    let lower = Objective::Minimise("score".into());
    let higher = Objective::Maximise("score".into());
    for (objective, values, expected, measure) in [
        (&higher, [2.0, 0.0, 8.0], 0.25, "optimum"),
        (&higher, [-2.0, -8.0, 0.0], 0.75, "range"),
        (&lower, [2.0, 0.0, 8.0], 0.75, "range"),
        (&lower, [-2.0, -6.0, 2.0], 0.5, "range"),
        (&lower, [0.0, 0.0, 0.0], 1.0, "range"),
        (&higher, [0.0, -1e308, 1e308], 0.5, "range"),
    ] {
        let mut scored = problem("p", 1);
        scored.objective = objective.clone();
        let scores = one_run(scored, &values, &[0]).table("scores");
        assert_near(&scores[0]["AUC"], expected);
        assert_eq!(scores[0]["Measure"], format!("fraction of the {measure}"));
    }
}

#[test]
fn noise_is_scored_by_the_true_value_of_what_seemed_best() {
    let mut folder = Folder::new(plan(vec![problem("p", 2)], &["a"], 1));
    folder.record("p", VALUES);
    let steps = vec![Step::new(0, 1.0, Some(1.6)), Step::new(1, 2.0, Some(1.5))];
    folder.append(Record::Replayed(
        RunKey::new("p", "a", 0),
        steps,
        Ending::default(),
    ));
    folder.report();
    assert_near(&folder.table("ranking")[0]["Final"], 0.5);
}

#[test]
fn runs_that_never_reach_a_target_are_censored_and_kept() {
    let mut folder = Folder::new(plan(vec![problem("p", 4)], &["a"], 3));
    folder.record("p", [1.0, 1.08, 2.0, 3.0]);
    folder.replay(("p", "a", 0), &[1, 0], End::Budget);
    folder.replay(
        ("p", "a", 1),
        &[3, 2, 1],
        End::Failed("out of ideas".to_owned()),
    );
    folder.replay(("p", "a", 2), &[], End::Stalled);
    folder.report();
    let targets = folder.table("targets");
    assert_near(&targets[0]["Success"], 2.0 / 3.0);
    assert_eq!(targets[0]["Median evaluations"], "3");
    assert_near(&targets[2]["Success"], 1.0 / 3.0);
    assert_eq!(targets[2]["Median evaluations"], ">4");
    assert_eq!(
        targets[2]["Median seconds"], ">2",
        "the runs were watched for 2, 3 and 0 seconds"
    );
    assert_says(
        &ranking(folder.results()),
        &["of 3 runs", "1 failed: out of ideas", "1 stalled"],
    );
}

#[test]
fn the_verdict_is_as_sure_as_the_runs_allow() {
    let verdict = |repeats, reaches: [usize; 3]| {
        let plan = plan(vec![problem("p", 20)], &["a", "b", "c"], repeats);
        ranking(Folder::searched(plan, |_, strategy| reaches[strategy]).results())
    };
    assert_says(&verdict(30, [1000, 25, 300]), &["b wins", "p < 0.001"]);
    assert_says(
        &verdict(30, [1000, 1, 1]),
        &["b has the highest AUC", "cannot tell it from c."],
    );
    assert_says(
        &verdict(3, [1000, 25, 300]),
        &["too few repeats to name a winner"],
    );
}

#[test]
fn an_unfinished_folder_says_what_is_missing() {
    let mut folder = Folder::new(plan(
        vec![problem("p", 2), problem("q", 2)],
        &["a", "b", "c"],
        2,
    ));
    folder.report();
    assert_says(
        &ranking(folder.results()),
        &["No run has begun", "12 runs missing"],
    );
    folder.record("p", VALUES);
    folder.record("q", VALUES);
    folder.replay(("q", "a", 0), &[0], End::Budget);
    folder.replay(("p", "b", 0), &[1], End::Budget);
    folder.report();
    assert_says(
        &ranking(folder.results()),
        &["No problem has runs of every strategy"],
    );
    folder.replay(("p", "a", 0), &[2], End::Budget);
    let page = std::fs::read_to_string(folder.report()).unwrap();
    assert_says(
        &page,
        &[
            "b has the highest AUC",
            "9 runs missing",
            "2 of c on p",
            "has no run there: q.",
        ],
    );
}

#[test]
fn marks_follow_the_data_into_the_report() {
    let mut live = problem("p", 3);
    (
        live.replayed,
        live.provenance.synthetic,
        live.provenance.partial,
    ) = (false, true, true);
    live.provenance.credit = "The Hub, MIT".to_owned();
    let mut folder = Folder::new(plan(vec![live], &["a"], 1));
    folder.append(Record::Evaluated(
        RunKey::new("p", "a", 0),
        row(0, 2.0),
        1.0,
    ));
    for text in [
        ranking(folder.results()),
        std::fs::read_to_string(folder.report()).unwrap(),
    ] {
        assert_says(
            &text,
            &[
                "Synthetic",
                "Partial",
                "not verified",
                "The Hub, MIT",
                "best known",
                "1 unfinished",
            ],
        );
        assert!(!text.contains("random (exact)"));
    }
}

#[test]
fn a_selection_scores_only_its_part() {
    let mut problems = vec![problem("p", 5), problem("q", 5)];
    problems[1].tags = vec!["held-out".to_owned()];
    let reach = |problem, strategy| if problem == strategy { 5 } else { 1000 };
    let folder = Folder::searched(plan(problems, &["a", "b", "c"], 10), reach);
    let mut selection = Selection {
        tags: vec!["held-out".to_owned()],
        labels: vec!["a".to_owned(), "b".to_owned()],
        ..Default::default()
    };
    let text = Report::new(folder.results(), selection.clone())
        .unwrap()
        .ranking();
    assert_says(&text, &["b wins", "on 1 problem,"]);
    assert!(!text.contains(" c "));
    selection.tags = vec!["heldout".to_owned()];
    let error = Report::new(folder.results(), selection).unwrap_err();
    assert_eq!(
        error.to_string(),
        "there is no tag `heldout`; the experiment has held-out"
    );
}
