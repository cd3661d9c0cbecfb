//! One launch of a kernel or of its reference, as the problem file describes it.

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_device::{Argument, Launch, Scalar};
use tunelab_records::RecordError;
use tunelab_space::{Assignment, Value};

use super::arguments::Declared;
use super::extents::{Extents, WorkItems};
use super::key_checks::is_identifier;
use super::source::{replace_words, words};
use crate::dialect::Dialect;
use crate::formula::{Formula, Unlaunchable, python_text};
use crate::keys::StageSpec;
use crate::place::{Place, unknown};

pub(super) struct Stage {
    pub(super) name: String,
    entry: String,
    extents: Extents,
    shared_memory: Option<Formula>,
    condition: Option<Formula>,
    /// By default, all that are declared.
    pub(super) arguments: Option<Vec<String>>,
    /// Those of the arguments that are numbers or expressions, by their text.
    literals: IndexMap<String, Formula>,
    pub(super) timed: bool,
    pub(super) place: Place,
}

impl Stage {
    pub(super) fn new(
        spec: StageSpec,
        dialect: Dialect,
        scope: &Assignment,
        declared: &[Declared],
        place: Place,
    ) -> Result<Self, RecordError> {
        let formula = |text: &Option<Value>, key: &str| {
            let formula = text
                .as_ref()
                .map(|text| Formula::new(text, scope, place.at(key)));
            formula.transpose()
        };
        place.at("shared_memory").require(
            dialect.traits().has_shared_memory || spec.shared_memory.is_none(),
            "`shared_memory` is for CUDA; in OpenCL, declare an argument with `local = true`",
        )?;
        let listed = spec.arguments.as_deref().unwrap_or_default();
        let function = spec.entry.split('<').next().unwrap_or_default();
        Ok(Self {
            name: spec.name.clone().unwrap_or(function.to_owned()),
            extents: Extents::new(&spec, dialect, scope, &place)?,
            shared_memory: formula(&spec.shared_memory, "shared_memory")?,
            condition: formula(&spec.condition, "condition")?,
            literals: literals(listed, scope, declared, &place.at("arguments"))?,
            entry: spec.entry,
            arguments: spec.arguments,
            timed: spec.timed.unwrap_or(true),
            place,
        })
    }

    pub(super) fn runs_for(&self, scope: &Assignment) -> Result<bool, RecordError> {
        match &self.condition {
            Some(condition) => Ok(condition.value(scope)?.is_true()),
            None => Ok(true),
        }
    }

    /// The names in its template arguments, its sizes, its condition and its list of arguments.
    pub(super) fn names_read(&self) -> Vec<&str> {
        let formulas = self
            .extents
            .formulas()
            .chain(&self.shared_memory)
            .chain(&self.condition);
        let mut names = formulas
            .flat_map(|formula| formula.expression.names())
            .collect_vec();
        names.extend(template_words(&self.entry));
        names.extend(self.arguments.iter().flatten().map(String::as_str));
        names.extend(self.names_in_literals());
        names
    }

    pub(super) fn names_in_literals(&self) -> impl Iterator<Item = &str> {
        self.literals
            .values()
            .flat_map(|formula| formula.expression.names())
    }

    /// `names` are those of the arguments to pass.
    pub(super) fn launch(
        &self,
        names: &[String],
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Launch, Unlaunchable> {
        let arguments = names
            .iter()
            .map(|name| self.argument(name, scope, declared));
        let arguments = arguments.try_collect()?;
        let WorkItems { global, local } = self.extents.work_items(scope)?;
        let shared_bytes = match &self.shared_memory {
            Some(bytes) if bytes.value(scope)?.as_whole() != Some(0) => bytes.size(scope)?,
            _ => 0,
        };
        Ok(Launch {
            entry: self.instantiated_entry(scope),
            arguments,
            global,
            local,
            shared_bytes,
            symbols: Vec::new(),
            timed: self.timed,
        })
    }

    /// The entry, with values for the names among its template arguments.
    fn instantiated_entry(&self, scope: &Assignment) -> String {
        let Some((function, rest)) = self.entry.split_once('<') else {
            return self.entry.clone();
        };
        let value_of = |word: &str| scope.get(word).map(python_text);
        format!("{function}<{}", replace_words(rest, value_of))
    }

    /// A declared argument, or else a number that has yet to get the type of its parameter.
    fn argument(
        &self,
        name: &str,
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Argument, Unlaunchable> {
        if let Some(declared) = declared.iter().find(|declared| declared.name == name) {
            return declared.argument(scope);
        }
        let value = self.literal(name, scope)?;
        let mut bytes = Vec::new();
        Scalar::F64.encode(&value, &mut bytes).map_err(|_| {
            self.place
                .at("arguments")
                .error(format!("`{name}` is {value}, not a number"))
        })?;
        Ok(Argument::Bytes(bytes))
    }

    /// The value of an argument that is not declared.
    pub(super) fn literal(&self, text: &str, scope: &Assignment) -> Result<Value, RecordError> {
        if let Some(formula) = self.literals.get(text) {
            return formula.value(scope);
        }
        let unknown = || {
            self.place
                .at("arguments")
                .error(unknown("argument", text, scope.keys()))
        };
        scope.get(text).cloned().ok_or_else(unknown)
    }

    pub(super) fn fingerprint(&self) -> String {
        let arguments = self
            .arguments
            .as_ref()
            .map_or("…".to_owned(), |names| names.join(", "));
        let mut text = format!("{}({arguments}) {}", self.entry, self.extents.fingerprint());
        if let Some(bytes) = &self.shared_memory {
            text += &format!(" shared {bytes}");
        }
        if let Some(condition) = &self.condition {
            text += &format!(" if {condition}");
        }
        if !self.timed {
            text += " untimed";
        }
        text
    }
}

/// The words among an entry's template arguments.
pub(super) fn template_words(entry: &str) -> impl Iterator<Item = &str> {
    entry
        .split_once('<')
        .into_iter()
        .flat_map(|(_, rest)| words(rest))
}

/// The `listed` arguments that are no names. A name that does not exist is refused, even if the stage never runs.
fn literals(
    listed: &[String],
    scope: &Assignment,
    declared: &[Declared],
    place: &Place,
) -> Result<IndexMap<String, Formula>, RecordError> {
    let names = declared.iter().map(|declared| &declared.name);
    let known = names.chain(scope.keys()).collect_vec();
    let mut literals = IndexMap::new();
    for text in listed.iter().filter(|text| !known.contains(text)) {
        if is_identifier(text) {
            return Err(place.error(unknown("argument", text, known)));
        }
        let formula = Formula::new(&text.as_str().into(), scope, place.clone())?;
        literals.insert(text.clone(), formula);
    }
    Ok(literals)
}
