//! Evaluates what each configuration needs, so that a lookup has no expressions to deal with.

use itertools::Itertools;
use tunelab_records::Usage;
use tunelab_space::{Assignment, Expression, Limits};

use super::stored::from_stored;
use crate::section::RowResult;
use crate::table::{KernelKey, KernelTable};
use crate::value::{Value, Values, describe};
use crate::{Error, Needs, is_default};

/// Gives every configuration of the table its needs, unless `usage` is empty.
pub(super) fn work_out(
    table: &mut KernelTable,
    usage: &Usage,
    constants: &Assignment,
) -> Result<(), Error> {
    if is_default(usage) {
        return Ok(());
    }
    let names = table.parameters.iter().chain(constants.keys());
    let formulas = NeedsFormulas::parse(usage, &names.map(String::as_str).collect_vec())?;
    let mut scope = constants.clone();
    let configurations = table.configurations().into_iter().cloned().collect_vec();
    for values in configurations {
        for (name, value) in table.parameters.iter().zip(&values) {
            scope.insert(name.clone(), from_stored(value));
        }
        match formulas.evaluate(&scope) {
            Ok(needs) => table.add_needs(values, needs),
            // A variant can have failed for this very reason.
            Err(_) if has_failed(table, &values) => {}
            Err(cause) => {
                let configuration = describe(&table.parameters, &values);
                return Err(Error::Unfit(format!("{cause} for {configuration}")));
            }
        }
    }
    Ok(())
}

/// Raises a configuration's local memory to what a compiler has reported, on a device with these limits.
///
/// A driver's own few bytes must neither overrule what is stated, nor keep a variant from the device that it ran on.
pub(super) fn note_reported(table: &mut KernelTable, values: &Values, bytes: u64, limits: &Limits) {
    let Some(needs) = table.needs.get_mut(values) else {
        return;
    };
    let mut exact = limits.local_memory.into_iter().chain([needs.local_memory]);
    let unpadded = exact.find(|&exact| {
        bytes
            .checked_sub(exact)
            .is_some_and(|more| more <= Limits::DRIVER_BYTES)
    });
    needs.local_memory = needs.local_memory.max(unpadded.unwrap_or(bytes));
}

/// An expression for each number of [`Needs`].
struct NeedsFormulas {
    local_memory: Expression,
    work_groups: Vec<Vec<Expression>>,
}

impl NeedsFormulas {
    fn parse(usage: &Usage, known_names: &[&str]) -> Result<Self, Error> {
        let parse = |text: &str| {
            Expression::parse(text)
                .and_then(|parsed| {
                    parsed.check_names(known_names.iter().copied())?;
                    Ok(parsed)
                })
                .map_err(|error| Error::Unfit(error.to_string()))
        };
        let local_memory = parse(usage.local_memory.as_deref().unwrap_or("0"))?;
        let mut work_groups = Vec::new();
        for shape in &usage.work_groups {
            work_groups.push(shape.iter().map(|side| parse(side)).try_collect()?);
        }
        Ok(Self {
            local_memory,
            work_groups,
        })
    }

    fn evaluate(&self, scope: &Assignment) -> Result<Needs, String> {
        let amount = |expression: &Expression| {
            whole_amount(expression, scope)
                .ok_or_else(|| format!("`{expression}` is not a whole number from 0 up"))
        };
        let local_memory = amount(&self.local_memory)?;
        let mut work_groups = Vec::new();
        for shape in &self.work_groups {
            work_groups.push(shape.iter().map(amount).try_collect()?);
        }
        Ok(Needs {
            local_memory,
            work_groups,
        })
    }
}

fn whole_amount(expression: &Expression, scope: &Assignment) -> Option<u64> {
    let value = expression.evaluate(scope).ok()?;
    u64::try_from(value.as_whole()?).ok()
}

fn has_failed(table: &KernelTable, values: &[Value]) -> bool {
    table
        .sections
        .values()
        .any(|section| matches!(section.rows.get(values), Some(RowResult::Failed(_))))
}

/// What CLBlast's two matrix products use. Nothing is known of its other kernels.
pub(super) fn of_clblast(kernel: &KernelKey, parameters: &[String]) -> Usage {
    let product = match kernel.name.as_str() {
        "XgemmDirect" => XGEMM_DIRECT,
        "Xgemm" => XGEMM,
        _ => return Usage::default(),
    };
    let element_bytes = match kernel.precision.as_str() {
        "16" => 2,
        "32" => 4,
        "64" | "3232" => 8,
        "6464" => 16,
        _ => return Usage::default(),
    };
    let mut used = product.work_group.iter().chain(product.local_parameters);
    if !used.all(|name| parameters.iter().any(|known| known == name)) {
        return Usage::default();
    }
    let local_memory = format!("{element_bytes} * {}", product.local_elements);
    let work_group = product.work_group.map(String::from).to_vec();
    Usage::new(Some(local_memory), vec![work_group])
}

struct MatrixProduct {
    /// An expression for the matrix elements that it keeps in local memory.
    local_elements: &'static str,
    /// The parameters in that expression.
    local_parameters: &'static [&'static str],
    work_group: [&'static str; 2],
}

const XGEMM_DIRECT: MatrixProduct = MatrixProduct {
    local_elements: "WGD * (2 * WGD + PADA + PADB)",
    local_parameters: &["WGD", "PADA", "PADB"],
    work_group: ["MDIMCD", "NDIMCD"],
};

const XGEMM: MatrixProduct = MatrixProduct {
    local_elements: "KWG * (SA * MWG + SB * NWG)",
    local_parameters: &["KWG", "SA", "SB", "MWG", "NWG"],
    work_group: ["MDIMC", "NDIMC"],
};
