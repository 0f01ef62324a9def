//! What the hub says about a call.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};

/// A model or a module chooses these texts. Uncapped, they could rotate the history away.
const MAX_TEXT_BYTES: usize = 256;
/// Enough to see what a module was trying; the count tells the rest.
const MAX_TALLY_TEXTS: usize = 10;

/// One line's account of a call. The log adds the time and the chain's fields.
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
    /// The model's own line about its script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The version that the call went back to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore: Option<u64>,
    /// The script went on after its call was answered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// The file that the call named as its document, or else the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
    /// The files that were written, and those of them whose earlier bytes the hub kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<String>,
    /// There may be more than `files` and `replaced` list.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub files_incomplete: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Approval>,
    pub module_digest: Option<String>,
    pub launches: Tally,
    pub denials: Tally,
}

/// One question to a person.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approval {
    /// `read` or `write` for a folder; `waiver` or `script`.
    pub question: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// `deny`, `once`, `always`, or `none` when no answer came. Null while the question is open.
    pub decision: Option<String>,
    /// The client that showed the question, by its own name.
    pub by: String,
}

/// What the guard made of the script.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// The operator has lifted the guard.
    Bypassed,
    /// The script is not Python.
    NotApplicable,
    /// Written as `null`.
    #[default]
    #[serde(untagged)]
    NotRun,
    /// The ids of the rules that the script broke.
    #[serde(untagged)]
    Checked(Vec<String>),
}

/// How often something happened in a call, and the first few occasions.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    count: u64,
    first: Vec<String>,
}

impl Tally {
    /// Always counts. The text is kept, cut short, only while there is room.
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

    /// Every occasion, whether or not its text was kept.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The texts that were kept, oldest first.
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
