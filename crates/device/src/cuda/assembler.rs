//! Reads the assembler's report of what each kernel uses. The driver does not tell spills from other local memory.

use itertools::Itertools;
use tunelab_records::Status;

use crate::fault::Fault;
use crate::signature::Resources;

const HEADING: &str = "Compiling entry function '";

/// What the kernel `entry`, which the machine code calls `lowered_name`, uses.
pub(super) fn resources(log: &str, entry: &str, lowered_name: &str) -> Result<Resources, Fault> {
    let unreported = || {
        let log = format!(
            "error: `{entry}` is no `__global__` function, or the options keep it from being assembled"
        );
        Fault::new(Status::Compile, log)
    };
    let name = format!("{lowered_name}'");
    let mut sections = log.split(HEADING);
    let section = sections.find(|section| section.starts_with(&name));
    let section = section.ok_or_else(unreported)?;
    Ok(Resources {
        registers: Some(number_before(section, " registers").ok_or_else(unreported)?),
        spill_bytes: Some(number_before(section, " bytes spill stores").unwrap_or(0)),
        shared_bytes: number_before(section, " bytes smem").unwrap_or(0),
    })
}

fn number_before(text: &str, unit: &str) -> Option<usize> {
    let (before, _) = text.split_once(unit)?;
    before.rsplit(' ').next()?.parse().ok()
}

/// A log's warnings and errors.
pub(super) fn without_report(log: &str) -> String {
    let is_report = |line: &str| {
        // The assembler's advice, as on instructions that it had to serialise, has a code.
        let is_plain_information = line.starts_with("ptxas info") && !line.contains(": (C");
        is_plain_information || line.contains(" bytes stack frame, ")
    };
    log.lines().filter(|line| !is_report(line)).join("\n")
}
