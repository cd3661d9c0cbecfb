//! The region that a front dominates, and what a point would add to it.

use itertools::{Itertools, izip};
use rand_distr::{Distribution, StandardNormal};
use tunelab_search::Generator;

use crate::blocks::pareto::Hypervolume;

const RAYS: usize = 128;

/// Beyond two goals, an exact gain takes a time that grows steeply with the front.
pub(super) enum Region {
    Exact(Hypervolume),
    Sampled(Box<Rays>),
}

/// The volume is in proportion to the mean, over random directions from the reference point, of how far the region
/// reaches, to the power of the dimensions.
pub(super) struct Rays {
    reference: f64,
    /// For each goal, the inverse of each direction's component.
    inverses: Vec<[f32; RAYS]>,
    reaches: [f32; RAYS],
}

impl Region {
    /// `reference` is the reference point's coordinate in every goal.
    pub(super) fn new(goals: usize, reference: f64, generator: &mut Generator) -> Self {
        if goals <= 2 {
            return Self::Exact(Hypervolume::new(vec![reference; goals]));
        }
        let mut inverses = vec![[0.0; RAYS]; goals];
        for ray in 0..RAYS {
            let direction: Vec<f32> = StandardNormal
                .sample_iter(&mut *generator)
                .take(goals)
                .collect_vec();
            let length = direction.iter().map(|part| part * part).sum::<f32>().sqrt();
            for (own, part) in izip!(&mut inverses, direction) {
                own[ray] = length / part.abs().max(f32::EPSILON);
            }
        }
        Self::Sampled(Box::new(Rays {
            reference,
            inverses,
            reaches: [0.0; RAYS],
        }))
    }

    pub(super) fn add(&mut self, point: &[f64]) {
        match self {
            Self::Exact(region) => drop(region.add(point)),
            Self::Sampled(rays) => {
                let own = rays.reaches_of(point);
                izip!(&mut rays.reaches, own).for_each(|(reach, own)| *reach = reach.max(own));
            }
        }
    }

    /// Up to a factor that all points share.
    pub(super) fn gain(&self, point: &[f64]) -> f64 {
        match self {
            Self::Exact(region) => region.gain(point),
            Self::Sampled(rays) => {
                let power = |reach: f32| point.iter().map(|_| f64::from(reach)).product::<f64>();
                let beyond =
                    izip!(rays.reaches_of(point), rays.reaches).filter(|(own, known)| own > known);
                beyond.map(|(own, known)| power(own) - power(known)).sum()
            }
        }
    }
}

impl Rays {
    fn reaches_of(&self, point: &[f64]) -> [f32; RAYS] {
        let mut reaches = [f32::INFINITY; RAYS];
        for (coordinate, inverses) in izip!(point, &self.inverses) {
            let room = (self.reference - coordinate) as f32;
            for (reach, inverse) in izip!(&mut reaches, inverses) {
                *reach = reach.min(room * inverse);
            }
        }
        reaches
    }
}
