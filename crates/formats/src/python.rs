//! Values as Python spells them, from which Kernel Tuner makes the keys of its caches.
//!
//! Kernel Tuner also tunes over tuples and `None`. They are held as their Python text, such as `(1, 2)`.

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tunelab_space::Value;

/// Stands for a result that Python wrote as not finite.
pub(crate) const INFINITE: f64 = 1e300;

/// Python's `str` of a parameter's value.
pub(crate) fn text_of(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => literal(&json!(value)),
    }
}

/// Python's `repr` of what its `json` module wrote. An array was a tuple, since a value must be hashable.
pub(crate) fn literal(json: &Json) -> String {
    match json {
        Json::Null => "None".to_owned(),
        Json::Bool(true) => "True".to_owned(),
        Json::Bool(false) => "False".to_owned(),
        Json::Number(number) if number.is_f64() => {
            float_literal(number.as_f64().unwrap_or_default())
        }
        Json::String(text) if text.contains('\'') && !text.contains('"') => json.to_string(),
        Json::String(text) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
        Json::Array(items) if items.len() == 1 => format!("({},)", literal(&items[0])),
        Json::Array(items) => format!("({})", items.iter().map(literal).join(", ")),
        Json::Number(_) | Json::Object(_) => json.to_string(),
    }
}

fn float_literal(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse().unwrap_or(0)),
        None => text,
    }
}

/// A value as Kernel Tuner writes it: the text of a tuple or of `None` becomes an array or null again.
pub(crate) fn to_json(value: &Value) -> Json {
    const SPELLINGS: [(&str, &str); 7] = [
        (",)", "]"),
        ("(", "["),
        (")", "]"),
        ("'", "\""),
        ("None", "null"),
        ("True", "true"),
        ("False", "false"),
    ];
    let Some(text) = value.as_str() else {
        return json!(value);
    };
    if text != "None" && !text.starts_with('(') {
        return json!(value);
    }
    let mut translated = text.to_owned();
    for (python, json) in SPELLINGS {
        translated = translated.replace(python, json);
    }
    // The translation is rough, so it counts only if it leads back to the same text.
    match serde_json::from_str(&translated) {
        Ok(json) if literal(&json) == text => json,
        _ => json!(value),
    }
}
