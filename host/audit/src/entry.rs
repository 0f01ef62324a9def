//! What the hub says about a call.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// A model or a module chooses these texts. Uncapped, they could rotate the history away.
const MAX_TEXT_BYTES: usize = 256;
/// Enough to see what a module was trying; the count tells the rest.
const MAX_TALLY_TEXTS: usize = 10;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub call_id: String,
    pub tool: String,
    #[serde(serialize_with = "serialize_capped")]
    pub target_app: String,
    pub status: String,
    pub duration_ms: u64,
    pub script_bytes: Option<u64>,
    pub script_sha256: Option<String>,
    pub guard: Guard,
    pub output_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script_text: Option<String>,
    pub module_digest: Option<String>,
    pub launches: Tally,
    pub denials: Tally,
}

/// What the guard made of the script.
#[derive(Debug, Default, Clone, PartialEq)]
pub enum Guard {
    #[default]
    NotRun,
    /// The ids of the rules that the script broke.
    Checked(Vec<String>),
    Bypassed,
    /// The script is not Python.
    NotApplicable,
}

impl Serialize for Guard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::NotRun => serializer.serialize_none(),
            Self::Checked(ids) => ids.serialize(serializer),
            Self::Bypassed => serializer.serialize_str("bypassed"),
            Self::NotApplicable => serializer.serialize_str("not-applicable"),
        }
    }
}

impl<'de> Deserialize<'de> for Guard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::Null => Ok(Self::NotRun),
            word if word == "bypassed" => Ok(Self::Bypassed),
            word if word == "not-applicable" => Ok(Self::NotApplicable),
            ids => Vec::deserialize(ids)
                .map(Self::Checked)
                .map_err(D::Error::custom),
        }
    }
}

/// How often something happened in a call, and the first few occasions.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    count: u64,
    first: Vec<String>,
}

impl Tally {
    pub fn note(&mut self, text: &str) {
        self.count = self.count.saturating_add(1);
        if self.first.len() < MAX_TALLY_TEXTS {
            self.first.push(capped(text).into_owned());
        }
    }

    /// Adds `other`, with `label` before each of its texts.
    pub fn absorb(&mut self, other: &Self, label: &str) {
        let count = self.count.saturating_add(other.count);
        for text in &other.first {
            self.note(&format!("{label}: {text}"));
        }
        self.count = count;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn first(&self) -> &[String] {
        &self.first
    }
}

fn capped(text: &str) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(MAX_TEXT_BYTES)) {
        (whole, "") => whole.into(),
        (kept, _) => format!("{kept}[truncated]").into(),
    }
}

fn serialize_capped<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&capped(text))
}
