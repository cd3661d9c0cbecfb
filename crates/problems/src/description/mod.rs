//! A problem file, and what it comes to on a device.

mod baseline;
mod timing;

use std::path::Path;
use std::sync::Arc;

use baseline::Baseline;
use indexmap::IndexMap;
use itertools::Itertools;
use timing::check_timing;
use tunelab_device::{Api, Device, Energy, Timing};
use tunelab_records::{Cache, Objective, Provenance, RecordError, file_stem, read_text};
use tunelab_search::Offers;
use tunelab_space::{Assignment, Parameter, Range, Space};

use crate::command::CommandTemplate;
use crate::formula::{Formula, fill_in};
use crate::kernel::{Generators, Kernel};
use crate::keys::ProblemSpec;
use crate::metrics::Metrics;
use crate::place::{Place, Several, read_toml};
use crate::space::SpaceDescription;
use crate::{fingerprint, t1};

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
    /// The files and programs that a command seems to read, each with its hash.
    pub inputs: Vec<crate::command::Input>,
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
            .map(|kernel| kernel.dialect().traits().api)
            .unwrap_or_default()
    }

    /// The device that its command says it runs on.
    pub fn device_of_command(&self) -> Option<&str> {
        self.spec.command.as_ref()?.device.as_deref()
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

    /// The problem on a device. `launches` is a fixed number of them, in place of what the file says, and
    /// `exempt` adds to its exemptions.
    pub fn describe(
        &self,
        device: Option<&Device>,
        overrides: &Assignment,
        launches: Option<usize>,
        exempt: &[String],
        generators: &Generators,
    ) -> Result<Described, RecordError> {
        let space = self.space().build(overrides, device)?;
        let Baseline {
            default,
            stand_in,
            warning,
        } = self.baseline(&space, overrides)?;
        let mut warnings = Vec::from_iter(warning);
        let mut example = space.constants().clone();
        example.extend(stand_in);
        let mut spec = self.spec.clone();
        spec.timing.launches = launches.or(spec.timing.launches);

        if let Some(kernel) = &mut spec.kernel {
            kernel.exempt = Several::Many([&kernel.exempt[..], exempt].concat());
        }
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
        at_energy.require(
            !spec.timing.energy || spec.kernel.is_some(),
            "energy is measured only for a [kernel]; a command `reports` its own",
        )?;
        // A name that the file itself defines keeps its meaning.
        let is_free = |name: &String| {
            spec.kernel.is_some() && !example.contains_key(name) && !spec.metrics.contains_key(name)
        };
        let sensed = Energy::NAMES
            .map(str::to_owned)
            .into_iter()
            .filter(is_free)
            .collect_vec();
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
        provenance.limits = space.limits();
        provenance.constraints = space.constraints().to_vec();
        provenance.default.clone_from(&default);
        provenance.source = match &subject {
            Subject::Kernel(kernel) => kernel.source().to_owned(),
            Subject::Command(command) => command.source(),
        };
        let mut inputs = Vec::new();
        match &subject {
            Subject::Kernel(_) if spec.timing.flush_cache => provenance.cache = Some(Cache::Cold),
            Subject::Kernel(_) => provenance.cache = Some(Cache::Warm),
            Subject::Command(command) => inputs.clone_from(&command.inputs),
        }
        let mut fingerprints = subject.fingerprints();
        fingerprints.insert(
            "tunelab's rules for measuring and checking".to_owned(),
            fingerprint::RULES_OF_MEASURING.to_owned(),
        );
        for (name, text) in &spec.metrics {
            fingerprints.insert(format!("metric `{name}`"), text.to_string());
        }
        fingerprints.insert(
            "the [timing] table".to_owned(),
            fingerprint::of_timing(&spec.timing),
        );
        warnings.extend(thinned_ranges(&space));
        let idle = space.idle_parameters().filter(|_| overrides.is_empty());
        warnings.extend(idle.map(|name| {
            format!("the condition of `{name}` never holds here, so `{name}` is not searched")
        }));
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
            inputs,
            fingerprints,
            warnings,
        })
    }

    fn provenance(&self, constants: &Assignment) -> Result<Provenance, RecordError> {
        let mut provenance = Provenance {
            kernel: match &self.spec.name {
                Some(name) => {
                    fill_in(name, constants).map_err(|cause| self.place.at("name").error(cause))?
                }
                None => file_stem(self.place.path()),
            },
            ..Default::default()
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

    /// The requests that it serves.
    pub fn offers(&self) -> Offers {
        let most = |timing: &Timing| timing.launches.unwrap_or(timing.max_launches);
        match self {
            Self::Kernel(kernel) => Offers::new(true, true, most(&kernel.timing)),
            Self::Command(command) if command.deterministic => {
                Offers::new(false, command.has_build(), 1)
            }
            Self::Command(command) => Offers::new(true, command.has_build(), most(&command.timing)),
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

fn extent(size: &Formula, constants: &Assignment) -> Result<u64, RecordError> {
    match size.value(constants)?.as_whole().map(u64::try_from) {
        Some(Ok(extent)) => Ok(extent),
        _ => Err(size
            .place
            .error(format!("the size `{size}` is not a whole number from 0 up"))),
    }
}
