//! Compares the tree with its limits, as often as it could get far past one and no more.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::disk;
use super::family::{self, Process};
use super::memory::{self, Held};
use crate::ending::at_most;
use crate::folders::{MAX_DEPTH, Route, Usage};
use crate::process_tree::{Limit, Limits};
use crate::tree::SAVING_LEEWAY;

/// Applications start several pools with a thread for each processor.
const THREADS_PER_PROCESS: u64 = 16;
const THREADS_PER_PROCESSOR: u64 = 8;

// How fast a busy program consumes, a second. The next look comes before it could be half a cap
// over at this rate.
const MEMORY_RATE: f64 = 4e9;
const DISK_RATE: f64 = 2e9;
const FILE_RATE: f64 = 5e4;

const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A tree that has used no processor time for this long is idle, and gets pauses of `IDLE_PAUSE`
/// or more, in which only its clocks are read.
const IDLE_AFTER: Duration = Duration::from_secs(2);
const IDLE_PAUSE: Duration = Duration::from_millis(100);
/// Routine walks of the folders take at most one part in this many of a core.
const WALK_SHARE: u32 = 500;

pub struct Meter {
    is_saving: bool,
    limits: Limits,
    max_threads: u64,
    tree: Vec<Process>,
    /// Processes and threads that have begun since `tree` was listed.
    births: u64,
    /// They count as threads only: some applications leave one for each of a hundred plug-ins.
    zombies: usize,
    cpu_times: Vec<Option<i64>>,
    active_at: Instant,
    held: Held,
    stored: Usage,
    file_systems: Vec<Usage>,
    /// How much the file systems have grown since the last walk, by anyone's doing.
    growth: Usage,
    /// Whether the tree has run since the last walk.
    walk_owed: bool,
    next_walk: Instant,
}

impl Meter {
    pub fn new(limits: &Limits) -> Self {
        let processors = std::thread::available_parallelism().map_or(1, |n| n.get() as u64);
        let quota_dirs = outermost(&limits.quota_dirs);
        Self {
            is_saving: false,
            max_threads: u64::from(limits.processes) * THREADS_PER_PROCESS
                + processors * THREADS_PER_PROCESSOR,
            tree: Vec::new(),
            births: 1,
            zombies: 0,
            cpu_times: Vec::new(),
            active_at: Instant::now(),
            held: Held::default(),
            stored: Usage::default(),
            file_systems: disk::file_systems(&quota_dirs),
            growth: Usage::default(),
            walk_owed: true,
            next_walk: Instant::now(),
            limits: Limits {
                quota_dirs,
                ..limits.clone()
            },
        }
    }

    /// What was measured during a save says nothing about the time after it.
    pub fn set_saving(&mut self, is_saving: bool) {
        self.is_saving = is_saving;
        self.held.deleted = Usage::default();
        self.walk_owed = true;
    }

    pub fn is_saving(&self) -> bool {
        self.is_saving
    }

    pub fn wake(&mut self) {
        self.active_at = Instant::now();
    }

    /// Notes a new process or thread, and counts them all if it could be one too many.
    pub fn birth(&mut self) -> Result<(), Limit> {
        self.wake();
        self.births += 1;
        self.headcount().or_else(|_| self.list_tree())
    }

    /// The routine look.
    pub fn glance(&mut self) -> Result<(), Limit> {
        let cpu_times: Vec<_> = self.tree.iter().map(Process::cpu_time).collect();
        if self.births > 0 || cpu_times != self.cpu_times {
            self.cpu_times = cpu_times;
            self.walk_owed = true;
            self.wake();
            self.measure_tree()?;
            self.note_growth();
        }
        if self.walk_owed && (self.may_be_over_quota() || Instant::now() >= self.next_walk) {
            self.walk();
        }
        self.quota()
    }

    /// Measures everything, whatever it costs.
    pub fn check(&mut self) -> Result<(), Limit> {
        self.measure_tree()?;
        self.walk();
        self.quota()
    }

    /// How long the next glance can wait.
    pub fn pause(&self) -> Duration {
        let lasts = |used: u64, cap: u64, rate: f64| (cap as f64 * 1.5 - used as f64) / rate;
        let (held, limits) = (&self.held, &self.limits);
        let seconds = lasts(held.memory_bytes, limits.memory_bytes, MEMORY_RATE)
            .min(lasts(self.stored.bytes, limits.disk_bytes, DISK_RATE))
            .min(lasts(self.stored.files, limits.files, FILE_RATE));
        let idle = self.active_at.elapsed() > IDLE_AFTER;
        let shortest = if idle { IDLE_PAUSE } else { SHORTEST_PAUSE };
        Duration::try_from_secs_f64(seconds)
            .unwrap_or_default()
            .clamp(shortest, LONGEST_PAUSE)
    }

    fn list_tree(&mut self) -> Result<(), Limit> {
        self.tree = family::descendants();
        self.births = 0;
        let crowded = self.tree.len() > self.limits.processes as usize;
        let zombies = self.tree.iter().filter(|it| crowded && it.is_zombie());
        self.zombies = zombies.count();
        self.headcount()
    }

    fn headcount(&self) -> Result<(), Limit> {
        let threads: usize = self.tree.iter().map(|process| process.threads.len()).sum();
        let processes = (self.tree.len() - self.zombies) as u64 + self.births;
        at_most(processes, self.limits.processes.into(), Limit::Processes)?;
        let threads = threads as u64 + self.births;
        at_most(threads, self.max_threads, Limit::Threads)
    }

    fn measure_tree(&mut self) -> Result<(), Limit> {
        self.list_tree()?;
        let cap = self.limits.memory_bytes;
        self.held = memory::measure(&self.tree, cap, &self.limits.quota_dirs);
        at_most(self.held.memory_bytes, cap, Limit::Memory)
    }

    fn note_growth(&mut self) {
        let now = disk::file_systems(&self.limits.quota_dirs);
        let most = |part: fn(&Usage) -> u64| {
            let pairs = now.iter().zip(&self.file_systems);
            let grown = pairs.map(|(now, before)| part(now).saturating_sub(part(before)));
            grown.max().unwrap_or(0)
        };
        self.growth.bytes += most(|usage| usage.bytes);
        self.growth.files += most(|usage| usage.files);
        self.file_systems = now;
    }

    fn may_be_over_quota(&self) -> bool {
        // The floor keeps other programs' writing from causing walk after walk of a full folder.
        let room = |used: u64, cap: u64| cap.saturating_sub(used).max(cap / 8);
        self.growth.bytes >= room(self.stored.bytes, self.limits.disk_bytes)
            || self.growth.files >= room(self.stored.files, self.limits.files)
    }

    fn walk(&mut self) {
        let clock =
            || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let began = clock();
        self.stored = disk::walk(&self.limits.quota_dirs, self.limits.files);
        self.next_walk = Instant::now() + clock().saturating_sub(began) * WALK_SHARE;
        self.growth = Usage::default();
        self.walk_owed = false;
    }

    fn quota(&mut self) -> Result<(), Limit> {
        // A file that was deleted since the last walk would be counted twice.
        if self.compare_quota().is_err() && self.walk_owed {
            self.walk();
        }
        self.compare_quota()
    }

    fn compare_quota(&self) -> Result<(), Limit> {
        let (stored, deleted) = (self.stored, self.held.deleted);
        let leeway = if self.is_saving { SAVING_LEEWAY } else { 1 };
        let bytes = stored.bytes.saturating_add(deleted.bytes).div_ceil(leeway);
        let files = stored.files + deleted.files;
        at_most(bytes, self.limits.disk_bytes, Limit::Disk)?;
        at_most(files, self.limits.files, Limit::Files)?;
        at_most(stored.depth, MAX_DEPTH, Limit::Depth)
    }
}

/// Resolves the folders, and drops any that lies in another.
fn outermost(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders: Vec<_> = folders.iter().map(|folder| Route::to(folder).end).collect();
    folders.sort();
    folders.dedup_by(|later, earlier| later.starts_with(earlier));
    folders
}
