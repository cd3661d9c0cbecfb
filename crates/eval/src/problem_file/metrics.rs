//! Adds a problem file's metrics to what an evaluator measures.

use indexmap::IndexMap;
use tunelab_records::{Measurement, Status};
use tunelab_space::{Assignment, Value};

use super::formula::Formula;
use crate::place::Place;
use crate::{Error, Evaluator, Request};

pub(crate) struct Metrics {
    formulas: IndexMap<String, Formula>,
    constants: Assignment,
    /// Everything that can be an objective.
    pub(crate) results: Vec<String>,
}

impl Metrics {
    /// Each metric can read `scope`, what the evaluator itself `reports`, and the metrics before it.
    pub(crate) fn new(
        written: &IndexMap<String, Value>,
        constants: &Assignment,
        scope: &Assignment,
        reports: Vec<String>,
        place: &Place,
    ) -> Result<Self, Error> {
        let mut scope = scope.clone();
        scope.extend(reports.iter().map(|name| (name.clone(), Value::Float(1.0))));
        let mut metrics = Self {
            formulas: IndexMap::new(),
            constants: constants.clone(),
            results: reports,
        };
        for (name, text) in written {
            metrics
                .formulas
                .insert(name.clone(), Formula::new(text, &scope, place.at(name))?);
            let is_new = scope.insert(name.clone(), Value::Float(1.0)).is_none();
            place
                .at(name)
                .require(is_new, format!("the name `{name}` is already taken"))?;
            metrics.results.push(name.clone());
        }
        Ok(metrics)
    }

    pub(crate) fn add_to(&self, measurement: &mut Measurement, values: &Assignment) {
        let mut scope: Assignment = self
            .constants
            .clone()
            .into_iter()
            .chain(values.clone())
            .collect();
        // A stage that did not run took no time.
        scope.extend(
            self.results
                .iter()
                .map(|name| (name.clone(), measurement.get(name).unwrap_or(0.0).into())),
        );
        for (name, formula) in &self.formulas {
            match formula
                .expression
                .evaluate(&scope)
                .map(|value| value.as_float())
            {
                _ if measurement.status != Status::Ok => return,
                Ok(Some(number)) => {
                    measurement.metrics.set(name.as_str(), number);
                    scope.insert(name.clone(), number.into());
                }
                Ok(None) => {
                    measurement.fail(Status::Runtime, format!("metric `{name}` is not a number"))
                }
                Err(error) => {
                    measurement.fail(Status::Runtime, format!("metric `{name}`: {error}"))
                }
            }
        }
    }
}

pub(crate) struct WithMetrics(pub(crate) Box<dyn Evaluator>, pub(crate) Metrics);

impl Evaluator for WithMetrics {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let mut measurement = self.0.evaluate(request)?;
        self.1.add_to(&mut measurement, request.values);
        Ok(measurement)
    }

    fn prepare(&self) -> Result<(), Error> {
        self.0.prepare()
    }

    fn release(&self) {
        self.0.release();
    }
}
