//! The ranking for programs.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sections::{
    Against, Standings, against_each, caveats, community_scores, ranked, verdict, winner,
};
use crate::study::Study;

pub(crate) fn ranking_json(study: &Study) -> Value {
    let scores = community_scores(study);
    let mut ranking = Vec::new();
    for (strategy, line) in ranked(study).into_iter().enumerate() {
        let plan = study.strategies[strategy].plan;
        let score = scores
            .iter()
            .find(|(own, _)| *own == strategy)
            .map(|(_, score)| score.unbounded_estimate());
        ranking.push(json!({
            "rank": line.rank,
            "label": plan.label,
            "display": plan.shown(),
            "auc": line.area.map(|area| area.value),
            "auc_interval": line.area.and_then(|area| area.interval),
            "final": line.last.map(|last| last.value),
            "final_interval": line.last.and_then(|last| last.interval),
            "p": line.against_leader,
            "community": score.map(|score| score.value),
            "community_interval": score.and_then(|score| score.interval),
            "runs": study.ranked_runs_of(strategy),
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
        "fronts": study.fronts_apart.as_deref().map(ranking_json),
        "standings": Standings::of(study).map(|standings| standings_json(&standings)),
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

fn standings_json(standings: &Standings) -> Value {
    let lines = standings.lines.iter().map(|line| {
        json!({
            "name": line.name,
            "revision": line.revision,
            "stored": line.is_stored,
            "auc": line.area.value,
            "auc_interval": line.area.estimate().interval,
            "test_auc": line.on_test_part.map(|area| area.value),
        })
    });
    lines.collect()
}
