//! The tasks that a worker takes, and their answers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tunelab_records::Status;

use crate::device::Device;
use crate::element::Element;
use crate::signature::Signature;
use crate::timing::Timing;
use crate::workload::{Binary, Launch, Workload};

/// Something that a worker can be asked to do.
pub trait Task: Into<Order> {
    /// What it gives if all goes well.
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! tasks {
    ($($task:ident -> $answer:ty,)*) => {
        /// Any task, as it is sent.
        #[derive(Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each variant is named after its task")]
        pub enum Order {
            $($task(Box<$task>)),*
        }
        $(
            impl From<$task> for Order {
                fn from(task: $task) -> Self {
                    Self::$task(task.into())
                }
            }
            impl Task for $task {
                type Answer = $answer;
            }
        )*
    };
}

tasks! {
    ListDevices -> Vec<Device>,
    Compile -> Compiled,
    ResolveTypes -> Vec<Option<Element>>,
    Prepare -> (),
    Measure -> Measured,
    RunCommand -> CommandOutput,
}

/// Describes every device.
#[derive(Serialize, Deserialize)]
pub struct ListDevices;

/// What a compiler is given.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceCode {
    /// The program.
    pub text: String,
    /// The compiler's options.
    pub options: String,
    /// The folder from which the paths in the text and the options start, if there are any.
    pub folder: Option<PathBuf>,
}

/// Turns source into a binary.
#[derive(Serialize, Deserialize)]
pub struct Compile {
    /// The device's index.
    pub device: usize,
    /// What to compile.
    pub code: SourceCode,
    /// The kernel functions to describe.
    pub entries: Vec<String>,
    /// How long it may take.
    pub timeout: Duration,
}

/// A program that has compiled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Compiled {
    /// Its code.
    pub binary: Arc<Binary>,
    /// The compiler's warnings.
    pub log: String,
    /// The names of all its kernel functions.
    pub kernels: Vec<String>,
    /// Those of the entries asked for that it has.
    pub signatures: Vec<Signature>,
}

/// Finds the scalar or vector that each of some names of types stands for. A struct stands for none.
#[derive(Serialize, Deserialize)]
pub struct ResolveTypes {
    /// The device's index.
    pub device: usize,
    /// The program that defines them.
    pub code: SourceCode,
    /// The names.
    pub names: Vec<String>,
    /// How long it may take.
    pub timeout: Duration,
}

/// Sets up the buffers and runs the reference ahead of the first measurement.
#[derive(Serialize, Deserialize)]
pub struct Prepare {
    /// The device's index.
    pub device: usize,
    /// What to set up.
    pub workload: Workload,
}

/// Verifies and times a variant.
#[derive(Serialize, Deserialize)]
pub struct Measure {
    /// The device's index.
    pub device: usize,
    /// Its inputs and the outputs expected of it.
    pub workload: Workload,
    /// Its code.
    pub binary: Arc<Binary>,
    /// Its stages, of which at least one is timed.
    pub launches: Vec<Launch>,
    /// How often it is launched.
    pub timing: Timing,
    /// The best time so far in milliseconds, if hopeless variants may be cut short.
    pub best: Option<f64>,
    /// How long one launch may take.
    pub timeout: Duration,
    /// The same for the driver's own work on a variant, which can include generating code.
    pub compile_timeout: Duration,
    /// A folder to which each buffer is written, before and after the first launch.
    pub dump: Option<PathBuf>,
}

/// The times of a variant that passed its checks.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// Milliseconds of all timed stages together.
    pub samples: Vec<f64>,
    /// The median milliseconds of each timed stage.
    pub stages: Vec<f64>,
    /// Whether it was too slow to be worth timing in full.
    pub cut_short: bool,
    /// What makes the check weaker than it looks.
    pub doubts: Vec<String>,
    /// A number that grows with the worker's live device objects, on some drivers.
    pub live_objects: u32,
}

/// Runs a program to its end. Its standard error is what the worker is said to have printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunCommand {
    /// The program and its arguments.
    pub arguments: Vec<String>,
    /// Variables on top of the worker's own.
    pub environment: Vec<(String, String)>,
    /// Where it runs.
    pub folder: PathBuf,
    /// How long it may take.
    pub timeout: Duration,
    /// The status of a program that exits with an error.
    pub on_error: Status,
}

/// What a program that succeeded took and printed.
#[derive(Serialize, Deserialize)]
pub struct CommandOutput {
    /// From its start to its end.
    pub milliseconds: f64,
    /// The end of its standard output.
    pub text: String,
}
