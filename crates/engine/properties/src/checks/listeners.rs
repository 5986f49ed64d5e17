//! A broker's listeners: their form, and the settings that name one.

use std::net::IpAddr;

use tideline_base::Release::V3_9;
use tideline_base::join;
use tideline_protocol::Exception::{Config, IllegalArgument};
use tideline_protocol::{ConfigError, Release};

use super::broker::speaks;
use super::value::is_digits;
use super::{Verdict, ensure, items, require, trim};
use crate::Settings;
use crate::advice::blame;

const PROTOCOLS: &str = "listener.security.protocol.map";
const INTER_BROKER: &str = "inter.broker.listener.name";
const CONTROL_PLANE: &str = "control.plane.listener.name";

/// Each listener's name and security protocol, in capitals.
type Protocols = Vec<(String, String)>;

#[derive(Clone)]
struct Listener {
    name: String,
    host: String,
    port: i32,
}

/// `KEY:VALUE,KEY:VALUE`
pub(super) fn map<'a>(
    broker: &Settings<'a>,
    key: &'static str,
) -> Result<Vec<(&'a str, &'a str)>, ConfigError> {
    let entries = items(broker.text(key).trim_end_matches(',')).map(|entry| {
        entry.rsplit_once(':').map(|(name, value)| (trim(name), trim(value))).ok_or_else(|| {
            IllegalArgument.saying(format!(
                "Error parsing configuration property '{key}': String index out of range: -1"
            ))
        })
    });
    entries.collect()
}

pub(super) fn is_security_protocol(name: &str, release: Release) -> bool {
    matches!(name, "PLAINTEXT" | "SSL" | "SASL_PLAINTEXT" | "SASL_SSL")
        || (name == "TRACE" && release < V3_9)
}

fn security_protocol(typed: &str, key: &str, release: Release) -> Result<String, ConfigError> {
    let name = typed.to_uppercase();
    let message = format!("Invalid security protocol `{typed}` defined in {key}");
    ensure(is_security_protocol(&name, release), Config, message).map(|()| name)
}

fn protocol_of<'a>(listener: &str, protocols: &'a Protocols) -> Option<&'a str> {
    protocols.iter().rfind(|(name, _)| name == listener).map(|(_, protocol)| protocol.as_str())
}

pub(super) fn is_host(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-%._:".contains(&byte))
}

/// `NAME://HOST:PORT`
fn listener(text: &str, protocols: &Protocols) -> Result<Listener, String> {
    let malformed = || format!("Unable to parse {text} to a broker endpoint");
    let (name, address) = text.rsplit_once("://").ok_or_else(malformed)?;
    let (host, port) = address.rsplit_once(':').ok_or_else(malformed)?;
    let host = host.strip_prefix('[').unwrap_or(host);
    let (name, host) = (name.to_uppercase(), host.strip_suffix(']').unwrap_or(host));
    if !is_host(host) || !is_digits(port.strip_prefix('-').unwrap_or(port)) {
        return Err(malformed());
    }
    let port = port.parse().map_err(|_| format!("For input string: \"{port}\""))?;
    match protocol_of(&name, protocols) {
        Some(_) => Ok(Listener { name, host: host.into(), port }),
        None => Err(format!("No security protocol defined for listener {name}")),
    }
}

fn parse(list: &str, protocols: &Protocols) -> Result<Vec<Listener>, ConfigError> {
    let entries = items(list).filter(|entry| !entry.is_empty());
    let parsed: Result<Vec<_>, _> = entries.map(|entry| listener(entry, protocols)).collect();
    parsed.map_err(|cause| {
        IllegalArgument.saying(format!("Error creating broker listeners from '{list}': {cause}"))
    })
}

fn has_repeats<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.windows(2).any(|pair| pair[0] == pair[1])
}

fn check_names(listeners: &[Listener], list: &str) -> Verdict {
    let message = format!("Each listener must have a different name, listeners: {list}");
    require(!has_repeats(listeners.iter().map(|it| &it.name)), message)
}

/// 3.9 lets an IPv4 and an IPv6 address share one.
fn check_ports(listeners: &[Listener], list: &str, release: Release) -> Verdict {
    let mut uses: Vec<(i32, Option<bool>)> = Vec::new();
    for Listener { host, port, .. } in listeners.iter().filter(|it| it.port != 0) {
        let address = host.parse::<IpAddr>().ok().filter(|_| release >= V3_9);
        uses.push((*port, address.map(|address| address.is_ipv4())));
    }
    uses.sort_unstable();
    for sharers in uses.chunk_by(|one, next| one.0 == next.0) {
        let port = sharers[0].0;
        let pair = format!(
            "If you have two listeners on the same port then one needs to be IPv4 and the other IPv6, listeners: {list}, port: {port}"
        );
        match sharers {
            [_] | [(_, Some(false)), (_, Some(true))] => Ok(()),
            [(_, None), (_, None), ..] => {
                require(false, format_args!("Each listener must have a different port, listeners: {list}"))
            }
            [(_, Some(_)), (_, Some(_))] => require(false, pair),
            _ => Err(IllegalArgument.saying(format!(
                "Each listener must have a different port unless exactly one listener has an IPv4 address and the other IPv6 address, listeners: {list}, port: {port}"
            ))),
        }?;
    }
    Ok(())
}

/// Those that it listens on, and those that it tells others of.
fn read(broker: &Settings, protocols: &Protocols) -> Result<[Vec<Listener>; 2], ConfigError> {
    // 0.10 still has separate keys for the host and the port of its one listener.
    let plain = |host: &str, port| format!("PLAINTEXT://{host}:{}", broker.number(port));
    let host = broker.text("host.name");
    let list = broker.value("listeners").map_or_else(|| plain(host, "port"), str::to_owned);
    let bound = parse(&list, protocols)?;
    check_names(&bound, &list)?;
    check_ports(&bound, &list, broker.release)?;
    let by_parts = match ["advertised.host.name", "advertised.port"].map(|it| broker.given(it)) {
        [None, None] => None,
        [name, None] => Some(plain(name.unwrap_or(host), "port")),
        [name, Some(_)] => Some(plain(name.unwrap_or(host), "advertised.port")),
    };
    let Some(list) = broker.given("advertised.listeners").map(str::to_owned).or(by_parts) else {
        return Ok([bound.clone(), bound]);
    };
    let advertised = parse(&list, protocols)?;
    check_names(&advertised, &list)?;
    if broker.release < V3_9 {
        check_ports(&advertised, &list, broker.release)?;
    }
    Ok([bound, advertised])
}

/// Its name and its security protocol.
fn inter_broker(broker: &Settings, protocols: &Protocols) -> Result<[String; 2], ConfigError> {
    const PROTOCOL: &str = "security.inter.broker.protocol";
    let Some(name) = broker.given(INTER_BROKER).map(str::to_uppercase) else {
        let protocol = security_protocol(broker.text(PROTOCOL), PROTOCOL, broker.release)?;
        return Ok([protocol.clone(), protocol]);
    };
    let message = format!("Only one of {INTER_BROKER} and {PROTOCOL} should be set.");
    ensure(broker.given(PROTOCOL).is_none(), Config, message)?;
    let protocol = protocol_of(&name, protocols).ok_or_else(|| {
        Config.saying(format!(
            "Listener with name {name} defined in {INTER_BROKER} not found in {PROTOCOLS}."
        ))
    })?;
    Ok([name, protocol.into()])
}

pub(super) fn check(broker: &Settings) -> Verdict {
    let (release, mut protocols) = (broker.release, Protocols::new());
    for (name, protocol) in map(broker, PROTOCOLS)? {
        protocols.push((name.to_uppercase(), security_protocol(protocol, PROTOCOLS, release)?));
    }
    let [bound, mut advertised] = read(broker, &protocols)?;
    advertised.retain(|it| broker.list("controller.listener.names").all(|name| name != it.name));
    let has = |listeners: &[Listener], name: &str| listeners.iter().any(|it| it.name == name);
    let [bound_names, options] =
        [&bound, &advertised].map(|listeners| join(listeners.iter().map(|it| &it.name), ","));
    for name in broker.list("early.start.listeners").filter(|name| !name.is_empty()) {
        let message = format!(
            "early.start.listeners contains listener {name}, but this is not contained in listeners or controller.listener.names"
        );
        ensure(has(&bound, name), Config, message)?;
    }
    let is_new = release >= V3_9;
    let message = "There must be at least one broker advertised listener.";
    require(!is_new || !advertised.is_empty(), message)?;
    let is_advertised = |key: &str, name: &str| {
        let message = format!(
            "{key} must be a listener name defined in advertised.listeners. The valid options based on currently configured listeners are {options}"
        );
        require(has(&advertised, name), message)
    };
    for key in [INTER_BROKER, CONTROL_PLANE].into_iter().filter(|_| is_new) {
        let message = "The provided listener name is null or empty string";
        ensure(broker.given(key) != Some(""), Config, message)
            .map_err(|error| error.advising(blame(key)))?;
    }
    let [name, protocol] = inter_broker(broker, &protocols)?;
    is_advertised(INTER_BROKER, &name)?;
    let message = format!(
        "advertised.listeners listener names must be equal to or a subset of the ones defined in listeners. Found {options}. The valid options based on the current configuration are {bound_names}"
    );
    require(advertised.iter().all(|it| has(&bound, &it.name)), message)?;
    require(
        !is_new || advertised.iter().all(|it| it.host != "0.0.0.0"),
        "advertised.listeners cannot use the nonroutable meta-address 0.0.0.0. Use a routable IP address.",
    )?;
    if let Some(control) = broker.given(CONTROL_PLANE).map(str::to_uppercase) {
        let message =
            format!("Listener with {control} defined in {CONTROL_PLANE} not found in {PROTOCOLS}.");
        ensure(protocol_of(&control, &protocols).is_some(), Config, message)?;
        is_advertised(CONTROL_PLANE, &control)?;
        let message = format!(
            "{CONTROL_PLANE}, when defined, should have a different value from the inter broker listener name. Currently they both have the value ListenerName({control})"
        );
        require(control != name, message)?;
    }
    if protocol.starts_with("SASL_") { check_sasl(broker, &name) } else { Ok(()) }
}

fn check_sasl(broker: &Settings, listener: &str) -> Verdict {
    const ENABLED: &str = "sasl.enabled.mechanisms";
    let mechanism = broker.text("sasl.mechanism.inter.broker.protocol");
    let message = format!(
        "Only GSSAPI mechanism is supported for inter-broker communication with SASL when inter.broker.protocol.version is set to {}",
        broker.text("inter.broker.protocol.version")
    );
    require(mechanism == "GSSAPI" || speaks(broker, "0.10.0-IV1"), message)?;
    let own_key = format!("listener.name.{}.{ENABLED}", listener.to_lowercase());
    let own = broker.pairs.iter().rfind(|(key, _)| *key == own_key);
    let own = own.filter(|_| broker.release >= V3_9).map(|(_, list)| list.as_str());
    let message = format!(
        "sasl.mechanism.inter.broker.protocol must be included in {ENABLED} when SASL is used for inter-broker communication"
    );
    require(items(own.unwrap_or(broker.text(ENABLED))).any(|it| it == mechanism), message)
}
