//! What a strategy is called where.

use std::fmt;

use itertools::Itertools;
use tunelab_records::journal::{Arm, StrategyPlan};

/// With more letters than this, an arm of a sweep over one option is shortened too.
const LONG: usize = 24;

/// A strategy's names. It is displayed as people read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    /// For programs.
    pub(crate) label: String,
    pub(crate) shown: String,
    /// For figures and printed tables.
    pub(crate) short: String,
    /// How to read the short name, unless it explains itself.
    pub(crate) key: Option<String>,
}

impl Name {
    /// The name of something that is no strategy of the plan.
    pub(crate) fn plain(text: &str) -> Self {
        Self {
            label: text.to_owned(),
            shown: text.to_owned(),
            short: text.to_owned(),
            key: None,
        }
    }

    /// The names of strategies that appear together. An arm of a sweep is cut down to the values that set it apart.
    pub(crate) fn of_all(plans: &[&StrategyPlan]) -> Vec<Self> {
        let mut names = Vec::new();
        for plan in plans {
            let mut name = Self::plain(plan.shown());
            name.label = plan.label.clone();
            names.push(name);
        }
        let arms = plans.iter().enumerate();
        let arms = arms.filter_map(|(place, plan)| Some((&plan.arm.as_ref()?.family, place)));
        let mut shortened = names.clone();
        for places in arms.into_group_map().into_values() {
            let family = places.iter().map(|&place| plans[place]).collect_vec();
            let Some(options) = differing_options(&family) else {
                continue;
            };
            for place in places {
                shortened[place].shorten(plans[place], &options);
            }
        }
        if shortened.iter().map(|name| &name.short).all_unique() {
            shortened
        } else {
            names
        }
    }

    fn shorten(&mut self, plan: &StrategyPlan, options: &[&String]) {
        let stem = family_name(plan);
        let mut values = options.iter().map(|option| option_text(plan, option));
        self.short = format!("{stem} {}", values.join("/"));
        let options = options.iter().join("/");
        self.key = Some(format!("Values after {stem}: {options}."));
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

/// The options in which the arms of a sweep differ, if that is worth shortening their names for.
fn differing_options<'a>(family: &[&'a StrategyPlan]) -> Option<Vec<&'a String>> {
    let arms = family.iter().filter_map(|plan| plan.arm.as_ref());
    let varied = arms.map(|arm| &arm.varied).all_equal_value().ok()?;
    let differs = |option: &&String| {
        !family
            .iter()
            .map(|plan| plan.options.get(*option))
            .all_equal()
    };
    let options = varied.iter().filter(differs).collect_vec();
    let is_long = family
        .iter()
        .any(|plan| plan.shown().chars().count() > LONG);
    (!options.is_empty() && (is_long || varied.len() > 1)).then_some(options)
}

/// What an arm's name begins with.
pub(crate) fn family_name(plan: &StrategyPlan) -> &str {
    let suffix = |arm: &Arm| plan.label.strip_prefix(&arm.family);
    let suffix = plan.arm.as_ref().and_then(suffix).unwrap_or_default();
    let shown = plan.shown();
    shown.strip_suffix(suffix).unwrap_or(shown).trim_end()
}

pub(crate) fn option_text(plan: &StrategyPlan, option: &str) -> String {
    plan.options.get(option).map(value_text).unwrap_or_default()
}

pub(crate) fn value_text(value: &serde_json::Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => value.to_string(),
    }
}
