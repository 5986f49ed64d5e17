//! How the leader of a group shares out the partitions.

use tideline_base::{Map, MapExt, Name};
use tideline_protocol::{Assignment, TopicPartition};

/// Each topic's partitions go in runs to its subscribers, sorted by id as text. The first ones
/// get the surplus, of every topic.
pub(super) fn range(
    members: &[(Name, Vec<Name>)],
    partition_counts: &Map<Name, usize>,
) -> Vec<Assignment> {
    let mut sorted =
        Map::from_pairs(members.iter().map(|(id, topics)| (id.clone(), (topics, Vec::new()))));
    for (topic, count) in partition_counts.iter() {
        let mut subscribers: Vec<_> =
            sorted.values_mut().filter(|(topics, _)| topics.contains(topic)).collect();
        let among = subscribers.len();
        let mut partitions = (0..).map(|index| TopicPartition::new(topic, index));
        for (rank, (_, assigned)) in subscribers.iter_mut().enumerate() {
            assigned.extend(
                partitions.by_ref().take(count / among + usize::from(rank < count % among)),
            );
        }
    }
    sorted.into_iter().map(|(id, (_, assigned))| (id, assigned)).collect()
}

#[cfg(test)]
mod tests {
    use tideline_base::join;

    use super::*;

    fn assign(members: &[(&str, &str)], counts: &[(&str, usize)]) -> String {
        let member = |(id, topics): &(&str, &str)| {
            ((*id).into(), topics.split(',').map(Name::from).collect())
        };
        let members: Vec<_> = members.iter().map(member).collect();
        let counts = Map::from_pairs(counts.iter().map(|(topic, count)| ((*topic).into(), *count)));
        let shares = range(&members, &counts);
        join(shares.iter().map(|(id, partitions)| format!("{id}={}", join(partitions, ","))), " ")
    }

    #[test]
    fn early_members_get_the_surplus_of_every_topic() {
        let shares = assign(&[("c9", "a,b"), ("c10", "a,b")], &[("a", 3), ("b", 3)]);
        assert_eq!(shares, "c10=a-0,a-1,b-0,b-1 c9=a-2,b-2");
    }

    #[test]
    fn members_beyond_the_partitions_and_non_subscribers_get_nothing() {
        assert_eq!(assign(&[("x", "b"), ("y", "a"), ("z", "a")], &[("a", 1)]), "x= y=a-0 z=");
    }
}
