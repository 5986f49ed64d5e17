//! Child processes that cannot outlive the harness, and waiting that Ctrl-C interrupts.

use std::fs::File;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};

/// How long anything that ought to happen may take on a busy machine.
pub(super) const PATIENCE: Duration = Duration::from_secs(150);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C and SIGTERM fail every wait, so that each run unwinds and kills its processes.
pub fn unwind_on_interrupt() -> Result<()> {
    Ok(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?)
}

pub fn check_interrupt() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// Asks until there is an answer, or gives `None` after `limit`.
pub(super) fn poll<T>(
    limit: Duration,
    mut ask: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    let began = Instant::now();
    loop {
        check_interrupt()?;
        let answer = ask()?;
        if answer.is_some() || began.elapsed() >= limit {
            return Ok(answer);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub(super) fn wait_for(what: &str, mut happened: impl FnMut() -> Result<bool>) -> Result<()> {
    match poll(PATIENCE, || Ok(happened()?.then_some(())))? {
        Some(()) => Ok(()),
        None => bail!("gave up waiting for {what}"),
    }
}

/// Dropping it is `kill -9`.
pub(super) struct Process(Child);

impl Process {
    /// Appends its standard error to `log`.
    pub(super) fn spawn(mut command: Command, log: &Path) -> Result<Process> {
        let log = File::options().create(true).append(true).open(log)?;
        Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log))
    }

    /// Appends both its output streams to `log`.
    pub(super) fn spawn_with_input(
        mut command: Command,
        log: &Path,
    ) -> Result<(Process, ChildStdin)> {
        let log = File::options().append(true).open(log)?;
        let mut process =
            Process::start(command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log))?;
        let input = process.0.stdin.take().context("it has no input")?;
        Ok((process, input))
    }

    fn start(command: &mut Command) -> Result<Process> {
        check_interrupt()?;
        Ok(Process(command.spawn().with_context(|| format!("cannot run {command:?}"))?))
    }

    pub(super) fn pipes(&mut self) -> Result<(ChildStdin, ChildStdout)> {
        self.0.stdin.take().zip(self.0.stdout.take()).context("the pipes are taken")
    }

    pub(super) fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub(super) fn signal(&mut self, signal: Signal) -> Result<()> {
        // Once reaped, its id may belong to someone else.
        ensure!(!self.has_exited(), "the process has exited");
        Ok(kill_process(Pid::from_child(&self.0), signal)?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
