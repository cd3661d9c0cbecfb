//! Finds the names that a C++ source gives to template parameters.

use itertools::Itertools;

use super::lines::{Line, words};

pub(super) fn parameter_names(lines: &[Line]) -> Vec<String> {
    let code = lines.iter().map(|line| &line.code).join(" ");
    let mut names = Vec::new();
    for after in code.split("template").skip(1) {
        let Some(list) = after.trim_start().strip_prefix('<') else {
            continue;
        };
        for declaration in outermost(list).split(',') {
            let without_default = declaration.split('=').next().unwrap_or_default();
            // A word alone is the type of a parameter without a name.
            names.extend(words(without_default).skip(1).last().map(str::to_owned));
        }
    }
    names
}

/// A list up to its closing `>`, without what stands in brackets of its own.
fn outermost(list: &str) -> String {
    let mut kept = String::new();
    let mut parentheses = 0usize;
    let mut angles = 0usize;
    for character in list.chars() {
        match character {
            '(' => parentheses += 1,
            ')' => parentheses = parentheses.saturating_sub(1),
            _ if parentheses > 0 => {}
            '<' => angles += 1,
            '>' if angles == 0 => break,
            '>' => angles -= 1,
            _ if angles == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::super::lines::logical_lines;
    use super::*;

    #[test]
    fn only_declared_names_count() {
        let source =
            "template <int A, class B = pair<X, Y>,\n bool C = (X > 1), size_t> void f(int Z);
                      template<> void g<X>(); // template <int Y>";
        assert_eq!(parameter_names(&logical_lines(source)), ["A", "B", "C"]);
    }
}
