//! The strategies that a program knows by name.

use tunelab_search::Factory;

use crate::builtin;

/// The build of every built-in strategy.
///
/// It never changes, so that result folders stay resumable. A change of method raises the revision
/// instead.
const BUILTIN_BUILD: &str = "0.1.0+32e36c3aa046cf8b";

/// A set of strategies with distinct names. The default is empty.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    factories: Vec<Factory>,
}

/// Why a strategy cannot be added or found.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    /// Two strategies have this name.
    #[error("two strategies are named `{0}`; rename one")]
    Clash(String),
    /// No strategy has this name. The second text suggests others.
    #[error("unknown strategy `{0}`{1}")]
    Unknown(String, String),
}

impl Registry {
    /// The strategies that come with tunelab.
    ///
    /// Their [`build`](Factory::build) is the same in every release: only their
    /// [`revision`](Factory::revision) tells that a method has changed.
    pub fn builtin() -> Self {
        let factories = builtin::factories()
            .into_iter()
            .map(|factory| factory.with_build(BUILTIN_BUILD))
            .collect();
        Self { factories }
    }

    /// Adds a strategy, unless its name is taken.
    pub fn add(&mut self, factory: Factory) -> Result<&mut Self, RegistryError> {
        if self.get(factory.name()).is_ok() {
            return Err(RegistryError::Clash(factory.name().to_owned()));
        }
        self.factories.push(factory);
        Ok(self)
    }

    /// The strategy with this name.
    pub fn get(&self, name: &str) -> Result<&Factory, RegistryError> {
        if let Some(factory) = self.iter().find(|factory| factory.name() == name) {
            return Ok(factory);
        }
        let hint = tunelab_space::suggestion(name, self.iter().map(Factory::name));
        Err(RegistryError::Unknown(name.to_owned(), hint))
    }

    /// Every strategy, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = &Factory> {
        self.factories.iter()
    }
}
