//! A machine's `server.properties`.

use tideline_properties::Properties;
use tideline_protocol::{ConfigError, Profile};
use tideline_storage::Disk;

use super::BrokerConfig;

pub const CONFIG_PATH: &str = "/config/server.properties";

#[derive(Clone, Debug, Default)]
pub struct ServerProperties(Properties);

impl ServerProperties {
    pub fn parse(file: &[u8]) -> ServerProperties {
        ServerProperties(Properties::parse(file))
    }

    pub fn load(disk: &Disk) -> ServerProperties {
        ServerProperties::parse(&disk.read(CONFIG_PATH).unwrap_or_default())
    }

    pub fn save(&self, disk: &mut Disk) {
        disk.write(CONFIG_PATH, self.0.text().as_bytes());
    }

    pub fn pairs(&self) -> &[(String, String)] {
        self.0.pairs()
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.set(key, value);
    }

    /// Says whether the key was there.
    pub fn unset(&mut self, key: &str) -> bool {
        self.0.unset(key)
    }

    /// Kafka's error, if a broker could not start with it.
    pub fn check(&self, profile: &Profile) -> Result<(), ConfigError> {
        self.config(profile).map(drop)
    }

    /// What may not be read as its author meant, line by line.
    pub fn advice(&self, profile: &Profile) -> Vec<String> {
        self.0.advice(profile.release).iter().map(ToString::to_string).collect()
    }

    pub fn log_dirs(&self, profile: &Profile) -> Result<Vec<String>, ConfigError> {
        self.config(profile).map(|config| config.log_dirs)
    }

    pub(crate) fn config(&self, profile: &Profile) -> Result<BrokerConfig, ConfigError> {
        self.0.check_escapes()?;
        BrokerConfig::read(self.0.pairs(), profile)
    }
}
