//! The checks on a `[timing]` table.

use tunelab_device::Timing;
use tunelab_records::RecordError;

use crate::place::Place;

/// The most launches of one variant.
const MAX_LAUNCHES: usize = 100_000;

pub(super) fn check_timing(timing: &Timing, place: &Place) -> Result<(), RecordError> {
    let counts = [
        ("warmup", timing.warmup),
        ("launches", timing.launches.unwrap_or(1)),
        ("min_launches", timing.min_launches),
        ("max_launches", timing.max_launches),
    ];
    for (key, count) in counts {
        let cause = format!("`{key}` must be from 1 to {MAX_LAUNCHES}, not {count}");
        place
            .at(key)
            .require((1..=MAX_LAUNCHES).contains(&count), cause)?;
    }
    for (key, number) in [
        ("precision", timing.precision),
        ("max_seconds", timing.max_seconds),
    ] {
        let is_sound = number.is_finite() && number >= 0.0;
        place
            .at(key)
            .require(is_sound, format!("`{key}` cannot be {number}"))?;
    }
    let seconds = timing.energy_seconds;
    let cause = format!("`energy_seconds` must be from 0.1 to 60, not {seconds}");
    place
        .at("energy_seconds")
        .require((0.1..=60.0).contains(&seconds), cause)
}
