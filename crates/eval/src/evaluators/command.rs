//! Tunes any program: builds run in parallel, runs run alone, each variant in a folder of its own.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::RwLock;
use tunelab_device::{
    CommandOutput, Device, Fault, Resource, RunCommand, Stop, Timing, ToBeat, Worker, ensure_room,
    reserve,
};
use tunelab_problems::{CommandTemplate, Step};
use tunelab_records::{Cost, Measurement, Status, median};

use super::builds::Builds;
use super::printed;
use super::setback::{Setback, settle};
use super::variant_folder::VariantFolder;
use super::workshop::Workshop;
use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};
use crate::pool::Pool;
use crate::warnings::Warnings;

pub(super) struct CommandEvaluator {
    template: CommandTemplate,
    /// The template that builds. It is that of the problem's own size, if the build does not read the size.
    builder: CommandTemplate,
    /// The size that `builder` is for.
    built_size: Option<usize>,
    /// When each program that all variants share had last changed, before the first build.
    programs_changed: Vec<SystemTime>,
    workers: Pool<Worker>,
    /// Builds hold this for reading, and a run for writing.
    cores: Arc<RwLock<()>>,
    folders: Arc<Builds<VariantFolder>>,
    /// The device that it runs on, beside the host's cores.
    device: Option<Resource>,
    stop: Stop,
    warnings: Warnings,
}

/// One try at a variant.
struct Attempt<'a> {
    request: &'a Request<'a>,
    stop: Stop,
    cost: Cost,
    /// It outlives a failure, so that it can be seen to have filled the disk.
    folder: Option<Arc<VariantFolder>>,
}

impl CommandEvaluator {
    pub(super) fn new(
        template: CommandTemplate,
        devices: &[Device],
        environment: &Environment,
        workshop: &Workshop,
        size: Option<usize>,
    ) -> Self {
        let own = workshop.own_command.get_or_init(|| template.clone());
        let built_size = size.filter(|_| !template.builds_like(own));
        let workers = (0..environment.jobs.max(1)).map(|_| Worker::new(&environment.worker));
        Self {
            programs_changed: template
                .shared_programs()
                .into_iter()
                .map(|(_, changed)| changed)
                .collect(),
            builder: built_size.map_or(own, |_| &template).clone(),
            built_size,
            template,
            workers: Pool::new(workers),
            cores: workshop.cores.clone(),
            folders: workshop.folders.clone(),
            device: devices
                .first()
                .filter(|device| !device.is_cpu())
                .map(Resource::of),
            stop: environment.stop.clone(),
            warnings: workshop.warnings.clone(),
        }
    }

    fn key(&self, request: &Request<'_>) -> String {
        serde_json::json!((self.built_size, request.values)).to_string()
    }

    fn begin<'a>(&self, request: &'a Request<'a>) -> Attempt<'a> {
        Attempt {
            request,
            stop: request.stop_or(&self.stop),
            cost: Cost::default(),
            folder: None,
        }
    }

    /// Builds and runs a variant. What fails while the disk is full ends the run, and is not held against it.
    fn carry_out(&self, attempt: &mut Attempt<'_>) -> Result<Measurement, Setback> {
        let outcome =
            self.build(attempt)
                .and_then(|folder| match attempt.request.demand.compile_only {
                    true => Ok(Measurement::default()),
                    false => self.run(&folder, attempt),
                });
        let folders = [std::env::temp_dir()];
        match &outcome {
            Err(Setback::Variant(fault)) => ensure_room(&fault.log, &folders)?,
            Err(Setback::Run(error)) if !error.is_stop() => {
                ensure_room(&error.to_string(), &folders)?
            }
            _ => {}
        }
        outcome
    }

    fn build(&self, attempt: &mut Attempt<'_>) -> Result<Arc<VariantFolder>, Setback> {
        let request = attempt.request;
        if let Some(folder) = self.folders.get(&self.key(request), request) {
            return Ok(folder);
        }
        let _sharing = self.cores.read();
        let folder = Arc::new(VariantFolder::new()?);
        attempt.folder = Some(folder.clone());
        self.template.copy_files(&folder.working())?;
        if self.template.has_build() {
            let task = self.command(Step::Build, request, &folder)?;
            request.note("build", || format!("{:?}", task.arguments));
            let built = self.workers.with(|worker| {
                let output = call(worker, task, attempt)?;
                request.note("compiler log", || output.text + worker.printed());
                Ok::<_, Setback>(())
            });
            // Builds that write one file can also make each other fail.
            let mut programs = self.template.shared_programs().into_iter();
            if let Some((word, _)) =
                programs.find(|(_, changed)| !self.programs_changed.contains(changed))
            {
                return Err(Error::Invalid(format!("the build writes `{word}`, which all variants share, so one would be timed for another; build in \
                     the variant's own folder, which is the current one, and list the sources in `files`")).into());
            }
            built?;
        }
        let bytes = folder.keep()?;
        self.folders
            .add(&self.key(request), request, &folder, bytes);
        Ok(folder)
    }

    fn command(
        &self,
        step: Step,
        request: &Request<'_>,
        folder: &VariantFolder,
    ) -> Result<RunCommand, Setback> {
        let template = if matches!(step, Step::Build) {
            &self.builder
        } else {
            &self.template
        };
        let mut task = template.command(step, request.values, &folder.working())?;
        let temporary = folder.temporary().display().to_string();
        task.environment.insert(0, ("TMPDIR".to_owned(), temporary));
        Ok(task)
    }

    fn run(
        &self,
        folder: &VariantFolder,
        attempt: &mut Attempt<'_>,
    ) -> Result<Measurement, Setback> {
        let request = attempt.request;
        let task = self.command(Step::Run, request, folder)?;
        request.note("run", || format!("{:?}", task.arguments));
        let _alone = self.cores.write();
        let hold = |resource| reserve(resource, &attempt.stop, &|text| self.warnings.give(text));
        let host = Resource::host();
        let _reserved = (hold(&host)?, self.device.as_ref().map(hold).transpose()?);
        let mut reported = Vec::new();
        let mut launch = || {
            folder.restore()?;
            let outcome = self
                .workers
                .with(|worker| call(worker, task.clone(), attempt));
            let output = self.heed_verdict(outcome)?;
            let results =
                printed::results(&self.template, output.text.trim_end(), request.needs_time)?;
            let time = results.get("time").copied().unwrap_or(output.milliseconds);
            reported.push(results);
            Ok::<_, Setback>(time)
        };
        let first = launch()?;
        let timing = Timing {
            launches: request.demand.launches.or(self.template.timing.launches),
            ..self.template.timing.clone()
        };
        let (samples, cut_short) = if self.template.deterministic {
            (vec![first], false)
        } else {
            timing.sample(first, request.best_time.map(ToBeat::loosely), launch)?
        };
        let counted = &reported[reported.len() - samples.len()..];
        let mut measurement = Measurement::timed(samples);
        measurement.cut_short = cut_short;
        self.folders.note_time(
            &self.key(request),
            measurement.time.unwrap_or(f64::INFINITY),
        );
        for name in self.template.reports.iter().filter(|name| *name != "time") {
            let typical = median(counted.iter().map(|results| results[name]));
            measurement
                .metrics
                .set(name.as_str(), typical.unwrap_or(f64::NAN));
        }
        Ok(measurement)
    }

    /// A run that says it is wrong is `incorrect`, wherever it says so and however it then ends.
    fn heed_verdict(
        &self,
        outcome: Result<CommandOutput, Setback>,
    ) -> Result<CommandOutput, Setback> {
        let printed = match &outcome {
            Ok(output) => output.text.trim_end(),
            Err(Setback::Variant(fault)) => &fault.log,
            Err(Setback::Run(_)) => return outcome,
        };
        if printed::admits_being_wrong(&self.template, printed) {
            return Err(Fault::new(Status::Incorrect, printed).into());
        }
        outcome
    }
}

fn call(
    worker: &mut Worker,
    task: RunCommand,
    attempt: &mut Attempt<'_>,
) -> Result<CommandOutput, Setback> {
    let outcome = worker.call_once(task, &attempt.stop);
    attempt.cost += worker.cost();
    outcome.map_err(|refusal| refusal.widen())
}

impl Evaluator for CommandEvaluator {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let mut attempt = self.begin(request);
        let crash = match self.carry_out(&mut attempt) {
            Err(Setback::Variant(fault)) if fault.deserves_second_try() => fault,
            outcome => return settle(outcome, attempt.cost),
        };
        // What was killed can have left half a file, so the second try begins in a new folder.
        self.folders.forget(&self.key(request));
        attempt = self.begin(request);
        let outcome = self.carry_out(&mut attempt);
        if outcome.is_ok() {
            self.warnings.give_of_second_try(request.values, &crash);
        }
        settle(outcome, attempt.cost)
    }

    fn release(&self) {
        self.workers.for_each_idle(Worker::dismiss);
        self.folders.clear();
    }
}
