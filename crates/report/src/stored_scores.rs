//! The scores of known strategies on the standard suite, which come with tunelab.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{ProblemPlan, Results, StrategyPlan};

use crate::Selection;
use crate::statistics::Mean;
use crate::study::Study;

/// One strategy's AUC on one space, with its default options.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredScore {
    /// Its name.
    pub strategy: String,
    /// A built-in's revision, or the release of a peer.
    pub revision: String,
    /// The space's name.
    pub space: String,
    /// A hash of the recording, the objective, the budget and the clock.
    pub conditions: String,
    /// How many runs there were.
    pub runs: usize,
    /// Their mean.
    pub auc: f64,
    /// Their standard deviation.
    pub deviation: f64,
}

impl StoredScore {
    /// Those that come with tunelab.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<StoredScore>> = LazyLock::new(|| {
            let mut table = csv::Reader::from_reader(&include_bytes!("stored_scores.csv")[..]);
            table.deserialize().flatten().collect()
        });
        &ALL
    }

    /// Those of a result folder's runs.
    pub fn of_results(results: &Results) -> Vec<Self> {
        let study = Study::new(results, &Selection::default());
        let rounded = |number: f64| (number * 1e4).round() / 1e4;
        let pairs = itertools::iproduct!(0..study.started, &study.problems);
        let scores = pairs.map(|(strategy, problem)| {
            let (plan, areas) = (
                study.strategies[strategy].plan,
                &problem.entries[strategy].areas,
            );
            Self {
                strategy: plan.label.clone(),
                revision: revision_of(plan),
                space: problem.name().to_owned(),
                conditions: conditions_of(&problem.results.plan),
                runs: areas.len(),
                auc: rounded(areas.mean()),
                deviation: rounded(areas.std_dev()),
            }
        });
        scores.collect_vec()
    }

    pub(crate) fn mean(&self) -> Mean {
        let runs = self.runs as f64;
        Mean::with_variance(self.auc, self.deviation.powi(2) / runs, runs)
    }
}

/// A peer's build is its package, its release and the adapter's hash.
pub(crate) fn revision_of(plan: &StrategyPlan) -> String {
    let release = plan
        .build
        .split(' ')
        .nth(1)
        .filter(|_| plan.name.contains(':'));
    release.map_or_else(|| plan.revision.to_string(), str::to_owned)
}

pub(crate) fn conditions_of(plan: &ProblemPlan) -> String {
    let inputs = plan.fingerprints.values().join(" ");
    format!("{:.12}", hash_bytes(inputs + &plan.setting()))
}
