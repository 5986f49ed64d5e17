use tideline_base::join;
use tideline_protocol::Assignor::*;

use super::*;

/// Members are written `ID:TOPICS[:OWNED[:GENERATION]]`, and topics `NAME=COUNT`.
fn shares(assignor: Assignor, members: &str, counts: &str) -> String {
    let member = |text: &str| {
        let fields: Vec<&str> = text.split(':').collect();
        let items = |at: usize| fields.get(at).into_iter().flat_map(|it| it.split_terminator(','));
        let subscription = Subscription {
            topics: items(1).map(Name::from).collect(),
            owned: items(2).filter_map(TopicPartition::parse).collect(),
            previous: None,
            generation: fields.get(3).map_or(1, |number| number.parse().unwrap()),
        };
        (Name::from(fields[0]), subscription)
    };
    let members: Vec<_> = members.split(' ').map(member).collect();
    let count = |(topic, count): (&str, &str)| (topic.into(), count.parse().unwrap());
    let counts = counts.split(' ').filter_map(|text| text.split_once('=')).map(count);
    let shares = assign(assignor, &members, &all_partitions(&Map::from_iter(counts)));
    join(shares.iter().map(|(id, partitions)| format!("{id}={}", join(partitions, ","))), " ")
}

#[test]
fn range_gives_early_members_the_surplus_of_every_topic() {
    assert_eq!(shares(Range, "c9:a,b c10:a,b", "a=3 b=3"), "c10=a-0,a-1,b-0,b-1 c9=a-2,b-2");
}

#[test]
fn round_robin_keeps_its_turn_from_topic_to_topic() {
    assert_eq!(shares(RoundRobin, "x:a,b y:a,b", "a=3 b=3"), "x=a-0,a-2,b-1 y=a-1,b-0,b-2");
}

#[test]
fn the_first_members_are_served_first() {
    for assignor in [Range, RoundRobin] {
        assert_eq!(shares(assignor, "x:a y:a", "a=1"), "x=a-0 y=");
        assert_eq!(shares(assignor, "x:a y:a", "a=2"), "x=a-0 y=a-1");
        assert_eq!(shares(assignor, "x:a,b", "a=1 b=2 c=3"), "x=a-0,b-0,b-1");
    }
}

#[test]
fn a_topic_goes_only_to_its_subscribers() {
    for assignor in [Range, RoundRobin] {
        assert_eq!(shares(assignor, "x:a y:a,b z:a", "a=3 b=2"), "x=a-0 y=a-1,b-0,b-1 z=a-2");
    }
    for assignor in Assignor::ALL {
        assert_eq!(shares(assignor, "x:b y:a z:a", "a=1"), "x= y=a-0 z=");
        assert_eq!(shares(assignor, "x:", ""), "x=");
    }
}

#[test]
fn sticky_moves_only_what_balance_needs() {
    assert_eq!(shares(Sticky, "x:a y:a z:a", "a=5"), "x=a-0,a-3 y=a-1,a-4 z=a-2");
    let after_a_leave = shares(Sticky, "y:a:a-1,a-4 z:a:a-2", "a=5");
    assert_eq!(after_a_leave, "y=a-1,a-3,a-4 z=a-0,a-2");
    let after_a_join = shares(Sticky, "w:a x:a:a-0,a-1,a-2 y:a:a-3,a-4,a-5", "a=6");
    assert_eq!(after_a_join, "w=a-2,a-5 x=a-0,a-1 y=a-3,a-4");
}

#[test]
fn sticky_evens_out_differing_subscriptions() {
    let shares = shares(Sticky, "x:a y:a,b z:a,b,c", "a=1 b=2 c=3");
    assert_eq!(shares, "x=a-0 y=b-0,b-1 z=c-0,c-1,c-2");
}

#[test]
fn the_later_generation_wins_a_contested_partition() {
    assert_eq!(shares(Sticky, "x:a:a-0:1 y:a:a-0:2", "a=2"), "x=a-1 y=a-0");
}

#[test]
fn cooperative_sticky_hands_over_in_a_second_round() {
    assert_eq!(shares(CooperativeSticky, "x:a:a-0,a-1,a-2 y:a", "a=4"), "x=a-0,a-1 y=a-3");
    assert_eq!(shares(CooperativeSticky, "x:a:a-0,a-1 y:a:a-3", "a=4"), "x=a-0,a-1 y=a-2,a-3");
}
