//! What a class says of itself.

use std::collections::BTreeSet;
use std::ops::Bound;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tunelab_search::{Factory, OptionInfo, OptionValues, Setup, Strategy, StrategyError};

/// All that a [`Factory`] knows of a class, but how to make an instance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    /// That of the package which has read the class.
    pub version: String,
    name: String,
    summary: String,
    options: Vec<DeclaredOption>,
    revision: u32,
    build: String,
    exhaustive: bool,
    several_objectives: bool,
}

/// An argument of a class's `__init__`.
#[derive(Clone, Serialize, Deserialize)]
struct DeclaredOption {
    name: String,
    kind: String,
    doc: String,
    default: serde_json::Value,
    low: Option<f64>,
    high: Option<f64>,
}

impl Card {
    /// The factory that makes strategies with `create`, unless an option's default is out of its range.
    pub fn factory<S: Strategy + 'static>(
        self,
        create: impl Fn(&Setup, OptionValues) -> Result<S, StrategyError> + Send + Sync + 'static,
    ) -> Result<Factory, String> {
        let mut factory = Factory::new(&self.name, &self.summary, create)
            .declaring(self.options.into_iter().map(DeclaredOption::info).collect())
            .with_revision(self.revision)
            .with_build(self.build);
        if self.several_objectives {
            factory = factory.for_several_objectives();
        }
        if self.exhaustive {
            factory = factory.exhaustive();
        }
        factory
            .resolve(&OptionValues::new())
            .map_err(|error| error.to_string())?;
        Ok(factory)
    }
}

impl DeclaredOption {
    fn info(self) -> OptionInfo {
        let end = |end: Option<f64>| end.map_or(Bound::Unbounded, Bound::Included);
        let option = OptionInfo::new(
            interned(self.name),
            interned(self.kind),
            &self.doc,
            self.default,
        );
        option.within::<f64>((end(self.low), end(self.high)))
    }
}

/// Options' names last for ever, so each is kept only once.
fn interned(text: String) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock();
    let known = kept.get(text.as_str()).copied();
    let lasting = known.unwrap_or_else(|| text.leak());
    kept.insert(lasting);
    lasting
}
