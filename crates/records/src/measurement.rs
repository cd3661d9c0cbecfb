//! What evaluating one configuration gives.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::defaults::is_default;
use crate::demand::Demand;

/// How an evaluation ended.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It ran, and passed whatever check there is.
    #[default]
    Ok,
    /// It did not compile.
    Compile,
    /// It could not be launched, reported an error, or gave no usable result.
    Runtime,
    /// Compiling or running it took too long.
    Timeout,
    /// It killed the process that compiled or ran it.
    Crash,
    /// Its output is wrong, or it wrote outside its buffers.
    Incorrect,
    /// It needs more than the device has.
    Limit,
    /// It ran, but is set aside, since its outputs differ from the baseline's. That may be right for its kernel.
    Differs,
}

impl Status {
    /// Every status, `Ok` first.
    pub const ALL: &[Self] = &[
        Self::Ok,
        Self::Compile,
        Self::Runtime,
        Self::Timeout,
        Self::Crash,
        Self::Incorrect,
        Self::Limit,
        Self::Differs,
    ];
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The seconds that an evaluation took, by activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// Compiling.
    #[serde(skip_serializing_if = "is_default")]
    pub compile: f64,
    /// Loading the program and setting up its buffers.
    #[serde(skip_serializing_if = "is_default")]
    pub load: f64,
    /// Checking the output.
    #[serde(skip_serializing_if = "is_default")]
    pub verify: f64,
    /// Timed launches.
    #[serde(skip_serializing_if = "is_default")]
    pub measure: f64,
    /// The overhead that another tuner recorded.
    #[serde(skip_serializing_if = "is_default")]
    pub other: f64,
}

impl Cost {
    /// The sum of all activities.
    pub fn total(&self) -> f64 {
        self.compile + self.load + self.verify + self.measure + self.other
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, more: Self) {
        self.compile += more.compile;
        self.load += more.load;
        self.verify += more.verify;
        self.measure += more.measure;
        self.other += more.other;
    }
}

/// Named results other than time, in the order given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(Vec<(Arc<str>, f64)>);

impl Metrics {
    /// The value of a metric.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }

    /// Adds or replaces a metric.
    pub fn set(&mut self, name: impl Into<Arc<str>>, value: f64) {
        let name = name.into();
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = value,
            None => {
                self.0.reserve_exact(1);
                self.0.push((name, value));
            }
        }
    }

    /// Takes one out, and gives its value.
    pub fn remove(&mut self, name: &str) -> Option<f64> {
        let index = self.0.iter().position(|(known, _)| **known == *name)?;
        let (_, value) = self.0.remove(index);
        Some(value)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (&**name, *value))
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Metrics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IndexMap::<Arc<str>, f64>::deserialize(deserializer)
            .map(|metrics| Self(metrics.into_iter().collect()))
    }
}

/// The result of evaluating one configuration. The default is a success without results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    /// How the evaluation ended.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Status,
    /// The time of one launch, in milliseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<f64>,
    /// The time of each timed launch, in milliseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub samples: Vec<f64>,
    /// The timed launches that have no sample, as when only their mean was told.
    #[serde(skip_serializing_if = "is_default")]
    pub unsampled_launches: usize,
    /// Other results.
    #[serde(skip_serializing_if = "is_default")]
    pub metrics: Metrics,
    /// On a problem with many sizes, the result at each.
    #[serde(skip_serializing_if = "is_default")]
    pub at_sizes: Vec<Measurement>,
    /// What the evaluation took.
    #[serde(skip_serializing_if = "is_default")]
    pub cost: Cost,
    /// What the compiler, the driver or the check said about a failure.
    #[serde(skip_serializing_if = "is_default")]
    pub log: String,
    /// Whether timing stopped early because the variant was far slower than the best.
    #[serde(skip_serializing_if = "is_default")]
    pub cut_short: bool,
    /// Whether its outputs were compared with those of another variant, and agree.
    #[serde(skip_serializing_if = "is_default")]
    pub agrees: bool,
    /// The buffers for which it is set aside.
    #[serde(skip_serializing_if = "is_default")]
    pub differs_in: Vec<String>,
    /// Whether it differs by leaving unwritten what the baseline writes. This is not stored.
    #[serde(skip)]
    pub skips_work: bool,
    /// When fresh rounds confirmed it as a winner or a member of a front, in milliseconds since 1970.
    #[serde(skip_serializing_if = "is_default")]
    pub confirmed: Option<u64>,
    /// Whether a strategy recommends it, in view of all that it has measured. This is not stored.
    #[serde(skip)]
    pub recommended: bool,
    /// The cells of its row in a table that are no numbers. They are shown with a winner, and not stored.
    #[serde(skip)]
    pub remarks: Box<str>,
}

impl Measurement {
    /// A success whose time is the median of these launches, in milliseconds.
    pub fn timed(samples: impl Into<Vec<f64>>) -> Self {
        let samples = samples.into();
        Self {
            time: median(samples.iter().copied()),
            samples,
            ..Self::default()
        }
    }

    /// A failure with its explanation.
    pub fn failed(status: Status, log: impl Into<String>) -> Self {
        Self {
            status,
            log: log.into(),
            ..Self::default()
        }
    }

    /// Counts the launches that `demand` asked for, where no samples were told.
    pub fn count_launches_of(&mut self, demand: Demand) {
        if self.status == Status::Ok && self.samples.is_empty() && self.at_sizes.is_empty() {
            self.unsampled_launches = demand.launches.unwrap_or(self.unsampled_launches);
        }
    }

    /// Turns this into a failure, keeping its cost.
    pub fn fail(&mut self, status: Status, log: impl Into<String>) {
        *self = Self {
            cost: self.cost,
            ..Self::failed(status, log)
        };
    }

    /// Keeps it from winning, as its outputs differ in these buffers. It keeps its results.
    pub fn set_aside(&mut self, buffers: Vec<String>, log: impl Into<String>) {
        self.status = Status::Differs;
        self.agrees = false;
        self.differs_in = buffers;
        self.log = log.into();
    }

    /// How many timed launches it has taken. Unless it never ran, that is at least one.
    pub fn launches(&self) -> usize {
        let has_run = !matches!(self.status, Status::Compile | Status::Limit);
        (self.samples.len() + self.unsampled_launches).max(has_run.into())
    }

    /// Takes in more launches of the same configuration. Results become means over all launches, and a failure stands.
    pub fn absorb(&mut self, more: &Self) {
        let mut cost = self.cost;
        cost += more.cost;
        if self.status == Status::Ok && more.status != Status::Ok {
            self.clone_from(more);
        } else if self.status == Status::Ok {
            let (own, added) = (self.launches(), more.launches());
            let share = added as f64 / (own + added) as f64;
            for (name, result) in more.results() {
                let known = self.get(name).unwrap_or(result);
                self.set(name, known + share * (result - known));
            }
            self.samples.extend(&more.samples);
            self.unsampled_launches = own + added - self.samples.len();
            self.cut_short &= more.cut_short;
            for (own, added) in self.at_sizes.iter_mut().zip(&more.at_sizes) {
                own.absorb(added);
            }
        }
        self.cost = cost;
    }

    /// Sets `time` or a metric.
    pub fn set(&mut self, name: &str, value: f64) {
        match name {
            "time" => self.time = Some(value),
            _ => self.metrics.set(name, value),
        }
    }

    /// The value of `time` or of a metric, unless the evaluation failed.
    pub fn get(&self, name: &str) -> Option<f64> {
        if self.status != Status::Ok {
            return None;
        }
        if name == "time" {
            self.time
        } else {
            self.metrics.get(name)
        }
    }

    /// `time`, if it has one, and then each metric.
    pub fn results(&self) -> impl Iterator<Item = (&str, f64)> {
        let time = self.time.map(|time| ("time", time));
        time.into_iter().chain(self.metrics.iter())
    }

    /// Makes a success into a failure if it has a time that is not positive, or any result that is not finite.
    pub(crate) fn reject_impossible(&mut self) {
        if let Some((name, value)) = self.impossible_result() {
            let log = format!("`{name}` is {value}, which cannot be a result");
            let status = match self.status {
                Status::Ok => Status::Runtime,
                failure => failure,
            };
            self.fail(status, log);
        }
        self.samples.retain(|sample| sample.is_finite());
    }

    fn impossible_result(&self) -> Option<(&str, f64)> {
        let time = self.time.map(|time| ("time", time));
        let mut results = self.metrics.iter().chain(time);
        results.find(|&(name, value)| !value.is_finite() || (name == "time" && value <= 0.0))
    }
}

/// The middle value, or the mean of the two middle ones.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    if sorted.is_empty() {
        return None;
    }
    let lower = sorted[(sorted.len() - 1) / 2];
    let upper = sorted[sorted.len() / 2];
    Some(lower.midpoint(upper))
}
