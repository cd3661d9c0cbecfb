//! Turns a kernel's variants and its reference into binaries whose arguments have been checked.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{Mutex, RwLock};
use tunelab_device::{
    Compile, Compiled, Device, DeviceError, Fault, Launch, Refusal, ResolveTypes, SourceCode, Stop,
    Task, TypeName, Worker, compiler_folders, ensure_room,
};
use tunelab_problems::{
    Instance, Kernel, Mismatch, Typedefs, needs_own_typedefs, relocate_log, typedef_names,
};
use tunelab_records::{Cost, Status, hash_bytes};

use super::setback::Setback;
use crate::crew::Crew;
pub(super) use crate::crew::Hands;

/// One problem's use of the worker processes.
pub(super) struct Compiler {
    pub(super) kernel: Arc<Kernel>,
    pub(super) crew: Arc<Crew>,
    /// On a CPU device, compilers hold this for reading and the measurer for writing.
    pub(super) cores: Option<Arc<RwLock<()>>>,
    /// The folders whose disks must have room for a failure to be the variant's.
    folders: Vec<PathBuf>,
    /// What they stood for in the first program that had them.
    typedefs: Mutex<Typedefs>,
}

/// What one evaluation has spent, and what ends it early.
pub(super) struct Errand {
    pub(super) stop: Stop,
    pub(super) cost: Cost,
    /// A crash that did not happen again at the second try.
    pub(super) forgiven: Option<Fault>,
}

impl Errand {
    pub(super) fn new(stop: Stop) -> Self {
        Self {
            stop,
            cost: Cost::default(),
            forgiven: None,
        }
    }
}

/// A program that has compiled.
pub(super) struct Build {
    pub(super) compiled: Compiled,
    /// What the typedefs in its signatures stand for.
    typedefs: Typedefs,
}

/// What tells one build from another. Sizes that are only passed as arguments have no part in it.
pub(super) fn build_key(instance: &Instance<'_>) -> String {
    let entries = instance.launches.iter().map(|launch| &launch.entry);
    let symbols = instance.symbols();
    hash_bytes(
        [&instance.text, &instance.options]
            .into_iter()
            .chain(entries)
            .chain(&symbols)
            .join("\0"),
    )
}

impl Compiler {
    pub(super) fn new(
        kernel: Arc<Kernel>,
        crew: Arc<Crew>,
        devices: &[Device],
        cores: &Arc<RwLock<()>>,
    ) -> Self {
        Self {
            kernel,
            crew,
            cores: devices.iter().any(Device::is_cpu).then(|| cores.clone()),
            folders: devices.first().map(compiler_folders).unwrap_or_default(),
            typedefs: Mutex::default(),
        }
    }

    pub(super) fn build(
        &self,
        instance: &Instance<'_>,
        hands: Hands,
        errand: &mut Errand,
    ) -> Result<Build, Setback> {
        let code = instance.code()?;
        let task = |device| Compile {
            device,
            code: code.clone(),
            entries: instance
                .launches
                .iter()
                .map(|launch| launch.entry.clone())
                .unique()
                .collect(),
            symbols: instance.symbols(),
            timeout: self.kernel.timeouts.compile,
        };
        let mut outcome = self.have_compiled(task, hands, errand);
        if let Ok(Compiled { log, .. }) | Err(Setback::Variant(Fault { log, .. })) = &mut outcome {
            *log = relocate_log(log, &code);
        }
        let compiled = outcome?;

        let names = typedef_names(&compiled);
        let mut known = self.typedefs.lock();
        let is_new = names.iter().any(|name| !known.contains_key(name));
        if is_new {
            known.extend(self.resolve(&code, &names, errand)?);
        }
        let typedefs = known.clone();
        drop(known);
        let mut build = Build { compiled, typedefs };
        // A typedef can stand for something else in this variant than in the first.
        let is_in_doubt = self.launches(instance, &build).is_err()
            || needs_own_typedefs(instance, &build.compiled);
        if is_in_doubt && !is_new && !names.is_empty() {
            build.typedefs = self.resolve(&code, &names, errand)?;
        }
        Ok(build)
    }

    /// The launches of what has been built, unless the problem file disagrees with it.
    pub(super) fn launches(
        &self,
        instance: &Instance<'_>,
        build: &Build,
    ) -> Result<Vec<Launch>, Mismatch> {
        self.kernel.fit(instance, &build.compiled, &build.typedefs)
    }

    /// Has `worker` do a task. What fails while a disk is full ends the run, and is held against no variant.
    pub(super) fn call<T: Task>(
        &self,
        worker: &mut Worker,
        task: T,
        errand: &mut Errand,
    ) -> Result<T::Answer, Setback> {
        let outcome = worker.call(task, &errand.stop);
        errand.cost += worker.cost();
        if let Some(fault) = worker.forgiven() {
            errand.forgiven = Some(fault.clone());
        }
        match &outcome {
            Err(Refusal::Variant(fault))
                if matches!(fault.status, Status::Incorrect | Status::Limit) => {}
            Err(Refusal::Variant(fault)) => ensure_room(&fault.log, &self.folders)?,
            Err(Refusal::Run(DeviceError::Problem(cause) | DeviceError::Worker(cause))) => {
                ensure_room(cause, &self.folders)?;
            }
            _ => {}
        }
        outcome.map_err(Refusal::widen)
    }

    fn resolve(
        &self,
        code: &SourceCode,
        names: &[TypeName],
        errand: &mut Errand,
    ) -> Result<Typedefs, Setback> {
        let timeout = self.kernel.timeouts.compile;
        let task = |device| ResolveTypes {
            device,
            code: code.clone(),
            names: names.to_vec(),
            timeout,
        };
        let meanings = self.have_compiled(task, Hands::Compilers, errand)?;
        Ok(names.iter().cloned().zip(meanings).collect())
    }

    fn have_compiled<T: Task>(
        &self,
        task: impl Fn(Device) -> T,
        hands: Hands,
        errand: &mut Errand,
    ) -> Result<T::Answer, Setback> {
        self.crew.with(hands, |member| {
            let _sharing = self.cores.as_deref().map(RwLock::read);
            let _opening = member.worker.must_start().then(|| member.calm.read());
            self.call(&mut member.worker, task(member.device.clone()), errand)
        })
    }
}
