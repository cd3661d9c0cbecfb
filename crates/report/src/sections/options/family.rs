//! The arms of one sweep or ablation.

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_records::journal::{Arm, StrategyPlan};

use crate::name::{family_name, option_text};
use crate::study::Study;
use crate::words::file_stem;

pub(super) struct Family<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) name: &'a str,
    /// A part of a file's name.
    pub(super) stem: String,
    /// The strategies that have runs, in the experiment's order.
    pub(super) arms: Vec<usize>,
    /// Every option that one of them sets.
    pub(super) options: Vec<&'a String>,
    /// Whether each arm sets them all.
    pub(super) is_sweep: bool,
    /// The strategy whose options are as they would be without the sweep, if it has runs.
    pub(super) base: Option<usize>,
}

impl<'a> Family<'a> {
    pub(super) fn all(study: &'a Study<'a>) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<(usize, &Arm)>>::new();
        for strategy in (0..study.started).sorted_by_key(|&place| study.strategies[place].number) {
            let plan = study.strategies[strategy].plan;
            if let Some(arm) = &plan.arm {
                let method = serde_json::json!([arm.base, plan.name, plan.build, plan.priors]);
                let key = (&arm.family, method.to_string());
                groups.entry(key).or_default().push((strategy, arm));
            }
        }
        let mut families: Vec<Self> = Vec::new();
        for (place, arms) in groups.values().enumerate() {
            let mut family = Self::new(study, arms, place);
            if families.iter().any(|earlier| earlier.stem == family.stem) {
                family.stem += &format!("+{place}");
            }
            families.push(family);
        }
        families
    }

    fn new(study: &'a Study<'a>, arms: &[(usize, &'a Arm)], place: usize) -> Self {
        let (first, arm) = arms[0];
        let plan = |strategy: usize| study.strategies[strategy].plan;
        let own = plan(first);
        let is_base = |other: &StrategyPlan| {
            let is_same_method =
                other.name == own.name && other.build == own.build && other.priors == own.priors;
            is_same_method && other.options == arm.base
        };
        // The choice among several must not go by their results.
        let bases = (0..study.started).filter(|&strategy| is_base(plan(strategy)));
        let base = bases.min_by_key(|&strategy| {
            (
                plan(strategy).seed_key() != own.seed_key(),
                study.strategies[strategy].number,
            )
        });
        let varied = arms.iter().map(|(_, arm)| &arm.varied);
        Self {
            study,
            name: family_name(own),
            stem: file_stem(&arm.family, place),
            arms: arms.iter().map(|&(strategy, _)| strategy).collect(),
            options: varied.clone().flatten().unique().collect(),
            is_sweep: arms.len() > 1 && varied.clone().all_equal(),
            base,
        }
    }

    pub(super) fn value(&self, arm: usize, option: &str) -> String {
        option_text(self.study.strategies[arm].plan, option)
    }

    /// The arms that have each value of an option.
    pub(super) fn levels(&self, option: &str) -> IndexMap<String, Vec<usize>> {
        let mut levels = IndexMap::<_, Vec<usize>>::new();
        for &arm in &self.arms {
            levels.entry(self.value(arm, option)).or_default().push(arm);
        }
        levels
    }

    /// Whether every combination of values has runs. Otherwise one option's effect would hold those of others.
    pub(super) fn is_grid(&self) -> bool {
        let sizes = self.options.iter().map(|option| self.levels(option).len());
        self.is_sweep && sizes.fold(1, usize::saturating_mul) == self.arms.len()
    }
}
