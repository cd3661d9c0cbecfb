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
mod blueprint;
mod bound;
mod builder;
mod conditional;
mod configuration;
mod declaration;
mod diagram;
mod error;
mod explain;
mod expression;
mod filters;
mod ladder;
mod limits;
mod nearest;
mod neighbours;
mod parameter;
mod rows;
mod rule;
mod sampling;
mod slips;
mod space;
mod suggestion;
mod union;
mod value;

pub use allowance::Allowance;
pub use blueprint::Blueprint;
pub use builder::SpaceBuilder;
pub use configuration::Configuration;
pub use error::{Part, SpaceError};
pub use explain::{Explanation, Removal};
pub use expression::Expression;
pub use expression::error::ExpressionError;
pub use expression::object::Object;
pub use expression::operators::{Binary, Comparison, Unary};
pub use expression::outline::{Form, Outline};
pub use limits::Limits;
pub use num_bigint::BigUint;
pub use parameter::{Orders, Parameter, Range};
pub use space::Space;
pub use suggestion::suggestion;
pub use value::{Assignment, Value, describe};
