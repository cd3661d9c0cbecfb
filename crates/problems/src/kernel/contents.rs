//! What a buffer holds before a launch, or must hold after it.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tunelab_device::{Element, Fill};
use tunelab_records::{RecordError, hash_file};
use tunelab_space::{Assignment, Value};

use crate::fingerprint;
use crate::formula::Formula;
use crate::keys::FillSpec;
use crate::place::Place;

pub(super) enum Contents {
    Zeros,
    /// An infinity or NaN, which no expression spells.
    NonFinite(f64, Place),
    Random {
        seed: u64,
        range: Option<(f64, f64)>,
    },
    File {
        fill: Fill,
        hash: String,
    },
    Computed(Formula),
}

impl Contents {
    pub(super) fn new(
        spec: &FillSpec,
        scope: &Assignment,
        place: Place,
    ) -> Result<Self, RecordError> {
        let from_file = |file: &Path, fill: fn(PathBuf) -> Fill| {
            let path = place.folder().join(file);
            let hash = hash_file(&path).map_err(|error| place.error(error))?;
            Ok(Self::File {
                fill: fill(path),
                hash,
            })
        };
        match spec {
            FillSpec::Raw { raw } => from_file(raw, Fill::Raw),
            FillSpec::Written(Value::Str(file)) if file.to_lowercase().ends_with(".npy") => {
                from_file(Path::new(&**file), Fill::Npy)
            }
            &FillSpec::Written(Value::Float(number)) if !number.is_finite() => {
                Ok(Self::NonFinite(number, place))
            }
            FillSpec::Written(text) => {
                let mut with_index = scope.clone();
                with_index.insert("i".to_owned(), Value::Int(0));
                Formula::new(text, &with_index, place).map(Self::Computed)
            }
        }
    }

    pub(super) fn fill(&self, element: Element, scope: &Assignment) -> Result<Fill, RecordError> {
        let formula = match self {
            Self::Zeros => return Ok(Fill::Pattern(vec![0])),
            &Self::Random { seed, range } => return Ok(Fill::Random { seed, range }),
            Self::File { fill, .. } => return Ok(fill.clone()),
            Self::NonFinite(number, place) => {
                let mut bytes = Vec::new();
                element
                    .scalar
                    .encode(&Value::Float(*number), &mut bytes)
                    .map_err(|cause| place.error(cause))?;
                return Ok(Fill::Pattern(bytes));
            }
            Self::Computed(formula) => formula,
        };
        let reads = |name: &str| formula.expression.names().contains(name);
        if !reads("i") {
            return encode(element, [formula], scope).map(Fill::Pattern);
        }
        // A buffer is filled anew only when a value changes that its contents read.
        let mut read = scope.clone();
        read.retain(|name, _| reads(name));
        Ok(Fill::Expression {
            text: formula.to_string(),
            scope: serde_json::json!(read).to_string(),
        })
    }

    pub(super) fn fingerprint(&self) -> String {
        match self {
            Self::Zeros => fingerprint::ZEROS.to_owned(),
            &Self::Random { seed, range } => fingerprint::of_random_fill(seed, range),
            Self::NonFinite(number, _) => number.to_string(),
            Self::File { hash, .. } => hash.clone(),
            Self::Computed(formula) => formula.to_string(),
        }
    }
}

/// The bytes of one scalar for each formula.
pub(super) fn encode<'a>(
    element: Element,
    formulas: impl IntoIterator<Item = &'a Formula>,
    scope: &Assignment,
) -> Result<Vec<u8>, RecordError> {
    let mut bytes = Vec::new();
    for formula in formulas {
        let value = formula.value(scope)?;
        element
            .scalar
            .encode(&value, &mut bytes)
            .map_err(|cause| formula.place.error(cause))?;
    }
    Ok(bytes)
}
