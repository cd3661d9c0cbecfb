//! Lets a slow timer that the user trusts, the referee, choose among the variants that could win.

use itertools::Itertools;

use crate::contest::Entrant;

/// The search cannot tell so many variants within this factor of its best apart.
const MOST_CLOSE: usize = 4;
const CLOSE: f64 = 1.1;
/// Any other variant must promise this share of the best score.
const WORTH_TIMING: f64 = 0.98;

/// The number of the entrant that the referee should time next. `times` are the search's, in ascending order.
///
/// A handful are all timed. Of more, the best few come first, and then the median one, which shows how far the two
/// timers disagree. Then comes each that would win at the lowest ratio of score to time that has been seen. Once a
/// variant leads that the search had ruled out, all are timed.
pub(super) fn next_to_time(times: &[f64], entrants: &[Entrant]) -> Option<usize> {
    let scored = |entrant: &Entrant| Some((entrant.number, *entrant.rounds.first()?));
    let scores = entrants.iter().filter_map(scored).collect_vec();
    let untimed = entrants.iter().filter(|entrant| entrant.rounds.is_empty());
    let waiting = untimed.map(|entrant| entrant.number).sorted().collect_vec();
    let next = *waiting.first()?;
    let Some((fastest, slowest)) = scores
        .iter()
        .map(|(number, _)| *number)
        .minmax()
        .into_option()
    else {
        return Some(next);
    };
    let is_close = scores.len() < MOST_CLOSE && times[next] <= CLOSE * times[fastest];
    if is_close || times.len() <= MOST_CLOSE + 1 {
        return Some(next);
    }
    let median = times.len() / 2;
    if slowest < median
        && let Some(&probe) = waiting.iter().find(|number| **number >= median)
    {
        return Some(probe);
    }
    let &(leader, best) = scores
        .iter()
        .min_by(|one, other| one.1.total_cmp(&other.1))?;
    let is_search_wrong = times[leader] > CLOSE * times[fastest];
    let ratios = scores.iter().map(|(number, score)| score / times[*number]);
    let ratio = ratios.fold(f64::INFINITY, f64::min);
    (is_search_wrong || ratio * times[next] < WORTH_TIMING * best).then_some(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers that are timed, in order.
    fn timed(times: &[f64], score: impl Fn(f64) -> f64) -> Vec<usize> {
        let mut entrants = (0..times.len())
            .map(|number| Entrant::new(number, Default::default()))
            .collect_vec();
        let mut order = Vec::new();
        while let Some(next) = next_to_time(times, &entrants) {
            entrants[next].rounds.push(score(times[next]));
            order.push(next);
        }
        order
    }

    #[test]
    fn a_referee_that_agrees_times_the_close_ones_and_the_median() {
        let times = (0..40)
            .map(|number| 1.0 + 0.06 * f64::from(number))
            .collect_vec();
        assert_eq!(timed(&times, |time| 3.0 * time), [0, 1, 20]);
        assert_eq!(timed(&[1.0; 40], |time| time), [0, 1, 2, 3, 20]);
    }

    #[test]
    fn a_referee_that_disagrees_finds_its_own_winner() {
        let times = (1..=20).map(f64::from).collect_vec();
        assert!(timed(&times, |time| 1.0 / time).contains(&19));
        assert!(timed(&times, |time| 1.0 + (time - 6.0).abs() / 4.0).contains(&5));
    }
}
