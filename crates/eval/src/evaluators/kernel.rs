//! Compiles variants in many processes at once, and measures them in one process for each device.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{Mutex, RwLock};
use tunelab_device::{
    BufferSpec, Device, Difference, Dump, Energy, Expected, Fault, Launch, Measure, Measured,
    Prepare, Resource, Stop, Task, Timing, Workload, reserve,
};
use tunelab_problems::{Instance, Kernel, Unlaunchable, resource_metrics, stage_metric};
use tunelab_records::{Measurement, Status};
use tunelab_space::{Assignment, describe as describe_values};

use super::baselines::Baselines;
use super::builds::Builds;
use super::compiler::{Build, Compiler, Errand, Hands, build_key};
use super::references::References;
use super::setback::{Setback, settle};
use super::viability::Viability;
use super::workshop::Workshop;
use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};
use crate::warnings::Warnings;

const ONE_PROCESS: &str = "the device does not open in several processes at once, as in exclusive mode, so one process \
    both compiles and measures, which is slower";

pub(super) struct KernelEvaluator {
    compiler: Compiler,
    references: References,
    baselines: Baselines,
    viability: Viability,
    builds: Arc<Builds<Build>>,
    failures: Arc<Mutex<HashMap<String, Fault>>>,
    size: Option<usize>,
    stop: Stop,
    warnings: Warnings,
}

impl KernelEvaluator {
    pub(super) fn new(
        kernel: Arc<Kernel>,
        devices: &[Device],
        environment: &Environment,
        workshop: &Workshop,
        size: Option<usize>,
    ) -> Self {
        let warnings = workshop.warnings.clone();
        Self {
            compiler: Compiler::new(
                kernel,
                environment.engage(devices),
                devices,
                &workshop.cores,
            ),
            references: References::new(warnings.clone()),
            baselines: Baselines::default(),
            viability: Viability::default(),
            builds: workshop.binaries.clone(),
            failures: workshop.failed_builds.clone(),
            size,
            stop: environment.stop.clone(),
            warnings,
        }
    }

    fn measure(&self, request: &Request<'_>, errand: &mut Errand) -> Result<Measurement, Setback> {
        let kernel = &self.compiler.kernel;
        let instance = kernel
            .variant(request.values)
            .map_err(Unlaunchable::widen)?;
        let buffers = kernel
            .buffers(request.values)
            .map_err(Unlaunchable::widen)?;
        let inspected = request.trial.and_then(|trial| trial.dump.clone());
        describe(&instance, request);
        if let Some(folder) = &inspected {
            instance.dump(folder)?;
        }
        let dump = request.dump.cloned().or(inspected.map(Dump::All));
        let key = build_key(&instance);
        let build = self.build(&instance, &key, request, errand)?;
        let launches = self.launches(&instance, &build, errand)?;
        let used = resource_metrics(&build.compiled, &launches);
        let with_facts = |mut measurement: Measurement| {
            for (name, amount) in &used {
                measurement.metrics.set(*name, *amount);
            }
            measurement
        };
        if request.demand.compile_only {
            return Ok(with_facts(Measurement::default()));
        }
        let measured = self
            .workload(buffers, request, Hands::Compilers, errand)
            .and_then(|workload| {
                // What the baseline prints is not to be shown as this variant's.
                if request.trial.is_some() {
                    self.set_up(
                        &workload,
                        &Request {
                            trial: None,
                            ..*request
                        },
                        errand,
                    )?;
                }
                let task = |device| Measure {
                    device,
                    workload: workload.clone(),
                    binary: build.compiled.binary.clone(),
                    launches: launches.clone(),
                    is_default: *request.values == kernel.example(),
                    timing: Timing {
                        energy: request.senses,
                        launches: request
                            .only_checks
                            .then_some(1)
                            .or(request.demand.launches)
                            .or(kernel.timing.launches),
                        ..kernel.timing.clone()
                    },
                    // A slow variant can draw little, and metrics need its energy too.
                    best: request.time_to_beat().filter(|_| !request.senses),
                    timeout: kernel.timeouts.run,
                    compile_timeout: kernel.timeouts.compile,
                    dump: dump.clone(),
                };
                self.on_device(task, request, errand)
            });
        if let Err(Setback::Run(Error::Baseline)) = measured {
            self.builds.pin(&key, &build);
        }
        let measured = measured?;
        for doubt in &measured.doubts {
            self.warnings.give_doubt(doubt);
        }
        let measurement = with_facts(measurement(&instance, measured, request.baseline));
        if let Some(time) = measurement.get("time") {
            self.builds.note_time(&key, time);
        }
        Ok(measurement)
    }

    /// The buffers, with what their contents are checked against.
    fn workload(
        &self,
        buffers: Vec<BufferSpec>,
        request: &Request<'_>,
        hands: Hands,
        errand: &Errand,
    ) -> Result<Workload, Setback> {
        let baseline = |values| {
            self.baselines.get(
                &self.compiler,
                &self.builds,
                values,
                hands,
                errand,
                &self.warnings,
            )
        };
        let mut workload = Workload {
            size: self.size,
            buffers,
            reference: self
                .references
                .get(&self.compiler, request.values, errand)?,
            baseline: request.baseline.map(baseline).transpose()?,
        };
        // The variant that is to become the baseline has nothing to be compared with.
        if self.compiler.kernel.compares_variants() && workload.baseline.is_none() {
            for buffer in &mut workload.buffers {
                buffer.expected = Expected::Anything;
            }
        }
        Ok(workload)
    }

    fn build(
        &self,
        instance: &Instance<'_>,
        key: &str,
        request: &Request<'_>,
        errand: &mut Errand,
    ) -> Result<Arc<Build>, Setback> {
        if let Some(build) = self.builds.get(key, request) {
            return Ok(build);
        }
        if let Some(fault) = self.failures.lock().get(key).filter(|_| request.is_known) {
            return Err(fault.clone().into());
        }
        let build = self.compiler.build(instance, Hands::Compilers, errand);
        if let Err(Setback::Variant(fault)) = &build {
            self.failures.lock().insert(key.to_owned(), fault.clone());
        }
        // Whoever looks into one variant wants that variant's log.
        if let Err(Setback::Variant(Fault {
            status: Status::Compile,
            ..
        })) = &build
            && request.trial.is_none()
        {
            self.viability.ensure_hope(&self.compiler, errand)?;
        }
        let build = Arc::new(build?);
        request.note("compiler log", || build.compiled.log.clone());
        self.failures.lock().remove(key);
        self.builds
            .add(key, request, &build, build.compiled.binary.bytes.len());
        Ok(build)
    }

    fn launches(
        &self,
        instance: &Instance<'_>,
        build: &Build,
        errand: &Errand,
    ) -> Result<Vec<Launch>, Setback> {
        let mismatch = match self.compiler.launches(instance, build) {
            Ok(launches) => {
                self.viability.note_survivor();
                return Ok(launches);
            }
            Err(mismatch) => mismatch,
        };
        self.viability.ensure_hope(&self.compiler, errand)?;
        self.warnings.give(format!(
            "some variants cannot be launched: {}",
            mismatch.message
        ));
        Err(Fault::new(mismatch.status, mismatch.message).into())
    }

    /// Has a measuring worker do the task for its device, with that device to itself.
    fn on_device<T: Task>(
        &self,
        task: impl Fn(Device) -> T,
        request: &Request<'_>,
        errand: &mut Errand,
    ) -> Result<T::Answer, Setback> {
        self.compiler.crew.with(Hands::Measurer, |member| {
            if let Some(baseline) = request.baseline {
                self.baselines.ensure_sound(baseline)?;
            }
            let _alone = self.compiler.cores.as_deref().map(RwLock::write);
            let _undisturbed = request.senses.then(|| member.calm.write());
            let _reserved = reserve(&Resource::of(&member.device), &errand.stop, &|text| {
                self.warnings.give(text)
            })?;
            let outcome =
                self.compiler
                    .call(&mut member.worker, task(member.device.clone()), errand);
            request.note("printed", || member.worker.printed().to_owned());
            match (outcome, request.baseline) {
                (Err(Setback::Variant(fault)), Some(baseline)) if fault.is_of_baseline => {
                    Err(self.baselines.note_failure(baseline).into())
                }
                (outcome, _) => outcome,
            }
        })
    }

    fn prepare_for(&self, values: &Assignment) -> Result<(), Setback> {
        let errand = &mut Errand::new(self.stop.clone());
        let buffers = self
            .compiler
            .kernel
            .buffers(values)
            .map_err(Unlaunchable::widen)?;
        let request = &Request {
            baseline: self.compiler.kernel.compares_variants().then_some(values),
            ..Request::new(values)
        };
        // The reference may compile only for a variant that is yet to come. If for none, that one says so.
        let Ok(workload) = self.workload(buffers, request, Hands::Measurer, errand) else {
            return Ok(());
        };
        self.set_up(&workload, request, errand)
    }

    fn set_up(
        &self,
        workload: &Workload,
        request: &Request<'_>,
        errand: &mut Errand,
    ) -> Result<(), Setback> {
        let task = |device| Prepare {
            device,
            workload: workload.clone(),
        };
        self.on_device(task, request, errand)
    }
}

impl Evaluator for KernelEvaluator {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let mut errand = Errand::new(request.stop_or(&self.stop));
        let outcome = self.measure(request, &mut errand);
        if outcome.is_ok()
            && let Some(crash) = &errand.forgiven
        {
            self.warnings.give_of_second_try(request.values, crash);
        }
        if outcome.is_ok() && self.compiler.crew.is_alone() {
            self.warnings.give(ONE_PROCESS.to_owned());
        }
        settle(outcome, errand.cost)
    }

    fn prepare(&self) -> Result<(), Error> {
        match self.prepare_for(&self.compiler.kernel.example()) {
            Err(Setback::Run(error)) if !matches!(error, Error::Baseline) => Err(error),
            // A failure that is the example's own comes up again if that variant is evaluated.
            _ => Ok(()),
        }
    }

    fn release(&self) {
        self.compiler.crew.release();
        self.builds.clear();
    }
}

fn measurement(
    instance: &Instance<'_>,
    measured: Measured,
    baseline: Option<&Assignment>,
) -> Measurement {
    let mut measurement = Measurement::timed(measured.samples);
    measurement.cut_short = measured.cut_short;
    measurement.agrees = measured.agrees;
    if let Some(Difference {
        buffers,
        mut log,
        skips_work,
        ..
    }) = measured.difference
    {
        if let Some(baseline) = baseline {
            log = format!("against the baseline, {}: {log}", describe_values(baseline));
        }
        measurement.set_aside(buffers, log);
        measurement.skips_work = skips_work;
    }
    for (name, value) in measured.energy.iter().flat_map(Energy::results) {
        measurement.metrics.set(name, value);
    }
    let stages = instance.timed_stages();
    if stages.len() > 1 {
        for (stage, time) in stages.into_iter().zip(measured.stages) {
            let name = stage_metric(stage);
            let earlier = measurement.metrics.get(&name).unwrap_or(0.0);
            measurement.metrics.set(name, earlier + time);
        }
    }
    measurement
}

fn describe(instance: &Instance<'_>, request: &Request<'_>) {
    request.note("definitions", || {
        instance
            .definitions
            .iter()
            .map(|(name, text)| format!("{name}={text}"))
            .join(" ")
    });
    request.note("build options", || match instance.options.as_str() {
        "" => "none".to_owned(),
        options => options.to_owned(),
    });
    for launch in &instance.launches {
        request.note("launch", || describe_launch(launch));
    }
}

fn describe_launch(launch: &Launch) -> String {
    let mut text = format!("{}: global {:?}, local ", launch.entry, launch.global);
    if launch.local.is_empty() {
        text += "left to the driver";
    } else {
        text += &format!("{:?}", launch.local);
    }
    if let Some(grid) = launch.grid() {
        text += &format!(", grid {grid:?}");
    }
    if launch.shared_bytes > 0 {
        text += &format!(", {} bytes of dynamic shared memory", launch.shared_bytes);
    }
    text
}
