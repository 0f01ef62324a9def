//! What tasks share, and how they leave the thread that serves calls.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;
use tokio::task::JoinHandle;

/// A panic fails one call only, so this mutex does not pass it on to later ones.
#[derive(Default)]
pub struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A state that other tasks can wait on.
#[derive(Default)]
pub struct Flag(watch::Sender<bool>);

/// Lowers its flag when dropped.
pub struct Raised<'a>(&'a Flag);

impl Flag {
    pub fn raise(&self) -> Raised<'_> {
        self.0.send_replace(true);
        Raised(self)
    }

    pub fn raise_for_good(&self) {
        self.0.send_replace(true);
    }

    /// Resolves when the flag is in that position.
    pub async fn until(&self, is_up: bool) {
        // The sender lives as long as `self`.
        let _ = self.0.subscribe().wait_for(|now| *now == is_up).await;
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.0.send_replace(false);
    }
}

/// Runs `work` off the thread that serves calls.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

/// Runs `work` as a task, which goes on to its end even if nobody waits for it any more.
pub fn spawned<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = T> {
    joined(tokio::spawn(work))
}

async fn joined<T>(task: JoinHandle<T>) -> T {
    match task.await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
