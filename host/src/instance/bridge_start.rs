//! Starting a bridge's program, and saying why it did not start.

use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use libremodular_sys::channel;
use libremodular_sys::process_tree::{Descriptors, Ending};
use tokio::time::{Instant, timeout};

use super::Quota;
use super::Start;
use super::checkpoint::Checkpoints;
use super::drain::Drain;
use super::handover_lock::HandoverLock;
use super::warm_bridge::{EXIT_WAIT, Instance, WarmBridge};
use crate::bridge::{Break, Connection};
use crate::call::Call;
use crate::outcome::Failure;

impl WarmBridge {
    /// `deadline` limits the wait for another hub to hand the application over.
    pub(super) async fn start(&self, call: &Call, deadline: Instant) -> Result<Instance, Failure> {
        let starter = &*self.starter;
        let (recipe, title) = (
            starter.recipe(&self.recipe)?,
            &starter.policy.manifest().title,
        );
        let handover = match recipe.checkpoint {
            Some(_) => Some(HandoverLock::take(starter, call, &self.recipe, deadline).await?),
            None => None,
        };
        if handover.is_some() {
            starter.notices.extend(
                self.keep_version(None)
                    .await
                    .err()
                    .map(|error| format!("{error:#}")),
            );
        }
        call.report(format!("starting {title}"));
        let (ours, theirs) =
            channel::bridge_pair().context("cannot make a socket for the bridge")?;
        let (mut output, stdout, stderr) = Drain::both().context("cannot make a pipe")?;
        let descriptors = Descriptors {
            bridge: Some(theirs),
            hold: handover.as_ref().map(HandoverLock::hold).transpose()?,
            ..Descriptors::streams(Stdio::null(), stdout, stderr)
        };
        let (mut tree, allowance) = starter
            .spawn(call, &Start::plain(&self.recipe), descriptors)
            .await?;
        let install = starter
            .programs
            .remedy(starter.programs.declared(&recipe.program)?);

        let greeted = async {
            let socket = tokio::select! {
                biased;
                socket = ours.connected() => socket.map_err(|error| error.to_string()),
                _ = tree.ended() => Err("it never connected".into()),
            };
            let mut connection = Connection::inherited(socket.map_err(Break::Closed)?);
            connection.ready().await?;
            Ok((connection.greet(true).await?, connection))
        };
        let seconds = recipe.start_timeout_s;
        let greeted = timeout(Duration::from_secs(seconds), greeted).await;
        let (how, remedy) = match greeted.unwrap_or(Err(Break::Silent)) {
            Ok((mut greeting, connection)) => {
                starter
                    .notices
                    .extend(std::mem::take(&mut greeting.warnings));
                return Ok(Instance {
                    tree,
                    connection,
                    handover,
                    checkpoints: Checkpoints::new(allowance),
                    output,
                    versions: greeting.versions(),
                });
            }
            Err(Break::Silent) => (
                format!("it was not ready within {seconds} s"),
                "If the machine is busy, try again when it is less so.".into(),
            ),
            Err(Break::Closed(how)) => {
                handover.iter().for_each(HandoverLock::crashed_on_start);
                match timeout(EXIT_WAIT, tree.ended()).await {
                    Ok(ending @ Ending::OverLimit(_)) => (
                        format!("it {ending}"),
                        Quota(&starter.policy).advice(&ending).trim().into(),
                    ),
                    Ok(ending) => (format!("{how}, and it {ending}"), install),
                    Err(_) => (how, install),
                }
            }
        };
        tree.stop().await;
        let words = output.last_words().await;
        // A bundled adapter fails to load only when its application lacks something.
        let remedy = if words.contains("lmm_adapter") && !starter.policy.app.module.is_bundled() {
            "It ended in the module's adapter, whose bridge/FILE is called <lmm_adapter/FILE> here."
        } else {
            &remedy
        };
        Err(Failure::Unavailable(
            format!("{title} did not start: {how}.{words} {remedy}")
                .trim_end()
                .into(),
        ))
    }
}
