//! The ladder of asynchronous successive halving (Li et al., 2020).

use tunelab_space::Configuration;

/// Results at rising levels of effort. The best share of each level goes on to the next, without waiting for the rest.
#[derive(Clone, Debug)]
pub struct Rungs {
    /// Each from the best down.
    rungs: Vec<Vec<Climber>>,
    factor: usize,
}

#[derive(Clone, Debug)]
struct Climber {
    configuration: Configuration,
    loss: f64,
    is_promoted: bool,
}

impl Rungs {
    /// So many levels to be promoted from, of each of which one in `factor` goes on.
    pub fn new(levels: usize, factor: usize) -> Self {
        Self {
            rungs: vec![Vec::new(); levels],
            factor: factor.max(1),
        }
    }

    /// Adds a result at a level. Above the last level, there is nothing to decide.
    pub fn record(&mut self, level: usize, configuration: &Configuration, loss: f64) {
        if let Some(rung) = self.rungs.get_mut(level) {
            let place = rung.partition_point(|climber| climber.loss <= loss);
            rung.insert(
                place,
                Climber {
                    configuration: configuration.clone(),
                    loss,
                    is_promoted: false,
                },
            );
        }
    }

    /// Promotes the best configuration that has earned it and `is_wanted`, from the highest level that has one.
    ///
    /// It gives the new level too. When no more will come and `is_closing`, each level's share is rounded up.
    pub fn promote(
        &mut self,
        is_closing: bool,
        is_wanted: impl Fn(&Configuration) -> bool,
    ) -> Option<(Configuration, usize)> {
        for (level, rung) in self.rungs.iter_mut().enumerate().rev() {
            let earned = if is_closing {
                rung.len().div_ceil(self.factor)
            } else {
                rung.len() / self.factor
            };
            let mut best = rung[..earned].iter_mut();
            if let Some(climber) =
                best.find(|climber| !climber.is_promoted && is_wanted(&climber.configuration))
            {
                climber.is_promoted = true;
                return Some((climber.configuration.clone(), level + 1));
            }
        }
        None
    }
}
