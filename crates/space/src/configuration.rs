//! One point of a space.

use std::borrow::Borrow;
use std::sync::Arc;

/// One point of a space: for each parameter, the position of its value. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Configuration(pub(crate) Arc<[u32]>);

impl Configuration {
    /// For each parameter, where its value stands in [`Parameter::values`].
    ///
    /// [`Parameter::values`]: crate::Parameter::values
    pub fn positions(&self) -> &[u32] {
        &self.0
    }
}

impl Borrow<[u32]> for Configuration {
    fn borrow(&self) -> &[u32] {
        &self.0
    }
}
