//! The words of names.

/// The words of a name such as `compile_time`, `Time (us)` or `TotalDuration`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        if letter.is_alphanumeric() {
            spaced.push(letter);
        } else {
            spaced.push(' ');
        }
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
