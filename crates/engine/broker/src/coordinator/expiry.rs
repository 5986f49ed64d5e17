//! How committed offsets end, and a group with the last of them.

use tideline_base::Name;
use tideline_protocol::{GroupState, TopicPartition};

use super::{Coordinator, Group, Purpose, records};
use crate::BrokerEvent;
use crate::context::Context;
use crate::timer::Timer;

pub(super) fn schedule(cx: &mut Context) {
    if cx.fx.deadline(Timer::OffsetExpiry).is_none() {
        cx.after(cx.config.offsets_retention_check_interval, Timer::OffsetExpiry);
    }
}

impl Group {
    /// Absent while its members keep the offset alive.
    fn expiry_of(&self, partition: &TopicPartition, retention_ms: i64) -> Option<i64> {
        let stored = &self.offsets[partition];
        let since = match self.state {
            _ if stored.expires_at.is_some() => return stored.expires_at,
            GroupState::Empty => self.stored_at.unwrap_or(stored.timestamp),
            GroupState::Stable if !self.is_subscribed_to(&partition.topic) => stored.timestamp,
            _ => return None,
        };
        Some(since.saturating_add(retention_ms))
    }
}

impl Coordinator {
    pub(crate) fn expire_offsets(&mut self, cx: &mut Context) {
        let (now, retention_ms) = (cx.now().timestamp(), cx.config.offsets_retention.0 as i64);
        let has_expired = |group: &Group, partition: &TopicPartition| {
            group.expiry_of(partition, retention_ms).is_some_and(|expiry| expiry <= now)
        };
        for group in self.groups.keys_where(|_, _| true) {
            let partitions = self.drop_offsets(&group, &has_expired, cx);
            if !partitions.is_empty() {
                cx.emit(BrokerEvent::OffsetsExpired { group, partitions });
            }
        }
        schedule(cx);
    }

    /// Offsets in a deleted topic would mislead whoever reads a new one of that name.
    pub(crate) fn forget_topics(&mut self, topics: &[Name], cx: &mut Context) {
        for name in self.groups.keys_where(|_, _| !topics.is_empty()) {
            self.drop_offsets(&name, &|_, partition| topics.contains(&partition.topic), cx);
        }
    }

    /// An empty group that is left with no offsets goes too.
    pub(super) fn drop_offsets(
        &mut self,
        name: &Name,
        is_doomed: &dyn Fn(&Group, &TopicPartition) -> bool,
        cx: &mut Context,
    ) -> Vec<TopicPartition> {
        let group = &mut self.groups[name];
        let doomed = group.offsets.keys_where(|partition, _| is_doomed(group, partition));
        group.offsets.retain(|partition, _| !doomed.contains(partition));
        let is_dead = group.state == GroupState::Empty
            && group.offsets.is_empty()
            && group.pending_ids.is_empty();
        let had_members = is_dead && group.generation > 0;
        if had_members || !doomed.is_empty() {
            let records =
                records::encode_tombstones(name, &doomed, had_members, &cx.profile, cx.now());
            self.write(name, Purpose::Tombstones, records, cx);
        }
        if is_dead {
            self.groups.remove(name);
            cx.emit(BrokerEvent::GroupRemoved { group: name.clone() });
        }
        doomed
    }
}
