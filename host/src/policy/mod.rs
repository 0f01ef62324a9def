//! What each target may read, write and start. **[`decide`] is the one place that says so.**
//!
//! The sandbox enforces its value, [`consent`] prints it, and the guard, `allow`, `doctor` and the
//! overview read it.

pub mod consent;
mod machine;
mod programs;
mod rights;
mod roots;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

pub use machine::{SYSTEM_PATH, ThisMachine};
pub use programs::wrapper_of;
pub use rights::{Folder, Purpose, Rights, decide};
pub use roots::{Judge, exposure};

use crate::config::{App, Config};
use crate::package::Manifest;
use crate::sync::Shared;
use crate::user::Paths;

/// One target, with all that its rights follow from.
pub struct Policy {
    pub app: App,
    pub config: Config,
    pub paths: Paths,
    pub work_dir: PathBuf,
    latest: Shared<Option<Arc<Rights>>>,
}

impl Policy {
    /// Touches no file.
    pub fn new(app: &App, config: &Config, paths: &Paths) -> Arc<Self> {
        Arc::new(Self {
            work_dir: paths.work_dir(&app.name),
            app: app.clone(),
            config: config.clone(),
            paths: paths.clone(),
            latest: Shared::default(),
        })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.app.module.manifest
    }

    /// As last decided, and so as the target's running programs have them.
    pub fn rights(&self) -> Arc<Rights> {
        let latest = self.latest.lock().clone();
        latest.unwrap_or_else(|| self.decide_anew())
    }

    /// Before each start: programs and links may have come or gone.
    pub fn decide_anew(&self) -> Arc<Rights> {
        let rights = decide(&self.app, &self.config, &self.paths, &ThisMachine);
        self.latest.lock().insert(Arc::new(rights)).clone()
    }
}
