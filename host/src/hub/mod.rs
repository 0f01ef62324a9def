//! The two tools, whatever carries them: MCP or the command line.

mod admission;
mod arguments;
mod asking;
mod denied_path;
mod document;
mod execute;
mod files;
mod fit;
mod guarding;
mod job;
mod overview;
mod picture;
mod settings;
mod shorten;
mod state;
mod target;
mod targets;
mod verdict;
mod versions;
mod working_file;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures::FutureExt;
use libremodular_audit::{Entry, Log};
use serde_json::{Map, Value};
use tokio::sync::{OnceCell, Semaphore, watch};

pub use arguments::{MAX_LIMIT, MAX_PICTURE_SIZE, MAX_WAIT_S};
pub use files::{Kept, kept_in};
pub use guarding::UNGUARDED;
use picture::Gallery;
pub use picture::Inline;
use target::Target;

use crate::call::{Call, Caller};
use crate::config::Config;
use crate::outcome::Failure;
use crate::package::Catalog;
use crate::policy::{ThisMachine, forbidden};
use crate::runtime::Runtime;
use crate::sync::Shared;
use crate::text::{nearest, quoted, random_hex};
use crate::user::{Paths, Token};

/// The target that stands for the hub itself.
const HUB: &str = "hub";
/// Each call in progress may hold a script and an answer, so this bounds the hub's memory.
const MAX_CALLS_AT_ONCE: u32 = 256;

/// The hub under one set of settings.
pub struct Hub {
    paths: Paths,
    config: Config,
    catalog: Catalog,
    targets: Vec<Arc<Target>>,
    common: Arc<Common>,
}

/// What outlasts a change of settings.
struct Common {
    settings: Shared<settings::Settings>,
    changed: watch::Sender<()>,
    /// All that may have something running.
    targets: Shared<Vec<Arc<Target>>>,
    asked: asking::Memory,
    claims: Arc<files::Claims>,
    log: Arc<Log>,
    gallery: Arc<Gallery>,
    /// Made by the first call that needs it, so that the handshake never waits for it.
    runtime: OnceCell<Runtime>,
    room: Semaphore,
    is_closing: AtomicBool,
}

/// A tool's answer, cut to fit and with the token taken out.
pub struct Answer {
    pub body: Value,
    pub picture: Option<Inline>,
    pub is_error: bool,
}

pub type Arguments = Map<String, Value>;

impl Hub {
    /// Touches no file and starts nothing.
    pub fn new(paths: Paths, config: Config, catalog: Catalog) -> Arc<Self> {
        let common = Common {
            settings: Shared::default(),
            changed: watch::Sender::default(),
            targets: Shared::default(),
            asked: asking::Memory::default(),
            claims: Arc::default(),
            log: Arc::new(Log::new(paths.audit_log())),
            gallery: Arc::new(Gallery::new(paths.captures.clone())),
            runtime: OnceCell::new(),
            room: Semaphore::new(MAX_CALLS_AT_ONCE as usize),
            is_closing: false.into(),
        };
        Self::with(Arc::new(common), paths, config, catalog)
    }

    fn with(common: Arc<Common>, paths: Paths, config: Config, catalog: Catalog) -> Arc<Self> {
        let enabled = config.apps.iter().filter(|app| app.enabled);
        Arc::new(Self {
            targets: enabled
                .map(|app| common.target_for(app, &config, &paths))
                .collect(),
            common,
            paths,
            config,
            catalog,
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn enabled(&self) -> Vec<&str> {
        self.targets.iter().map(|it| it.name()).collect()
    }

    /// Resolves once no call is in progress.
    pub async fn idle(&self) {
        drop(self.common.room.acquire_many(MAX_CALLS_AT_ONCE).await);
    }

    /// Begins each checkpoint that is due later, without waiting for other targets' calls.
    pub fn begin_saving(&self) {
        for keeper in self.all_targets().iter().filter_map(|it| it.keeper()) {
            tokio::spawn(keeper.clone().save());
        }
    }

    /// Saves and ends what the hub launched.
    pub async fn close(&self) {
        futures::future::join_all(self.all_targets().iter().map(|it| it.close())).await;
    }

    /// What no answer has said yet. Left alone, it waits for the next hub.
    pub fn take_notices(&self) -> Vec<String> {
        self.all_targets()
            .iter()
            .flat_map(|it| it.take_notices())
            .collect()
    }

    fn begin(&self, tool: &str, arguments: &Arguments, caller: &Caller) -> Arc<Call> {
        let named = arguments.get("target_app").and_then(Value::as_str);
        let mut named = named.unwrap_or_default().to_ascii_lowercase();
        if !self.enabled().contains(&named.trim()) {
            self.token().inspect(|token| token.redact(&mut named));
        }
        let entry = Entry {
            call_id: random_hex::<6>(),
            tool: tool.into(),
            target_app: crate::text::cut(named.trim(), 80),
            ..Entry::default()
        };
        let limits = &self.config.hub;
        let timeout = limits.default_timeout.min(limits.max_timeout);
        Call::new(
            entry,
            self.common.log.clone(),
            caller,
            timeout,
            limits.max_output_bytes,
        )
    }

    /// Runs the body of a call. A flood or a panic fails that call alone, with an answer.
    async fn admit<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let Ok(_place) = self.common.room.try_acquire() else {
            return Err(Failure::Busy(format!(
                "{MAX_CALLS_AT_ONCE} calls are in progress; wait for their answers"
            )));
        };
        let panicked = |_| {
            Err(Failure::Unavailable(
                "the hub failed on this call; its standard error says where".into(),
            ))
        };
        AssertUnwindSafe(work)
            .catch_unwind()
            .await
            .unwrap_or_else(panicked)
    }

    /// For a call: the settings are valid, and the machine's policy allows the target.
    fn usable_target(&self, name: &str) -> Result<&Target, Failure> {
        self.check_settings()?;
        self.allowed_target(name)
    }

    fn allowed_target(&self, name: &str) -> Result<&Target, Failure> {
        let target = self.target(name)?;
        let refusal = forbidden(&target.policy.app, &self.config, &self.paths, &ThisMachine);
        refusal.map_or(Ok(target), |why| Err(Failure::Denied(why)))
    }

    fn target(&self, name: &str) -> Result<&Target, Failure> {
        if let Some(target) = self.targets.iter().find(|target| target.name() == name) {
            return Ok(target);
        }
        let problem = if name == HUB {
            "`hub` runs no scripts; it is a target of get_state only".to_owned()
        } else if self.catalog.module_of_target(name).is_some() {
            let file = self.paths.config_file();
            match file.exists() {
                true => format!(
                    "`{name}` is disabled. The operator enables it with `enabled = true` under [apps.{name}] in {}",
                    file.display()
                ),
                false => format!(
                    "`{name}` is disabled, as there is no {} yet; {}",
                    file.display(),
                    overview::way_to_set_up()
                ),
            }
        } else if let Some(broken) = self
            .catalog
            .broken
            .iter()
            .find(|broken| name.starts_with(&broken.name))
        {
            broken.problem.clone()
        } else {
            let meant = nearest(name, self.catalog.target_names().chain([HUB]))
                .map_or_else(|all| all, |it| format!("the nearest name is `{it}`"));
            format!("{} is not a target; {meant}", quoted(name))
        };
        let enabled = if self.targets.is_empty() {
            "none".into()
        } else {
            self.enabled().join(", ")
        };
        Err(Failure::Denied(format!(
            "{problem}\nEnabled targets: {enabled}."
        )))
    }

    fn redacted(&self, mut text: String) -> String {
        self.token().inspect(|token| token.redact(&mut text));
        text
    }

    fn frame(&self, caller: &Caller) -> fit::Frame {
        fit::Frame {
            token: self.token(),
            capacity: caller.capacity,
        }
    }

    /// Read afresh, so that a rotated token is kept out of answers too.
    fn token(&self) -> Option<Token> {
        Token::load(&self.paths.token()).ok()
    }
}
