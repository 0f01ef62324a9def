//! The way to whoever sits at the client. Only that way in can bring an answer.

use tokio::sync::{mpsc, oneshot};

#[derive(Clone)]
pub struct Person {
    /// Through whom they are asked, for the log.
    pub client: String,
    pub questions: mpsc::Sender<Question>,
}

pub struct Question {
    pub message: String,
    pub offered: &'static [Decision],
    /// Closed once the hub waits no more.
    pub reply: oneshot::Sender<Decision>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Deny,
    Once,
    Always,
}

impl Decision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Once => "once",
            Self::Always => "always",
        }
    }
}
