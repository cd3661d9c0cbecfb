//! The texts by which a result folder knows that a problem has changed.
//!
//! They are a stored format, stated in `docs/formats.md`: the same file must give the same texts in every release.
//! So they are spelt out here, and never follow from the shape of a type. A new key adds to a text only where a file
//! sets it to something other than its default.

use serde_json::json;
use tunelab_device::{Sampler, Timing, Tolerance};

/// It rises when results that were measured and checked the earlier way must not be mixed with new ones.
pub(crate) const RULES_OF_MEASURING: &str = "2";

/// The fill of a buffer that names none.
pub(crate) const ZEROS: &str = r#"{"Pattern":[0]}"#;

pub(crate) fn of_random_fill(seed: u64, range: Option<(f64, f64)>) -> String {
    json!({ "Random": { "seed": seed, "range": range } }).to_string()
}

pub(crate) fn of_timing(timing: &Timing) -> String {
    // Without `..`, a new key cannot be forgotten here.
    let Timing {
        warmup,
        launches,
        min_launches,
        max_launches,
        precision,
        max_seconds,
        flush_cache,
        energy,
        energy_seconds,
    } = timing;
    let mut keys = json!({
        "warmup": warmup,
        "launches": launches,
        "min_launches": min_launches,
        "max_launches": max_launches,
        "precision": precision,
        "max_seconds": max_seconds,
        "flush_cache": flush_cache,
    });
    // Keys that came later count only where they are set.
    if *energy {
        keys["energy"] = json!(energy);
    }
    if *energy_seconds != Timing::default().energy_seconds {
        keys["energy_seconds"] = json!(energy_seconds);
    }
    keys.to_string()
}

pub(crate) fn of_sampler(sampler: Sampler) -> String {
    let Sampler {
        normalized,
        addressing,
        filter,
    } = sampler;
    format!("sampler {}", json!([normalized, addressing, filter]))
}

pub(crate) fn of_tolerance(tolerance: Tolerance) -> String {
    match tolerance {
        Tolerance::Combined { relative, absolute } => json!([relative, absolute]).to_string(),
        Tolerance::Either { relative, absolute } => format!("{relative} of itself or {absolute}"),
        Tolerance::Total(total) => format!("{total} in all"),
    }
}
