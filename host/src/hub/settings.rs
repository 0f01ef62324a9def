//! Following the operator's files. A [`Hub`] never changes: new settings make a successor, which
//! takes over each target that they leave as it was.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use libremodular_sys::folders::{Watcher, real_path};
use libremodular_sys::private_file;
use tokio::sync::watch;

use super::{Hub, Target};
use crate::config::{Config, MachinePolicy, Scripts};
use crate::outcome::Failure;
use crate::package::{Bundle, Catalog, Grant};
use crate::user::Paths;

/// An editor's save, or a command's several writes, are over by then.
const SETTLING: Duration = Duration::from_millis(300);

/// Each file's text, or why it has none. Times would miss a quick second edit.
pub type Texts = Vec<Result<Option<String>, String>>;

#[derive(Default)]
pub(super) struct Settings {
    /// Without it, the hub keeps the settings that it was given.
    source: Option<(&'static Bundle, Texts)>,
    successor: Option<Arc<Hub>>,
    /// Why the files cannot be used as they are.
    problem: Option<String>,
}

fn texts(paths: &Paths) -> Texts {
    let grants = Catalog::added_names(paths)
        .into_iter()
        .map(|name| Grant::file_in(&paths.modules().join(name)));
    let private = [paths.config_file(), paths.written_once()]
        .into_iter()
        .chain(grants)
        .map(|file| private_file::read(&file));
    let all = private.chain([MachinePolicy::read(&paths.machine_policy)]);
    all.map(|text| text.map_err(|error| format!("{error:#}")))
        .collect()
}

fn load(bundle: &'static Bundle, paths: &Paths) -> Result<(Config, Catalog)> {
    let catalog = Catalog::load(bundle, paths)?;
    Ok((Config::load(paths, &catalog)?, catalog))
}

impl Hub {
    /// A hub that reads the operator's files now, and again for each call.
    pub fn following(bundle: &'static Bundle, paths: Paths) -> Result<Arc<Self>> {
        let texts = texts(&paths);
        let (config, catalog) = load(bundle, &paths)?;
        let hub = Self::new(paths, config, catalog);
        hub.common.settings.lock().source = Some((bundle, texts));
        Ok(hub)
    }

    /// The hub for the last usable settings that were read.
    pub fn newest(self: &Arc<Self>) -> Arc<Self> {
        self.common
            .settings
            .lock()
            .successor
            .clone()
            .unwrap_or_else(|| self.clone())
    }

    /// Reads the files, and gives the hub for the last usable settings.
    pub fn refreshed(self: &Arc<Self>) -> Arc<Self> {
        let mut settings = self.common.settings.lock();
        let mut newest = settings.successor.clone().unwrap_or_else(|| self.clone());
        let Some((bundle, known)) = &mut settings.source else {
            return newest;
        };
        let now = texts(&self.paths);
        if now == *known {
            return newest;
        }
        *known = now;
        match load(bundle, &self.paths) {
            Ok((config, catalog)) => {
                newest = Self::with(self.common.clone(), self.paths.clone(), config, catalog);
                (settings.successor, settings.problem) = (Some(newest.clone()), None);
                newest.withdraw_lost_rights();
                tokio::spawn(newest.clone().retire_outdated());
                self.common.changed.send_replace(());
            }
            Err(error) => settings.problem = Some(format!("{error:#}")),
        }
        newest
    }

    /// Refuses every call while a file is invalid: older settings may allow more than is meant.
    pub(super) fn check_settings(&self) -> Result<(), Failure> {
        let problem = self.common.settings.lock().problem.clone();
        problem.map_or(Ok(()), |problem| {
            Err(Failure::Denied(format!(
                "{problem}\nCalls work again as soon as that is mended."
            )))
        })
    }

    /// Whether the settings have changed since this hub was made.
    pub(super) fn is_outdated(self: &Arc<Self>) -> bool {
        !Arc::ptr_eq(&self.refreshed(), self) || self.check_settings().is_err()
    }

    /// Marked whenever there is a successor.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.common.changed.subscribe()
    }

    /// Acts on a change without waiting for a call, and sleeps until there is one. Calls do not
    /// depend on it, so it just ends if the system cannot watch.
    pub async fn watch_settings(self: Arc<Self>) -> std::io::Result<()> {
        let (paths, mut watcher) = (&self.paths, Watcher::new()?);
        loop {
            let files = [paths.config_file(), paths.machine_policy.clone()];
            let linked = files.iter().flat_map(real_path);
            for file in linked.chain(files.clone()) {
                file.parent().inspect(|folder| watcher.add(folder));
            }
            watcher.add(&paths.modules());
            self.refreshed();
            watcher.next().await?;
            while let Ok(more) = tokio::time::timeout(SETTLING, watcher.next()).await {
                more?;
            }
        }
    }

    /// A script that is not sent yet never is, and one in the background is stopped.
    fn withdraw_lost_rights(&self) {
        for target in self.all_targets() {
            let Some(call) = target.serving.lock().upgrade() else {
                continue;
            };
            let successor = self.allowed_target(target.name()).ok();
            let successor = successor.filter(|it| self.config.scripts(it.name()) != Scripts::Never);
            if target.has_lost_a_right(successor) {
                call.record().has_lost_a_right = true;
                if call.record().entry.background {
                    call.clock
                        .cancel("the operator took a right from its target");
                }
            }
        }
    }

    /// Saves and ends what runs under older settings, as soon as its calls are done.
    async fn retire_outdated(self: Arc<Self>) {
        let is_ours = |target: &Arc<Target>| self.targets.iter().any(|it| Arc::ptr_eq(it, target));
        let outdated = self
            .all_targets()
            .into_iter()
            .filter(|it| !is_ours(it) && !it.is_for_one_call);
        let retire = async |target: Arc<Target>| {
            let successor = self.target(target.name()).ok();
            let _queue = target.queue().await;
            if !self.is_outdated() && target.retire().await && !self.is_outdated() {
                successor.inspect(|it| it.leave_notices(target.take_notices()));
                self.forget(&target);
            }
        };
        futures::future::join_all(outdated.map(retire)).await;
    }
}
