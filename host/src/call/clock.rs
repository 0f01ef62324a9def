//! A call's deadline, which stands still while the hub starts an application.

use std::time::{Duration, SystemTime};

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::outcome::Failure;

/// What a module gets after the deadline to tidy up and return.
const MODULE_GRACE: Duration = Duration::from_secs(1);

pub struct Clock {
    times: watch::Sender<Times>,
    pub(super) cancel: CancellationToken,
}

#[derive(Clone, Copy)]
struct Times {
    timeout: Duration,
    deadline: Instant,
    pauses: u32,
    holds: u32,
    cancelled_because: &'static str,
}

/// Undoes a pause or a hold when dropped.
pub struct Release<'a> {
    clock: &'a Clock,
    paused_at: Option<Instant>,
}

impl Clock {
    pub fn new(timeout: Duration, cancel: CancellationToken) -> Self {
        let times = Times {
            timeout,
            deadline: Instant::now() + timeout,
            pauses: 0,
            holds: 0,
            cancelled_because: "the call was cancelled",
        };
        Self {
            times: watch::Sender::new(times),
            cancel,
        }
    }

    /// Gives the call `timeout` from now.
    pub fn restart(&self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        self.times.send_modify(|times| {
            *times = Times {
                timeout,
                deadline,
                ..*times
            }
        });
    }

    pub fn deadline(&self) -> Instant {
        self.times.borrow().deadline
    }

    pub fn left(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    /// `cause` is a clause.
    pub fn cancel(&self, cause: &'static str) {
        self.times
            .send_modify(|times| times.cancelled_because = cause);
        self.cancel.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Why the call ran out of time, as a clause.
    pub fn cause(&self) -> String {
        if self.is_cancelled() {
            return self.times.borrow().cancelled_because.into();
        }
        format!(
            "the deadline of {} s passed",
            self.times.borrow().timeout.as_secs_f64()
        )
    }

    pub fn timed_out(&self) -> Failure {
        Failure::TimedOut(self.cause())
    }

    pub fn check(&self) -> Result<(), Failure> {
        let is_over = self.is_cancelled() || Instant::now() >= self.deadline();
        if is_over {
            Err(self.timed_out())
        } else {
            Ok(())
        }
    }

    /// Stops the clock. What runs meanwhile needs a limit of its own.
    pub fn pause(&self) -> Release<'_> {
        self.times.send_modify(|times| times.pauses += 1);
        Release {
            clock: self,
            paused_at: Some(Instant::now()),
        }
    }

    /// Keeps the module alive past the deadline while the hub winds an exchange down.
    pub fn hold(&self) -> Release<'_> {
        self.times.send_modify(|times| times.holds += 1);
        Release {
            clock: self,
            paused_at: None,
        }
    }

    /// Resolves at the deadline, or when the caller gives up.
    pub async fn expired(&self) {
        let mut changes = self.times.subscribe();
        loop {
            let times = *changes.borrow_and_update();
            tokio::select! {
                biased;
                () = self.cancel.cancelled() => return,
                _ = changes.changed() => {}
                () = sleep_until(times.deadline), if times.pauses == 0 => return,
            }
        }
    }

    /// `work`, unless the call expires first.
    pub async fn within<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            value = work => Ok(value),
            () = self.expired() => Err(self.timed_out()),
        }
    }

    /// Resolves when a module that has not returned must be ended.
    pub async fn overrun(&self) {
        self.expired().await;
        let _ = self
            .times
            .subscribe()
            .wait_for(|times| times.holds == 0)
            .await;
        sleep(MODULE_GRACE).await;
    }
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.clock.times.send_modify(|times| match self.paused_at {
            Some(start) => {
                times.pauses -= 1;
                if times.pauses == 0 {
                    times.deadline += start.elapsed();
                }
            }
            None => times.holds -= 1,
        });
    }
}

/// `deadline` in milliseconds since 1970, for another process.
pub fn epoch_millis(deadline: Instant) -> u64 {
    let time = SystemTime::now() + deadline.saturating_duration_since(Instant::now());
    let since = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    since.as_millis().try_into().unwrap_or(u64::MAX)
}
