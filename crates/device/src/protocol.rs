//! The tasks that a worker takes, and their answers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tunelab_records::Status;

use crate::device::Device;
use crate::element::Element;
use crate::energy::Energy;
use crate::signature::{KernelParameter, Signature};
use crate::timing::{Timing, ToBeat};
use crate::workload::{Binary, Launch, Workload};

/// The most bytes kept of a compiler's log. The first error is the one that matters.
pub(crate) const MAX_LOG: usize = 16 << 10;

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
    ResolveTypes -> Vec<TypeMeaning>,
    Prepare -> (),
    FindSensor -> (),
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
    /// The device.
    pub device: Device,
    /// What to compile.
    pub code: SourceCode,
    /// The kernel functions to describe.
    pub entries: Vec<String>,
    /// The variables to describe.
    pub symbols: Vec<String>,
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
    /// The names of its kernel functions, as far as they are known.
    pub kernels: Vec<String>,
    /// Those of the entries asked for that it has.
    pub signatures: Vec<Signature>,
    /// The variables asked for. An array has the type of its elements.
    pub symbols: Vec<KernelParameter>,
}

/// Finds what each of some names of types stands for.
#[derive(Serialize, Deserialize)]
pub struct ResolveTypes {
    /// The device.
    pub device: Device,
    /// The program that defines them.
    pub code: SourceCode,
    /// The names.
    pub names: Vec<TypeName>,
    /// How long it may take.
    pub timeout: Duration,
}

/// The name of a type in a signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeName {
    /// A typedef, or `struct` and a tag.
    pub text: String,
    /// Whether it is passed by value. Only then is it sure to have a size.
    pub is_value: bool,
}

/// What is known of a type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TypeMeaning {
    /// The scalar or vector that it is. A struct is none.
    pub element: Option<Element>,
    /// Its size.
    pub bytes: Option<usize>,
}

/// Sets up the buffers and runs the reference ahead of the first measurement.
#[derive(Serialize, Deserialize)]
pub struct Prepare {
    /// The device.
    pub device: Device,
    /// What to set up.
    pub workload: Workload,
}

/// Makes sure that a device's energy can be read.
#[derive(Serialize, Deserialize)]
pub struct FindSensor {
    /// The device.
    pub device: Device,
}

/// Verifies and times a variant.
#[derive(Serialize, Deserialize)]
pub struct Measure {
    /// The device.
    pub device: Device,
    /// Its inputs and the outputs expected of it.
    pub workload: Workload,
    /// Its code.
    pub binary: Arc<Binary>,
    /// Its stages, of which at least one is timed.
    pub launches: Vec<Launch>,
    /// Whether it is the problem's default, which the user takes to be right.
    pub is_default: bool,
    /// How often it is launched.
    pub timing: Timing,
    /// The best so far, if slow variants may be cut short.
    pub best: Option<ToBeat>,
    /// How long one launch may take.
    pub timeout: Duration,
    /// The same for the driver's own work on a variant, which can include generating code.
    pub compile_timeout: Duration,
    /// Where buffers are written to, around the first launch.
    pub dump: Option<Dump>,
}

/// Buffers to write into a folder, as `NAME.before.npy` and `NAME.after.npy`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Dump {
    /// All of them, before and after the launch.
    All(PathBuf),
    /// Those with these names, after it.
    Outputs(PathBuf, Vec<String>),
}

/// The times of a variant that is not known to be wrong.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// Milliseconds of all timed stages together.
    pub samples: Vec<f64>,
    /// The median milliseconds of each timed stage.
    pub stages: Vec<f64>,
    /// What its timed stages draw, if the timing asks for that.
    pub energy: Option<Energy>,
    /// Whether it was too slow to be worth timing in full.
    pub cut_short: bool,
    /// Whether its outputs agree with those of a baseline that writes any.
    pub agrees: bool,
    /// Why it is to be set aside.
    pub difference: Option<Difference>,
    /// What makes the check weaker than it looks.
    pub doubts: Vec<String>,
    /// A number that grows with the worker's live device objects, on some drivers.
    pub live_objects: u32,
}

/// Outputs that are not as expected, but may be right: they differ from a baseline's, or only in small numbers.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    /// Their names.
    pub buffers: Vec<String>,
    /// How the first of them differs.
    pub log: String,
    /// The place of that buffer, and the index of its first differing scalar.
    pub(crate) first: Option<(usize, usize)>,
    /// Whether the variant does not write that number at all.
    pub skips_work: bool,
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
