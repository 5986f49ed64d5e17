//! Exported disks are log directories as Kafka lays them out.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Ran, assert_says, empty_folder, run};

const SEGMENT: &str = "t-0/00000000000000000000";

fn export(profile: &str, dir: &Path) -> Ran {
    let script = format!(
        "cluster --profile {profile}
         topic t --assignment 1:2
         produce t hello --key k --acks all
         until checkpoint t-0 b1 = 1
         stop b2"
    );
    run(&["-", "--export", dir.to_str().unwrap()], script)
}

/// The log directories of a running leader and of a follower that was stopped.
fn exported(profile: &str) -> [PathBuf; 2] {
    let dir = empty_folder(&format!("export-{profile}"));
    assert_eq!(export(profile, &dir).status, 0);
    let [leader, follower] = ["b1", "b2"].map(|name| dir.join(name).join("tmp/kafka-logs"));
    let text = |file| fs::read_to_string(leader.join(file)).unwrap();
    assert_says(&text("meta.properties"), "broker.id=1");
    assert_eq!(text("replication-offset-checkpoint"), "0\n1\nt 0 1\n");
    assert!(follower.join(".kafka_cleanshutdown").exists());
    assert!(!leader.join(".kafka_cleanshutdown").exists());
    // An active index is preallocated, and trimmed when its log is closed.
    let index_size = |dir: &Path| dir.join(format!("{SEGMENT}.index")).metadata().unwrap().len();
    assert_eq!((index_size(&leader), index_size(&follower)), (10 << 20, 0));
    assert_eq!(segment(&leader), segment(&follower));
    [leader, follower]
}

/// Both formats begin with an offset and the length of the rest.
fn segment(log_dir: &Path) -> Vec<u8> {
    let bytes = fs::read(log_dir.join(format!("{SEGMENT}.log"))).unwrap();
    assert_eq!(bytes[..8], [0; 8]);
    assert_eq!(bytes[8..12], (bytes.len() as u32 - 12).to_be_bytes());
    bytes
}

#[test]
fn kafka_0_10_writes_message_v1() {
    let [leader, _] = exported("0.10");
    let bytes = segment(&leader);
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&bytes[16..]);
    assert_eq!((bytes[16], &bytes[12..16]), (1, &crc.to_be_bytes()[..]));
    assert_eq!(&bytes[26..], b"\0\0\0\x01k\0\0\0\x05hello");
    assert!(!leader.join("t-0/leader-epoch-checkpoint").exists());
}

#[test]
fn kafka_3_9_writes_batch_v2() {
    let [_, follower] = exported("3.9");
    let bytes = segment(&follower);
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI).checksum(&bytes[21..]);
    assert_eq!((bytes[16], &bytes[17..21]), (2, &crc.to_be_bytes()[..]));
    assert_eq!(&bytes[61..], b"\x18\0\0\0\x02k\x0ahello\0");
    let epochs = fs::read_to_string(follower.join("t-0/leader-epoch-checkpoint")).unwrap();
    assert_eq!(epochs, "0\n1\n0 0\n");
}

#[test]
fn a_brokers_folder_that_exists_is_left_alone() {
    let dir = empty_folder("export-taken");
    fs::create_dir(dir.join("b2")).unwrap();
    let ran = export("0.10", &dir);
    assert_eq!(ran.status, 2);
    assert_says(&ran.stderr, "already exists");
    assert!(!dir.join("b0").exists());
}
