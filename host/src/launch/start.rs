//! Starting a bridge's program, and saying why it did not start.

use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use libremodular_confine::{Descriptors, Ending};
use tokio::time::{Instant, timeout};

use super::checkpoint::Checkpoints;
use super::custody::Custody;
use super::drain::Drain;
use super::instance::{EXIT_WAIT, Instance, Slot};
use crate::bridge::{Break, Connection};
use crate::call::Call;
use crate::contract::Failure;

impl Slot {
    /// `deadline` limits the wait for another hub to hand the application over.
    pub(super) async fn start(&self, call: &Call, deadline: Instant) -> Result<Instance, Failure> {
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
        let (mut tree, allowance) = site.spawn(call, &self.recipe, descriptors).await?;

        let mut connection = Connection::inherited(ours);
        let greeted = async {
            connection.ready().await?;
            connection.greet_first().await
        };
        let seconds = recipe.start_timeout_s;
        let (how, remedy) = match timeout(Duration::from_secs(seconds), greeted)
            .await
            .unwrap_or(Err(Break::Silent))
        {
            Ok(mut greeting) => {
                site.notices.extend(std::mem::take(&mut greeting.warnings));
                return Ok(Instance {
                    tree,
                    connection,
                    custody,
                    checkpoints: Checkpoints::new(allowance),
                    words,
                    versions: greeting.versions(),
                });
            }
            Err(Break::Silent) => (
                format!("it was not ready within {seconds} s"),
                "If the machine is busy, try again when it is less so.".into(),
            ),
            Err(Break::Closed(how)) => {
                custody.iter().for_each(Custody::crashed_on_start);
                match timeout(EXIT_WAIT, tree.ended()).await {
                    Ok(ending @ Ending::OverLimit(_)) => (
                        format!("it {ending}"),
                        site.quota_advice(&self.recipe, &ending).trim().into(),
                    ),
                    Ok(ending) => (format!("{how}, and it {ending}"), site.remedy(program)),
                    Err(_) => (how, site.remedy(program)),
                }
            }
        };
        tree.stop().await;
        let words = words.last_words().await;
        Err(Failure::Unavailable(
            format!("{title} did not start: {how}.{words} {remedy}")
                .trim_end()
                .into(),
        ))
    }
}
