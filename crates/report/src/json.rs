//! The ranking for programs.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sections::{Against, against_each, caveats, ranked, verdict, winner};
use crate::study::Study;

pub(crate) fn ranking_json(study: &Study) -> Value {
    let mut ranking = Vec::new();
    for (strategy, line) in ranked(study).into_iter().enumerate() {
        let plan = study.strategies[strategy].plan;
        ranking.push(json!({
            "rank": line.rank,
            "label": plan.label,
            "display": plan.shown(),
            "auc": line.area.map(|area| area.value),
            "auc_interval": line.area.and_then(|area| area.interval),
            "final": line.last.map(|last| last.value),
            "final_interval": line.last.and_then(|last| last.interval),
            "p": line.against_leader,
            "runs": study.runs_of(strategy),
            "options": plan.options,
        }));
    }
    let focus = study.focus().map(|focus| {
        let lines = against_each(study, focus, &study.others_than(focus));
        json!({
            "label": study.name(focus).label,
            "against": lines.iter().map(|line| against_json(study, line)).collect_vec(),
        })
    });
    json!({
        "measure": study.measure(),
        "problems": study.common().map(|problem| problem.name()).collect_vec(),
        "winner": winner(study).map(|winner| &winner.label),
        "verdict": verdict(study),
        "ranking": ranking,
        "focus": focus,
        "notes": caveats(study),
    })
}

fn against_json(study: &Study, line: &Against) -> Value {
    let estimate = line.difference.mean.unbounded_estimate();
    json!({
        "label": study.name(line.other).label,
        "difference": estimate.value,
        "interval": estimate.interval,
        "p": line.adjusted,
        "effect": line.difference.effect,
        "paired": line.difference.is_paired,
    })
}
