//! Whether a result is minimised or maximised, which other tuners' files do not say.

use itertools::Itertools;
use tunelab_records::{Objective, words};

use crate::read_options::TimeUnit;

const MINIMISED: [&str; 8] = [
    "time", "runtime", "duration", "latency", "energy", "cost", "loss", "error",
];
const MAXIMISED: [&str; 4] = ["throughput", "bandwidth", "speedup", "fitness"];
/// Work for each second, watt or joule is maximised.
const RATE_DENOMINATORS: [&str; 6] = ["s", "sec", "second", "w", "watt", "j"];
/// What nobody wants more of in a second.
const NOT_WORK: [&str; 5] = ["j", "joules", "errors", "misses", "faults"];

/// Words that may turn a result's direction round.
const REVERSING: [&str; 4] = ["per", "neg", "negative", "inverse"];

enum Better {
    Lower,
    Higher,
}

/// The objective of this name, if the name leaves no doubt about its direction.
pub(crate) fn known_objective(name: &str) -> Option<Objective> {
    let better = match name.rsplit_once('/') {
        Some((numerator, denominator)) => direction_of_quotient(numerator, denominator)?,
        None => direction_of_plain_name(name)?,
    };
    match better {
        Better::Lower => Some(Objective::Minimise(name.to_owned())),
        Better::Higher => Some(Objective::Maximise(name.to_owned())),
    }
}

/// What follows the slash is a unit in `time/s`, and makes a rate in `GB/s`.
fn direction_of_quotient(numerator: &str, denominator: &str) -> Option<Better> {
    let amount = words(numerator).pop()?;
    let denominator = words(denominator).join(" ");
    if MINIMISED.contains(&amount.as_str()) {
        let is_unit = denominator.parse::<TimeUnit>().is_ok();
        return is_unit.then_some(Better::Lower);
    }
    let is_rate = RATE_DENOMINATORS.contains(&denominator.as_str());
    let is_work = !NOT_WORK.contains(&amount.as_str());
    (is_rate && is_work).then_some(Better::Higher)
}

fn direction_of_plain_name(name: &str) -> Option<Better> {
    let without_unit = name.split(['(', '[']).next()?;
    let mut words = words(without_unit);
    if words.iter().any(|word| REVERSING.contains(&word.as_str())) {
        return None;
    }
    if words.len() > 1 {
        words.pop_if(|word| word.parse::<TimeUnit>().is_ok());
    }
    let last = words.last()?.as_str();
    if MINIMISED.contains(&last) {
        Some(Better::Lower)
    } else if MAXIMISED.contains(&last) || last.ends_with("flops") || words == ["score"] {
        Some(Better::Higher)
    } else {
        None
    }
}

/// The objective of a file that names these, or a request to choose.
pub(crate) fn objective_among(names: &[String]) -> Result<Objective, String> {
    match names {
        [] => Ok(Objective::default()),
        [name] => known_objective(name).ok_or_else(|| ask_for_direction(name)),
        several => Err(format!(
            "there are several objectives, {}; choose one or more with --minimise NAME or --maximise NAME",
            several.iter().map(|name| format!("`{name}`")).join(" and ")
        )),
    }
}

pub(crate) fn ask_for_direction(name: &str) -> String {
    format!(
        "the file does not say whether a lower or a higher `{name}` is better; give --minimise '{name}' or \
         --maximise '{name}'"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_name_has_a_direction() {
        let lower = [
            "time",
            "TotalDuration",
            "nvml_energy",
            "cost",
            "loss",
            "time_ms",
            "time/s",
            "Energy (J)",
        ];
        let higher = [
            "GFLOP/s",
            "TB/s",
            "GFLOPS/W",
            "TFLOP/J",
            "gflops",
            "GFlops",
            "fitness",
            "rate (GB/s)",
        ];
        let unknown = [
            "value",
            "err",
            "J/GFLOPS",
            "ms_per_gflops",
            "error_score",
            "misses/s",
            "uptime",
            "",
        ];
        for name in lower {
            assert_eq!(
                known_objective(name),
                Some(Objective::Minimise(name.to_owned()))
            );
        }
        for name in higher {
            assert_eq!(
                known_objective(name),
                Some(Objective::Maximise(name.to_owned()))
            );
        }
        for name in unknown {
            assert_eq!(known_objective(name), None);
        }
    }
}
