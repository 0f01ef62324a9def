//! What every command starts from.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use libremodular_sys::session;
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

    pub fn hub(&self) -> Result<Arc<Hub>> {
        let hub = Hub::following(self.bundle, self.paths.clone())?;
        if self.paths.token().exists() {
            Token::load(&self.paths.token())?;
        }
        Ok(hub)
    }
}

/// Runs `work` on one thread: calls mostly wait, and their order is then the order of arrival.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    session::configure_heap();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(SPARE_THREAD_LIFE)
        .on_thread_stop(session::trim_heap)
        .build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// A token that SIGTERM, SIGINT or SIGHUP cancels.
pub fn stop_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    let told = stop.clone();
    session::on_stop_signal(move || told.cancel())?;
    Ok(stop)
}
