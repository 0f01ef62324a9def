//! The Rust side of `wit/module.wit`, and the way between its types and the host's own.

use wasmtime::component::ResourceTableError;

use crate::outcome as own;

wasmtime::component::bindgen!({
    path: "../wit",
    world: "app",
    imports: { default: async | trappable },
    exports: { default: async },
    trappable_error_type: { "libremodular:module/types.failure" => Refusal },
    with: {
        "libremodular:module/types.script": crate::capability::Script,
        "libremodular:module/bridges.socket": crate::capability::Socket,
        "libremodular:module/programs.launcher": crate::capability::LauncherHandle,
        "libremodular:module/programs.process": crate::capability::ProcessHandle,
        "libremodular:module/endpoints.connection": crate::capability::ConnectionHandle,
        "libremodular:module/files.work-dir": crate::capability::WorkDirHandle,
    },
});

pub use exports::libremodular::module::application::Grants;
pub use libremodular::module::types::{Page, Picture, RunOptions, Snapshot};
pub use libremodular::module::{bridges, choices, endpoints, files, log, programs, types};

/// The WIT package, and the newest `major.minor` of it that this hub implements.
pub const PACKAGE: &str = "libremodular:module";
pub const VERSION: (u64, u64) = (1, 1);

/// How an import says no.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The module may expect it, and gets it.
    #[error("{0}")]
    Failure(#[from] own::Failure),
    /// The module broke the contract, and is ended.
    #[error("{0}")]
    Trap(wasmtime::Error),
}

impl From<wasmtime::Error> for Refusal {
    fn from(error: wasmtime::Error) -> Self {
        Self::Trap(error)
    }
}

impl From<ResourceTableError> for Refusal {
    fn from(error: ResourceTableError) -> Self {
        Self::Trap(error.into())
    }
}

/// Converts between two types of one name, in both directions. `Source` is the other type.
macro_rules! both_ways {
    ($name:ident, |$it:ident| $converted:expr) => {
        both_ways!(own::$name => types::$name, |$it| $converted);
        both_ways!(types::$name => own::$name, |$it| $converted);
    };
    ($from:path => $to:path, |$it:ident| $converted:expr) => {
        impl From<$from> for $to {
            fn from(source: $from) -> Self {
                type Source = $from;
                let $it: Source = source;
                $converted
            }
        }
    };
}

both_ways!(Failure, |it| match it {
    Source::Denied(text) => Self::Denied(text),
    Source::Unavailable(text) => Self::Unavailable(text),
    Source::Busy(text) => Self::Busy(text),
    Source::TimedOut(text) => Self::TimedOut(text),
    Source::TooLarge(text) => Self::TooLarge(text),
    Source::NotFound(text) => Self::NotFound(text),
    Source::Failed(text) => Self::Failed(text),
});
both_ways!(Rollback, |it| match it {
    Source::Complete => Self::Complete,
    Source::Attempted => Self::Attempted,
    Source::NotDone => Self::NotDone,
});
both_ways!(Outcome, |it| Self {
    stdout: it.stdout,
    stderr: it.stderr,
    value: it.value,
    error: it.error.map(Into::into),
    hint: it.hint,
    rollback: it.rollback.map(Into::into),
    warnings: it.warnings,
});
both_ways!(ScriptError, |it| Self {
    kind: it.kind,
    message: it.message,
    traceback: it.traceback
});
both_ways!(own::Reply => types::Reply, |it| Self {
    body: it.body,
    picture: it.picture,
    warnings: it.warnings
});
both_ways!(Versions, |it| Self {
    application: it.application,
    bridge: it.bridge
});
