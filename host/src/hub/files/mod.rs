//! What a script does to files: which it makes and changes, and the earlier bytes of those that
//! it writes over in a write root.

mod changes;
mod claims;
mod roots;
mod spares;
mod store;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use libremodular_guard::Approved;
use libremodular_sys::folders::restore_rights;

use changes::Snapshot;
pub use claims::Claims;
pub use roots::Roots;
pub use spares::Replaced;
use spares::Spares;
use store::Store;
pub use store::{Kept, kept_in};

use super::{Hub, Target};
use crate::call::{Call, ScriptProgress};
use crate::instance::CheckpointFolder;
use crate::sync::{Shared, blocking};

/// How often a running script's files are looked at, for what the user saves meanwhile.
const LOOK_EVERY: Duration = Duration::from_millis(40);
/// Of the files that were written over unseen, so many are named.
const MAX_NAMED_UNSEEN: usize = 5;

#[derive(Default)]
pub struct Report {
    pub changed: Vec<String>,
    /// There were more files than are looked at or listed.
    pub is_incomplete: bool,
    pub replaced: Vec<Replaced>,
    pub warnings: Vec<String>,
}

impl Report {
    /// Puts `earlier`, of the same call, before this one.
    pub fn after(mut self, earlier: Self) -> Self {
        self.changed.retain(|file| !earlier.changed.contains(file));
        self.changed.splice(..0, earlier.changed);
        self.is_incomplete |= earlier.is_incomplete;
        self.replaced.splice(..0, earlier.replaced);
        self.warnings.splice(..0, earlier.warnings);
        self
    }
}

/// The files as a script found them.
pub struct Watch {
    snapshot: Snapshot,
    /// For a script that may save, in a target with write roots.
    spares: Option<Arc<Shared<Spares>>>,
    roots: Roots,
    is_confined: bool,
    claims: Arc<Claims>,
}

impl Hub {
    pub(super) async fn watch_files(
        &self,
        target: &Target,
        script: &Approved,
        call: &Call,
    ) -> Watch {
        let choice = call.record().choice.clone();
        let roots = Roots(target.policy.rights());
        let may_save = script.may_save() || choice.staged.is_some();
        let is_launched = target.launcher().is_some();
        let is_confined = target.is_confined();
        let (store, named) = (self.store(target), script.files().named.clone());
        let (policy, claims) = (target.policy.clone(), self.common.claims.clone());
        let left = call.clock.left();
        let has_write_roots = roots.write().next().is_some();
        let look = move || {
            let mut snapshot = Snapshot::take(&roots, may_save);
            let spares = (may_save && has_write_roots).then(|| {
                let mut paths = roots.existing_or_new(named);
                paths.extend(choice.path);
                if is_launched {
                    paths.extend(CheckpointFolder::of(&policy.work_dir).open_files());
                }
                let strays = policy.manifest().temporary_files.clone();
                let spares = Spares::take(store, &roots, paths, strays, SystemTime::now() + left);
                snapshot.include(spares.marks());
                Arc::new(Shared::new(spares))
            });
            Watch {
                snapshot,
                spares,
                roots,
                is_confined,
                claims,
            }
        };
        // A work directory alone is looked at sooner than another thread could be woken.
        if !has_write_roots {
            return look();
        }
        let _pause = call.clock.pause();
        blocking(look).await
    }

    /// Puts back the files of a script that was cut off when its hub was killed.
    pub(super) async fn recover_files(&self, target: &Target) -> Vec<String> {
        let store = self.store(target);
        let abandoned = store.abandoned_records();
        if abandoned.is_empty() {
            return Vec::new();
        }
        let roots = Roots(target.policy.rights());
        blocking(move || {
            let spares = abandoned
                .into_iter()
                .filter_map(|record| Spares::resume(&store, record));
            spares
                .flat_map(|mut spares| spares.recover(&roots))
                .collect()
        })
        .await
    }

    fn store(&self, target: &Target) -> Store {
        Store::new(
            self.paths.replaced(target.name()),
            self.config.hub.max_work_bytes,
        )
    }
}

impl Watch {
    /// To run beside the script.
    pub async fn follow(&self) -> Infallible {
        while let Some(spares) = self.spares.clone() {
            tokio::time::sleep(LOOK_EVERY).await;
            let roots = self.roots.clone();
            blocking(move || spares.lock().keep_versions_in_between(&roots)).await;
        }
        std::future::pending().await
    }

    pub async fn finish(self, progress: &ScriptProgress) -> Report {
        let was_cut_off = matches!(
            progress,
            ScriptProgress::Stopped | ScriptProgress::Killed(_) | ScriptProgress::Lost(_)
        );
        let has_run = !matches!(
            progress,
            ScriptProgress::NotSent | ScriptProgress::Declined(_)
        );
        let has_write_roots = self.roots.write().next().is_some();
        let look = move || self.report(has_run, was_cut_off);
        if has_write_roots {
            blocking(look).await
        } else {
            look()
        }
    }

    fn report(self, has_run: bool, was_cut_off: bool) -> Report {
        let mut report = Report::default();
        let mut spares = self.spares.as_ref().map(|spares| spares.lock());
        if let Some(spares) = &mut spares {
            spares.settle(&self.roots, has_run, was_cut_off, &mut report);
        }
        if !has_run {
            return report;
        }
        let changes = self.snapshot.changes(&self.roots, |path, mark| {
            let is_named = spares.as_ref().is_some_and(|spares| spares.covers(path));
            if is_named {
                self.claims.add(path.to_owned(), *mark);
            }
            is_named || !self.claims.has(path, mark)
        });
        let mut unseen = Vec::new();
        for (path, before) in changes
            .written_over
            .iter()
            .filter(|_| self.snapshot.may_save)
        {
            // A confined program cannot set a mode, so a file that it swaps in has lost it.
            if self.is_confined
                && let Ok(file) = self.roots.open(path)
            {
                restore_rights(&file, before);
            }
            let is_kept = spares.as_ref().is_some_and(|spares| spares.covers(path));
            if !is_kept && self.roots.in_write_root(path).is_some() {
                unseen.push(path.to_string_lossy());
            }
        }
        if !unseen.is_empty() {
            let more = unseen.len().saturating_sub(MAX_NAMED_UNSEEN);
            unseen.truncate(MAX_NAMED_UNSEEN);
            unseen.extend((more > 0).then(|| format!("{more} more").into()));
            report.warnings.push(format!(
                "These files were written over, and their earlier bytes are not kept: {}. The hub \
                 keeps those of open documents and of paths that a script spells out.",
                unseen.join(", ")
            ));
        }
        (report.changed, report.is_incomplete) = (changes.files, changes.is_incomplete);
        report
    }
}
