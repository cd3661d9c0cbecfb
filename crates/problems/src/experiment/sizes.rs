//! The key `sizes`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_space::Assignment;

use crate::schema;

/// The sizes that a problem is tuned at together.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of columns such as [\"M\", \"N\"], or of sizes such as [{ M = 16, N = 64 }]"
)]
pub enum SizesSpec {
    /// The columns of a recording that say the size. All its sizes count equally.
    Columns(Vec<String>),
    /// The constants or columns of each size, and optionally its `weight`.
    Listed(#[schemars(with = "Vec<IndexMap<String, schema::Value>>")] Vec<Assignment>),
}
