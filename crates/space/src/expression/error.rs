//! What a user is told about a faulty expression.

use std::sync::Arc;

use super::fault::Fault;

/// Why an expression cannot be read or evaluated.
#[derive(Clone, Debug, thiserror::Error)]
#[error("in `{}`{place}: {cause}", abridge(.text))]
pub struct ExpressionError {
    text: Arc<str>,
    place: String,
    cause: String,
}

pub(crate) fn abridge(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl ExpressionError {
    pub(super) fn at(text: &Arc<str>, column: usize, cause: impl Into<String>) -> Self {
        Self {
            text: text.clone(),
            place: format!(" at character {column}"),
            cause: cause.into(),
        }
    }

    /// A fault in an evaluation where the names had these values, each written as `name = value`.
    pub(super) fn with_values(text: &Arc<str>, values: &[String], fault: Fault) -> Self {
        let place = if values.is_empty() {
            String::new()
        } else {
            format!(" with {}", values.join(", "))
        };
        Self {
            text: text.clone(),
            place,
            cause: fault.to_string(),
        }
    }
}
