//! `tunelab submit`.

mod earlier;
mod extras;
mod forward;
mod shards;
mod slurm;

use std::io::{self, Write};
use std::path::{self, Path};

use clap::Args;
use earlier::{Standing, Submission, cannot_tell};
use forward::Forwarded;
use itertools::Itertools;
use shards::Shards;
use slurm::{SlurmJob, command_line, path_text, queued};
use tunelab_eval::{Environment, Error, Experiment};
use tunelab_records::{hash_bytes, hash_file};

use crate::error::CommandError;
use crate::invocation::Invocation;
use crate::output::notify;
use crate::terminal::Terminal;

/// Runs an experiment's unfinished shards as a Slurm job array, then merges and reports them
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab submit study.toml --out results/study --shards 16 --time 2:00:00
  tunelab submit live.toml --out results/live --partition gpu --gpus 1 --sbatch=--exclusive --dry-run")]
pub(super) struct Submit {
    /// How many parts the runs are split into [default: as before, or 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    shards: Option<u16>,
    /// The partition
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The partition of the job that merges the shards, which needs no GPU [default: that of the shards]
    #[arg(long, value_name = "NAME")]
    merge_partition: Option<String>,
    /// The GPUs of each shard, such as 1 or a100:2
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// The time limit of each job, such as 90 (minutes) or 2:00:00
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// One more argument for sbatch, such as --sbatch=--mem=8G; may be repeated
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Prints the commands and scripts, and neither writes nor submits them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    forwarded: Forwarded,
    /// The words that start tunelab in a job.
    #[arg(skip)]
    program: Vec<String>,
}

impl Submit {
    pub(super) fn execute(
        mut self,
        invocation: &Invocation,
        terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.program = invocation.program()?;
        extras::check(&self.sbatch)?;
        let submission = self.submission(terminal.caller.environment)?;
        let run = &self.forwarded.run;
        let folder = path::absolute(
            run.runner
                .out
                .clone()
                .unwrap_or_else(|| tunelab_tasks::default_folder(&run.experiment)),
        )?;
        if submission.is_merged(&folder)? {
            let folder = folder.display();
            writeln!(output, "{folder} is finished; there is nothing to submit")?;
            return Ok(());
        }
        let shards = Shards::find(&folder, self.shards.map(usize::from))?;
        let standings: Vec<Standing> = shards
            .folders()
            .map(|shard| submission.standing_of_shard(&shard))
            .try_collect()?;
        let unfinished = standings
            .iter()
            .positions(|standing| standing.has_work())
            .collect_vec();
        if unfinished.is_empty() && standings.contains(&Standing::Unchecked) {
            return Err(cannot_tell(
                shards.root(),
                ", or join them as they are with `tunelab merge`",
            ));
        }
        let array = if unfinished.is_empty() {
            None
        } else {
            Some(self.array_job(&folder, &shards, &unfinished)?)
        };
        let mut merge = self.merge_job(&folder, &shards)?;
        // If its job refuses or never starts, an outdated shard still looks finished to the merge.
        merge.needs_success = standings.contains(&Standing::Outdated);
        if self.dry_run {
            return Ok(write_dry_run(array.as_ref(), &merge, output)?);
        }
        if shards.were_submitted() {
            refuse_if_queued(&merge.name, &folder)?;
        }
        let array_id = match array {
            Some(array) => Some(array.submit(None)?),
            None => None,
        };
        // The folders fix the number of shards, so they are made only once Slurm has accepted that number.
        shards.create()?;
        if submission.options.restart {
            earlier::set_aside(&folder)?;
        }
        if let Some(id) = &array_id {
            writeln!(
                output,
                "job {id} runs {} of {} shards",
                unfinished.len(),
                shards.count()
            )?;
        }
        let id = self.submit_merge(merge, array_id.as_deref())?;
        Ok(writeln!(
            output,
            "job {id} merges the shards and writes {}",
            folder.join("report.html").display()
        )?)
    }

    /// A partition can insist on a GPU for every job.
    fn submit_merge(
        &self,
        mut merge: SlurmJob,
        after: Option<&str>,
    ) -> Result<String, CommandError> {
        let refusal = match merge.submit(after) {
            Err(refusal) if self.merge_partition.is_none() => refusal,
            outcome => return outcome,
        };
        let Some(gpus) = &self.gpus else {
            return Err(refusal);
        };
        let one = gpus
            .rsplit_once(':')
            .map_or("1".to_owned(), |(kind, _)| format!("{kind}:1"));
        merge.options.push(format!("--gres=gpu:{one}"));
        let id = merge.submit(after).map_err(|_| refusal)?;
        notify("Slurm took the merge only with a GPU; --merge-partition can send it elsewhere");
        Ok(id)
    }

    fn submission(&self, mut environment: Environment) -> Result<Submission, CommandError> {
        let run = &self.forwarded.run;
        run.target.apply(&mut environment)?;
        run.runner.apply(&mut environment);
        let options = run.runner.options();
        let experiment = match Experiment::read(&run.experiment, &environment) {
            Err(Error::Device(cause)) => {
                notify(format!(
                    "warning: only the jobs can check the live problems: {cause}"
                ));
                None
            }
            Err(error) => return Err(error.into()),
            Ok(experiment) => Some(experiment),
        };
        if let Some(experiment) = &experiment {
            experiment.check_options(&options)?;
            tunelab_tasks::check_settings(&environment, experiment.problems())?;
        }
        let source_hash = hash_file(&run.experiment)?;
        Ok(Submission {
            experiment,
            source_hash,
            options,
            is_rework: self.forwarded.is_rework,
        })
    }

    fn array_job(
        &self,
        folder: &Path,
        shards: &Shards,
        unfinished: &[usize],
    ) -> Result<SlurmJob, CommandError> {
        let run = &self.forwarded.run;
        let mut words = self.program.clone();
        words.push("run".to_owned());
        words.push(path_text(&path::absolute(&run.experiment)?)?);
        words.extend(self.forwarded.words.iter().cloned());
        let index = "\"$SLURM_ARRAY_TASK_ID\"";
        let count = shards.count();
        let out = shard_in_script(shards, index)?;
        // With `exec`, Slurm's signal at the time limit reaches tunelab itself.
        let script = format!(
            "exec {} --shard {index}/{count} --out {out}",
            command_line(words)
        );
        let mut job = self.job(folder, "shard", "%A_%a", script)?;
        job.options.push(format!("--array={}", ranges(unfinished)));
        if let Some(jobs) = run.runner.jobs {
            job.options.push(format!("--cpus-per-task={jobs}"));
        }
        if let Some(gpus) = &self.gpus {
            // Unlike --gpus, this works with every way in which a cluster allocates its nodes.
            job.options.push(format!("--gres=gpu:{gpus}"));
        }
        job.options.extend(self.sbatch.iter().cloned());
        Ok(job)
    }

    fn merge_job(&self, folder: &Path, shards: &Shards) -> Result<SlurmJob, CommandError> {
        let program = command_line(self.program.clone());
        let out = command_line([path_text(folder)?]);
        let each = shard_in_script(shards, "*")?;
        let script = format!(
            "{program} merge {each} --out {out} >/dev/null &&\nexec {program} report {out}"
        );
        let mut job = self.job(folder, "merge", "%j", script)?;
        job.options.extend(extras::without_array(&self.sbatch));
        if let Some(partition) = &self.merge_partition {
            job.options
                .retain(|option| !option.starts_with("--partition="));
            job.options.push(format!("--partition={partition}"));
        }
        Ok(job)
    }

    fn job(
        &self,
        folder: &Path,
        kind: &str,
        log_id: &str,
        script: String,
    ) -> Result<SlurmJob, CommandError> {
        let name = format!("tunelab-{:.8}", hash_bytes(path_text(folder)?.as_bytes()));
        let mut job = SlurmJob::new(name, &folder.join("slurm"), kind, log_id, script)?;
        let shared = [
            ("partition", &self.partition),
            ("time", &self.time),
            ("account", &self.account),
        ];
        for (key, value) in shared {
            if let Some(value) = value {
                job.options.push(format!("--{key}={value}"));
            }
        }
        Ok(job)
    }
}

fn write_dry_run(
    array: Option<&SlurmJob>,
    merge: &SlurmJob,
    output: &mut dyn Write,
) -> io::Result<()> {
    let Some(array) = array else {
        return write!(output, "{}", merge.describe(None));
    };
    writeln!(output, "{}", array.describe(None))?;
    write!(output, "{}", merge.describe(Some("ARRAY_JOB_ID")))
}

fn refuse_if_queued(job_name: &str, folder: &Path) -> Result<(), CommandError> {
    let ids = queued(job_name)?;
    if ids.is_empty() {
        return Ok(());
    }
    Err(CommandError::Other(format!(
        "jobs for {} are still in the queue; wait for them, or end them with `scancel {}`",
        folder.display(),
        ids.join(" ")
    )))
}

/// The folder of a shard, quoted but for its `index`, which the shell is to expand.
fn shard_in_script(shards: &Shards, index: &str) -> Result<String, CommandError> {
    let root = command_line([path_text(shards.root())?]);
    Ok(format!("{root}/{}", shards.name(index)))
}

/// Rising numbers as Slurm writes them, such as `0-2,5`.
fn ranges(numbers: &[usize]) -> String {
    let range = |stretch: &[usize]| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}
