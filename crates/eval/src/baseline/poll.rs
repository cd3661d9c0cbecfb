//! Finds out whether most variants agree with each other and not with the baseline.
//!
//! A search cannot tell, since it favours what is fast, and so what skips work. The voters are drawn from the whole
//! space instead, and are only checked. They are no evaluations, and spend no budget.

use itertools::Itertools;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use tunelab_device::DeviceError;
use tunelab_records::{Measurement, Status};
use tunelab_space::{Assignment, Space};
use tunelab_strategies::Generator;

use crate::error::Error;
use crate::evaluator::Request;
use crate::warnings::Warnings;

/// What comparing needs of a problem.
pub(crate) struct Variants<'a> {
    pub(crate) space: &'a Space,
    pub(crate) warnings: &'a Warnings,
    pub(crate) measure: &'a (dyn Fn(&Request<'_>) -> Result<Measurement, Error> + Sync),
    /// Starts a thread for each evaluation that may be in flight.
    pub(crate) threads: &'a (dyn Fn() -> Result<rayon::ThreadPool, Error> + Sync),
}

/// So many vote at a time, until the outcome is clear or there have been the most.
const WAVE: usize = 16;
const MOST_VOTERS: usize = 64;
/// In standard deviations of a tie: the lead that ends a poll early, and the one that unseats the baseline.
const CLEAR: f64 = 3.0;
const ENOUGH: f64 = 2.0;

/// How a poll has ended.
pub(super) enum Verdict {
    /// Most variants agree with the baseline, or only leave out some of its work.
    Upheld,
    /// No majority agrees on anything.
    Undecided,
    /// This variant is to be the baseline in its place. The measurement is the old one's against it.
    Outvoted(Assignment, Box<Measurement>),
}

pub(super) fn hold(
    variants: &Variants<'_>,
    baseline: &Assignment,
    cause: &Request<'_>,
) -> Result<Verdict, Error> {
    let poll = Poll {
        variants,
        cause,
        threads: (variants.threads)()?,
    };
    let mut tally = Tally {
        // The baseline has a vote of its own.
        votes: 1,
        asked: 1,
        size: variants.space.size(),
    };
    let mut dissenters = Vec::new();
    for wave in voters(variants.space, baseline).chunks(WAVE) {
        for (voter, agrees) in wave.iter().zip(poll.votes(wave, baseline)?) {
            tally.asked += 1;
            tally.votes += usize::from(agrees.is_some());
            dissenters.extend((agrees == Some(false)).then(|| voter.clone()));
        }
        let sides = [dissenters.len(), tally.votes - dissenters.len()];
        if sides.into_iter().any(|side| tally.is_majority(side, CLEAR)) {
            break;
        }
    }
    if tally.is_majority(tally.votes - dissenters.len(), 0.0) {
        return Ok(Verdict::Upheld);
    }
    if !tally.is_majority(dissenters.len(), ENOUGH) {
        return Ok(Verdict::Undecided);
    }
    let rival = poll.likely_leader(&dissenters)?;
    let following = poll
        .votes(&dissenters, rival)?
        .into_iter()
        .filter(|vote| *vote == Some(true));
    if !tally.is_majority(following.count(), ENOUGH) {
        return Ok(Verdict::Undecided);
    }
    let outvoted = poll.measure(baseline, rival, false)?;
    Ok(outvoted
        .filter(|measured| measured.status == Status::Differs)
        .map_or(Verdict::Undecided, |measured| {
            Verdict::Outvoted(rival.clone(), measured.into())
        }))
}

/// Distinct configurations other than the baseline, drawn evenly from the space.
fn voters(space: &Space, baseline: &Assignment) -> Vec<Assignment> {
    let mut generator = Generator::new(0);
    let drawn = if space.size().is_some_and(|size| size <= 4 * MOST_VOTERS) {
        let mut all = space.iter().collect_vec();
        all.shuffle(&mut generator);
        all
    } else {
        (0..4 * MOST_VOTERS)
            .map(|_| space.sample(&mut generator))
            .unique()
            .collect()
    };
    let voters = drawn
        .iter()
        .map(|configuration| space.assignment(configuration));
    voters
        .filter(|voter| voter != baseline)
        .take(MOST_VOTERS)
        .collect()
}

struct Tally {
    /// Those that ran.
    votes: usize,
    asked: usize,
    /// That of the space.
    size: Option<usize>,
}

impl Tally {
    /// Whether so many of the votes stand for more than half of the space, by a margin of so many standard
    /// deviations. The margin vanishes once all have been asked.
    fn is_majority(&self, side: usize, deviations: f64) -> bool {
        let unasked = self
            .size
            .map_or(1.0, |size| 1.0 - self.asked as f64 / size as f64);
        let lead = 2.0 * side as f64 - self.votes as f64;
        lead > deviations * (self.votes as f64 * unasked.max(0.0)).sqrt()
    }
}

struct Poll<'a> {
    variants: &'a Variants<'a>,
    /// The request whose variant has disagreed.
    cause: &'a Request<'a>,
    threads: rayon::ThreadPool,
}

impl Poll<'_> {
    /// Whether each voter agrees with `baseline`, if both run. One that skips work has no vote: the tiles that drop
    /// the same tail are often most of a space.
    fn votes(
        &self,
        voters: &[Assignment],
        baseline: &Assignment,
    ) -> Result<Vec<Option<bool>>, Error> {
        let vote = |voter| {
            let measured = self.measure(voter, baseline, true)?;
            let counting = measured.filter(|measured| !measured.skips_work);
            Ok(match counting.map(|measured| measured.status) {
                Some(Status::Ok) => Some(true),
                Some(Status::Differs) => Some(false),
                _ => None,
            })
        };
        self.threads
            .install(|| voters.par_iter().map(vote).collect())
    }

    /// One that agrees with most of them, if any does (Boyer and Moore's majority vote). There must be at least one.
    fn likely_leader<'v>(&self, voters: &'v [Assignment]) -> Result<&'v Assignment, Error> {
        let mut leader = &voters[0];
        let mut lead = 0;
        for voter in voters {
            if lead == 0 {
                (leader, lead) = (voter, 1);
            } else if self.votes(std::slice::from_ref(voter), leader)? == [Some(true)] {
                lead += 1;
            } else {
                lead -= 1;
            }
        }
        Ok(leader)
    }

    fn measure(
        &self,
        values: &Assignment,
        baseline: &Assignment,
        only_checks: bool,
    ) -> Result<Option<Measurement>, Error> {
        if self.cause.is_cancelled() {
            return Err(DeviceError::Stopped.into());
        }
        let request = Request {
            baseline: Some(baseline),
            only_checks,
            will_repeat: true,
            stop: self.cause.stop,
            senses: self.cause.senses && !only_checks,
            ..Request::new(values)
        };
        match (self.variants.measure)(&request) {
            Err(Error::Baseline) => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}
