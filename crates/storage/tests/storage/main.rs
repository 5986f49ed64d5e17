mod checkpoints;
mod disk;
mod epochs;
mod fixture;
mod idempotence;
mod indexes;
mod log;
mod recovery;
