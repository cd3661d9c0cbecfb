//! What a journal records of an experiment, a problem and a strategy.

use std::path::PathBuf;
use std::sync::OnceLock;

use tunelab_records::hash_file;
use tunelab_records::journal::{Plan, ProblemPlan, StrategyPlan};
use tunelab_space::Space;
use tunelab_strategies::{Factory, OptionValues};

use crate::error::TunerError;

/// The library that holds tunelab, where the executable is another program.
pub static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// A plan without problems or strategies, for this version of tunelab on this machine.
pub fn new_plan(name: &str, seed: u64, repeats: usize) -> Plan {
    Plan {
        name: name.to_owned(),
        seed,
        repeats,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        processor: processor(),
        ..Default::default()
    }
}

/// A live problem that minimises time without a budget, one evaluation at a time.
pub fn problem_plan(name: &str, space: &Space) -> ProblemPlan {
    let mut plan = ProblemPlan {
        name: name.to_owned(),
        parameters: space.parameters().to_vec(),
        rules: space.rules().map(str::to_owned).collect(),
        count: space.count().map(ToString::to_string),
        in_flight: 1,
        ..Default::default()
    };
    plan.provenance.constants = space.constants().clone();
    plan.provenance.constraints = space.constraints().to_vec();
    plan.provenance.limits = space.limits();
    plan
}

/// A strategy under a label, with its options checked and completed.
pub fn strategy_plan(
    label: &str,
    factory: &Factory,
    options: &OptionValues,
) -> Result<StrategyPlan, TunerError> {
    let plan = StrategyPlan {
        label: label.to_owned(),
        name: factory.name().to_owned(),
        options: factory
            .resolve(options)
            .map_err(|error| TunerError::Invalid(format!("{}: {error}", factory.name())))?,
        revision: factory.revision(),
        build: match factory.build() {
            Some(build) => build.to_owned(),
            None => executable_hash()?,
        },
        ..Default::default()
    };
    Ok(plan)
}

/// The beginning of the running executable's hash, or of the [`LIBRARY`]'s.
pub fn executable_hash() -> Result<String, TunerError> {
    static HASH: OnceLock<String> = OnceLock::new();
    if let Some(hash) = HASH.get() {
        return Ok(hash.clone());
    }
    let hash = match LIBRARY.get() {
        Some(library) => hash_file(library)?,
        None => hash_file(&std::env::current_exe()?)?,
    };
    Ok(HASH.get_or_init(|| format!("{hash:.16}")).clone())
}

/// The processor's model where the system tells it, and otherwise its architecture.
fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    match info
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(':'))
    {
        Some((_, model)) => model.trim().to_owned(),
        None => std::env::consts::ARCH.to_owned(),
    }
}
