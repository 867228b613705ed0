//! A child process, and what it costs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::test_env::enclosure;

/// The unit of the times in /proc, on every architecture in use.
const TICK: Duration = Duration::from_millis(10);
const START_LIMIT: Duration = Duration::from_secs(120);

/// Another binary of the same build.
pub fn beside_this_program(name: &str) -> Result<String> {
    Ok(std::env::current_exe()?.with_file_name(name).display().to_string())
}

/// Killed when dropped.
pub struct Process {
    command: Command,
    log: PathBuf,
    child: Child,
    started: Instant,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub resident_mib: f64,
    pub peak_mib: f64,
    pub cpu: Duration,
    pub sockets: usize,
}

impl Process {
    /// Appends the command's output to `log`.
    pub fn start(mut command: Command, log: PathBuf) -> Result<Self> {
        let file = File::options().create(true).append(true).open(&log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        let started = Instant::now();
        let child = command.spawn().with_context(|| format!("starting {}", command.get_program().display()))?;
        Ok(Self { command, log, child, started })
    }

    /// With SIGKILL. Returns once its ports are free.
    pub fn kill(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }

    /// Kills it if it runs, and starts it again.
    pub fn restart(&mut self) -> Result<()> {
        self.kill();
        self.started = Instant::now();
        self.child = self.command.spawn()?;
        Ok(())
    }

    pub fn log(&self) -> &Path {
        &self.log
    }

    fn ensure_running(&mut self) -> Result<()> {
        let Some(status) = self.child.try_wait()? else { return Ok(()) };
        bail!("{} ended ({status}); see {}", self.command.get_program().display(), self.log.display())
    }

    /// Returns how long after its start `is_up` first held.
    pub async fn until(&mut self, is_up: impl AsyncFn() -> bool) -> Result<Duration> {
        while !is_up().await {
            self.ensure_running()?;
            let waited = self.started.elapsed();
            ensure!(waited < START_LIMIT, "not up after {waited:.0?}; see {}", self.log.display());
            // Precise to a fiftieth, without taking the processor from a slow start.
            tokio::time::sleep(waited / 50).await;
        }
        Ok(self.started.elapsed())
    }

    pub fn usage(&mut self) -> Result<Usage> {
        self.ensure_running()?;
        let folder = PathBuf::from(format!("/proc/{}", self.child.id()));
        let status = fs::read_to_string(folder.join("status"))?;
        let mib = |name| -> Result<f64> {
            Ok(field(&status, name).next().with_context(|| format!("no {name} in /proc"))?.parse::<f64>()? / 1024.0)
        };
        // After the program's name, which may hold anything, user and system time are the 12th and 13th fields.
        let stat = fs::read_to_string(folder.join("stat"))?;
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        let files = fs::read_dir(folder.join("fd"))?.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        Ok(Usage {
            resident_mib: mib("VmRSS:")?,
            peak_mib: mib("VmHWM:")?,
            cpu: TICK * times.map(str::parse::<u32>).sum::<Result<u32, _>>()?,
            sockets: files.filter(|file| file.to_string_lossy().starts_with("socket:")).count(),
        })
    }

    /// The id that a profiler outside the test environment knows it by.
    pub fn outer_id(&self) -> Result<String> {
        let processes = enclosure()?.join("outer-proc");
        let (parent, inner) = (fs::read_link(processes.join("self"))?, self.child.id().to_string());
        let outer = fs::read_dir(processes)?.find_map(|entry| {
            let status = fs::read_to_string(entry.ok()?.path().join("status")).ok()?;
            let is_it = field(&status, "PPid:").next() == parent.to_str() && field(&status, "NSpid:").last()? == inner;
            field(&status, "Pid:").next().filter(|_| is_it).map(str::to_owned)
        });
        outer.context("the process has ended")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn field<'a>(status: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().split_whitespace()
}
