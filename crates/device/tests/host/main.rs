//! Workers, restoring, verification and timeouts know no API: here they run on a back end without a driver.
//!
//! This executable is its own worker, so it has a `main` in place of the test harness.

mod backend;

use std::time::Duration;

use tunelab_device::{Device, Stop, WorkerCommand, devices, *};
use tunelab_records::Status;

const LENGTH: usize = 100;
const PATIENCE: Duration = Duration::from_secs(300);

fn main() {
    serve_if_worker_with::<backend::Host>();
    let listed = devices(&WorkerCommand::default(), &Stop::default()).unwrap();
    assert_eq!(listed[0].identity.backend, "Host");

    let mut worker = Worker::new(&WorkerCommand::default());
    assert_eq!(
        compile(&mut worker, "nonsense").err().map(status),
        Some(Status::Compile)
    );
    assert_eq!(
        measure(&mut worker, "right", false).unwrap(),
        [6.0, 7.0, 8.0]
    );
    let faults = [
        ("wrong", Status::Incorrect),
        ("overrun", Status::Incorrect),
        ("crash", Status::Crash),
        ("hang", Status::Timeout),
    ];
    for (entry, expected) in faults {
        assert_eq!(
            measure(&mut worker, entry, true).map_err(status),
            Err(expected),
            "{entry}"
        );
        assert_eq!(
            measure(&mut worker, "right", true).unwrap(),
            [5.0; 3],
            "after {entry}"
        );
    }
    println!("a back end without OpenCL drives the workers ... ok");
}

fn device() -> Device {
    backend::Host::devices().unwrap().remove(0)
}

fn status(refusal: Refusal) -> Status {
    match refusal {
        Refusal::Variant(fault) => fault.status,
        Refusal::Run(error) => panic!("{error}"),
    }
}

fn compile(worker: &mut Worker, text: &str) -> Result<Compiled, Refusal> {
    let code = SourceCode {
        text: text.to_owned(),
        options: String::new(),
        folder: None,
    };
    worker.call(
        Compile {
            device: device(),
            code,
            entries: Vec::new(),
            symbols: Vec::new(),
            timeout: PATIENCE,
        },
        &Stop::default(),
    )
}

/// The samples of a kernel on a buffer of fives, checked against the kernel `right`.
fn measure(worker: &mut Worker, entry: &str, restore: bool) -> Result<Vec<f64>, Refusal> {
    let binary = compile(worker, "")?.binary;
    let launches = |entry: &str| {
        let arguments = vec![Argument::Buffer(0)];
        vec![Launch {
            entry: entry.to_owned(),
            arguments,
            global: vec![LENGTH],
            local: Vec::new(),
            shared_bytes: 0,
            symbols: Vec::new(),
            timed: true,
        }]
    };
    let buffer = BufferSpec {
        name: "y".to_owned(),
        element: "u32".parse().unwrap(),
        length: LENGTH,
        fill: Fill::Pattern(5u32.to_ne_bytes().into()),
        expected: Expected::AsReference,
        tolerance: Tolerance::default(),
        restore,
    };
    let reference = Reference {
        is_partial: false,
        binary: binary.clone(),
        launches: launches("right"),
        follows_variant: false,
    };
    let task = Measure {
        device: device(),
        is_default: false,
        workload: Workload {
            size: None,
            baseline: None,
            buffers: vec![buffer],
            reference: Some(reference),
        },
        binary,
        launches: launches(entry),
        timing: Timing {
            launches: Some(3),
            ..Timing::default()
        },
        best: None,
        timeout: if entry == "hang" {
            Duration::from_millis(100)
        } else {
            PATIENCE
        },
        compile_timeout: PATIENCE,
        dump: None,
    };
    Ok(worker.call(task, &Stop::default())?.samples)
}
