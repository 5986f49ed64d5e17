//! Runs one of the shell's own programs.

use tideline_base::did_you_mean;
use tideline_client::Files;
use tideline_script::Stage;

use super::filters::{self, Filter};
use super::jobs::{State, options_of};
use super::places::{Place, expand};
use super::{children, listings, printing};
use crate::{Refusal, Session, help, limits};

/// What a utility has to say.
pub(super) struct Outcome {
    program: &'static str,
    pub(super) output: String,
    pub(super) errors: String,
    pub(super) hints: Vec<String>,
    pub(super) ok: bool,
}

impl Outcome {
    pub(super) fn of(program: &'static str) -> Outcome {
        Outcome {
            program,
            output: String::new(),
            errors: String::new(),
            hints: Vec::new(),
            ok: true,
        }
    }

    pub(super) fn print(&mut self, line: &str) {
        self.output.extend([line, "\n"]);
    }

    pub(super) fn complain(&mut self, line: &str) {
        self.errors.extend([line, "\n"]);
        self.ok = false;
    }

    /// Complains under the program's name.
    pub(super) fn fail(&mut self, problem: &str) {
        self.complain(&format!("{}: {problem}", self.program));
    }

    pub(super) fn hint(&mut self, hint: &str) {
        self.hints.push(hint.to_owned());
    }

    /// `subject` is how the program words the path.
    pub(super) fn missing(&mut self, subject: &str, typed: &str, files: &Files) {
        self.fail(&format!("{subject}: No such file or directory"));
        let path = files.resolve(typed);
        let (directory, name) = path.rsplit_once('/').unwrap_or_default();
        let siblings = children(files, directory);
        let nearest = did_you_mean(name, siblings.iter().map(|child| child.name.as_str()));
        if path.contains("kafka-logs/") {
            self.hint("Each broker holds only its own replicas. `ssh b1 COMMAND` runs a command on another.");
        } else if path.contains("logs")
            || path.starts_with("/var/lib/kafka")
            || path.starts_with("/data")
        {
            self.hint("A broker's data is in /tmp/kafka-logs, unless its log.dirs says otherwise.");
        } else if !nearest.is_empty() {
            self.hint(nearest.trim());
        }
    }

    /// Says whether there is no room for more output, and if so fails.
    pub(super) fn is_full(&mut self) -> bool {
        let Err(limit) = limits::check_output(self.output.len()) else { return false };
        self.output.clear();
        self.fail(&limit);
        true
    }
}

impl Session {
    pub(super) fn check_utility(&self, stage: &Stage, has_input: bool) -> Result<(), Refusal> {
        if stage.arguments() == ["--help"] {
            return Ok(());
        }
        let (program, options) = (stage.program, options_of(stage, &stage.arguments())?);
        match program {
            "ssh" if options.operands[0].len() <= 3 => {
                self.host_named(&options.operands[0]).map(drop)
            }
            "sleep" => limits::check_time(self.world.now() + options.span()),
            "printf" => printing::printf(&options.operands, &mut Outcome::of(program)),
            "seq" => printing::check_seq(&options),
            _ if filters::NAMES.contains(&program) => {
                let filter = Filter::new(program, options)?;
                match has_input || !filter.files.is_empty() {
                    true => Ok(()),
                    false => Err(format!(
                        "`{program}` needs a file or a pipe to read, since it takes no typed lines. To write a file, use `cat > FILE <<EOF`."
                    )),
                }
            }
            _ => Ok(()),
        }
    }

    /// Gives the state that its task is left in.
    pub(super) fn run_utility(
        &mut self,
        stage: &Stage,
        place: &Place,
        outcome: &mut Outcome,
    ) -> State {
        self.try_utility(stage, place, outcome).unwrap_or_else(|problem| {
            outcome.fail(&problem);
            State::Done
        })
    }

    fn try_utility(
        &mut self,
        stage: &Stage,
        place: &Place,
        outcome: &mut Outcome,
    ) -> Result<State, String> {
        let (program, files) = (stage.program, self.files_at(place));
        let arguments = expand(&stage.words, &files);
        if arguments == ["--help"] {
            outcome.print(&help::text(Some(program)));
            return Ok(State::Done);
        }
        let options = options_of(stage, &arguments)?;
        let first = options.operands.first().map(String::as_str);
        match program {
            "ssh" => self.log_in(first.unwrap_or_default(), outcome),
            "exit" => self.log_out(outcome),
            "cd" => self.change_directory(stage, first.unwrap_or("/"), &files, outcome),
            "pwd" => outcome.print(&files.directory),
            "ls" => listings::ls(&options, &files, outcome),
            "tree" => listings::tree(&options, &files, outcome),
            "cp" => self.copy(&options, place, outcome),
            "rm" => self.remove(&options, place, outcome),
            "mkdir" => self.make_directories(&options, place, outcome),
            "echo" => printing::echo(&options, outcome),
            "printf" => printing::printf(&options.operands, outcome)?,
            "seq" => printing::seq(&options, outcome)?,
            "jps" | "ps" => self.list_processes(program, &options, place, outcome),
            "kill" => return Ok(self.signal(&options, outcome)),
            "sleep" => return Ok(State::Sleeping),
            "tar" => outcome.hint("Kafka is unpacked already, in /."),
            "clear" => {}
            "sed" if options.has('i') => {
                self.edit_in_place(&Filter::new(program, options)?, place, outcome)
            }
            _ if filters::NAMES.contains(&program) => {
                let filter = Filter::new(program, options)?;
                if filter.files.is_empty() {
                    return Ok(State::Filtering(Box::new(filter)));
                }
                filter.read_files(program, &files, outcome);
            }
            _ => return self.run_server_script(program, &options, place, outcome),
        }
        Ok(State::Done)
    }
}
