//! When a launched bridge saves its work, and following it while it saves aside.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Quota;
use super::warm_bridge::{Instance, InstanceGuard, WarmBridge};
use crate::bridge::Break;
use crate::call::Note;
use crate::outcome::{Failure, Reply};
use crate::sync::Shared;
use crate::text::timestamp;

/// Long enough that a burst of edits is not slowed by saving. A look does not put it off.
const SAVE_AFTER_CHANGE: Duration = Duration::from_secs(2);
/// Edits that never pause must not put more than this at risk.
const MAX_UNSAVED_AGE: Duration = Duration::from_secs(60);
/// An application that is silent for this long in a checkpoint has hung.
const SAVE_TIMEOUT: Duration = Duration::from_secs(120);
/// A checkpoint that goes on aside for this long has failed.
const ASIDE_TIMEOUT: Duration = Duration::from_secs(600);
const ASK_AGAIN: Duration = Duration::from_millis(50);
/// A checkpoint that keeps calls waiting for longer than this is dear.
const DEAR: Duration = Duration::from_secs(1);
/// The next one then waits this many times as long, so that they take a tenth of the time.
const DEAR_SPACING: u32 = 9;

pub(super) struct Checkpoints {
    /// The bytes that the instance's folders may hold.
    allowance: u64,
    not_before: Instant,
    changed_at: Instant,
    under_way: Option<UnderWay>,
    /// Of the last script that changed something, and of the last that the checkpoint holds.
    latest: Arc<Shared<Note>>,
    saving: Arc<Shared<Note>>,
}

#[derive(Clone, Copy)]
struct UnderWay {
    /// The unsaved scripts that it holds. More may finish while it is written.
    scripts: u32,
    began: Instant,
    ask_at: Instant,
    dear_time: Duration,
}

impl Checkpoints {
    pub fn new(allowance: u64) -> Self {
        Self {
            allowance,
            not_before: Instant::now(),
            changed_at: Instant::now(),
            under_way: None,
            latest: Arc::default(),
            saving: Arc::default(),
        }
    }
}

impl Instance {
    /// Counts a script as unsaved. One that was taken back has no `note`.
    pub fn changed(&mut self, note: Option<Arc<Shared<Note>>>) {
        let earlier = self.checkpoints.latest.clone();
        let is_shared = self.unsaved() > 0 && !Arc::ptr_eq(&earlier, &self.checkpoints.saving);
        let note = note
            .or(is_shared.then(|| earlier.clone()))
            .unwrap_or_default();
        let files = if is_shared {
            earlier.lock().files.clone()
        } else {
            Vec::new()
        };
        let mut written = note.lock();
        (written.at, written.files) = (Some(timestamp()), files);
        (self.checkpoints.latest, self.checkpoints.changed_at) = (note.clone(), Instant::now());
        self.handover.iter_mut().for_each(|it| it.changed());
    }

    /// When to begin a checkpoint or go on with one, if no call comes before.
    pub fn save_at(&self) -> Option<Instant> {
        if let Some(under_way) = self.checkpoints.under_way {
            return Some(under_way.ask_at);
        }
        let since = self.handover.as_ref()?.unsaved_since?;
        let due = (self.checkpoints.changed_at + SAVE_AFTER_CHANGE).min(since + MAX_UNSAVED_AGE);
        Some(due.max(self.checkpoints.not_before))
    }
}

impl WarmBridge {
    /// False when unsaved work remains in a running instance.
    pub(super) async fn save_all(&self, held: &mut InstanceGuard) -> bool {
        while let Some(instance) = held.as_ref().filter(|instance| instance.unsaved() > 0) {
            if let Some(under_way) = instance.checkpoints.under_way {
                sleep_until(under_way.ask_at).await;
            }
            if !self.save_some(held).await {
                return false;
            }
        }
        true
    }

    /// Begins a checkpoint or goes on with one. False when it has failed in a running instance.
    pub(super) async fn save_some(&self, held: &mut InstanceGuard) -> bool {
        let recipe = self.starter.recipe(&self.recipe).ok();
        let Some(operation) = recipe.and_then(|recipe| recipe.checkpoint.as_ref()) else {
            return true;
        };
        let Some(mut instance) = held.take_if(|instance| instance.unsaved() > 0) else {
            return true;
        };
        instance.tree.set_saving(true);
        let order = match instance.checkpoints.under_way {
            Some(_) => json!({ "resume": true }),
            None => {
                instance.checkpoints.saving = instance.checkpoints.latest.clone();
                let quota = Quota(&self.starter.policy);
                json!({ "room_bytes": quota.room(instance.checkpoints.allowance).await })
            }
        };
        let asked_at = Instant::now();
        let deadline = asked_at + SAVE_TIMEOUT;
        let exchange = instance
            .connection
            .checkpoint(self.place(), operation, order, deadline);
        match timeout_at(deadline, exchange)
            .await
            .unwrap_or(Err(Break::Silent))
        {
            Ok(reply) => {
                let went_well = self.take_reply(&mut instance, reply, asked_at).await;
                **held = Some(instance);
                went_well
            }
            Err(broken) => {
                // The lock file still counts the loss, and the next start reports it.
                let account = self.discard_instance(instance, broken).await;
                tracing::warn!("saving failed: {}", crate::text::one_line(&account));
                true
            }
        }
    }

    async fn take_reply(
        &self,
        instance: &mut Instance,
        reply: Result<Reply, Failure>,
        asked_at: Instant,
    ) -> bool {
        let now = Instant::now();
        let mut progress = instance.checkpoints.under_way.take().unwrap_or(UnderWay {
            scripts: instance.unsaved(),
            began: asked_at,
            ask_at: now,
            dear_time: Duration::ZERO,
        });
        progress.ask_at = now + ASK_AGAIN;
        if now - asked_at > DEAR {
            progress.dear_time += now - asked_at;
        }
        let problem = match reply {
            Ok(reply) if !is_unfinished(&reply) => {
                self.starter
                    .notices
                    .extend(reply.warnings.into_iter().take(5));
                None
            }
            Ok(_) if now - progress.began < ASIDE_TIMEOUT => {
                instance.checkpoints.under_way = Some(progress);
                return true;
            }
            Ok(_) => Some(format!("it took over {} s", ASIDE_TIMEOUT.as_secs())),
            Err(failure) => Some(failure.message().to_owned()),
        };
        instance.tree.set_saving(false);
        instance.checkpoints.not_before = now + progress.dear_time * DEAR_SPACING;
        match (&problem, &mut instance.handover) {
            (Some(problem), _) => self.starter.notices.push(format!(
                "The checkpoint failed, so recent work is not saved: {problem}"
            )),
            (None, Some(handover)) => {
                handover.saved(progress.scripts);
                let note = instance.checkpoints.saving.lock().clone();
                let kept = self.keep_version(Some(note)).await;
                self.starter
                    .notices
                    .extend(kept.err().map(|error| format!("{error:#}")));
                let (whole, keeping) = (
                    progress.began.elapsed().as_micros(),
                    now.elapsed().as_micros(),
                );
                tracing::debug!(
                    "checkpoint took {whole} us, of which keeping its version {keeping} us"
                );
            }
            (None, None) => {}
        }
        problem.is_none()
    }
}

fn is_unfinished(reply: &Reply) -> bool {
    serde_json::from_str::<Value>(&reply.body).is_ok_and(|body| body["unfinished"] == true)
}
