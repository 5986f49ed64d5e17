//! Reads the records of `__consumer_offsets`.

use anyhow::{Result, bail, ensure};

use crate::decode::{Decoder, assignment};
use crate::outcome::list;

/// A record's key and value, as text.
pub(crate) fn describe(key: &[u8], value: Option<&[u8]>) -> Result<(String, String)> {
    let mut key = Decoder(key);
    let (key_version, group) = (key.i16()?, key.string()?);
    let (subject, read): (_, fn(&mut Decoder) -> Result<String>) = match key_version {
        0 | 1 => (format!("offset {group} {}-{}", key.string()?, key.i32()?), committed_offset),
        2 => (format!("group {group}"), membership),
        _ => bail!("unknown key version {key_version}"),
    };
    let Some(mut value) = value.map(Decoder) else {
        return Ok((subject, "deleted".to_owned()));
    };
    let text = read(&mut value)?;
    ensure!(value.0.is_empty(), "{subject} has bytes after its last field");
    Ok((subject, text))
}

fn committed_offset(value: &mut Decoder) -> Result<String> {
    let version = value.i16()?;
    let mut text = format!("v{version} offset={}", value.i64()?);
    if version >= 3 {
        text += &format!(" epoch={}", value.i32()?);
    }
    let (metadata, committed) = (value.string()?, value.i64()?);
    text += &format!(" metadata={metadata:?} time={committed}");
    if version == 1 {
        text += &format!(" retention={}", value.i64()? - committed);
    }
    Ok(text)
}

fn membership(value: &mut Decoder) -> Result<String> {
    let (version, kind, generation) = (value.i16()?, value.string()?, value.i32()?);
    let (protocol, leader) = (value.string()?, value.string()?);
    let mut text = format!("v{version} {kind} generation={generation} {protocol} leader={leader}");
    if version >= 2 {
        text += &format!(" time={}", value.i64()?);
    }
    let mut members = value.array(|member| self::member(member, version))?;
    members.sort();
    Ok(format!("{text} {}", list(members)))
}

fn member(value: &mut Decoder, version: i16) -> Result<String> {
    let mut text = value.string()?;
    if version >= 3 {
        text += &format!(" instance={}", value.string()?);
    }
    text += &format!(" client={} host={}", value.string()?, value.string()?);
    if version >= 1 {
        text += &format!(" rebalance={}", value.i32()?);
    }
    text += &format!(" session={}", value.i32()?);
    let mut subscription = Decoder(value.bytes()?);
    text += &format!(" subscription=v{}", subscription.i16()?);
    text += &list(subscription.array(Decoder::string)?);
    Ok(format!("{text} assignment={}", list(assignment(value.bytes()?)?)))
}
