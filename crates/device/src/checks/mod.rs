//! Compares buffers on the device, since copying them back would set the pace.

use std::collections::HashMap;

use tunelab_records::Status;

use crate::backend::{Bound, Comparison};
use crate::device::Device;
use crate::element::Scalar;
use crate::fault::Fault;
use crate::outputs::{Bounds, Verdict};

/// What a back end does for the checking kernels.
pub(crate) trait CheckRunner {
    type Memory;
    type Program;

    /// Defines `KERNEL`, `GLOBAL`, `T` and `LOAD`, and what else of OpenCL C the language lacks.
    fn dialect(scalar: Scalar) -> String;

    fn build(&self, text: String) -> Result<Self::Program, Fault>;

    /// A new buffer with these contents.
    fn upload(&self, bytes: &[u8]) -> Result<Self::Memory, Fault>;

    /// The first bytes of a buffer, once all kernels have ended.
    fn download(&self, memory: &Self::Memory, bytes: usize) -> Result<Vec<u8>, Fault>;

    fn start_check(
        &self,
        program: &Self::Program,
        entry: &str,
        arguments: &[Bound<'_, Self::Memory>],
        work_items: usize,
    ) -> Result<(), Fault>;
}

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
pub(crate) struct Checks<R: CheckRunner> {
    programs: HashMap<Scalar, R::Program>,
    layout: Layout,
}

impl<R: CheckRunner> Checks<R> {
    pub(crate) fn new(device: &Device) -> Self {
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

    pub(crate) fn prepare(&mut self, runner: &R, scalar: Scalar) -> Result<(), Fault> {
        if self.programs.contains_key(&scalar) {
            return Ok(());
        }
        let program = runner.build(self.source(scalar))?;
        self.programs.insert(scalar, program);
        Ok(())
    }

    /// The text of the program for one type.
    pub(crate) fn source(&self, scalar: Scalar) -> String {
        let real = if scalar == Scalar::F64 {
            "double"
        } else {
            "float"
        };
        let text = [
            &R::dialect(scalar),
            &format!(
                "#define REAL {real}\n#define STRETCH {}\n#define LOST {}f\n",
                Verdict::STRETCH,
                Bounds::LOST
            ),
            self.layout.definitions,
            include_str!("kernels.h"),
        ];
        text.concat()
    }

    pub(crate) fn compare(
        &self,
        runner: &R,
        comparison: &Comparison<'_, R::Memory>,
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
        let verdict = counters(runner, &[0, 0, 0, NOWHERE, 0])?;
        let arguments = [
            Bound::Memory(found),
            Bound::Memory(expected),
            Bound::Bytes(&(scalars as u64).to_ne_bytes()),
            Bound::Bytes(&(element.stored_lanes() as u32).to_ne_bytes()),
            Bound::Bytes(&(element.lanes as u32).to_ne_bytes()),
            Bound::Bytes(&real(bounds.relative)),
            Bound::Bytes(&real(bounds.absolute)),
            Bound::Bytes(&real(bounds.least)),
            Bound::Bytes(&real(bounds.least_expected)),
            Bound::Bytes(&real(bounds.least_found)),
            Bound::Memory(&verdict),
        ];
        self.start(
            runner,
            self.programs.get(&element.scalar),
            "compare",
            &arguments,
        )?;
        let [wrong, wrong_where_finite, non_finite, stretch, lost]: [u32; 5] =
            bytemuck::pod_read_unaligned(&runner.download(&verdict, 20)?);
        Ok(Verdict {
            wrong: wrong.into(),
            wrong_where_finite: wrong_where_finite.into(),
            non_finite: non_finite.into(),
            lost: lost.into(),
            near_first_wrong: (stretch != NOWHERE).then(|| stretch as usize * Verdict::STRETCH),
        })
    }

    pub(crate) fn fill(
        &self,
        runner: &R,
        memory: &R::Memory,
        word: u32,
        words: usize,
    ) -> Result<(), Fault> {
        self.sweep(runner, "fill", memory, words, &word.to_ne_bytes())
    }

    pub(crate) fn touch(&self, runner: &R, memory: &R::Memory, words: usize) -> Result<(), Fault> {
        self.sweep(runner, "touch", memory, words, &u64::MAX.to_ne_bytes())
    }

    /// Starts a kernel that goes over some words of one buffer, with no more work-items than those need.
    fn sweep(
        &self,
        runner: &R,
        entry: &str,
        memory: &R::Memory,
        words: usize,
        value: &[u8],
    ) -> Result<(), Fault> {
        let arguments = [
            Bound::Memory(memory),
            Bound::Bytes(&(words as u64).to_ne_bytes()),
            Bound::Bytes(value),
        ];
        let work_items = words
            .next_power_of_two()
            .clamp(STRETCHES.work_items, self.layout.work_items);
        runner.start_check(
            self.any_program().ok_or_else(unprepared)?,
            entry,
            &arguments,
            work_items,
        )
    }

    pub(crate) fn differ(
        &self,
        runner: &R,
        pairs: &[([&R::Memory; 2], usize)],
    ) -> Result<Vec<bool>, Fault> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let flags = counters(runner, &vec![0; pairs.len()])?;
        for (flag, &([one, other], words)) in pairs.iter().enumerate() {
            let arguments = [
                Bound::Memory(one),
                Bound::Memory(other),
                Bound::Bytes(&(words as u64).to_ne_bytes()),
                Bound::Memory(&flags),
                Bound::Bytes(&(flag as u32).to_ne_bytes()),
            ];
            self.start(runner, self.any_program(), "differ", &arguments)?;
        }
        let flags = runner.download(&flags, 4 * pairs.len())?;
        Ok(flags.chunks_exact(4).map(|flag| flag != [0; 4]).collect())
    }

    pub(crate) fn checksum(
        &self,
        runner: &R,
        buffers: &[(&R::Memory, usize)],
    ) -> Result<u32, Fault> {
        let sum = counters(runner, &[0])?;
        for &(memory, words) in buffers {
            let arguments = [
                Bound::Memory(memory),
                Bound::Bytes(&(words as u64).to_ne_bytes()),
                Bound::Memory(&sum),
            ];
            self.start(runner, self.any_program(), "checksum", &arguments)?;
        }
        Ok(bytemuck::pod_read_unaligned(&runner.download(&sum, 4)?))
    }

    /// The kernels that work on words are the same in the program of every type.
    fn any_program(&self) -> Option<&R::Program> {
        self.programs.values().next()
    }

    /// The read of its result waits for the kernel.
    fn start(
        &self,
        runner: &R,
        program: Option<&R::Program>,
        entry: &str,
        arguments: &[Bound<'_, R::Memory>],
    ) -> Result<(), Fault> {
        let program = program.ok_or_else(unprepared)?;
        runner.start_check(program, entry, arguments, self.layout.work_items)
    }
}

fn unprepared() -> Fault {
    Fault::spoiling(Status::Runtime, "the checks are not prepared")
}

/// A small buffer for a kernel's results.
fn counters<R: CheckRunner>(runner: &R, first_values: &[u32]) -> Result<R::Memory, Fault> {
    runner.upload(bytemuck::cast_slice(first_values))
}
