//! A problem's default configuration, and the one that stands in for it.

use itertools::Itertools;
use tunelab_records::RecordError;
use tunelab_space::{Assignment, Parameter, Space, SpaceError, Value, describe};

use super::Description;
use crate::formula::Formula;

pub(super) struct Baseline {
    /// The file's default, if it is in the space.
    pub(super) default: Option<Assignment>,
    /// The configuration that stands for all in checks.
    pub(super) stand_in: Assignment,
    pub(super) warning: Option<String>,
}

impl Description {
    pub(super) fn baseline(
        &self,
        space: &Space,
        overrides: &Assignment,
    ) -> Result<Baseline, RecordError> {
        let wanted = match &self.spec.space.default {
            Some(written) => fitted(self.computed_default(written, space)?, space),
            None => Assignment::new(),
        };
        let mut baseline = Baseline {
            default: None,
            stand_in: closest_configuration(space, &wanted),
            warning: None,
        };
        if self.spec.space.default.is_none() {
            return Ok(baseline);
        }
        let place = self.place.at("space").at("default");
        let is_narrowed = overrides
            .keys()
            .any(|name| self.spec.space.parameters.contains_key(name));
        match space.resolve(&wanted) {
            Ok(default) => {
                baseline.stand_in = space.assignment(&default);
                baseline.default = Some(baseline.stand_in.clone());
            }
            // T1 files often have defaults outside their lists.
            Err(_) if self.is_t1 => {}
            // Another device or size can exclude it.
            Err(error) if is_narrowed || matches!(error, SpaceError::Excluded(..)) => {
                let mut cause =
                    "the default is not in the space here, so there is no gain to state".to_owned();
                if self.spec.reference.is_some() {
                    cause += &format!(
                        ", and any reference is compiled for {}",
                        describe(&baseline.stand_in)
                    );
                }
                baseline.warning = Some(place.error(cause).to_string());
            }
            Err(error) => return Err(place.error(error)),
        }
        Ok(baseline)
    }

    /// A text that is none of its parameter's values, and reads only constants, is an expression.
    fn computed_default(
        &self,
        written: &Assignment,
        space: &Space,
    ) -> Result<Assignment, RecordError> {
        let mut default = written.clone();
        for parameter in space.parameters() {
            let Some(value @ Value::Str(_)) = default.get_mut(parameter.name()) else {
                continue;
            };
            if parameter.position(value).is_some() || parameter.orders().is_some() || self.is_t1 {
                continue;
            }
            let place = self.place.at("space").at("default").at(parameter.name());
            let has_texts = parameter
                .values()
                .iter()
                .any(|value| value.as_str().is_some());
            match Formula::new(value, space.constants(), place) {
                Ok(formula) => *value = formula.value(space.constants())?,
                // It is more likely a value that is misspelt, or that an override has taken away.
                Err(_) if has_texts => {}
                Err(error) => return Err(error),
            }
        }
        Ok(default)
    }
}

/// Rounds a real to its range's nearest value, and takes the value from an inactive parameter.
fn fitted(mut default: Assignment, space: &Space) -> Assignment {
    for parameter in space.parameters() {
        if let Some(range) = parameter.range().filter(|range| !range.is_whole())
            && let Some(value) = default.get_mut(parameter.name())
            && let [from, to] = range.ends()
            && (from..=to).contains(&&*value)
            && let Some(nearest) = parameter.nearest(value)
        {
            *value = nearest.clone();
        }
    }
    let closest = closest_configuration(space, &default);
    default.retain(|name, _| !closest.get(name).is_some_and(Value::is_none));
    default
}

/// The configuration that keeps the most of the `wanted` values, and has the first of the others.
fn closest_configuration(space: &Space, wanted: &Assignment) -> Assignment {
    let position = |parameter: &Parameter| parameter.position(wanted.get(parameter.name())?);
    let positions = space.parameters().iter().map(position);
    let positions = positions.map(Option::unwrap_or_default).collect_vec();
    space.assignment(&space.repair(&positions))
}
