//! `tunelab db query`.

use std::io::Write;

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_database::{Answer, Query};
use tunelab_tasks::database::look_up;

use super::arguments::{DeviceFields, Extents};
use super::file::Location;
use crate::error::CommandError;
use crate::output::{HeadedLines, write_json};
use crate::terminal::Terminal;

/// Looks a configuration up: by device, else by architecture, else by vendor and type, else for any device
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab db query --db tuned.jsonl --kernel gemm --precision 32 --device gpu --size 512x512x64
  tunelab db query --db tuned.jsonl --kernel gemm --type GPU --vendor AMD --work-group-size 256 --json")]
pub(super) struct Lookup {
    #[command(flatten)]
    location: Location,
    /// The kernel's name
    #[arg(long, value_name = "K")]
    kernel: String,
    /// The precision [default: the kernel's only one]
    #[arg(long, value_name = "P")]
    precision: Option<String>,
    /// The problem size, such as 1024x512 [default: all sizes together]
    #[arg(long, value_name = "SIZE")]
    size: Option<Extents>,
    /// Asks for a device of this machine, within its limits. Give its index, its type or a part of its name
    #[arg(long, value_name = "D")]
    device: Option<String>,
    #[command(flatten)]
    fields: DeviceFields,
    /// The most local memory that the answer may need
    #[arg(long, value_name = "BYTES")]
    local_memory: Option<u64>,
    /// The most work-items that its work-group may have
    #[arg(long, value_name = "N")]
    work_group_size: Option<u64>,
    /// The most work-items along each dimension, such as 1024x1024x64
    #[arg(long, value_name = "SIZES")]
    work_item_sizes: Option<Extents>,
    /// Prints the answer as JSON
    #[arg(long)]
    json: bool,
}

impl Lookup {
    pub(super) fn execute(
        self,
        terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let database = self.location.read()?;
        let mut query = Query::new(&self.kernel, &self.precision.unwrap_or_default());
        query.size = self.size.unwrap_or_default().0;
        query.device = self.fields.into();
        let limits = tunelab_space::Limits {
            local_memory: self.local_memory,
            work_group_size: self.work_group_size,
            work_item_sizes: self.work_item_sizes.unwrap_or_default().0,
        };
        let answer = look_up(
            &database,
            &self.location.db,
            query,
            limits,
            self.device.as_deref(),
            &terminal.caller,
        )?;
        if self.json {
            write_json(output, &as_json(&answer))?;
        } else {
            writeln!(output, "{}", as_text(&answer))?;
        }
        Ok(())
    }
}

fn as_json(answer: &Answer<'_>) -> serde_json::Value {
    let configuration: serde_json::Value = answer
        .iter()
        .map(|(name, value)| (name, json!(value)))
        .collect();
    json!({
        "configuration": configuration,
        "objectives": answer.objectives,
        "matched": answer.matched,
        "nearest_size": answer.nearest_size,
        "size_measured": answer.is_size_measured,
        "confirmed": answer.is_confirmed,
        "evidence": answer.evidence,
        "needs": answer.needs,
    })
}

fn as_text(answer: &Answer<'_>) -> HeadedLines {
    let mut lines = HeadedLines::default();
    lines.add("configuration", answer);
    if answer.objectives.is_empty() {
        lines.add("objective", "not known; this row was imported");
    } else {
        lines.add("objective", answer.objectives.join(", "));
    }
    lines.add("matched", answer.matched);
    if let Some(size) = answer.nearest_size {
        let remark = if answer.is_size_measured {
            ""
        } else {
            "; the size asked for was not measured"
        };
        lines.add("nearest size", format!("{}{remark}", size.iter().join("x")));
    }
    lines.add("evidence", describe_evidence(answer));
    if answer.evidence.is_some() && !answer.is_confirmed {
        lines.add("", "unconfirmed: it has not won in fresh rounds");
    }
    lines
}

fn describe_evidence(answer: &Answer<'_>) -> String {
    let Some(evidence) = answer.evidence else {
        return "none; this row was imported".to_owned();
    };
    let coverage = 100.0 * evidence.coverage;
    let devices = match evidence.devices {
        1 => "1 device".to_owned(),
        count => format!("{count} devices"),
    };
    let at = if answer.nearest_size.is_some() {
        " at the nearest measured size"
    } else {
        ""
    };
    let worst = match evidence.worst_slowdown {
        Some(worst) => format!("{worst:.2}×"),
        None => "unknown".to_owned(),
    };
    format!("coverage {coverage:.0}% of {devices}{at}, worst slowdown {worst}")
}
