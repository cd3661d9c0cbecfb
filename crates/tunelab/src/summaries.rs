//! The lines that `run` and `tune` both print about a problem.

use tunelab_records::Objective;
use tunelab_report::{number, quantity};
use tunelab_space::describe;
use tunelab_tasks::{SetAside, Spending};

use crate::output::HeadedLines;

/// JSON has them all.
const SET_ASIDE_SHOWN: usize = 5;

pub(crate) fn add_set_aside(lines: &mut HeadedLines, variants: &[SetAside], objective: &Objective) {
    for variant in variants.iter().take(SET_ASIDE_SHOWN) {
        let result = variant.objective.map(|value| quantity(value, objective));
        let text = format!(
            "{} ({}): it differs in `{}`",
            describe(&variant.configuration),
            result.unwrap_or_default(),
            variant.buffers.join("`, `")
        );
        lines.add("set aside", text);
    }
    if variants.len() > SET_ASIDE_SHOWN {
        lines.add(
            "",
            format!(
                "and {} more, which --json lists",
                variants.len() - SET_ASIDE_SHOWN
            ),
        );
    }
    if let Some(first) = variants.first() {
        lines.add("", first.log.lines().next().unwrap_or_default());
        lines.add("", &first.remedy);
    }
}

pub(crate) fn add_spending(lines: &mut HeadedLines, spent: &Spending, is_replayed: bool) {
    let (count, seconds) = (spent.evaluations, &spent.seconds);
    let elapsed = seconds.elapsed;
    let pace = if elapsed > 0.0 {
        count as f64 / elapsed
    } else {
        0.0
    };
    let clock = if is_replayed { " of recorded time" } else { "" };
    let mut text = format!(
        "{count} in {elapsed:.1} s{clock}, {} a second",
        number(pace)
    );
    let unlaunched = count.saturating_sub(spent.statuses.total());
    let ends = [
        (unlaunched < count).then(|| spent.statuses.to_string()),
        (unlaunched > 0).then(|| format!("{unlaunched} only compiled or tried at a cheaper size")),
    ];
    if count > 0 {
        text += &format!(
            " ({})",
            Vec::from_iter(ends.into_iter().flatten()).join("; ")
        );
    }
    lines.add("evaluations", text);
    if let Some(statuses) = &spent.statuses_at_sizes {
        lines.add_unless_empty("at all sizes", &statuses.to_string());
    }
    lines.add(
        "seconds",
        format!(
            "compile {:.1}, load {:.1}, verify {:.1}, measure {:.1}, strategy {:.1}, waiting {:.1}",
            seconds.compile,
            seconds.load,
            seconds.verify,
            seconds.measure,
            seconds.strategy,
            seconds.waiting
        ),
    );
}
