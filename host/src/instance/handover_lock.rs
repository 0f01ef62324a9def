//! One hub at a time holds an application whose documents live in memory.
//!
//! The lock file also counts the scripts since the last checkpoint, so that whoever starts the
//! application next can say what was lost. Another hub asks for it through a `Requests`.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use libremodular_sys::channel::Handle;
use libremodular_sys::lock::Requests;
use tokio::time::{Instant, sleep};

use super::{CheckpointFolder, Quota, Starter};
use crate::call::Call;
use crate::outcome::Failure;
use libremodular_sys::private_file;

const RETRY: Duration = Duration::from_millis(50);
const ASK_AGAIN: Duration = Duration::from_secs(2);
/// The lock file holds `format 1 unsaved `, then the count in ten digits.
const FORMAT: u32 = 1;

pub struct HandoverLock {
    lock: File,
    /// Readable when another hub wants the application.
    pub requests: Arc<Requests>,
    pub unsaved: u32,
    pub unsaved_since: Option<Instant>,
    /// Exists if the last start ended in a crash, and not by a hub's doing.
    crash_mark: PathBuf,
}

impl HandoverLock {
    /// Waits until `deadline` for the hub that holds the application to save and stop it.
    pub async fn take(
        starter: &Starter,
        call: &Call,
        recipe: &str,
        deadline: Instant,
    ) -> Result<Self, Failure> {
        let (policy, title) = (&starter.policy, &starter.policy.manifest().title);
        let path = |ending| {
            policy
                .paths
                .locks()
                .join(format!("{}.{recipe}.{ending}", policy.app.name))
        };
        let (lock, address) = (private_file::open_lock(&path("lock"))?, path("ask"));
        let mut ask_at = Instant::now();
        while lock.try_lock().is_err() {
            if Instant::now() >= deadline {
                return Err(Failure::Busy(format!(
                    "another hub holds {title} and has not handed it over; try again, or stop that hub"
                )));
            }
            if Instant::now() >= ask_at {
                call.report("waiting for another hub to hand the application over");
                Requests::send(&address);
                ask_at += ASK_AGAIN;
            }
            sleep(RETRY).await;
        }
        let requests = Requests::listen(&address)
            .with_context(|| format!("cannot open {}", address.display()))?;

        let written = std::io::read_to_string(&lock).unwrap_or_default();
        let mut numbers = written.split_whitespace().flat_map(str::parse);
        let (found, lost) = (numbers.next().unwrap_or(FORMAT), numbers.next());
        crate::format::require(&path("lock").to_string_lossy(), found, FORMAT)?;
        let mut handover = Self {
            lock,
            requests: Arc::new(requests),
            unsaved: lost.unwrap_or(0),
            unsaved_since: None,
            crash_mark: path("crashed"),
        };
        let checkpoint = CheckpointFolder::of(&policy.work_dir);
        checkpoint.remove_drafts();
        if std::fs::remove_file(&handover.crash_mark).is_err() {
            checkpoint.forget_unfinished_loads();
        }
        Quota(policy).remove_temporary_files(recipe).await;
        starter.notices.inherit();
        if !checkpoint.take_saved_at_exit() && handover.unsaved > 0 {
            starter
                .notices
                .push(format!("{title} ended without saving. {}", handover.loss()));
        }
        // Also claims the disk space, so that counting cannot fail on a full disk.
        handover
            .count(0)
            .context("cannot write the application's lock file")?;
        Ok(handover)
    }

    /// A copy for the supervisor: the lock must outlast a hub that is killed.
    pub fn hold(&self) -> Result<Handle> {
        Ok(self.lock.try_clone()?.into())
    }

    pub fn changed(&mut self) {
        self.unsaved_since.get_or_insert_with(Instant::now);
        let _ = self.count(self.unsaved.saturating_add(1));
    }

    /// A checkpoint holds the first `scripts` of those that were unsaved.
    pub fn saved(&mut self, scripts: u32) {
        let _ = self.count(self.unsaved.saturating_sub(scripts));
        self.unsaved_since = (self.unsaved > 0).then(Instant::now);
    }

    pub fn crashed_on_start(&self) {
        let _ = private_file::open_lock(&self.crash_mark);
    }

    /// What ending the application now costs, as a sentence.
    pub fn loss(&self) -> String {
        match self.unsaved {
            0 => "All work that had finished was saved and comes back.".into(),
            1 => "The changes of the last finished script are lost; the documents come back as of the checkpoint before it.".into(),
            n => format!("The changes of the last {n} finished scripts are lost; the documents come back as of the checkpoint before them."),
        }
    }

    fn count(&mut self, unsaved: u32) -> std::io::Result<()> {
        self.unsaved = unsaved;
        let line = format!("format {FORMAT} unsaved {unsaved:010}\n");
        self.lock.rewind()?;
        self.lock.write_all(line.as_bytes())
    }
}
