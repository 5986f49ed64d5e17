//! A broker's files as a tar archive.

use tar::{Builder, Header};
use tideline_sim::World;

use super::disk_now;

/// Every file, under a directory named after the broker. A preallocated index loses its hole of
/// zeros, as it does in a clean shutdown; with them, each partition would take 20 MiB.
pub(super) fn archive(world: &World, broker: &str) -> Vec<u8> {
    let disk = disk_now(world, broker);
    let mut tar = Builder::new(Vec::new());
    for file in disk.files() {
        let mut name = broker.to_owned();
        // `log.dirs` may hold anything, and must not lead out of the directory being unpacked.
        for part in file.path.split('/').filter(|part| !part.is_empty()) {
            name.extend(["/", if part == ".." { "__" } else { part }]);
        }
        let bytes = disk.read_stored(&file.path).unwrap_or_default();
        let mut header = Header::new_gnu();
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(bytes.len() as u64);
        header.set_mtime(file.modified.timestamp() as u64 / 1000);
        tar.append_data(&mut header, name.replace('\0', "_"), &bytes[..])
            .expect("the path is relative, and a vector takes any write");
    }
    tar.into_inner().expect("a vector takes any write")
}
