//! Converts devices and values between the rest of tunelab and a database.

use tunelab_records::DeviceIdentity;
use tunelab_space as space;

use crate::Device;
use crate::matching::{ALIASES, POCL_PREFIX};
use crate::value::{Value, ValueKind};

impl From<&DeviceIdentity> for Device {
    fn from(identity: &DeviceIdentity) -> Self {
        let DeviceIdentity {
            kind,
            vendor,
            architecture,
            name,
            ..
        } = identity.clone();
        Self {
            kind,
            vendor,
            architecture,
            name,
        }
    }
}

/// The device as CLBlast would spell it, so that its results and ours fall into the same layers.
pub(crate) fn stored_device(identity: &DeviceIdentity) -> Device {
    let mut architecture = usual_spelling(&identity.architecture);
    if architecture == "default" {
        architecture = "";
    }
    let name = identity.name.trim();
    Device {
        kind: usual_spelling(&identity.kind).to_owned(),
        vendor: usual_spelling(&identity.vendor).to_owned(),
        architecture: architecture.to_owned(),
        name: name.strip_prefix(POCL_PREFIX).unwrap_or(name).to_owned(),
    }
}

fn usual_spelling(text: &str) -> &str {
    let text = text.trim();
    for (alias, usual) in ALIASES {
        if text.eq_ignore_ascii_case(alias) || text.eq_ignore_ascii_case(usual) {
            return usual;
        }
    }
    let mut kinds = ["GPU", "CPU", "accelerator"].into_iter();
    kinds
        .find(|kind| text.eq_ignore_ascii_case(kind))
        .unwrap_or(text)
}

pub(super) fn to_stored(value: &space::Value) -> Value {
    Value(match *value {
        space::Value::Int(number) => ValueKind::Int(number),
        space::Value::Bool(flag) => ValueKind::Bool(flag),
        // JSON has no infinity.
        space::Value::Float(number) if number.is_finite() => ValueKind::Float(number.into()),
        _ => ValueKind::Str(value.to_string().into()),
    })
}

pub(crate) fn from_stored(value: &Value) -> space::Value {
    match &value.0 {
        ValueKind::Int(number) => (*number).into(),
        ValueKind::Bool(flag) => (*flag).into(),
        ValueKind::Float(number) => number.0.into(),
        ValueKind::Str(text) => (**text).into(),
    }
}
