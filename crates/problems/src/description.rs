//! A problem file, and what it comes to on a device.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_device::Device;
use tunelab_device::internal::{Api, Energy, Timing};
use tunelab_records::{Objective, Provenance, RecordError, file_stem, read_text};
use tunelab_space::{Assignment, Parameter, Range, Space, SpaceError, Value, describe};

use crate::command::CommandTemplate;
use crate::fingerprint;
use crate::formula::{Formula, fill_in};
use crate::kernel::{Generators, Kernel};
use crate::keys::{ProblemSpec, ProgramSpec};
use crate::metrics::Metrics;
use crate::place::{Place, read_toml};
use crate::space::SpaceDescription;
use crate::t1;

/// The most launches of one variant.
const MAX_LAUNCHES: usize = 100_000;

/// A problem file or a T1 file that has been read, and has yet to meet a device.
#[derive(Clone, Debug)]
pub struct Description {
    spec: ProblemSpec,
    place: Place,
    is_t1: bool,
    /// Why a T1 file's kernel cannot be run.
    obstacle: Option<String>,
}

/// What is tuned.
pub enum Subject {
    /// A kernel that tunelab compiles and launches.
    Kernel(Arc<Kernel>),
    /// Any other program.
    Command(Box<CommandTemplate>),
}

/// A problem on some device, checked as far as it can be without running anything.
pub struct Described {
    /// What is tuned.
    pub subject: Subject,
    /// Its configurations.
    pub space: Space,
    /// The configuration that gains are measured against.
    pub default: Option<Assignment>,
    /// What is computed from each measurement.
    pub metrics: Metrics,
    /// The results that need the device's sensor. It is read only if they are asked for.
    pub sensed: Vec<String>,
    /// Whether the file asks for them, whatever the objective.
    pub always_senses: bool,
    /// What is optimised.
    pub objective: Objective,
    /// The kernel, its constants and the device.
    pub provenance: Provenance,
    /// All that results depend on, by names that users know.
    pub fingerprints: IndexMap<String, String>,
    /// What casts doubt on results.
    pub warnings: Vec<String>,
}

impl Described {
    /// For a deterministic command, the results that vary all the same, since they come from the clock.
    pub fn determinism(&self) -> Option<Vec<String>> {
        match &self.subject {
            Subject::Command(command) if command.deterministic => {
                let is_reported = command.reports.iter().any(|name| name == "time");
                Some(if is_reported {
                    Vec::new()
                } else {
                    self.metrics.following_from("time")
                })
            }
            _ => None,
        }
    }
}

impl Description {
    /// Reads a problem file in TOML, or a T1 file.
    pub fn read(path: &Path) -> Result<Self, RecordError> {
        let text = read_text(path)?;
        if text.trim_start().starts_with('{') {
            let t1::Translation {
                spec,
                place,
                obstacle,
            } = t1::translate(path, &text)?;
            return Ok(Self {
                spec,
                place,
                is_t1: true,
                obstacle,
            });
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

    /// The file's root.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Its constants and its space.
    pub fn space(&self) -> SpaceDescription<'_> {
        SpaceDescription {
            spec: &self.spec,
            place: &self.place,
        }
    }

    /// Whether it tunes a kernel, and not a command.
    pub fn has_kernel(&self) -> bool {
        self.spec.kernel.is_some()
    }

    /// The API of its kernel. A command that reads facts about a device gets those of OpenCL.
    pub fn api(&self) -> Api {
        self.spec
            .kernel
            .as_ref()
            .map(ProgramSpec::api)
            .unwrap_or_default()
    }

    /// Whether the problem's name has a placeholder for this constant.
    pub fn is_named_by(&self, constant: &str) -> bool {
        self.spec
            .name
            .as_ref()
            .is_some_and(|name| name.contains(&format!("{{{constant}}}")))
    }

    /// Refuses a file that describes a space, but nothing that can be run.
    pub fn check_runnable(&self) -> Result<(), RecordError> {
        if let Some(obstacle) = &self.obstacle {
            return Err(self
                .place
                .at("kernel")
                .error(format!("this kernel cannot be run: {obstacle}")));
        }
        let has_one = self.spec.kernel.is_some() != self.spec.command.is_some();
        self.place
            .require(has_one, "a problem needs either a [kernel] or a [command]")?;
        check_timing(&self.spec.timing, &self.place.at("timing"))
    }

    /// The problem on a device. `launches` is a fixed number of them, in place of what the file says.
    pub fn describe(
        &self,
        device: Option<&Device>,
        overrides: &Assignment,
        launches: Option<usize>,
        generators: &Generators,
    ) -> Result<Described, RecordError> {
        let space = self.space().build(overrides, device)?;
        let (default, stand_in) = self.default_in(&space, overrides)?;
        let mut warnings = Vec::new();
        if default.is_none() && self.spec.space.default.is_some() && !self.is_t1 {
            let warning = format!(
                "the default is not in the space here, so there is no gain to state{}",
                match &self.spec.reference {
                    Some(_) => format!(
                        ", and any reference is compiled for {}",
                        describe(&stand_in)
                    ),
                    None => String::new(),
                }
            );
            warnings.push(
                self.place
                    .at("space")
                    .at("default")
                    .error(warning)
                    .to_string(),
            );
        }
        // The configuration that stands for all in checks.
        let mut example = space.constants().clone();
        example.extend(stand_in);
        let mut spec = self.spec.clone();
        spec.timing.launches = launches.or(spec.timing.launches);

        let subject = match &spec.command {
            Some(command) => {
                let at_reference = self.place.at("reference");
                at_reference.require(spec.reference.is_none(), "a [reference] needs a [kernel]")?;
                Subject::Command(
                    CommandTemplate::new(command, &spec.timing, &space, &example, &self.place)?
                        .into(),
                )
            }
            None => Subject::Kernel(
                Kernel::new(&spec, &space, &example, &self.place, generators)?.into(),
            ),
        };
        let at_energy = self.place.at("timing").at("energy");
        at_energy.require(!spec.timing.energy || spec.kernel.is_some(), "energy is measured only for a [kernel]; a command `reports` its own")?;
        // A name that the file itself defines keeps its meaning.
        let is_free = |name: &String| spec.kernel.is_some() && !example.contains_key(name) && !spec.metrics.contains_key(name);
        let sensed = Energy::NAMES.map(str::to_owned).into_iter().filter(is_free).collect_vec();
        let at_metrics = self.place.at("metrics");
        let metrics = Metrics::new(
            &spec.metrics,
            space.constants(),
            &example,
            [subject.results(), sensed.clone()].concat(),
            &at_metrics,
        )?;
        let mut provenance = self.provenance(space.constants())?;
        provenance.size_rules = self.space().size_rules(overrides);
        provenance.source_hash = subject.source_hash();
        if let Some(device) = device {
            provenance.device = device.identity.clone();
        }
        let mut fingerprints = subject.fingerprints();
        for (name, text) in &spec.metrics {
            fingerprints.insert(format!("metric `{name}`"), text.to_string());
        }
        fingerprints.insert(
            "the [timing] table".to_owned(),
            fingerprint::of_timing(&spec.timing),
        );
        warnings.extend(thinned_ranges(&space));
        warnings.extend_from_slice(subject.warnings());
        let objective = spec.objective.unwrap_or_default();
        let objective = objective.requiring(spec.require.iter());
        let objective = objective.map_err(|error| self.place.at("require").error(error))?;
        Ok(Described {
            subject,
            space,
            default,
            always_senses: spec.timing.energy || sensed.iter().any(|name| metrics.reads(name)),
            sensed,
            metrics,
            objective,
            provenance,
            fingerprints,
            warnings,
        })
    }

    /// The default if it is in the space, and the configuration that stands for all in checks.
    fn default_in(
        &self,
        space: &Space,
        overrides: &Assignment,
    ) -> Result<(Option<Assignment>, Assignment), RecordError> {
        let Some(written) = &self.spec.space.default else {
            return Ok((None, closest_configuration(space, &Assignment::new())));
        };
        let is_narrowed = overrides
            .keys()
            .any(|name| self.spec.space.parameters.contains_key(name));
        let wanted = fitted(self.computed_default(written, space)?, space);
        match space.resolve(&wanted) {
            Ok(default) => Ok((Some(space.assignment(&default)), space.assignment(&default))),
            // Another device or size can exclude it, and T1 files often have defaults outside their lists.
            Err(error)
                if is_narrowed || self.is_t1 || matches!(error, SpaceError::Excluded(..)) =>
            {
                Ok((None, closest_configuration(space, &wanted)))
            }
            Err(error) => Err(self.place.at("space").at("default").error(error)),
        }
    }

    /// A text that is none of its parameter's values, and reads only constants, is an expression.
    fn computed_default(
        &self,
        written: &Assignment,
        space: &Space,
    ) -> Result<Assignment, RecordError> {
        let mut default = written.clone();
        for parameter in space.parameters() {
            let Some(value @ Value::Str(_)) = default.get_mut(parameter.name()) else {
                continue;
            };
            if parameter.position(value).is_some() || self.is_t1 {
                continue;
            }
            let place = self.place.at("space").at("default").at(parameter.name());
            let has_texts = parameter
                .values()
                .iter()
                .any(|value| value.as_str().is_some());
            match Formula::new(value, space.constants(), place) {
                Ok(formula) => *value = formula.value(space.constants())?,
                // It is more likely a value that is misspelt, or that an override has taken away.
                Err(_) if has_texts => {}
                Err(error) => return Err(error),
            }
        }
        Ok(default)
    }

    fn provenance(&self, constants: &Assignment) -> Result<Provenance, RecordError> {
        let mut provenance = Provenance::default();
        provenance.kernel = match &self.spec.name {
            Some(name) => {
                fill_in(name, constants).map_err(|cause| self.place.at("name").error(cause))?
            }
            None => file_stem(self.place.path()),
        };
        if let Some(text) = &self.spec.precision {
            let precision = Formula::new(text, constants, self.place.at("precision"))?;
            provenance.precision = precision.value(constants)?.to_string();
        }
        let sizes = Formula::list(&self.spec.size, constants, &self.place.at("size"))?;
        provenance.size = sizes
            .iter()
            .map(|size| extent(size, constants))
            .try_collect()?;
        provenance.constants = constants.clone();
        provenance.usage = self.space().usage(constants);
        Ok(provenance)
    }
}

impl Subject {
    /// Whether outputs are checked.
    pub fn is_verified(&self) -> bool {
        match self {
            Self::Kernel(kernel) => kernel.is_verified,
            Self::Command(command) => command.verifies,
        }
    }

    /// What is likely to be a mistake in the file.
    fn warnings(&self) -> &[String] {
        match self {
            Self::Kernel(kernel) => &kernel.warnings,
            Self::Command(command) => &command.warnings,
        }
    }

    /// The names of what is measured, as opposed to computed.
    fn results(&self) -> Vec<String> {
        let mut names = vec!["time".to_owned()];
        match self {
            Self::Kernel(kernel) => names.extend(kernel.measured_metrics()),
            Self::Command(command) => names.extend(command.reports.clone()),
        }
        names.into_iter().unique().collect()
    }

    fn source_hash(&self) -> String {
        match self {
            Self::Kernel(kernel) => kernel.source_hash(),
            Self::Command(command) => command.source_hash(),
        }
    }

    fn fingerprints(&self) -> IndexMap<String, String> {
        match self {
            Self::Kernel(kernel) => kernel.fingerprints(),
            Self::Command(command) => command.fingerprints(),
        }
    }
}

/// Rounds a real to its range's nearest value, and takes the value from an inactive parameter.
fn fitted(mut default: Assignment, space: &Space) -> Assignment {
    for parameter in space.parameters() {
        if let Some(range) = parameter.range().filter(|range| !range.is_whole())
            && let Some(value) = default.get_mut(parameter.name())
            && let [from, to] = range.ends()
            && (from..=to).contains(&&*value)
            && let Some(nearest) = parameter.nearest(value)
        {
            *value = nearest.clone();
        }
    }
    let closest = closest_configuration(space, &default);
    default.retain(|name, _| !closest.get(name).is_some_and(Value::is_none));
    default
}

/// A warning for each range that has too many integers for all to be values.
fn thinned_ranges(space: &Space) -> impl Iterator<Item = String> {
    let is_thinned = |parameter: &&Parameter| parameter.range().is_some_and(Range::is_thinned);
    space.parameters().iter().filter(is_thinned).map(|parameter| {
        format!(
            "the range of `{}` is so long that only {} of its integers are values; `step` says which to take",
            parameter.name(),
            parameter.active_values().len()
        )
    })
}

/// The configuration that keeps the most of the `wanted` values, and has the first of the others.
fn closest_configuration(space: &Space, wanted: &Assignment) -> Assignment {
    let position = |parameter: &Parameter| parameter.position(wanted.get(parameter.name())?);
    let positions = space.parameters().iter().map(position);
    let positions = positions.map(Option::unwrap_or_default).collect_vec();
    space.assignment(&space.repair(&positions))
}

fn extent(size: &Formula, constants: &Assignment) -> Result<u64, RecordError> {
    match size.value(constants)?.as_whole().map(u64::try_from) {
        Some(Ok(extent)) => Ok(extent),
        _ => Err(size
            .place
            .error(format!("the size `{size}` is not a whole number from 0 up"))),
    }
}

fn check_timing(timing: &Timing, place: &Place) -> Result<(), RecordError> {
    let counts = [
        ("warmup", timing.warmup),
        ("launches", timing.launches.unwrap_or(1)),
        ("min_launches", timing.min_launches),
        ("max_launches", timing.max_launches),
    ];
    for (key, count) in counts {
        let cause = format!("`{key}` must be from 1 to {MAX_LAUNCHES}, not {count}");
        place
            .at(key)
            .require((1..=MAX_LAUNCHES).contains(&count), cause)?;
    }
    for (key, number) in [
        ("precision", timing.precision),
        ("max_seconds", timing.max_seconds),
    ] {
        let is_sound = number.is_finite() && number >= 0.0;
        place
            .at(key)
            .require(is_sound, format!("`{key}` cannot be {number}"))?;
    }
    let seconds = timing.energy_seconds;
    let cause = format!("`energy_seconds` must be from 0.1 to 60, not {seconds}");
    place.at("energy_seconds").require((0.1..=60.0).contains(&seconds), cause)
}
