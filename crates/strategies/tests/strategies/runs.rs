//! Runs strategies on functions.

use tunelab_strategies::{
    Budget, Configuration, Context, End, Factory, Measurement, Observation, Proposal, Registry,
    Search, Setup, Space, Status, Strategy, StrategyError,
};

pub(crate) struct Run {
    pub(crate) told: Vec<Configuration>,
    pub(crate) end: End,
}

/// Tells results oldest first, on a clock of their costs. `options` is a JSON object.
pub(crate) fn run(
    factory: &Factory,
    options: &str,
    setup: &Setup,
    measure: impl Fn(&Configuration) -> Measurement,
) -> Run {
    let mut search = Search::new(factory, &serde_json::from_str(options).unwrap(), setup);
    let mut told = Vec::new();
    loop {
        while search.propose().is_some() {}
        let Some(oldest) = search.context().pending().first().cloned() else {
            return Run {
                told,
                end: search.end().unwrap().clone(),
            };
        };
        let measured = measure(&oldest);
        let elapsed_s = search.context().elapsed_s() + measured.cost.total();
        search.tell(&oldest, &measured, elapsed_s);
        told.push(oldest);
    }
}

/// The built-ins that need no requests. `requests` tests the others.
pub(crate) fn plain_builtins() -> Vec<Factory> {
    let all = Registry::builtin();
    all.iter()
        .filter(|factory| !["hyperband", "racing"].contains(&factory.name()))
        .cloned()
        .collect()
}

pub(crate) fn builtin(name: &str) -> Factory {
    Registry::builtin().get(name).unwrap().clone()
}

pub(crate) fn grid(parameters: usize, values: i64) -> Space {
    let mut builder = Space::builder();
    for number in 0..parameters {
        builder = builder.parameter(&format!("p{number}"), 1..=values);
    }
    builder.build().unwrap()
}

pub(crate) fn setup(space: &Space, evaluations: usize, seed: u64) -> Setup {
    Setup::new(space.clone(), Budget::of_evaluations(evaluations), seed)
}

/// A valley that runs across the axes, and whose least height is 1.
pub(crate) fn height(configuration: &Configuration) -> f64 {
    let offsets: Vec<f64> = configuration
        .positions()
        .iter()
        .zip([2, 5, 4, 6].into_iter().cycle())
        .map(|(&at, best)| f64::from(at) - f64::from(best))
        .collect();
    let own: f64 = offsets
        .iter()
        .zip(1..)
        .map(|(offset, number)| offset * offset * f64::from(number).sqrt())
        .sum();
    let coupled: f64 = offsets
        .windows(2)
        .map(|pair| (pair[0] + pair[1]).abs())
        .sum();
    1.0 + own + coupled
}

/// The height as a time, with failures in one corner.
pub(crate) fn valley(configuration: &Configuration) -> Measurement {
    match configuration.positions() {
        [a, b, ..] if a + b > 10 => Measurement::failed(Status::Compile, "too large"),
        _ => Measurement::timed([height(configuration)]),
    }
}

struct Scripted<State> {
    state: State,
    ask: Ask<State>,
    tell: fn(&mut State, &Observation),
}

type Ask<State> = fn(&mut State, &mut Context) -> Proposal;

impl<State> Strategy for Scripted<State> {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok((self.ask)(&mut self.state, context))
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        (self.tell)(&mut self.state, observation);
        Ok(())
    }
}

/// An outside strategy made of two functions.
pub(crate) fn scripted<State: Default + 'static>(
    ask: Ask<State>,
    tell: fn(&mut State, &Observation),
) -> Factory {
    Factory::new("scripted", "", move |_, (): ()| {
        Ok(Scripted {
            state: State::default(),
            ask,
            tell,
        })
    })
}
