//! A space and its configurations.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use crate::builder::check_parameters;
use crate::diagram::{self, Diagram};
use crate::rule::Rule;
use crate::{
    Allowance, Assignment, Parameter, Part, SpaceBuilder, SpaceError, Value, sampling, suggestion,
};

/// One point of a space: for each parameter, the position of its value. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Configuration(pub(crate) Arc<[u32]>);

impl Configuration {
    /// For each parameter, where its value stands in [`Parameter::values`].
    pub fn positions(&self) -> &[u32] {
        &self.0
    }
}

impl Borrow<[u32]> for Configuration {
    fn borrow(&self) -> &[u32] {
        &self.0
    }
}

/// The valid configurations of some parameters. It is never empty, and cloning is cheap.
#[derive(Clone)]
pub struct Space(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    pub(crate) parameters: Vec<Parameter>,
    constants: Assignment,
    rules: Vec<Rule>,
    pub(crate) diagram: Diagram,
    /// Rules too entangled for the diagram, which then holds more than the valid configurations.
    pub(crate) filters: Vec<Rule>,
    /// A valid configuration, for searches among filters that give up.
    pub(crate) witness: Configuration,
    /// Whether the filters reject nearly every path through the diagram.
    pub(crate) is_sparse: bool,
}

impl Space {
    /// Starts describing a space.
    pub fn builder() -> SpaceBuilder {
        SpaceBuilder::default()
    }

    /// Makes a space of exactly these rows of value positions, and returns it with each row's configuration.
    ///
    /// Values are sorted and unused ones dropped, so the order of rows and values leaves no trace.
    pub fn from_rows(
        parameters: &[Parameter],
        rows: impl IntoIterator<Item = Vec<u32>>,
    ) -> Result<(Self, Vec<Configuration>), SpaceError> {
        check_parameters(parameters, &Assignment::new())?;
        let mut rows = rows.into_iter().collect_vec();
        if rows.is_empty() || !rows.iter().all(|row| is_in_range(parameters, row)) {
            let cause = "there must be at least one row, and each needs one listed value for every parameter";
            return Err(SpaceError::Invalid(Part::Whole, cause.to_owned()));
        }
        let mut canonical = Vec::new();
        for (column, parameter) in parameters.iter().enumerate() {
            let mut used = vec![false; parameter.values().len()];
            rows.iter()
                .for_each(|row| used[row[column] as usize] = true);
            let values = parameter
                .values()
                .iter()
                .zip(used)
                .filter(|(_, used)| *used)
                .map(|(value, _)| value.clone());
            let sorted = Parameter::new(parameter.name(), values.sorted());
            let moved = parameter
                .values()
                .iter()
                .map(|value| sorted.position(value).unwrap_or(0))
                .collect_vec();
            rows.iter_mut()
                .for_each(|row| row[column] = moved[row[column] as usize]);
            canonical.push(sorted);
        }
        let configurations = rows
            .into_iter()
            .map(|row| Configuration(row.into()))
            .collect_vec();
        let sorted = configurations
            .iter()
            .map(Configuration::positions)
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let contents = Contents {
            parameters: canonical,
            constants: Assignment::new(),
            rules: Vec::new(),
            diagram: Diagram::of_sorted_rows(&sorted),
            filters: Vec::new(),
            witness: Configuration(sorted[0].into()),
            is_sparse: false,
        };
        Ok((Self(contents.into()), configurations))
    }

    /// The space that `rules` leave, unless it is empty.
    pub(crate) fn from_rules(
        builder: &SpaceBuilder,
        rules: &[Rule],
    ) -> Result<Option<Self>, SpaceError> {
        let parameters = builder.parameters.clone();
        let (diagram, filters) = diagram::compile(&parameters, rules)?;
        let Some(first) = diagram.paths().next() else {
            return Ok(None);
        };
        let (witness, is_sparse) = if filters.is_empty() {
            (first, false)
        } else {
            sampling::find_witness(&parameters, &diagram, &filters)?
        };
        let (constants, rules) = (builder.constants.clone(), rules.to_vec());
        let witness = Configuration(witness.into());
        Ok(Some(Self(
            Contents {
                parameters,
                constants,
                rules,
                diagram,
                filters,
                witness,
                is_sparse,
            }
            .into(),
        )))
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
        diagram.layers[diagram.level_of(parameter)]
            .positions()
            .for_each(|at| is_used[at as usize] = true);
        (0..)
            .zip(is_used)
            .filter_map(|(position, is_used)| is_used.then_some(position))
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

    /// The configuration with these values, or the reason why there is none.
    ///
    /// A parameter with a single value may be left out.
    pub fn resolve(&self, values: &Assignment) -> Result<Configuration, SpaceError> {
        let parameters = self.parameters();
        let mut positions = vec![0; parameters.len()];
        for (name, value) in values {
            let (parameter, position) = find_position(parameters, name, value, Part::Whole)?;
            positions[parameter] = position;
        }
        if let Some(missing) = parameters
            .iter()
            .find(|p| p.values().len() > 1 && !values.contains_key(p.name()))
        {
            return Err(SpaceError::Invalid(
                Part::Whole,
                format!("parameter `{}` has no value", missing.name()),
            ));
        }
        self.configuration(&positions).ok_or_else(|| {
            let allowance = Allowance::default();
            let excludes =
                |rule: &&Rule| matches!(rule.allows(parameters, &positions, &allowance), Ok(false));
            match self.0.rules.iter().find(excludes) {
                Some(rule) => SpaceError::Excluded(rule.part.clone(), rule.description.clone()),
                None => SpaceError::Invalid(
                    Part::Whole,
                    "the configuration is not in the space".to_owned(),
                ),
            }
        })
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
        (index < self.count()?).then(|| Configuration(self.0.diagram.path_at(index.clone()).into()))
    }

    /// The inverse of [`configuration_at`](Self::configuration_at).
    pub fn index_of(&self, configuration: &Configuration) -> Option<BigUint> {
        self.count()?;
        self.contains(configuration.positions())
            .then(|| self.0.diagram.index_of(configuration.positions()))
    }

    /// Every valid configuration, lazily, in an order that depends only on the space's description.
    ///
    /// In a space too entangled to count, the next one can be a long time coming: sample it instead.
    pub fn iter(&self) -> impl Iterator<Item = Configuration> + Send + use<> {
        let space = self.clone();
        let mut cursor = diagram::Cursor::default();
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

pub(crate) fn combinations(parameters: &[Parameter]) -> BigUint {
    parameters
        .iter()
        .map(|parameter| parameter.values().len())
        .product()
}

fn is_in_range(parameters: &[Parameter], positions: &[u32]) -> bool {
    positions.len() == parameters.len()
        && parameters
            .iter()
            .zip(positions)
            .all(|(parameter, &position)| (position as usize) < parameter.values().len())
}

pub(crate) fn find_parameter(
    parameters: &[Parameter],
    name: &str,
    part: Part,
) -> Result<usize, SpaceError> {
    parameters
        .iter()
        .position(|parameter| parameter.name() == name)
        .ok_or_else(|| {
            let hint = suggestion(name, parameters.iter().map(Parameter::name));
            SpaceError::Invalid(part, format!("unknown parameter `{name}`{hint}"))
        })
}

pub(crate) fn find_position(
    parameters: &[Parameter],
    name: &str,
    value: &Value,
    part: Part,
) -> Result<(usize, u32), SpaceError> {
    const MOST_LISTED: usize = 20;
    let parameter = find_parameter(parameters, name, part.clone())?;
    let values = parameters[parameter].values();
    let position = parameters[parameter].position(value).ok_or_else(|| {
        let listed = values.iter().take(MOST_LISTED).join(", ");
        let more = if values.len() > MOST_LISTED {
            ", …"
        } else {
            ""
        };
        let shown = value
            .as_str()
            .map_or_else(|| value.to_string(), |text| format!("the string {text:?}"));
        SpaceError::Invalid(
            part,
            format!("{shown} is not among the values of `{name}`: {listed}{more}"),
        )
    })?;
    Ok((parameter, position))
}
