//! Finds the parameters that cannot have the effect that the problem file means them to have.

use std::collections::HashSet;

use tunelab_space::Space;

use super::arguments::Declared;
use super::program::Program;
use super::source::{Redefinition, words};
use crate::place::Place;

/// A warning for each value that the source redefines, and for each parameter that nothing reads.
///
/// `texts` are the constants and values that become bare text in the source, and so can name a parameter.
pub(super) fn warnings(
    program: &Program,
    declared: &[Declared],
    space: &Space,
    texts: &[String],
    place: &Place,
) -> Vec<String> {
    let is_parameter = |name: &str| {
        space
            .parameters()
            .iter()
            .any(|parameter| parameter.name() == name)
    };
    let is_defined = |name: &str| {
        is_parameter(name)
            || space.constants().contains_key(name)
            || program.macros.contains_key(name)
    };
    let mut warnings = Vec::new();
    for Redefinition { name, place } in program.sources.redefinitions(&is_defined) {
        let kind = if is_parameter(&name) {
            "parameter"
        } else {
            "constant"
        };
        warnings.push(format!(
            "{place}: the source redefines {kind} `{name}`, so from there on the problem's value does not count; \
             remove the directive, or put it under `#ifndef {name}`"
        ));
    }
    // What a generator reads cannot be seen.
    if program.generator.is_some() {
        return warnings;
    }

    let mut read: HashSet<&str> = program.names_read(declared).into_iter().collect();
    read.extend(declared.iter().flat_map(Declared::names_in_contents));
    read.extend(
        texts
            .iter()
            .chain([&program.options])
            .flat_map(|text| words(text)),
    );
    for parameter in space.parameters() {
        let name = parameter.name();
        if parameter.values().len() > 1 && !read.contains(name) && !program.sources.names(name) {
            let cause = format!(
                "nothing reads parameter `{name}`: neither the source nor a size or an argument names it, so its \
                 values differ only by noise"
            );
            warnings.push(
                place
                    .at("space")
                    .at("parameters")
                    .at(name)
                    .error(cause)
                    .to_string(),
            );
        }
    }
    warnings
}
