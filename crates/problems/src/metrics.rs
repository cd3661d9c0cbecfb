//! Adds a problem file's metrics to what an evaluator measures.

use indexmap::IndexMap;
use tunelab_records::{Measurement, RecordError, Status};
use tunelab_space::{Assignment, Value};

use crate::formula::Formula;
use crate::place::Place;

/// A `[metrics]` table that has been checked.
pub struct Metrics {
    formulas: IndexMap<String, Formula>,
    constants: Assignment,
    /// Everything that can be an objective.
    pub results: Vec<String>,
}

impl Metrics {
    /// Each metric can read `scope`, what is `measured`, and the metrics before it.
    pub(crate) fn new(
        written: &IndexMap<String, Value>,
        constants: &Assignment,
        scope: &Assignment,
        measured: Vec<String>,
        place: &Place,
    ) -> Result<Self, RecordError> {
        let mut scope = scope.clone();
        for name in &measured {
            scope.insert(name.clone(), Value::Float(1.0));
        }
        let mut formulas = IndexMap::new();
        let mut results = measured;
        for (name, text) in written {
            formulas.insert(name.clone(), Formula::new(text, &scope, place.at(name))?);
            let is_new = scope.insert(name.clone(), Value::Float(1.0)).is_none();
            place
                .at(name)
                .require(is_new, format!("the name `{name}` is already taken"))?;
            results.push(name.clone());
        }
        Ok(Self {
            formulas,
            constants: constants.clone(),
            results,
        })
    }

    /// The result `name`, and the metrics that follow from it.
    pub(crate) fn following_from(&self, name: &str) -> Vec<String> {
        let mut found = vec![name.to_owned()];
        for (metric, formula) in &self.formulas {
            let mut read = formula.expression.names();
            if read.any(|read| found.iter().any(|known| known == read)) {
                found.push(metric.clone());
            }
        }
        found
    }

    /// Whether any metric reads this name.
    pub fn reads(&self, name: &str) -> bool {
        let mut formulas = self.formulas.values();
        formulas.any(|formula| formula.expression.names().any(|read| read == name))
    }

    /// The results that follow from the time and the constants alone, so that a slower variant cannot win by them.
    pub fn following_time(&self) -> Vec<String> {
        let mut names = vec!["time".to_owned()];
        for (name, formula) in &self.formulas {
            let is_known = |read: &str| {
                self.constants.contains_key(read) || names.iter().any(|name| name == read)
            };
            if formula.expression.names().all(is_known) {
                names.push(name.clone());
            }
        }
        names
    }

    /// Computes them for a variant that worked. If one cannot be, the variant has failed.
    pub fn add_to(&self, measurement: &mut Measurement, values: &Assignment) {
        if measurement.status != Status::Ok {
            return;
        }
        let mut scope = self.constants.clone();
        scope.extend(values.clone());
        for name in &self.results {
            // A stage that did not run took no time.
            scope.insert(name.clone(), measurement.get(name).unwrap_or(0.0).into());
        }
        for (name, formula) in &self.formulas {
            let number = match formula.expression.evaluate(&scope) {
                Ok(value) => value.as_float(),
                Err(error) => {
                    return measurement.fail(Status::Runtime, format!("metric `{name}`: {error}"));
                }
            };
            let Some(number) = number else {
                return measurement
                    .fail(Status::Runtime, format!("metric `{name}` is not a number"));
            };
            measurement.metrics.set(name.as_str(), number);
            scope.insert(name.clone(), number.into());
        }
    }
}
