//! The table of broker keys, and the manual's copy of it.

use tideline_properties::{Kind, Properties, UpdateMode, broker_key, broker_keys};
use tideline_protocol::Dialect::{V0_10, V3_9};

const MANUAL: &str = include_str!("../../../../docs/configuration.md");

#[test]
fn versions_differ() {
    let facts = |name, dialect| broker_key(name, dialect).map(|key| (key.default, key.update_mode));
    assert_eq!(facts("message.max.bytes", V0_10), Some((Some("1000012"), UpdateMode::ReadOnly)));
    assert_eq!(facts("message.max.bytes", V3_9), Some((Some("1048588"), UpdateMode::ClusterWide)));
    assert_eq!(facts("advertised.listeners", V3_9), Some((None, UpdateMode::PerBroker)));
    assert_eq!(facts("host.name", V0_10), Some((Some(""), UpdateMode::ReadOnly)));
    assert_eq!(facts("host.name", V3_9), None);
    assert_eq!(facts("node.id", V0_10), None);
}

#[test]
fn every_default_is_of_its_type() {
    for key in broker_keys(V0_10).chain(broker_keys(V3_9)) {
        assert_eq!(key.default.and_then(|value| key.kind.objection(value)), None, "{}", key.name);
    }
}

#[test]
fn values_of_the_wrong_type() {
    for (kind, good, bad) in [
        (Kind::Short, "-32768", "32768"),
        (Kind::Int, " +7 ", "2147483648"),
        (Kind::Long, "2147483648", "1e3"),
        (Kind::Double, ".5e-1", "0,5"),
        (Kind::Double, "1", "."),
        (Kind::Boolean, "TRUE", "yes"),
    ] {
        assert_eq!(kind.objection(good), None, "{good}");
        assert!(kind.objection(bad).is_some(), "{bad}");
    }
    let check =
        |text: &str| Properties::parse(text.as_bytes()).check_types(V3_9).map_err(|error| error.0);
    let error = "Invalid value x for configuration num.io.threads: Not a number of type INT";
    assert_eq!(check("num.io.threads=x"), Err(error.into()));
    assert_eq!(check("num.io.threads=x\nnum.io.threads=8"), Ok(()));
    assert_eq!(check(r"log.dirs=C:\users"), Err(r"Malformed \uxxxx encoding.".into()));
}

#[test]
fn the_manual_lists_the_modelled_keys() {
    let default = |name, dialect| match broker_key(name, dialect).map(|key| key.default) {
        None => "no such key".to_owned(),
        Some(None) => "none".to_owned(),
        Some(Some(default)) => format!("`{default}`"),
    };
    let rows = broker_keys(V3_9).filter(|key| key.is_modelled).map(|key| {
        let (old, new) = (default(key.name, V0_10), default(key.name, V3_9));
        let (kind, mode) = (key.kind, key.update_mode);
        format!("| `{}` | {kind} | {old} | {new} | {mode} | {} |\n", key.name, key.meaning)
    });
    let table: String = rows.collect();
    assert!(MANUAL.ends_with(&format!("---|\n{table}")), "The table should be:\n{table}");
    let (old, new) = (broker_keys(V0_10).count(), broker_keys(V3_9).count());
    assert!(
        MANUAL.contains(&format!("all {old} broker keys of Kafka 0.10.2 and all {new} of 3.9"))
    );
}
