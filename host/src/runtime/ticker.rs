//! Advances the engine's epoch while a guest runs, and sleeps otherwise.

use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

/// The longest that a computing guest keeps other calls waiting.
pub const TICK: Duration = Duration::from_millis(5);

pub struct Ticker {
    /// One more owner for every guest that is running.
    running: Arc<()>,
    /// Dropped after `running`, so that the thread wakes to find it gone.
    thread: Sleeper,
}

struct Sleeper(Thread);

impl Drop for Sleeper {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let watched = Arc::downgrade(&running);
        let handle = thread::Builder::new()
            .name("epoch".into())
            .spawn(move || tick(&engine, &watched))?;
        Ok(Self {
            running,
            thread: Sleeper(handle.thread().clone()),
        })
    }

    /// Ticks for as long as the returned value lives.
    pub fn run(&self) -> Arc<()> {
        let running = self.running.clone();
        self.thread.0.unpark();
        running
    }
}

fn tick(engine: &Engine, running: &Weak<()>) {
    loop {
        match running.strong_count() {
            0 => return,
            1 => thread::park(),
            _ => {
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        }
    }
}
