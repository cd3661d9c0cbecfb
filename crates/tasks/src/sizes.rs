//! How a problem with many sizes has turned out.

use serde::Serialize;
use tunelab_records::journal::{ProblemResults, Results};
use tunelab_records::score::{PORTFOLIO_COUNTS, Portfolio};
use tunelab_space::Assignment;

/// The winners of a problem's sizes, and the few variants that serve them all.
#[derive(Debug, Serialize)]
pub struct SizesOutcome {
    /// One for each size.
    pub sizes: Vec<SizeWinner>,
    /// What the `portfolio` may lose against any size's winner, as a share.
    pub loss: f64,
    /// The fewest variants that stay within that.
    pub portfolio: Variants,
    /// What at most 1, 2, 4 and 8 variants give.
    pub portfolios: Vec<Variants>,
}

/// The winner at one size.
#[derive(Debug, Serialize)]
pub struct SizeWinner {
    /// The constants or columns that make the size.
    pub size: Assignment,
    /// How much it counts.
    pub weight: f64,
    /// The winner's values, unless nothing works here.
    pub configuration: Option<Assignment>,
    /// Its value of the objective.
    pub objective: Option<f64>,
    /// The 95% interval of that, if it had fresh rounds.
    pub interval: Option<(f64, f64)>,
    /// Whether it was measured afresh, or needs no such thing.
    pub confirmed: bool,
}

/// Some variants that share the sizes between them.
#[derive(Debug, Serialize)]
pub struct Variants {
    /// Each with its sizes.
    pub variants: Vec<Variant>,
    /// The weighted mean of their quality, where each size's winner has 1.
    pub mean: f64,
    /// The least at any size.
    pub worst: f64,
}

/// A member of a portfolio.
#[derive(Debug, Serialize)]
pub struct Variant {
    /// Its values.
    pub configuration: Assignment,
    /// The sizes at which no other member is better.
    pub sizes: Vec<Assignment>,
}

impl SizesOutcome {
    /// `None` unless the problem has many sizes.
    pub fn new(results: &Results, problem: &ProblemResults) -> Option<Self> {
        let plan = &problem.plan;
        problem.parts.first()?;
        let standings = results.standings(problem);
        let variants = |portfolio: Portfolio<'_>| {
            let member = |(values, sizes): (_, Vec<usize>)| Variant {
                configuration: problem.assignment(values),
                sizes: sizes
                    .iter()
                    .map(|&size| plan.sizes[size].values.clone())
                    .collect(),
            };
            Variants {
                variants: portfolio.members.into_iter().map(member).collect(),
                mean: portfolio.mean,
                worst: portfolio.worst,
            }
        };
        let sizes = plan.sizes.iter().zip(&problem.parts).map(|(size, part)| {
            let winner = results.winner(part);
            SizeWinner {
                size: size.values.clone(),
                weight: size.weight.unwrap_or(1.0),
                configuration: winner.map(|(values, _)| part.assignment(values)),
                objective: winner.map(|(_, value)| value),
                interval: part.finalists.first().map(|finalist| finalist.interval),
                confirmed: winner.is_some() && results.caution(part).is_none(),
            }
        });
        Some(Self {
            sizes: sizes.collect(),
            loss: plan.loss(),
            portfolio: variants(standings.fewest_within(plan.loss())),
            portfolios: PORTFOLIO_COUNTS
                .map(|count| variants(standings.best_of(count)))
                .into(),
        })
    }
}
