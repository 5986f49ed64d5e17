use tideline_base::{Time, join};
use tideline_records::{LeaderEpoch, Offset, Record, RecordFormat, Records};
use tideline_storage::{Appended, Disk, Log, LogConfig, Recovery, Startup};

pub(crate) const DIR: &str = "/tmp/kafka-logs/orders-0";
pub(crate) const FORMATS: [RecordFormat; 2] = [RecordFormat::MessageV1, RecordFormat::BatchV2];
pub(crate) const UNCLEAN: Startup = Startup::Unclean { recovery_point: Offset::ZERO };

pub(crate) fn path(base: i64, extension: &str) -> String {
    format!("{DIR}/{base:020}.{extension}")
}

/// One record for each letter. Alone, it takes 35 bytes in v1 and 69 in v2.
pub(crate) fn letters(letters: &str, time: Time) -> Vec<Record> {
    let record = |letter| Record {
        timestamp: time.timestamp(),
        value: Some(vec![letter].into()),
        ..Record::default()
    };
    letters.bytes().map(record).collect()
}

pub(crate) fn spell(records: impl IntoIterator<Item = Record>) -> String {
    records.into_iter().map(|record| char::from(record.value.unwrap()[0])).collect()
}

#[derive(Clone, Debug)]
pub(crate) struct Replica {
    pub(crate) disk: Disk,
    pub(crate) log: Log,
    pub(crate) config: LogConfig,
    pub(crate) epoch: LeaderEpoch,
    pub(crate) now: Time,
}

impl Replica {
    pub(crate) fn new(config: LogConfig) -> Replica {
        let mut disk = Disk::default();
        let (log, _) = Log::open(&mut disk, DIR, config.clone(), UNCLEAN);
        Replica { disk, log, config, epoch: LeaderEpoch(0), now: Time(0) }
    }

    /// A replica whose segments hold `count` appends of one letter.
    pub(crate) fn with_segments_of(count: u64, format: RecordFormat) -> Replica {
        let size = Records::encode(format, &letters("a", Time(0)), None).len() as u64;
        Replica::new(LogConfig { segment_bytes: count * size, ..LogConfig::new(format) })
    }

    /// Appends each word as one batch, a millisecond apart.
    pub(crate) fn produce(&mut self, words: &str) -> Appended {
        let appends = words.split(' ').map(|word| {
            let records = Records::encode(self.config.format, &letters(word, self.now), None);
            self.now.0 += 1;
            self.log.append_as_leader(&mut self.disk, &records, self.epoch).unwrap()
        });
        appends.reduce(|_, last| last).unwrap()
    }

    pub(crate) fn lead(&mut self, epoch: i32) {
        self.epoch = LeaderEpoch(epoch);
        self.log.begin_epoch(&mut self.disk, self.epoch);
    }

    pub(crate) fn fetch_from(&mut self, leader: &Replica) {
        let (from, below) = (self.log.end_offset(), leader.log.end_offset());
        let records = leader.log.read(&leader.disk, from, below, usize::MAX);
        self.log.append_as_follower(&mut self.disk, &records).unwrap();
    }

    pub(crate) fn truncate(&mut self, offset: i64) {
        self.log.truncate_to(&mut self.disk, Offset(offset));
    }

    pub(crate) fn reopen(&mut self, startup: Startup) -> Recovery {
        let (log, recovery) = Log::open(&mut self.disk, DIR, self.config.clone(), startup);
        self.log = log;
        recovery
    }

    pub(crate) fn restart_cleanly(&mut self) {
        self.log.close(&mut self.disk);
        self.disk.lose_power(None);
        self.reopen(Startup::Clean);
    }

    pub(crate) fn edit_file(&mut self, path: &str, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = self.disk.read(path).unwrap();
        edit(&mut bytes);
        self.disk.write(path, &bytes);
    }

    pub(crate) fn contents(&self) -> String {
        let records = self.log.records(&self.disk, self.log.start_offset()..self.log.end_offset());
        spell(records.into_iter().map(|(record, _)| record))
    }

    /// The offsets that the files with this extension are named after.
    pub(crate) fn files(&self, extension: &str) -> String {
        let offsets = self.disk.files().filter_map(|file| {
            let (stem, found) = file.path.strip_prefix(DIR)?[1..].split_once('.')?;
            (found == extension).then(|| stem.parse::<i64>().unwrap())
        });
        join(offsets, " ")
    }

    pub(crate) fn size(&self, path: &str) -> u64 {
        self.disk.files().find(|file| &*file.path == path).unwrap().size
    }
}
