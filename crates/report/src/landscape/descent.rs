//! Where a steepest descent ends from each configuration. Neighbours differ in one parameter.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::terrain::Terrain;

/// For each row, the one that its descent ends in. Of equally good neighbours, it takes the first.
pub(super) fn descents(terrain: &Terrain) -> Vec<usize> {
    let quality = |row: usize| terrain.qualities[row].unwrap_or(-1.0);
    let count = terrain.qualities.len();
    let best_first = (0..count)
        .sorted_by(|&a, &b| quality(b).total_cmp(&quality(a)))
        .collect_vec();
    let mut ranks = vec![0; count];
    for (rank, &row) in best_first.iter().enumerate() {
        ranks[row] = rank;
    }
    let best_near = best_rank_nearby(terrain, &ranks);
    let mut ends = (0..count).collect_vec();
    for &row in &best_first {
        let next = best_first[best_near[row]];
        if quality(next) > quality(row) {
            ends[row] = ends[next];
        }
    }
    ends
}

/// The lowest rank among each row and its neighbours.
///
/// Rows are neighbours along a parameter if they agree in all before it and in all after it. Numbering those two
/// parts finds them in time that is linear in the table, however many values a parameter has.
fn best_rank_nearby(terrain: &Terrain, ranks: &[usize]) -> Vec<usize> {
    let factors = terrain.varied();
    let mut endings = vec![vec![0; ranks.len()]];
    for factor in factors.iter().skip(1).rev() {
        endings.push(number_pairs(&factor.codes, &endings[endings.len() - 1]));
    }
    let mut beginnings = vec![0; ranks.len()];
    let mut nearby = ranks.to_vec();
    for (factor, ending) in factors.iter().zip(endings.iter().rev()) {
        let lines = number_pairs(&beginnings, ending);
        let mut lowest = vec![usize::MAX; ranks.len()];
        for (&line, &rank) in lines.iter().zip(ranks) {
            lowest[line as usize] = lowest[line as usize].min(rank);
        }
        for (best, &line) in nearby.iter_mut().zip(&lines) {
            *best = lowest[line as usize].min(*best);
        }
        beginnings = number_pairs(&beginnings, &factor.codes);
    }
    nearby
}

/// Gives equal pairs equal numbers, from 0.
pub(super) fn number_pairs(first: &[u32], second: &[u32]) -> Vec<u32> {
    let mut known = FxHashMap::default();
    let mut numbers = Vec::with_capacity(first.len());
    for (&one, &other) in first.iter().zip(second) {
        let next = known.len() as u32;
        numbers.push(*known.entry((one, other)).or_insert(next));
    }
    numbers
}
