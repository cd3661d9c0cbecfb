//! Finds where a source defines, or undefines, a name that tunelab has defined for it.

use super::headers::SourceFile;
use super::lines::leading_word;

/// A directive that takes a name away from the problem file.
#[derive(Debug, PartialEq)]
pub(crate) struct Redefinition {
    pub(crate) name: String,
    /// The file and the line.
    pub(crate) place: String,
}

/// What is known of a condition without running the preprocessor.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Truth {
    Never,
    Maybe,
    Always,
}

/// An `#if` that has not ended yet.
struct Conditional {
    is_skipped: bool,
    /// Whether one of its branches so far is sure to be taken.
    is_decided: bool,
}

/// The definitions of names that `is_defined` knows. One that only gives a default, under `#ifndef`, is none.
pub(super) fn redefinitions(
    file: &SourceFile,
    is_defined: &dyn Fn(&str) -> bool,
) -> Vec<Redefinition> {
    let mut open: Vec<Conditional> = Vec::new();
    let mut found = Vec::new();
    for line in &file.lines {
        let Some((directive, rest)) = line.directive() else {
            continue;
        };
        let (name, _) = leading_word(rest);
        let condition = match directive {
            "if" | "elif" => rest.to_owned(),
            "ifdef" => format!("defined {name}"),
            "ifndef" => format!("!defined {name}"),
            "else" => "1".to_owned(),
            "endif" => {
                open.pop();
                continue;
            }
            "define" | "undef"
                if is_defined(name) && open.iter().all(|conditional| !conditional.is_skipped) =>
            {
                let place = format!("{}:{}", file.name.display(), line.number);
                found.push(Redefinition {
                    name: name.to_owned(),
                    place,
                });
                continue;
            }
            _ => continue,
        };
        let was_decided =
            directive.starts_with("el") && open.pop().is_some_and(|earlier| earlier.is_decided);
        let truth = truth(&condition, is_defined);
        open.push(Conditional {
            is_skipped: was_decided || truth == Truth::Never,
            is_decided: was_decided || truth == Truth::Always,
        });
    }
    found
}

/// Understands `0`, `1`, `defined` and `!defined`, joined by `&&` and `||`.
fn truth(condition: &str, is_defined: &dyn Fn(&str) -> bool) -> Truth {
    let bare = condition.replace(['(', ')', ' ', '\t'], "");
    let of_term = |term: &str| match term {
        "0" => Truth::Never,
        "1" => Truth::Always,
        _ if term.strip_prefix("defined").is_some_and(is_defined) => Truth::Always,
        _ if term.strip_prefix("!defined").is_some_and(is_defined) => Truth::Never,
        _ => Truth::Maybe,
    };
    let of_all = |terms: &str| terms.split("&&").map(of_term).min().unwrap_or(Truth::Maybe);
    bare.split("||").map(of_all).max().unwrap_or(Truth::Maybe)
}
