//! How a problem's outputs were checked, and which variants that has set aside.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::plan::ProblemPlan;
use super::problem_results::ProblemResults;
use super::record::Row;
use super::results::Results;
use crate::measurement::Status;

/// What is known of the outputs of a problem's working variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// They match a reference, or the program says that they are right.
    Reference,
    /// They match each other.
    VariantsAgree,
    /// They were not checked.
    Nothing,
    /// A recording does not say.
    Unknown,
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reference => "outputs verified against the reference",
            Self::VariantsAgree => "variants agree",
            Self::Nothing => "UNVERIFIED: outputs were not checked",
            Self::Unknown => "not known to be checked",
        })
    }
}

impl ProblemPlan {
    /// What is known of its outputs before any variant has run.
    pub fn check(&self) -> Check {
        if self.verified {
            Check::Reference
        } else if self.provenance.variants_agree {
            Check::VariantsAgree
        } else if self.replayed && !self.provenance.unverified {
            Check::Unknown
        } else {
            Check::Nothing
        }
    }
}

impl ProblemResults {
    /// How its outputs were checked, now or when it was recorded.
    pub fn check(&self) -> Check {
        match self.plan.check() {
            Check::Nothing if self.rows.iter().any(|row| row.measurement.agrees) => {
                Check::VariantsAgree
            }
            planned => planned,
        }
    }

    /// What lets a variant that was set aside compete, as a sentence.
    pub fn remedy(&self, set_aside: &Row) -> String {
        if self.plan.compares_variants {
            let buffers = self
                .plan
                .exempt
                .iter()
                .chain(&set_aside.measurement.differs_in);
            let buffers = buffers.map(|name| format!("{name:?}")).join(", ");
            format!("If the outputs differ rightly, as partial sums do, set exempt = [{buffers}].")
        } else {
            "If those small numbers are only rounding errors, set absolute_tolerance (in Python, atol).".to_owned()
        }
    }
}

impl Results {
    /// The variants that would beat the winner or join the front if their outputs did not differ, the best first.
    ///
    /// An outvoted baseline is among them in any case. Each has its results, as if it had passed.
    pub fn set_aside(&self, problem: &ProblemResults) -> Vec<Row> {
        let objective = &problem.plan.objective;
        let front = self.front(problem);
        let leaders = front
            .iter()
            .map(|member| member.losses(objective))
            .collect_vec();
        let outvoted = problem
            .baseline
            .as_ref()
            .and_then(|it| it.outvoted.as_ref());
        let mut listed = Vec::new();
        for row in self.evaluated(problem).chain(outvoted) {
            if row.measurement.status != Status::Differs {
                continue;
            }
            let mut passed = row.clone();
            passed.measurement.status = Status::Ok;
            objective.judge(&mut passed.measurement);
            let Some(losses) = objective.losses(&passed.measurement) else {
                continue;
            };
            let is_matched =
                |leader: &Vec<f64>| leader.iter().zip(&losses).all(|(its, own)| its <= own);
            let is_outvoted = outvoted.is_some_and(|outvoted| outvoted.values == row.values);
            if is_outvoted || !leaders.iter().any(is_matched) {
                listed.push((losses[0], passed));
            }
        }
        listed.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        let rows = listed.into_iter().map(|(_, row)| row);
        rows.unique_by(|row| row.values.clone()).collect()
    }
}
