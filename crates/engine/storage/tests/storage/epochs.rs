use tideline_records::RecordFormat::{BatchV2, MessageV1};
use tideline_records::{LeaderEpoch, Offset};
use tideline_storage::LogConfig;

use crate::fixture::{DIR, Replica, UNCLEAN};

fn checkpoint_path() -> String {
    format!("{DIR}/leader-epoch-checkpoint")
}

fn checkpoint(replica: &Replica) -> String {
    String::from_utf8(replica.disk.read(&checkpoint_path()).unwrap()).unwrap()
}

/// Epoch 1 holds `ab`, epoch 2 nothing, and epoch 4 `cd`.
fn history() -> Replica {
    let mut replica = Replica::new(LogConfig::new(BatchV2));
    replica.lead(1);
    replica.produce("a b");
    replica.lead(2);
    replica.lead(4);
    replica.produce("cd");
    replica
}

#[test]
fn an_epoch_without_records_vanishes() {
    assert_eq!(checkpoint(&history()), "0\n2\n1 0\n4 2\n");
}

#[test]
fn an_epoch_ends_where_the_next_known_one_starts() {
    let log = history().log;
    let end_of = |epoch| log.end_of_epoch(LeaderEpoch(epoch)).map(|(epoch, end)| (epoch.0, end.0));
    assert_eq!(
        [0, 1, 3, 4, 5].map(end_of),
        [Some((0, 0)), Some((1, 2)), Some((1, 2)), Some((4, 4)), None]
    );
}

#[test]
fn a_follower_learns_epochs_from_batches() {
    let mut follower = Replica::new(LogConfig::new(BatchV2));
    assert_eq!(checkpoint(&follower), "");
    follower.fetch_from(&history());
    assert_eq!(checkpoint(&follower), checkpoint(&history()));
    let records = follower.log.records(&follower.disk, Offset(1)..Offset(3));
    let epochs: Vec<_> = records.iter().map(|(_, epoch)| epoch.unwrap().0).collect();
    assert_eq!(epochs, [1, 4]);
}

#[test]
fn truncation_drops_the_epochs_it_empties() {
    let mut replica = history();
    replica.lead(5);
    replica.truncate(4);
    assert_eq!(replica.log.latest_epoch(), Some(LeaderEpoch(4)));
    replica.truncate(3);
    assert_eq!(checkpoint(&replica), "0\n1\n1 0\n");
    replica.log.restart_at(&mut replica.disk, Offset(9));
    assert_eq!(checkpoint(&replica), "0\n0\n");
}

#[test]
fn recovery_squares_the_checkpoint_with_the_log() {
    let mut replica = history();
    replica.disk.sync();
    replica.lead(6);
    replica.produce("e");
    replica.disk.lose_power(None);
    replica.reopen(UNCLEAN);
    assert_eq!(replica.log.epochs(), history().log.epochs());
    replica.disk.remove(&checkpoint_path());
    replica.reopen(UNCLEAN);
    assert_eq!(checkpoint(&replica), checkpoint(&history()));
}

#[test]
fn epochs_before_the_first_segment_collapse_into_one() {
    let mut replica = Replica::new(LogConfig::new(BatchV2));
    replica.log.restart_at(&mut replica.disk, Offset(5));
    replica.produce("a b");
    replica.disk.write(&checkpoint_path(), b"0\n3\n0 0\n1 3\n2 6\n");
    replica.restart_cleanly();
    assert_eq!(checkpoint(&replica), "0\n2\n1 5\n2 6\n");
}

#[test]
fn format_v1_has_no_epochs_and_no_snapshots() {
    let mut replica = Replica::new(LogConfig::new(MessageV1));
    replica.lead(1);
    replica.produce("a");
    replica.restart_cleanly();
    assert_eq!(replica.log.latest_epoch(), None);
    assert_eq!(replica.disk.files().count(), 3);
}
