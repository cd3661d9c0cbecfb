//! Evaluates what each configuration needs, so that a lookup has no expressions to deal with.

use itertools::Itertools;
use tunelab_records::Usage;
use tunelab_space::{Assignment, Expression};

use super::from_stored;
use crate::table::{Kernel, Outcome, Table};
use crate::value::{Value, describe};
use crate::{Error, Needs, is_default};

/// Gives every configuration of the table its needs, unless `usage` is empty.
pub(super) fn work_out(
    table: &mut Table,
    usage: &Usage,
    constants: &Assignment,
) -> Result<(), Error> {
    if is_default(usage) {
        return Ok(());
    }
    let parse = |text: &str| {
        let known = table
            .parameters
            .iter()
            .chain(constants.keys())
            .map(String::as_str);
        let parsed =
            Expression::parse(text).and_then(|parsed| parsed.check_names(known).map(|()| parsed));
        parsed.map_err(|error| Error::Unfit(error.to_string()))
    };
    let local_memory = parse(usage.local_memory.as_deref().unwrap_or("0"))?;
    let shapes = usage
        .work_groups
        .iter()
        .map(|shape| shape.iter().map(|side| parse(side)).try_collect());
    let shapes: Vec<Vec<Expression>> = shapes.try_collect()?;
    let mut scope = constants.clone();
    for values in table.configurations().into_iter().cloned().collect_vec() {
        scope.extend(
            table
                .parameters
                .iter()
                .cloned()
                .zip(values.iter().map(from_stored)),
        );
        let amount = |expression: &Expression| {
            let amount = expression
                .evaluate(&scope)
                .ok()
                .and_then(|value| u64::try_from(value.as_whole()?).ok());
            amount.ok_or_else(|| format!("`{expression}` is not a whole number from 0 up"))
        };
        let shapes = shapes
            .iter()
            .map(|shape| shape.iter().map(amount).try_collect())
            .try_collect();
        match amount(&local_memory).and_then(|local_memory| {
            Ok(Needs {
                local_memory,
                work_groups: shapes?,
            })
        }) {
            Ok(needs) => table.add_needs(values, needs),
            // A variant can have failed for this very reason.
            Err(_) if has_failed(table, &values) => {}
            Err(cause) => {
                return Err(Error::Unfit(format!(
                    "{cause} for {}",
                    describe(&table.parameters, &values)
                )));
            }
        }
    }
    Ok(())
}

fn has_failed(table: &Table, values: &[Value]) -> bool {
    table
        .sections
        .values()
        .any(|section| matches!(section.rows.get(values), Some(Outcome::Failed(_))))
}

/// What CLBlast's two matrix products use. Nothing is known of its other kernels.
pub(super) fn of_clblast(kernel: &Kernel, parameters: &[String]) -> Usage {
    let (elements, shape, others) = match kernel.name.as_str() {
        "XgemmDirect" => (
            "WGD * (2 * WGD + PADA + PADB)",
            ["MDIMCD", "NDIMCD"],
            &["WGD", "PADA", "PADB"][..],
        ),
        "Xgemm" => (
            "KWG * (SA * MWG + SB * NWG)",
            ["MDIMC", "NDIMC"],
            &["KWG", "SA", "SB", "MWG", "NWG"][..],
        ),
        _ => return Usage::default(),
    };
    let bytes = [("16", 2), ("32", 4), ("64", 8), ("3232", 8), ("6464", 16)];
    let bytes = bytes
        .into_iter()
        .find(|(precision, _)| *precision == kernel.precision);
    let has_all = shape
        .iter()
        .chain(others)
        .all(|name| parameters.iter().any(|known| known == name));
    let usage = |(_, bytes)| {
        Usage::new(
            Some(format!("{bytes} * {elements}")),
            vec![shape.map(String::from).into()],
        )
    };
    bytes.filter(|_| has_all).map(usage).unwrap_or_default()
}
