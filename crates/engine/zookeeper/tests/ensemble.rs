use tideline_base::{Action, Address, Connection, Effects, Input, Millis, Time};
use tideline_zookeeper::{
    ChangeKind, CreateMode, Ensemble, EnsembleEvent, EnsembleTimer, Op, Packet, SessionId, Watch,
};

struct Bench {
    ensemble: Ensemble,
    fx: Effects<Packet, EnsembleTimer, EnsembleEvent>,
}

impl Bench {
    fn new() -> Bench {
        let mut bench = Bench { ensemble: Ensemble::default(), fx: Effects::new(0, Time(0)) };
        bench.set_running([true; 3]);
        bench.run_to(200);
        bench
    }

    fn set_running(&mut self, running: [bool; 3]) {
        let reach = running.map(|one| running.map(|other| one && other).to_vec()).to_vec();
        self.ensemble.set_reach(reach, &mut self.fx);
    }

    fn run_to(&mut self, ms: u64) {
        while let Some(deadline) = self.fx.next_deadline().filter(|deadline| deadline.0 <= ms) {
            self.fx.advance_to(deadline);
            let timer = self.fx.take_due_timer().unwrap();
            self.ensemble.handle(0, Input::Timer(timer), &mut self.fx);
        }
        self.fx.advance_to(Time(ms));
    }

    fn send(&mut self, connection: Connection, packet: Packet) -> Vec<Packet> {
        self.ensemble.handle(0, Input::Message(connection, packet), &mut self.fx);
        let sent = |action| if let Action::Send(_, packet) = action { Some(packet) } else { None };
        self.fx.take_actions().filter_map(sent).collect()
    }

    fn connect(
        &mut self,
        session: Option<SessionId>,
        watched: &[&str],
    ) -> (Connection, Vec<Packet>) {
        let connection = self.fx.connect(Address { host: "zk0".into(), port: 2181 });
        let watches = watched.iter().map(|path| ((*path).into(), Watch::Data)).collect();
        let timeout = Millis::seconds(6);
        let hello = Packet::Connect { host: "me".into(), session, timeout, last_zxid: 0, watches };
        (connection, self.send(connection, hello))
    }

    fn open_with_ephemeral(&mut self) -> (Connection, SessionId) {
        let (connection, answers) = self.connect(None, &[]);
        let [Packet::Accepted { session, .. }] = answers[..] else { panic!("{answers:?}") };
        self.send(
            connection,
            Packet::Requests(vec![Op::create("/e", None, CreateMode::Ephemeral)]),
        );
        (connection, session)
    }

    fn has_ephemeral(&self) -> bool {
        self.ensemble.tree().get("/e").is_some()
    }
}

fn fired(packets: &[Packet]) -> Vec<ChangeKind> {
    let kind = |packet: &Packet| match packet {
        Packet::WatchFired(change) => Some(change.kind),
        _ => None,
    };
    packets.iter().filter_map(kind).collect()
}

#[test]
fn a_session_expires_on_the_tick_after_its_timeout() {
    let mut bench = Bench::new();
    let (connection, session) = bench.open_with_ephemeral();
    bench.run_to(2500);
    bench.send(connection, Packet::Ping);
    bench.run_to(9999);
    assert!(bench.has_ephemeral());
    bench.run_to(10_000);
    assert!(!bench.has_ephemeral());
    assert!(matches!(bench.connect(Some(session), &[]).1[..], [Packet::Expired]));
}

#[test]
fn no_session_expires_without_a_quorum() {
    let mut bench = Bench::new();
    bench.open_with_ephemeral();
    bench.set_running([true, false, false]);
    bench.run_to(60_000);
    assert!(bench.connect(None, &[]).1.is_empty());
    bench.set_running([true, true, false]);
    bench.run_to(66_000);
    assert!(bench.has_ephemeral());
    bench.run_to(68_000);
    assert!(!bench.has_ephemeral());
}

#[test]
fn a_watch_fires_once() {
    let mut bench = Bench::new();
    let (connection, _) = bench.open_with_ephemeral();
    bench.send(connection, Packet::Requests(vec![Op::GetData { path: "/e".into(), watch: true }]));
    let write = Packet::Requests(vec![Op::set("/e", "x".into(), None)]);
    assert_eq!(fired(&bench.send(connection, write.clone())), [ChangeKind::DataChanged]);
    assert_eq!(fired(&bench.send(connection, write)), []);
}

#[test]
fn a_returning_client_hears_what_it_missed() {
    let mut bench = Bench::new();
    let (_, session) = bench.open_with_ephemeral();
    let (_, answers) = bench.connect(Some(session), &["/e", "/gone", "/zookeeper"]);
    assert_eq!(fired(&answers), [ChangeKind::DataChanged, ChangeKind::Deleted]);
}
