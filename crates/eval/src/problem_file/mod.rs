//! Problem files, in tunelab's TOML or in T1.

pub(crate) mod formula;
mod metrics;
mod space;
pub(crate) mod spec;
mod t1;

use std::path::Path;

use itertools::Itertools;
use tunelab_device::Device;
use tunelab_records::{Provenance, read_text};
use tunelab_space::{Assignment, Explanation, Space, SpaceError};

use crate::evaluators::{CommandEvaluator, KernelEvaluator};
use crate::kernel::Kernel;
pub(crate) use crate::place::unknown;
use crate::place::{Place, read_toml};
use crate::{Environment, Error, Problem};
use formula::{Formula, fill_in};
use metrics::{Metrics, WithMetrics};
use spec::ProblemSpec;

/// A problem file that has been read, and has yet to meet a device.
#[derive(Clone, Debug)]
pub struct ProblemFile {
    spec: ProblemSpec,
    place: Place,
    is_t1: bool,
    /// Why a T1 file's kernel cannot be run.
    obstacle: Option<String>,
}

/// A problem's space on some device, with the configuration that stands for all in checks.
struct Resolved {
    space: Space,
    default: Option<Assignment>,
    /// The constants, with the default configuration or else some other.
    example: Assignment,
}

impl ProblemFile {
    /// Reads a problem file in TOML, or a T1 file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        if text.trim_start().starts_with('{') {
            return t1::read(path, &text);
        }
        let (spec, place) = read_toml(path)?;
        Ok(Self {
            spec,
            place,
            is_t1: false,
            obstacle: None,
        })
    }

    /// The JSON schema of problem files.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(ProblemSpec).to_value()
    }

    /// The space, within the limits of the device if one is chosen or the file reads its facts.
    pub fn space(&self, environment: &Environment) -> Result<Space, Error> {
        self.for_description(environment, |builder| builder.build())
    }

    /// What each rule does to that [`space`](Self::space), which may be empty.
    pub fn explain(&self, environment: &Environment) -> Result<Explanation, Error> {
        self.for_description(environment, |builder| builder.explain())
    }

    fn for_description<T>(
        &self,
        environment: &Environment,
        finish: impl Fn(tunelab_space::SpaceBuilder) -> Result<T, SpaceError>,
    ) -> Result<T, Error> {
        self.check_overrides(&environment.overrides)
            .map_err(Error::Invalid)?;
        let wants_device = environment.device.is_some() || self.needs_device();
        let devices = if wants_device {
            environment.chosen_devices()?
        } else {
            Vec::new()
        };
        let constants = self.constants(&environment.overrides, devices.first())?;
        finish(self.builder(&constants, &environment.overrides, devices.first())?)
            .map_err(|error| self.locate(&error))
    }

    /// The problem, ready to be evaluated on the environment's devices.
    pub fn problem(&self, environment: &Environment) -> Result<Problem, Error> {
        self.check_overrides(&environment.overrides)
            .map_err(Error::Invalid)?;
        self.problem_ignoring_unknown_overrides(environment)
    }

    pub(crate) fn problem_ignoring_unknown_overrides(
        &self,
        environment: &Environment,
    ) -> Result<Problem, Error> {
        if let Some(obstacle) = &self.obstacle {
            return Err(self
                .place
                .at("kernel")
                .error(format!("this kernel cannot be run: {obstacle}")));
        }
        let (has_kernel, has_command) = (self.spec.kernel.is_some(), self.spec.command.is_some());
        self.place.require(
            has_kernel != has_command,
            "a problem needs either a [kernel] or a [command]",
        )?;
        self.check_timing()?;
        if has_command && !self.needs_device() {
            return self.problem_on(environment, &[]);
        }
        let devices = environment.chosen_devices();
        // A mistake in the file is reported first, even on a machine without OpenCL.
        if devices.is_err() && !self.needs_device() {
            drop(self.problem_on(environment, &[])?);
        }
        self.problem_on(environment, &devices?)
    }

    fn problem_on(&self, environment: &Environment, devices: &[Device]) -> Result<Problem, Error> {
        let Resolved {
            space,
            default,
            example,
        } = self.resolve(&environment.overrides, devices.first())?;
        let (spec, constants) = (&mut self.spec.clone(), space.constants());
        spec.timing.launches = environment.launches.or(spec.timing.launches);
        let equipped = match &spec.command {
            Some(command) => {
                self.place
                    .at("reference")
                    .require(spec.reference.is_none(), "a [reference] needs a [kernel]")?;
                CommandEvaluator::equip(
                    command,
                    &spec.timing,
                    &space,
                    &example,
                    &self.place,
                    environment,
                )?
            }
            None => KernelEvaluator::equip(
                Kernel::new(spec, &space, &example, &self.place, &environment.generators)?,
                devices,
                environment,
            )?,
        };
        let metrics = Metrics::new(
            &spec.metrics,
            constants,
            &example,
            equipped.reports,
            &self.place.at("metrics"),
        )?;
        let results = metrics.results.clone();

        let mut provenance = self.provenance(constants)?;
        provenance.source_hash = equipped.source_hash;
        provenance.device = devices
            .first()
            .map(|device| device.identity.clone())
            .unwrap_or_default();
        let mut problem = Problem::live(
            &provenance.kernel,
            space.clone(),
            WithMetrics(equipped.evaluator, metrics),
        );
        problem.results = Some(results);
        problem.warnings = equipped.warnings;
        problem.devices = devices.len().max(1);
        let plan = &mut problem.plan;
        plan.provenance = provenance;
        plan.default = default;
        plan.verified = equipped.verified;
        plan.restores_buffers = spec.kernel.is_some();
        plan.warnings = equipped.doubts;
        plan.in_flight = environment.jobs + devices.len();
        plan.fingerprints = equipped.fingerprints;
        plan.fingerprints.extend(
            spec.metrics
                .iter()
                .map(|(name, text)| (format!("metric `{name}`"), text.to_string())),
        );
        plan.fingerprints.insert(
            "the [timing] table".to_owned(),
            serde_json::json!(spec.timing).to_string(),
        );
        let objective = spec.objective.clone().unwrap_or_default();
        problem
            .with_objective(objective)
            .map_err(|error| self.place.at("objective").error(error))
    }

    fn resolve(&self, overrides: &Assignment, device: Option<&Device>) -> Result<Resolved, Error> {
        let mut example = self.constants(overrides, device)?;
        let space = self
            .builder(&example, overrides, device)?
            .build()
            .map_err(|error| self.locate(&error))?;
        let is_narrowed = overrides
            .keys()
            .any(|name| self.spec.space.parameters.contains_key(name));
        let default = match self
            .spec
            .space
            .default
            .as_ref()
            .map(|default| space.resolve(default))
        {
            // Another device or size can exclude it, and T1 files often have defaults outside their lists.
            Some(Err(error))
                if matches!(error, SpaceError::Excluded(..)) || is_narrowed || self.is_t1 =>
            {
                None
            }
            other => other
                .transpose()
                .map_err(|error| self.place.at("space").at("default").error(error))?,
        };
        let default = default.map(|default| space.assignment(&default));
        example.extend(default.clone().unwrap_or_else(|| {
            space.assignment(&space.repair(&vec![0; space.parameters().len()]))
        }));
        Ok(Resolved {
            space,
            default,
            example,
        })
    }

    fn provenance(&self, constants: &Assignment) -> Result<Provenance, Error> {
        let mut provenance = Provenance::default();
        provenance.kernel = match &self.spec.name {
            Some(name) => {
                fill_in(name, constants).map_err(|cause| self.place.at("name").error(cause))?
            }
            None => tunelab_records::file_stem(self.place.path()),
        };
        if let Some(text) = &self.spec.precision {
            provenance.precision = Formula::new(text, constants, self.place.at("precision"))?
                .value(constants)?
                .to_string();
        }
        let size = |formula: &Formula| {
            let size = formula
                .value(constants)?
                .as_whole()
                .and_then(|size| size.try_into().ok());
            size.ok_or_else(|| {
                formula.place.error(format!(
                    "the size `{formula}` is not a whole number from 0 up"
                ))
            })
        };
        provenance.size = Formula::list(&self.spec.size, constants, &self.place.at("size"))?
            .iter()
            .map(size)
            .try_collect()?;
        provenance.constants = constants.clone();
        provenance.usage = self.usage(constants)?;
        Ok(provenance)
    }

    fn check_timing(&self) -> Result<(), Error> {
        const MOST: usize = 100_000;
        let (timing, place) = (&self.spec.timing, self.place.at("timing"));
        let counts = [
            timing.warmup,
            timing.launches.unwrap_or(1),
            timing.min_launches,
            timing.max_launches,
        ];
        for (key, count) in ["warmup", "launches", "min_launches", "max_launches"]
            .into_iter()
            .zip(counts)
        {
            place.at(key).require(
                (1..=MOST).contains(&count),
                format!("`{key}` must be from 1 to {MOST}, not {count}"),
            )?;
        }
        for (key, number) in [
            ("precision", timing.precision),
            ("max_seconds", timing.max_seconds),
        ] {
            place.at(key).require(
                number.is_finite() && number >= 0.0,
                format!("`{key}` cannot be {number}"),
            )?;
        }
        Ok(())
    }
}
