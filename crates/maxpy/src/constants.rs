//! Reads the constants and parameters that maxpy needs.

use tunelab_eval::GeneratorInput;

pub(crate) fn integer(input: &GeneratorInput<'_>, name: &str) -> Result<i64, String> {
    match input.values.get(name).and_then(|value| value.as_int()) {
        Some(value @ 0..) => Ok(value),
        _ => Err(format!("maxpy needs `{name}`, an integer from 0 up")),
    }
}

/// The value of `name`, which must be one of two words.
pub(crate) fn choice(
    input: &GeneratorInput<'_>,
    name: &str,
    words: [&'static str; 2],
) -> Result<&'static str, String> {
    let given = input.values.get(name).and_then(|value| value.as_str());
    for word in words {
        if given == Some(word) {
            return Ok(word);
        }
    }
    let [one, other] = words;
    Err(format!("maxpy needs `{name}`, either `{one}` or `{other}`"))
}
