//! One line as JSON-RPC. What cannot be served gets an answer, with its id if it has one.

use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::json::count_values;

/// A parsed value takes a hundred times the two bytes that spell it. A call has about ten.
const MAX_VALUES: usize = 10_000;
/// A batch's answers, of up to 1 MB each, are held until the last is there.
const MAX_BATCH_ENTRIES: usize = 64;

/// A message and its size, or the answer that refuses it.
pub type Incoming = Result<(Box<ClientJsonRpcMessage>, usize), Vec<u8>>;

pub struct Line {
    pub entries: Vec<Incoming>,
    pub is_batch: bool,
}

/// Skipping a value neither decodes its strings nor recurses, so this reads where the rest fails.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(default, borrow, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

impl Line {
    pub fn parse(line: &[u8]) -> Self {
        if !line.starts_with(b"[") {
            return Self::single(message(line));
        }
        // Counting first keeps nothing of a long array.
        let entries = match serde_json::from_slice::<Vec<IgnoredAny>>(line) {
            Ok(all) if !(1..=MAX_BATCH_ENTRIES).contains(&all.len()) => {
                let problem = format!("a batch holds from 1 to {MAX_BATCH_ENTRIES} messages");
                return Self::refused(None, &problem);
            }
            counted => counted.and_then(|_| serde_json::from_slice::<Vec<&RawValue>>(line)),
        };
        match entries {
            Ok(entries) => Self {
                entries: entries
                    .iter()
                    .filter_map(|entry| message(entry.get().as_bytes()))
                    .collect(),
                is_batch: true,
            },
            Err(error) => Self::single(Some(Err(not_json(&error)))),
        }
    }

    pub fn refused(id: Option<Value>, problem: &str) -> Self {
        Self::single(Some(Err(refusal(id, ErrorCode::INVALID_REQUEST, problem))))
    }

    fn single(entry: Option<Incoming>) -> Self {
        Self {
            entries: entry.into_iter().collect(),
            is_batch: false,
        }
    }
}

/// `None` for what must not be answered: a notification or a response that is broken.
fn message(text: &[u8]) -> Option<Incoming> {
    const NO_REQUEST: &str = "it is not a JSON-RPC 2.0 request with a string or an integer as id";
    let invalid = |id, problem: &str| {
        let problem = format!("the message cannot be read: {problem}");
        Some(Err(refusal(id, ErrorCode::INVALID_REQUEST, &problem)))
    };
    let envelope: Envelope = match serde_json::from_slice(text) {
        Ok(envelope) if text.starts_with(b"{") => envelope,
        _ => {
            return match serde_json::from_slice::<IgnoredAny>(text) {
                Ok(_) => invalid(None, NO_REQUEST),
                Err(error) => Some(Err(not_json(&error))),
            };
        }
    };
    if envelope.method.is_none() && (envelope.result.is_some() || envelope.error.is_some()) {
        let response =
            (count_values(text) <= MAX_VALUES).then(|| serde_json::from_slice(text).ok());
        return Some(Ok((response.flatten()?, text.len())));
    }
    let problem = if count_values(text) > MAX_VALUES {
        format!("it has over {MAX_VALUES} values; put data in the script or in a file")
    } else {
        match serde_json::from_slice(text) {
            Ok(message) => return Some(Ok((message, text.len()))),
            Err(error) if error.is_data() => NO_REQUEST.into(),
            Err(error) if error.to_string().contains("hex escape") => {
                format!("a \\u escape is half of a surrogate pair, which is no character ({error})")
            }
            Err(error) => error.to_string(),
        }
    };
    match envelope.id.map(RawValue::get) {
        None if envelope.method.is_some() => None,
        Some(id) if !id.starts_with(['[', '{']) => invalid(serde_json::from_str(id).ok(), &problem),
        _ => invalid(None, &problem),
    }
}

fn even_null<'a, D: Deserializer<'a>>(input: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

fn not_json(error: &serde_json::Error) -> Vec<u8> {
    let problem = format!("the line is not JSON: {error}");
    refusal(None, ErrorCode::PARSE_ERROR, &problem)
}

pub fn refusal(id: Option<Value>, code: ErrorCode, message: &str) -> Vec<u8> {
    let error = json!({ "code": code, "message": message });
    let mut answer = json!({ "jsonrpc": "2.0", "error": error });
    // JSON-RPC would have null here, which no revision's schema allows.
    if let Some(id) = id.filter(|id| id.is_number() || id.is_string()) {
        answer["id"] = id;
    }
    answer.to_string().into_bytes()
}
