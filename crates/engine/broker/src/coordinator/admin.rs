//! What a coordinator does for `kafka-consumer-groups.sh`.

use tideline_base::Name;
use tideline_protocol::{
    ErrorCode, GroupDescription, GroupState, MemberDescription, Response, TopicPartition,
};

use super::{Coordinator, Member};
use crate::context::Context;

impl Coordinator {
    pub(super) fn list(&self) -> Response {
        Response::ListGroups(self.groups().map(|(name, it)| (name.clone(), it.state)).collect())
    }

    pub(super) fn describe(&self, name: &Name) -> Response {
        let group = self.groups.get(name);
        let state = group.map_or(GroupState::Dead, |group| group.state);
        let is_stable = state == GroupState::Stable;
        let describe = |member: &Member| MemberDescription {
            id: member.id.clone(),
            client_id: member.client_id.clone(),
            client_host: member.client_host.clone(),
            assignment: if is_stable { member.assignment.clone() } else { Vec::new() },
        };
        Response::DescribeGroups(GroupDescription {
            state,
            assignor: group.and_then(|group| group.assignor).filter(|_| is_stable),
            members: group.into_iter().flat_map(|group| &group.members).map(describe).collect(),
        })
    }

    pub(super) fn delete(&mut self, name: &Name, cx: &mut Context) -> Result<Response, ErrorCode> {
        if self.groups.get(name).ok_or(ErrorCode::GroupIdNotFound)?.state != GroupState::Empty {
            return Err(ErrorCode::NonEmptyGroup);
        }
        self.drop_offsets(name, &|_, _| true, cx);
        Ok(Response::Done)
    }

    pub(super) fn delete_offsets(
        &mut self,
        name: &Name,
        partitions: &[TopicPartition],
        cx: &mut Context,
    ) -> Result<Response, ErrorCode> {
        let group = self.groups.get(name).ok_or(ErrorCode::GroupIdNotFound)?;
        let outcome = |partition: &TopicPartition| match cx.metadata.partition(partition) {
            None => Err(ErrorCode::UnknownTopicOrPartition),
            _ if group.is_subscribed_to(&partition.topic) => Err(ErrorCode::GroupSubscribedToTopic),
            _ => Ok(()),
        };
        let outcomes: Vec<_> = partitions.iter().map(|it| (it.clone(), outcome(it))).collect();
        self.drop_offsets(
            name,
            &|_, partition| outcomes.contains(&(partition.clone(), Ok(()))),
            cx,
        );
        Ok(Response::OffsetDelete(outcomes))
    }
}
