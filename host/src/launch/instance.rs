//! A launched bridge: started on first use, kept warm, replaced when it fails.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use libremodular_confine::{Ending, Tree};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Site;
use super::checkpoint::Checkpoints;
use super::custody::Custody;
use super::drain::Drain;
use crate::bridge::{Break, Connection, Job, Place};
use crate::call::{Call, Fate};
use crate::contract::{Failure, Reply, Rollback, Versions};
use crate::sync::{Shared, spawned};

/// An idle bridge that is silent for this long has hung.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a program whose bridge has closed may take to end by itself and so tell why.
pub(super) const EXIT_WAIT: Duration = Duration::from_secs(2);

/// How long an operation may overrun before an application that holds unsaved work is ended.
const UNSAVED_GRACE: Duration = Duration::from_secs(120);

/// The place of one recipe's instance.
pub struct Slot {
    pub(super) site: Arc<Site>,
    pub(super) recipe: String,
    /// Taken out while in use, so that an exchange that is dropped ends the program.
    pub(super) instance: Arc<Mutex<Option<Instance>>>,
    /// Dropping it calls off what was planned for the idle time.
    pub(super) resting: Shared<Option<DropGuard>>,
    /// Ends a start that nobody waits for.
    pub(super) closing: Shared<CancellationToken>,
}

pub(super) struct Instance {
    pub tree: Tree,
    pub connection: Connection,
    pub custody: Option<Custody>,
    pub checkpoints: Checkpoints,
    pub words: Drain,
    pub versions: Versions,
}

impl Instance {
    /// How many finished scripts no checkpoint holds.
    pub fn unsaved(&self) -> u32 {
        self.custody.as_ref().map_or(0, |custody| custody.unsaved)
    }
}

pub(super) type Seat = OwnedMutexGuard<Option<Instance>>;

impl Slot {
    pub(super) fn new(site: Arc<Site>, recipe: &str) -> Arc<Self> {
        Arc::new(Self {
            site,
            recipe: recipe.to_owned(),
            instance: Arc::default(),
            closing: Shared::default(),
            resting: Shared::default(),
        })
    }

    pub(super) fn hail(&self) {
        if let Ok(Some(instance)) = self.instance.try_lock().as_deref_mut() {
            instance.connection.hail();
        }
    }

    /// Makes sure that it runs and answers.
    pub async fn greet(self: &Arc<Self>, call: &Arc<Call>) -> Result<Versions, Failure> {
        let (seat, instance) = self.take(call, true).await?;
        let versions = instance.versions.clone();
        self.put_back(seat, instance);
        Ok(versions)
    }

    pub async fn run(self: &Arc<Self>, call: &Arc<Call>, job: Job) -> Result<(), Failure> {
        let (seat, mut instance) = self.take(call, false).await?;
        if let Err(failure) = call.before_send() {
            self.put_back(seat, instance);
            return Err(failure);
        }
        let mut ran = instance.connection.run(call, self.place(), job).await;
        // A short script can pass a limit between two of the supervisor's looks.
        if ran.is_ok() && instance.tree.check().await.is_some() {
            ran = Err(Break::Closed("it passed a limit".into()));
        }
        if let Err(broken) = ran {
            let is_silent = matches!(broken, Break::Silent);
            let account = self.bury(instance, broken).await;
            call.record().outcome.rollback = None;
            call.record().settle(if is_silent {
                Fate::Killed(account)
            } else {
                Fate::Lost(account)
            });
            return Ok(());
        }
        let left_a_trace = {
            let record = call.record();
            !matches!(record.fate, Fate::Declined(_))
                && !record.only_read
                && record.outcome.rollback != Some(Rollback::Complete)
        };
        if let Some(custody) = instance.custody.as_mut().filter(|_| left_a_trace) {
            custody.changed();
        }
        self.put_back(seat, instance);
        Ok(())
    }

    pub async fn call(
        self: &Arc<Self>,
        call: &Arc<Call>,
        operation: &str,
        arguments: Map<String, Value>,
    ) -> Result<Reply, Failure> {
        let (seat, mut instance) = self.take(call, false).await?;
        // Giving up means ending the application, which a mere cancellation is not worth.
        let deadline = call.clock.deadline();
        let grace = if instance.unsaved() > 0 {
            UNSAVED_GRACE
        } else {
            EXIT_WAIT
        };
        let late = format!("{} during `{operation}`.", call.clock.cause());
        let (slot, operation, cause) = (self.clone(), operation.to_owned(), late.clone());
        let exchange = spawned(async move {
            let connection = &mut instance.connection;
            let reply = connection.call(slot.place(), &operation, arguments, deadline);
            match timeout_at(deadline + grace, reply)
                .await
                .unwrap_or(Err(Break::Silent))
            {
                Ok(reply) => {
                    slot.put_back(seat, instance);
                    reply
                }
                Err(Break::Silent) => {
                    let account = slot.bury(instance, Break::Silent).await;
                    Err(Failure::TimedOut(format!("{cause} {account}")))
                }
                Err(broken) => Err(Failure::Unavailable(slot.bury(instance, broken).await)),
            }
        });
        let title = &self.site.manifest().title;
        timeout_at(deadline + 2 * EXIT_WAIT, exchange)
            .await
            .unwrap_or_else(|_| {
                Err(Failure::TimedOut(format!(
                    "{late} {title} holds unsaved work, so it gets more time; try again later"
                )))
            })
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place {
            target: &self.site.app.name,
            work_dir: &self.site.work_dir,
        }
    }

    /// The running instance, or a new one. A start is not on the call's clock, and a call that
    /// gives up ends neither a start nor a greeting.
    async fn take(
        self: &Arc<Self>,
        call: &Arc<Call>,
        verify: bool,
    ) -> Result<(Seat, Instance), Failure> {
        let patience = call
            .clock
            .deadline()
            .saturating_duration_since(Instant::now());
        let mut seat = self.wait_for_seat(call, patience).await?;
        if verify && seat.is_some() {
            // A greeting is on the clock, or a slow bridge could stretch a call a thousandfold.
            let greeted = call
                .clock
                .within(spawned(self.clone().keep_if_alive(seat)))
                .await;
            seat = greeted.map_err(|_| self.busy(call, "did not answer"))?;
        }
        if seat.is_none() {
            let _pause = call.clock.pause();
            let start = self
                .clone()
                .fill(seat, call.clone(), Instant::now() + patience);
            seat = call.clock.within(spawned(start)).await??;
        }
        *self.resting.lock() = None;
        let instance = seat.take().context("the application went away")?;
        Ok((seat, instance))
    }

    /// Waiting for a checkpoint takes none of a script's time, but no longer than that time.
    async fn wait_for_seat(&self, call: &Call, patience: Duration) -> Result<Seat, Failure> {
        let _pause = call.clock.pause();
        let wait = async {
            self.site.starting.until(false).await;
            timeout(patience, self.instance.clone().lock_owned()).await
        };
        let seat = call.clock.within(wait).await?;
        seat.map_err(|_| self.busy(call, "was saving its work or finishing an earlier request"))
    }

    fn busy(&self, call: &Call, doing: &str) -> Failure {
        let (cause, title) = (call.clock.cause(), &self.site.manifest().title);
        Failure::Busy(format!(
            "{cause} while {title} {doing}; try again, and the hub starts it anew if it stays silent"
        ))
    }

    async fn keep_if_alive(self: Arc<Self>, mut seat: Seat) -> Seat {
        if let Some(mut instance) = seat.take() {
            instance.tree.wake();
            match timeout(GREETING_TIMEOUT, instance.connection.greet()).await {
                Ok(Ok(_)) => *seat = Some(instance),
                _ => self.stop(instance).await,
            }
        }
        seat
    }

    async fn fill(
        self: Arc<Self>,
        mut seat: Seat,
        call: Arc<Call>,
        deadline: Instant,
    ) -> Result<Seat, Failure> {
        let _starting = self.site.starting.raise();
        let closing = self.closing.lock().clone();
        let started = closing
            .run_until_cancelled(self.start(&call, deadline))
            .await;
        let instance = started.context("the hub is closing")??;
        self.plan_rest(&instance);
        *seat = Some(instance);
        Ok(seat)
    }

    pub(super) async fn stop(&self, mut instance: Instance) {
        instance.tree.stop().await;
        if instance.custody.is_some() {
            self.site.remove_temporary_files(&self.recipe).await;
        }
    }

    /// Ends an instance that is of no more use, and says what happened and what it cost.
    pub(super) async fn bury(&self, mut instance: Instance, broken: Break) -> String {
        let title = &self.site.manifest().title;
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
        let advice = self.site.quota_advice(&self.recipe, &ending);
        let loss = instance
            .custody
            .as_ref()
            .map(|custody| format!(" {}", custody.loss()));
        let words = if crashed {
            instance.words.last_words().await
        } else {
            String::new()
        };
        format!(
            "{what}; the next call starts it again.{advice}{}{words}",
            loss.unwrap_or_default()
        )
    }
}
