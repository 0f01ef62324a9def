//! What every command starts from.

use std::time::Duration;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::hub::Hub;
use crate::package::{Bundle, Catalog};
use crate::user::{Paths, Token};

/// Threads that did heavy work end this long after it, and give its memory back as they go.
const SPARE_THREAD_LIFE: Duration = Duration::from_secs(1);

pub struct Environment {
    pub bundle: &'static Bundle,
    pub paths: Paths,
}

impl Environment {
    pub fn catalog(&self) -> Result<Catalog> {
        Catalog::load(self.bundle, &self.paths)
    }

    pub fn configuration(&self) -> Result<(Config, Catalog)> {
        let catalog = self.catalog()?;
        Ok((Config::load(&self.paths, &catalog)?, catalog))
    }

    pub fn hub(&self) -> Result<Hub> {
        let (config, catalog) = self.configuration()?;
        if self.paths.token().exists() {
            Token::load(&self.paths.token())?;
        }
        Ok(Hub::new(self.paths.clone(), config, catalog))
    }
}

/// Runs `work` on one thread: calls mostly wait, and their order is then the order of arrival.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    crate::heap::configure();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(SPARE_THREAD_LIFE)
        .on_thread_stop(crate::heap::trim)
        .build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// A token that SIGTERM, SIGINT or SIGHUP cancels.
pub fn stop_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
    ] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}
