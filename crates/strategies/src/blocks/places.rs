//! Lays an axis out on its own scale.

use super::axes::Axis;

impl Axis {
    /// Where a step lies on the parameter's scale, from 0 to below [`steps`](Self::steps).
    ///
    /// That is the step itself, except in a long logarithmic range of integers. There small values
    /// lie far apart, and large ones share their places.
    pub fn place(&self, step: usize) -> usize {
        match self.logarithmic_span() {
            Some([low, high]) if step >= self.first_active => {
                let share = (libm::log(self.number(step)) - low) / (high - low);
                let place = self.first_active + (share * self.active_steps()) as usize;
                place.min(self.steps() - 1)
            }
            _ => step,
        }
    }

    /// The step that lies at a [`place`](Self::place).
    pub fn step_at(&self, place: usize) -> usize {
        match self.logarithmic_span() {
            Some([low, high]) if place >= self.first_active => {
                let share = ((place - self.first_active) as f64 + 0.5) / self.active_steps();
                let wanted = libm::exp(low + share * (high - low)).round();
                let active = &self.positions[self.first_active..];
                let below = active.partition_point(|&at| self.number(self.step(at)) < wanted);
                (self.first_active + below).min(self.steps() - 1)
            }
            _ => place,
        }
    }

    /// Where an active step lies on the parameter's scale, from 0 to 1.
    pub(super) fn share(&self, step: usize) -> f64 {
        match self.logarithmic_span() {
            Some([low, high]) => (libm::log(self.number(step)) - low) / (high - low),
            None => (step - self.first_active) as f64 / self.active_steps(),
        }
    }

    /// The active step that lies `share` of the scale from another, and at least one step unless that is at an end.
    pub(super) fn moved(&self, step: usize, share: f64) -> usize {
        let steps = match self.logarithmic_span() {
            Some([low, high]) => self.number(step) * libm::expm1(share * (high - low)),
            None => share * self.active_steps(),
        };
        let moved = step as f64 + steps.abs().round().max(1.0).copysign(share);
        moved.clamp(self.first_active as f64, (self.steps() - 1) as f64) as usize
    }

    /// The number at a step, or NaN.
    pub(super) fn number(&self, step: usize) -> f64 {
        let value = &self.declared.values()[self.position(step) as usize];
        value.as_float().unwrap_or(f64::NAN)
    }

    fn active_steps(&self) -> f64 {
        (self.steps() - self.first_active) as f64
    }

    /// The logarithms of the ends, where steps do not lie evenly. Reals do, at equal ratios.
    fn logarithmic_span(&self) -> Option<[f64; 2]> {
        let range = self.declared.range()?;
        if !(range.is_log() && range.is_whole() && self.is_long()) {
            return None;
        }
        let low = self.number(self.first_active) - 0.5;
        let high = self.number(self.steps() - 1) + 0.5;
        Some([low, high].map(libm::log)).filter(|[low, high]| low < high)
    }

    /// Whether it is a range or a permutation of which the constraints leave many values.
    pub(super) fn is_long(&self) -> bool {
        const MOST_SHORT: usize = 64;
        self.declared.is_long() && self.steps() > MOST_SHORT
    }
}
