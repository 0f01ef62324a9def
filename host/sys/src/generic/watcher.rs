//! Holds a tree to its limits by measuring it: after each call, and from time to time.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::disk_usage;
use crate::ending::at_most;
use crate::folders::MAX_DEPTH;
use crate::process_tree::{Ending, Limit, Limits};
use crate::tree::{CHECK, SAVED, SAVING, SAVING_GRACE, SAVING_LEEWAY, WAKE};

/// The pauses between two looks, in a call and outside one.
const BUSY_PAUSE: Duration = Duration::from_millis(500);
const IDLE_PAUSE: Duration = Duration::from_secs(5);
/// Routine looks take at most one part in this many of the time, however many files there are.
const LOOK_SHARE: u32 = 20;

pub enum Event {
    Told(u8),
    HungUp,
    Ended(Ending),
}

/// The bytes of memory that each process of a tree holds.
pub type Load = Vec<u64>;

/// Returns with the reason to end the tree. `passed` answers a check that found it within `limits`.
pub fn watch(
    limits: &Limits,
    events: &Receiver<Event>,
    measure: impl Fn() -> Load,
    passed: impl Fn(),
) -> Ending {
    let (mut is_saving, mut pause) = (false, BUSY_PAUSE);
    let (mut looked, mut cost) = (Instant::now(), Duration::ZERO);
    let mut orphaned: Option<Instant> = None;
    loop {
        let wait = pause.max(cost * LOOK_SHARE);
        let is_asked = match events.recv_timeout(wait.saturating_sub(looked.elapsed())) {
            Ok(Event::Told(CHECK)) => true,
            Ok(Event::Told(byte)) => {
                match byte {
                    SAVING | SAVED => is_saving = byte == SAVING,
                    WAKE => pause = BUSY_PAUSE,
                    _ => {}
                }
                continue;
            }
            Ok(Event::HungUp) if is_saving => {
                orphaned.get_or_insert_with(Instant::now);
                continue;
            }
            Ok(Event::HungUp) | Err(RecvTimeoutError::Disconnected) => return Ending::Stopped,
            Ok(Event::Ended(ending)) => {
                return compare(limits, &Load::new(), is_saving)
                    .map_or_else(Into::into, |()| ending);
            }
            Err(RecvTimeoutError::Timeout) => false,
        };
        if orphaned.is_some_and(|since| since.elapsed() > SAVING_GRACE) {
            return Ending::Stopped;
        }
        let began = Instant::now();
        if let Err(limit) = compare(limits, &measure(), is_saving) {
            return limit.into();
        }
        (looked, cost) = (Instant::now(), began.elapsed());
        if is_asked {
            pause = IDLE_PAUSE;
            passed();
        }
    }
}

fn compare(limits: &Limits, load: &Load, is_saving: bool) -> Result<(), Limit> {
    at_most(load.len() as u64, limits.processes.into(), Limit::Processes)?;
    at_most(load.iter().sum(), limits.memory_bytes, Limit::Memory)?;
    let stored = disk_usage(&limits.quota_dirs, limits.files);
    let leeway = if is_saving { SAVING_LEEWAY } else { 1 };
    at_most(
        stored.bytes.div_ceil(leeway),
        limits.disk_bytes,
        Limit::Disk,
    )?;
    at_most(stored.files, limits.files, Limit::Files)?;
    at_most(stored.depth, MAX_DEPTH, Limit::Depth)
}
