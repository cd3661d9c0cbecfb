//! Builds and starts tunelab's own kernels in CUDA.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::calls::{Context, Memory, Shape};
use super::compiler::Nvrtc;
use super::launch::{Function, Module};
use crate::backend::Bound;
use crate::checks::CheckRunner;
use crate::element::Scalar;
use crate::fault::Fault;
use crate::workload::Binary;

const THREADS_IN_BLOCK: usize = 256;
/// It takes 50 to 100 microseconds, which is several times what the host needs to queue a launch.
const DELAY: &str = r#"extern "C" __global__ void delay() {
    for (const long long start = clock64(); clock64() - start < 100000;) {}
}"#;

pub(super) struct Runner {
    pub(super) context: Context,
    pub(super) nvrtc: Rc<Nvrtc>,
    pub(super) architecture: String,
}

impl Runner {
    /// A kernel that keeps the device busy for a moment.
    pub(super) fn delay(&self) -> Result<Function, Fault> {
        self.build(DELAY.to_owned())?
            .bind(&self.context, "delay", &[])
    }
}

impl CheckRunner for Runner {
    type Memory = Memory;
    type Program = Module;

    fn dialect(scalar: Scalar) -> String {
        let (stored, load) = match scalar {
            Scalar::I8 => ("signed char", "p[i]"),
            Scalar::F16 => ("ushort", "from_half(p[i])"),
            Scalar::Bf16 => ("ushort", "__uint_as_float((uint)p[i] << 16)"),
            _ => (scalar.opencl_name(), "p[i]"),
        };
        let dialect = include_str!("dialect.h");
        format!("{dialect}#define T {stored}\n#define LOAD(p, i) {load}\n")
    }

    fn build(&self, text: String) -> Result<Module, Fault> {
        let binary = Binary {
            bytes: self
                .nvrtc
                .assemble(&text, "", &self.architecture, &[])?
                .cubin,
            options: String::new(),
            lowered_names: BTreeMap::new(),
        };
        Module::load(&self.context, &binary)
    }

    fn upload(&self, bytes: &[u8]) -> Result<Memory, Fault> {
        self.context.upload(bytes)
    }

    fn download(&self, memory: &Memory, bytes: usize) -> Result<Vec<u8>, Fault> {
        memory.read(0, bytes)
    }

    fn start_check(
        &self,
        program: &Module,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
        work_items: usize,
    ) -> Result<(), Fault> {
        program.bind(&self.context, entry, arguments)?.start(Shape {
            grid: [work_items.div_ceil(THREADS_IN_BLOCK) as u32, 1, 1],
            block: [THREADS_IN_BLOCK as u32, 1, 1],
            shared_bytes: 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Checks;

    #[test]
    fn the_kernels_compile_for_every_type() {
        let nvrtc = match Nvrtc::load() {
            Ok(nvrtc) => nvrtc,
            Err(error) => {
                let is_required = std::env::var_os("TUNELAB_REQUIRE_TOOLS").is_some();
                assert!(!is_required, "{error}");
                return eprintln!("skipped: {error}");
            }
        };
        let device = serde_json::json!({
            "api": "Cuda", "index": 0, "platform": "", "compute_units": 1, "cache_bytes": 0, "identity": {}, "limits": {},
        });
        let checks = Checks::<Runner>::new(&serde_json::from_value(device).unwrap());
        let sources = Scalar::ALL.map(|scalar| checks.source(scalar));
        for source in sources.iter().map(String::as_str).chain([DELAY]) {
            let fault = nvrtc.assemble(source, "", "SM9.0", &[]).err();
            assert_eq!(fault.map(|fault| fault.log), None);
        }
    }
}
