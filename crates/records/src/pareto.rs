//! Dominance and hypervolume, for points whose coordinates are all losses.

use itertools::{Itertools, izip};

/// Whether `one` is nowhere worse than `other`.
pub fn covers(one: &[f64], other: &[f64]) -> bool {
    izip!(one, other).all(|(one, other)| one <= other)
}

/// Whether `one` is nowhere worse than `other`, and somewhere better.
pub fn dominates(one: &[f64], other: &[f64]) -> bool {
    covers(one, other) && one != other
}

/// The numbers of the points that no other dominates, ascending by their coordinates. Equal points all count.
pub fn front(points: &[impl AsRef<[f64]>]) -> Vec<usize> {
    let point = |number: usize| points[number].as_ref();
    let ascending = (0..points.len()).sorted_by(|&one, &other| {
        let order = point(one).partial_cmp(point(other));
        order.unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut kept: Vec<usize> = Vec::new();
    for number in ascending {
        // In two dimensions the latest decides.
        let rivals = if point(number).len() == 2 {
            1
        } else {
            kept.len()
        };
        let mut earlier = kept.iter().rev().take(rivals);
        if !earlier.any(|&other| dominates(point(other), point(number))) {
            kept.push(number);
        }
    }
    kept
}

/// The front, then the front of the rest, and so on.
pub fn layers(points: &[impl AsRef<[f64]>]) -> impl Iterator<Item = Vec<usize>> {
    let mut left = (0..points.len()).collect_vec();
    std::iter::from_fn(move || {
        let remaining = left
            .iter()
            .map(|&number| points[number].as_ref())
            .collect_vec();
        let places = front(&remaining);
        let layer = places.iter().map(|&place| left[place]).collect_vec();
        for place in places.into_iter().sorted().rev() {
            left.remove(place);
        }
        (!layer.is_empty()).then_some(layer)
    })
}

/// The region that some points dominate, up to a reference point.
#[derive(Clone, Debug)]
pub struct Hypervolume {
    reference: Vec<f64>,
    /// Those that add to it, ascending.
    points: Vec<Vec<f64>>,
    volume: f64,
}

impl Hypervolume {
    /// An empty region.
    pub fn new(reference: Vec<f64>) -> Self {
        Self {
            reference,
            points: Vec::new(),
            volume: 0.0,
        }
    }

    /// Its size.
    pub fn volume(&self) -> f64 {
        self.volume
    }

    /// What a point would add.
    pub fn gain(&self, point: &[f64]) -> f64 {
        let is_inside = izip!(point, &self.reference).all(|(own, limit)| own < limit);
        if !is_inside {
            return 0.0;
        }
        if let ([x, y], [right, top]) = (point, &self.reference[..]) {
            return self.gain_in_plane((*x, *y), (*right, *top));
        }
        if self.points.iter().any(|known| covers(known, point)) {
            return 0.0;
        }
        // What it shares with each other point is a box too (While, Bradstreet and Barone, 2012).
        let shared = |known: &Vec<f64>| izip!(known, point).map(|(a, b)| a.max(*b)).collect_vec();
        let shared = self.points.iter().map(shared).collect_vec();
        let mut overlap = Self::new(self.reference.clone());
        for number in front(&shared) {
            overlap.add(&shared[number]);
        }
        let own: f64 = izip!(point, &self.reference)
            .map(|(own, limit)| limit - own)
            .product();
        (own - overlap.volume).max(0.0)
    }

    /// Sums the strips between the steps of the staircase.
    fn gain_in_plane(&self, (x, y): (f64, f64), (right, top): (f64, f64)) -> f64 {
        let (before, after) = self
            .points
            .split_at(self.points.partition_point(|known| known[0] <= x));
        let (mut left, mut ceiling) = (x, before.last().map_or(top, |known| known[1]));
        if ceiling <= y {
            return 0.0;
        }
        let mut area = 0.0;
        for known in after {
            area += (known[0] - left) * (ceiling - y);
            (left, ceiling) = (known[0], known[1]);
            if ceiling <= y {
                return area;
            }
        }
        area + (right - left) * (ceiling - y)
    }

    /// Adds a point, and tells whether the region has grown.
    pub fn add(&mut self, point: &[f64]) -> bool {
        let gain = self.gain(point);
        if gain > 0.0 {
            self.volume += gain;
            self.points.retain(|known| !covers(point, known));
            let place = self.points.partition_point(|known| known[..] < *point);
            self.points.insert(place, point.to_vec());
        }
        gain > 0.0
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    const SIDE: u32 = 5;

    #[test]
    fn fronts_and_volumes_are_those_of_brute_force() {
        let mut generator = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for dimensions in (1..=4).cycle().take(200) {
            let count = generator.random_range(0..25);
            let mut coordinate = || f64::from(generator.random_range(0..=SIDE + 1));
            let points = (0..count).map(|_| (0..dimensions).map(|_| coordinate()).collect_vec());
            let points = points.collect_vec();

            let is_free = |own: &Vec<f64>| !points.iter().any(|other| dominates(other, own));
            let found = front(&points).into_iter().sorted().collect_vec();
            assert_eq!(found, points.iter().positions(is_free).collect_vec());
            assert_eq!(layers(&points).flatten().unique().count(), count);

            let mut region = Hypervolume::new(vec![SIDE.into(); dimensions]);
            for point in &points {
                region.add(point);
            }
            let cells = vec![(0..SIDE).map(f64::from); dimensions]
                .into_iter()
                .multi_cartesian_product();
            let covered = cells.filter(|cell| points.iter().any(|point| covers(point, cell)));
            assert_eq!(region.volume(), covered.count() as f64);
        }
    }
}
