//! A broker's files as a tar archive. The `tar` crate needs a real file system.

use tideline_sim::World;

use super::disk_now;

const BLOCK: usize = 512;
const NAME_SIZE: usize = 100;
const REGULAR_FILE: u8 = b'0';
/// GNU's entry that holds the name of the next one.
const LONG_NAME: u8 = b'L';

/// Every file, under a directory named after the broker. A preallocated index loses its hole of
/// zeros, as it does in a clean shutdown; with them, each partition would take 20 MiB.
pub fn archive(world: &World, broker: &str) -> Vec<u8> {
    let disk = disk_now(world, broker);
    let mut tar = Vec::new();
    for file in disk.files() {
        let mut name = broker.to_owned();
        // `log.dirs` may hold anything, and must not lead out of the directory being unpacked.
        for part in file.path.split('/').filter(|part| !part.is_empty()) {
            name.extend(["/", if part == ".." { "__" } else { part }]);
        }
        if name.len() > NAME_SIZE {
            put(&mut tar, "././@LongLink", LONG_NAME, 0, format!("{name}\0").as_bytes());
        }
        let bytes = disk.read_stored(&file.path).unwrap_or_default();
        put(&mut tar, &name, REGULAR_FILE, file.modified.timestamp() as u64 / 1000, &bytes);
    }
    tar.resize(tar.len() + 2 * BLOCK, 0);
    tar
}

fn put(tar: &mut Vec<u8>, name: &str, kind: u8, mtime: u64, bytes: &[u8]) {
    let mut header = [0; BLOCK];
    let mut set = |at: usize, field: &[u8]| header[at..at + field.len()].copy_from_slice(field);
    set(0, &name.as_bytes()[..name.len().min(NAME_SIZE)]);
    // Mode, owner, group, size, mtime, and a checksum that counts as spaces while it is summed.
    let (size, zero) = (bytes.len() as u64, "0000000");
    set(100, format!("0000644\0{zero}\0{zero}\0{size:011o}\0{mtime:011o}\0        ").as_bytes());
    set(156, &[kind]);
    set(257, b"ustar  ");
    let checksum: u64 = header.iter().map(|byte| u64::from(*byte)).sum();
    header[148..155].copy_from_slice(format!("{checksum:06o}\0").as_bytes());
    tar.extend_from_slice(&header);
    tar.extend_from_slice(bytes);
    tar.resize(tar.len().next_multiple_of(BLOCK), 0);
}
