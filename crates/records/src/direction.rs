//! Whether a result is minimised or maximised, which other tuners' files do not say.

use itertools::Itertools;

use crate::objective::Objective;
use crate::read_options::TimeUnit;
use crate::words::words;

const MINIMISED: [&str; 8] = [
    "time", "runtime", "duration", "latency", "energy", "cost", "loss", "error",
];
const MAXIMISED: [&str; 4] = ["throughput", "bandwidth", "speedup", "fitness"];
/// Work for each second, watt or joule is maximised.
const RATE_DENOMINATORS: [&str; 6] = ["s", "sec", "second", "w", "watt", "j"];
/// What nobody wants more of in a second.
const NOT_WORK: [&str; 5] = ["j", "joules", "errors", "misses", "faults"];

/// The objective of this name, if the name leaves no doubt about its direction.
pub(crate) fn known_objective(name: &str) -> Option<Objective> {
    let minimise = Some(Objective::Minimise(name.to_owned()));
    let maximise = Some(Objective::Maximise(name.to_owned()));
    if let Some((numerator, denominator)) = name.rsplit_once('/') {
        let amount = words(numerator).pop()?;
        let denominator = words(denominator).join(" ");
        let is_unit_of_amount = MINIMISED.contains(&amount.as_str());
        if is_unit_of_amount {
            return denominator.parse::<TimeUnit>().ok().and(minimise);
        }
        let is_rate = RATE_DENOMINATORS.contains(&denominator.as_str());
        return if is_rate && !NOT_WORK.contains(&amount.as_str()) {
            maximise
        } else {
            None
        };
    }
    let without_unit = name.split(['(', '[']).next()?;
    let mut words = words(without_unit);
    if words
        .iter()
        .any(|word| ["per", "neg", "negative", "inverse"].contains(&word.as_str()))
    {
        return None;
    }
    if words.len() > 1 {
        words.pop_if(|word| word.parse::<TimeUnit>().is_ok());
    }
    let last = words.last()?.as_str();
    if MINIMISED.contains(&last) {
        minimise
    } else if MAXIMISED.contains(&last) || last.ends_with("flops") || words == ["score"] {
        maximise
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
            "there are several objectives, {}; choose one with --minimise NAME or --maximise NAME",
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
