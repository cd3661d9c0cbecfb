//! Numbers and names as people read them.

use itertools::Itertools;

/// The most names that a sentence lists.
const LISTED: usize = 6;

/// Text on one line, without characters that a terminal obeys or XML forbids.
pub(crate) fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{FFFE}' | '\u{FFFF}'),
        " ",
    )
}

/// A number with four significant digits, or with all its digits before the point.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e9 => {
            let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.3e}"),
    }
}

/// A number without the zeros at the end of its fraction.
pub(crate) fn short_number(value: f64) -> String {
    let mut text = number(value);
    if let Ok(rounded) = text.parse::<f64>() {
        text = format!("{rounded:?}");
    }
    text.trim_end_matches(".0").to_owned()
}

/// A share in percent, with two significant digits at least.
pub(crate) fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    let decimals = match percent {
        0.0 => 0.0,
        _ => (1.0 - percent.log10().floor()).clamp(1.0, 6.0),
    };
    format!("{percent:.0$}%", decimals as usize)
}

/// `p = 0.012` or `p < 0.001`.
pub(crate) fn p_value(value: f64) -> String {
    if value < 0.001 {
        "p < 0.001".to_owned()
    } else {
        format!("p = {value:.3}")
    }
}

/// `1 run` or `2 runs`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b and c`, cut short when it is long.
pub(crate) fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names = names.into_iter().map(|name| name.to_string()).collect_vec();
    if names.len() > LISTED {
        let rest = names.drain(LISTED - 1..).count();
        names.push(format!("{rest} more"));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        last
    } else {
        format!("{} and {last}", names.join(", "))
    }
}

/// The text with a capital first letter.
pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => String::new(),
    }
}

/// The start of a name, in letters that every file system and LaTeX take.
pub(crate) fn safe_letters(name: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    name.chars()
        .take(60)
        .map(|letter| if is_safe(letter) { letter } else { '_' })
        .collect()
}

/// A part of a file name. It ends in `place` unless it is the name itself.
pub(crate) fn file_stem(name: &str, place: usize) -> String {
    let safe = safe_letters(name);
    if safe == name {
        safe
    } else {
        format!("{safe}+{place}")
    }
}

/// `1.234 ms` or `56.78 GB/s`.
pub fn quantity(value: f64, objective: &tunelab_records::Objective) -> String {
    let unit = match objective.name() {
        "time" => "ms",
        metric => metric,
    };
    format!("{} {unit}", number(value))
}
