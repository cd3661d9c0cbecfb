//! What a database has to offer to a problem that is about to be measured.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use tunelab_records::{DeviceIdentity, Provenance, Status};
use tunelab_space::{self as space, Assignment, Configuration, Parameter, Space};

use crate::answers::distance;
use crate::database::Answered;
use crate::import::{from_stored, stored_device};
use crate::matching::Wanted;
use crate::section::{RowResult, Section, Setting};
use crate::table::KernelTable;
use crate::value::Values;
use crate::{Database, Device, Value};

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
    /// The device and the size.
    pub origin: Provenance,
}

impl Database {
    /// What is known of a problem's kernel, for its device and size. It is empty if the kernel is not known.
    pub fn warm_start(&self, problem: &Provenance) -> WarmStart {
        let Ok(answered) = self.find_table(&problem.kernel, &problem.precision) else {
            return WarmStart::default();
        };
        let table = &answered.table;
        let device = stored_device(&problem.device);
        let scopes = device.scopes();
        let likeness = |other: &Device| {
            let theirs = other.scopes();
            theirs.iter().filter(|scope| scopes.contains(scope)).count()
        };

        let mut sections = table.sections.iter().collect_vec();
        sections.sort_by_cached_key(|(setting, _)| {
            (
                Reverse(likeness(&setting.device)),
                distance(&setting.size, &problem.size),
            )
        });
        // Each device at its nearest size comes before any device at another.
        let mut seen = BTreeSet::new();
        let mut nearest = Vec::new();
        let mut farther = Vec::new();
        for (setting, section) in sections {
            if seen.insert(&setting.device) {
                nearest.push((setting, section));
            } else {
                farther.push((setting, section));
            }
        }
        let mut imported = table.imported.iter().collect_vec();
        imported.sort_by_key(|(scope, _)| Reverse(likeness(&scope.device)));

        let mut winners = winners_of(&nearest);
        winners.extend(imported.iter().filter_map(|(_, rows)| rows.first()));
        winners.extend(winners_of(&farther));
        WarmStart {
            defaults: defaults(answered, &device, &problem.size),
            winners: winners
                .into_iter()
                .unique()
                .map(|values| assignment(table, values))
                .collect(),
            priors: nearest
                .iter()
                .chain(&farther)
                .filter_map(|(setting, section)| measured(table, setting, section))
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
        let wanted = RowResult::Failed(status.to_string());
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
        let table = &answered.table;
        let device = stored_device(&problem.device);
        let own = table
            .sections
            .iter()
            .filter(|(setting, _)| setting.device == device);
        let winners = own.flat_map(|(_, section)| section.winners.keys()).unique();
        winners.map(|values| assignment(table, values)).collect()
    }
}

/// What each of the device's layers answers, narrowest first.
fn defaults(answered: &Answered, device: &Device, size: &[u64]) -> Vec<Assignment> {
    let answers = answered.answers();
    answers
        .nodes_for(&Wanted::new(device))
        .filter_map(|(_, known)| known.choose(size, |_| true, |_| true))
        .map(|chosen| chosen.choice.entry)
        .unique()
        .map(|entry| assignment(&answered.table, &answers.entries[entry].values))
        .collect()
}

fn winners_of<'a>(sections: &[(&Setting, &'a Section)]) -> Vec<&'a Values> {
    let winners = sections.iter().filter_map(|(_, section)| section.winner());
    winners.map(|(values, _)| values).collect()
}

fn assignment(table: &KernelTable, values: &[Value]) -> Assignment {
    table
        .parameters
        .iter()
        .cloned()
        .zip(values.iter().map(from_stored))
        .collect()
}

fn measured(table: &KernelTable, setting: &Setting, section: &Section) -> Option<Measured> {
    let rows: Vec<Vec<space::Value>> = section
        .rows
        .keys()
        .map(|row| row.iter().map(from_stored).collect())
        .collect();
    let columns = table.parameters.iter().enumerate();
    let parameters = columns
        .map(|(column, name)| Parameter::new(name, rows.iter().map(|row| row[column].clone())))
        .collect_vec();
    let positions = |row: &Vec<_>| {
        parameters
            .iter()
            .zip(row)
            .filter_map(|(parameter, value)| parameter.position(value))
            .collect()
    };
    let (space, configurations) = Space::from_rows(&parameters, rows.iter().map(positions)).ok()?;
    let losses = configurations
        .into_iter()
        .zip(section.rows.values().map(|outcome| section.cost(outcome)));
    let Device {
        kind,
        vendor,
        architecture,
        name,
    } = setting.device.clone();
    let device = DeviceIdentity {
        kind,
        vendor,
        architecture,
        name,
        ..DeviceIdentity::default()
    };
    Some(Measured {
        origin: Provenance {
            device,
            size: setting.size.clone(),
            ..Provenance::default()
        },
        space,
        losses: losses.collect(),
    })
}
