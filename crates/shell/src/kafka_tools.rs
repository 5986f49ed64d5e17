//! Starts Kafka's own tools, types into an open `zkCli.sh`, and writes down what they say.

use tideline_base::{Name, join};
use tideline_broker::check_topic_config;
use tideline_client::{Files, Hosts, Program, Tool, ToolEvent};
use tideline_protocol::znodes;
use tideline_script::{Command, Line};
use tideline_sim::{Machine, NodeId, NodeKind, NodeState};

use crate::activity::Activity;
use crate::{Refusal, Session, Stop, StopKind, limits};

impl Session {
    pub fn is_zk_cli_open(&self) -> bool {
        self.zk_cli().is_some()
    }

    /// Whether a line could be understood if it ran now.
    pub fn check(&self, line: &Line) -> Result<(), String> {
        self.check_all(std::slice::from_ref(line)).map_err(|stop| stop.cause)
    }

    /// The same for lines that would run in turn, some of which may open or leave a `zkCli.sh`.
    pub fn check_all(&self, lines: &[Line]) -> Result<(), Stop> {
        let mut is_open = self.is_zk_cli_open();
        for line in lines {
            if is_open && line.is_for_zk_cli() {
                is_open = line.text.split(' ').next() != Some("quit");
                continue;
            }
            match line.parse() {
                Ok(Command::Tool { program, arguments }) => {
                    is_open |= self.tool(program, arguments).is_interactive()
                }
                Ok(Command::Cluster(_)) => is_open = false,
                Ok(_) => {}
                Err(error) => {
                    let (line, cause) = (Some(line.number), error.to_string());
                    return Err(Stop { kind: StopKind::Refused, line, cause });
                }
            }
        }
        Ok(())
    }

    pub(crate) fn zk_cli(&self) -> Option<(NodeId, &Tool)> {
        self.world.machines().find_map(|machine| match machine.program() {
            Some(Program::Tool(tool)) if tool.is_interactive() => Some((machine.id, &**tool)),
            _ => None,
        })
    }

    fn tool(&self, program: &'static str, arguments: Vec<String>) -> Tool {
        let world = &self.world;
        let first = |is_of_kind: fn(&Machine) -> bool| {
            let is_out_of_reach = |machine: &&Machine| {
                machine.state() != NodeState::Up || world.is_isolated(machine.id)
            };
            let chosen =
                world.machines().filter(|machine| is_of_kind(machine)).min_by_key(is_out_of_reach);
            chosen.map(|machine| machine.name.clone()).unwrap_or_default()
        };
        let hosts = Hosts {
            known: world.machines().map(|machine| machine.name.clone()).collect(),
            zookeeper: first(|machine| matches!(machine.kind, NodeKind::ZooKeeper { .. })),
            broker: first(Machine::is_broker),
            chroot: world.chroot().into(),
        };
        let disk = world.machines().find(|machine| machine.is_broker()).map(Machine::disk);
        let mut files = Files { disk: disk.cloned().unwrap_or_default(), directory: "/".into() };
        for (name, text) in self.files.iter() {
            files.disk.write(&files.absolute(name), text.as_bytes());
        }
        let spare_replicas = limits::spare_replicas(world);
        Tool { program, arguments, files, input: None, hosts, check_topic_config, spare_replicas }
    }

    pub(crate) fn run_tool(
        &mut self,
        program: &'static str,
        arguments: Vec<String>,
    ) -> Result<Option<Activity>, Refusal> {
        self.check_handwritten_topic(&arguments.join(" "))?;
        let tool = self.tool(program, arguments);
        tool.check(None, *self.world.profile())?;
        if tool.is_interactive() && self.is_zk_cli_open() {
            return Err("A zkCli.sh is open already. `quit` leaves it.".into());
        }
        let name = program.trim_end_matches(".sh");
        let node = self.start_tool(name, Program::Tool(Box::new(tool)), None)?;
        Ok(Some(Activity::Tool(node)))
    }

    pub(crate) fn type_into_zk_cli(&mut self, line: &str) -> Result<Option<Activity>, Refusal> {
        let Some((node, tool)) = self.zk_cli() else { return Ok(None) };
        tool.check(Some(line), *self.world.profile())?;
        self.check_handwritten_topic(line)?;
        if self.world.machine(node).is_some_and(|machine| machine.state() == NodeState::Paused) {
            return Err(
                "The open zkCli.sh is paused, and reads nothing until it is resumed.".into()
            );
        }
        self.world.type_line(node, line);
        Ok(Some(Activity::Tool(node)))
    }

    /// The controller acts on a znode whoever wrote it.
    fn check_handwritten_topic(&self, line: &str) -> Result<(), Refusal> {
        let json = line.find('{').zip(line.rfind('}')).and_then(|(from, to)| line.get(from..=to));
        let Some(topic) = json.and_then(znodes::decode_topic) else { return Ok(()) };
        limits::check_new_replicas(&self.world, topic.replicas.iter().flatten().count() as u64)
    }

    /// Only an open `zkCli.sh` outlives its command, and its watches print wherever the run is.
    pub(crate) fn print_for_kafka_tool(&mut self, event: &ToolEvent) {
        match event {
            ToolEvent::Printed(text) | ToolEvent::Complained(text) => self.entry().print(text),
            ToolEvent::Hint(text) => self.entry().hint(text.clone()),
            ToolEvent::MarkedForDeletion => {
                let controller = self.world.controller().and_then(|id| self.world.broker(id));
                if controller.and_then(Machine::broker).is_some_and(|it| !it.deletes_topics()) {
                    self.entry().hint("This topic will never be deleted as things are: the controller runs with delete.topic.enable=false, which is 0.10's default. Set it to true on the brokers, restart them, and delete the topic again.".into());
                }
            }
            ToolEvent::OverLimit(replicas) => {
                self.check_limit(limits::check_new_replicas(&self.world, *replicas))
            }
            ToolEvent::Finished { ok } if matches!(self.activity, Some(Activity::Tool(_))) => {
                self.activity = None;
                self.entry().ok &= ok;
            }
            _ => {}
        }
    }

    pub(crate) fn read_file(&mut self, name: &str) {
        if let Some(text) = self.files.get(name).cloned() {
            self.entry().output = text.to_string();
            return;
        }
        let written = join(self.files.keys(), ", ");
        let entry = self.entry();
        entry.fail(&format!("cat: {name}: No such file or directory"));
        entry.hint(match written.is_empty() {
            true => "`cat` reads only files written with echo 'TEXT' > FILE.".into(),
            false => format!("The files that `echo` has written are {written}."),
        });
    }

    pub(crate) fn write_file(&mut self, name: String, text: String) {
        self.files.insert(name, Name::from(text));
    }
}
