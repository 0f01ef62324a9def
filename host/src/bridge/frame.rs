//! Two lengths, a JSON header and a payload.

use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde_json::Value;
use tokio_util::codec::{Decoder, Encoder};

use super::message::Message;
use crate::json::count_values_and_keys;

const LENGTHS: usize = 8;

/// Parsed, a value takes a hundred times its two bytes. This many is a state of several megabytes.
const MAX_VALUES: usize = 1 << 20;

/// The largest header and payload that are read.
#[derive(Clone, Copy)]
pub struct Codec {
    header: usize,
    payload: usize,
    values: usize,
}

impl Codec {
    /// A peer that has proved nothing may make the hub hold next to nothing.
    pub const STRANGER: Self = Self {
        header: 1 << 10,
        payload: 0,
        values: MAX_VALUES,
    };
    pub const BRIDGE: Self = Self {
        header: 16 << 20,
        payload: 32 << 20,
        values: MAX_VALUES,
    };

    /// Makes room for any result that the operator allows.
    pub fn expect_result(&mut self, max_bytes: usize) {
        self.values = MAX_VALUES.max(max_bytes);
    }
}

pub struct Frame {
    /// The request that it answers.
    pub id: Option<u64>,
    pub message: Message,
    pub payload: Bytes,
}

impl Decoder for Codec {
    type Item = Frame;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Frame>> {
        #[derive(serde::Deserialize)]
        struct Header {
            id: Option<u64>,
            #[serde(flatten)]
            message: Message,
        }
        let Some(mut lengths) = buffer.get(..LENGTHS) else {
            return Ok(None);
        };
        let (header, payload) = (lengths.get_u32() as usize, lengths.get_u32() as usize);
        if header > self.header || payload > self.payload {
            return Err(invalid("a frame over the size limit"));
        }
        if buffer.len() < LENGTHS + header + payload {
            return Ok(None);
        }
        buffer.advance(LENGTHS);
        let json = buffer.split_to(header);
        if header > self.values && count_values_and_keys(&json) > self.values {
            return Err(invalid("a frame with too many values"));
        }
        let Header { id, message } = serde_json::from_slice(&json)
            .map_err(|_| invalid("a frame that is not of the bridge protocol"))?;
        let frame = Frame {
            id,
            message,
            payload: buffer.split_to(payload).freeze(),
        };
        if buffer.is_empty() && header + payload > 64 << 10 {
            // An idle connection should not hold on to the room that one picture needed.
            *buffer = BytesMut::new();
        }
        Ok(Some(frame))
    }
}

impl Encoder<(&Value, &[u8])> for Codec {
    type Error = io::Error;

    fn encode(
        &mut self,
        (header, payload): (&Value, &[u8]),
        buffer: &mut BytesMut,
    ) -> io::Result<()> {
        let header = serde_json::to_vec(header)?;
        for part in [header.len(), payload.len()] {
            buffer.put_u32(part.try_into().map_err(io::Error::other)?);
        }
        buffer.put_slice(&header);
        buffer.put_slice(payload);
        Ok(())
    }
}

fn invalid(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("it sent {what}"))
}
