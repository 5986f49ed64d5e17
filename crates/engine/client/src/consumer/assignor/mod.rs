//! How a group's partitions are shared out. Members sort by their ids, as text.

mod sticky;
#[cfg(test)]
mod tests;

use tideline_base::{Map, Name};
use tideline_protocol::{Assignment, Assignor, Subscription, TopicPartition};

/// One member's part, while it is being worked out.
pub(super) struct Share<'a> {
    subscription: &'a Subscription,
    partitions: Vec<TopicPartition>,
}

impl Share<'_> {
    fn reads(&self, topic: &Name) -> bool {
        self.subscription.topics.contains(topic)
    }
}

/// By topic, then by number.
pub(super) fn all_partitions(counts: &Map<Name, usize>) -> Vec<TopicPartition> {
    let mut partitions = Vec::new();
    for (topic, count) in counts.iter() {
        partitions.extend((0..*count as i32).map(|index| TopicPartition::new(topic, index)));
    }
    partitions
}

/// `partitions` are in the order in which they are dealt.
pub(super) fn assign(
    assignor: Assignor,
    members: &[(Name, Subscription)],
    partitions: &[TopicPartition],
) -> Vec<Assignment> {
    let sorted =
        Map::from_iter(members.iter().map(|(id, subscription)| (id.clone(), subscription)));
    let mut shares: Vec<Share> = sorted
        .values()
        .map(|subscription| Share { subscription, partitions: Vec::new() })
        .collect();
    match assignor {
        Assignor::RoundRobin => round_robin(&mut shares, partitions),
        Assignor::Sticky => sticky::eager(&mut shares, partitions),
        Assignor::CooperativeSticky => sticky::cooperative(&mut shares, partitions),
        Assignor::Range => range(&mut shares, partitions),
    }
    let in_order = |share: Share| {
        let set = Map::from_iter(share.partitions.into_iter().map(|partition| (partition, ())));
        set.keys_where(|_, _| true)
    };
    sorted.keys().cloned().zip(shares.into_iter().map(in_order)).collect()
}

/// Each topic goes in runs to its subscribers. The first ones get the surplus, of every topic.
fn range(shares: &mut [Share], partitions: &[TopicPartition]) {
    for of_topic in partitions.chunk_by(|one, next| one.topic == next.topic) {
        let topic = &of_topic[0].topic;
        let (count, among) = (of_topic.len(), shares.iter().filter(|it| it.reads(topic)).count());
        let mut rest = of_topic.iter().cloned();
        for (rank, share) in shares.iter_mut().filter(|it| it.reads(topic)).enumerate() {
            let length = count / among + usize::from(rank < count % among);
            share.partitions.extend(rest.by_ref().take(length));
        }
    }
}

/// The turn carries over from topic to topic, and passes by those who do not subscribe.
fn round_robin(shares: &mut [Share], partitions: &[TopicPartition]) {
    let mut turn = 0;
    for partition in partitions {
        let mut round = (turn..turn + shares.len()).map(|place| place % shares.len());
        if let Some(place) = round.find(|place| shares[*place].reads(&partition.topic)) {
            shares[place].partitions.push(partition.clone());
            turn = place + 1;
        }
    }
}
