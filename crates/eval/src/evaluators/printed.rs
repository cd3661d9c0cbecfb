//! Reads what a command's run has printed.

use indexmap::IndexMap;
use serde_json::Value as Json;
use tunelab_device::Fault;
use tunelab_problems::CommandTemplate;
use tunelab_records::Status;
use tunelab_records::verdict::is_marked_wrong;

use super::setback::Setback;
use crate::error::Error;

/// Words of the names under which programs print their own time.
const TIME_WORDS: [&str; 8] = [
    "time", "runtime", "elapsed", "duration", "latency", "seconds", "ms", "us",
];

/// The numbers that the problem `reports`, from the JSON object that ends a run's output.
pub(super) fn results(
    template: &CommandTemplate,
    output: &str,
    needs_time: bool,
) -> Result<IndexMap<String, f64>, Setback> {
    let mut starts = output.rmatch_indices('{').map(|(start, _)| start);
    let object: Json = starts
        .find_map(|start| serde_json::from_str(&output[start..]).ok())
        .unwrap_or_default();
    if needs_time {
        refuse_unread_time(template, &object)?;
    }
    if template.verifies && object["correct"] != true {
        return Err(Fault::new(Status::Incorrect, output).into());
    }
    let mut results = IndexMap::new();
    for name in &template.reports {
        let number = object[name]
            .as_f64()
            .filter(|number| name != "time" || *number > 0.0);
        let Some(number) = number else {
            let cause = format!(
                "the output does not end in a JSON object with a usable number for `{name}`"
            );
            return Err(Fault::new(Status::Runtime, format!("{cause}:\n{output}")).into());
        };
        results.insert(name.clone(), number);
    }
    Ok(results)
}

/// A program that prints a time is seldom meant to be timed with its start-up.
fn refuse_unread_time(template: &CommandTemplate, object: &Json) -> Result<(), Error> {
    if template.times_whole_run || template.reports.iter().any(|name| name == "time") {
        return Ok(());
    }
    let is_time = |name: &String| {
        let lower = name.to_lowercase();
        !template.reports.contains(name)
            && lower
                .split(['_', ' ', '-'])
                .any(|word| TIME_WORDS.contains(&word))
    };
    let mut numbers = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| value.is_number());
    let Some((name, _)) = numbers.find(|(name, _)| is_time(name)) else {
        return Ok(());
    };
    let objective = if name == "time" {
        ""
    } else {
        " and make it the objective"
    };
    Err(Error::Invalid(format!(
        "the command prints `{name}`, which the problem does not read, so the whole process would be timed. In \
         [command], add it to `reports`{objective}, or else set `times_whole_run = true`"
    )))
}

/// Whether a run says anywhere that it is wrong, as by `"correct": false` or `'valid': 0`.
///
/// What the problem `reports` is left to the objective, which may want to weigh it.
pub(super) fn admits_being_wrong(template: &CommandTemplate, printed: &str) -> bool {
    // Not every language's way to print an object is JSON.
    let bare = printed.replace('\'', "\"").replace(char::is_whitespace, "");
    bare.match_indices("\":").any(|(end, colon)| {
        let name = bare[..end].rsplit('"').next().unwrap_or_default();
        let rest = bare[end + colon.len()..].split([',', '}']).next();
        let number = match rest
            .unwrap_or_default()
            .trim_matches('"')
            .to_lowercase()
            .as_str()
        {
            "false" => return is_marked_wrong(name, 0.0),
            "true" => return is_marked_wrong(name, 1.0),
            text => text.parse(),
        };
        !template.reports.iter().any(|reported| reported == name)
            && number.is_ok_and(|number| is_marked_wrong(name, number))
    })
}
