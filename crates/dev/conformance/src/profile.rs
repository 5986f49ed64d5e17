use std::fmt;

/// One of Tideline's profiles, and with it the real release that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Profile {
    #[value(name = "0.10")]
    V0_10,
    #[value(name = "3.9")]
    V3_9,
}

impl Profile {
    pub const ALL: [Profile; 2] = [Profile::V0_10, Profile::V3_9];
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Profile::V0_10 => "0.10",
            Profile::V3_9 => "3.9",
        })
    }
}
