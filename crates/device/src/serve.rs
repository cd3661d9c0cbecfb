//! The life of a worker process.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use rustix::process::{Signal, getpid, kill_process_group};

use crate::api::Api;
use crate::backend::Backend;
use crate::bench::Bench;
use crate::command;
use crate::cuda::Cuda;
use crate::device::Device;
use crate::fault::Refusal;
use crate::opencl::OpenCl;
use crate::protocol::Order;
use crate::wire::{GREETING, Reporter, WORKER_VARIABLE, receive};

/// If this process was started as a worker, serves until it is no longer needed and exits. Otherwise returns.
///
/// Call it first in `main`. `tunelab::main` does.
pub fn serve_if_worker() {
    match Api::named(&std::env::var(WORKER_VARIABLE).unwrap_or_default()) {
        Api::OpenCl => serve_if_worker_with::<OpenCl>(),
        Api::Cuda => serve_if_worker_with::<Cuda>(),
    }
}

/// The same as [`serve_if_worker`], with another back end.
pub fn serve_if_worker_with<B: Backend>() {
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        if let Err(error) = serve::<B>() {
            eprintln!("tunelab worker: {error}");
        }
        std::process::exit(1);
    }
}

fn serve<B: Backend>() -> io::Result<()> {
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
    let mut bench = None;
    for order in orders {
        carry_out::<B>(&order, &mut bench, &reporter)?;
    }
    Ok(())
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
