//! Keeping each checkpoint as a version, and going back to one.

use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::time::Instant;

use super::handover_lock::HandoverLock;
use super::{CheckpointFolder, Quota, WarmBridge};
use crate::call::{Call, Note};
use crate::history::History;
use crate::outcome::Failure;
use crate::sync::{blocking, spawned};

impl WarmBridge {
    /// Without a `note`, the checkpoint is one that this hub did not see being made.
    pub(super) async fn keep_version(&self, note: Option<Note>) -> Result<()> {
        let (policy, pinned) = (self.starter.policy.clone(), *self.restoring.lock());
        let room = Quota(&policy).room(policy.config.hub.max_work_bytes).await;
        let keep = move || {
            let checkpoint = CheckpointFolder::of(&policy.work_dir);
            if checkpoint.is_empty() {
                return Ok(());
            }
            let mut history = History::read(&policy.paths, &policy.app.name)?;
            (history.pinned, history.room) = (pinned, room);
            let parts = checkpoint.put_into(&history.pool()?)?;
            match note {
                Some(note) => history.add(&None, parts, &note),
                None => history.add_unless_kept(&None, parts),
            }
        };
        blocking(keep)
            .await
            .context("the checkpoint could not be kept as a version")
    }

    /// Makes a checkpoint now, off the call's clock, if there is unsaved work.
    pub async fn save_now(self: &Arc<Self>, call: &Call) -> Result<(), Failure> {
        let mut held = self.wait_for_instance(call, call.clock.left()).await?;
        let (bridge, _pause) = (self.clone(), call.clock.pause());
        call.report("saving the work so far");
        let save = spawned(async move { bridge.save_all(&mut held).await });
        if call.clock.within(save).await? {
            return Ok(());
        }
        Err(Failure::Unavailable(
            "the work so far could not be saved first, and would be at risk; the warnings say why"
                .into(),
        ))
    }

    /// Ends the instance, and makes that version the checkpoint from which the next one starts.
    pub async fn restore(
        self: &Arc<Self>,
        call: &Arc<Call>,
        number: u64,
    ) -> Result<Option<u64>, Failure> {
        *self.restoring.lock() = Some(number);
        let restored = async {
            self.save_now(call).await?;
            let (deadline, _pause) = (Instant::now() + call.clock.left(), call.clock.pause());
            // Not cut short by a caller that gives up.
            spawned(self.clone().swap_checkpoint(call.clone(), number, deadline)).await
        };
        let restored = restored.await;
        *self.restoring.lock() = None;
        restored
    }

    async fn swap_checkpoint(
        self: Arc<Self>,
        call: Arc<Call>,
        number: u64,
        deadline: Instant,
    ) -> Result<Option<u64>, Failure> {
        let policy = self.starter.policy.clone();
        let checked = || {
            let history = History::read(&policy.paths, &policy.app.name)?;
            let parts = history.find(number, &None)?.parts;
            CheckpointFolder::check(&history.pool()?, &parts).map_err(|error| {
                Failure::Denied(format!(
                    "version {number} cannot be used: {error:#}. Choose another"
                ))
            })?;
            Ok::<_, Failure>((history, parts))
        };
        checked()?;
        let mut held = self.instance.clone().lock_owned().await;
        call.report(format!("going back to version {number}"));
        if let Some(instance) = held.take() {
            *self.idling.lock() = None;
            self.stop(instance).await;
        }
        let _lock = HandoverLock::take(&self.starter, &call, &self.recipe, deadline).await?;
        self.keep_version(None).await?;
        // Another hub that held the application has just added a version, and dropped one.
        let (mut history, parts) = checked()?;
        let checkpoint = CheckpointFolder::of(&policy.work_dir);
        let swap = move || {
            checkpoint.take_from(&history.pool()?, &parts)?;
            history.went_back(number, &None)
        };
        Ok(blocking(swap)
            .await
            .with_context(|| format!("cannot go back to version {number}"))?)
    }
}
