//! What the hub knows of a request's end. `capability/contract.rs` converts it for a module.

use serde::{Deserialize, Serialize};

/// Why something was not done. The text names the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum Failure {
    /// The manifest or the operator does not allow it.
    Denied(String),
    /// The application is not installed, not running, or has gone away.
    Unavailable(String),
    Busy(String),
    /// The call's time ran out, or its caller cancelled it.
    TimedOut(String),
    TooLarge(String),
    NotFound(String),
    /// It was tried, and went wrong.
    Failed(String),
}

/// What a script left.
#[derive(Clone)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    /// Its `result`, as JSON.
    pub value: String,
    pub error: Option<ScriptError>,
    pub hint: Option<String>,
    pub rollback: Option<Rollback>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ScriptError {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub traceback: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rollback {
    Complete,
    Attempted,
    #[serde(rename = "none", other)]
    NotDone,
}

/// An operation's answer.
pub struct Reply {
    /// JSON.
    pub body: String,
    pub picture: Option<Vec<u8>>,
    /// Of the document whose page `picture` is.
    pub page_count: Option<u32>,
    pub label: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct Versions {
    pub application: Option<String>,
    pub bridge: Option<String>,
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Self::Denied(text)
        | Self::Unavailable(text)
        | Self::Busy(text)
        | Self::TimedOut(text)
        | Self::TooLarge(text)
        | Self::NotFound(text)
        | Self::Failed(text)) = self;
        text
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Unavailable(format!("{error:#}"))
    }
}

impl Default for Outcome {
    fn default() -> Self {
        Self {
            stdout: String::new(),
            stderr: String::new(),
            value: "null".into(),
            error: None,
            hint: None,
            rollback: None,
            warnings: Vec::new(),
        }
    }
}
