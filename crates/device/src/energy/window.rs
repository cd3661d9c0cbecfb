//! Holds the counter's steps against the work that was done between them. Times are in seconds.

use tunelab_records::median;

use super::Energy;

/// Steps come a little early or late, and a window should not need one more for that.
const LEEWAY: f64 = 0.9;

/// The counter has moved to a new value, at some moment between two readings.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) earliest: f64,
    pub(super) latest: f64,
    pub(super) millijoules: u64,
    pub(super) clock: Option<f64>,
    pub(super) temperature: Option<f64>,
}

impl Step {
    fn at(&self) -> f64 {
        (self.earliest + self.latest) / 2.0
    }

    fn doubt(&self) -> f64 {
        (self.latest - self.earliest) / 2.0
    }
}

/// So many rounds had finished at a moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub(super) at: f64,
    pub(super) rounds: f64,
}

pub(super) fn spans(steps: &[Step], seconds: f64) -> bool {
    matches!(steps, [first, .., last] if last.at() - first.at() >= LEEWAY * seconds)
}

/// What one watch of the counter has shown.
pub(super) struct Window {
    pub(super) energy: Energy,
    /// The share of its time in which the work was held up, by the host or by other work on the device.
    pub(super) stalled: f64,
    /// The share of its energy by which a single step is out of line with the others.
    pub(super) uneven: f64,
}

/// Between the first and the last step that came while the work went on.
pub(super) fn window(steps: &[Step], marks: &[Mark]) -> Option<Window> {
    let end = marks.last()?.at;
    let under_load = &steps[..steps.partition_point(|step| step.latest <= end)];
    let [first, .., last] = under_load else {
        return None;
    };
    let used = last.millijoules.checked_sub(first.millijoules)? as f64;
    let seconds = last.at() - first.at();
    let rounds = rounds_at(last.at(), marks) - rounds_at(first.at(), marks);
    let millijoules = used / rounds;
    let pace = |pair: &[Mark]| (pair[1].at - pair[0].at) / (pair[1].rounds - pair[0].rounds);
    let stalled = (1.0 - rounds * median(marks.windows(2).map(pace))? / seconds).max(0.0);
    let uneven = largest_jump(under_load)? / used;
    let unsure = (first.doubt() + last.doubt()) / seconds;
    let mean = |read: fn(&Step) -> Option<f64>| {
        let sum: Option<f64> = under_load.iter().map(read).sum();
        sum.map(|sum| sum / under_load.len() as f64)
    };
    let energy = Energy {
        millijoules,
        error: millijoules * (unsure + stalled + uneven),
        watts: used / seconds / 1e3,
        clock: mean(|step| step.clock),
        temperature: mean(|step| step.temperature),
    };
    Some(Window {
        energy,
        stalled,
        uneven,
    })
}

/// The most millijoules by which a step departs from the usual power, beyond what its timing can explain.
fn largest_jump(steps: &[Step]) -> Option<f64> {
    let rise = |pair: &[Step]| pair[1].millijoules as f64 - pair[0].millijoules as f64;
    let seconds = |pair: &[Step]| pair[1].at() - pair[0].at();
    let usual = median(steps.windows(2).map(|pair| rise(pair) / seconds(pair)))?;
    let jump = |pair: &[Step]| {
        let explained = usual * (pair[0].doubt() + pair[1].doubt());
        (rise(pair) - usual * seconds(pair)).abs() - explained
    };
    Some(steps.windows(2).map(jump).fold(0.0, f64::max))
}

/// Rounds are taken to finish at an even pace between two marks.
fn rounds_at(moment: f64, marks: &[Mark]) -> f64 {
    let next = marks.partition_point(|mark| mark.at < moment);
    let next = next.clamp(1, marks.len() - 1);
    let (before, after) = (marks[next - 1], marks[next]);
    let share = (moment - before.at) / (after.at - before.at);
    before.rounds + share * (after.rounds - before.rounds)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_stall_is_noticed_and_counts_as_error() {
        let mark = |number: u32| Mark {
            at: 0.01 * f64::from(number) + if number > 30 { 0.1 } else { 0.0 },
            rounds: number.into(),
        };
        let marks: Vec<Mark> = (0..70).map(mark).collect();
        let step = |at: f64| Step {
            earliest: at,
            latest: at,
            millijoules: (1e5 * at) as u64,
            clock: None,
            temperature: None,
        };
        let Window {
            energy, stalled, ..
        } = window(&[0.2, 0.7].map(step), &marks).unwrap();
        assert!((stalled - 0.2).abs() < 1e-6);
        assert!((energy.millijoules - energy.error - 1000.0).abs() < 1.0);
    }

    #[test]
    fn a_jump_in_any_step_is_noticed_and_counts_as_error() {
        let marks = [0.0, 1.0].map(|at| Mark { at, rounds: at });
        for (odd, jump) in (1..6).flat_map(|odd| [(odd, 3500), (odd, -3500)]) {
            let step = |number: i32| Step {
                earliest: 0.1 * f64::from(number + 1) - 0.003,
                latest: 0.1 * f64::from(number + 1) + 0.003,
                millijoules: (10_000 * number + if number >= odd { jump } else { 0 }) as u64,
                clock: None,
                temperature: None,
            };
            let steps: Vec<Step> = (0..6).map(step).collect();
            let Window { energy, uneven, .. } = window(&steps, &marks).unwrap();
            assert!(uneven > 0.05);
            assert!((energy.millijoules - 1e5).abs() <= energy.error * 1.02);
        }
    }

    #[test]
    fn the_true_energy_lies_within_the_stated_error() {
        let generator = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let watts: f64 = generator.random_range(50.0..700.0);
            let burst: f64 = generator.random_range(0.003..0.9);
            let rounds: f64 = generator.random_range(1..500).into();
            let phase: f64 = generator.random_range(0.1..0.2);
            let marks: Vec<Mark> = (0..=(0.8 / burst).ceil() as u32)
                .map(f64::from)
                .map(|number| Mark {
                    at: number * burst,
                    rounds: number * rounds,
                })
                .collect();
            let end = marks[marks.len() - 1].at;
            // The last steps come after the work, when the device draws nothing.
            let step = |number: u32| {
                let moment = phase + 0.1 * f64::from(number);
                Step {
                    earliest: moment - generator.random_range(0.0..0.004),
                    latest: moment + generator.random_range(0.0..0.004),
                    millijoules: 1_000_000 + (1e3 * watts * moment.min(end)) as u64,
                    clock: Some(1980.0),
                    temperature: None,
                }
            };
            let steps: Vec<Step> = (0..25).map(step).collect();

            let Window {
                energy: found,
                stalled,
                uneven,
            } = window(&steps, &marks).unwrap();
            assert!(uneven < 0.002);
            assert!(stalled < 1e-9);
            let truth = 1e3 * watts * burst / rounds;
            assert!((found.millijoules - truth).abs() <= found.error * 1.02);
            assert!(found.error < 0.02 * truth);
            assert!((found.watts / watts - 1.0).abs() < 0.02);
            assert_eq!((found.clock, found.temperature), (Some(1980.0), None));
        }
    }
}
