//! The keys of a problem file.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use tunelab_device::{Sampler, Timing, Tolerance};
use tunelab_records::Objective;
use tunelab_space::{Assignment, Limits, Value};

use crate::dialect::Dialect;
use crate::formula::{Text, python_text};
use crate::parameter::{ParameterShape, ParameterSpec};
use crate::place::Several;
use crate::schema;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProblemSpec {
    /// By default the file's stem. `{NAME}` stands for a constant.
    pub(crate) name: Option<String>,
    /// `time`, in milliseconds, or a metric.
    #[schemars(with = "Option<schema::Objective>")]
    pub(crate) objective: Option<Objective>,
    /// Expressions of results that a winner must meet.
    #[serde(default)]
    pub(crate) require: Several<String>,
    /// What a database files results under, such as 32.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) precision: Option<Text>,
    /// The problem's size along each dimension.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) size: Several<Text>,
    /// Values that `--set` can replace.
    #[schemars(with = "IndexMap<String, schema::Value>")]
    #[serde(default)]
    pub(crate) constants: Assignment,
    /// Constants that are expressions of earlier ones.
    #[schemars(with = "IndexMap<String, schema::Value>")]
    #[serde(default)]
    pub(crate) derived: IndexMap<String, Text>,
    pub(crate) space: SpaceSpec,
    pub(crate) kernel: Option<ProgramSpec>,
    /// What outputs are checked against.
    pub(crate) reference: Option<ProgramSpec>,
    pub(crate) command: Option<CommandSpec>,
    /// How often a variant is launched.
    #[schemars(with = "schema::Timing")]
    #[serde(default)]
    pub(crate) timing: Timing,
    /// Expressions of `time`, constants, parameters and earlier metrics.
    #[schemars(with = "IndexMap<String, schema::Value>")]
    #[serde(default)]
    pub(crate) metrics: IndexMap<String, Text>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SpaceSpec {
    /// Each is a list of values, one expression that gives a list, or a table.
    #[schemars(with = "IndexMap<String, ParameterShape>")]
    pub(crate) parameters: IndexMap<String, ParameterSpec>,
    /// Expressions that must all be true.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) constraints: Several<Text>,
    /// Values to leave out. A parameter that an item omits is a wildcard.
    #[schemars(with = "Vec<IndexMap<String, Several<schema::Value>>>")]
    #[serde(default, deserialize_with = "configurations")]
    pub(crate) ignore: Vec<Assignment>,
    /// For a parameter, the condition under which it applies.
    #[schemars(with = "IndexMap<String, schema::Value>")]
    #[serde(default)]
    pub(crate) only_if: IndexMap<String, Text>,
    /// The configuration that a gain is measured against. A value can be an expression of constants.
    #[schemars(with = "Option<IndexMap<String, Several<schema::Value>>>")]
    #[serde(default, deserialize_with = "configuration")]
    pub(crate) default: Option<Assignment>,
    /// The bytes that a variant needs.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) local_memory: Option<Text>,
    /// Limits on top of the device's own.
    #[schemars(with = "schema::Limits")]
    #[serde(default)]
    pub(crate) limits: Limits,
}

type WrittenValues = IndexMap<String, Several<Value>>;

fn configuration<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Assignment>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(with_orders_as_text))
}

fn configurations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Assignment>, D::Error> {
    Ok(Vec::deserialize(deserializer)?
        .into_iter()
        .map(with_orders_as_text)
        .collect())
}

/// A list is the order of a permutation.
fn with_orders_as_text(written: WrittenValues) -> Assignment {
    let value = |given| match given {
        Several::One(value) => value,
        Several::Many(items) => Value::tuple(&items),
    };
    written
        .into_iter()
        .map(|(name, given)| (name, value(given)))
        .collect()
}

/// `[kernel]` or `[reference]`. Keys that suit only one of them are refused in the other when it is resolved.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProgramSpec {
    /// By default CUDA for a `.cu` source, and OpenCL for any other.
    pub(crate) language: Option<Dialect>,
    /// Files that are compiled as one.
    pub(crate) source: Several<PathBuf>,
    /// A Rust function that writes each configuration's source.
    pub(crate) generator: Option<String>,
    /// Folders of headers.
    pub(crate) include: Several<PathBuf>,
    /// Compiler options, in which `{NAME}` stands for a value.
    pub(crate) options: Option<Several<String>>,
    /// The kernel function. In CUDA it can have a namespace, and template arguments that are parameters.
    pub(crate) entry: Option<String>,
    /// One to three sizes, in work-items.
    #[schemars(with = "Several<schema::Value>")]
    pub(crate) global: Several<Text>,
    /// The work-group's sizes. By default the driver chooses.
    #[schemars(with = "Several<schema::Value>")]
    pub(crate) local: Several<Text>,
    /// In place of `global`: one to three sizes, in blocks.
    #[schemars(with = "Several<schema::Value>")]
    pub(crate) grid: Several<Text>,
    /// The same as `local`.
    #[schemars(with = "Several<schema::Value>")]
    pub(crate) block: Several<Text>,
    /// The bytes of dynamic shared memory for each block, in CUDA.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) shared_memory: Option<Text>,
    /// What to pass: arguments' names, numbers and expressions. By default all arguments.
    #[schemars(with = "Option<Vec<schema::Value>>")]
    #[serde(deserialize_with = "argument_names")]
    pub(crate) arguments: Option<Vec<String>>,
    /// Launches that run in order on the same buffers.
    pub(crate) stage: Vec<StageSpec>,
    pub(crate) argument: Vec<ArgumentSpec>,
    /// The seconds for one launch.
    pub(crate) timeout_s: Option<f64>,
    /// The seconds for one compilation.
    pub(crate) compile_timeout_s: Option<f64>,
    /// For a reference without a kernel: a fill for each output.
    pub(crate) expected: IndexMap<String, FillSpec>,
    /// Parameters in which a reference follows the variant.
    pub(crate) depends_on: Vec<String>,
    /// For a reference: whether it is meant to leave part of an output as it was.
    pub(crate) partial: bool,
    /// Without a reference: the buffers in which variants may differ.
    pub(crate) exempt: Several<String>,
    pub(crate) relative_tolerance: Option<f64>,
    pub(crate) absolute_tolerance: Option<f64>,
    /// Further `#define`s, each with an expression.
    #[schemars(with = "IndexMap<String, schema::Value>")]
    pub(crate) defines: IndexMap<String, Text>,
    /// Those that a T1 file implies. A constant or a parameter of the same name takes their place.
    #[serde(skip)]
    pub(crate) macros: IndexMap<String, Text>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StageSpec {
    pub(crate) entry: String,
    pub(crate) name: Option<String>,
    /// One to three sizes, in work-items.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) global: Several<Text>,
    /// The work-group's sizes.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) local: Several<Text>,
    /// In place of `global`: one to three sizes, in blocks.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) grid: Several<Text>,
    /// The same as `local`.
    #[schemars(with = "Several<schema::Value>")]
    #[serde(default)]
    pub(crate) block: Several<Text>,
    /// The bytes of dynamic shared memory for each block, in CUDA.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) shared_memory: Option<Text>,
    #[schemars(with = "Option<Vec<schema::Value>>")]
    #[serde(default, deserialize_with = "argument_names")]
    pub(crate) arguments: Option<Vec<String>>,
    /// The stage runs only where this holds.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) condition: Option<Text>,
    /// If false, its time does not count: it prepares the timed stages, or gathers what is checked.
    pub(crate) timed: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ArgumentSpec {
    pub(crate) name: String,
    /// Such as `f32` or `uint4`, or a constant or a parameter that holds such a name.
    #[serde(rename = "type")]
    pub(crate) kind: Option<String>,
    /// Makes it a scalar.
    #[schemars(with = "Option<Several<schema::Value>>")]
    pub(crate) value: Option<Several<Text>>,
    /// Makes it a buffer of so many elements.
    #[schemars(with = "Option<schema::Value>")]
    pub(crate) length: Option<Text>,
    /// Makes it a struct that is passed by value.
    pub(crate) fields: Option<Vec<FieldSpec>>,
    /// Makes it an OpenCL image with so many pixels along each dimension.
    #[schemars(with = "Option<Several<schema::Value>>")]
    pub(crate) image: Option<Several<Text>>,
    /// Whether the kernel sees an image's integers as floats.
    #[serde(default)]
    pub(crate) normalized: bool,
    /// Makes it an OpenCL sampler.
    #[schemars(with = "Option<schema::Sampler>")]
    pub(crate) sampler: Option<Sampler>,
    /// The `__constant__` variable that it fills, in CUDA.
    pub(crate) symbol: Option<String>,
    /// A number, "random", an expression of `i`, a .npy file or { raw = FILE }.
    pub(crate) fill: Option<FillSpec>,
    pub(crate) seed: Option<u64>,
    /// The bounds of a random fill.
    pub(crate) range: Option<(f64, f64)>,
    /// Whether the buffer is in local memory.
    #[serde(default)]
    pub(crate) local: bool,
    /// Whether the buffer is checked.
    #[serde(default)]
    pub(crate) output: bool,
    /// If false, timed launches see what earlier ones left in the buffer.
    pub(crate) restore: Option<bool>,
    /// Whether the kernel is meant to take it as another type, or as `const` although it is an output.
    #[serde(default)]
    pub(crate) reinterpret: bool,
    /// In place of the reference's. Only T1 files have one for each output.
    #[serde(skip)]
    pub(crate) tolerance: Option<Tolerance>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FieldSpec {
    /// Only for whoever reads the file.
    #[serde(rename = "name")]
    _name: Option<String>,
    #[serde(rename = "type")]
    pub(crate) kind: Option<String>,
    /// One for all its numbers, or one for each.
    #[schemars(with = "Option<Several<schema::Value>>")]
    pub(crate) value: Option<Several<Text>>,
    /// Makes it an array.
    pub(crate) length: Option<usize>,
    /// Makes it a pointer to the argument of this name, in CUDA.
    pub(crate) buffer: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number, \"random\", an expression of `i`, a .npy file or { raw = FILE }"
)]
pub(crate) enum FillSpec {
    Written(#[schemars(with = "schema::Value")] Text),
    Raw { raw: PathBuf },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CommandSpec {
    /// Copied into each variant's own folder.
    #[serde(default)]
    pub(crate) files: Several<PathBuf>,
    /// Words, in which `{NAME}` stands for a value. Builds run in parallel.
    #[serde(default)]
    pub(crate) build: Vec<String>,
    /// Words, in which `{NAME}` stands for a value. It runs alone.
    pub(crate) run: Vec<String>,
    #[serde(default)]
    pub(crate) environment: IndexMap<String, String>,
    /// Numbers to read from the JSON object that ends the run's output.
    #[serde(default)]
    pub(crate) reports: Several<String>,
    /// Whether that object must have `"correct": true`.
    #[serde(default)]
    pub(crate) verifies: bool,
    /// Whether a variant always reports the same numbers. It is then run once, and finalists get no rounds.
    #[serde(default)]
    pub(crate) deterministic: bool,
    /// Whether the whole run is to be timed, although it prints a time of its own.
    #[serde(default)]
    pub(crate) times_whole_run: bool,
    /// The device that it runs on, as for `--device`. No other timing on that device then overlaps a run.
    pub(crate) device: Option<String>,
    pub(crate) timeout_s: Option<f64>,
    pub(crate) compile_timeout_s: Option<f64>,
}

/// `[[kernel.arguments]]` is an easy slip, which the bare type error would not explain.
fn argument_names<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    let listed = Vec::<Value>::deserialize(deserializer).map_err(|_| {
        serde::de::Error::custom(
            "`arguments` is a list of names; each argument is declared in a [[kernel.argument]]",
        )
    })?;
    Ok(Some(listed.iter().map(python_text).collect()))
}

impl ProgramSpec {
    /// The one that it names, or that its files' endings tell.
    pub(crate) fn stated_dialect(&self) -> Option<Dialect> {
        self.language
            .or_else(|| self.source.iter().find_map(|file| Dialect::of_file(file)))
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.stated_dialect().unwrap_or_default()
    }

    /// What a reference allows each output that has no tolerance of its own.
    pub(crate) fn tolerance(&self) -> Tolerance {
        Tolerance::Combined {
            relative: self.relative_tolerance,
            absolute: self.absolute_tolerance,
        }
    }

    /// The stages listed, or else the one that the table's own keys describe.
    pub(crate) fn stages(&self) -> Vec<StageSpec> {
        let only = self.entry.clone().map(|entry| StageSpec {
            entry,
            name: None,
            global: self.global.clone(),
            local: self.local.clone(),
            grid: self.grid.clone(),
            block: self.block.clone(),
            shared_memory: self.shared_memory.clone(),
            arguments: self.arguments.clone(),
            condition: None,
            timed: None,
        });
        only.into_iter().chain(self.stage.clone()).collect()
    }
}

impl StageSpec {
    /// The work-group's sizes, under either of their names.
    pub(crate) fn group(&self) -> &[Text] {
        if self.local.is_empty() {
            &self.block
        } else {
            &self.local
        }
    }
}

impl ArgumentSpec {
    /// Whether it has contents in global memory.
    pub(crate) fn is_buffer(&self) -> bool {
        (self.length.is_some() && !self.local) || self.image.is_some()
    }
}
