//! The words that other tools have for a status.

use tunelab_records::Status;

/// The status that a word of tunelab, T4, Kernel Tuner, KTT or Optuna stands for.
pub(crate) fn status_named(word: &str) -> Option<Status> {
    match word.trim().to_lowercase().as_str() {
        "ok" | "correct" | "success" | "complete" | "pass" | "passed" | "valid" => Some(Status::Ok),
        "compile" | "compilationfailedconfig" | "compilationfailed" => Some(Status::Compile),
        "runtime" | "runtimefailedconfig" | "computationfailed" => Some(Status::Runtime),
        "errorconfig" | "error" | "fail" | "failed" | "failure" => Some(Status::Runtime),
        "timeout" => Some(Status::Timeout),
        "crash" => Some(Status::Crash),
        "differs" => Some(Status::Differs),
        "incorrect" | "correctness" | "validationfailed" => Some(Status::Incorrect),
        "wrong" | "mismatch" | "invalid" => Some(Status::Incorrect),
        "limit" | "constraints" | "invalidconfig" | "devicelimitsexceeded" => Some(Status::Limit),
        _ => None,
    }
}

/// The status of an entry that has `word` where a number belongs.
pub(crate) fn failure_named(word: &str) -> Status {
    match status_named(word) {
        None | Some(Status::Ok) => Status::Runtime,
        Some(failure) => failure,
    }
}
