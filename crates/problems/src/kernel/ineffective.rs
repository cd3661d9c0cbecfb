//! Finds the parameters that cannot have the effect that the problem file means them to have.

use std::collections::HashSet;

use itertools::Itertools;
use tunelab_space::{Orders, Parameter, Space};

use super::arguments::Declared;
use super::key_checks::is_identifier;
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
    for parameter in space.parameters() {
        warnings.extend(comparison_of_words(parameter, program, &is_defined));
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
    for (number, parameter) in space.parameters().iter().enumerate() {
        let name = parameter.name();
        let is_read = macro_names(parameter).iter().any(|name| {
            read.contains(name.as_str())
                || program.sources.names(name)
                || program.sources.can_paste(name)
        });
        if parameter.values().len() > 1 && !is_read && !space.is_read_by_condition(number) {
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

fn macro_names(parameter: &Parameter) -> Vec<String> {
    let definitions = parameter.definitions(&parameter.values()[0]);
    definitions.into_iter().map(|(name, _)| name).collect()
}

/// In an `#if`, every word that is no macro counts as 0, so `#if MODE == fast` holds for `slow` too.
fn comparison_of_words(
    parameter: &Parameter,
    program: &Program,
    is_defined: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let sources = &program.sources;
    let is_macro = |word: &str| {
        let is_in_source = sources
            .directives("define")
            .any(|(_, rest)| words(rest).next() == Some(word));
        is_in_source || is_defined(word) || program.options.contains(word)
    };
    let values = parameter.orders().map_or(parameter.values(), Orders::items);
    let texts = values.iter().filter_map(|value| value.as_str());
    let (one, other) = texts
        .filter(|text| is_identifier(text) && !is_macro(text))
        .next_tuple()?;
    let name = parameter.name();
    let names = macro_names(parameter);
    let is_own = |word: &str| names.iter().any(|name| name == word);
    let compares_it = |condition: &str| {
        let mut terms = condition.split(['&', '|']);
        terms.any(|term| {
            term.split(['=', '!'])
                .any(|side| is_own(side.trim().trim_start_matches('(').trim()))
        })
    };
    let mut conditions = sources.directives("if").chain(sources.directives("elif"));
    let (place, _) = conditions.find(|(_, condition)| compares_it(condition))?;
    Some(format!(
        "{place}: the preprocessor cannot tell the values `{one}` and `{other}` of parameter `{name}` apart, since a \
         word that is no macro counts as 0; define each as a number of its own"
    ))
}
