//! What a database has to offer to a problem that is about to be measured.

use std::cmp::Reverse;

use itertools::Itertools;
use tunelab_records::{Provenance, Status};
use tunelab_space::{self as space, Assignment, Configuration, Parameter, Space};

use crate::answers::distance;
use crate::import::{from_stored, stored_device};
use crate::matching::Wanted;
use crate::table::{Outcome, Section, Setting, Table};
use crate::{Database, Value};

/// The most sections that serve as priors. A strategy's model grows with each.
const PRIORS: usize = 8;

/// Where a tuning can start from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WarmStart {
    /// What each of the device's layers answers now, narrowest first.
    pub defaults: Vec<Assignment>,
    /// Each device's winner at its nearest size, from the most alike device on, and then those at other sizes.
    pub winners: Vec<Assignment>,
    /// The measurements of the most alike devices and sizes.
    pub priors: Vec<Measured>,
}

/// One device's measurements at one size.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measured {
    /// The configurations that were measured.
    pub space: Space,
    /// Each of them with a number that is lower for a better result, or `None` where it failed.
    pub losses: Vec<(Configuration, Option<f64>)>,
}

impl Database {
    /// What is known of a problem's kernel, for its device and size. It is empty if the kernel is not known.
    pub fn warm_start(&self, problem: &Provenance) -> WarmStart {
        let Ok(answered) = self.find_table(&problem.kernel, &problem.precision) else {
            return WarmStart::default();
        };
        let (table, answers, device) = (
            &answered.table,
            answered.answers(),
            stored_device(&problem.device),
        );
        let wanted = Wanted::new(&device);
        let defaults = answers
            .nodes_for(&wanted)
            .filter_map(|node| node.choose(&problem.size, |_| true));

        let scopes = device.scopes().collect_vec();
        let likeness = |other: &crate::Device| {
            other
                .scopes()
                .filter(|scope| scopes.contains(scope))
                .count()
        };
        let sections = table.sections.iter().sorted_by_cached_key(|(setting, _)| {
            (
                Reverse(likeness(&setting.device)),
                distance(&setting.size, &problem.size),
            )
        });
        let sections = sections.collect_vec();
        let nearest = sections
            .iter()
            .unique_by(|(setting, _)| setting.device.fields())
            .collect_vec();
        let imported = table
            .imported
            .iter()
            .sorted_by_key(|(scope, _)| Reverse(likeness(&scope.device)));
        let winner = |(_, section): &&(&Setting, &'_ Section)| {
            section.winner().map(|(values, _)| values.clone())
        };
        let winners = (nearest.iter().filter_map(winner))
            .chain(imported.filter_map(|(_, rows)| rows.first().cloned()))
            .chain(sections.iter().filter_map(|section| winner(&section)));
        let priors = nearest
            .iter()
            .copied()
            .chain(&sections)
            .unique_by(|(setting, _)| std::ptr::from_ref(*setting));
        WarmStart {
            defaults: defaults
                .map(|(choice, _)| choice.entry)
                .unique()
                .map(|e| assignment(table, &answers.entries[e].values))
                .collect(),
            winners: winners
                .unique()
                .map(|values| assignment(table, &values))
                .collect(),
            priors: priors
                .filter_map(|(_, section)| measured(table, section))
                .take(PRIORS)
                .collect(),
        }
    }

    /// The configurations that are held to have failed with `status` on a problem's device and at its size.
    pub fn failures(&self, problem: &Provenance, status: Status) -> Vec<Assignment> {
        let Ok(answered) = self.find_table(&problem.kernel, &problem.precision) else {
            return Vec::new();
        };
        let setting = Setting {
            device: stored_device(&problem.device),
            size: problem.size.clone(),
        };
        let Some(section) = answered.table.sections.get(&setting) else {
            return Vec::new();
        };
        let wanted = Outcome::Failed(status.to_string());
        let failed = section
            .rows
            .iter()
            .filter(|(_, outcome)| **outcome == wanted);
        failed
            .map(|(values, _)| assignment(&answered.table, values))
            .collect()
    }

    /// The winners that a problem's kernel has on its device, at all sizes. They make up its portfolio.
    pub fn winners(&self, problem: &Provenance) -> Vec<Assignment> {
        let Ok(answered) = self.find_table(&problem.kernel, &problem.precision) else {
            return Vec::new();
        };
        let (table, device) = (&answered.table, stored_device(&problem.device));
        let own = table
            .sections
            .iter()
            .filter(|(setting, _)| setting.device == device);
        let winners = own.flat_map(|(_, section)| &section.winners).unique();
        winners.map(|values| assignment(table, values)).collect()
    }
}

fn assignment(table: &Table, values: &[Value]) -> Assignment {
    table
        .parameters
        .iter()
        .cloned()
        .zip(values.iter().map(from_stored))
        .collect()
}

fn measured(table: &Table, section: &Section) -> Option<Measured> {
    let rows: Vec<Vec<space::Value>> = section
        .rows
        .keys()
        .map(|row| row.iter().map(from_stored).collect())
        .collect();
    let columns = table.parameters.iter().enumerate();
    let parameters = columns
        .map(|(i, name)| Parameter::new(name, rows.iter().map(|row| row[i].clone())))
        .collect_vec();
    let positions = |row: &Vec<_>| {
        parameters
            .iter()
            .zip(row)
            .filter_map(|(p, value)| p.position(value))
            .collect()
    };
    let (space, configurations) = Space::from_rows(&parameters, rows.iter().map(positions)).ok()?;
    let losses = configurations
        .into_iter()
        .zip(section.rows.values().map(|outcome| section.cost(outcome)));
    Some(Measured {
        space,
        losses: losses.collect(),
    })
}
