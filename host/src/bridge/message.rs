//! What a bridge may say.

use serde::Deserialize;
use serde_json::Value;

use crate::call::Stream;
use crate::outcome::{Rollback, ScriptError, Versions};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Challenge {
        protocol: u64,
        #[serde(default)]
        nonce: String,
        #[serde(default)]
        proof: String,
    },
    Rejected {
        message: String,
    },
    Ready,
    Greeting(Greeting),
    Started,
    Output {
        stream: Stream,
    },
    /// The script is over; keeping or taking back its changes is not.
    Ended {
        error: Option<ScriptError>,
        hint: Option<String>,
        duration_ms: Option<u64>,
    },
    Outcome(Box<Ending>),
    Reply {
        #[serde(default)]
        body: Value,
        #[serde(default)]
        warnings: Vec<String>,
        pages: Option<u32>,
        label: Option<String>,
    },
    Failed {
        message: String,
    },
    Declined {
        why: String,
        message: String,
    },
    Stopping,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Greeting {
    app_version: Option<String>,
    bridge_version: Option<String>,
    /// The arguments that it knows. A bridge ignores the others.
    pub honours: Vec<String>,
    pub last_script: Option<Value>,
    pub warnings: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ending {
    pub status: String,
    pub result: Value,
    pub error: Option<ScriptError>,
    pub hint: Option<String>,
    pub rollback: Option<Rollback>,
    /// False when the script only looked.
    pub changed: Option<bool>,
    pub switched: bool,
    pub truncated: bool,
    pub cut: Vec<Stream>,
    pub warnings: Vec<String>,
}

impl Greeting {
    pub fn versions(&self) -> Versions {
        Versions {
            application: self.app_version.clone(),
            bridge: self.bridge_version.clone(),
        }
    }
}
