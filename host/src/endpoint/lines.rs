//! One JSON value a line, from a peer that is not trusted.

use std::io;

use bytes::BytesMut;
use serde_json::Value;
use tokio_util::codec::Decoder;

use crate::json::count_values_and_keys;

/// Four times the most that an answer holds by default.
const MAX_LINE_BYTES: usize = 4 << 20;
/// Parsed, a value takes a hundred times its two bytes.
const MAX_VALUES: usize = 1 << 18;

#[derive(Default)]
pub struct JsonLines {
    /// How much of the buffer is known to hold no line end.
    searched: usize,
}

impl Decoder for JsonLines {
    /// With the length of its line. An empty line is null, so that a flood of those is counted.
    type Item = (Value, usize);
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        let end = buffer[self.searched..].iter().position(|it| *it == b'\n');
        let length = end.map_or(buffer.len(), |end| self.searched + end);
        if length > MAX_LINE_BYTES {
            return Err(invalid(&format!(
                "a line of over {} MiB",
                MAX_LINE_BYTES >> 20
            )));
        }
        self.searched = if end.is_some() { 0 } else { length };
        if end.is_none() {
            return Ok(None);
        }
        let line = buffer.split_to(length + 1);
        if count_values_and_keys(&line) > MAX_VALUES {
            return Err(invalid(&format!("a line of over {MAX_VALUES} values")));
        }
        // Applications pass on file names in whatever encoding they have.
        let value = match String::from_utf8_lossy(&line).trim() {
            "" => Value::Null,
            text => serde_json::from_str(text).map_err(|_| invalid("a line that is not JSON"))?,
        };
        Ok(Some((value, line.len())))
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        match self.decode(buffer)? {
            None if !buffer.is_empty() => Err(invalid("part of a line, and closed the connection")),
            decoded => Ok(decoded),
        }
    }
}

fn invalid(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("it sent {what}"))
}
