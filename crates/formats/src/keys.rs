//! The names in files that tunelab both writes and reads.

pub(crate) const RECORDING_FORMAT: &str = "tunelab-recording";

/// Version 2 has confirmed results and the status `differs`.
pub(crate) const RECORDING_VERSION: u64 = 2;

/// The key that keeps [`Measurement::confirmed`](tunelab_records::Measurement::confirmed) in another tool's format.
pub(crate) const CONFIRMED: &str = "tunelab_confirmed";

/// The key that keeps a recording's provenance in a Kernel Tuner cache.
pub(crate) const PROVENANCE: &str = "tunelab_provenance";

/// The key that keeps a failure's status where another tool's format has no word for it.
pub(crate) const EXACT_STATUS: &str = "tunelab_status";

/// The keys that an entry of a Kernel Tuner cache has beside its parameters and metrics.
pub(crate) const CACHE_ENTRY_KEYS: [&str; 11] = [
    "time",
    "times",
    "compile_time",
    "verification_time",
    "benchmark_time",
    "framework_time",
    "strategy_time",
    "timestamp",
    "__error__",
    EXACT_STATUS,
    CONFIRMED,
];

/// Marks a `problem_size` that is there only because Kernel Tuner needs one.
pub(crate) const SIZE_IS_UNKNOWN: &str = "tunelab_size_is_unknown";
