//! The community's score. `benchmarks/community_score.py` compares it with its authors' package.

use tunelab_records::journal::End;

use crate::folder::{Folder, assert_near, assert_says, plan, problem};

/// Enough for the range that is scored on the recording of [`Folder::searched`].
const BUDGET: usize = 600;

#[test]
fn the_optimum_scores_one_and_random_search_about_nothing() {
    let reach = |_, strategy| [1, 1000][strategy];
    let folder = Folder::searched(
        plan(vec![problem("p", BUDGET)], &["oracle", "random"], 25),
        reach,
    );
    folder.report();
    let scores = folder.table("community");
    assert_near(&scores[0]["Score"], 1.0);
    // The method's baseline is one rank optimistic, which puts random search a little below it.
    let [low, score, high] =
        ["Score low", "Score", "Score high"].map(|name| scores[1][name].parse::<f64>().unwrap());
    assert!(
        -0.5 < low && low < score && score < high && high < 0.3,
        "{:?}",
        scores[1]
    );
}

#[test]
fn runs_that_stall_are_kept_and_lower_the_score() {
    let mut folder = Folder::searched(plan(vec![problem("p", BUDGET)], &["a"], 10), |_, _| 1);
    folder.replay(("p", "a", 0), &[900], End::Stalled);
    folder.replay(("p", "a", 1), &[], End::Stalled);
    folder.report();
    assert!(
        folder.table("community")[0]["Score"]
            .parse::<f64>()
            .unwrap()
            < 0.0
    );
}

#[test]
fn a_budget_that_is_too_short_on_one_problem_gives_no_score() {
    let folder = Folder::searched(
        plan(vec![problem("p", BUDGET), problem("q", 9)], &["a"], 2),
        |_, _| 1000,
    );
    let page = std::fs::read_to_string(folder.report()).unwrap();
    assert_says(&page, &["There is no score", "does on q."]);
    assert!(!folder.path().join("tables/community.csv").exists());
}
