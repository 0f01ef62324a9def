//! The Rust side of `wit/module.wit`.

wasmtime::component::bindgen!({
    path: "../wit",
    world: "app",
    imports: { default: async | trappable },
    exports: { default: async },
    with: {
        "libremodular:module/types.script": crate::capability::Script,
        "libremodular:module/bridges.socket": crate::capability::Socket,
        "libremodular:module/programs.launcher": crate::capability::LauncherHandle,
        "libremodular:module/programs.process": crate::capability::ProcessHandle,
        "libremodular:module/files.work-dir": crate::capability::WorkDirHandle,
    },
});

pub use exports::libremodular::module::application::Grants;
pub use libremodular::module::types::{
    Failure, Outcome, Page, Picture, Reply, Rollback, RunOptions, ScriptError, Snapshot, Versions,
};
pub use libremodular::module::{bridges, files, log, programs, types};

/// The WIT package, and the newest `major.minor` of it that this hub implements.
pub const PACKAGE: &str = "libremodular:module";
pub const VERSION: (u64, u64) = (1, 0);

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
