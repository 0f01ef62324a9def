//! The hub's parsers, compiled from their own files so that fuzzing builds no wasmtime.
#![allow(dead_code)]

#[path = "../../host/src/bridge"]
pub mod bridge {
    pub mod frame;
    pub mod message;
}

#[path = "../../host/src/call/record.rs"]
pub mod call;

#[path = "../../host/src/format.rs"]
mod format;

#[path = "../../host/src/json.rs"]
mod json;

#[path = "../../host/src/package"]
pub mod package {
    mod arguments;
    mod desktop;
    pub mod manifest;
    mod placeholder;
    mod validate;
    mod validate_desktop;

    use arguments::Signature;
    use manifest::Manifest;
    use placeholder::{fill, prefixes};
}

#[path = "../../host/src/text.rs"]
mod text;

#[path = "../../host/src/user"]
mod user {
    mod paths;

    pub use paths::FOLDER;
}

/// Plain data that the hub has wasmtime generate from the contract.
pub mod contract {
    #[derive(Clone, Debug)]
    pub struct Failure;

    #[derive(Default)]
    pub struct Outcome {
        pub stdout: String,
        pub stderr: String,
    }

    pub enum Rollback {
        Complete,
        Attempted,
        NotDone,
    }

    pub struct ScriptError {
        pub kind: String,
        pub message: String,
        pub traceback: String,
    }

    pub struct Versions {
        pub application: Option<String>,
        pub bridge: Option<String>,
    }
}
