//! Whether an output is right. Every back end, and Triton, is judged by this one rule.
//!
//! A caller offers its two buffers as a [`Pairing`], and makes a [`Criterion`] of it.

mod bounds;
mod criterion;
mod tolerances;
mod worth;

pub use bounds::{Bounds, Tolerance, Verdict};
pub use criterion::{Criterion, Mismatch, Number, Output, Pair, Pairing};
pub use tolerances::{Against, Precision};
pub use worth::{doubt_of, refusal_of};
