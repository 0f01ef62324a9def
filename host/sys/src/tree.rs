//! The hub's handle on a supervised program.

use std::io;
use std::time::Duration;

use tokio::sync::watch;

use crate::os::Control;
use crate::process_tree::{Descriptors, Ending, Launch};

/// What is known of a tree whose supervisor died without a word.
pub const LOST: Ending = Ending::Signalled(9);
/// Clients kill the hub soon after closing its input, which is when it begins a checkpoint.
pub const SAVING_GRACE: Duration = Duration::from_secs(120);
/// Times the quota, while saving: the old copy, the new one and the application's drafts of it.
pub const SAVING_LEEWAY: u64 = 4;

// What the hub tells a supervisor.
/// A call begins.
pub const WAKE: u8 = b'w';
/// Measure everything now, and answer.
pub const CHECK: u8 = b'c';
/// The program begins to save its work, and has done so.
pub const SAVING: u8 = b's';
pub const SAVED: u8 = b'd';

/// A program and everything that it starts. Dropping it ends them all, without waiting.
#[derive(Debug)]
pub struct Tree {
    control: Control,
    heard: watch::Receiver<Heard>,
    checks_asked: u64,
}

#[derive(Debug, Default)]
pub struct Heard {
    pub checks_passed: u64,
    /// Set once the whole tree is gone.
    pub ending: Option<Ending>,
}

impl Tree {
    /// Starts `launch` under a supervisor. Needs a tokio runtime.
    pub fn spawn(launch: &Launch, descriptors: Descriptors) -> io::Result<Self> {
        let (sender, heard) = watch::channel(Heard::default());
        Ok(Self {
            control: Control::start(launch, descriptors, sender)?,
            heard,
            checks_asked: 0,
        })
    }

    /// Says that a call begins, so that the limits are watched closely. Never blocks.
    pub fn wake(&self) {
        self.control.tell(WAKE);
    }

    /// Says whether the program is saving its work. Meanwhile it may pass its disk quota, since
    /// the old copy stays until the new one is whole, and only [`Self::stop`] ends it at once.
    pub fn set_saving(&self, is_saving: bool) {
        self.control.tell(match is_saving {
            true => SAVING,
            false => SAVED,
        });
    }

    /// Has every limit measured now. Returns the ending if the tree did not survive that.
    ///
    /// This ties a cap to the call that passed it, however short the call was.
    pub async fn check(&mut self) -> Option<Ending> {
        self.checks_asked += u64::from(self.control.tell(CHECK));
        let asked = self.checks_asked;
        self.hear(|heard| heard.checks_passed >= asked).await
    }

    /// Waits until the whole tree is gone. Cancel-safe and repeatable.
    pub async fn ended(&mut self) -> Ending {
        self.hear(|_| false).await.unwrap_or(LOST)
    }

    /// The ending, if the whole tree is gone already.
    pub fn try_ended(&mut self) -> Option<Ending> {
        self.heard.borrow().ending.clone()
    }

    /// Asks the program to leave where the system can, kills what is left, and waits for that.
    pub async fn stop(&mut self) -> Ending {
        self.set_saving(false);
        self.control.hang_up();
        self.ended().await
    }

    async fn hear(&mut self, enough: impl Fn(&Heard) -> bool) -> Option<Ending> {
        let heard = self
            .heard
            .wait_for(|heard| heard.ending.is_some() || enough(heard));
        heard.await.map_or(Some(LOST), |heard| heard.ending.clone())
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.control.hang_up();
    }
}
