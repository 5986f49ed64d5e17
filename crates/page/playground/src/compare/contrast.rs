//! The pairs of settings that can be compared, and how each is written into a run.

const UNCLEAN: &str = "unclean.leader.election.enable=";

/// What differs between the two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contrast {
    Truncation,
    Acks,
    Election,
}

impl Contrast {
    pub const ALL: [Contrast; 3] = [Contrast::Truncation, Contrast::Acks, Contrast::Election];

    pub fn name(self) -> &'static str {
        match self {
            Contrast::Truncation => "HW or epoch truncation",
            Contrast::Acks => "acks=1 or all",
            Contrast::Election => "Clean or unclean election",
        }
    }

    pub(super) fn sides(self) -> [&'static str; 2] {
        match self {
            Contrast::Truncation => ["HW truncation", "Epoch truncation"],
            Contrast::Acks => ["acks=1", "acks=all"],
            Contrast::Election => ["Clean election", "Unclean election"],
        }
    }

    /// Commands that bring the difference out. The first line says what they do.
    pub(super) fn example(self) -> &'static str {
        match self {
            Contrast::Truncation => include_str!("../../scenes/compare-truncation.tide"),
            Contrast::Acks => include_str!("../../scenes/compare-acks.tide"),
            Contrast::Election => include_str!("../../scenes/compare-election.tide"),
        }
    }

    /// The line as this side runs it.
    pub(super) fn rewrite(self, side: usize, line: &str) -> String {
        let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (dropped, added): (&[(&str, &str)], String) = match (self, command) {
            // Only 3.9's messages carry epochs.
            (Contrast::Truncation, "cluster") => (
                &[("--profile", ""), ("--truncation", "")],
                format!(" --profile 3.9 --truncation {}", ["hw", "epoch"][side]),
            ),
            (Contrast::Acks, "produce" | "producer") => {
                (&[("--acks", ""), ("--set", "acks=")], format!(" --acks {}", ["1", "all"][side]))
            }
            (Contrast::Election, "cluster") => {
                (&[("--set", UNCLEAN)], format!(" --set {UNCLEAN}{}", side == 1))
            }
            (Contrast::Election, "topic") => (&[("--config", UNCLEAN)], String::new()),
            _ => return line.to_owned(),
        };
        let is_dropped = |flag: &str, value: &str| {
            dropped.iter().any(|(name, start)| flag == *name && value.starts_with(start))
        };
        let (mut kept, mut words) = (format!("{command}{added}"), rest.split(' ').peekable());
        while let Some(word) = words.next() {
            let is_attached =
                word.split_once('=').is_some_and(|(flag, value)| is_dropped(flag, value));
            if !is_attached && words.next_if(|value| is_dropped(word, value)).is_none() {
                kept.extend([" ", word]);
            }
        }
        kept.trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_replaces_the_one_that_a_line_had() {
        let acks = |line| Contrast::Acks.rewrite(0, line);
        assert_eq!(
            acks("produce t 'a  b' --acks=all --key k"),
            "produce --acks 1 t 'a  b' --key k"
        );
        assert_eq!(
            acks("producer p --set acks=0 --set retries=1"),
            "producer --acks 1 p --set retries=1"
        );
        assert_eq!(acks("kill b1"), "kill b1");
        assert_eq!(
            Contrast::Truncation.rewrite(1, "cluster --profile 0.10"),
            "cluster --profile 3.9 --truncation epoch"
        );
    }
}
