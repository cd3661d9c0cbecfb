//! The constants and the space of a problem file.

use itertools::Itertools;
use tunelab_device::{Device, Element};
use tunelab_records::{RecordError, SizeRules, Usage};
use tunelab_space::{
    Allowance, Assignment, Explanation, Expression, Part, Space, SpaceBuilder, SpaceError, Value,
    suggestion,
};

use crate::formula::{Formula, python_text};
use crate::keys::{ProblemSpec, StageSpec};
use crate::parameter::Surroundings;
use crate::place::Place;

const DEVICE_FACTS: [&str; 4] = [
    "device_compute_units",
    "device_local_memory",
    "device_work_group_size",
    "device_cache_bytes",
];

/// The part of a problem file that makes its constants and its space.
pub struct SpaceDescription<'a> {
    pub(crate) spec: &'a ProblemSpec,
    pub(crate) place: &'a Place,
}

impl SpaceDescription<'_> {
    /// Whether derived constants, value lists or constraints read facts about the device.
    pub fn needs_device(&self) -> bool {
        let mut texts = self
            .spec
            .derived
            .values()
            .chain(&*self.spec.space.constraints)
            .collect_vec();
        for values in self.spec.space.parameters.values() {
            texts.extend(values.texts());
        }
        let mut expressions = texts
            .iter()
            .filter_map(|text| Expression::parse(text.as_str()?).ok());
        expressions.any(|expression| expression.names().any(|name| DEVICE_FACTS.contains(&name)))
    }

    /// Refuses an override of something that is neither a constant nor a parameter of this file.
    pub fn check_overrides(&self, overrides: &Assignment) -> Result<(), String> {
        let constants = self.spec.constants.keys().chain(self.spec.derived.keys());
        let known = constants
            .chain(self.spec.space.parameters.keys())
            .map(String::as_str)
            .collect_vec();
        let Some(name) = overrides
            .keys()
            .find(|name| !known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let file = self.place.path().display();
        Err(format!(
            "{file} has no constant or parameter `{name}`{}",
            suggestion(name, known)
        ))
    }

    /// The space, within the limits of the device if there is one.
    pub fn build(
        &self,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<Space, RecordError> {
        self.builder(overrides, device)?
            .build()
            .map_err(|error| self.locate(&error))
    }

    /// What each rule does to that space, which may be empty.
    pub fn explain(
        &self,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<Explanation, RecordError> {
        self.builder(overrides, device)?
            .explain()
            .map_err(|error| self.locate(&error))
    }

    /// The device's facts, the file's constants or their overrides, and the derived ones.
    fn constants(
        &self,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<Assignment, RecordError> {
        let mut constants = Assignment::new();
        if let Some(device) = device
            && self.needs_device()
        {
            constants = facts_of(device);
        }
        for (name, written) in &self.spec.constants {
            let value = overrides.get(name).unwrap_or(written);
            let is_finite = value.as_float().is_none_or(f64::is_finite);
            let place = self.place.at("constants").at(name);
            check_replacement(name, written, value, &place)?;
            place.require(is_finite, format!("`{name}` is not a finite number"))?;
            constants.insert(name.clone(), value.clone());
        }
        let allowance = Allowance::default();
        for (name, text) in &self.spec.derived {
            let place = self.place.at("derived").at(name);
            let computed = Formula::new(text, &constants, place.clone()).and_then(|formula| {
                let value = formula.expression.evaluate_within(&constants, &allowance);
                value.map_err(|error| place.error(error))
            });
            let value = match (overrides.get(name), computed) {
                (Some(value), Ok(computed)) => {
                    check_replacement(name, &computed, value, &place).map(|()| value.clone())?
                }
                (Some(value), Err(_)) => value.clone(),
                (None, computed) => computed?,
            };
            let is_new = constants.insert(name.clone(), value).is_none();
            place.require(is_new, format!("`{name}` is also a constant"))?;
        }
        Ok(constants)
    }

    fn builder(
        &self,
        overrides: &Assignment,
        device: Option<&Device>,
    ) -> Result<SpaceBuilder, RecordError> {
        let spec = &self.spec.space;
        let constants = self.constants(overrides, device)?;
        let mut builder = Space::builder().limits(&spec.limits);
        if let Some(device) = device {
            builder = builder.limits(&device.limits);
        }
        for (name, value) in &constants {
            builder = builder.constant(name, value.clone());
        }
        let mut ignored = spec.ignore.clone();
        let allowance = Allowance::default();
        for (name, written) in &spec.parameters {
            let around = Surroundings {
                constants: &constants,
                allowance: &allowance,
                place: self.place_of(&Part::Parameter(name.to_owned())),
            };
            let parameter = match overrides.get(name) {
                Some(replacement) => written.replaced(name, replacement, &around)?,
                None => written.parameter(name, &around)?,
            };
            if overrides.contains_key(name) {
                builder = builder.narrowed();
                // An item that names a value which an override has taken away has nothing left to ignore.
                let is_left = |value: &Value| parameter.position(value).is_some();
                ignored.retain(|item| item.get(name).is_none_or(is_left));
            }
            builder = builder.with_parameter(parameter);
            if let Some(condition) = &written.when {
                builder = builder.when(name, &python_text(condition));
            }
        }
        for text in spec.constraints.iter() {
            builder = builder.constraint(&python_text(text));
        }
        for item in ignored {
            builder = builder.ignore(item);
        }
        for (name, text) in &spec.only_if {
            builder = builder.only_if(name, &python_text(text));
        }
        let usage = self.usage(&constants);
        if let Some(bytes) = &usage.local_memory {
            builder = builder.local_memory(bytes);
        }
        for sides in usage.work_groups {
            builder = builder.work_group(sides);
        }
        Ok(builder)
    }

    /// The rules that another size can turn against a configuration, if the problem has a size.
    pub(crate) fn size_rules(&self, overrides: &Assignment) -> SizeRules {
        let mut rules = SizeRules::default();
        if self.spec.size.is_empty() {
            return rules;
        }
        rules.extents = self.spec.size.iter().map(python_text).collect();
        for (name, text) in &self.spec.derived {
            if !overrides.contains_key(name) {
                rules.derived.insert(name.clone(), python_text(text));
            }
        }
        rules.rules = self
            .spec
            .space
            .constraints
            .iter()
            .map(python_text)
            .collect();
        for (name, values) in &self.spec.space.parameters {
            rules.rules.extend(values.membership(name));
        }
        for stage in self.spec.kernel.iter().flat_map(|kernel| kernel.stages()) {
            rules.rules.extend(whole_groups(&stage));
        }
        rules
    }

    /// What the kernel's launches use of a device.
    pub(crate) fn usage(&self, constants: &Assignment) -> Usage {
        let stages = self.spec.kernel.iter().flat_map(|kernel| kernel.stages());
        let work_groups = stages.map(|stage| work_group(&stage)).collect();
        let of_arguments = self.local_arguments(constants);
        let declared = self.spec.space.local_memory.as_ref().map(python_text);
        Usage::new(declared.or(of_arguments), work_groups)
    }

    /// The bytes of local or shared memory that the kernel is given, if it has only one stage to give them to.
    ///
    /// An argument whose type is a parameter does not count. If it does not fit, the variant's status is `limit`.
    fn local_arguments(&self, constants: &Assignment) -> Option<String> {
        let kernel = self.spec.kernel.as_ref()?;
        if !kernel.stage.is_empty() {
            return None;
        }
        let mut sizes = Vec::from_iter(kernel.shared_memory.as_ref().map(python_text));
        for argument in kernel.argument.iter().filter(|argument| argument.local) {
            let kind = argument.kind.clone().unwrap_or_default();
            let name = constants.get(&kind).map_or(kind, Value::to_string);
            if let (Ok(element), Some(length)) = (name.parse::<Element>(), &argument.length) {
                sizes.push(format!("{} * ({length})", element.bytes()));
            }
        }
        (!sizes.is_empty()).then(|| sizes.join(" + "))
    }

    fn place_of(&self, part: &Part) -> Place {
        let space = self.place.at("space");
        let kernel = self.place.at("kernel");
        let has_stages = self
            .spec
            .kernel
            .as_ref()
            .is_some_and(|kernel| kernel.entry.is_none());
        match part {
            Part::Parameter(name) => space.at("parameters").at(name),
            Part::Condition(name) => space.at("only_if").at(name),
            Part::Constraint(number) => space.at("constraints").at(number),
            Part::Ignore(number) => space.at("ignore").at(number),
            Part::LocalMemory(_) => space.at("local_memory"),
            Part::WorkGroup(number) if has_stages => {
                kernel.at("stage").at(number).at(self.group_key(*number))
            }
            Part::WorkGroup(_) => kernel.at(self.group_key(0)),
            _ => space,
        }
    }

    /// The key under which a stage gives the sizes of its work-group.
    fn group_key(&self, stage: usize) -> &'static str {
        let mut stages = self.spec.kernel.iter().flat_map(|kernel| kernel.stages());
        match stages.nth(stage) {
            Some(stage) if stage.local.is_empty() => "block",
            _ => "local",
        }
    }

    fn locate(&self, error: &SpaceError) -> RecordError {
        self.place_of(error.part()).error(error)
    }
}

/// Refuses an override that makes a text of a number, as `N=4k` or `N=[1,2]` would.
fn check_replacement(
    name: &str,
    own: &Value,
    replacement: &Value,
    place: &Place,
) -> Result<(), RecordError> {
    place.require(
        own.as_float().is_none() || replacement.as_float().is_some(),
        format!("`{name}` is one number, and cannot be set to `{replacement}`"),
    )
}

fn facts_of(device: &Device) -> Assignment {
    let numbers = [
        u64::from(device.compute_units),
        device.limits.local_memory.unwrap_or(0),
        device.limits.work_group_size.unwrap_or(0),
        device.cache_bytes,
    ];
    let facts = DEVICE_FACTS.into_iter().zip(numbers);
    facts
        .map(|(name, number)| (name.to_owned(), Value::Int(number as i64)))
        .collect()
}

/// That `local` divides `global`. A size that is rounded by a function is taken to see to that.
fn whole_groups(stage: &StageSpec) -> Vec<String> {
    let is_rounded = |size: &Value| size.as_str().is_some_and(|text| text.contains("ceil"));
    let sizes = stage.global.iter().zip(work_group(stage));
    sizes
        .filter(|(size, _)| !is_rounded(size))
        .map(|(size, side)| format!("({size}) % ({side}) == 0"))
        .collect()
}

/// The sides of a stage's work-group. Where the stage does not run, they are 1.
fn work_group(stage: &StageSpec) -> Vec<String> {
    let side = |size: &Value| match &stage.condition {
        Some(condition) => format!("({size}) if ({}) else 1", python_text(condition)),
        None => size.to_string(),
    };
    stage.group().iter().map(side).collect()
}
