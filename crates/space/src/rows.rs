//! Spaces that are given as a list of their configurations, as recordings are.

use itertools::Itertools;

use crate::configuration::Configuration;
use crate::diagram::graph::Diagram;
use crate::error::{Part, SpaceError};
use crate::parameter::Parameter;
use crate::parameter::checks::{check_parameters, is_in_range};
use crate::space::{Contents, Space};
use crate::value::Assignment;

impl Space {
    /// Makes a space of exactly these rows of value positions, and returns it with each row's
    /// configuration.
    ///
    /// Values are sorted and unused ones dropped, so the order of rows and values leaves no trace.
    /// A column whose values are orders of three or more items, such as `(0, 2, 1)`, is a permutation.
    pub fn from_rows(
        parameters: &[Parameter],
        rows: impl IntoIterator<Item = Vec<u32>>,
    ) -> Result<(Self, Vec<Configuration>), SpaceError> {
        check_parameters(parameters, &Assignment::new())?;
        let mut rows = rows.into_iter().collect_vec();
        if rows.is_empty() || !rows.iter().all(|row| is_in_range(parameters, row)) {
            let cause = "there must be at least one row, and each needs one listed value for every parameter";
            return Err(SpaceError::Invalid(Part::Whole, cause.to_owned()));
        }
        let mut canonical = Vec::new();
        for (column, parameter) in parameters.iter().enumerate() {
            canonical.push(sort_column(parameter, column, &mut rows));
        }
        let configurations = rows
            .into_iter()
            .map(|row| Configuration(row.into()))
            .collect_vec();
        let sorted = configurations
            .iter()
            .map(Configuration::positions)
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let contents = Contents {
            parameters: canonical,
            constants: Assignment::new(),
            rules: Vec::new(),
            diagram: Diagram::of_sorted_rows(&sorted).into(),
            conditionals: Vec::new(),
            filters: Vec::new(),
            witness: Configuration(sorted[0].into()),
            is_sparse: false,
            declaration: None,
        };
        Ok((Self(contents.into()), configurations))
    }
}

/// Gives the parameter with only the values in use, sorted, and moves the rows' positions to match.
fn sort_column(parameter: &Parameter, column: usize, rows: &mut [Vec<u32>]) -> Parameter {
    let mut is_used = vec![false; parameter.values().len()];
    for row in &*rows {
        is_used[row[column] as usize] = true;
    }
    let mut values = Vec::new();
    for (value, is_used) in parameter.values().iter().zip(is_used) {
        if is_used {
            values.push(value.clone());
        }
    }
    values.sort();
    let sorted = Parameter::new(parameter.name(), values);
    let moved = parameter
        .values()
        .iter()
        .map(|value| sorted.position(value).unwrap_or(0))
        .collect_vec();
    for row in rows {
        row[column] = moved[row[column] as usize];
    }
    let permutation = sorted.clone().with_orders();
    match permutation.orders() {
        Some(orders) if orders.items().len() > 2 && sorted.values().len() > 1 => permutation,
        _ => sorted,
    }
}
