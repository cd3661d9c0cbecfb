//! A Slurm cluster of one node, on loopback, with its own key, ports and folders.

use std::fs::{self, File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::project::{Project, skip_without};

/// Slurm looks for jobs past their time only twice a minute.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Cluster {
    pub(crate) project: Project,
    daemons: Vec<Child>,
    directory: TempDir,
}

fn daemon_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join(name))
        .find(|path| path.exists())
}

fn configuration(home: &str) -> String {
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let user = String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    let user = user.trim();
    format!(
        "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\nSlurmUser={user}\nSlurmdUser={user}
AuthType=auth/munge\nAuthInfo=socket={home}/munge.socket\nStateSaveLocation={home}/state\nSlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/controller.pid\nSlurmdPidFile={home}/node.pid\nMailProg=/bin/true
ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nSelectType=select/cons_tres
SelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\nSchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=30\nReturnToService=2\nGresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES\nPartitionName=other Nodes=localhost
PartitionName=unseen Nodes=localhost Hidden=YES\n"
    )
}

impl Cluster {
    /// Nothing where Slurm is not installed.
    pub(crate) fn start() -> Option<Self> {
        let [Some(munge), Some(controller), Some(node)] =
            ["munged", "slurmctld", "slurmd"].map(daemon_path)
        else {
            skip_without("Slurm and munge");
            return None;
        };
        let directory = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o755))
            .tempdir()
            .unwrap();
        let home = directory.path().to_str().unwrap().to_owned();
        let write = |name: &str, text: &str| fs::write(format!("{home}/{name}"), text).unwrap();
        write("slurm.conf", &configuration(&home));
        write(
            "gres.conf",
            "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n",
        );
        write("munge.key", &tunelab::records::hash_bytes(&home));
        fs::set_permissions(format!("{home}/munge.key"), Permissions::from_mode(0o600)).unwrap();
        let mut project = Project::new();
        project
            .variables
            .push(("SLURM_CONF", directory.path().join("slurm.conf")));
        let mut cluster = Self {
            project,
            daemons: Vec::new(),
            directory,
        };

        let files = [
            "socket=munge.socket",
            "key-file=munge.key",
            "pid-file=munge.pid",
            "seed-file=munge.seed",
        ];
        let files = files.map(|file| format!("--{}", file.replace('=', &format!("={home}/"))));
        cluster.spawn(
            munge,
            files.iter().map(String::as_str).chain(["--foreground"]),
        );
        cluster.wait_until(|| cluster.directory.path().join("munge.socket").exists());
        cluster.spawn(controller, ["-D"]);
        cluster.spawn(node, ["-D", "-N", "localhost"]);
        cluster.wait_until(|| cluster.ask("sinfo --noheader --format=%t").contains("idle"));
        Some(cluster)
    }

    fn spawn<'a>(&mut self, program: PathBuf, arguments: impl IntoIterator<Item = &'a str>) {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.directory.path().join("log"))
            .unwrap();
        let mut command = self.project.command(program.to_str().unwrap());
        command
            .args(arguments)
            .current_dir(self.directory.path())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        self.daemons.push(command.spawn().unwrap());
    }

    /// What one of Slurm's commands prints.
    pub(crate) fn ask(&self, command: &str) -> String {
        let mut words = command.split(' ');
        let output = self
            .project
            .command(words.next().unwrap())
            .args(words)
            .output()
            .unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    #[track_caller]
    pub(crate) fn wait_until(&self, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_done() {
            let log = || fs::read_to_string(self.directory.path().join("log")).unwrap();
            assert!(start.elapsed() < PATIENCE, "gave up waiting:\n{}", log());
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    pub(crate) fn wait_for_jobs(&self) {
        self.wait_until(|| self.ask("squeue --all --noheader").is_empty());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.ask("scancel --me --full --signal=KILL");
        }
        for daemon in self.daemons.iter_mut().rev() {
            kill_process(Pid::from_child(daemon), Signal::TERM).ok();
            daemon.wait().ok();
        }
    }
}
