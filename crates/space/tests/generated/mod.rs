//! Random Python expressions.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

fn pick(random: &mut ChaCha8Rng, options: &[&str]) -> String {
    options.choose(random).unwrap().to_string()
}

pub(crate) fn comparison(random: &mut ChaCha8Rng, names: &[&str], depth: u32) -> String {
    let mut text = number(random, names, depth.saturating_sub(1));
    for _ in 0..[1, 1, 1, 2][random.random_range(0..4)] {
        let operator = pick(random, &["<", "<=", ">", ">=", "==", "!=", "!="]);
        text = format!(
            "{text} {operator} {}",
            number(random, names, depth.saturating_sub(1))
        );
    }
    text
}

/// Brackets are often left out, so that precedence is tested as well.
pub(crate) fn number(random: &mut ChaCha8Rng, names: &[&str], depth: u32) -> String {
    if depth == 0 {
        let literals = ["0", "1", "2", "3", "7", "-2", "12", "0.5", "0.1", "True"];
        let choices = if random.random_bool(0.65) {
            names
        } else {
            &literals
        };
        return pick(random, choices);
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = random.random_range(0..depth);
        number(random, names, depth)
    });
    match random.random_range(0..20) {
        0..=4 => format!(
            "({a} {} {b})",
            pick(random, &["+", "-", "*", "*", "//", "%"])
        ),
        5..=8 => format!("{a} {} {b}", pick(random, &["+", "-", "*", "/", "//", "%"])),
        9 => format!("{a} {} {b}", pick(random, &["&", "|", "^", ">>"])),
        10 => format!(
            "({a} {} {})",
            pick(random, &["**", "<<"]),
            pick(random, &[names[0], "2", "3", "-1"])
        ),
        11 => format!("{}{a}", pick(random, &["-", "+", "~"])),
        12 => format!(
            "({a} {} {b} {} {c})",
            pick(random, &["and", "or"]),
            pick(random, &["and", "or", "and not"])
        ),
        13 => format!("({a} if {b} else {c})"),
        14 => format!("{}({a}, {b})", pick(random, &["min", "max"])),
        15 => format!(
            "{}({a})",
            pick(random, &["abs", "abs", "int", "round", "bool", "float"])
        ),
        16 => format!("({a} {} [{b}, {c}, 2])", pick(random, &["in", "not in"])),
        17 => format!(
            "{}([{a}, {b}, {c}])",
            pick(random, &["min", "max", "len", "any", "all"])
        ),
        18 => format!("[{a}, {b}][{c} > 1]"),
        _ => format!("({})", comparison(random, names, depth)),
    }
}
