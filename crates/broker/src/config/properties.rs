//! Files of `key=value` lines.

use tideline_protocol::{ConfigError, Profile};
use tideline_storage::Disk;

use super::BrokerConfig;

pub const CONFIG_PATH: &str = "/config/server.properties";

/// A machine's `server.properties`.
#[derive(Clone, Debug, Default)]
pub struct ServerProperties(Vec<(String, String)>);

impl ServerProperties {
    pub fn load(disk: &Disk) -> ServerProperties {
        ServerProperties(parse_properties(&disk.read(CONFIG_PATH).unwrap_or_default()))
    }

    pub fn save(&self, disk: &mut Disk) {
        let text: String = self.0.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        disk.write(CONFIG_PATH, text.as_bytes());
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.unset(key);
        self.0.push((key.to_owned(), value.to_owned()));
    }

    /// Says whether the key was there.
    pub fn unset(&mut self, key: &str) -> bool {
        let before = self.0.len();
        self.0.retain(|(name, _)| name != key);
        self.0.len() < before
    }

    /// What a broker would make of the file: an error, or a hint for each key without effect.
    pub fn check(&self, profile: &Profile) -> Result<Vec<String>, ConfigError> {
        BrokerConfig::read(&self.0, profile).map(|(_, hints)| hints)
    }

    pub fn log_dir(&self, profile: &Profile) -> Result<String, ConfigError> {
        self.config(profile).map(|config| config.log_dir)
    }

    pub(crate) fn config(&self, profile: &Profile) -> Result<BrokerConfig, ConfigError> {
        BrokerConfig::read(&self.0, profile).map(|(config, _)| config)
    }
}

pub(crate) fn parse_properties(file: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(file);
    let entries = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!']));
    let pairs = entries.filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect()
}
