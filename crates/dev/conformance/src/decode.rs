//! The primitive types of Kafka's protocol, which `__consumer_offsets` uses too.

use anyhow::{Context, Result};
use bytes::Buf;

pub(crate) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    pub(crate) fn i16(&mut self) -> Result<i16> {
        Ok(self.0.try_get_i16()?)
    }

    pub(crate) fn i32(&mut self) -> Result<i32> {
        Ok(self.0.try_get_i32()?)
    }

    pub(crate) fn i64(&mut self) -> Result<i64> {
        Ok(self.0.try_get_i64()?)
    }

    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).context("a field runs past the end")
    }

    /// A null string reads as `null`.
    pub(crate) fn string(&mut self) -> Result<String> {
        match usize::try_from(self.i16()?) {
            Ok(length) => Ok(String::from_utf8(self.take(length)?.to_vec())?),
            Err(_) => Ok("null".to_owned()),
        }
    }

    /// Null bytes read as empty.
    pub(crate) fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.i32()?;
        self.take(length.try_into().unwrap_or(0))
    }

    pub(crate) fn array<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.i32()?).map(|_| item(self)).collect()
    }

    /// An array of topics, each with an array of partitions, flattened and named `orders-0`.
    pub(crate) fn partitions<T>(
        &mut self,
        mut fields: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<(String, T)>> {
        let topics = self.array(|input| {
            let topic = input.string()?;
            input.array(|input| Ok((format!("{topic}-{}", input.i32()?), fields(input)?)))
        })?;
        Ok(topics.into_iter().flatten().collect())
    }
}

/// The partitions in a consumer's assignment, sorted. There are none during a rebalance.
pub(crate) fn assignment(bytes: &[u8]) -> Result<Vec<String>> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let mut input = Decoder(bytes);
    let _version = input.i16()?;
    let mut names: Vec<_> = input.partitions(|_| Ok(()))?.into_iter().map(|pair| pair.0).collect();
    names.sort();
    Ok(names)
}
