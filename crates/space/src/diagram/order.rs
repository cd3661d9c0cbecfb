//! Chooses the order in which parameters get their values, which decides how large a diagram grows.

use itertools::Itertools;

/// Splits the parameters into groups that no constraint connects.
pub(super) fn groups(parameters: usize, scopes: &[&[usize]]) -> Vec<Vec<usize>> {
    let mut leader = (0..parameters).collect_vec();
    for scope in scopes {
        let joined = scope
            .iter()
            .map(|&parameter| leader[parameter])
            .sorted()
            .dedup()
            .collect_vec();
        if joined.len() > 1 {
            for leader in &mut leader {
                if joined.contains(leader) {
                    *leader = joined[0];
                }
            }
        }
    }
    let sorted = (0..parameters)
        .sorted_by_key(|&parameter| leader[parameter])
        .collect_vec();
    sorted
        .chunk_by(|&a, &b| leader[a] == leader[b])
        .map(<[usize]>::to_vec)
        .collect()
}

/// Orders a group by deciding, again and again, the constraint with the fewest combinations left
/// open.
///
/// A decided constraint prunes, and lets states forget the values that it read.
pub(super) fn within_group(
    group: &[usize],
    scopes: &[&[usize]],
    domains: &[Vec<u32>],
) -> Vec<usize> {
    let mut order = Vec::new();
    let mut placed = vec![false; domains.len()];
    // A constraint on one parameter has already shrunk its domain, and says nothing about order.
    let mut open = scopes
        .iter()
        .copied()
        .filter(|scope| scope.len() > 1)
        .unique()
        .collect_vec();
    loop {
        open.retain(|scope| scope.iter().any(|&parameter| !placed[parameter]));
        let unplaced = |scope: &[usize]| {
            scope
                .iter()
                .copied()
                .filter(|&parameter| !placed[parameter])
                .collect_vec()
        };
        let effort = |scope: &[usize]| {
            let left = unplaced(scope);
            let sizes = left
                .iter()
                .map(|&parameter| domains[parameter].len() as u128);
            let combinations = sizes.fold(1, u128::saturating_mul);
            let already_placed = scope.len() - left.len();
            (combinations, std::cmp::Reverse(already_placed))
        };
        let Some(easiest) = open.iter().min_by_key(|scope| effort(scope)) else {
            break;
        };
        for parameter in unplaced(easiest)
            .into_iter()
            .sorted_by_key(|&parameter| domains[parameter].len())
        {
            placed[parameter] = true;
            order.push(parameter);
        }
    }
    order.extend(group.iter().filter(|&&parameter| !placed[parameter]));
    order
}
