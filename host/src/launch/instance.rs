//! A launched bridge: started on first use, kept warm, replaced when it fails.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use libremodular_confine::{Descriptors, Ending, Tree};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::DropGuard;

use super::Site;
use super::custody::Custody;
use super::drain::Drain;
use crate::bridge::{Break, Connection, Job, Place};
use crate::call::{Call, Fate};
use crate::contract::{Failure, Reply, Rollback, Versions};
use crate::sync::Shared;

/// An idle bridge that is silent for this long has hung.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a program whose bridge has closed may take to end by itself and so tell why.
const EXIT_WAIT: Duration = Duration::from_secs(2);

/// A late picture is better than ending an application that holds unsaved work.
const UNSAVED_GRACE: Duration = Duration::from_secs(120);

/// The place of one recipe's instance.
pub struct Slot {
    pub(super) site: Arc<Site>,
    pub(super) recipe: String,
    /// Taken out while in use, so that an exchange that is dropped ends the program.
    pub(super) instance: Mutex<Option<Instance>>,
    /// Dropping it calls off what was planned for the idle time.
    pub(super) resting: Shared<Option<DropGuard>>,
}

pub(super) struct Instance {
    pub tree: Tree,
    pub connection: Connection,
    pub custody: Option<Custody>,
    words: Drain,
    versions: Versions,
}

pub(super) type Seat<'a> = MutexGuard<'a, Option<Instance>>;

impl Slot {
    pub(super) fn new(site: Arc<Site>, recipe: &str) -> Arc<Self> {
        Arc::new(Self {
            site,
            recipe: recipe.to_owned(),
            instance: Mutex::default(),
            resting: Shared::default(),
        })
    }

    pub(super) fn hail(&self) {
        if let Ok(Some(instance)) = self.instance.try_lock().as_deref_mut() {
            instance.connection.hail();
        }
    }

    /// Makes sure that it runs and answers.
    pub async fn greet(self: &Arc<Self>, call: &Call) -> Result<Versions, Failure> {
        let (seat, instance) = self.take(call, true).await?;
        let versions = instance.versions.clone();
        self.put_back(seat, instance);
        Ok(versions)
    }

    pub async fn run(self: &Arc<Self>, call: &Call, job: Job) -> Result<(), Failure> {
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
        call: &Call,
        operation: &str,
        arguments: Map<String, Value>,
    ) -> Result<Reply, Failure> {
        let (seat, mut instance) = self.take(call, false).await?;
        // Giving up means ending the application, which a mere cancellation is not worth.
        let deadline = call.clock.deadline();
        let is_unsaved = instance.custody.as_ref().is_some_and(|it| it.unsaved > 0);
        let grace = if is_unsaved { UNSAVED_GRACE } else { EXIT_WAIT };
        let exchange = instance
            .connection
            .call(self.place(), operation, arguments, deadline);
        match timeout_at(deadline + grace, exchange)
            .await
            .unwrap_or(Err(Break::Silent))
        {
            Ok(reply) => {
                self.put_back(seat, instance);
                reply
            }
            Err(Break::Silent) => {
                let account = self.bury(instance, Break::Silent).await;
                Err(Failure::TimedOut(format!(
                    "{} during `{operation}`. {account}",
                    call.clock.cause()
                )))
            }
            Err(broken) => Err(Failure::Unavailable(self.bury(instance, broken).await)),
        }
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place {
            target: &self.site.app.name,
            work_dir: &self.site.work_dir,
        }
    }

    /// The running instance, or a new one. Neither a checkpoint nor a start is on the call's clock.
    async fn take(&self, call: &Call, verify: bool) -> Result<(Seat<'_>, Instance), Failure> {
        let patience = call
            .clock
            .deadline()
            .saturating_duration_since(Instant::now());
        let pause = call.clock.pause();
        let mut seat = call.clock.within(self.instance.lock()).await?;
        // A greeting is on the clock, or a slow bridge could stretch a call a thousandfold.
        drop(pause);
        *self.resting.lock() = None;
        if let Some(mut instance) = seat.take() {
            if !verify {
                return Ok((seat, instance));
            }
            instance.tree.wake();
            match timeout(GREETING_TIMEOUT, instance.connection.greet()).await {
                Ok(Ok(_)) => return Ok((seat, instance)),
                _ => drop(instance.tree.stop().await),
            }
        }
        let _pause = call.clock.pause();
        let _starting = self.site.starting.raise();
        let instance = call
            .clock
            .within(self.start(call, Instant::now() + patience))
            .await??;
        Ok((seat, instance))
    }

    async fn start(&self, call: &Call, deadline: Instant) -> Result<Instance, Failure> {
        let (site, title) = (&self.site, &self.site.manifest().title);
        let (recipe, program) = site.recipe(&self.recipe)?;
        let custody = match recipe.checkpoint {
            Some(_) => Some(Custody::take(site, call, &self.recipe, deadline).await?),
            None => None,
        };
        call.report(format!("starting {title}"));
        let links = || {
            let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            std::io::Result::Ok((
                tokio::net::UnixStream::from_std(ours)?,
                theirs,
                Drain::both()?,
            ))
        };
        let (ours, theirs, (mut words, stdout, stderr)) =
            links().context("cannot make a socket pair")?;
        let hold = custody.as_ref().map(Custody::hold).transpose()?;
        let descriptors = Descriptors {
            stdin: Stdio::null(),
            stdout,
            stderr,
            bridge: Some(theirs.into()),
            hold,
        };
        let mut tree = site.spawn(call, &self.recipe, descriptors).await?;

        let mut connection = Connection::inherited(ours);
        let greeted = async {
            connection.ready().await?;
            connection.greet().await
        };
        let seconds = recipe.start_timeout_s;
        let (how, remedy) = match timeout(Duration::from_secs(seconds), greeted)
            .await
            .unwrap_or(Err(Break::Silent))
        {
            Ok(greeting) => {
                return Ok(Instance {
                    tree,
                    connection,
                    custody,
                    words,
                    versions: greeting.versions(),
                });
            }
            Err(Break::Silent) => (
                format!("it was not ready within {seconds} s"),
                "If the machine is busy, try again when it is less so.".into(),
            ),
            Err(Break::Closed(how)) => match timeout(EXIT_WAIT, tree.ended()).await {
                Ok(ending) => (format!("{how}, and it {ending}"), site.remedy(program)),
                Err(_) => (how, site.remedy(program)),
            },
        };
        tree.stop().await;
        let words = words.last_words().await;
        Err(Failure::Unavailable(
            format!("{title} did not start: {how}.{words} {remedy}")
                .trim_end()
                .into(),
        ))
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
