//! What happens to a launched bridge between calls: checkpoint, hand-over and idle stop.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Map;
use tokio::io::Interest;
use tokio::net::unix::pipe::Receiver;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use super::instance::{Instance, Seat, Slot};
use crate::bridge::Break;

/// Long enough that a burst of calls is not slowed by saving.
const SAVE_AFTER_IDLE: Duration = Duration::from_secs(2);
/// Calls that never pause must not put more than this at risk.
const MAX_UNSAVED_AGE: Duration = Duration::from_secs(60);
const SAVE_TIMEOUT: Duration = Duration::from_secs(120);

impl Slot {
    pub(super) fn put_back(self: &Arc<Self>, mut seat: Seat, instance: Instance) {
        let custody = instance.custody.as_ref();
        let save_at = custody
            .and_then(|custody| custody.unsaved_since)
            .map(|since| (Instant::now() + SAVE_AFTER_IDLE).min(since + MAX_UNSAVED_AGE));
        let requests = custody.map(|custody| custody.requests.clone());
        *seat = Some(instance);

        let called_off = CancellationToken::new();
        *self.resting.lock() = Some(called_off.clone().drop_guard());
        tokio::spawn(self.clone().rest(called_off, save_at, requests));
    }

    /// Saves and stops, even if saving fails.
    pub(super) async fn close(&self) {
        let mut seat = self.instance.lock().await;
        *self.resting.lock() = None;
        self.save(&mut seat).await;
        stop(&mut seat).await;
    }

    async fn rest(
        self: Arc<Self>,
        called_off: CancellationToken,
        mut save_at: Option<Instant>,
        requests: Option<Arc<Receiver>>,
    ) {
        loop {
            let stop_at = Instant::now() + self.site.limits.idle_stop;
            let should_stop = tokio::select! {
                biased;
                () = called_off.cancelled() => return,
                () = asked(requests.as_deref()) => true,
                () = sleep_until(stop_at) => true,
                () = sleep_until(save_at.unwrap_or(stop_at)) => false,
            };
            save_at = None;
            let mut seat = self.instance.lock().await;
            if called_off.is_cancelled() {
                return;
            }
            // Work that cannot be saved stays in the running application.
            if self.save(&mut seat).await && should_stop {
                stop(&mut seat).await;
            }
            if seat.is_none() {
                return;
            }
        }
    }

    /// False when unsaved work remains in a running instance.
    async fn save(&self, seat: &mut Seat<'_>) -> bool {
        let operation = self
            .site
            .recipe(&self.recipe)
            .ok()
            .and_then(|(recipe, _)| recipe.checkpoint.as_ref());
        let is_unsaved = |instance: &mut Instance| {
            instance
                .custody
                .as_ref()
                .is_some_and(|custody| custody.unsaved > 0)
        };
        let (Some(operation), Some(mut instance)) = (operation, seat.take_if(is_unsaved)) else {
            return true;
        };
        instance.tree.wake();
        let deadline = Instant::now() + SAVE_TIMEOUT;
        let exchange = instance
            .connection
            .call(self.place(), operation, Map::new(), deadline);
        let reply = match timeout_at(deadline, exchange)
            .await
            .unwrap_or(Err(Break::Silent))
        {
            Ok(reply) => reply,
            Err(broken) => {
                // The lock file still counts the loss, and the next start reports it.
                let account = self.bury(instance, broken).await;
                tracing::warn!("saving failed: {}", crate::text::one_line(&account));
                return true;
            }
        };
        let mut notices = self.site.notices.lock();
        match &reply {
            Ok(reply) => {
                instance
                    .custody
                    .iter_mut()
                    .for_each(|custody| custody.saved());
                notices.extend(reply.warnings.iter().take(5).cloned());
            }
            Err(failure) => notices.push(format!(
                "The checkpoint failed, so recent work is not saved: {}",
                failure.message()
            )),
        }
        notices.dedup();
        **seat = Some(instance);
        reply.is_ok()
    }
}

async fn stop(seat: &mut Seat<'_>) {
    if let Some(mut instance) = seat.take() {
        instance.tree.stop().await;
    }
}

/// Resolves when another hub asks for the application.
async fn asked(requests: Option<&Receiver>) {
    if let Some(fifo) = requests {
        while fifo.ready(Interest::READABLE).await.is_ok() {
            if fifo.try_read(&mut [0; 64]).is_ok() {
                return;
            }
        }
    }
    std::future::pending().await
}
