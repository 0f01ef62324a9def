//! An enabled target: its policy, its module's code, and whose turn it is.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard, OnceCell};

use super::Hub;
use super::job::Job;
use crate::bridge::Port;
use crate::call::Call;
use crate::capability::{Capabilities, Reach};
use crate::instance::Launcher;
use crate::outcome::Failure;
use crate::policy::Policy;
use crate::runtime::{Guest, Linked, Runtime};
use crate::sync::{Shared, blocking};
use libremodular_sys::private_file;

const LOCK_RETRY: Duration = Duration::from_millis(4);

pub struct Target {
    pub policy: Arc<Policy>,
    reach: Reach,
    /// The outcome of a script whose caller did not wait for it.
    pub last_script: Shared<Option<Value>>,
    /// Shared by the targets of one bridge.
    queue: Arc<Mutex<()>>,
    /// The newest background script. Shared like the queue.
    pub job: Arc<Shared<Option<Arc<Job>>>>,
    /// Shared by the targets of one module: its code and its digest.
    code: Arc<OnceCell<(Linked, String)>>,
    /// The script's call that has its turn.
    pub serving: Shared<Weak<Call>>,
    /// It has roots that a person allowed once.
    pub is_for_one_call: bool,
    /// Set once an answer has said that the guard does not read its scripts.
    pub said_unguarded: OnceCell<()>,
}

/// The right to use the application, against this hub's other calls and against other hubs.
pub struct Turn<'a> {
    _lock: Option<File>,
    _queue: MutexGuard<'a, ()>,
}

impl Target {
    /// It shares what it can with the `known` ones.
    pub fn new(policy: Arc<Policy>, known: &[Arc<Self>]) -> Self {
        let (app, port) = (&policy.app, policy.app.socket_port());
        let has_port = |it: &&Arc<Self>| it.policy.app.socket_port() == port;
        let has_module = |it: &&Arc<Self>| it.policy.app.module.is_same(&app.module);
        let sibling = known
            .iter()
            .filter(has_port)
            .find(|it| port.is_some() || it.name() == app.name);
        let reach = match (port, known.iter().filter(has_port).find(has_module)) {
            (Some(_), Some(alike)) => alike.reach.clone(),
            (Some(number), None) => Reach::Port(Arc::new(Port::new(
                app.module.clone(),
                number,
                policy.paths.token(),
            ))),
            (None, _) if app.is_launched() => {
                Reach::Launcher(Arc::new(Launcher::new(policy.clone())))
            }
            (None, _) => Reach::Endpoint,
        };
        Self {
            reach,
            last_script: Shared::default(),
            queue: sibling.map(|it| it.queue.clone()).unwrap_or_default(),
            job: sibling.map(|it| it.job.clone()).unwrap_or_default(),
            code: known
                .iter()
                .find(has_module)
                .map(|it| it.code.clone())
                .unwrap_or_default(),
            serving: Shared::default(),
            is_for_one_call: false,
            said_unguarded: OnceCell::new(),
            policy,
        }
    }

    pub fn is_confined(&self) -> bool {
        self.launcher().is_some() && self.policy.config.security.confine
    }

    pub fn has_lost_a_right(&self, successor: Option<&Self>) -> bool {
        let alike = successor.filter(|it| it.policy.app.mode == self.policy.app.mode);
        alike.is_none_or(|it| !self.policy.rights().is_within(&it.policy.rights()))
    }

    /// Behind this hub's calls, with no deadline.
    pub async fn queue(&self) -> MutexGuard<'_, ()> {
        self.queue.lock().await
    }

    /// Ends what it has running, unless work would be lost. Says whether it did.
    pub async fn retire(&self) -> bool {
        match self.launcher() {
            Some(launcher) => launcher.retire().await,
            None => true,
        }
    }

    pub fn name(&self) -> &str {
        &self.policy.app.name
    }

    pub fn launcher(&self) -> Option<&Launcher> {
        match &self.reach {
            Reach::Launcher(launcher) => Some(launcher),
            Reach::Port(_) | Reach::Endpoint => None,
        }
    }

    /// Waits behind this hub's other calls. Their application's start is on nobody's clock.
    async fn queue_up(&self, call: &Call) -> MutexGuard<'_, ()> {
        let excuse_starts = async {
            while let Some(launcher) = self.launcher() {
                launcher.starter.starting.until(true).await;
                let _pause = call.clock.pause();
                launcher.starter.starting.until(false).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            place = self.queue.lock() => place,
            never = excuse_starts => never,
        }
    }

    /// What the next delivered answer must say.
    pub fn take_notices(&self) -> Vec<String> {
        self.launcher()
            .map(|it| it.starter.notices.take())
            .unwrap_or_default()
    }

    /// For a later answer to deliver. A bridge on a port has none.
    pub fn leave_notices(&self, notices: impl IntoIterator<Item = String>) {
        self.launcher()
            .inspect(|it| it.starter.notices.extend(notices));
    }

    pub fn job(&self) -> Option<Arc<Job>> {
        self.job.lock().clone()
    }

    pub async fn close(&self) {
        if let Some(launcher) = self.launcher() {
            launcher.close().await;
        }
    }
}

impl Hub {
    /// Waits, first come first served and within the deadline. None if the settings have changed.
    pub(super) async fn turn<'a>(
        self: &Arc<Self>,
        target: &'a Target,
        call: &Call,
    ) -> Result<Option<Turn<'a>>, Failure> {
        let turn = self.wait_for_turn(target, call).await?;
        if target.launcher().is_some() && !self.is_outdated() {
            let _pause = call.clock.pause();
            call.clock.within(self.retire_others(target)).await??;
        }
        Ok((!self.is_outdated()).then_some(turn))
    }

    async fn wait_for_turn<'a>(
        &self,
        target: &'a Target,
        call: &Call,
    ) -> Result<Turn<'a>, Failure> {
        call.report("waiting for its turn");
        let wait = async {
            let _queue = target.queue_up(call).await;
            private_file::create_folder(&target.policy.work_dir)?;
            // A bridge on a port queues the hubs itself.
            if matches!(target.reach, Reach::Port(_)) {
                return Ok(Turn {
                    _lock: None,
                    _queue,
                });
            }
            // Whoever is next holds the gate, so a busy hub cannot take every turn.
            let path = |ending| {
                self.paths
                    .locks()
                    .join(format!("{}.{ending}", target.name()))
            };
            let _gate = lock(&path("gate")).await?;
            Ok(Turn {
                _lock: Some(lock(&path("turn")).await?),
                _queue,
            })
        };
        let wait = async {
            tokio::select! {
                biased;
                busy = self.taken_by_job(target) => Err(busy),
                turn = wait => turn,
            }
        };
        call.clock.within(wait).await.unwrap_or_else(|expired| {
            Err(Failure::Busy(format!(
                "{} while `{}` was serving other calls",
                expired.message(),
                target.name()
            )))
        })
    }

    /// A new instance of the target's module.
    pub(super) async fn guest(
        &self,
        target: &Target,
        call: &Arc<Call>,
        is_probe: bool,
    ) -> Result<Guest, Failure> {
        let runtime = self
            .common
            .runtime
            .get_or_try_init(|| async { Runtime::new(self.paths.compiled.clone()) })
            .await?;
        let load = || async {
            let module = target.policy.app.module.clone();
            let read = blocking(move || module.package()).await;
            let (package, digest) = read.map_err(|error| Failure::Denied(format!("{error:#}")))?;
            let name = &target.policy.app.module.manifest.name;
            let linked = runtime.link(name, package.component()?).await?;
            Ok::<_, Failure>((linked, digest))
        };
        let pause = (!target.code.initialized()).then(|| {
            call.report("loading the module");
            call.clock.pause()
        });
        let (linked, digest) = call
            .clock
            .within(target.code.get_or_try_init(load))
            .await??;
        drop(pause);
        call.record().entry.module_digest = Some(digest.clone());

        let capabilities = Capabilities::new(
            target.policy.clone(),
            target.reach.clone(),
            call.clone(),
            is_probe,
        );
        runtime
            .instantiate(linked, capabilities, call.clone())
            .await
    }
}

pub(super) async fn lock(path: &Path) -> Result<File, Failure> {
    let file = private_file::open_lock(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(std::fs::TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
            Err(error) => {
                return Err(Failure::Unavailable(format!(
                    "cannot lock {}: {error}",
                    path.display()
                )));
            }
        }
    }
}
