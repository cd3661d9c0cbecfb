//! Constrained search spaces that are counted, indexed and sampled without being listed.
//!
//! ```
//! use tunelab_space::Space;
//!
//! let space = Space::builder()
//!     .parameter("tile", [16, 32, 64])
//!     .parameter("unroll", [1, 2, 3, 4])
//!     .constraint("tile % unroll == 0")
//!     .closure("fits", ["tile", "unroll"], |v| v[0].as_int() != Some(64) || v[1].as_int() != Some(4))
//!     .build()?;
//! assert_eq!(space.size(), Some(8));
//! # Ok::<(), tunelab_space::SpaceError>(())
//! ```

mod allowance;
mod builder;
mod diagram;
mod error;
mod explain;
mod expression;
mod limits;
mod neighbours;
mod parameter;
mod rule;
mod sampling;
mod space;
mod value;

pub use allowance::Allowance;
pub use builder::SpaceBuilder;
pub use error::{Part, SpaceError, suggestion};
pub use explain::{Explanation, Removal};
pub use expression::{Expression, ExpressionError, Object};
pub use limits::Limits;
pub use num_bigint::BigUint;
pub use parameter::Parameter;
pub use space::{Configuration, Space};
pub use value::{Assignment, Value, describe};
