//! People's work, each piece under its own id, in a storage that several tabs share and that may
//! be full or blocked. Nothing is evicted, no tab overwrites what it has not seen, and what cannot
//! be written is held on to. It has no DOM and no clock.

mod backup;
mod first_form;
mod item;
mod records;
mod slot;
mod store;

pub use item::{Attempt, Id, Item, Kind, Work, shared_key};
pub use records::Storage;
pub use slot::Slot;
pub use store::Store;

fn checksum(text: &str) -> u64 {
    const CRC: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
    CRC.checksum(text.as_bytes())
}
