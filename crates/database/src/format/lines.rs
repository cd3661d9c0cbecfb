//! The kinds of line in a database's text.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::condition::Conditions;
use crate::device::{Device, Layer};
use crate::section::{Confirmed, RowResult};
use crate::table::KernelOrigin;
use crate::value::{Value, Values};
use crate::{Needs, is_default};

pub(super) const FORMAT: &str = "tunelab-database";
/// Version 2 has conditions and back ends, and version 3 times of confirmation. The least that will do is written.
pub(super) const VERSION: u64 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct SignatureLine {
    pub(super) format: String,
    pub(super) version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Heading {
    Kernel {
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        precision: String,
        parameters: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        origin: KernelOrigin,
    },
    Imported {
        layer: Layer,
        device: Device,
        values: Values,
        #[serde(default, skip_serializing_if = "is_default")]
        needs: Option<Needs>,
    },
    Measured {
        device: Device,
        #[serde(default, skip_serializing_if = "is_default")]
        size: Vec<u64>,
        objective: String,
        #[serde(default, skip_serializing_if = "is_default")]
        maximise: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        constants: BTreeMap<String, Value>,
        #[serde(default, skip_serializing_if = "is_default")]
        winners: BTreeSet<Values>,
        #[serde(default, skip_serializing_if = "is_default")]
        confirmed: Confirmed,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a row: values, result and, if known, needs and conditions")]
pub(super) struct RowLine(
    pub(super) Values,
    pub(super) RowResult,
    #[serde(default, skip_serializing_if = "is_default")] pub(super) Option<Needs>,
    #[serde(default, skip_serializing)] pub(super) Option<Conditions>,
);
