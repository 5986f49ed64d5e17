//! Hands each request to the part that serves it.

// A new request must be given a part that serves it.
#![warn(clippy::wildcard_enum_match_arm)]

use std::rc::Rc;

use tideline_base::{Connection, Name};
use tideline_protocol::{
    AdminRequest, AdminResponse, Control, ErrorCode, MetadataResponse, OFFSETS_TOPIC, Request,
    Response, TopicPartition, coordinator_partition,
};

use crate::broker::Parts;
use crate::config::dynamic;
use crate::context::Context;
use crate::topics::Growth;

impl Parts {
    /// A request that is not answered here is parked, and its part answers it later.
    pub(crate) fn serve(&mut self, connection: Connection, request: Rc<Request>, cx: &mut Context) {
        let controller = self.election.controller.as_mut();
        let response = match &*request {
            Request::Produce { acks, timeout, partitions } => {
                return self.replicas.produce(connection, *acks, *timeout, partitions, cx);
            }
            Request::Fetch(fetch) => return self.replicas.fetch(connection, &request, fetch, cx),
            Request::ListOffsets { replica, partitions } => {
                self.replicas.list_offsets(*replica, partitions, cx)
            }
            Request::ListOffsetsV0 { partition, spec, max_offsets } => {
                self.replicas.list_offsets_v0(partition, *spec, *max_offsets, cx)
            }
            Request::DeleteRecords { partitions, timeout } => {
                return self.replicas.delete_records(connection, partitions, *timeout, cx);
            }
            Request::OffsetForLeaderEpoch(partitions) => {
                self.replicas.ends_of_epochs(partitions, cx)
            }
            Request::Metadata { topics, allow_auto_create } => {
                self.metadata(topics, *allow_auto_create, cx)
            }
            Request::Admin(admin) => return self.serve_admin(connection, &request, admin, cx),
            Request::InitProducerId => return self.producer_ids.request(connection, cx),
            Request::FindCoordinator { group } => self.find_coordinator(group, cx),

            Request::LeaderAndIsr { control, .. }
            | Request::UpdateMetadata { control, .. }
            | Request::StopReplica { control, .. } => match self.check_control(control, cx) {
                Ok(()) => return self.obey(connection, &request, cx),
                Err(error) => Response::Error(error),
            },

            Request::CreateTopics { topic, timeout } if controller.is_some() => {
                return self.topics.create_for(connection, topic.clone(), *timeout, cx);
            }
            Request::CreateTopics { .. }
            | Request::ControlledShutdown { .. }
            | Request::AlterPartition { .. }
            | Request::AllocateProducerIds { .. } => match controller {
                Some(controller) => return controller.enqueue_request(connection, request),
                None => Response::Error(ErrorCode::NotController),
            },

            Request::JoinGroup(_)
            | Request::SyncGroup { .. }
            | Request::Heartbeat(_)
            | Request::LeaveGroup(_)
            | Request::OffsetCommit { .. }
            | Request::OffsetFetch { .. }
            | Request::ListGroups
            | Request::DescribeGroups { .. }
            | Request::DeleteGroups { .. }
            | Request::OffsetDelete { .. } => {
                return self.coordinator.serve(connection, &request, cx);
            }
        };
        cx.respond(connection, response);
    }

    fn serve_admin(
        &mut self,
        connection: Connection,
        request: &Rc<Request>,
        admin: &AdminRequest,
        cx: &mut Context,
    ) {
        match (admin, &mut self.election.controller) {
            (AdminRequest::Metadata, _) => {
                let (brokers, controller) = (cx.metadata.brokers.clone(), cx.metadata.controller);
                let topics = cx.metadata.describe_all(cx.profile.release);
                cx.respond(
                    connection,
                    Response::Admin(AdminResponse::Metadata { brokers, controller, topics }),
                );
            }
            (AdminRequest::DescribeConfigs(resource), _) => {
                dynamic::serve(connection, resource, None, cx)
            }
            (AdminRequest::IncrementalAlterConfigs(resource, changes), _) => {
                dynamic::serve(connection, resource, Some(changes), cx)
            }
            (_, None) => cx.respond(connection, Response::Error(ErrorCode::NotController)),
            (AdminRequest::DeleteTopics { topic, timeout }, _) => {
                self.topics.delete(connection, topic, *timeout, cx)
            }
            (AdminRequest::CreatePartitions { topic, count, assignment, timeout }, _) => {
                let growth = Growth {
                    connection,
                    topic: topic.clone(),
                    count: *count as usize,
                    assignment: assignment.clone(),
                };
                self.topics.grow(growth, *timeout, cx);
            }
            (_, Some(controller)) => controller.enqueue_request(connection, request.clone()),
        }
    }

    fn check_control(&mut self, control: &Control, cx: &Context) -> Result<(), ErrorCode> {
        if control.broker_epoch < cx.broker_epoch {
            return Err(ErrorCode::StaleBrokerEpoch);
        }
        if control.controller_epoch < self.controller_epoch {
            return Err(ErrorCode::StaleControllerEpoch);
        }
        self.controller_epoch = control.controller_epoch;
        Ok(())
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "`serve` has sorted them")]
    fn obey(&mut self, connection: Connection, request: &Rc<Request>, cx: &mut Context) {
        match &**request {
            Request::LeaderAndIsr { partitions, .. } => {
                if self.replicas.fetch_missing_configs(connection, request, partitions, cx) {
                    return;
                }
                return self.replicas.take_roles(connection, partitions, cx);
            }
            Request::UpdateMetadata { control, partitions, live_brokers, deleted_topics } => {
                cx.metadata.update(control.controller, live_brokers, partitions, deleted_topics);
                self.coordinator.forget_topics(deleted_topics, cx);
                self.topics.metadata_changed(cx);
            }
            Request::StopReplica { partitions, delete: true, .. } => {
                self.replicas.delete(partitions, cx);
                for partition in partitions {
                    self.coordinator.leadership_changed(partition, &self.replicas, cx);
                }
            }
            Request::StopReplica { partitions, .. } => self.replicas.stop_fetching(partitions),
            _ => unreachable!("only the controller's requests are obeyed"),
        }
        cx.respond(connection, Response::Done);
    }

    fn metadata(&mut self, topics: &[Name], allow_auto_create: bool, cx: &mut Context) -> Response {
        let mut described = Vec::new();
        for topic in topics {
            let partitions = match cx.metadata.describe(topic, cx.profile.release) {
                Some(partitions) => Ok(partitions),
                None if allow_auto_create && cx.config.auto_create_topics => {
                    Err(self.topics.auto_create(topic, cx))
                }
                None => Err(ErrorCode::UnknownTopicOrPartition),
            };
            described.push((topic.clone(), partitions));
        }
        let id_of = |topic: &Name| {
            Some((topic.clone(), cx.metadata.topic(topic)?.last()?.topic_id.clone()?))
        };
        Response::Metadata(MetadataResponse {
            topic_ids: topics.iter().filter_map(id_of).collect(),
            brokers: cx.metadata.brokers.clone(),
            controller: cx.metadata.controller,
            topics: described,
        })
    }

    fn find_coordinator(&mut self, group: &str, cx: &mut Context) -> Response {
        let topic = Name::from(OFFSETS_TOPIC);
        let Some(partitions) = cx.metadata.topic(&topic) else {
            self.topics.auto_create(&topic, cx);
            return Response::Error(ErrorCode::CoordinatorNotAvailable);
        };
        let partition =
            TopicPartition::new(&topic, coordinator_partition(group, partitions.len() as u32));
        let leader = cx.metadata.partition(&partition).and_then(|state| state.leadership.leader);
        match leader.and_then(|leader| cx.metadata.broker(leader)) {
            Some(broker) => Response::FindCoordinator(broker.clone()),
            None => Response::Error(ErrorCode::CoordinatorNotAvailable),
        }
    }
}
