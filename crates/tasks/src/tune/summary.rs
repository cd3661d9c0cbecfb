//! How a tuning has turned out. Serialised, it is what `tune --json` prints.

use indexmap::IndexMap;
use serde::Serialize;
use tunelab_eval::{Problem, Request};
use tunelab_records::journal::{Check, Entry, Finalist, FrontMember, Pick, ProblemResults};
use tunelab_records::{Cache, DeviceIdentity, Objective};
use tunelab_space::Assignment;

use crate::error::Error;
use crate::run::Finished;
use crate::set_aside::SetAside;
use crate::sizes::SizesOutcome;
use crate::spending::Spending;

type Interval = (f64, f64);

/// How a tuning has turned out.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// The problem's name.
    pub problem: String,
    /// Where it was measured.
    pub device: DeviceIdentity,
    /// What was optimised.
    pub objective: Objective,
    /// Whether outputs were checked against a reference.
    pub verified: bool,
    /// How they were checked.
    pub checked: Check,
    /// Whether the winner was measured afresh, or needs no such thing.
    pub confirmed: bool,
    /// What the device's cache held when a timed launch began.
    pub cache: Option<Cache>,
    /// The variants that would have won if their outputs did not differ.
    pub set_aside: Vec<SetAside>,
    /// What to know before trusting the winner.
    pub warnings: Vec<String>,
    /// The winner, or the member of the front that was picked.
    pub best: Option<Best>,
    /// The default configuration, if it was a finalist.
    pub default: Option<Measured>,
    /// What was evaluated, and where the time went.
    pub spent: Spending,
    /// Whether a stop has left work undone.
    pub stopped: bool,
    /// The result folder.
    pub folder: String,
    /// With several objectives, the best trade-offs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub front: Option<Vec<Member>>,
    /// With many sizes, their winners.
    #[serde(flatten)]
    pub sizes: Option<SizesOutcome>,
}

/// The configuration to take home.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Best {
    /// With one objective.
    Winner(Winner),
    /// With several.
    Picked(Member),
}

/// The best configuration in one objective.
#[derive(Debug, Serialize)]
pub struct Winner {
    /// Its values.
    pub configuration: Assignment,
    /// Its value of the objective.
    pub objective: Option<f64>,
    /// The 95% interval of that, if it had fresh rounds.
    pub interval: Option<Interval>,
    /// How many it had.
    #[serde(skip)]
    pub rounds: usize,
    /// The finalists that cannot be told from it.
    pub ties: Vec<Measured>,
    /// How many times better it is than the default.
    pub gain: Option<f64>,
    /// Its other results.
    pub metrics: IndexMap<String, f64>,
    /// In a table, the cells of its row that are no numbers.
    #[serde(skip)]
    pub remarks: String,
    /// What another program needs to compile and launch it.
    pub kernel: Option<serde_json::Value>,
}

/// A finalist, with the mean of its fresh rounds.
#[derive(Debug, Serialize)]
pub struct Measured {
    /// Its values.
    pub configuration: Assignment,
    /// The mean.
    pub objective: f64,
    /// Its 95% interval.
    pub interval: Interval,
}

/// A member of a front.
#[derive(Debug, Serialize)]
pub struct Member {
    /// Its values.
    pub configuration: Assignment,
    /// Its value of each objective.
    pub objectives: IndexMap<String, f64>,
    /// The 95% interval of each, if it had fresh rounds.
    pub intervals: IndexMap<String, Option<Interval>>,
    /// What another program needs to compile and launch it.
    pub kernel: Option<serde_json::Value>,
}

impl Summary {
    pub(super) fn new(
        tuned: &Problem,
        finished: &Finished,
        pick: Option<&Pick>,
    ) -> Result<Self, Error> {
        let results = &finished.outcome.results;
        let problem = results.problem(&tuned.plan().name);
        let problem = problem.ok_or_else(|| Error::Stopped(finished.folder.clone()))?;
        let plan = &problem.plan;
        let member = |member: &FrontMember<'_>| Member::new(tuned, problem, member);
        let front = plan.objective.has_front().then(|| results.front(problem));
        let winner = results.best(problem);
        let best = match (&front, pick) {
            (None, _) => winner
                .as_ref()
                .map(|winner| Best::Winner(Winner::new(tuned, problem, winner))),
            (Some(front), Some(pick)) => {
                let picked = pick.among(front).map_err(Error::of_request)?;
                picked.map(|picked| Best::Picked(member(&picked)))
            }
            (Some(_), None) => None,
        };
        Ok(Self {
            problem: plan.name.clone(),
            device: plan.provenance.device.clone(),
            objective: plan.objective.clone(),
            verified: plan.verified,
            checked: problem.check(),
            confirmed: problem
                .single_sizes()
                .iter()
                .all(|part| results.best(part).is_some() && results.caution(part).is_none()),
            sizes: SizesOutcome::new(results, problem),
            cache: plan.provenance.cache,
            set_aside: SetAside::all(results, problem),
            warnings: problem
                .warnings()
                .map(|warning| warning.to_string())
                .collect(),
            best,
            default: default_finalist(problem).map(|default| Measured::new(problem, default)),
            spent: Spending::new(results, problem),
            stopped: finished.outcome.stopped,
            folder: finished.folder.to_string_lossy().into_owned(),
            front: front.map(|front| front.iter().map(member).collect()),
        })
    }
}

impl Winner {
    fn new(tuned: &Problem, problem: &ProblemResults, winner: &Entry<'_>) -> Self {
        let configuration = problem.assignment(winner.values);
        let objective = &problem.plan.objective;
        let finalist = problem.finalists.first();
        let ties = problem.finalists.iter().skip(1).filter(|other| other.tied);
        let metrics = winner
            .measurement
            .results()
            .filter(|(name, _)| *name != objective.name());
        // A recording's own remarks are not in the journal.
        let recorded = problem
            .plan
            .replayed
            .then(|| tuned.evaluate(&Request::new(&configuration)));
        Self {
            objective: objective.value(&winner.measurement),
            interval: finalist.map(|finalist| finalist.interval),
            rounds: finalist.map_or(0, |finalist| finalist.rounds.len()),
            ties: ties.map(|tie| Measured::new(problem, tie)).collect(),
            gain: gain(problem),
            metrics: metrics
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
            remarks: recorded
                .and_then(Result::ok)
                .unwrap_or_default()
                .remarks
                .into(),
            kernel: tuned.recipe(&configuration),
            configuration,
        }
    }
}

impl Measured {
    fn new(problem: &ProblemResults, finalist: &Finalist) -> Self {
        Self {
            configuration: problem.assignment(&finalist.values),
            objective: finalist.mean,
            interval: finalist.interval,
        }
    }
}

impl Member {
    fn new(tuned: &Problem, problem: &ProblemResults, member: &FrontMember<'_>) -> Self {
        let names = problem
            .plan
            .objective
            .goals()
            .iter()
            .map(|goal| goal.name().to_owned());
        let goals = names.zip(&member.goals);
        let configuration = problem.assignment(member.values);
        Self {
            objectives: goals
                .clone()
                .map(|(name, goal)| (name, goal.mean))
                .collect(),
            intervals: goals.map(|(name, goal)| (name, goal.interval)).collect(),
            kernel: tuned.recipe(&configuration),
            configuration,
        }
    }
}

/// A ratio means nothing unless both results are positive.
fn gain(problem: &ProblemResults) -> Option<f64> {
    let winner = problem.finalists.first()?.mean;
    let default = default_finalist(problem)?.mean;
    let ratio = if problem.plan.objective.is_minimised() {
        default / winner
    } else {
        winner / default
    };
    (winner > 0.0 && default > 0.0).then_some(ratio)
}

fn default_finalist(problem: &ProblemResults) -> Option<&Finalist> {
    problem
        .finalists
        .iter()
        .find(|finalist| finalist.is_default)
}
