//! What a model says about one configuration.

/// A model's belief about a configuration's score. Lower scores are better.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The expected score.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
}

impl Prediction {
    /// A prediction with these moments.
    pub fn new(mean: f64, deviation: f64) -> Self {
        Self { mean, deviation }
    }
}
