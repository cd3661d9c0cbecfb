//! Text as LaTeX sets it: escaped, measured, and with places to break.

use itertools::Itertools;

/// Sets a letter if the engine knows it, and its code point otherwise, so that a table always compiles.
pub(super) const LETTER_MACRO: &str = r"\providecommand\tunelabletter[2]{\ifdefined\Umathcode#1\else\ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{T1}\selectfont#1}\else[U+#2]\fi\fi}%";

/// The em of Computer Modern at 8 points. The other fonts of papers are narrower.
const EM: f64 = 8.5;

/// At least the width of the text, in points.
pub(super) fn width(text: &str) -> f64 {
    EM * text.chars().map(ems).sum::<f64>()
}

fn ems(letter: char) -> f64 {
    match letter {
        'i' | 'l' | '.' | ',' | ':' | ';' | '!' | '\'' | '[' | ']' | '|' => 0.28,
        'f' | 'j' | ' ' | '-' => 0.34,
        'r' | 's' | 't' | 'I' | '(' | ')' => 0.4,
        'c' | 'e' | 'z' | '_' => 0.45,
        '0'..='9' | 'a' | 'g' | 'o' | '/' | '*' => 0.5,
        'w' => 0.73,
        'm' | '%' | '#' => 0.84,
        'M' | 'W' => 1.03,
        'a'..='z' | 'S' | 'J' => 0.56,
        _ if letter.is_ascii() => 0.79,
        '\u{c0}'..='\u{ff}' => 1.0,
        // It may be spelt as its code point.
        _ => 5.2,
    }
}

/// The pieces between which a line may end.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive([' ', ',', '/', '-', '_', '=', ':', '\\'])
}

pub(super) fn widest_word(text: &str) -> f64 {
    words(text)
        .map(|word| width(word.trim_end()))
        .fold(0.0, f64::max)
}

/// The escaped text, which can break wherever it must to stay within `room`.
pub(super) fn breakable(text: &str, room: f64) -> String {
    const BREAK: &str = r"\allowbreak{}";
    let mut latex = String::new();
    for word in words(text) {
        if width(word.trim_end()) > room {
            latex += &word.chars().map(escape_letter).join(BREAK);
        } else {
            latex += &escape(word);
        }
        if !word.ends_with(' ') {
            latex += BREAK;
        }
    }
    latex.trim_end_matches(BREAK).to_owned()
}

pub(super) fn escape(text: &str) -> String {
    text.chars().map(escape_letter).collect()
}

fn escape_letter(letter: char) -> String {
    match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{letter}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        '`' => r"\textasciigrave{}".to_owned(),
        '"' => r"\texttt{\char34}".to_owned(),
        // A row's end would take the first two as its arguments, and the third joins into dashes.
        '[' | '*' => format!("{{{letter}}}"),
        '-' => "-{}".to_owned(),
        _ if letter.is_ascii() => letter.to_string(),
        _ => format!(r"\tunelabletter{{{letter}}}{{{:04X}}}", u32::from(letter)),
    }
}
