//! How an experiment's author wants its figures and tables to look.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Settings of a report that change no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FigureSettings {
    /// The width of figures and of LaTeX tables, in points.
    pub width: f64,
    /// The height of a chart's frame, in points.
    pub height: f64,
    /// Whether the budget runs along a logarithmic axis.
    pub log_axis: bool,
    /// Whether a figure's own files have its caption in them.
    pub captions: bool,
    /// The labels of the strategies that come first. The others follow by rank.
    pub order: Vec<String>,
    /// A colour such as `#0072b2`, by label.
    pub colours: IndexMap<String, String>,
}

impl Default for FigureSettings {
    fn default() -> Self {
        Self {
            // The narrowest column of the usual templates, that of LaTeX's own `article`.
            width: 228.0,
            height: 125.0,
            log_axis: false,
            captions: true,
            order: Vec::new(),
            colours: IndexMap::new(),
        }
    }
}
