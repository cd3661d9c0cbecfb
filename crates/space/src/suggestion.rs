//! Hints for a misspelt name.

/// The end of a message about the unknown name `given`: the nearest of `known`, or else a list of
/// them.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    let given = given.to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&given, &name.to_lowercase());
    let Some(nearest) = known.iter().min_by_key(|name| distance(name)) else {
        return String::new();
    };
    if distance(nearest) <= given.len().div_ceil(3) {
        format!("; did you mean `{nearest}`?")
    } else if known.len() > MOST_LISTED {
        format!("; known are {}, …", known[..MOST_LISTED].join(", "))
    } else {
        format!("; known are {}", known.join(", "))
    }
}
