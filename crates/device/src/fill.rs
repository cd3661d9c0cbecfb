//! The first contents of buffers.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tunelab_space::{Assignment, Expression, Object, Value};

use crate::element::{Scalar, cast_within_range, with_type};
use crate::npy::read_npy;

const RANDOM_BLOCK: usize = 1 << 20;

/// The contents of a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    /// These bytes, repeated.
    Pattern(Vec<u8>),
    /// Uniform numbers.
    Random {
        /// What decides them.
        seed: u64,
        /// From the first bound up to but not including the second; by default from -1 to 1, or for integers
        /// from 0 to 100.
        range: Option<(f64, f64)>,
    },
    /// Numbers that follow from their index.
    Expression {
        /// An expression of `i`.
        text: String,
        /// The values of its other names, as a JSON object.
        scope: String,
    },
    /// A NumPy array, in the order in which the file stores it.
    Npy(PathBuf),
    /// A file of bare bytes.
    Raw(PathBuf),
}

impl Fill {
    /// The bytes of `count` scalars.
    pub(crate) fn generate(&self, scalar: Scalar, count: usize) -> Result<Vec<u8>, String> {
        let length = count * scalar.bytes();
        let from_file = |path: &Path, bytes: io::Result<Vec<u8>>| match bytes {
            Ok(bytes) if bytes.len() == length => Ok(bytes),
            Ok(bytes) => Err(format!(
                "{} holds {} numbers, not {count}",
                path.display(),
                bytes.len() / scalar.bytes()
            )),
            Err(error) => Err(format!("{}: {error}", path.display())),
        };
        match self {
            Self::Pattern(pattern) => Ok(pattern.repeat(length / pattern.len())),
            Self::Random { seed, range } => random(scalar, count, *seed, *range),
            Self::Expression { text, scope } => computed(scalar, count, text, scope),
            Self::Npy(path) => from_file(path, read_npy(path, scalar)),
            Self::Raw(path) => from_file(path, fs::read(path)),
        }
    }
}

fn random(
    scalar: Scalar,
    count: usize,
    seed: u64,
    range: Option<(f64, f64)>,
) -> Result<Vec<u8>, String> {
    let is_float = scalar.is_float();
    let (low, high) = range.unwrap_or(if is_float { (-1.0, 1.0) } else { (0.0, 100.0) });
    // Each block has its own stream, so that gigabytes are filled on all cores and still the same every time.
    let fill_block = |(stream, block): (usize, &mut [u8])| {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream as u64);
        with_type!(scalar, T => for place in block.chunks_exact_mut(size_of::<T>()) {
            let drawn = low + (high - low) * generator.random::<f64>();
            let number: T = cast_within_range(if is_float { drawn } else { drawn.floor() })?;
            place.copy_from_slice(&number.to_ne_bytes());
        });
        Some(())
    };
    let mut bytes = vec![0; count * scalar.bytes()];
    let blocks = bytes.par_chunks_mut(RANDOM_BLOCK).enumerate();
    match blocks.try_for_each(fill_block) {
        Some(()) => Ok(bytes),
        None => Err(format!(
            "the range from {low} to {high} does not fit the type"
        )),
    }
}

fn computed(scalar: Scalar, count: usize, text: &str, scope: &str) -> Result<Vec<u8>, String> {
    let expression = Expression::parse(text).map_err(|error| error.to_string())?;
    let scope: Assignment = serde_json::from_str(scope).map_err(|error| error.to_string())?;
    let value_of = |name| scope.get(name).cloned().unwrap_or(Value::Int(0)).into();
    let mut objects: Vec<Object> = expression.names().map(value_of).collect();
    let slot = expression.names().position(|name| name == "i");
    let mut bytes = Vec::with_capacity(count * scalar.bytes());
    for index in 0..count as i64 {
        if let Some(slot) = slot {
            objects[slot] = Value::Int(index).into();
        }
        let value = expression
            .evaluate_with(&objects)
            .map_err(|error| error.to_string())?;
        scalar.encode(&value, &mut bytes)?;
    }
    Ok(bytes)
}
