//! Translates a T1 file's kernel.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use tunelab_space::{Assignment, Expression, Object, Value};

use super::data::{fill, is_integer, random_range, tolerance, type_name};
use super::document::{TuningParameter, items, plain};
use crate::keys::ProblemSpec;

const AXES: [&str; 3] = ["X", "Y", "Z"];

pub(super) struct KernelSpecification<'a> {
    pub(super) json: &'a Json,
    pub(super) parameters: &'a [TuningParameter],
    pub(super) folder: &'a Path,
}

impl KernelSpecification<'_> {
    /// Adds `kernel` and `reference` to the keys of a problem file, or says what keeps the kernel from being run.
    pub(super) fn add_keys(&self, keys: &mut Json) -> Result<(), String> {
        let language = match self.json["Language"].as_str() {
            Some(language @ ("OpenCL" | "CUDA")) => language,
            Some(other) => return Err(format!("its language is {other}, not OpenCL or CUDA")),
            None => return Err("there is no `KernelSpecification` with a `Language`".to_owned()),
        };
        let source = self.source()?;
        let mut arguments = Vec::new();
        let mut passed = Vec::new();
        for (number, argument) in items(&self.json["Arguments"]).iter().enumerate() {
            let name = argument["Name"]
                .as_str()
                .map_or(format!("argument{number}"), str::to_owned);
            arguments.push(
                self.argument(argument, &name)
                    .map_err(|cause| format!("argument `{name}`: {cause}"))?,
            );
            if argument["MemoryType"] != "Symbol" {
                passed.push(name);
            }
        }
        let local = AXES.map(|axis| self.size("LocalSize", axis));
        let global = [0, 1, 2].map(|dimension| self.global_size(dimension, &local[dimension]));
        for size in local.iter().chain(&global) {
            self.check_size(size)?;
        }
        let mut expected = Map::new();
        for reference in self.references() {
            expected.insert(plain(&reference["TargetName"]), fill(reference)?);
        }
        keys["kernel"] = json!({
            "language": language,
            "source": source,
            "entry": plain(&self.json["KernelName"]),
            "options": items(&self.json["CompilerOptions"]).iter().map(plain).collect_vec(),
            "global": global,
            "local": local,
            "argument": arguments,
        });
        if self.is_cuda() {
            // Kernel Tuner passes an argument to the kernel even where it also fills a symbol with it.
            keys["kernel"]["arguments"] = json!(passed);
            let shared_memory = &self.json["SharedMemory"];
            if !shared_memory.is_null() && *shared_memory != 0 {
                keys["kernel"]["shared_memory"] = shared_memory.clone();
            }
        }
        // Each output gets its own tolerance. The first one's is what fingerprints hold the others against.
        if let Some(first) = self.references().first() {
            let is_relative = first["ValidationMethod"] == "SideBySideRelativeComparison";
            let key = if is_relative {
                "relative_tolerance"
            } else {
                "absolute_tolerance"
            };
            keys["reference"] =
                json!({ "expected": expected, key: first["ValidationThreshold"].as_f64() });
        }
        Ok(())
    }

    /// Adds what a problem file has no keys for.
    pub(super) fn complete(&self, spec: &mut ProblemSpec) -> Result<(), String> {
        let Some(kernel) = &mut spec.kernel else {
            return Ok(());
        };
        kernel.macros.insert("kernel_tuner".to_owned(), 1.into());
        // Kernel Tuner runs only files with a problem size. In others, these names can be the kernel's own.
        if !items(&self.json["ProblemSize"]).is_empty() {
            for (axis, global, local) in
                itertools::izip!(["x", "y", "z"], &*kernel.global, &*kernel.local)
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
        for reference in self.references() {
            let target = plain(&reference["TargetName"]);
            let Some(argument) = kernel
                .argument
                .iter_mut()
                .find(|argument| argument.name == target)
            else {
                continue;
            };
            let tolerance = tolerance(reference, argument.kind.as_deref().is_some_and(is_integer));
            let tolerance =
                tolerance.map_err(|cause| format!("the reference for `{target}`: {cause}"))?;
            if argument.tolerance.replace(tolerance).is_some() {
                return Err(format!("argument `{target}` has two references"));
            }
        }
        Ok(())
    }

    fn is_cuda(&self) -> bool {
        self.json["Language"] == "CUDA"
    }

    fn references(&self) -> &[Json] {
        items(&self.json["ReferenceArguments"])
    }

    fn source(&self) -> Result<String, String> {
        let file = plain(&self.json["KernelFile"]);
        let places = [file.clone(), format!("../{file}")];
        let found = places
            .into_iter()
            .find(|place| self.folder.join(place).is_file());
        found.ok_or(format!(
            "its file `{file}` is neither beside this one nor one folder up"
        ))
    }

    fn size(&self, key: &str, axis: &str) -> String {
        self.json[key].get(axis).map_or("1".to_owned(), plain)
    }

    /// With a `ProblemSize`, work-groups are counted as Kernel Tuner does, since `GlobalSize` is then often wrong.
    fn global_size(&self, dimension: usize, local: &str) -> String {
        let axis = AXES[dimension];
        let extents = items(&self.json["ProblemSize"]);
        if extents.is_empty() {
            let written = self.size("GlobalSize", axis);
            let counts_groups = self.json["GlobalSizeType"] == "CUDA";
            return if counts_groups {
                format!("({written}) * ({local})")
            } else {
                written
            };
        }
        let Some(extent) = extents.get(dimension) else {
            return local.to_owned();
        };
        let divisors = items(&self.json[format!("GridDiv{axis}")]);
        let divisor = match divisors {
            [] => local.to_owned(),
            _ => divisors
                .iter()
                .map(|name| format!("({})", plain(name)))
                .join(" * "),
        };
        format!("-(-({}) // ({divisor})) * ({local})", plain(extent))
    }

    fn check_size(&self, size: &str) -> Result<(), String> {
        let names = self
            .parameters
            .iter()
            .map(|parameter| parameter.name.as_str());
        let checked = Expression::parse(size).and_then(|size| size.check_names(names));
        checked.map_err(|error| format!("a launch size: {error}"))
    }

    fn argument(&self, argument: &Json, name: &str) -> Result<Json, String> {
        let mut keys = json!({ "name": name, "type": type_name(argument) });
        let mut memory = plain(&argument["MemoryType"]);
        if self.is_cuda() && (memory == "Symbol" || argument["MemType"] == "Constant") {
            keys["symbol"] = json!(name);
            if memory == "Symbol" {
                let is_array = !argument["Size"].is_null();
                memory = if is_array { "Vector" } else { "Scalar" }.to_owned();
            }
        }
        match memory.as_str() {
            "Scalar" => keys["value"] = argument["FillValue"].clone(),
            "Local" => {
                keys["length"] = json!(self.length(&argument["Size"])?);
                keys["local"] = json!(true);
            }
            "Vector" => {
                keys["length"] = json!(self.length(&argument["Size"])?);
                keys["fill"] = fill(argument)?;
                keys["output"] = json!(
                    self.references()
                        .iter()
                        .any(|reference| reference["TargetName"] == name)
                );
                if argument["FillType"] == "Random" {
                    keys["seed"] = json!(argument["RandomSeed"].as_u64());
                    keys["range"] = json!(random_range(argument));
                }
            }
            other => return Err(format!("the memory type {other} is not supported")),
        }
        Ok(keys)
    }

    /// In a size, a parameter's name stands for its whole list of values.
    fn length(&self, size: &Json) -> Result<Value, String> {
        let expression = Expression::parse(&plain(size)).map_err(|error| error.to_string())?;
        let mut objects = Vec::new();
        for name in expression.names() {
            let values = self
                .list_named(name)
                .ok_or(format!("its size reads the unknown name `{name}`"))?;
            objects.push(Object::from_iter(values));
        }
        expression
            .evaluate_with(&objects)
            .map_err(|error| error.to_string())
    }

    /// The values of a parameter, or else of a key of the specification.
    fn list_named(&self, name: &str) -> Option<Vec<Value>> {
        let written = match self
            .parameters
            .iter()
            .find(|parameter| parameter.name == name)
        {
            Some(parameter) => &parameter.values,
            None => self.json.get(name)?,
        };
        match written.as_str() {
            Some(text) => Expression::parse(text)
                .ok()?
                .evaluate_list(&Assignment::new())
                .ok(),
            None => items(written)
                .iter()
                .map(|item| Value::deserialize(item).ok())
                .collect(),
        }
    }
}
