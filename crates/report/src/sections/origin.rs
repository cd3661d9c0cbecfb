//! What is needed to repeat an experiment.

use itertools::Itertools;
use tunelab_records::journal::Check;
use tunelab_records::{Budget, Cache};

use super::block::PageBlock;
use crate::study::Study;
use crate::table::{ReportTable, row};
use crate::words::{counted, printable, short_number};

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    vec![
        PageBlock::Table(experiment(study)),
        PageBlock::Table(problems(study)),
        PageBlock::Table(strategies(study)),
        PageBlock::Table(inputs(study)),
    ]
    .into_iter()
    .chain(command(study).map(PageBlock::Text))
    .collect()
}

fn command(study: &Study) -> Option<String> {
    let plan = study.results.plan();
    if plan.file.is_empty() {
        return None;
    }
    let file = shlex::try_quote(&plan.file).ok()?;
    let mut text = format!("To repeat it, run `tunelab run {file} --restart`.");
    if plan.problems.iter().all(|problem| problem.replayed) {
        text += " `tunelab bundle` packs it for others, who check it with `tunelab reproduce`.";
    }
    Some(printable(&text))
}

fn experiment(study: &Study) -> ReportTable {
    let plan = study.results.plan();
    let facts = [
        ("Experiment", plan.name.clone()),
        ("Hash of its file", plan.source_hash.clone()),
        ("Seed", plan.seed.to_string()),
        ("Repeats", plan.repeats.to_string()),
        ("Run by tunelab", plan.version.clone()),
        ("Hash of its executable", plan.build.clone()),
        ("Processor", plan.processor.clone()),
        ("Reported by tunelab", env!("CARGO_PKG_VERSION").to_owned()),
    ];
    let rows = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| row![name, value]);
    let caption = "One seed gives one replayed result, for one build on one model of processor.";
    ReportTable::new("experiment", caption, ["Fact", "Value"], rows)
}

fn limits(budget: Budget) -> String {
    let mut limits = Vec::new();
    if let Some(count) = budget.evaluations {
        limits.push(counted(count, "evaluation"));
    }
    if let Some(count) = budget.launches {
        limits.push(format!(
            "{count} launch{}",
            if count == 1 { "" } else { "es" }
        ));
    }
    if let Some(seconds) = budget.seconds {
        limits.push(format!("{} s", short_number(seconds)));
    }
    if let Some(target) = budget.target {
        limits.push(format!("target {target}"));
    }
    limits.join(", ")
}

fn problems(study: &Study) -> ReportTable {
    let rows = study.problems.iter().map(|problem| {
        let plan = &problem.results.plan;
        let origin = &plan.provenance;
        let noise = plan.noise.map(|deviation| format!("noise {deviation}"));
        let machine = plan.machine.map(|machine| {
            format!(
                "a machine with {} and {}",
                counted(machine.compilers, "compiler"),
                counted(machine.devices, "device")
            )
        });
        let sizes = (!plan.sizes.is_empty()).then(|| {
            counted(
                plan.sizes.len(),
                if plan.has_many_sizes() {
                    "size"
                } else {
                    "cheaper size"
                },
            )
        });
        let marks = [
            (plan.replayed, "replayed"),
            (!plan.replayed, "live"),
            (problem.results.check() == Check::Nothing, "unverified"),
            (
                problem.results.check() == Check::VariantsAgree,
                "variants agree",
            ),
            (origin.cache == Some(Cache::Warm), "warm cache"),
            (origin.cache == Some(Cache::Cold), "cold cache"),
            (plan.noisy, "noisy"),
            (origin.synthetic, "synthetic"),
            (origin.partial, "partial"),
        ];
        let marks = marks
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, mark)| mark.to_string())
            .chain(noise)
            .chain(machine)
            .chain(sizes)
            .join(", ");
        row![
            problem.name(),
            marks,
            origin.device.to_string(),
            plan.count.clone(),
            plan.objective.to_string(),
            problem.optimum(),
            limits(plan.budget)
        ]
    });
    let headings = [
        "Problem",
        "Data",
        "Device",
        "Configurations",
        "Objective",
        "Best",
        "Budget",
    ];
    ReportTable::new(
        "problems",
        "The problems. Times are in milliseconds.",
        headings,
        rows,
    )
}

fn strategies(study: &Study) -> ReportTable {
    let rows = study.strategies.iter().map(|entrant| {
        let plan = entrant.plan;
        let options = plan
            .options
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ");
        row![
            &*plan.label,
            &*plan.name,
            plan.revision as usize,
            &*plan.build,
            options,
            &*plan.display,
            &*plan.seed_group,
            plan.priors
                .as_ref()
                .map(|hashes| format!("[{}]", hashes.join(", ")))
        ]
    });
    let caption = "The strategies, with every option.";
    ReportTable::new(
        "strategies",
        caption,
        [
            "Label",
            "Strategy",
            "Revision",
            "Build",
            "Options",
            "Display",
            "Seed group",
            "Priors",
        ],
        rows,
    )
}

fn inputs(study: &Study) -> ReportTable {
    let rows = study.problems.iter().flat_map(|problem| {
        let plan = &problem.results.plan;
        let origin = &plan.provenance;
        let in_flight = if plan.in_flight > 1 {
            plan.in_flight.to_string()
        } else {
            String::new()
        };
        let constants = origin
            .constants
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ");
        let facts = [
            ("tags", plan.tags.join(", ")),
            ("family", plan.family.clone()),
            ("evaluations in flight", in_flight),
            ("constants", constants),
            ("kernel source", origin.source_hash.clone()),
            ("measured by", origin.command.clone()),
            ("credit", origin.credit.clone()),
        ];
        let fingerprints = plan
            .fingerprints
            .iter()
            .map(|(name, value)| (name.as_str(), value.clone()));
        let known = fingerprints
            .chain(facts)
            .filter(|(_, value)| !value.is_empty());
        known.map(|(name, value)| row![problem.name(), name, value])
    });
    ReportTable::new(
        "inputs",
        "The files and settings that results depend on.",
        ["Problem", "Input", "Hash or value"],
        rows,
    )
}
