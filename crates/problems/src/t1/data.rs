//! The types, contents and tolerances of a T1 file's arguments.

use serde_json::{Value as Json, json};
use tunelab_device::{Element, Tolerance};

use super::document::plain;

/// Below this distance, KTT's relative comparison lets any number pass.
const NEGLIGIBLE: f64 = 1e-4;

/// An argument's type, as a problem file names it.
pub(super) fn type_name(argument: &Json) -> String {
    let written = plain(&argument["Type"]);
    // T1 counts bits where OpenCL would count lanes.
    let name = match written.as_str() {
        "int8" => "i8",
        "uint8" => "u8",
        "int16" => "i16",
        "uint16" => "u16",
        "int32" => "i32",
        "uint32" => "u32",
        "int64" => "i64",
        "uint64" => "u64",
        other => other,
    };
    name.to_owned()
}

pub(super) fn is_integer(type_name: &str) -> bool {
    type_name
        .parse::<Element>()
        .is_ok_and(|element| !element.scalar.is_float())
}

pub(super) fn fill(argument: &Json) -> Result<Json, String> {
    match argument["FillType"].as_str().unwrap_or("Constant") {
        "Constant" => Ok(argument.get("FillValue").cloned().unwrap_or(json!(0))),
        "Random" => Ok(json!("random")),
        "Generator" => Ok(plain(&argument["DataSource"]).into()),
        "BinaryRaw" => Ok(json!({ "raw": plain(&argument["DataSource"]) })),
        other => Err(format!("the fill type {other} is not supported")),
    }
}

/// As in KTT, random numbers lie between 0 and the `FillValue`.
pub(super) fn random_range(argument: &Json) -> Option<(f64, f64)> {
    let bound = argument["FillValue"].as_f64()?;
    if bound == 0.0 {
        return None;
    }
    let beyond = if is_integer(&type_name(argument)) {
        1.0
    } else {
        0.0
    };
    Some((bound.min(0.0), bound.max(0.0) + beyond))
}

/// What KTT makes of a reference's method and threshold. It holds integers to be equal whatever they say.
pub(super) fn tolerance(reference: &Json, is_integer: bool) -> Result<Tolerance, String> {
    let threshold = match &reference["ValidationThreshold"] {
        Json::Null => return Ok(Tolerance::default()),
        written => written.as_f64().filter(|threshold| *threshold >= 0.0),
    };
    let threshold = threshold.ok_or("its `ValidationThreshold` must be a number from 0 up")?;
    let tolerance = match reference["ValidationMethod"].as_str() {
        None | Some("SideBySideComparison") => Tolerance::Combined {
            relative: None,
            absolute: Some(threshold),
        },
        Some("SideBySideRelativeComparison") => Tolerance::Either {
            relative: threshold,
            absolute: NEGLIGIBLE,
        },
        Some("AbsoluteDifference") => Tolerance::Total(threshold),
        Some(other) => return Err(format!("the validation method {other} is not known")),
    };
    Ok(if is_integer {
        Tolerance::default()
    } else {
        tolerance
    })
}
