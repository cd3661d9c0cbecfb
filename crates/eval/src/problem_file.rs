//! Makes problems of files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tunelab_device::Device;
use tunelab_formats::ReadOptions;
use tunelab_problems::{Description, SizesSpec, Subject};
use tunelab_records::journal::ProblemPlan;
use tunelab_records::{Cause, Measurement, Recording, Status, file_stem, hash_file};
use tunelab_space::{Explanation, Space, describe};
use tunelab_tuner::problem_plan;

use crate::baseline::Baseline;
use crate::cheaper::check_cheaper;
use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::Request;
use crate::evaluators::{FileEvaluator, Workshop};
use crate::problem::{Problem, Source};
use crate::recording_file::RecordingFile;
use crate::sensing::Sensing;
use crate::sizes::weighted;

/// A problem file that has been read, and has yet to meet a device.
#[derive(Clone, Debug)]
pub struct ProblemFile(pub(crate) Description);

impl ProblemFile {
    /// Reads a problem file in TOML, or a T1 file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self(Description::read(path)?))
    }

    /// The JSON schema of problem files.
    pub fn schema() -> serde_json::Value {
        Description::schema()
    }

    /// Whether derived constants, value lists or constraints read facts about the device.
    pub fn needs_device(&self) -> bool {
        self.0.space().needs_device()
    }

    /// The space, within the limits of the device if one is chosen or the file reads its facts.
    pub fn space(&self, environment: &Environment) -> Result<Space, Error> {
        self.check_overrides(environment)?;
        let device = self.limiting_device(environment)?;
        Ok(self
            .0
            .space()
            .build(&environment.overrides, device.as_ref())?)
    }

    /// What each rule does to that [`space`](Self::space), which may be empty.
    pub fn explain(&self, environment: &Environment) -> Result<Explanation, Error> {
        self.check_overrides(environment)?;
        let device = self.limiting_device(environment)?;
        Ok(self
            .0
            .space()
            .explain(&environment.overrides, device.as_ref())?)
    }

    /// The problem, ready to be evaluated on the environment's devices.
    pub fn problem(&self, environment: &Environment) -> Result<Problem, Error> {
        self.check_overrides(environment)?;
        self.problem_ignoring_unknown_overrides(environment)
    }

    pub(crate) fn problem_ignoring_unknown_overrides(
        &self,
        environment: &Environment,
    ) -> Result<Problem, Error> {
        self.0.check_runnable()?;
        if !self.0.has_kernel()
            && let Some(choice) = self
                .0
                .device_of_command()
                .map(|own| environment.device.as_deref().unwrap_or(own))
        {
            return self.problem_on(environment, &environment.device_named(choice)?);
        }
        if self.needs_device() {
            return self.problem_on(environment, &environment.chosen_devices_of(self.0.api())?);
        }
        if !self.0.has_kernel() {
            return self.problem_on(environment, &[]);
        }
        match environment.chosen_devices_of(self.0.api()) {
            Ok(devices) => self.problem_on(environment, &devices),
            // A mistake in the file is reported first, even on a machine without a device.
            Err(error) => self.problem_on(environment, &[]).and(Err(error)),
        }
    }

    fn check_overrides(&self, environment: &Environment) -> Result<(), Error> {
        self.0
            .space()
            .check_overrides(&environment.overrides)
            .map_err(Error::Invalid)
    }

    fn limiting_device(&self, environment: &Environment) -> Result<Option<Device>, Error> {
        if environment.device.is_none() && !self.needs_device() {
            return Ok(None);
        }
        Ok(environment
            .chosen_devices_of(self.0.api())?
            .into_iter()
            .next())
    }

    fn problem_on(&self, environment: &Environment, devices: &[Device]) -> Result<Problem, Error> {
        let mut sharing = environment.clone();
        sharing.crews.get_or_insert_default();
        let workshop = Workshop::default();
        let of_cheaper = |error: Error| error.of_setting("cheaper");
        if let Some(sizes) = environment.sizes_alone().map_err(of_cheaper)? {
            let problem = self.problem_at_all(sizes, &sharing, devices, &workshop);
            return problem.map_err(|error| error.of_setting("sizes"));
        }
        let mut problem = self.problem_at(None, &sharing, devices, &workshop)?;
        check_cheaper(&environment.cheaper, problem.space.constants(), "constant")
            .map_err(of_cheaper)?;
        for (size, values) in environment.cheaper.iter().enumerate() {
            let mut smaller = sharing.clone();
            smaller.overrides.extend(values.clone());
            let other = self.problem_at(Some(size), &smaller, devices, &workshop);
            let at_size = |error| {
                Error::Invalid(format!("at the cheaper size {}: {error}", describe(values)))
            };
            problem.add_cheaper(values, other.map_err(at_size).map_err(of_cheaper)?);
        }
        Ok(problem)
    }

    /// A size whose space is empty stays, and every variant fails there.
    fn problem_at_all(
        &self,
        spec: &SizesSpec,
        environment: &Environment,
        devices: &[Device],
        workshop: &Workshop,
    ) -> Result<Problem, Error> {
        let SizesSpec::Listed(listed) = spec else {
            return Err(Error::Invalid(
                "`sizes` of a problem file must give values to constants by name, as in --sizes M=16,N=64"
                    .to_owned(),
            ));
        };
        let sizes = weighted(listed)?;
        let (mut parts, mut unfit) = (Vec::new(), Vec::new());
        for (number, size) in sizes.iter().enumerate() {
            let at_size = |error: &dyn std::fmt::Display| {
                Error::Invalid(format!(
                    "at ({}) of `sizes`: {error}",
                    describe(&size.values)
                ))
            };
            self.0
                .space()
                .check_overrides(&size.values)
                .map_err(|cause| at_size(&cause))?;
            if let Some(name) = size
                .values
                .keys()
                .find(|name| environment.overrides.contains_key(*name))
            {
                return Err(Error::Invalid(format!(
                    "`{name}` is set, so `sizes` cannot vary it"
                )));
            }
            let mut own = environment.clone();
            own.overrides.extend(size.values.clone());
            let is_empty = || {
                self.0
                    .space()
                    .explain(&own.overrides, devices.first())
                    .is_ok_and(|it| !it.conflict.is_empty())
            };
            match self.problem_at(Some(number), &own, devices, workshop) {
                Ok(part) => parts.push((size.clone(), part)),
                Err(error) if is_empty() && unfit.len() + 1 < sizes.len() => {
                    unfit.push((number, error.to_string()))
                }
                Err(error) => return Err(at_size(&error)),
            }
        }
        let is_parameter = |name: &&String| !parts[0].1.space.constants().contains_key(*name);
        if let Some(name) = sizes
            .iter()
            .flat_map(|size| size.values.keys())
            .find(is_parameter)
        {
            return Err(Error::Invalid(format!(
                "`sizes` has `{name}`, which is no constant"
            )));
        }
        let mut whole = Problem::of_sizes(parts)?;
        for (number, cause) in unfit {
            let refuse = move |_: &Request<'_>| Ok(Measurement::failed(Status::Limit, &cause));
            whole
                .sizes
                .insert(number, Problem::live("", whole.space.clone(), refuse));
        }
        whole.plan.sizes = sizes;
        let objective = whole.plan.objective.clone();
        whole.with_objective(objective)
    }

    fn problem_at(
        &self,
        size: Option<usize>,
        environment: &Environment,
        devices: &[Device],
        workshop: &Workshop,
    ) -> Result<Problem, Error> {
        let Environment {
            overrides,
            exempt,
            launches,
            generators,
            ..
        } = environment;
        let described =
            self.0
                .describe(devices.first(), overrides, *launches, exempt, generators)?;
        let kernel = match &described.subject {
            Subject::Kernel(kernel) => Some(kernel.clone()),
            Subject::Command(_) => None,
        };
        let compared = kernel.as_ref().filter(|kernel| kernel.compares_variants());
        let determinism = described.determinism();
        let space = described.space;
        let basic = problem_plan(&described.provenance.kernel, &space);
        let inputs = described
            .inputs
            .iter()
            .map(|input| (input.name.clone(), input.hash.clone()));
        let problem = Problem {
            offers: described.subject.offers(),
            sizes: Vec::new(),
            has_referee: false,
            peers: 1,
            plan: ProblemPlan {
                provenance: described.provenance,
                default: described.default,
                deterministic: determinism.is_some(),
                verified: described.subject.is_verified(),
                compares_variants: compared.is_some(),
                exempt: kernel
                    .iter()
                    .flat_map(|kernel| kernel.exempt.clone())
                    .collect(),
                inputs: inputs.collect(),
                warnings: described.warnings,
                in_flight: environment.jobs + devices.len(),
                fingerprints: described.fingerprints,
                ..basic
            },
            space,
            priors: Vec::new(),
            prior_lists: HashMap::new(),
            first: Vec::new(),
            caught_wrong: Vec::new(),
            tables: Vec::new(),
            results: Some(described.metrics.results.clone()),
            clocked_results: determinism.unwrap_or_default(),
            following_time: described.metrics.following_time(),
            inputs: described.inputs,
            sensing: Sensing {
                results: described.sensed,
                is_always_needed: described.always_senses,
                api: self.0.api(),
                devices: devices.to_vec(),
            },
            baseline: compared.map(|kernel| Baseline::new(kernel.example()).into()),
            kernel,
            devices: devices.len().max(1),
            source: Source::Live(Arc::new(FileEvaluator::new(
                described.subject,
                described.metrics,
                devices,
                environment,
                workshop,
                size,
            ))),
            warnings: workshop.warnings.clone(),
        };
        let at_objective = self.0.place().at("objective");
        Ok(problem
            .with_objective(described.objective)
            .map_err(|error| at_objective.error(error))?)
    }
}

impl Problem {
    /// Reads a problem file, a T1 file or a recording. Of a recording, the environment's overrides keep a slice.
    pub fn read(
        path: &Path,
        options: &ReadOptions,
        environment: &Environment,
    ) -> Result<Self, Error> {
        if let Some(recording) = Self::read_recording(path, options)? {
            let file = RecordingFile {
                recording: recording.into(),
                hash: hash_file(path)?,
            };
            let in_file = |error: &dyn std::fmt::Display| {
                Error::Invalid(format!("{}: {error}", path.display()))
            };
            let problem = file
                .replay(&file_stem(path), &environment.overrides, &[])
                .map_err(|error| in_file(&error))?;

            let sized =
                file.with_cheaper(problem, &environment.cheaper, &environment.overrides, &[]);
            return sized
                .and_then(|problem| problem.with_recorded_sizes(environment))
                .map_err(|error| in_file(&error));
        }
        let problem = ProblemFile::read(path)?.problem(environment)?;
        let objective = options.objective_over(problem.plan.objective.clone());
        problem.with_objective(objective.map_err(|error| Error::Invalid(error.to_string()))?)
    }

    /// Reads a recording, or gives `None` for a problem file or a T1 file.
    pub fn read_recording(path: &Path, options: &ReadOptions) -> Result<Option<Recording>, Error> {
        if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        {
            return Ok(None);
        }
        match tunelab_formats::read_recording(path, options) {
            Ok(recording) => Ok(Some(recording)),
            Err(error) if matches!(error.cause, Cause::OnlyASpace) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
