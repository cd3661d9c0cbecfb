//! The life of a worker process.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use rustix::process::{Signal, getpid, kill_process_group};

use crate::backend::Backend;
use crate::bench::Bench;
use crate::command;
use crate::device::Device;
use crate::error::DeviceError;
use crate::fault::Refusal;
use crate::protocol::Order;
use crate::wire::{GREETING, Reporter, WORKER_VARIABLE, receive};

/// If this process was started as a worker, serves until it is no longer needed and exits. Otherwise returns.
///
/// Call it first in `main`. `tunelab::main` does.
pub fn serve_if_worker() {
    #[cfg(feature = "drivers")]
    match std::env::var(WORKER_VARIABLE).map(|name| name.parse()) {
        Ok(Ok(crate::Api::OpenCl)) => serve_if_worker_with::<crate::opencl::OpenCl>(),
        Ok(Ok(crate::Api::Cuda)) => serve_if_worker_with::<crate::cuda::Cuda>(),
        Ok(Err(_)) | Err(_) => {}
    }
    // Commands need no back end.
    serve_if_worker_by(|order, reporter| match order {
        Order::RunCommand(task) => reporter.end(command::run(task, reporter)),
        _ => reporter.end(Err::<(), _>(DeviceError::NoDrivers.into())),
    });
}

/// The same as [`serve_if_worker`], with another back end.
pub fn serve_if_worker_with<B: Backend>() {
    let mut bench = None;
    serve_if_worker_by(|order, reporter| carry_out::<B>(order, &mut bench, reporter));
}

fn serve_if_worker_by(work: impl FnMut(&Order, &Reporter) -> io::Result<()>) {
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        if let Err(error) = serve(work) {
            eprintln!("tunelab worker: {error}");
        }
        std::process::exit(1);
    }
}

fn serve(mut work: impl FnMut(&Order, &Reporter) -> io::Result<()>) -> io::Result<()> {
    let mut channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    channel.write_all(GREETING.as_bytes())?;
    let reporter = Reporter(channel.try_clone()?);
    let (sender, orders) = mpsc::channel::<Order>();
    // The channel closes however the parent dies, and this thread sees that even while a kernel hangs.
    std::thread::spawn(move || {
        while let Ok(order) = receive(&channel) {
            sender.send(order).ok();
        }
        kill_process_group(getpid(), Signal::KILL).ok();
    });
    orders.iter().try_for_each(|order| work(&order, &reporter))
}

fn carry_out<B: Backend>(
    order: &Order,
    bench: &mut Option<Bench<B>>,
    reporter: &Reporter,
) -> io::Result<()> {
    match order {
        Order::ListDevices(_) => reporter.end(B::devices().map_err(Refusal::from)),
        Order::RunCommand(task) => reporter.end(command::run(task, reporter)),
        Order::Compile(task) => {
            reporter.end(open(bench, &task.device).and_then(|bench| bench.compile(task, reporter)))
        }
        Order::ResolveTypes(task) => reporter
            .end(open(bench, &task.device).and_then(|bench| bench.resolve_types(task, reporter))),
        Order::Prepare(task) => reporter.end(
            open(bench, &task.device).and_then(|bench| bench.prepare(&task.workload, reporter)),
        ),
        Order::FindSensor(task) => {
            reporter.end(open(bench, &task.device).and_then(Bench::find_sensor))
        }
        Order::Measure(task) => {
            reporter.end(open(bench, &task.device).and_then(|bench| bench.measure(task, reporter)))
        }
    }
}

/// Opens the device when it is first needed. A worker only ever uses one.
fn open<'a, B: Backend>(
    bench: &'a mut Option<Bench<B>>,
    device: &Device,
) -> Result<&'a mut Bench<B>, Refusal> {
    match bench {
        Some(bench) => Ok(bench),
        None => Ok(bench.insert(Bench::new(B::open(device)?))),
    }
}
