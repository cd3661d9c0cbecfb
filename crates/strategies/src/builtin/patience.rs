//! Tells when a search has converged.

/// Counts the results since the last improvement.
pub(super) struct Patience {
    limit: usize,
    best: f64,
    fruitless: usize,
}

impl Patience {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            limit,
            best: f64::INFINITY,
            fruitless: 0,
        }
    }

    pub(super) fn note(&mut self, loss: f64) {
        if loss < self.best {
            self.best = loss;
            self.fruitless = 0;
        } else {
            self.fruitless += 1;
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.fruitless >= self.limit
    }

    pub(super) fn renew(&mut self) {
        *self = Self::new(self.limit);
    }
}
