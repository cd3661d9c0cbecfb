//! The `[figures]` table.

use std::ops::RangeInclusive;

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_records::RecordError;
use tunelab_records::journal::{FigureSettings, names_matching};
use tunelab_space::suggestion;

use crate::place::Place;

const WIDTHS: RangeInclusive<f64> = 200.0..=1000.0;
const HEIGHTS: RangeInclusive<f64> = 50.0..=1000.0;

/// How a report's figures and tables look.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FiguresSpec {
    /// The width of figures and of LaTeX tables, in points.
    width: Option<f64>,
    /// The height of a chart's frame, in points.
    height: Option<f64>,
    /// Whether the budget runs along a logarithmic axis.
    log_axis: bool,
    /// Whether a figure's own files have its caption in them.
    captions: Option<bool>,
    /// The labels, or patterns, of the strategies that come first.
    order: Vec<String>,
    /// For a label or a pattern, a colour such as `#0072b2`.
    #[serde(alias = "colors")]
    colours: IndexMap<String, String>,
}

impl FiguresSpec {
    /// The settings for an experiment that has these labels.
    pub fn settings(&self, labels: &[&str], place: &Place) -> Result<FigureSettings, RecordError> {
        let mut settings = FigureSettings::default();
        settings.width = within(self.width.unwrap_or(settings.width), WIDTHS, "width", place)?;
        settings.height = within(
            self.height.unwrap_or(settings.height),
            HEIGHTS,
            "height",
            place,
        )?;
        settings.log_axis = self.log_axis;
        settings.captions = self.captions.unwrap_or(settings.captions);
        let mut order = Vec::new();
        for (number, word) in self.order.iter().enumerate() {
            order.extend(matching(word, labels, &place.at("order").at(number))?);
        }
        settings.order = order.into_iter().unique().collect();
        for (word, colour) in &self.colours {
            let place = place.at("colours").at(word);
            let cause = format!("`{colour}` is no colour; write it like \"#0072b2\"");
            place.require(is_colour(colour), cause)?;
            for label in matching(word, labels, &place)? {
                settings.colours.insert(label, colour.clone());
            }
        }
        Ok(settings)
    }
}

fn within(
    points: f64,
    range: RangeInclusive<f64>,
    key: &str,
    place: &Place,
) -> Result<f64, RecordError> {
    let cause = format!(
        "`{key}` must be from {} to {} points",
        range.start(),
        range.end()
    );
    place.at(key).require(range.contains(&points), cause)?;
    Ok(points)
}

fn matching(word: &str, labels: &[&str], place: &Place) -> Result<Vec<String>, RecordError> {
    let found = names_matching(word, labels);
    if found.is_empty() {
        let hint = suggestion(word, labels.iter().copied());
        return Err(place.error(format!("unknown label `{word}`{hint}")));
    }
    Ok(found.into_iter().map(str::to_owned).collect())
}

fn is_colour(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|digits| {
        digits.len() == 6 && digits.chars().all(|digit| digit.is_ascii_hexdigit())
    })
}
