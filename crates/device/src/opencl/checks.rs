//! Builds and starts the checking kernels in OpenCL.

use opencl3::program::Program;

use super::session::{Memory, Session};
use crate::backend::Bound;
use crate::checks::CheckRunner;
use crate::element::Scalar;
use crate::fault::Fault;
use crate::protocol::SourceCode;

impl CheckRunner for Session {
    type Memory = Memory;
    type Program = Program;

    fn dialect(scalar: Scalar) -> String {
        let mut text = "#define KERNEL kernel\n#define GLOBAL global\n".to_owned();
        if scalar == Scalar::F64 {
            text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        }
        let (stored, load) = match scalar {
            Scalar::F16 => ("half", "vload_half(i, p)"),
            Scalar::Bf16 => ("ushort", "as_float((uint)p[i] << 16)"),
            _ => (scalar.opencl_name(), "p[i]"),
        };
        format!("{text}#define T {stored}\n#define LOAD(p, i) {load}\n")
    }

    fn build(&self, text: String) -> Result<Program, Fault> {
        let (program, _) = self.compile(&SourceCode {
            text,
            options: String::new(),
            folder: None,
        })?;
        Ok(program)
    }

    fn upload(&self, bytes: &[u8]) -> Result<Memory, Fault> {
        let mut memory = self.allocate(bytes.len())?;
        self.write(&mut memory, 0, bytes)?;
        Ok(memory)
    }

    fn download(&self, memory: &Memory, bytes: usize) -> Result<Vec<u8>, Fault> {
        Ok(self.read(memory, 0, bytes)?)
    }

    fn start_check(
        &self,
        program: &Program,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
        work_items: usize,
    ) -> Result<(), Fault> {
        let function = self.function(program, entry, arguments)?;
        self.enqueue(&function.kernel, &[work_items], &[])
    }
}
