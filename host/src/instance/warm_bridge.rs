//! A launched bridge: started on first use, kept warm, replaced when it fails.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use libremodular_sys::process_tree::{Ending, Tree};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::checkpoint::Checkpoints;
use super::drain::Drain;
use super::handover_lock::HandoverLock;
use super::{Quota, Starter};
use crate::bridge::{Break, Connection, Job, Operation, Place};
use crate::call::{Call, ScriptProgress};
use crate::outcome::{Failure, Reply, Rollback, Versions};
use crate::sync::{Shared, spawned};

/// An idle bridge that is silent for this long has hung.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a program whose bridge has closed may take to end by itself and so tell why.
pub(super) const EXIT_WAIT: Duration = Duration::from_secs(2);

/// How long an operation may overrun before an application that holds unsaved work is ended.
const UNSAVED_GRACE: Duration = Duration::from_secs(120);

/// One recipe's bridge, whether or not its program runs.
pub struct WarmBridge {
    pub(super) starter: Arc<Starter>,
    pub(super) recipe: String,
    /// Taken out while in use, so that an exchange that is dropped ends the program.
    pub(super) instance: Arc<Mutex<Option<Instance>>>,
    /// Dropping it calls off what was planned for the idle time.
    pub(super) idling: Shared<Option<DropGuard>>,
    /// Ends a start that nobody waits for.
    pub(super) closing: Shared<CancellationToken>,
    /// The version that a call is going back to.
    pub(super) restoring: Shared<Option<u64>>,
}

pub(super) struct Instance {
    pub tree: Tree,
    pub connection: Connection,
    pub handover: Option<HandoverLock>,
    pub checkpoints: Checkpoints,
    pub output: Drain,
    pub versions: Versions,
}

impl Instance {
    /// How many finished scripts no checkpoint holds.
    pub fn unsaved(&self) -> u32 {
        self.handover
            .as_ref()
            .map_or(0, |handover| handover.unsaved)
    }
}

pub(super) type InstanceGuard = OwnedMutexGuard<Option<Instance>>;

impl WarmBridge {
    pub(super) fn new(starter: Arc<Starter>, recipe: &str) -> Arc<Self> {
        Arc::new(Self {
            starter,
            recipe: recipe.to_owned(),
            instance: Arc::default(),
            closing: Shared::default(),
            idling: Shared::default(),
            restoring: Shared::default(),
        })
    }

    /// Makes sure that it runs and answers.
    pub async fn greet(self: &Arc<Self>, call: &Arc<Call>) -> Result<Versions, Failure> {
        let (held, instance) = self.take(call, true).await?;
        let versions = instance.versions.clone();
        self.put_back(held, instance);
        Ok(versions)
    }

    pub async fn run(self: &Arc<Self>, call: &Arc<Call>, job: Job) -> Result<(), Failure> {
        let (held, mut instance) = self.take(call, false).await?;
        if let Err(failure) = call.before_send() {
            self.put_back(held, instance);
            return Err(failure);
        }
        let mut ran = instance.connection.run(call, self.place(), job).await;
        // A short script can pass a limit between two of the supervisor's looks.
        if ran.is_ok() && instance.tree.check().await.is_some() {
            ran = Err(Break::Closed("it passed a limit".into()));
        }
        if let Err(broken) = ran {
            let is_silent = matches!(broken, Break::Silent);
            // The checkpoint that was made for a background script is what comes back.
            let is_undone = call.record().entry.background
                && instance.handover.is_some()
                && instance.unsaved() == 0;
            let account = self.discard_instance(instance, broken).await;
            call.record().outcome.rollback = is_undone.then_some(Rollback::Complete);
            call.record().settle(if is_silent {
                ScriptProgress::Killed(account)
            } else {
                ScriptProgress::Lost(account)
            });
            return Ok(());
        }
        let (is_kept, has_switched, only_read) = {
            let record = call.record();
            let is_kept = !matches!(record.progress, ScriptProgress::Declined(_))
                && record.outcome.rollback != Some(Rollback::Complete);
            (is_kept, record.has_switched, record.only_read)
        };
        if has_switched || (is_kept && !only_read) {
            instance.changed(is_kept.then(|| call.note.clone()));
        }
        self.put_back(held, instance);
        Ok(())
    }

    pub async fn call(
        self: &Arc<Self>,
        call: &Arc<Call>,
        operation: Operation,
    ) -> Result<Reply, Failure> {
        let (held, mut instance) = self.take(call, false).await?;
        // Giving up means ending the application, which a mere cancellation is not worth.
        let deadline = call.clock.deadline();
        let grace = if instance.unsaved() > 0 {
            UNSAVED_GRACE
        } else {
            EXIT_WAIT
        };
        let late = format!("{} during `{}`.", call.clock.cause(), operation.name);
        let (bridge, cause) = (self.clone(), late.clone());
        let exchange = spawned(async move {
            let connection = &mut instance.connection;
            let reply = connection.call(bridge.place(), operation, deadline);
            match timeout_at(deadline + grace, reply)
                .await
                .unwrap_or(Err(Break::Silent))
            {
                Ok(reply) => {
                    bridge.put_back(held, instance);
                    reply
                }
                Err(Break::Silent) => {
                    let account = bridge.discard_instance(instance, Break::Silent).await;
                    Err(Failure::TimedOut(format!("{cause} {account}")))
                }
                Err(broken) => Err(Failure::Unavailable(
                    bridge.discard_instance(instance, broken).await,
                )),
            }
        });
        let title = &self.starter.policy.manifest().title;
        timeout_at(deadline + 2 * EXIT_WAIT, exchange)
            .await
            .unwrap_or_else(|_| {
                Err(Failure::TimedOut(format!(
                    "{late} {title} holds unsaved work, so it gets more time; try again later"
                )))
            })
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place::of(&self.starter.policy)
    }

    /// The running instance, or a new one. A start is not on the call's clock, and a call that
    /// gives up ends neither a start nor a greeting.
    async fn take(
        self: &Arc<Self>,
        call: &Arc<Call>,
        verify: bool,
    ) -> Result<(InstanceGuard, Instance), Failure> {
        let patience = call.clock.left();
        let mut held = self.wait_for_instance(call, patience).await?;
        if verify && held.is_some() {
            // A greeting is on the clock, or a slow bridge could stretch a call a thousandfold.
            let greeted = call
                .clock
                .within(spawned(self.clone().keep_if_alive(held)))
                .await;
            held = greeted.map_err(|_| self.busy(call, "did not answer"))?;
        }
        if held.is_none() {
            let _pause = call.clock.pause();
            let start = self
                .clone()
                .start_into(held, call.clone(), Instant::now() + patience);
            held = call.clock.within(spawned(start)).await??;
        }
        *self.idling.lock() = None;
        let instance = held.take().context("the application went away")?;
        Ok((held, instance))
    }

    /// Waiting for a checkpoint takes none of a script's time, but no longer than that time.
    pub(super) async fn wait_for_instance(
        &self,
        call: &Call,
        patience: Duration,
    ) -> Result<InstanceGuard, Failure> {
        let _pause = call.clock.pause();
        let wait = async {
            self.starter.starting.until(false).await;
            timeout(patience, self.instance.clone().lock_owned()).await
        };
        let held = call.clock.within(wait).await?;
        held.map_err(|_| self.busy(call, "was saving its work or finishing an earlier request"))
    }

    fn busy(&self, call: &Call, doing: &str) -> Failure {
        let (cause, title) = (call.clock.cause(), &self.starter.policy.manifest().title);
        Failure::Busy(format!(
            "{cause} while {title} {doing}; try again, and the hub starts it anew if it stays silent"
        ))
    }

    async fn keep_if_alive(self: Arc<Self>, mut held: InstanceGuard) -> InstanceGuard {
        if let Some(mut instance) = held.take() {
            instance.tree.wake();
            match timeout(GREETING_TIMEOUT, instance.connection.greet(false)).await {
                Ok(Ok(_)) => *held = Some(instance),
                _ => self.stop(instance).await,
            }
        }
        held
    }

    async fn start_into(
        self: Arc<Self>,
        mut held: InstanceGuard,
        call: Arc<Call>,
        deadline: Instant,
    ) -> Result<InstanceGuard, Failure> {
        let _starting = self.starter.starting.raise();
        let closing = self.closing.lock().clone();
        let started = closing
            .run_until_cancelled(self.start(&call, deadline))
            .await;
        let instance = started.context("the hub is closing")??;
        self.plan_idle_time(&instance);
        *held = Some(instance);
        Ok(held)
    }

    pub(super) async fn stop(&self, mut instance: Instance) {
        instance.tree.stop().await;
        if instance.handover.is_some() {
            Quota(&self.starter.policy)
                .remove_temporary_files(&self.recipe)
                .await;
        }
    }

    /// Ends an instance that is of no more use, and says what happened and what it cost.
    pub(super) async fn discard_instance(&self, mut instance: Instance, broken: Break) -> String {
        let title = &self.starter.policy.manifest().title;
        let crashed = matches!(broken, Break::Closed(_));
        let ended_itself = crashed && timeout(EXIT_WAIT, instance.tree.ended()).await.is_ok();
        let ending = instance.tree.stop().await;
        // Ending a large tree over a limit can take the supervisor longer than that wait.
        let what = match broken {
            _ if ended_itself || matches!(ending, Ending::OverLimit(_)) => {
                format!("{title} {ending}")
            }
            Break::Silent => format!("The hub ended {title}"),
            Break::Closed(how) => format!("the hub ended {title} because {how}"),
        };
        let advice = Quota(&self.starter.policy).advice(&ending);
        let loss = instance
            .handover
            .as_ref()
            .map(|handover| format!(" {}", handover.loss()));
        let words = if crashed {
            instance.output.last_words().await
        } else {
            String::new()
        };
        format!(
            "{what}; the next call starts it again.{advice}{}{words}",
            loss.unwrap_or_default()
        )
    }
}
