//! What a Gaussian process expects before it has results.

use std::sync::Arc;

use pyo3::prelude::*;
use tunelab::space::{Configuration, Space};
use tunelab::strategies::blocks;

use crate::errors::{Deferred, invalid};
use crate::values::Configurations;

/// A number that scores may be linear in. The model learns the slope, starting from `slope`.
///
/// `of` is a function of a configuration, whose slope is believed to be within about `deviation`.
/// Or it names one of the trends of `auto`: `unround`, `extreme` or `switched_on`.
#[pyclass(frozen, module = "tunelab.blocks")]
pub(crate) struct Trend {
    of: Source,
    slope: f64,
    probing_slope: Option<f64>,
}

enum Source {
    Builtin(fn(&Space) -> Option<blocks::Trend>),
    Function(Arc<Py<PyAny>>, f64),
}

#[pymethods]
impl Trend {
    #[new]
    #[pyo3(signature = (of, *, deviation=1.0, slope=0.0, probing_slope=None))]
    fn new(
        of: Bound<'_, PyAny>,
        deviation: f64,
        slope: f64,
        probing_slope: Option<f64>,
    ) -> PyResult<Self> {
        let of = match of.extract::<&str>() {
            Ok("unround") => Source::Builtin(blocks::Trend::unround),
            Ok("extreme") => Source::Builtin(blocks::Trend::extreme),
            Ok("switched_on") => Source::Builtin(blocks::Trend::switched_on),
            _ if of.is_callable() => Source::Function(of.clone().unbind().into(), deviation),
            _ => {
                let cause = "`of` must be a function, `unround`, `extreme` or `switched_on`";
                return Err(invalid(cause));
            }
        };
        Ok(Self {
            of,
            slope,
            probing_slope,
        })
    }
}

impl Trend {
    /// The trend in a space, unless it cannot differ there.
    pub(crate) fn within(&self, space: &Space, raised: &Deferred) -> Option<blocks::Trend> {
        let trend = match &self.of {
            Source::Builtin(make) => make(space)?,
            Source::Function(function, deviation) => {
                let (function, space, raised) = (function.clone(), space.clone(), raised.clone());
                let of = move |at: &Configuration| {
                    raised.number(|py| function.bind(py).call1((space.dict(py, at)?,))?.extract())
                        as f32
                };
                blocks::Trend::new(of, *deviation)
            }
        };
        let trend = trend.expecting(self.slope);
        Some(match self.probing_slope {
            Some(slope) => trend.probing_with(slope),
            None => trend,
        })
    }
}
