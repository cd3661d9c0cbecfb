//! The group-statistics search of clBLAS's tuner, for any number of parameters.
//!
//! A family is a set of parameters, and a group the variants that agree on them. What has been
//! measured in a variant's groups says how promising it is.

mod estimates;
mod faithful;
mod groups;
mod rule;

use estimates::Estimates;
use faithful::Faithful;
use groups::Groups;
use itertools::Itertools;
use rule::Rule;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Space;

use crate::blocks::Axes;

options! {
    struct PruningOptions {
        /// Lists of parameter names whose values together define groups. The default is each
        /// parameter and, unless `faithful`, each pair.
        families: Vec<Vec<String>> = Vec::new();
        /// Whether to follow clBLAS's arithmetic, order and stopping rule, defects included.
        faithful: bool = false;
        /// How far a variant's lower and upper bounds lie from its probable result, in standard
        /// errors.
        width: f64 = 2.0, within 0.01..=100.0;
        /// Whether to end once every variant is dropped instead of taking the dropped ones last.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "clBLAS's search: bounds each variant by its groups' results, and drops the hopeless.";
    Factory::new("pruning", summary, |setup, options: PruningOptions| {
        let groups = Groups::new(families(&setup.space, &options)?);
        let rule: Box<dyn Rule> = if options.faithful {
            Box::new(Faithful::default())
        } else {
            Box::new(Estimates::new(options.width, options.stop_early))
        };
        Ok(Pruning { groups, rule })
    })
}

fn families(space: &Space, options: &PruningOptions) -> Result<Vec<Vec<usize>>, StrategyError> {
    if options.families.is_empty() {
        let largest = if options.faithful { 1 } else { 2 };
        return Ok(families_up_to(largest, space));
    }
    let mut families = Vec::new();
    for names in &options.families {
        let family = names.iter().map(|name| parameter_number(space, name));
        families.push(family.try_collect()?);
    }
    Ok(families)
}

/// Every set of at most `largest` parameters that vary.
fn families_up_to(largest: usize, space: &Space) -> Vec<Vec<usize>> {
    let varying = Axes::new(space)
        .iter()
        .map(|axis| axis.parameter())
        .collect_vec();
    (1..=largest)
        .flat_map(|size| varying.iter().copied().combinations(size))
        .collect()
}

fn parameter_number(space: &Space, name: &str) -> Result<usize, StrategyError> {
    let names = || space.parameters().iter().map(|parameter| parameter.name());
    names().position(|known| known == name).ok_or_else(|| {
        let hint = tunelab_space::suggestion(name, names());
        format!("option `families` names the unknown parameter `{name}`{hint}").into()
    })
}

struct Pruning {
    groups: Groups,
    rule: Box<dyn Rule>,
}

impl Strategy for Pruning {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok(self.rule.choose(&mut self.groups, context))
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.rule.record(observation);
        Ok(())
    }
}
