//! Translates T1, the field's format for tuning inputs, into the keys of a problem file.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use tunelab_device::internal::{Element, Tolerance};
use tunelab_records::Cause;
use tunelab_space::{Assignment, Expression, Object, Value};

use super::ProblemFile;
use super::spec::ProblemSpec;
use crate::Error;
use crate::place::{Lines, Place};

const AXES: [&str; 3] = ["X", "Y", "Z"];
/// Below this distance, KTT's relative comparison lets any number pass.
const NEGLIGIBLE: f64 = 1e-4;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    configuration_space: ConfigurationSpace,
    #[serde(default)]
    general: Json,
    #[serde(default)]
    kernel_specification: Json,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ConfigurationSpace {
    tuning_parameters: Vec<TuningParameter>,
    #[serde(default, alias = "Constraints", alias = "constraints")]
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TuningParameter {
    name: String,
    values: Json,
    #[serde(default)]
    default: Json,
}

/// A condition's own list of parameters is often wrong, so it is not read.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Condition {
    expression: String,
}

pub(super) fn read(path: &Path, text: &str) -> Result<ProblemFile, Error> {
    let invalid = |cause: String, line| {
        Error::from(Cause::Content(format!("not a valid T1 file: {cause}")).at(path, line))
    };
    let document: Document =
        serde_json::from_str(text).map_err(|e| invalid(e.to_string(), Some(e.line())))?;
    let ConfigurationSpace {
        tuning_parameters: parameters,
        conditions,
    } = &document.configuration_space;
    let line_of = |written: &str| {
        Some(
            1 + text[..text.find(&json!(written).to_string())?]
                .matches('\n')
                .count(),
        )
    };
    if let Some(name) = parameters
        .iter()
        .map(|parameter| &parameter.name)
        .duplicates()
        .next()
    {
        return Err(invalid(
            format!("parameter `{name}` is declared twice"),
            line_of(name),
        ));
    }
    let by_name = |pick: fn(&TuningParameter) -> &Json| -> Map<_, _> {
        parameters
            .iter()
            .map(|parameter| (parameter.name.clone(), pick(parameter).clone()))
            .collect()
    };
    let mut spec = json!({
        "name": document.general["BenchmarkName"].as_str().map(|name| name.replace(['{', '}'], "")),
        "space": {
            "parameters": by_name(|parameter| &parameter.values),
            "constraints": conditions.iter().map(|condition| &condition.expression).collect_vec(),
            "default": Assignment::deserialize(Json::from(by_name(|parameter| &parameter.default))).ok(),
        },
    });
    let kernel = Kernel {
        json: &document.kernel_specification,
        parameters,
        folder: path.parent().unwrap_or(path),
    };
    let translated = kernel.translate(&mut spec);

    let mut lines = Lines::new();
    let mut note = |keys: &[&str], written: &str| {
        lines.extend(
            line_of(written).map(|line| (keys.iter().map(|&key| key.to_owned()).collect(), line)),
        );
    };
    note(&["space"], "ConfigurationSpace");
    note(&["kernel"], "KernelSpecification");
    note(&["reference"], "ReferenceArguments");
    for TuningParameter { name, values, .. } in parameters {
        let is_unique = |values: &&str| text.matches(&json!(values).to_string()).count() == 1;
        note(
            &["space", "parameters", name],
            values.as_str().filter(is_unique).unwrap_or(name),
        );
    }
    for (number, condition) in conditions.iter().enumerate() {
        note(
            &["space", "constraints", &number.to_string()],
            &condition.expression,
        );
    }
    for (number, argument) in items(&document.kernel_specification["Arguments"])
        .iter()
        .enumerate()
    {
        note(
            &["kernel", "argument", &number.to_string()],
            argument["Name"].as_str().unwrap_or("Arguments"),
        );
    }
    note(&["kernel", "entry"], "KernelName");
    let mut spec =
        ProblemSpec::deserialize(spec).map_err(|error| invalid(error.to_string(), None))?;
    let obstacle = translated.and_then(|()| kernel.complete(&mut spec)).err();
    Ok(ProblemFile {
        spec,
        place: Place::root(path, lines),
        is_t1: true,
        obstacle,
    })
}

struct Kernel<'a> {
    json: &'a Json,
    parameters: &'a [TuningParameter],
    folder: &'a Path,
}

/// A string without its quotes, or any other JSON as it is written.
fn plain(json: &Json) -> String {
    json.as_str()
        .map_or_else(|| json.to_string(), str::to_owned)
}

fn items(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

impl Kernel<'_> {
    /// Adds the kernel to `spec`, or says what keeps it from being run.
    fn translate(&self, spec: &mut Json) -> Result<(), String> {
        match self.json["Language"].as_str() {
            Some("OpenCL") => {}
            Some(other) => return Err(format!("its language is {other}, not OpenCL")),
            None => return Err("there is no `KernelSpecification` with a `Language`".to_owned()),
        }
        let file = plain(&self.json["KernelFile"]);
        let source = [file.clone(), format!("../{file}")]
            .into_iter()
            .find(|file| self.folder.join(file).is_file());
        let source = source.ok_or(format!(
            "its file `{file}` is neither beside this one nor one folder up"
        ))?;
        let references = items(&self.json["ReferenceArguments"]);
        let arguments =
            items(&self.json["Arguments"])
                .iter()
                .enumerate()
                .map(|(number, argument)| {
                    let name = argument["Name"]
                        .as_str()
                        .map_or(format!("argument{number}"), str::to_owned);
                    self.argument(argument, &name, references)
                        .map_err(|cause| format!("argument `{name}`: {cause}"))
                });
        let arguments: Vec<Json> = arguments.try_collect()?;
        let (global, local) = self.sizes()?;
        let expected: Map<_, _> = references
            .iter()
            .map(|r| Ok::<_, String>((plain(&r["TargetName"]), fill(r)?)))
            .try_collect()?;
        spec["kernel"] = json!({
            "source": source,
            "entry": plain(&self.json["KernelName"]),
            "options": items(&self.json["CompilerOptions"]).iter().map(plain).collect_vec(),
            "global": global,
            "local": local,
            "argument": arguments,
        });
        if let Some(first) = references.first() {
            let is_relative = first["ValidationMethod"] == "SideBySideRelativeComparison";
            let key = if is_relative {
                "relative_tolerance"
            } else {
                "absolute_tolerance"
            };
            spec["reference"] =
                json!({ "expected": expected, key: first["ValidationThreshold"].as_f64() });
        }
        Ok(())
    }

    /// Adds what a problem file has no keys for.
    fn complete(&self, spec: &mut ProblemSpec) -> Result<(), String> {
        let Some(kernel) = &mut spec.kernel else {
            return Ok(());
        };
        kernel.macros.insert("kernel_tuner".to_owned(), 1.into());
        // Kernel Tuner runs only files with a problem size. In others, these names can be the kernel's own.
        if !items(&self.json["ProblemSize"]).is_empty() {
            for ((axis, global), local) in ["x", "y", "z"]
                .iter()
                .zip(&*kernel.global)
                .zip(&*kernel.local)
            {
                kernel.macros.insert(
                    format!("grid_size_{axis}"),
                    format!("({global}) // ({local})").into(),
                );
                kernel
                    .macros
                    .insert(format!("block_size_{axis}"), local.clone());
            }
        }
        for reference in items(&self.json["ReferenceArguments"]) {
            let target = plain(&reference["TargetName"]);
            let Some(argument) = kernel
                .argument
                .iter_mut()
                .find(|argument| argument.name == target)
            else {
                continue;
            };
            let tolerance = tolerance(reference, is_integer(&argument.kind));
            let tolerance =
                tolerance.map_err(|cause| format!("the reference for `{target}`: {cause}"))?;
            if argument.tolerance.replace(tolerance).is_some() {
                return Err(format!("argument `{target}` has two references"));
            }
        }
        Ok(())
    }

    /// With a `ProblemSize`, work-groups are counted as Kernel Tuner does, since `GlobalSize` is then often wrong.
    fn sizes(&self) -> Result<(Vec<String>, Vec<String>), String> {
        let size = |key: &str, axis: &str| self.json[key].get(axis).map_or("1".to_owned(), plain);
        let local = AXES.map(|axis| size("LocalSize", axis));
        let problem = items(&self.json["ProblemSize"]);
        let global = AXES
            .iter()
            .zip(&local)
            .enumerate()
            .map(|(number, (axis, local))| {
                let divisors = items(&self.json[format!("GridDiv{axis}")])
                    .iter()
                    .map(|name| format!("({})", plain(name)));
                let divisor = divisors
                    .reduce(|a, b| format!("{a} * {b}"))
                    .unwrap_or(local.clone());
                match problem.get(number) {
                    Some(extent) => format!("-(-({}) // ({divisor})) * ({local})", plain(extent)),
                    None if !problem.is_empty() => local.clone(),
                    None if self.json["GlobalSizeType"] == "CUDA" => {
                        format!("({}) * ({local})", size("GlobalSize", axis))
                    }
                    None => size("GlobalSize", axis),
                }
            });
        let global = global.collect_vec();
        for text in local.iter().chain(&global) {
            let names = self
                .parameters
                .iter()
                .map(|parameter| parameter.name.as_str());
            Expression::parse(text)
                .and_then(|size| size.check_names(names))
                .map_err(|error| format!("a launch size: {error}"))?;
        }
        Ok((global, local.to_vec()))
    }

    fn argument(&self, argument: &Json, name: &str, references: &[Json]) -> Result<Json, String> {
        let kind = match plain(&argument["Type"]).as_str() {
            // T1 counts bits where OpenCL would count lanes.
            "int8" => "i8".to_owned(),
            "uint8" => "u8".to_owned(),
            "int16" => "i16".to_owned(),
            "uint16" => "u16".to_owned(),
            other => other
                .replace("uint32", "u32")
                .replace("uint64", "u64")
                .replace("int32", "i32")
                .replace("int64", "i64"),
        };
        match plain(&argument["MemoryType"]).as_str() {
            "Scalar" => Ok(json!({ "name": name, "type": kind, "value": argument["FillValue"] })),
            "Local" => Ok(
                json!({ "name": name, "type": kind, "length": self.length(&argument["Size"])?, "local": true }),
            ),
            "Vector" => Ok(json!({
                "name": name,
                "type": kind,
                "length": self.length(&argument["Size"])?,
                "fill": fill(argument)?,
                "seed": argument["RandomSeed"].as_u64().filter(|_| argument["FillType"] == "Random"),
                "range": random_range(argument, is_integer(&kind)),
                "output": references.iter().any(|reference| reference["TargetName"] == name),
            })),
            other => Err(format!("the memory type {other} is not supported")),
        }
    }

    /// In a size, a parameter's name stands for its whole list of values.
    fn length(&self, size: &Json) -> Result<Value, String> {
        let list = |json: &Json| match json.as_str() {
            Some(text) => Expression::parse(text)
                .and_then(|list| list.evaluate_list(&Assignment::new()))
                .ok(),
            None => items(json)
                .iter()
                .map(|item| Value::deserialize(item).ok())
                .collect(),
        };
        let object = |name: &str| {
            let parameter = self
                .parameters
                .iter()
                .find(|parameter| parameter.name == name);
            let values = parameter
                .map(|parameter| &parameter.values)
                .or(self.json.get(name));
            values
                .and_then(list)
                .map(Object::from_iter)
                .ok_or(format!("its size reads the unknown name `{name}`"))
        };
        let expression = Expression::parse(&plain(size)).map_err(|error| error.to_string())?;
        let objects: Vec<Object> = expression.names().map(object).try_collect()?;
        expression
            .evaluate_with(&objects)
            .map_err(|error| error.to_string())
    }
}

fn fill(argument: &Json) -> Result<Json, String> {
    match argument["FillType"].as_str().unwrap_or("Constant") {
        "Constant" => Ok(argument.get("FillValue").cloned().unwrap_or(json!(0))),
        "Random" => Ok(json!("random")),
        "Generator" => Ok(plain(&argument["DataSource"]).into()),
        "BinaryRaw" => Ok(json!({ "raw": plain(&argument["DataSource"]) })),
        other => Err(format!("the fill type {other} is not supported")),
    }
}

fn is_integer(kind: &str) -> bool {
    kind.parse::<Element>()
        .is_ok_and(|element| !element.scalar.is_float())
}

/// As in KTT, random numbers lie between 0 and the `FillValue`.
fn random_range(argument: &Json, is_integer: bool) -> Option<(f64, f64)> {
    let bound = argument["FillValue"].as_f64()?;
    if argument["FillType"] != "Random" || bound == 0.0 {
        return None;
    }
    let beyond = if is_integer { 1.0 } else { 0.0 };
    Some((bound.min(0.0), bound.max(0.0) + beyond))
}

/// What KTT makes of a reference's method and threshold. It holds integers to be equal whatever they say.
fn tolerance(reference: &Json, is_integer: bool) -> Result<Tolerance, String> {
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
