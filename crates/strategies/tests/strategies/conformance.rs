//! The built-in strategies pass the conformance suite.

use tunelab_strategies::Registry;
use tunelab_strategies::conformance::{self};

use crate::runs::builtin;

#[test]
fn every_builtin_conforms() {
    for factory in Registry::builtin().iter() {
        conformance::assert_conforms(factory);
    }
    let faithful = serde_json::from_str(r#"{"faithful": true}"#).unwrap();
    conformance::check(&builtin("pruning"), &faithful).unwrap();
}
