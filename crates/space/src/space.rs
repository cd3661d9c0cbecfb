//! The valid configurations of some parameters.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use crate::allowance::Allowance;
use crate::conditional::{Conditional, settle};
use crate::configuration::Configuration;
use crate::declaration::Declaration;
use crate::diagram::compile::{Compiled, compile};
use crate::diagram::cursor::Cursor;
use crate::diagram::graph::Diagram;
use crate::error::{Part, SpaceError};
use crate::filters::{Filtered, Witness, find_witness};
use crate::parameter::Parameter;
use crate::parameter::checks::{combinations, find_place, is_in_range};
use crate::rule::{Rule, Test};
use crate::value::{Assignment, Value};

/// The valid configurations of some parameters. It is never empty, and cloning is cheap.
#[derive(Clone)]
pub struct Space(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) constants: Assignment,
    pub(crate) rules: Vec<Rule>,
    pub(crate) diagram: Arc<Diagram>,
    /// Each comes after those that its condition reads.
    pub(crate) conditionals: Vec<Conditional>,
    /// Rules too entangled for the diagram, which then holds more than the valid configurations.
    pub(crate) filters: Vec<Rule>,
    /// A valid configuration, for searches among filters that give up.
    pub(crate) witness: Configuration,
    /// Whether the filters reject nearly every path through the diagram.
    pub(crate) is_sparse: bool,
    /// What it was built from, unless that is a list of rows or has closures.
    pub(crate) declaration: Option<Declaration>,
}

impl Space {
    /// The space that `rules` leave, unless it is empty.
    pub(crate) fn from_rules(
        parameters: &[Parameter],
        constants: &Assignment,
        rules: &[Rule],
    ) -> Result<Option<Self>, SpaceError> {
        let Compiled {
            mut diagram,
            filters,
        } = compile(parameters, rules)?;
        diagram.weigh(parameters);
        let Some(first) = diagram.paths().next() else {
            return Ok(None);
        };
        let witness = if filters.is_empty() {
            Witness {
                positions: first,
                is_sparse: false,
            }
        } else {
            find_witness(parameters, &diagram, &filters)?
        };
        let conditionals = rules.iter().filter_map(|rule| match &rule.test {
            Test::ActiveIf(conditional) => Some(conditional.clone()),
            _ => None,
        });
        let contents = Contents {
            parameters: parameters.to_vec(),
            constants: constants.clone(),
            rules: rules.to_vec(),
            diagram: diagram.into(),
            conditionals: conditionals.collect(),
            filters,
            witness: Configuration(witness.positions.into()),
            is_sparse: witness.is_sparse,
            declaration: None,
        };
        Ok(Some(Self(contents.into())))
    }

    /// The parameters, in the order declared.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// The positions of a parameter's values that some valid configuration has, ascending.
    ///
    /// In a space too entangled to count, some that none has can be among them.
    pub fn positions_in_use(&self, parameter: usize) -> Vec<u32> {
        let diagram = &self.0.diagram;
        let mut is_used = vec![false; self.parameters()[parameter].values().len()];
        for position in diagram.layers[diagram.level_of(parameter)].positions() {
            is_used[position as usize] = true;
        }
        (0..is_used.len() as u32)
            .filter(|&position| is_used[position as usize])
            .collect()
    }

    /// The constants that expressions can read.
    pub fn constants(&self) -> &Assignment {
        &self.0.constants
    }

    /// A description of each constraint, ignore item, limit and condition.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.0.rules.iter().map(|rule| rule.description.as_str())
    }

    /// The exact number of valid configurations, or `None` if the space is too entangled to count.
    pub fn count(&self) -> Option<&BigUint> {
        self.0.filters.is_empty().then(|| self.0.diagram.count())
    }

    /// The [`count`](Self::count), if it is known and fits.
    pub fn size(&self) -> Option<usize> {
        self.count()?.try_into().ok()
    }

    /// The number of combinations of values, valid or not.
    pub fn combinations(&self) -> BigUint {
        combinations(self.parameters())
    }

    /// Whether these positions are a valid configuration.
    pub fn contains(&self, positions: &[u32]) -> bool {
        positions.len() == self.parameters().len()
            && self.0.diagram.contains(positions)
            && self.passes_filters(positions, &Allowance::default())
    }

    pub(crate) fn filtered(&self) -> Filtered<'_> {
        Filtered::new(&self.0.parameters, &self.0.diagram, &self.0.filters)
    }

    pub(crate) fn passes_filters(&self, positions: &[u32], allowance: &Allowance) -> bool {
        self.0
            .filters
            .iter()
            .all(|rule| rule.passes(self.parameters(), positions, allowance))
    }

    /// The configuration with these positions, if it is valid.
    pub fn configuration(&self, positions: &[u32]) -> Option<Configuration> {
        self.contains(positions)
            .then(|| Configuration(positions.into()))
    }

    /// Like [`configuration`](Self::configuration), once conditional parameters fit their conditions.
    ///
    /// An inactive one loses its value. An active one that has none gets one, from the middle of
    /// its values if that is valid.
    pub fn settled(&self, positions: &[u32]) -> Option<Configuration> {
        const SHARES: [f64; 7] = [0.5, 0.0, 1.0, 0.25, 0.75, 0.125, 0.875];
        let conditionals = &self.0.conditionals;
        if conditionals.is_empty() || !is_in_range(self.parameters(), positions) {
            return self.configuration(positions);
        }
        for share in SHARES {
            let mut settled = positions.to_vec();
            let has_chosen = settle(conditionals, self.parameters(), &mut settled, share);
            let found = self.configuration(&settled);
            if found.is_some() || !has_chosen {
                return found;
            }
        }
        None
    }

    /// The configuration with these values, or the reason why there is none.
    ///
    /// A parameter with a single value may be left out, and so may an inactive one.
    pub fn resolve(&self, values: &Assignment) -> Result<Configuration, SpaceError> {
        let parameters = self.parameters();
        let unless_given = |parameter: &Parameter| parameter.inactive_position().unwrap_or(0);
        let mut positions = parameters.iter().map(unless_given).collect_vec();
        for (name, value) in values {
            let place = find_place(parameters, name, value, Part::Whole)?;
            positions[place.parameter] = place.position;
        }
        for parameter in parameters {
            let is_needed = parameter.values().len() > 1 && parameter.inactive_position().is_none();
            if is_needed && !values.contains_key(parameter.name()) {
                let cause = format!("parameter `{}` has no value", parameter.name());
                return Err(SpaceError::Invalid(Part::Whole, cause));
            }
        }
        self.configuration(&positions)
            .ok_or_else(|| self.why_excluded(&positions))
    }

    fn why_excluded(&self, positions: &[u32]) -> SpaceError {
        let allowance = Allowance::default();
        for rule in &self.0.rules {
            if let Ok(false) = rule.allows(self.parameters(), positions, &allowance) {
                return SpaceError::Excluded(rule.part.clone(), rule.description.clone());
            }
        }
        let cause = "the configuration is not in the space";
        SpaceError::Invalid(Part::Whole, cause.to_owned())
    }

    /// The value of each parameter in a configuration of this space.
    pub fn values<'a>(
        &'a self,
        configuration: &'a Configuration,
    ) -> impl Iterator<Item = &'a Value> {
        let places = self.parameters().iter().zip(configuration.positions());
        places.map(|(parameter, &position)| &parameter.values()[position as usize])
    }

    /// The name and value of each parameter in a configuration of this space.
    pub fn assignment(&self, configuration: &Configuration) -> Assignment {
        let names = self
            .parameters()
            .iter()
            .map(|parameter| parameter.name().to_owned());
        names.zip(self.values(configuration).cloned()).collect()
    }

    /// The configuration at `index` in the order of [`iter`](Self::iter), if the space is counted.
    pub fn configuration_at(&self, index: &BigUint) -> Option<Configuration> {
        if index >= self.count()? {
            return None;
        }
        Some(Configuration(self.0.diagram.path_at(index.clone()).into()))
    }

    /// The inverse of [`configuration_at`](Self::configuration_at).
    pub fn index_of(&self, configuration: &Configuration) -> Option<BigUint> {
        if self.count().is_none() || !self.contains(configuration.positions()) {
            return None;
        }
        Some(self.0.diagram.index_of(configuration.positions()))
    }

    /// Every valid configuration, lazily, in an order that depends only on the space's description.
    ///
    /// In a space too entangled to count, the next one can be a long time coming: sample it
    /// instead.
    pub fn iter(&self) -> impl Iterator<Item = Configuration> + Send + use<> {
        let space = self.clone();
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || {
            loop {
                let positions = cursor.advance(&space.0.diagram)?;
                if space.passes_filters(positions, &Allowance::default()) {
                    return Some(Configuration(positions.into()));
                }
            }
        })
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.parameters().iter().map(Parameter::name).collect_vec();
        formatter
            .debug_struct("Space")
            .field("parameters", &names)
            .field("count", &self.count())
            .finish()
    }
}
