//! How a strategy of a plan relates to the others: as an arm of a sweep, or as the result of a search.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A strategy's place in a sweep or an ablation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arm {
    /// The label that the labels of all its fellow arms begin with.
    pub family: String,
    /// The options that this arm sets.
    pub varied: Vec<String>,
    /// Every option as it would be without the sweep or the ablation.
    pub base: Map<String, Value>,
}

/// How a strategy's options were chosen on other problems than those of the plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OptionSearch {
    /// The strategy that searched.
    pub searcher: String,
    /// The names of the training problems.
    pub problems: Vec<String>,
    /// The runs of each candidate on each of them.
    pub repeats: usize,
    /// The values that each option could take.
    pub values: IndexMap<String, Vec<Value>>,
    /// The candidates in the order in which they were tried.
    pub candidates: Vec<Candidate>,
    /// The label of the same strategy with the options that it would have had without the search.
    pub defaults: String,
    /// A hash of all that the choice depends on.
    pub fingerprint: String,
    /// If each family was left out in turn, the search on the others, by the family that it is for. There are then no `candidates`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub folds: IndexMap<String, OptionSearch>,
}

/// Options that a search has tried.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Candidate {
    /// The value of each option that was searched.
    pub options: Map<String, Value>,
    /// Its mean AUC on the training problems, unless one of its runs failed.
    pub area: Option<f64>,
}

impl OptionSearch {
    /// The first of the candidates with the highest AUC.
    pub fn chosen(&self) -> Option<&Candidate> {
        let areas = self.candidates.iter().filter_map(|tried| tried.area);
        let highest = areas.reduce(f64::max)?;
        self.candidates
            .iter()
            .find(|tried| tried.area == Some(highest))
    }
}
