//! Compiles CUDA C++ to a device's machine code. It needs neither the device nor the driver.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use itertools::Itertools;
use tunelab_records::Status;

use super::assembler::{resources, without_report};
use super::nvrtc::{Compiler, Program};
use super::signatures::{self, PRELUDE};
use super::toolkit::{header_folders, installed, load_builtins};
use crate::device::Device;
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::protocol::{Compile, Compiled, MAX_LOG};
use crate::signature::Signature;
use crate::workload::Binary;

pub(super) const NO_NVRTC: &str = "NVRTC (libnvrtc.so.13 or 12) was not found; set CUDA_HOME to a CUDA toolkit, or install \
    NVIDIA's wheels for the `python3` on your PATH: `pip install nvidia-cuda-nvrtc nvidia-cuda-runtime \
    nvidia-cuda-crt nvidia-cuda-cccl`";
/// From this version on, NVRTC starts the driver to keep a cache. What comes from there has no report of registers.
const FIRST_WITH_CACHE: (i32, i32) = (12, 9);
/// What NVRTC calls the text in which it looks names up.
const NAME_MAP: &str = "__nv_name_map(";

/// NVIDIA's run-time compiler.
pub struct Nvrtc {
    compiler: Compiler,
    headers: Vec<PathBuf>,
}

/// Machine code, with the program that knows its names.
pub(super) struct Assembled<'a> {
    pub(super) cubin: Vec<u8>,
    program: Program<'a>,
    log: String,
}

impl Nvrtc {
    /// Loads the first that is installed, or says how to get one.
    pub fn load() -> Result<Self, DeviceError> {
        Self::with(installed().next().map(|(_, compiler)| compiler))
    }

    /// Loads the one that was chosen for a device, or says which the device needs.
    pub(super) fn of(device: &Device) -> Result<Self, DeviceError> {
        let nvrtc = Self::with(device.compiler.as_deref().and_then(Compiler::load))?;
        let known = nvrtc.compiler.architectures();
        let own = capability(&device.identity.architecture);
        if known.contains(&own) {
            return Ok(nvrtc);
        }
        let needed = match (own, known.first().is_some_and(|&oldest| own < oldest)) {
            (50.., true) => "NVRTC 12 (`pip install nvidia-cuda-nvrtc-cu12`)",
            (_, true) => "an NVRTC before version 12, which tunelab cannot use",
            (100 | 120, false) => {
                "NVRTC 12.8 or later (`pip install --upgrade nvidia-cuda-nvrtc-cu12`)"
            }
            (_, false) => "a later NVRTC (`pip install --upgrade nvidia-cuda-nvrtc`)",
        };
        Err(DeviceError::NoCuda(format!(
            "{nvrtc} compiles for sm_{} to sm_{}, and {} is sm_{own}, so it needs {needed}; a toolkit can be named in CUDA_HOME",
            known.first().unwrap_or(&0),
            known.last().unwrap_or(&0),
            device.identity.name
        )))
    }

    fn with(compiler: Option<Compiler>) -> Result<Self, DeviceError> {
        let compiler = compiler.ok_or_else(|| DeviceError::NoCuda(NO_NVRTC.to_owned()))?;
        load_builtins(&compiler);
        Ok(Self {
            compiler,
            headers: header_folders(),
        })
    }

    /// Compiles for the architecture of the task's device, and describes the entries and symbols.
    pub fn compile(&self, task: &Compile) -> Result<Compiled, Fault> {
        let mut expressions = Vec::new();
        for entry in &task.entries {
            expressions.extend([address_of(entry), signatures::probe_of_kernel(entry)]);
        }
        for symbol in &task.symbols {
            expressions.extend([address_of(symbol), signatures::probe_of_symbol(symbol)]);
        }
        let text = format!("{PRELUDE}{}", task.code.text);
        let architecture = &task.device.identity.architecture;
        let Assembled {
            cubin,
            program,
            log,
        } = self.assemble(&text, &task.code.options, architecture, &expressions)?;

        let mut lowered_names = BTreeMap::new();
        for name in task.entries.iter().chain(&task.symbols) {
            lowered_names.insert(name.clone(), program.lowered_name(&address_of(name))?);
        }
        let mut described = Vec::new();
        for entry in &task.entries {
            let probe = program.lowered_name(&signatures::probe_of_kernel(entry))?;
            let parameters = signatures::parameters(&probe)?;
            described.push(Signature {
                entry: entry.clone(),
                parameters: parameters.into_iter().map(Some).collect(),
                resources: Some(resources(&log, entry, &lowered_names[entry])?),
            });
        }
        let mut symbols = Vec::new();
        for symbol in &task.symbols {
            let probe = program.lowered_name(&signatures::probe_of_symbol(symbol))?;
            symbols.push(signatures::symbol(symbol, &probe)?);
        }
        let binary = Binary {
            bytes: cubin,
            options: task.code.options.clone(),
            lowered_names,
        };
        Ok(Compiled {
            binary: binary.into(),
            log: for_reading(&log),
            kernels: task.entries.clone(),
            signatures: described,
            symbols,
        })
    }

    /// `architecture` is a device's, such as `SM9.0`. `expressions` name what is to be looked up.
    pub(super) fn assemble(
        &self,
        text: &str,
        options: &str,
        architecture: &str,
        expressions: &[String],
    ) -> Result<Assembled<'_>, Fault> {
        let program = self.compiler.program(text)?;
        for expression in expressions.iter().unique() {
            program.ask_for(expression)?;
        }
        let outcome = program.compile(&self.options(options, architecture));
        let log = program.log()?;
        if let Err(fault) = outcome {
            return Err(explained(fault, &log));
        }
        let cubin = program.cubin()?;
        if cubin.is_empty() {
            let log = "error: these options give no machine code; name an architecture as `sm_`, not `compute_`";
            return Err(Fault::new(Status::Compile, log));
        }
        Ok(Assembled {
            cubin,
            program,
            log,
        })
    }

    fn options(&self, given: &str, architecture: &str) -> Vec<String> {
        let mut options = given.split_whitespace().map(str::to_owned).collect_vec();
        let is_architecture = |option: &String| {
            option.starts_with("-arch") || option.starts_with("--gpu-architecture")
        };
        if !options.iter().any(is_architecture) {
            options.push(format!(
                "--gpu-architecture=sm_{}",
                capability(architecture)
            ));
        }
        options.push("--ptxas-options=-v".to_owned());
        if self.compiler.version() >= FIRST_WITH_CACHE {
            options.push("--no-cache".to_owned());
        }
        for folder in &self.headers {
            options.push(format!("--include-path={}", folder.display()));
        }
        options
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.compiler.fmt(formatter)
    }
}

/// 90 for `SM9.0`.
pub(super) fn capability(architecture: &str) -> i32 {
    let digits: String = architecture.matches(char::is_numeric).collect();
    digits.parse().unwrap_or_default()
}

fn address_of(name: &str) -> String {
    format!("&{name}")
}

/// The fault of a failed compilation, with its log if it has one.
fn explained(fault: Fault, log: &str) -> Fault {
    let log = for_reading(log);
    if log.is_empty() {
        fault
    } else if log.contains("uses too much") {
        Fault::new(Status::Limit, log)
    } else {
        Fault::new(Status::Compile, log)
    }
}

fn for_reading(log: &str) -> String {
    let mut log = without_report(log);
    // Only the first complaint about a name is about what the user wrote. The others are about its probes.
    if let Some((before, after)) = log.split_once(NAME_MAP)
        && let Some((_, complaints)) = after.split_once(')')
    {
        let first = complaints.lines().next().unwrap_or_default();
        log = format!("{before}the problem's `entry` or `symbol`{first}");
    }
    log.truncate(log.floor_char_boundary(MAX_LOG));
    log.trim_end().to_owned()
}
