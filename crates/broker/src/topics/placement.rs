//! Which names a topic may have, and which brokers hold its replicas.

use tideline_base::join;
use tideline_protocol::{BrokerId, Dialect};

pub(super) fn check_name(name: &str, dialect: Dialect) -> Result<(), String> {
    const ALLOWED: &str = "other than ASCII alphanumerics, '.', '_' and '-'";
    let is_legal = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    let (old, new): (String, String) = match name {
        "" => ("is illegal, can't be empty".into(), "the empty string is not allowed".into()),
        "." | ".." => (r#"cannot be "." or "..""#.into(), format!("'{name}' is not allowed")),
        _ if name.len() > 249 => (
            "is illegal, can't be longer than 249 characters".into(),
            format!("the length of '{name}' is longer than the max allowed length 249"),
        ),
        _ if !name.chars().all(is_legal) => (
            format!("{name} is illegal, contains a character {ALLOWED}"),
            format!("'{name}' contains one or more characters {ALLOWED}"),
        ),
        _ => return Ok(()),
    };
    Err(dialect.pick(format!("topic name {old}"), format!("Topic name is invalid: {new}")))
}

pub(super) fn check_assignment(
    assignment: &[Vec<BrokerId>],
    dialect: Dialect,
) -> Result<(), String> {
    for replicas in assignment {
        if replicas.len() != assignment[0].len() {
            return Err("All partitions should have the same number of replicas".into());
        }
        if (1..replicas.len()).any(|index| replicas[..index].contains(&replicas[index])) {
            let entry = |(index, ids)| format!("{index} -> ArrayBuffer({})", join(ids, ", "));
            let entries = join(assignment.iter().enumerate().map(entry), ", ");
            let map = dialect.pick("Map", "HashMap");
            return Err(format!("Duplicate replica assignment found: {map}({entries})"));
        }
    }
    Ok(())
}

/// Preferred leaders go round the brokers from `start`. Followers sit `shift` places further on,
/// and one more with each lap, so that a dead broker's leaderships scatter.
pub(super) fn spread(
    brokers: &[BrokerId],
    partitions: usize,
    factor: usize,
    start: usize,
    shift: usize,
) -> Vec<Vec<BrokerId>> {
    let count = brokers.len();
    let replicas_of = |partition: usize| {
        let gaps = (0..factor - 1).map(|nth| 1 + (shift + partition / count + nth) % (count - 1));
        [0].into_iter().chain(gaps).map(|gap| brokers[(partition + start + gap) % count]).collect()
    };
    (0..partitions).map(replicas_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replicas_are_spread_as_kafka_spreads_them() {
        let assignment = spread(&[0, 1, 2, 3, 4].map(BrokerId), 10, 3, 0, 0);
        let printed = join(assignment.iter().map(|replicas| join(replicas, "")), " ");
        assert_eq!(printed, "012 123 234 340 401 023 134 240 301 412");
    }
}
