//! A problem with many sizes: a problem for each, and one whose evaluations go through them all.

mod listed;
mod recorded;

use itertools::Itertools;
pub(crate) use listed::weighted;
use tunelab_records::{Demand, Measurement, Objective, Size, Status};
use tunelab_space::{Value, describe};

use crate::error::Error;
use crate::evaluator::Request;
use crate::problem::Problem;

/// After so many timeouts, a variant is not tried at the larger sizes.
const MOST_TIMEOUTS: usize = 2;

impl Problem {
    /// Joins live problems that are one kernel at different sizes. Each evaluation then measures a configuration at all of them.
    ///
    /// The sizes must have weights. The space is the union of the problems', and the other settings are the first one's.
    pub fn of_sizes(parts: impl IntoIterator<Item = (Size, Self)>) -> Result<Self, Error> {
        let (sizes, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        listed::check(&sizes)?;
        let others = parts[1..]
            .iter()
            .map(|part| part.space.clone())
            .collect_vec();
        let space = parts[0]
            .space
            .union(&others)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let mut whole = Self {
            space,
            ..parts[0].clone()
        };
        let described = tunelab_tuner::problem_plan(&whole.plan.name, &whole.space);
        let plan = &mut whole.plan;
        (plan.parameters, plan.rules, plan.count) =
            (described.parameters, described.rules, described.count);
        Ok(whole.with_parts(sizes, parts))
    }

    fn with_parts(mut self, sizes: Vec<Size>, mut parts: Vec<Self>) -> Self {
        let extent = |value: &Value| u64::try_from(value.as_whole()?).ok();
        let is_extent = |name: &str| {
            sizes
                .iter()
                .all(|size| size.values.get(name).and_then(extent).is_some())
        };
        for (part, size) in parts
            .iter_mut()
            .zip(&sizes)
            .filter(|(part, _)| part.kernel.is_none())
        {
            let own = &mut part.plan.provenance;
            if own.size.is_empty() || part.plan.replayed {
                own.size = size
                    .values
                    .iter()
                    .filter(|(name, _)| is_extent(name))
                    .filter_map(|(_, value)| extent(value))
                    .collect();
            }
            own.constants.extend(size.values.clone());
        }
        let plan = &mut self.plan;
        let is_common = |name: &String, value: &mut Value| {
            parts
                .iter()
                .all(|part| part.plan.provenance.constants.get(name) == Some(value))
        };
        plan.provenance.constants.retain(is_common);
        plan.provenance.size.clear();
        plan.warnings = parts
            .iter()
            .flat_map(|part| part.plan.warnings.clone())
            .unique()
            .collect();
        plan.sizes = sizes;
        self.baseline = None;
        self.sizes = parts;
        self
    }

    /// Sets the share that the portfolio of a problem with many sizes may lose against any winner.
    pub fn with_loss(mut self, loss: f64) -> Result<Self, Error> {
        if !self.plan.has_many_sizes() {
            return Err(Error::Invalid(
                "`loss` is for a problem with `sizes`".to_owned(),
            ));
        }
        if !(0.0..1.0).contains(&loss) {
            return Err(Error::Invalid(format!(
                "`loss` must be a share from 0 to below 1, such as 0.05, not {loss}"
            )));
        }
        self.plan.portfolio_loss = Some(loss);
        Ok(self)
    }

    /// Gives its parts the settings that it has got since, and refuses those that are not for many sizes.
    pub(crate) fn settle_sizes(&mut self) -> Result<(), Error> {
        let plan = &mut self.plan;
        if !plan.has_many_sizes() {
            return Ok(());
        }
        let unfit = [
            (
                matches!(plan.objective, Objective::Compound(_)),
                "several objectives or `require`",
            ),
            (plan.has_noise(), "`noise` or `noisy`"),
            (plan.budget.target.is_some(), "a `target`"),
            (plan.budget.launches.is_some(), "a budget of `launches`"),
        ];
        if let Some((_, setting)) = unfit.iter().find(|(is_given, _)| *is_given) {
            return Err(Error::Invalid(format!(
                "`{}` has `sizes`, which do not go with {setting}",
                plan.name
            )));
        }
        let extents = |size: &Size| size.values.values().join("x");
        let are_told_apart = plan.sizes.iter().map(extents).all_unique();
        let count = self.sizes.len();
        for (part, size) in self.sizes.iter_mut().zip(&plan.sizes) {
            let label = if are_told_apart {
                extents(size)
            } else {
                describe(&size.values)
            };
            part.peers = count;
            part.warnings = self.warnings.clone();
            let own = &mut part.plan;
            own.name = format!("{}@{label}", plan.name);
            (own.budget, own.in_flight) = (plan.budget, plan.in_flight);
            own.parameters.clone_from(&plan.parameters);
            own.provenance.synthetic = plan.provenance.synthetic;
            own.provenance.partial = plan.provenance.partial;
            own.provenance.credit.clone_from(&plan.provenance.credit);
            // The whole keeps these.
            own.inputs.clear();
            own.warnings.clear();
            own.provenance.source.clear();
        }
        plan.parts = self.sizes.iter().map(|part| part.plan.clone()).collect();
        Ok(())
    }

    /// The problem at each of its many sizes, or else itself.
    pub fn single_sizes(&self) -> &[Self] {
        match self.plan.has_many_sizes() {
            true => &self.sizes,
            false => std::slice::from_ref(self),
        }
    }

    /// Measures at each size, the smallest first. A compile alone is for the first size that the variant fits.
    pub(crate) fn evaluate_at_all(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let volume = |size: &usize| {
            self.plan.sizes[*size]
                .values
                .values()
                .filter_map(Value::as_float)
                .product::<f64>()
        };
        let order =
            (0..self.sizes.len()).sorted_by(|one, other| volume(one).total_cmp(&volume(other)));
        let untried = Measurement::failed(
            Status::Timeout,
            "it was not tried, since it took too long at smaller sizes",
        );
        let mut at_sizes = vec![untried; self.sizes.len()];
        let (mut request, mut timeouts) = (*request, 0);
        for size in order {
            if request.is_cancelled() {
                return Err(tunelab_device::DeviceError::Stopped.into());
            }
            let demand = Demand {
                size: Some(size),
                ..request.demand
            };
            let measured = self.evaluate(&Request { demand, ..request })?;
            if demand.compile_only && measured.status != Status::Limit {
                return Ok(measured);
            }
            request.is_known |= measured.cost.total() > 0.0;
            timeouts += usize::from(measured.status == Status::Timeout);
            at_sizes[size] = measured;
            if timeouts == MOST_TIMEOUTS {
                break;
            }
        }
        match request.demand.compile_only {
            true => Ok(at_sizes.swap_remove(0)),
            false => Ok(Measurement::of_sizes(
                at_sizes,
                &self.plan.sizes,
                &self.plan.objective,
            )),
        }
    }
}
