//! Compares buffers on the device, since copying them back would set the pace.

use std::collections::HashMap;

use opencl3::program::Program;
use tunelab_records::Status;

use super::session::{Memory, Session};
use crate::backend::{Bound, Comparison, Verdict};
use crate::device::Device;
use crate::element::Scalar;
use crate::fault::Fault;
use crate::protocol::SourceCode;

/// How the numbers of a buffer are shared among work-items.
struct Layout {
    work_items: usize,
    definitions: &'static str,
}

/// A CPU wants each work-item to have its own stretch of memory.
const STRETCHES: Layout = Layout {
    work_items: 256,
    definitions: "#define BEGIN(n) (n * get_global_id(0) / get_global_size(0))\n\
                  #define END(n) (n * (get_global_id(0) + 1) / get_global_size(0))\n\
                  #define STEP 1\n",
};

/// A GPU wants them interleaved.
const INTERLEAVED: Layout = Layout {
    work_items: 256 << 10,
    definitions: "#define BEGIN(n) get_global_id(0)\n#define END(n) n\n#define STEP get_global_size(0)\n",
};

/// The checking kernels, for each type that has been needed.
pub(super) struct Checks {
    programs: HashMap<Scalar, Program>,
    layout: Layout,
}

impl Checks {
    pub(super) fn new(device: &Device) -> Self {
        let layout = if device.is_cpu() {
            STRETCHES
        } else {
            INTERLEAVED
        };
        Self {
            programs: HashMap::new(),
            layout,
        }
    }

    pub(super) fn prepare(&mut self, session: &Session, scalar: Scalar) -> Result<(), Fault> {
        if self.programs.contains_key(&scalar) {
            return Ok(());
        }
        let real = match scalar {
            Scalar::F64 => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define REAL double\n",
            _ => "#define REAL float\n",
        };
        let load = match scalar {
            Scalar::F16 => "#define LOAD(p, i) vload_half(i, p)\n",
            _ => "#define LOAD(p, i) p[i]\n",
        };
        let sizes = format!(
            "#define T {}\n#define STRETCH {}\n",
            scalar.opencl_name(),
            Verdict::STRETCH
        );
        let text = [
            real,
            load,
            &sizes,
            self.layout.definitions,
            include_str!("checks.cl"),
        ]
        .concat();
        let (program, _) = session.compile(&SourceCode {
            text,
            options: String::new(),
            folder: None,
        })?;
        self.programs.insert(scalar, program);
        Ok(())
    }

    pub(super) fn compare(
        &self,
        session: &Session,
        comparison: &Comparison<'_, Memory>,
    ) -> Result<Verdict, Fault> {
        const NOWHERE: u32 = u32::MAX;
        let Comparison {
            found,
            expected,
            element,
            scalars,
            bounds,
        } = *comparison;
        let real = |number: f64| match element.scalar {
            Scalar::F64 => number.to_ne_bytes().to_vec(),
            _ => (number as f32).to_ne_bytes().to_vec(),
        };
        let verdict = counters(session, &[0, 0, 0, NOWHERE])?;
        let arguments = [
            Bound::Memory(found),
            Bound::Memory(expected),
            Bound::Bytes(&(scalars as u64).to_ne_bytes()),
            Bound::Bytes(&(element.stored_lanes() as u32).to_ne_bytes()),
            Bound::Bytes(&(element.lanes as u32).to_ne_bytes()),
            Bound::Bytes(&real(bounds.relative)),
            Bound::Bytes(&real(bounds.absolute)),
            Bound::Bytes(&real(bounds.least)),
            Bound::Memory(&verdict),
        ];
        self.start(
            session,
            self.programs.get(&element.scalar),
            "compare",
            &arguments,
        )?;
        let [wrong, wrong_where_finite, non_finite, stretch]: [u32; 4] =
            bytemuck::pod_read_unaligned(&session.read(&verdict, 0, 16)?);
        Ok(Verdict {
            wrong: wrong.into(),
            wrong_where_finite: wrong_where_finite.into(),
            non_finite: non_finite.into(),
            near_first_wrong: (stretch != NOWHERE).then(|| stretch as usize * Verdict::STRETCH),
        })
    }

    pub(super) fn differ(
        &self,
        session: &Session,
        pairs: &[([&Memory; 2], usize)],
    ) -> Result<Vec<bool>, Fault> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let flags = counters(session, &vec![0; pairs.len()])?;
        for (flag, &([one, other], words)) in pairs.iter().enumerate() {
            let arguments = [
                Bound::Memory(one),
                Bound::Memory(other),
                Bound::Bytes(&(words as u64).to_ne_bytes()),
                Bound::Memory(&flags),
                Bound::Bytes(&(flag as u32).to_ne_bytes()),
            ];
            self.start(session, self.any_program(), "differ", &arguments)?;
        }
        let flags = session.read(&flags, 0, 4 * pairs.len())?;
        Ok(flags.chunks_exact(4).map(|flag| flag != [0; 4]).collect())
    }

    pub(super) fn checksum(
        &self,
        session: &Session,
        buffers: &[(&Memory, usize)],
    ) -> Result<u32, Fault> {
        let sum = counters(session, &[0])?;
        for &(memory, words) in buffers {
            let arguments = [
                Bound::Memory(memory),
                Bound::Bytes(&(words as u64).to_ne_bytes()),
                Bound::Memory(&sum),
            ];
            self.start(session, self.any_program(), "checksum", &arguments)?;
        }
        Ok(bytemuck::pod_read_unaligned(&session.read(&sum, 0, 4)?))
    }

    /// The kernels that work on words are the same in the program of every type.
    fn any_program(&self) -> Option<&Program> {
        self.programs.values().next()
    }

    /// The read of its result waits for the kernel.
    fn start(
        &self,
        session: &Session,
        program: Option<&Program>,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
    ) -> Result<(), Fault> {
        let program = program
            .ok_or_else(|| Fault::spoiling(Status::Runtime, "the checks are not prepared"))?;
        let kernel = session.kernel(program, entry, arguments)?;
        session.start(&kernel, &[self.layout.work_items], &[])?;
        Ok(())
    }
}

/// A small buffer for a kernel's results.
fn counters(session: &Session, first_values: &[u32]) -> Result<Memory, Fault> {
    let mut memory = session.allocate(size_of_val(first_values))?;
    session.write(&mut memory, 0, bytemuck::cast_slice(first_values))?;
    Ok(memory)
}
