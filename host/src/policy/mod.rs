//! What each target may read, write and start. **[`decide`] is the one place that says so.**
//!
//! The sandbox enforces its value, [`consent`] prints it, and the guard, `allow`, `doctor` and the
//! overview read it.

pub mod consent;
mod endpoint;
mod forbidden;
mod machine;
mod programs;
mod rights;
mod roots;
#[cfg(test)]
mod tests;
pub mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use forbidden::{forbidden, may_offer, outside_policy};
pub use machine::ThisMachine;
pub use rights::{Folder, Purpose, Rights, decide};
pub use roots::{Judge, exposure, write_root_over};

use crate::config::{App, Config};
use crate::package::Manifest;
use crate::sync::Shared;
use crate::user::Paths;

/// One target, with all that its rights follow from.
pub struct Policy {
    pub app: App,
    /// As it was made. What programs are started with is the same in every later one.
    pub config: Config,
    /// Another target's new roots bear on ours.
    newest_config: Shared<Config>,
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
            newest_config: Shared::new(config.clone()),
            paths: paths.clone(),
            latest: Shared::default(),
        })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.app.module.manifest
    }

    /// Whether a program that runs under this one is just what `new` would start.
    pub fn is_like(&self, new: &Self) -> bool {
        let (ours, theirs) = (&self.app, &new.app);
        let has_same_rights = || {
            let (ours, theirs) = (self.rights(), new.rights());
            (ours.is_confined, &ours.folders, &ours.refused)
                == (theirs.is_confined, &theirs.folders, &theirs.refused)
        };
        (&ours.name, &ours.mode, ours.port) == (&theirs.name, &theirs.mode, theirs.port)
            && (&ours.settings, &ours.program) == (&theirs.settings, &theirs.program)
            && ours.socket == theirs.socket
            && ours.module.is_same(&theirs.module)
            && self.config.hub.of_programs() == new.config.hub.of_programs()
            && has_same_rights()
    }

    /// For a `config` under which it [is alike](Self::is_like).
    pub fn adopt(&self, config: &Config) {
        *self.newest_config.lock() = config.clone();
    }

    /// Why `folder` could not be a root.
    pub fn fault(&self, folder: &Path, purpose: &Purpose) -> Option<String> {
        let config = self.newest_config.lock();
        let fault = Judge::new(&config, &self.paths, &ThisMachine).fault(folder, purpose);
        fault.or_else(|| outside_policy(folder, &config, &ThisMachine))
    }

    /// As last decided, and so as the target's running programs have them.
    pub fn rights(&self) -> Arc<Rights> {
        let latest = self.latest.lock().clone();
        latest.unwrap_or_else(|| self.decide_anew())
    }

    /// Before each start: programs and links may have come or gone.
    pub fn decide_anew(&self) -> Arc<Rights> {
        let rights = decide(
            &self.app,
            &self.newest_config.lock(),
            &self.paths,
            &ThisMachine,
        );
        self.latest.lock().insert(Arc::new(rights)).clone()
    }
}
