//! A back end without a driver. Its kernels are Rust, and work on one buffer of `u32` in the host's memory.

use std::cell::RefCell;
use std::rc::Rc;

use tunelab_device::{Device, DeviceError, *};
use tunelab_records::Status;

/// The kernels of every program. Each adds 1 to each number, or has the fault that it is named for.
const KERNELS: [&str; 5] = ["right", "wrong", "overrun", "crash", "hang"];

pub(crate) struct Host(Device);

#[derive(Clone)]
pub(crate) struct Memory {
    whole: Rc<RefCell<Vec<u8>>>,
    start: usize,
}

impl Memory {
    fn word(&self, index: usize) -> u32 {
        let bytes = &self.whole.borrow()[self.start + 4 * index..][..4];
        u32::from_ne_bytes(bytes.try_into().unwrap())
    }

    fn put(&self, start: usize, bytes: &[u8]) {
        self.whole.borrow_mut()[self.start + start..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Backend for Host {
    type Memory = Memory;
    type Module = ();
    type Function = Memory;

    fn devices() -> Result<Vec<Device>, DeviceError> {
        let device = serde_json::json!({
            "api": "OpenCl", "index": 0, "platform": "none", "identity": { "name": "stand-in", "backend": "Host" },
            "limits": {}, "compute_units": 1, "cache_bytes": 0,
        });
        Ok(vec![serde_json::from_value(device).unwrap()])
    }

    fn open(device: &Device) -> Result<Self, DeviceError> {
        Ok(Self(device.clone()))
    }

    fn device(&self) -> &Device {
        &self.0
    }

    fn compile(&self, task: &Compile) -> Result<Compiled, Fault> {
        if !task.code.text.is_empty() {
            return Err(Fault::new(
                Status::Compile,
                "only the empty program compiles",
            ));
        }
        let binary = Binary {
            bytes: Vec::new(),
            options: String::new(),
            lowered_names: Default::default(),
        }
        .into();
        Ok(Compiled {
            binary,
            log: String::new(),
            kernels: KERNELS.map(String::from).into(),
            signatures: Vec::new(),
            symbols: Vec::new(),
        })
    }

    fn load(&self, _: &Binary) -> Result<(), Fault> {
        Ok(())
    }

    fn bind(&self, (): &(), _: &str, arguments: &[Bound<'_, Memory>]) -> Result<Memory, Fault> {
        match arguments {
            [Bound::Memory(memory)] => Ok((*memory).clone()),
            _ => Err(Fault::new(Status::Runtime, "a kernel takes one buffer")),
        }
    }

    /// The time is the buffer's first number before the launch, which shows what each launch was given.
    fn launch(
        &self,
        memory: &Memory,
        launch: &Launch,
        on_running: Option<&dyn Fn()>,
    ) -> Result<f64, Fault> {
        if let Some(on_running) = on_running {
            on_running();
        }
        let time = memory.word(0).into();
        let count = match launch.entry.as_str() {
            "crash" => std::process::abort(),
            "hang" => loop {
                std::thread::park();
            },
            "wrong" => launch.global[0] - 1,
            "overrun" => launch.global[0] + 1,
            _ => launch.global[0],
        };
        for index in 0..count {
            memory.put(4 * index, &(memory.word(index) + 1).to_ne_bytes());
        }
        Ok(time)
    }

    fn largest_buffer(&self) -> Result<u64, Fault> {
        Ok(1 << 20)
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        Ok(Memory {
            whole: Rc::new(vec![0; bytes].into()),
            start: 0,
        })
    }

    fn part_of(&self, whole: &Memory, start: usize, _: usize) -> Result<Memory, Fault> {
        Ok(Memory {
            start,
            ..whole.clone()
        })
    }

    fn write(&self, memory: &mut Memory, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        memory.put(start, bytes);
        Ok(())
    }

    fn read(&self, memory: &Memory, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        Ok(memory.whole.borrow()[memory.start + start..][..length].to_vec())
    }

    fn copy(&self, from: &Memory, start: usize, to: &Memory, bytes: usize) -> Result<(), Fault> {
        to.put(0, &self.read(from, start, bytes)?);
        Ok(())
    }

    fn finish(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn prepare_checks(&mut self, scalar: Scalar) -> Result<(), Fault> {
        assert_eq!(scalar, Scalar::U32);
        Ok(())
    }

    fn compare(&self, comparison: &Comparison<'_, Memory>) -> Result<Verdict, Fault> {
        let mut verdict = Verdict::default();
        for index in 0..comparison.scalars {
            let found = comparison.found.word(index).into();
            if !comparison
                .bounds
                .admit(found, comparison.expected.word(index).into())
            {
                verdict.wrong += 1;
                verdict.wrong_where_finite += 1;
                verdict.near_first_wrong.get_or_insert(index);
            }
        }
        Ok(verdict)
    }

    fn fill(&self, memory: &Memory, word: u32, words: usize) -> Result<(), Fault> {
        memory.put(0, &word.to_ne_bytes().repeat(words));
        Ok(())
    }

    fn differ(&self, pairs: &[([&Memory; 2], usize)]) -> Result<Vec<bool>, Fault> {
        let differs = |&([one, other], words): &([&Memory; 2], usize)| {
            (0..words).any(|index| one.word(index) != other.word(index))
        };
        Ok(pairs.iter().map(differs).collect())
    }

    fn checksum(&self, buffers: &[(&Memory, usize)]) -> Result<u32, Fault> {
        let words = buffers
            .iter()
            .flat_map(|&(memory, words)| (0..words).map(|index| memory.word(index)));
        Ok(words.fold(0, u32::wrapping_add))
    }
}
