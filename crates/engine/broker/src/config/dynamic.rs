//! Settings that change while a broker runs. They live under `/config`, and a numbered
//! notification tells every broker which entity to read again.

use tideline_base::{Connection, Map, Name};
use tideline_properties::{Scope, check_dynamic, check_topic, check_transition};
use tideline_protocol::{
    AdminResponse, ConfigEntry, ConfigError, ConfigResource, ConfigSource, ErrorCode, Exception,
    Response, znodes,
};
use tideline_zookeeper::{CreateMode, Op, Outcome, children, data};

use super::topic::overrides_in;
use super::{BrokerConfig, Pairs};
use crate::BrokerEvent;
use crate::broker::Parts;
use crate::context::{self, Context};

type Changes = Vec<(String, Option<String>)>;

#[derive(Clone, Debug)]
pub(crate) enum Call {
    ListNotifications,
    Notifications,
    Entities(Vec<Name>),
    Describe(Connection, ConfigResource),
    Alter(Connection, ConfigResource, Changes),
    Altered(Connection),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DynamicConfig {
    last_notification: Name,
    pub(crate) cluster_wide: Pairs,
    pub(crate) own: Pairs,
}

fn path(entity: &str) -> String {
    format!("/config/{entity}")
}

fn call(call: Call, ops: Vec<Op>, cx: &mut Context) {
    if !ops.is_empty() {
        cx.call(context::Call::Config(call), ops);
    }
}

fn read_entities(entities: Vec<Name>, cx: &mut Context) {
    let ops = entities.iter().map(|entity| Op::get(path(entity))).collect();
    call(Call::Entities(entities), ops, cx);
}

pub(crate) fn watch_notifications(cx: &mut Context) {
    call(
        Call::ListNotifications,
        vec![Op::GetChildren { path: znodes::CONFIG_CHANGES.into(), watch: true }],
        cx,
    );
}

pub(crate) fn read_broker_configs(cx: &mut Context) {
    if cx.profile.controller.has_dynamic_broker_configs {
        read_entities(vec![znodes::DEFAULT_BROKER.into(), format!("brokers/{}", cx.id).into()], cx);
    }
}

/// Describes the resource, or with `changes` alters it.
pub(crate) fn serve(
    connection: Connection,
    resource: &ConfigResource,
    changes: Option<&Changes>,
    cx: &mut Context,
) {
    if matches!(resource, ConfigResource::Topic(topic) if cx.metadata.topic(topic).is_none()) {
        return cx.respond(connection, Response::Error(ErrorCode::UnknownTopicOrPartition));
    }
    let next = match changes {
        Some(changes) => Call::Alter(connection, resource.clone(), changes.clone()),
        None => Call::Describe(connection, resource.clone()),
    };
    call(next, vec![Op::get(path(&resource.entity_path()))], cx);
}

impl Parts {
    pub(crate) fn config_call_done(&mut self, done: Call, outcomes: &[Outcome], cx: &mut Context) {
        match done {
            Call::ListNotifications => {
                let names = children(&outcomes[0]);
                let unseen =
                    names.iter().filter(|name| **name > self.dynamic_config.last_notification);
                call(
                    Call::Notifications,
                    unseen
                        .map(|name| Op::get(format!("{}/{name}", znodes::CONFIG_CHANGES)))
                        .collect(),
                    cx,
                );
                self.dynamic_config.last_notification = names.last().cloned().unwrap_or_default();
            }
            Call::Notifications => {
                let texts = outcomes.iter().filter_map(data);
                read_entities(texts.filter_map(znodes::decode_config_change).collect(), cx);
            }
            Call::Entities(entities) => {
                for (entity, znode) in
                    entities.into_iter().zip(outcomes).filter(|(_, znode)| znode.is_ok())
                {
                    self.apply(entity, overrides_in(znode), cx);
                }
            }
            Call::Describe(connection, resource) => {
                let entries =
                    self.dynamic_config.describe(&resource, &overrides_in(&outcomes[0]), cx);
                cx.respond(connection, Response::Admin(AdminResponse::DescribeConfigs(entries)));
            }
            Call::Alter(connection, resource, changes) => {
                match self.dynamic_config.alter(&resource, &changes, &outcomes[0], cx) {
                    Ok(ops) => call(Call::Altered(connection), ops, cx),
                    Err((code, message)) => {
                        cx.respond(connection, Response::TopicRefused(code, message))
                    }
                }
            }
            Call::Altered(connection) => cx.respond(connection, Response::Done),
        }
    }

    fn apply(&mut self, entity: Name, overrides: Pairs, cx: &mut Context) {
        let topic = entity.strip_prefix("topics/").map(Name::from);
        if topic.is_none() {
            let dynamic = &mut self.dynamic_config;
            let layer = match &*entity {
                _ if !cx.profile.controller.has_dynamic_broker_configs => return,
                znodes::DEFAULT_BROKER => &mut dynamic.cluster_wide,
                own if own == format!("brokers/{}", cx.id) => &mut dynamic.own,
                _ => return,
            };
            *layer = overrides.clone();
            // Of what Tideline models, only the defaults for topics can change on a running broker.
            let layers = [&cx.config.file[..], &dynamic.cluster_wide, &dynamic.own].concat();
            if let Ok(config) = BrokerConfig::read(&layers, &cx.profile) {
                (cx.config.topic_defaults, cx.config.in_force) = (config.topic_defaults, layers);
            }
        }
        let change = topic.as_ref().map(|topic| (topic, &overrides[..]));
        self.replicas.reconfigure(change, cx);
        if let Some(controller) = &mut self.election.controller {
            controller.config_changed(change, cx);
        }
        cx.emit(BrokerEvent::ConfigChanged { entity, overrides });
    }
}

impl DynamicConfig {
    fn describe(
        &self,
        resource: &ConfigResource,
        stored: &Pairs,
        cx: &Context,
    ) -> Vec<ConfigEntry> {
        use ConfigSource::*;
        let release = cx.profile.release;
        let (own, cluster_wide, file) = (
            (DynamicBroker, &self.own),
            (DynamicDefaultBroker, &self.cluster_wide),
            (StaticBroker, &cx.config.file),
        );
        let layers = match resource {
            ConfigResource::Topic(_) => vec![(DynamicTopic, stored), own, cluster_wide, file],
            ConfigResource::Broker(Some(_)) => vec![(DynamicBroker, stored), cluster_wide, file],
            ConfigResource::Broker(_) => vec![(DynamicDefaultBroker, stored)],
        };
        let mut entries: Map<&str, Vec<_>> = Map::new();
        for (source, pairs) in layers {
            for (name, value) in pairs.iter().rev() {
                let key = match resource {
                    ConfigResource::Topic(_) if source != DynamicTopic => (Scope::Topic
                        .keys(release))
                    .iter()
                    .find(|key| key.broker_names().next() == Some(name))
                    .map(|key| key.name),
                    _ => Some(name.as_str()),
                };
                key.into_iter().for_each(|key| {
                    entries.entry(key).or_default().push((source, name.clone(), value.clone()))
                });
            }
        }
        let entry = |(key, mut synonyms): (&str, Vec<_>)| {
            let topic_key = Scope::Topic.key(key, release);
            let name = topic_key.and_then(|key| key.broker_names().next()).unwrap_or(key);
            let built_in = Scope::Broker.key(name, release).and_then(|known| known.default);
            synonyms.extend(built_in.map(|value| (Default, name.to_owned(), value.to_owned())));
            ConfigEntry { key: key.to_owned(), synonyms }
        };
        entries.into_iter().map(entry).collect()
    }

    fn check(
        &self,
        resource: &ConfigResource,
        overrides: &Pairs,
        cx: &Context,
    ) -> Result<(), (ErrorCode, String)> {
        let (release, config) = (cx.profile.release, &cx.config);
        let (cluster_wide, own) = match resource {
            ConfigResource::Topic(topic) => {
                let verdict = check_topic(overrides, Some(&config.in_force), release);
                return verdict.map(drop).map_err(|error| refuse_for_topic(topic, &error));
            }
            ConfigResource::Broker(None) => (overrides, &self.own),
            ConfigResource::Broker(_) => (&self.cluster_wide, overrides),
        };
        let layers = [&config.file[..], cluster_wide, own].concat();
        check_dynamic(overrides, *resource != ConfigResource::Broker(None), release)
            .and_then(|_| BrokerConfig::read(&layers, &cx.profile))
            .and_then(|_| check_transition(&config.in_force, &layers, release))
            .map_err(|error| (ErrorCode::InvalidRequest, error.to_string()))
    }

    fn alter(
        &self,
        resource: &ConfigResource,
        changes: &Changes,
        znode: &Outcome,
        cx: &Context,
    ) -> Result<Vec<Op>, (ErrorCode, String)> {
        let mut overrides = overrides_in(znode);
        for (key, value) in changes {
            overrides.retain(|(other, _)| other != key);
            overrides.extend(value.clone().map(|value| (key.clone(), value)));
        }
        self.check(resource, &overrides, cx)?;
        let (entity, data) = (resource.entity_path(), znodes::encode_topic_config(&overrides));
        let write = match znode {
            Ok(_) => Op::set(path(&entity), data, None),
            Err(_) => Op::create(path(&entity), Some(data), CreateMode::Persistent),
        };
        let notification = format!("{}/config_change_", znodes::CONFIG_CHANGES);
        Ok(vec![
            write,
            Op::create(
                notification,
                Some(znodes::encode_config_change(&entity)),
                CreateMode::PersistentSequential,
            ),
        ])
    }
}

fn refuse_for_topic(topic: &str, error: &ConfigError) -> (ErrorCode, String) {
    let message = match error.exception == Some(Exception::InvalidConfiguration) {
        true => error.to_string(),
        false => format!(
            "Invalid config value for resource ConfigResource(type=TOPIC, name='{topic}'): {error}"
        ),
    };
    (ErrorCode::InvalidConfig, message)
}
