//! A CUDA device without a GPU. The real NVRTC compiles for it; a launch runs nothing, and prints what it is given.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use itertools::Itertools;
use tunelab_device::{Device, DeviceError, *};

pub(crate) struct StandIn {
    device: Device,
    nvrtc: Nvrtc,
}

/// The worker's millijoules. A launch takes 1,000,000 over its threads, and a copy 2,000.
static USED: AtomicU64 = AtomicU64::new(0);

/// If the current folder has this one, opening the device is slow, and leaves a file there meanwhile.
pub(crate) const OPENING: &str = "opening";

struct Counter;

impl Sensor for Counter {
    fn millijoules(&self) -> Result<u64, DeviceError> {
        if std::fs::read_dir(OPENING).is_ok_and(|mut files| files.next().is_some()) {
            let cause = "another process is opening the device";
            return Err(DeviceError::NoSensor(cause.to_owned()));
        }
        Ok(USED.load(Ordering::Relaxed))
    }

    fn clock(&self) -> Option<f64> {
        Some(1500.0)
    }

    fn temperature(&self) -> Option<f64> {
        None
    }
}

/// A stretch of bytes from some start on.
#[derive(Clone)]
pub(crate) struct Bytes(Rc<RefCell<Vec<u8>>>, usize);

/// The arguments in words, and the first buffer among them.
pub(crate) struct Call(String, Option<Bytes>);

impl Bytes {
    fn get(&self, start: usize, length: usize) -> Vec<u8> {
        self.0.borrow()[self.1 + start..][..length].to_vec()
    }

    fn set(&self, start: usize, bytes: &[u8]) {
        self.0.borrow_mut()[self.1 + start..][..bytes.len()].copy_from_slice(bytes);
    }
}

fn in_words(argument: &Bound<'_, Bytes>) -> String {
    match argument {
        Bound::Bytes(bytes) => format!("{:02x}", bytes.iter().format("")),
        Bound::Owned(bytes) => in_words(&Bound::Bytes(bytes)),
        Bound::Symbol(name, contents) => format!("{name}={}", in_words(contents)),
        _ => "buffer".to_owned(),
    }
}

impl Backend for StandIn {
    type Memory = Bytes;
    type Module = Binary;
    type Function = Call;

    fn devices() -> Result<Vec<Device>, DeviceError> {
        let device = serde_json::json!({
            "api": "Cuda", "index": 0, "platform": "none", "compute_units": 1, "cache_bytes": 0,
            "identity": { "name": "stand-in", "type": "GPU", "architecture": "SM9.0", "backend": "CUDA" },
            "limits": { "local_memory": 232_448, "work_group_size": 1024 },
        });
        Ok(vec![serde_json::from_value(device).unwrap()])
    }

    fn open(device: &Device) -> Result<Self, DeviceError> {
        if let Ok(_sign) = tempfile::NamedTempFile::new_in(OPENING) {
            std::thread::sleep(Duration::from_millis(700));
        }
        Ok(Self {
            device: device.clone(),
            nvrtc: Nvrtc::load()?,
        })
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn compile(&self, task: &Compile) -> Result<Compiled, Fault> {
        self.nvrtc.compile(task)
    }

    fn load(&self, binary: &Binary) -> Result<Binary, Fault> {
        assert!(
            binary.bytes.starts_with(b"\x7fELF"),
            "it is no machine code"
        );
        Ok(binary.clone())
    }

    fn bind(
        &self,
        binary: &Binary,
        entry: &str,
        arguments: &[Bound<'_, Bytes>],
    ) -> Result<Call, Fault> {
        let first_buffer = arguments.iter().find_map(|argument| match argument {
            Bound::Memory(memory) => Some((*memory).clone()),
            _ => None,
        });
        let listed = arguments.iter().map(in_words).join(", ");
        Ok(Call(
            format!("{}({listed})", binary.lowered_names[entry]),
            first_buffer,
        ))
    }

    /// The fewer threads there are, the faster it is. A first launch takes half a millisecond more.
    fn launch(&self, call: &Call, launch: &Launch, first: Option<&dyn Fn()>) -> Result<f64, Fault> {
        let mut time = launch.global.iter().product::<usize>() as f64;
        if first.is_some() {
            time += 0.5;
            println!("{}", call.0);
        }
        if let Some(buffer) = &call.1 {
            buffer.set(0, &1e3f32.to_ne_bytes());
        }
        Ok(time)
    }

    fn enqueue(&self, _: &Call, launch: &Launch) -> Result<(), Fault> {
        let threads = launch.global.iter().product::<usize>() as u64;
        USED.fetch_add(1_000_000 / threads, Ordering::Relaxed);
        std::thread::sleep(Duration::from_micros(50));
        Ok(())
    }

    fn sensor(&self) -> Result<Box<dyn Sensor>, DeviceError> {
        Ok(Box::new(Counter))
    }

    fn largest_buffer(&self) -> Result<u64, Fault> {
        Ok(1 << 30)
    }

    fn allocate(&self, bytes: usize) -> Result<Bytes, Fault> {
        Ok(Bytes(Rc::new(vec![0; bytes].into()), 0))
    }

    fn part_of(&self, whole: &Bytes, start: usize, _: usize) -> Result<Bytes, Fault> {
        Ok(Bytes(whole.0.clone(), start))
    }

    fn address(&self, _: &Bytes) -> Option<u64> {
        Some(0xaaaa_aaaa_aaaa_aaaa)
    }

    fn write(&self, memory: &mut Bytes, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        memory.set(start, bytes);
        Ok(())
    }

    fn read(&self, memory: &Bytes, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        Ok(memory.get(start, length))
    }

    fn copy(&self, from: &Bytes, start: usize, to: &Bytes, bytes: usize) -> Result<(), Fault> {
        USED.fetch_add(2000, Ordering::Relaxed);
        to.set(0, &from.get(start, bytes));
        Ok(())
    }

    fn finish(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn prepare_checks(&mut self, _: Scalar) -> Result<(), Fault> {
        Ok(())
    }

    /// It tells only equal buffers from unequal ones.
    fn compare(&self, comparison: &Comparison<'_, Bytes>) -> Result<Verdict, Fault> {
        let bytes = comparison.scalars * comparison.element.scalar.bytes();
        let differs = comparison.found.get(0, bytes) != comparison.expected.get(0, bytes);
        Ok(Verdict {
            wrong: differs.into(),
            wrong_where_finite: differs.into(),
            non_finite: 0,
            lost: 0,
            near_first_wrong: differs.then_some(0),
        })
    }

    fn fill(&self, memory: &Bytes, word: u32, words: usize) -> Result<(), Fault> {
        USED.fetch_add(2000, Ordering::Relaxed);
        memory.set(0, &word.to_ne_bytes().repeat(words));
        Ok(())
    }

    fn differ(&self, pairs: &[([&Bytes; 2], usize)]) -> Result<Vec<bool>, Fault> {
        let is_equal = |buffers: &[&Bytes; 2], words: usize| {
            buffers
                .iter()
                .map(|each| each.get(0, 4 * words))
                .all_equal()
        };
        Ok(pairs
            .iter()
            .map(|(buffers, words)| !is_equal(buffers, *words))
            .collect())
    }

    /// No launch reaches the copies that it is for.
    fn checksum(&self, _: &[(&Bytes, usize)]) -> Result<u32, Fault> {
        Ok(0)
    }
}
