//! The result of tuning one problem.

use itertools::Itertools;
use tunelab_records::journal::ProblemResults;
use tunelab_space::Value;

use super::block::PageBlock;
use super::caveats::caveats;
use super::objective::{quantity, shown};
use crate::study::{StudiedProblem, Study};
use crate::table::{ReportTable, row};
use crate::words::{counted, number};

const MOST_SET_ASIDE: usize = 20;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut blocks = Vec::new();
    if let Some(problem) = study.problems.first()
        && let Some((values, result)) = study.results.winner(problem.results)
    {
        let mut verdict = verdict(problem, result);
        if let Some(caution) = study.results.caution(problem.results) {
            verdict += &format!(" This winner is {caution}.");
        }
        blocks.push(PageBlock::Verdict(verdict));
        blocks.push(PageBlock::Table(configuration(problem.results, values)));
        if !problem.results.finalists.is_empty() {
            blocks.push(PageBlock::Table(finalists(problem.results)));
        }
        blocks.extend(set_aside(study, problem.results).map(PageBlock::Table));
    } else {
        let verdict = "No working configuration has been found.";
        blocks.push(PageBlock::Verdict(verdict.to_owned()));
    }
    blocks.push(PageBlock::Caveats(caveats(study)));
    blocks
}

fn verdict(problem: &StudiedProblem, best: f64) -> String {
    let plan = &problem.results.plan;
    let runs = problem.entries.iter().flat_map(|entry| &entry.runs);
    let evaluations = counted(runs.map(|run| run.steps.len()).sum(), "evaluation");
    let unit = match plan.objective.name() {
        "time" => "ms",
        name => name,
    };
    let mut verdict = format!("The best of {evaluations} gives {} {unit}", number(best));
    if !plan.provenance.device.name.is_empty() {
        verdict += &format!(" on {}", plan.provenance.device);
    }
    let finalists = &problem.results.finalists;
    if let Some(default) = finalists.iter().find(|finalist| finalist.is_default) {
        if default.tied {
            verdict += ", and cannot be told from the default";
        } else if default.mean > 0.0 && best > 0.0 {
            let gain = (default.mean / best).max(best / default.mean);
            verdict += &format!(", {gain:.2} times as good as the default");
        }
    }
    format!("{verdict}. The objective is to {}.", plan.objective)
}

fn set_aside(study: &Study, results: &ProblemResults) -> Option<ReportTable> {
    let listed = study.results.set_aside(results);
    let objective = &results.plan.objective;
    let rows = listed.iter().take(MOST_SET_ASIDE).map(|row| {
        let configuration = tunelab_space::describe(&results.assignment(&row.values));
        row![
            configuration,
            objective.value(&row.measurement),
            row.measurement.differs_in.join(", ")
        ]
    });
    let caption = format!(
        "Variants that cannot win, since their outputs differ ({} of {}). {}",
        rows.len(),
        listed.len(),
        results.remedy(listed.first()?)
    );
    let headings = ["Configuration", objective.name(), "Differs in"];
    Some(ReportTable::new("set-aside", &caption, headings, rows))
}

fn configuration(results: &ProblemResults, values: &[Value]) -> ReportTable {
    let defaults = results.plan.default.as_ref();
    let rows = results.assignment(values).into_iter().map(|(name, value)| {
        let default = defaults.and_then(|defaults| defaults.get(&name)).map(shown);
        row![name, shown(&value), default]
    });
    let headings = ["Parameter", "Best", "Default"];
    ReportTable::new("winner", "The best configuration.", headings, rows)
}

fn finalists(results: &ProblemResults) -> ReportTable {
    let mut rows = Vec::new();
    for (place, finalist) in results.finalists.iter().enumerate() {
        let values = results
            .assignment(&finalist.values)
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .join(" ");
        let mut notes = Vec::new();
        if place == 0 {
            notes.push("winner");
        } else if finalist.tied {
            notes.push("tied");
        }
        if finalist.is_default {
            notes.push("default");
        }
        let (low, high) = (finalist.rounds.len() != 1)
            .then_some(finalist.interval)
            .unzip();
        rows.push(row![
            finalist.mean,
            low,
            high,
            finalist.rounds.len(),
            notes.join(", "),
            values
        ]);
    }
    let caption = format!(
        "The best configurations, measured afresh in turn: {} with its 95% interval.",
        quantity(&results.plan.objective)
    );
    let headings = ["Mean", "Low", "High", "Rounds", "Note", "Configuration"];
    ReportTable::new("finalists", caption, headings, rows)
}
