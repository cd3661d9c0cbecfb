//! The constants and the space of a problem file.

use itertools::Itertools;
use tunelab_device::Device;
use tunelab_records::Usage;
use tunelab_space::{
    Allowance, Assignment, Expression, Part, Space, SpaceBuilder, SpaceError, Value, suggestion,
};

use super::ProblemFile;
use super::formula::{Formula, python_text};
use crate::Error;
use crate::place::{Place, Several};

const DEVICE_FACTS: [&str; 4] = [
    "device_compute_units",
    "device_local_memory",
    "device_work_group_size",
    "device_cache_bytes",
];

impl ProblemFile {
    /// Whether derived constants, value lists or constraints read facts about the device.
    pub fn needs_device(&self) -> bool {
        let space = &self.spec.space;
        let lists = space
            .parameters
            .values()
            .filter(|values| matches!(values, Several::One(_)))
            .map(|values| &values[0]);
        let texts = lists
            .chain(self.spec.derived.values())
            .chain(&*space.constraints);
        let mut expressions = texts.filter_map(|text| Expression::parse(text.as_str()?).ok());
        expressions.any(|expression| expression.names().any(|name| DEVICE_FACTS.contains(&name)))
    }

    /// The constants: the device's facts, those of the file or their overrides, and the derived ones.
    pub(super) fn constants(
        &self,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<Assignment, Error> {
        let mut constants = Assignment::new();
        if let Some(Device {
            compute_units,
            limits,
            cache_bytes,
            ..
        }) = device.filter(|_| self.needs_device())
        {
            let facts = [
                Some((*compute_units).into()),
                limits.local_memory,
                limits.work_group_size,
                Some(*cache_bytes),
            ];
            constants.extend(
                DEVICE_FACTS
                    .map(String::from)
                    .into_iter()
                    .zip(facts.map(|n| (n.unwrap_or(0) as i64).into())),
            );
        }
        for (name, value) in &self.spec.constants {
            constants.insert(name.clone(), overrides.get(name).unwrap_or(value).clone());
        }
        for (name, value) in &constants {
            let is_finite = value.as_float().is_none_or(f64::is_finite);
            self.place
                .at("constants")
                .at(name)
                .require(is_finite, format!("`{name}` is not a finite number"))?;
        }
        let allowance = Allowance::default();
        for (name, text) in &self.spec.derived {
            let place = self.place.at("derived").at(name);
            let value = match overrides.get(name) {
                Some(value) => value.clone(),
                None => {
                    let formula = Formula::new(text, &constants, place.clone())?;
                    formula
                        .expression
                        .evaluate_within(&constants, &allowance)
                        .map_err(|error| place.error(error))?
                }
            };
            place.require(
                constants.insert(name.clone(), value).is_none(),
                format!("`{name}` is also a constant"),
            )?;
        }
        Ok(constants)
    }

    /// Whether the problem's name has a placeholder for one of these constants.
    pub(crate) fn is_named_by_any_of<'a>(
        &self,
        mut constants: impl Iterator<Item = &'a String>,
    ) -> bool {
        constants.any(|constant| {
            self.spec
                .name
                .as_ref()
                .is_some_and(|name| name.contains(&format!("{{{constant}}}")))
        })
    }

    /// Refuses an override of something that is neither a constant nor a parameter of this file.
    pub(crate) fn check_overrides(&self, overrides: &Assignment) -> Result<(), String> {
        let constants = || self.spec.constants.keys().chain(self.spec.derived.keys());
        let known = || {
            constants()
                .chain(self.spec.space.parameters.keys())
                .map(String::as_str)
        };
        match overrides
            .keys()
            .find(|name| !known().contains(name.as_str()))
        {
            Some(name) => Err(format!(
                "{} has no constant or parameter `{name}`{}",
                self.place.path().display(),
                suggestion(name, known())
            )),
            None => Ok(()),
        }
    }

    pub(super) fn builder(
        &self,
        constants: &Assignment,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<SpaceBuilder, Error> {
        let spec = &self.spec.space;
        let mut builder = Space::builder().limits(&spec.limits);
        builder = device
            .iter()
            .fold(builder, |builder, device| builder.limits(&device.limits));
        builder = constants.iter().fold(builder, |builder, (name, value)| {
            builder.constant(name, value.clone())
        });
        let mut ignored = spec.ignore.clone();
        let is_number = |text: &str| Value::from_text(text.trim()).as_float().is_some();
        let allowance = Allowance::default();
        for (name, values) in &spec.parameters {
            let replacement = overrides.get(name).map(|value| match value.as_str() {
                Some(list) if list.starts_with('[') => Several::One(value.clone()),
                Some(list) if list.contains(',') && list.split(',').all(is_number) => {
                    Several::One(format!("[{list}]").into())
                }
                _ => Several::Many(vec![value.clone()]),
            });
            let values = match replacement.as_ref().unwrap_or(values) {
                Several::One(text @ Value::Str(_)) => {
                    let Formula { expression, place } = Formula::new(
                        text,
                        constants,
                        self.place_of(&Part::Parameter(name.clone())),
                    )?;
                    expression
                        .evaluate_list_within(constants, &allowance)
                        .map_err(|error| place.error(error))?
                }
                listed => listed.to_vec(),
            };
            // An item that names a value which an override has taken away has nothing left to ignore.
            ignored.retain(|item| {
                replacement.is_none() || item.get(name).is_none_or(|value| values.contains(value))
            });
            builder = builder.parameter(name, values);
        }
        builder = spec.constraints.iter().fold(builder, |builder, text| {
            builder.constraint(&python_text(text))
        });
        builder = ignored.into_iter().fold(builder, SpaceBuilder::ignore);
        builder = spec.only_if.iter().fold(builder, |builder, (name, text)| {
            builder.only_if(name, &python_text(text))
        });
        let usage = self.usage(constants)?;
        builder = usage
            .local_memory
            .iter()
            .fold(builder, |builder, bytes| builder.local_memory(bytes));
        Ok(usage
            .work_groups
            .into_iter()
            .fold(builder, SpaceBuilder::work_group))
    }

    pub(super) fn usage(&self, constants: &Assignment) -> Result<Usage, Error> {
        let work_groups = self
            .spec
            .kernel
            .iter()
            .flat_map(|kernel| kernel.stages())
            .map(|stage| {
                let sides = stage.local.iter().map(|size| match &stage.condition {
                    Some(condition) => format!("({size}) if ({}) else 1", python_text(condition)),
                    None => size.to_string(),
                });
                sides.collect()
            });
        Ok(Usage::new(
            self.local_memory(constants)?,
            work_groups.collect(),
        ))
    }

    /// What the file declares, or else the sum of the kernel's local arguments.
    fn local_memory(&self, constants: &Assignment) -> Result<Option<String>, Error> {
        let kernel = self
            .spec
            .kernel
            .iter()
            .filter(|kernel| kernel.stage.is_empty());
        let locals = kernel
            .flat_map(|kernel| kernel.argument.iter().enumerate())
            .filter(|(_, argument)| argument.local);
        let sizes = locals.map(|(number, argument)| {
            let element = argument.element(
                constants,
                &self.place.at("kernel").at("argument").at(number),
            )?;
            Ok::<_, Error>(
                argument
                    .length
                    .as_ref()
                    .map(|length| format!("{} * ({length})", element.bytes())),
            )
        });
        let sizes: Vec<String> = sizes.flatten_ok().try_collect()?;
        Ok(self
            .spec
            .space
            .local_memory
            .as_ref()
            .map(python_text)
            .or((!sizes.is_empty()).then(|| sizes.join(" + "))))
    }

    fn place_of(&self, part: &Part) -> Place {
        let space = self.place.at("space");
        match part {
            Part::Parameter(name) => space.at("parameters").at(name),
            Part::Condition(name) => space.at("only_if").at(name),
            Part::Constraint(number) => space.at("constraints").at(number),
            Part::Ignore(number) => space.at("ignore").at(number),
            Part::LocalMemory(_) => space.at("local_memory"),
            Part::WorkGroup(number)
                if self
                    .spec
                    .kernel
                    .as_ref()
                    .is_some_and(|kernel| kernel.entry.is_none()) =>
            {
                self.place.at("kernel").at("stage").at(number).at("local")
            }
            Part::WorkGroup(_) => self.place.at("kernel").at("local"),
            _ => space,
        }
    }

    pub(super) fn locate(&self, error: &SpaceError) -> Error {
        self.place_of(error.part()).error(error)
    }
}
