//! The native part of the Python package. Users import its classes through `tunelab`.

mod blocks;
mod caller;
mod context;
mod database;
mod earlier;
mod errors;
mod exchange;
mod installation;
mod interruption;
mod measurement;
mod outputs;
mod parameters;
mod prior;
mod request;
mod results;
mod search;
mod setup;
mod space;
mod strategy;
mod tasks;
mod timing;
mod tuned;
mod tuner;
mod values;

use pyo3::prelude::*;

/// The compiled part of tunelab. Nothing here is public under this module's name.
#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::blocks::axes::Axes;
    #[pymodule_export]
    use crate::blocks::candidates::{
        best_candidate, candidates_around, closest_candidates, drawn_candidates,
    };
    #[pymodule_export]
    use crate::blocks::history::{History, normal_scores};
    #[pymodule_export]
    use crate::blocks::models::{Forest, GaussianProcess};
    #[pymodule_export]
    use crate::blocks::optimiser::BayesianOptimiser;
    #[pymodule_export]
    use crate::blocks::prediction::{
        Prediction, confidence_bound, expected_improvement, probability_of_improvement,
    };
    #[pymodule_export]
    use crate::blocks::trend::Trend;
    #[pymodule_export]
    use crate::context::{Context, Observation};
    #[pymodule_export]
    use crate::database::Database;
    #[pymodule_export]
    use crate::errors::{Busy, StrategyError};
    #[pymodule_export]
    use crate::exchange::{Errand, Exchange};
    #[pymodule_export]
    use crate::installation::{cache_folder, main, serve_if_worker};
    #[pymodule_export]
    use crate::measurement::{Measurement, unknown_flags};
    #[pymodule_export]
    use crate::outputs::{Criterion, doubts_of_reference};
    #[pymodule_export]
    use crate::prior::Prior;
    #[pymodule_export]
    use crate::request::Request;
    #[pymodule_export]
    use crate::results::{Folder, pdf_of};
    #[pymodule_export]
    use crate::search::Search;
    #[pymodule_export]
    use crate::setup::Setup;
    #[pymodule_export]
    use crate::space::Space;
    #[pymodule_export]
    use crate::strategy::{Factory, Guest, Proposal};
    #[pymodule_export]
    use crate::tasks::{launch, run, toml_of, tune};
    #[pymodule_export]
    use crate::timing::sample_launches;
    #[pymodule_export]
    use crate::tuned::Tuned;
    #[pymodule_export]
    use crate::tuner::{Settings, Trial, Tuner};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
