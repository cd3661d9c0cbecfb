//! A space in a form that can be sent to another process.

use serde::{Deserialize, Serialize};

use crate::builder::SpaceBuilder;
use crate::declaration::Declaration;
use crate::error::{Part, SpaceError};
use crate::limits::Limits;
use crate::parameter::Parameter;
use crate::space::Space;

/// A space without a declaration travels as the list of its members.
const MOST_LISTED: usize = 2_000_000;

/// What a [`Space`] can be built from again, by the same release of tunelab.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blueprint(Form);

#[derive(Clone, Serialize, Deserialize)]
enum Form {
    Declared(Box<Declaration>),
    Listed(Vec<Parameter>, Vec<Vec<u32>>),
}

impl Blueprint {
    /// Builds the space.
    pub fn build(self) -> Result<Space, SpaceError> {
        match self.0 {
            Form::Declared(declaration) => SpaceBuilder::from(*declaration).build(),
            Form::Listed(parameters, rows) => Ok(Space::from_rows(&parameters, rows)?.0),
        }
    }
}

impl Space {
    /// What another process can build it from.
    pub fn blueprint(&self) -> Result<Blueprint, SpaceError> {
        if let Some(declaration) = &self.0.declaration {
            return Ok(Blueprint(Form::Declared(declaration.clone().into())));
        }
        if self.size().is_none_or(|size| size > MOST_LISTED) {
            let cause = format!(
                "a space with closures and over {MOST_LISTED} configurations cannot leave its process"
            );
            return Err(SpaceError::Invalid(Part::Whole, cause));
        }
        let rows = self.iter().map(|member| member.positions().to_vec());
        Ok(Blueprint(Form::Listed(
            self.parameters().to_vec(),
            rows.collect(),
        )))
    }

    /// The expressions that were given as constraints, unless some constraint is a closure.
    pub fn constraints(&self) -> &[String] {
        self.0
            .declaration
            .as_ref()
            .map_or(&[], |declared| &declared.constraints)
    }

    /// The limits that it was built within, unless some constraint is a closure.
    pub fn limits(&self) -> Limits {
        self.0
            .declaration
            .as_ref()
            .map(|declared| declared.limits.clone())
            .unwrap_or_default()
    }
}
