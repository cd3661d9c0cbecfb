//! Draws random configurations.

use rand::Rng;

use crate::configuration::Configuration;
use crate::filters::REJECTIONS;
use crate::space::Space;

impl Space {
    /// Draws a valid configuration, each with the same probability.
    ///
    /// A logarithmic range is drawn evenly on its own scale, and a conditional parameter that is
    /// [long](crate::Parameter::is_long) weighs as much inactive as active. Otherwise the draw may be
    /// uneven only in a space that is too entangled to count, and also very sparse.
    pub fn sample<R: Rng + ?Sized>(&self, generator: &mut R) -> Configuration {
        let paths = self.filtered();
        let draws = if self.0.is_sparse { 0 } else { REJECTIONS };
        let drawn = paths
            .draw_evenly(draws, generator)
            .or_else(|| paths.draw_by_search(generator));
        match drawn {
            Some(positions) => Configuration(positions.into()),
            None => self.0.witness.clone(),
        }
    }
}
