//! The configurations that could be proposed, with the model's prediction for each kept up to date.

use itertools::izip;
use rustc_hash::FxHashMap;
use tunelab_space::Configuration;

use super::kernel::{Point, correlation, gap};
use super::posterior::{Posterior, Row};
use crate::blocks::prediction::Prediction;

/// Candidates are worked on so many at a time. That keeps the vector units busy, and is few enough
/// to work a block out anew whenever a candidate joins it.
const LANES: usize = 32;

/// Aligned, so that no load straddles two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes([f32; LANES]);

/// A candidate as the model predicts it.
pub(super) struct Forecast<'a> {
    pub(super) configuration: &'a Configuration,
    pub(super) prediction: Prediction,
}

/// What predictions are made from.
pub(super) struct Evidence {
    /// The whitened scores of the posterior's rows, less their trends.
    pub(super) scores: Vec<f32>,
    /// Each trend's expected slope.
    pub(super) slopes: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Pool {
    blocks: Vec<Block>,
    /// Of every configuration ever added.
    places: FxHashMap<Configuration, Place>,
}

struct Place {
    block: usize,
    lane: usize,
}

/// The predictions for a block.
struct Moments {
    means: Lanes,
    deviations: Lanes,
}

struct Block {
    /// `None` where a candidate has been withdrawn.
    configurations: Vec<Option<Configuration>>,
    features: Vec<Lanes>,
    trends: Vec<Lanes>,
    /// For each of the posterior's rows, the whitened covariance with its point.
    whitened: Vec<Lanes>,
    /// The sum of their squares.
    explained: Lanes,
}

impl Pool {
    pub(super) fn contains(&self, configuration: &Configuration) -> bool {
        self.places.contains_key(configuration)
    }

    /// Forgets every candidate.
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.places.clear();
    }

    /// The candidates that have not been withdrawn.
    pub(super) fn candidates(&self) -> impl Iterator<Item = &Configuration> {
        let lanes = self.blocks.iter().flat_map(|block| &block.configurations);
        lanes.flatten()
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Adds a candidate, and gives the number of its block.
    pub(super) fn add(&mut self, configuration: Configuration, point: &Point) -> usize {
        let is_full = |block: &Block| block.configurations.len() == LANES;
        if self.blocks.last().is_none_or(is_full) {
            self.blocks.push(Block::for_points_like(point));
        }
        let number = self.blocks.len() - 1;
        let block = &mut self.blocks[number];
        let lane = block.configurations.len();
        block.place(lane, point);
        block.configurations.push(Some(configuration.clone()));
        self.places.insert(
            configuration,
            Place {
                block: number,
                lane,
            },
        );
        number
    }

    pub(super) fn withdraw(&mut self, configuration: &Configuration) {
        if let Some(&Place { block, lane }) = self.places.get(configuration) {
            self.blocks[block].configurations[lane] = None;
        }
    }

    /// The means of a block's candidates, as it was last predicted, that other scores give before any trend.
    pub(super) fn explained_by(&self, block: usize, scores: &[f32]) -> impl Iterator<Item = f64> {
        let block = &self.blocks[block];
        let lanes = izip!(&block.configurations, block.combined(scores).0);
        lanes.filter_map(|(configuration, mean)| configuration.as_ref().map(|_| mean.into()))
    }

    /// Predicts the candidates of one block.
    pub(super) fn predict(
        &mut self,
        block: usize,
        posterior: &Posterior,
        evidence: &Evidence,
    ) -> impl Iterator<Item = Forecast<'_>> {
        let block = &mut self.blocks[block];
        let predictions = block.predictions(posterior, evidence);
        izip!(&block.configurations, predictions).filter_map(|(configuration, prediction)| {
            Some(Forecast {
                configuration: configuration.as_ref()?,
                prediction,
            })
        })
    }
}

/// Predicts points that are not kept.
pub(super) fn predict_once(
    points: &[Point],
    posterior: &Posterior,
    evidence: &Evidence,
) -> Vec<Prediction> {
    let of_block = |points: &[Point]| {
        let mut block = Block::for_points_like(&points[0]);
        izip!(0.., points).for_each(|(lane, point)| block.place(lane, point));
        block.predictions(posterior, evidence).take(points.len())
    };
    points.chunks(LANES).flat_map(of_block).collect()
}

/// Brings a block up to date with the widest vectors that the processor has. A closure would not be
/// inlined, and so would be compiled without them.
struct Update<'a> {
    block: &'a mut Block,
    posterior: &'a Posterior,
    evidence: &'a Evidence,
}

impl pulp::WithSimd for Update<'_> {
    type Output = Moments;

    // No operation is fused or reordered, so every instruction set gives the same bits.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Self::Output {
        let Self {
            block,
            posterior,
            evidence,
        } = self;
        let unseen = &posterior.rows[block.whitened.len()..];
        block.whitened.reserve(unseen.len());
        for row in unseen {
            block.push_row(posterior, row);
        }
        block.moments(posterior, evidence)
    }
}

impl Block {
    fn for_points_like(point: &Point) -> Self {
        Self {
            configurations: Vec::with_capacity(LANES),
            features: vec![Lanes::default(); point.features.len()],
            trends: vec![Lanes::default(); point.trends.len()],
            whitened: Vec::new(),
            explained: Lanes::default(),
        }
    }

    fn place(&mut self, lane: usize, point: &Point) {
        for (lanes, &value) in izip!(&mut self.features, &point.features) {
            lanes.0[lane] = value;
        }
        for (lanes, &value) in izip!(&mut self.trends, &point.trends) {
            lanes.0[lane] = value;
        }
        self.whitened.clear();
        self.explained = Lanes::default();
    }

    /// One for each lane.
    fn predictions(
        &mut self,
        posterior: &Posterior,
        evidence: &Evidence,
    ) -> impl Iterator<Item = Prediction> + use<> {
        let Moments { means, deviations } = pulp::Arch::new().dispatch(Update {
            block: self,
            posterior,
            evidence,
        });
        izip!(means.0, deviations.0)
            .map(|(mean, deviation)| Prediction::new(mean.into(), deviation.into()))
    }

    #[inline(always)]
    fn push_row(&mut self, posterior: &Posterior, row: &Row) {
        let kernel = &posterior.kernel;
        let mut sums = Lanes::default();
        for (lanes, &weight, &own) in
            izip!(&self.features, &kernel.feature_weights, &row.point.features)
        {
            update(&mut sums, lanes, |sum, value| {
                sum + weight as f32 * gap(value, own)
            });
        }
        for sum in &mut sums.0 {
            *sum = kernel.amplitude as f32 * correlation(sum.sqrt()).value;
        }
        for (lanes, &weight, &own) in izip!(&self.trends, &kernel.trend_weights, &row.point.trends)
        {
            update(&mut sums, lanes, |sum, value| {
                sum + weight as f32 * own * value
            });
        }
        for (lanes, &entry) in izip!(&self.whitened, &row.single_entries) {
            update(&mut sums, lanes, |sum, value| sum - entry * value);
        }
        let factor = (1.0 / row.diagonal) as f32;
        for sum in &mut sums.0 {
            *sum *= factor;
        }
        update(&mut self.explained, &sums, |sum, value| sum + value * value);
        self.whitened.push(sums);
    }

    #[inline(always)]
    fn combined(&self, factors: &[f32]) -> Lanes {
        let mut sums = Lanes::default();
        for (lanes, &factor) in izip!(&self.whitened, factors) {
            update(&mut sums, lanes, |sum, value| sum + factor * value);
        }
        sums
    }

    #[inline(always)]
    fn moments(&self, posterior: &Posterior, evidence: &Evidence) -> Moments {
        let mut means = self.combined(&evidence.scores);
        let mut variances = Lanes([posterior.kernel.amplitude as f32; LANES]);
        for (lanes, &slope, &weight) in izip!(
            &self.trends,
            &evidence.slopes,
            &posterior.kernel.trend_weights
        ) {
            update(&mut means, lanes, |sum, value| sum + slope as f32 * value);
            update(&mut variances, lanes, |sum, value| {
                sum + weight as f32 * value * value
            });
        }
        let mut deviations = variances;
        update(&mut deviations, &self.explained, |variance, explained| {
            (variance - explained).max(1e-6).sqrt()
        });
        Moments { means, deviations }
    }
}

#[inline(always)]
fn update(sums: &mut Lanes, values: &Lanes, step: impl Fn(f32, f32) -> f32) {
    for lane in 0..LANES {
        sums.0[lane] = step(sums.0[lane], values.0[lane]);
    }
}
