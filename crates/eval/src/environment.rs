//! What a program and its command line contribute to every experiment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tunelab_device::{Api, Device, Stop, WorkerCommand, devices_of, select_devices};
use tunelab_external::{Host, PEERS};
use tunelab_problems::SizesSpec;
use tunelab_problems::{Generators, SourceGenerator};
use tunelab_space::Assignment;
use tunelab_strategies::{Factory, Registry};

use crate::crew::{Crew, Crews};
use crate::error::{Error, of_external};
use crate::generator::{Generated, GeneratorInput};

/// Makes a strategy of the class with a name in a Python file.
type ClassLoader = fn(&Path, &str) -> Result<Factory, String>;

/// The strategies, generators, processes and devices that experiments can use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Environment {
    /// The strategies that experiment files can name.
    pub registry: Registry,
    /// The program that serves as a worker process.
    pub worker: WorkerCommand,
    /// Ends all work soon, once it is requested.
    pub stop: Stop,
    /// How many replayed runs, or compilers, work at once. The default is the number of cores.
    pub jobs: usize,
    /// The devices to use in place of those that files choose, as for [`select_devices`].
    pub device: Option<String>,
    /// Values that replace constants of problem files, or fix parameters. For a parameter, a text that starts
    /// with `[` is an expression for its list of values.
    pub overrides: Assignment,
    /// Sizes that strategies may consult and that are not scored, the cheapest first. Each replaces some `overrides`.
    pub cheaper: Vec<Assignment>,
    /// Sizes that are tuned together. Each replaces some `overrides`.
    pub sizes: Option<SizesSpec>,
    /// A catalogue of more suites. The default is the file that `TUNELAB_CATALOGUE` names.
    pub catalogue: Option<PathBuf>,
    /// A fixed number of timed launches for every variant, in place of what problem files say.
    pub launches: Option<usize>,
    /// More buffers in which the variants of a kernel without a reference may differ.
    pub exempt: Vec<String>,
    pub(crate) generators: Generators,
    class_loader: Option<ClassLoader>,
    /// Set while an experiment file is read, whose problems share their worker processes.
    pub(crate) crews: Option<Arc<Crews>>,
    opencl_devices: Arc<OnceLock<Vec<Device>>>,
    cuda_devices: Arc<OnceLock<Vec<Device>>>,
}

impl Default for Environment {
    fn default() -> Self {
        Registry::builtin().into()
    }
}

impl From<Registry> for Environment {
    fn from(registry: Registry) -> Self {
        Self {
            registry,
            worker: WorkerCommand::default(),
            stop: Stop::default(),
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            device: None,
            overrides: Assignment::new(),
            cheaper: Vec::new(),
            sizes: None,
            catalogue: tunelab_records::path_variable("TUNELAB_CATALOGUE"),
            launches: None,
            exempt: Vec::new(),
            generators: Generators::new(),
            class_loader: None,
            crews: None,
            opencl_devices: Arc::default(),
            cuda_devices: Arc::default(),
        }
    }
}

impl Environment {
    /// Its `sizes`, unless it has `cheaper` ones too.
    pub(crate) fn sizes_alone(&self) -> Result<Option<&SizesSpec>, Error> {
        match (&self.sizes, self.cheaper.is_empty()) {
            (Some(_), false) => Err(Error::Invalid(
                "a problem can have `sizes` or `cheaper`, but not both".to_owned(),
            )),
            (sizes, _) => Ok(sizes.as_ref()),
        }
    }

    /// Lets problem files say `generator = "NAME"`, to get each configuration's source from `generate`.
    ///
    /// An error from it is taken as a fault of the problem file, and ends the run.
    pub fn add_generator(
        &mut self,
        name: &str,
        generate: impl Fn(&GeneratorInput<'_>) -> Result<Generated, String> + Send + Sync + 'static,
    ) -> &mut Self {
        let generator: SourceGenerator = Arc::new(move |values, buffers, scalars| {
            let generated = generate(&GeneratorInput {
                values,
                buffers,
                scalars,
            })?;
            Ok(generated.0)
        });
        self.generators.insert(name.to_owned(), generator);
        self
    }

    /// For the Python package: runs the strategy `FILE.py:CLASS` in this process, and not in another.
    pub fn load_classes_with(&mut self, loader: ClassLoader) {
        self.class_loader = Some(loader);
    }

    /// The registry's strategy with this name, or for `kernel_tuner:NAME`, `optuna:NAME` and `smac:NAME`,
    /// that package's.
    pub fn strategy(&self, name: &str) -> Result<Factory, Error> {
        self.strategy_from(Path::new(""), name)
    }

    /// The same for a name in a file that lies in `folder`.
    pub(crate) fn strategy_from(&self, folder: &Path, name: &str) -> Result<Factory, Error> {
        if let Some((file, class)) = name.rsplit_once(':')
            && file.ends_with(".py")
            && self.registry.get(name).is_err()
        {
            let file = folder.join(file);
            return match self.class_loader {
                Some(load) => load(&file, class).map_err(Error::Invalid),
                None => tunelab_external::class(&file, class, self.host()).map_err(of_external),
            };
        }
        if let Some((package, name)) = name.split_once(':')
            && PEERS.contains(&package)
        {
            return tunelab_external::peer(package, name, self.host()).map_err(of_external);
        }
        let found = self.registry.get(name).cloned();
        found.map_err(|error| match folder.join("Cargo.toml").is_file() {
            true => Error::Invalid(format!("{error}\nif this folder's crate has the strategy, use `cargo run --` in place of `tunelab`")),
            false => Error::Invalid(error.to_string()),
        })
    }

    /// Every OpenCL device. The drivers are asked once.
    pub fn devices(&self) -> Result<&[Device], Error> {
        self.devices_of(Api::OpenCl)
    }

    /// Every CUDA device, numbered apart from those of OpenCL. The error says what is missing, and how to get it.
    pub fn cuda_devices(&self) -> Result<&[Device], Error> {
        self.devices_of(Api::Cuda)
    }

    /// The devices that [`device`](Self::device) chooses. There is at least one.
    pub(crate) fn chosen_devices_of(&self, api: Api) -> Result<Vec<Device>, Error> {
        Ok(select_devices(
            self.devices_of(api)?,
            self.device.as_deref(),
        )?)
    }

    /// The one device that `choice` names, in whichever API knows it.
    pub(crate) fn device_named(&self, choice: &str) -> Result<Vec<Device>, Error> {
        let among = |api| Ok(select_devices(self.devices_of(api)?, Some(choice))?);
        // A number is CUDA's where there is any, as in a program that uses it.
        let chosen: Result<_, Error> = among(Api::Cuda).or_else(|_| among(Api::OpenCl));
        chosen.and_then(|devices| match devices.len() {
            1 => Ok(devices),
            count => Err(Error::Invalid(format!(
                "a command runs on one device, and `{choice}` names {count}"
            ))),
        })
    }

    /// Every device of an API. Each API numbers its own, and its drivers are asked once.
    pub fn devices_of(&self, api: Api) -> Result<&[Device], Error> {
        let known = match api {
            Api::OpenCl => &self.opencl_devices,
            Api::Cuda => &self.cuda_devices,
        };
        if let Some(listed) = known.get() {
            return Ok(listed);
        }
        let listed = devices_of(api, &self.worker, &self.stop)?;
        Ok(known.get_or_init(|| listed))
    }

    /// What a strategy's process needs of it.
    pub(crate) fn host(&self) -> Host {
        Host {
            worker: self.worker.clone(),
            stop: self.stop.clone(),
        }
    }

    /// The workers for these devices: those of the experiment being read, or else new ones.
    pub(crate) fn engage(&self, devices: &[Device]) -> Arc<Crew> {
        let crews = self.crews.clone().unwrap_or_default();
        crews.engage(devices, &self.worker, self.jobs)
    }
}
