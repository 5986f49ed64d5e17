//! Hand-ins are replayed in a second process, which can be ended when its time is up, and whose
//! crash costs only the row that it was working on.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use tideline_course::{Marker, Replay, Submission};

/// That process's own work, as `tideline marker`.
pub(crate) fn serve() -> Result<u8, String> {
    let mut marker = Marker::default();
    for question in io::stdin().lines().map_while(Result::ok) {
        let answer = marker.answer(&question).map_err(|problem| problem.to_string())?;
        crate::print(&format!("{answer}\n"))?;
    }
    Ok(0)
}

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Process {
    fn start(exercise: &str) -> io::Result<Process> {
        let mut command = Command::new(env::current_exe()?);
        let mut child =
            command.arg("marker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (sender, answers) = mpsc::channel();
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut process = Process { child, answers };
        match process.ask(&Marker::briefing(exercise), Duration::MAX) {
            Replay::Answered(_) => Ok(process),
            Replay::OutOfTime | Replay::Crashed => {
                Err(io::Error::other("it ended during the set-up"))
            }
        }
    }

    fn ask(&mut self, question: &str, limit: Duration) -> Replay {
        // If it has gone, the missing answer says so.
        _ = writeln!(self.child.stdin.as_mut().expect("it is piped"), "{question}");
        match self.answers.recv_timeout(limit) {
            Ok(answer) => Replay::Answered(answer),
            Err(RecvTimeoutError::Timeout) => Replay::OutOfTime,
            Err(RecvTimeoutError::Disconnected) => Replay::Crashed,
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Keeps one process for as long as it answers.
pub(crate) struct Replayer<'a> {
    exercise: &'a str,
    limit: Duration,
    process: Option<Process>,
}

impl Replayer<'_> {
    pub(crate) fn new(exercise: &str, limit: Duration) -> Replayer<'_> {
        Replayer { exercise, limit, process: None }
    }

    pub(crate) fn replay(&mut self, submission: &Submission) -> Result<Replay, String> {
        let process = self.process.take().map_or_else(|| Process::start(self.exercise), Ok);
        let mut process =
            process.map_err(|it| format!("cannot start a process for the replays: {it}"))?;
        let replay = process.ask(&Marker::question(submission), self.limit);
        self.process = matches!(replay, Replay::Answered(_)).then_some(process);
        Ok(replay)
    }
}
