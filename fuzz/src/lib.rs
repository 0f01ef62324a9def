//! The hub's parsers, compiled from their own files so that fuzzing builds no wasmtime.
#![allow(dead_code, unused_imports)]

#[path = "../../host/src/bridge"]
pub mod bridge {
    pub mod frame;
    pub mod message;
}

#[path = "../../host/src/call"]
pub mod call {
    mod choice;
    mod record;

    use choice::Choice;
    pub use record::{Record, Stream};
}

#[path = "../../host/src/endpoint"]
pub mod endpoint {
    pub mod lines;
}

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
    pub mod protocol;
    mod systems;
    mod validate;
    mod validate_desktop;
    mod validate_protocol;

    use arguments::{Signature, word};
    use manifest::Manifest;
    use placeholder::{fill, prefixes};
}

#[path = "../../host/src/text.rs"]
mod text;

#[path = "../../host/src/user"]
mod user {
    mod paths;
    mod token_copies;

    pub use paths::FOLDER;
}

#[path = "../../host/src/outcome.rs"]
pub mod outcome;
