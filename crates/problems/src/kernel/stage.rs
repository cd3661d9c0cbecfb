//! One launch of a kernel or of its reference, as the problem file describes it.

use itertools::Itertools;
use tunelab_device::internal::{Argument, Launch, Scalar};
use tunelab_space::Assignment;

use super::arguments::Declared;
use crate::formula::{Formula, Unlaunchable};
use crate::keys::StageSpec;
use crate::place::{Place, unknown};
use tunelab_records::RecordError;

pub(super) struct Stage {
    pub(super) name: String,
    entry: String,
    global: Vec<Formula>,
    local: Vec<Formula>,
    condition: Option<Formula>,
    /// By default, all that are declared.
    pub(super) arguments: Option<Vec<String>>,
    pub(super) timed: bool,
    pub(super) place: Place,
}

impl Stage {
    pub(super) fn new(
        spec: StageSpec,
        scope: &Assignment,
        place: Place,
    ) -> Result<Self, RecordError> {
        let has_sizes = (1..=3).contains(&spec.global.len());
        place
            .at("global")
            .require(has_sizes, "`global` needs one, two or three sizes")?;
        let is_matched = spec.local.is_empty() || spec.local.len() == spec.global.len();
        place
            .at("local")
            .require(is_matched, "`local` needs as many sizes as `global`")?;
        let condition = spec
            .condition
            .map(|text| Formula::new(&text, scope, place.at("condition")));
        Ok(Self {
            name: spec.name.unwrap_or(spec.entry.clone()),
            entry: spec.entry,
            global: Formula::list(&spec.global, scope, &place.at("global"))?,
            local: Formula::list(&spec.local, scope, &place.at("local"))?,
            condition: condition.transpose()?,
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

    /// Its sizes and its condition.
    pub(super) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.global.iter().chain(&self.local).chain(&self.condition)
    }

    /// `names` are those of the arguments to pass.
    pub(super) fn launch(
        &self,
        names: &[String],
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Launch, Unlaunchable> {
        let sizes = |formulas: &[Formula]| {
            formulas
                .iter()
                .map(|formula| formula.size(scope))
                .try_collect()
        };
        Ok(Launch {
            entry: self.entry.clone(),
            arguments: names
                .iter()
                .map(|name| self.argument(name, scope, declared))
                .try_collect()?,
            global: sizes(&self.global)?,
            local: sizes(&self.local)?,
            timed: self.timed,
        })
    }

    /// A declared argument, or else a constant or a parameter as an `int`.
    fn argument(
        &self,
        name: &str,
        scope: &Assignment,
        declared: &[Declared],
    ) -> Result<Argument, Unlaunchable> {
        if let Some(place) = declared.iter().position(|declared| declared.name == name) {
            let buffers_before = declared[..place]
                .iter()
                .filter(|earlier| earlier.is_buffer())
                .count();
            return declared[place].argument(buffers_before, scope);
        }
        let refuse = |cause: String| self.place.at("arguments").error(cause);
        let known = declared.iter().map(|declared| &declared.name);
        let value = scope
            .get(name)
            .ok_or_else(|| refuse(unknown("argument", name, known)))?;
        let mut bytes = Vec::new();
        Scalar::I32.encode(value, &mut bytes).map_err(refuse)?;
        Ok(Argument::Bytes(bytes))
    }

    pub(super) fn fingerprint(&self) -> String {
        let arguments = self
            .arguments
            .as_ref()
            .map_or("…".to_owned(), |names| names.join(", "));
        let global = self.global.iter().join(", ");
        let local = self.local.iter().join(", ");
        let mut text = format!("{}({arguments}) [{global}] [{local}]", self.entry);
        if let Some(condition) = &self.condition {
            text += &format!(" if {condition}");
        }
        if !self.timed {
            text += " untimed";
        }
        text
    }
}
