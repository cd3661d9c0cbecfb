//! Where a study's strategies stand among those whose scores come with the standard suite.

use itertools::Itertools;

use super::block::PageBlock;
use crate::statistics::Mean;
use crate::stored_scores::{StoredScore, conditions_of, revision_of};
use crate::study::{StudiedProblem, Study};
use crate::table::{ReportTable, row};
use crate::words::counted;

const OTHER_CONDITIONS: &str = "The scores that come with the standard suite are not shown. They are for whole spaces with their \
    own objectives and 100 evaluations, one at a time, without noise or priors.";

/// One strategy's line.
pub(crate) struct Standing {
    pub(crate) name: String,
    pub(crate) revision: String,
    pub(crate) is_stored: bool,
    pub(crate) area: Mean,
    pub(crate) on_test_part: Option<Mean>,
}

/// The strategies of the study and the stored ones, best first, on the problems that have stored scores.
pub(crate) struct Standings {
    pub(crate) lines: Vec<Standing>,
    problems: usize,
}

impl Standings {
    pub(crate) fn of(study: &Study) -> Option<Self> {
        let problems = with_stored_scores(study);
        let line = |name: &str, revision: String, is_stored, areas: Vec<Mean>| {
            let tested = problems
                .iter()
                .zip(&areas)
                .filter(|((problem, _), _)| is_for_testing(problem));
            Some(Standing {
                name: name.to_owned(),
                revision,
                is_stored,
                on_test_part: Mean::pooled(tested.map(|(_, area)| *area)),
                area: Mean::pooled(areas.into_iter())?,
            })
        };
        let own = (0..study.started).filter_map(|strategy| {
            let plan = study.strategies[strategy].plan;
            let areas = problems
                .iter()
                .filter_map(|(problem, _)| problem.entries[strategy].area());
            line(plan.shown(), revision_of(plan), false, areas.collect())
        });
        let not_run = problems
            .first()?
            .1
            .iter()
            .filter(|known| study.find(&known.strategy).is_none());
        let stored = not_run.filter_map(|known| {
            let area = |scores: &[&StoredScore]| {
                Some(
                    scores
                        .iter()
                        .find(|it| it.strategy == known.strategy)?
                        .mean(),
                )
            };
            let areas = problems
                .iter()
                .map(|(_, scores)| area(scores))
                .collect::<Option<_>>()?;
            line(&known.strategy, known.revision.clone(), true, areas)
        });
        let lines = own
            .chain(stored)
            .sorted_by(|one, other| other.area.value.total_cmp(&one.area.value));
        let lines = lines.collect_vec();
        lines.iter().any(|line| line.is_stored).then_some(Self {
            lines,
            problems: problems.len(),
        })
    }

    /// Names the place of the study's best strategy that has no stored scores of its own, if there is one.
    pub(crate) fn verdict(&self) -> Option<String> {
        let is_new = |line: &&Standing| {
            StoredScore::all()
                .iter()
                .all(|known| known.strategy != line.name)
        };
        let (place, line) = self.lines.iter().find_position(is_new)?;
        Some(format!(
            "With the stored scores of other strategies, {} is number {} of {} on {} of the standard suite.",
            line.name,
            place + 1,
            self.lines.len(),
            counted(self.problems, "space")
        ))
    }

    pub(crate) fn table(&self) -> ReportTable {
        let rows = self.lines.iter().zip(1_usize..).map(|(line, rank)| {
            let source = if line.is_stored {
                "stored"
            } else {
                "this study"
            };
            row![
                rank,
                &*line.name,
                line.area.estimate(),
                line.on_test_part.map(Mean::estimate),
                &*line.revision,
                source
            ]
        });
        let caption = format!(
            "AUC on {} of the standard suite, and on those of its test part, with 95% intervals across runs. Stored scores \
             come with tunelab, and have the same budget and default options.",
            counted(self.problems, "space")
        );
        ReportTable::new(
            "standings",
            caption,
            ["Rank", "Strategy", "AUC", "Test part", "Revision", "Scores"],
            rows,
        )
    }
}

fn is_for_testing(problem: &StudiedProblem) -> bool {
    problem.results.plan.tags.iter().any(|tag| tag == "test")
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let is_standard = |problem: &StudiedProblem| {
        problem
            .results
            .plan
            .provenance
            .credit
            .contains("tunelab's standard suite")
    };
    match Standings::of(study) {
        Some(standings) => {
            let verdict = standings.verdict().map(PageBlock::Verdict);
            verdict
                .into_iter()
                .chain([PageBlock::Table(standings.table())])
                .collect()
        }
        None if study.common().any(is_standard) && with_stored_scores(study).is_empty() => {
            vec![PageBlock::Text(OTHER_CONDITIONS.to_owned())]
        }
        None => Vec::new(),
    }
}

/// The problems that were run as the stored scores were, each with those.
fn with_stored_scores<'a>(
    study: &'a Study,
) -> Vec<(&'a StudiedProblem<'a>, Vec<&'static StoredScore>)> {
    let by_conditions = StoredScore::all()
        .iter()
        .into_group_map_by(|score| &score.conditions);
    let with_scores = |problem: &'a StudiedProblem| {
        Some((
            problem,
            by_conditions
                .get(&conditions_of(&problem.results.plan))?
                .clone(),
        ))
    };
    study.common().filter_map(with_scores).collect()
}
