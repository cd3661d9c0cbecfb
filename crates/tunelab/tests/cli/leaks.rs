//! The measuring process keeps nothing of a variant.

use std::time::Duration;

use itertools::Itertools;
use tunelab_device::{Stop, WorkerCommand, devices, *};

/// On PoCL every live buffer, program, queue and event holds a reference to its context.
#[test]
fn device_objects_stay_constant() {
    let command = WorkerCommand::new(env!("CARGO_BIN_EXE_tunelab"));
    let mut worker = Worker::new(&command);
    let stop = Stop::default();
    let device = devices(&command, &stop).unwrap().remove(0);
    let timeout = Duration::from_secs(300);
    let text = "kernel void run(global int* y) { y[get_global_id(0)] = 7; }".to_owned();
    let code = SourceCode {
        text,
        options: String::new(),
        folder: None,
    };
    let binary = worker
        .call(
            Compile {
                device: device.clone(),
                code,
                entries: Vec::new(),
                symbols: Vec::new(),
                timeout,
            },
            &stop,
        )
        .unwrap()
        .binary;
    let mut references = (0..90).filter_map(|number| {
        // Buffers change their size, and every third variant is wrong.
        let length = 64 << (number % 2);
        let expected: i32 = if number % 3 == 2 { 8 } else { 7 };
        let buffer = BufferSpec {
            name: "y".to_owned(),
            element: "i32".parse().unwrap(),
            length,
            fill: Fill::Pattern(vec![0]),
            expected: Expected::Given(Fill::Pattern(expected.to_ne_bytes().into())),
            tolerance: Tolerance::default(),
            restore: true,
        };
        let launch = Launch {
            entry: "run".to_owned(),
            arguments: vec![Argument::Buffer(0)],
            global: vec![length],
            local: vec![8],
            shared_bytes: 0,
            symbols: Vec::new(),
            timed: true,
        };
        let task = Measure {
            device: device.clone(),
            is_default: false,
            workload: Workload {
                size: None,
                baseline: None,
                buffers: vec![buffer],
                reference: None,
            },
            binary: binary.clone(),
            launches: vec![launch],
            timing: Timing::default(),
            best: None,
            timeout,
            compile_timeout: timeout,
            dump: None,
        };
        Some(worker.call(task, &stop).ok()?.live_objects)
    });
    // An event can outlive its wait for a moment, so the least of each half counts.
    let halves = [(); 2].map(|()| references.by_ref().take(30).min().unwrap());
    assert!(halves[0] > 3 && halves.iter().all_equal(), "{halves:?}");
}
