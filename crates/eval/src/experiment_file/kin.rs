//! Finds problems that replay the same measurements, whatever their files and names.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use tunelab_records::Recording;

use crate::problem::{Problem, Source};

/// One number for each size of a replayed problem.
fn signature(problem: &Problem) -> Option<Vec<u64>> {
    let of_size = |size: &Problem| match &size.source {
        Source::Replay(recording) => Some(of_recording(recording)),
        Source::Live(_) => None,
    };
    problem.single_sizes().iter().map(of_size).collect()
}

/// It is the same for the same results of the same configurations, in any order of rows and columns.
fn of_recording(recording: &Recording) -> u64 {
    let space = recording.space();
    let rows = recording.rows().iter().map(|(configuration, measurement)| {
        let named = space
            .parameters()
            .iter()
            .map(|parameter| parameter.name())
            .zip(space.values(configuration));
        let values = named.map(hashed).fold(0, u64::wrapping_add);
        hashed((
            values,
            recording.objective().value(measurement).map(f64::to_bits),
        ))
    });
    rows.fold(0, u64::wrapping_add)
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Puts each problem into the family of the first that has its measurements, unless it has been given one.
pub(super) fn join_copies(problems: &mut [Problem]) {
    if problems.len() < 2 {
        return;
    }
    let mut families = HashMap::new();
    for problem in problems {
        let Some(signature) = signature(problem) else {
            continue;
        };
        let family = families
            .entry(signature)
            .or_insert_with(|| problem.plan.family().to_owned());
        if problem.plan.family.is_empty() && problem.plan.family() != family {
            problem.plan.family.clone_from(family);
        }
    }
}

/// Refuses two problems that differ in nothing but their names, since one would count twice. Within a family that
/// the experiment has `stated`, that is meant.
pub(super) fn check_copies(problems: &[Problem], stated: &[&str]) -> Result<(), String> {
    if problems.len() < 2 {
        return Ok(());
    }
    let mut firsts = HashMap::new();
    for problem in problems {
        let Some(signature) = signature(problem) else {
            continue;
        };
        let plan = &problem.plan;

        if let Some(first) = firsts.insert((signature, plan.setting()), plan)
            && !(first.family() == plan.family() && stated.contains(&plan.family()))
        {
            return Err(format!(
                "`{}` and `{}` replay the same measurements in the same way, so they would count twice; keep one, and raise `repeats`",
                first.name, plan.name
            ));
        }
    }
    Ok(())
}
