//! Splits the client's bytes into lines, and keeps no more of one than `max_line_bytes`.

use std::io::{self, BufRead, Read};

use rmcp::model::RequestId;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::parse::Line;

/// How far into an oversized line its id is looked for, in lines of the largest size.
const ID_SEARCH_FACTOR: u64 = 4;
const BOM: &[u8] = "\u{feff}".as_bytes();

pub struct Inbox<R> {
    input: R,
    max_line_bytes: usize,
    /// Whether the input stands in a line that was already refused.
    is_mid_line: bool,
}

impl<R: BufRead> Inbox<R> {
    pub fn new(input: R, max_line_bytes: usize) -> Self {
        Self {
            input,
            max_line_bytes,
            is_mid_line: false,
        }
    }

    fn refuse_oversized(&mut self, start: &[u8]) -> Line {
        let limit = self.max_line_bytes;
        self.is_mid_line = true;
        let rest = RestOfLine(self).take(limit as u64 * ID_SEARCH_FACTOR);
        let mut id = None;
        let mut reader =
            serde_json::Deserializer::from_reader(io::BufReader::new(start.chain(rest)));
        // The line may well not end; an id that came before that is good enough.
        let _ = serde::Deserializer::deserialize_map(&mut reader, FindId(&mut id));
        Line::refused(id, &format!("the line is over max_line_bytes ({limit})"))
    }
}

impl<R: BufRead> Iterator for Inbox<R> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        loop {
            if std::mem::take(&mut self.is_mid_line) {
                self.input.skip_until(b'\n').ok()?;
            }
            let mut line = Vec::new();
            let mut limited = self.input.by_ref().take(self.max_line_bytes as u64 + 1);
            if limited.read_until(b'\n', &mut line).ok()? == 0 {
                return None;
            }
            if line.len() > self.max_line_bytes && !line.ends_with(b"\n") {
                return Some(self.refuse_oversized(&line));
            }
            let line = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii();
            if !line.is_empty() {
                return Some(Line::parse(line));
            }
        }
    }
}

/// Reads up to the end of the current line and no further.
struct RestOfLine<'a, R>(&'a mut Inbox<R>);

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.0.is_mid_line {
            return Ok(0);
        }
        let mut part = Vec::new();
        let mut limited = self.0.input.by_ref().take(buffer.len() as u64);
        limited.read_until(b'\n', &mut part)?;
        self.0.is_mid_line = !part.ends_with(b"\n");
        part.as_slice().read(buffer)
    }
}

/// Walks an object's keys until it has the id.
struct FindId<'a>(&'a mut Option<Value>);

impl<'de> serde::de::Visitor<'de> for FindId<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "id" {
                *self.0 = Some(map.next_value::<RequestId>()?.into_json_value());
                break;
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
