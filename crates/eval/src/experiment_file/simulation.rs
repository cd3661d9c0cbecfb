//! Applies the keys that say how a replay imitates a live run.

use tunelab_problems::{ExperimentSpec, MachineSpec, Place, ProblemEntry};
use tunelab_records::{Machine, RecordError, Recording, Status};
use tunelab_tuner::MAX_IN_FLIGHT;

use crate::budget::BudgetRule;
use crate::problem::Problem;

/// At this deviation a launch is already off by a factor of 7 as often as not.
const MOST_NOISE: f64 = 3.0;

/// A problem's own keys outweigh the experiment's. `places` are those of the two tables, in that order.
pub(super) fn apply(
    problem: &mut Problem,
    recording: &Recording,
    entry: &ProblemEntry<BudgetRule>,
    spec: &ExperimentSpec<BudgetRule>,
    places: [&Place; 2],
) -> Result<(), RecordError> {
    let plan = &mut problem.plan;
    let place_of = |key: &str, is_own: bool| places[usize::from(!is_own)].at(key);
    plan.charges_strategy_time = spec.charge_strategy_time;
    plan.noisy = entry.noisy.unwrap_or(spec.noisy && entry.noise.is_none());
    if plan.noisy {
        check_samples(&plan.name, recording).map_err(|cause| places[0].at("noisy").error(cause))?;
        // Runs that were told the recorded costs cannot be compared with these.
        plan.fingerprints
            .insert("the costs under noise".into(), "drawn".into());
    }
    plan.noise = entry
        .noise
        .or(spec.noise.filter(|_| entry.noisy != Some(true)));
    if let Some(noise) = plan.noise {
        let place = place_of("noise", entry.noise.is_some());
        place.require(
            (0.0..=MOST_NOISE).contains(&noise),
            format!("`noise` must be from 0 to {MOST_NOISE}, not {noise}"),
        )?;
        place.require(
            !plan.noisy,
            "`noise` adds noise and `noisy` draws from recorded samples; choose one",
        )?;
        place.require(
            !plan.objective.has_front(),
            format!(
                "`noise` needs a single objective, and `{}` has several",
                plan.name
            ),
        )?;
    }
    if let Some(given) = entry.machine.or(spec.machine) {
        let machine = machine(
            given,
            recording,
            &place_of("machine", entry.machine.is_some()),
        )?;
        plan.in_flight = (machine.compilers + machine.devices).min(MAX_IN_FLIGHT);
        plan.machine = Some(machine);
    }
    Ok(())
}

fn machine(
    given: MachineSpec,
    recording: &Recording,
    place: &Place,
) -> Result<Machine, RecordError> {
    let machine = Machine {
        compilers: given.compilers.unwrap_or(1),
        devices: given.devices.unwrap_or(1),
        startup_s: given.startup_s.unwrap_or(recording.provenance.startup_s),
    };
    for (key, count) in [
        ("compilers", machine.compilers),
        ("devices", machine.devices),
    ] {
        let cause = format!("`{key}` must be from 1 to {MAX_IN_FLIGHT}, not {count}");
        place
            .at(key)
            .require((1..=MAX_IN_FLIGHT).contains(&count), cause)?;
    }
    let seconds = machine.startup_s;
    place.at("startup_s").require(
        seconds.is_finite() && seconds >= 0.0,
        format!("`startup_s` cannot be {seconds}"),
    )?;
    Ok(machine)
}

fn check_samples(name: &str, recording: &Recording) -> Result<(), String> {
    let inputs = recording.objective().inputs(|_| true);
    if let Some(objective) = inputs.iter().find(|name| *name != "time") {
        return Err(format!(
            "noisy replay draws from samples of `time`, so `{objective}` cannot be its objective"
        ));
    }
    let mut measurements = recording.rows().iter().map(|(_, measured)| measured);
    if !measurements.any(|measured| measured.status == Status::Ok && measured.samples.len() > 1) {
        return Err(format!(
            "noisy replay draws from recorded samples, and `{name}` has none; `noise = 0.1` suits any recording"
        ));
    }
    Ok(())
}
