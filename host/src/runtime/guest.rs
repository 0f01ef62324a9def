//! One instance of a module, for one call.

use std::sync::Arc;

use wasmtime::{Store, Trap};

use super::store::{self, Data};
use super::{Linked, Runtime};
use crate::call::Call;
use crate::capability::contract::{App, Page, Picture, RunOptions, Snapshot, types};
use crate::capability::{Capabilities, GuestLog, Script};
use crate::outcome::{Failure, Outcome, Versions};
use crate::text::{cut, one_line};

pub struct Guest {
    store: Store<Data>,
    app: App,
    call: Arc<Call>,
    log: GuestLog,
    _ticking: Arc<()>,
}

impl Runtime {
    pub async fn instantiate(
        &self,
        linked: &Linked,
        capabilities: Capabilities,
        call: Arc<Call>,
    ) -> Result<Guest, Failure> {
        let (_ticking, log) = (self.ticker.run(), capabilities.log.clone());
        let mut store = store::limited(&self.engine, capabilities);
        let app = supervised(&call, &log, async {
            linked.0.instantiate_async(&mut store).await.map(Ok)
        })
        .await?;
        Ok(Guest {
            store,
            app,
            call,
            log,
            _ticking,
        })
    }
}

impl Guest {
    /// Ends the instance. Unmapping its memory waits until the answer has left.
    pub fn retire(mut self) {
        self.store.data_mut().capabilities.give_back_all();
        tokio::spawn(async move {
            tokio::task::yield_now().await;
            drop(self);
        });
    }

    pub async fn probe(&mut self) -> Result<Versions, Failure> {
        supervised(&self.call, &self.log, async {
            let grants = self.store.data_mut().capabilities.grants()?;
            self.app
                .libremodular_module_application()
                .call_probe(&mut self.store, &grants)
                .await
        })
        .await
        .map(Into::into)
    }

    pub async fn execute(&mut self, script: Script) -> Result<Outcome, Failure> {
        supervised(&self.call, &self.log, async {
            let options = RunOptions { undo: script.undo };
            let capabilities = &mut self.store.data_mut().capabilities;
            let (grants, script) = (capabilities.grants()?, capabilities.table.push(script)?);
            self.app
                .libremodular_module_application()
                .call_execute(&mut self.store, &grants, script, options)
                .await
        })
        .await
        .map(Into::into)
    }

    pub async fn state(&mut self, page: Page) -> Result<Snapshot, Failure> {
        supervised(&self.call, &self.log, async {
            let grants = self.store.data_mut().capabilities.grants()?;
            self.app
                .libremodular_module_application()
                .call_state(&mut self.store, &grants, page)
                .await
        })
        .await
    }

    pub async fn capture(&mut self, max_size: u32) -> Result<Picture, Failure> {
        supervised(&self.call, &self.log, async {
            let grants = self.store.data_mut().capabilities.grants()?;
            self.app
                .libremodular_module_application()
                .call_capture(&mut self.store, &grants, max_size)
                .await
        })
        .await
    }
}

/// Ends guest code that outlasts its call, and turns a trap into that call's failure.
async fn supervised<T>(
    call: &Call,
    log: &GuestLog,
    guest: impl Future<Output = wasmtime::Result<Result<T, types::Failure>>>,
) -> Result<T, Failure> {
    let returned = tokio::select! {
        biased;
        returned = guest => returned,
        () = call.clock.overrun() => {
            return Err(Failure::TimedOut(format!("{} and the module had not returned, so the hub ended it", call.clock.cause())));
        }
    };
    returned
        .map(|result| result.map_err(Into::into))
        .unwrap_or_else(|trap| Err(crash(&trap, log)))
}

/// A language's runtime prints an uncaught exception, and then traps in the same way for all.
fn crash(trap: &wasmtime::Error, log: &GuestLog) -> Failure {
    let words = log.last_words();
    let cause = if !words.is_empty() && trap.downcast_ref() == Some(&Trap::UnreachableCodeReached) {
        "its code raised an exception or aborted".into()
    } else {
        for line in cut(&format!("{trap:?}"), 8 << 10).lines() {
            tracing::debug!(target: "module", "{}", one_line(line));
        }
        one_line(&cut(&trap.root_cause().to_string(), 300))
    };
    Failure::Unavailable(match words.as_str() {
        "" => format!("the module crashed: {cause}. RUST_LOG=module=debug shows where"),
        _ => format!("the module crashed: {cause}. Its last words:\n{words}"),
    })
}
