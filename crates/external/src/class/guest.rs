//! The side of the process in which the class runs.

use serde_json::json;
use tunelab_search::{End, Factory, Request, Search, StrategyError};

use super::card::Card;
use super::messages::{Answer, Order, positions};

/// Answers a program's messages for one class.
pub struct Guest {
    card: Card,
    factory: Factory,
    search: Option<Search>,
}

impl Guest {
    /// `factory` is the one that `card` describes.
    pub fn new(card: Card, factory: Factory) -> Self {
        Self {
            card,
            factory,
            search: None,
        }
    }

    /// The line that answers a line.
    pub fn answer(&mut self, line: &str) -> String {
        let answer = match serde_json::from_str(line) {
            Ok(Order::Describe) => return json!(self.card).to_string(),
            Ok(order) => self.obey(order),
            Err(error) => Err(error.into()),
        };
        let failure = self.search.as_ref().and_then(Search::failure);
        let answer = failure.map_or(answer, |cause| Err(cause.into()));
        json!(answer.unwrap_or_else(|error| Answer::Failed(error.to_string()))).to_string()
    }

    fn obey(&mut self, order: Order) -> Result<Answer, StrategyError> {
        if let Order::Start(setup, options) = order {
            self.search = Some(Search::new(&self.factory, &options, &setup.build()?));
            return Ok(Answer::Noted(None));
        }
        let search = self.search.as_mut().ok_or("the run has not begun")?;
        let space = search.context().space().clone();
        let configuration = |positions: &[u32]| {
            space
                .configuration(positions)
                .ok_or("its copy of the space differs")
        };
        match order {
            Order::Ask(pending) => {
                for each in pending {
                    search.expect(&configuration(&each)?);
                }
                Ok(match search.propose() {
                    Some(request) => {
                        Answer::Request(positions(&request.configuration), request.demand)
                    }
                    None if search.is_closed() && search.end() != Some(&End::Stalled) => {
                        Answer::Done
                    }
                    None => Answer::Wait,
                })
            }
            Order::Tell(told, demand, measurement, elapsed_s) => {
                let configuration = configuration(&told)?;
                let asked = search
                    .pending()
                    .find(|pending| pending.configuration == configuration);
                search.answer(
                    &asked.unwrap_or(Request {
                        configuration,
                        demand,
                    }),
                    &measurement,
                    elapsed_s,
                );
                Ok(Answer::Noted(search.recommendation().map(positions)))
            }
            Order::Describe | Order::Start(..) => Ok(Answer::Done),
        }
    }
}
