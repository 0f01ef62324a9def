//! The programs that the hub starts for a target, and keeps warm.

mod checkpoint;
mod checkpoint_folder;
mod custody;
mod drain;
mod find;
mod installation;
mod instance;
mod notices;
mod process;
mod quota;
mod rest;
mod site;
mod start;
mod unpack;

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

pub use checkpoint_folder::CheckpointFolder;
pub use drain::{Drain, Keep, output_pipe};
pub use instance::Slot;
pub use process::Process;
pub use site::{Site, max_abi};
pub use unpack::Unpacked;

use crate::sync::Shared;

/// A process between calls, and the timer that ends it.
type Kept = (Process, AbortOnDropHandle<()>);

/// Everything that one target has running.
pub struct Launcher {
    pub site: Arc<Site>,
    bridges: BTreeMap<String, Arc<Slot>>,
    kept: Arc<Shared<BTreeMap<String, Kept>>>,
}

impl Launcher {
    pub fn new(site: Site) -> Self {
        let site = Arc::new(site);
        let recipes = site
            .manifest()
            .recipes
            .iter()
            .filter(|(_, recipe)| recipe.bridge);
        let bridges = recipes
            .map(|(name, _)| (name.clone(), Slot::new(site.clone(), name)))
            .collect();
        Self {
            site,
            bridges,
            kept: Arc::default(),
        }
    }

    pub fn bridge(&self, recipe: &str) -> Option<&Arc<Slot>> {
        self.bridges.get(recipe)
    }

    pub fn hail(&self) {
        self.bridges.values().for_each(|slot| slot.hail());
    }

    /// The process that an earlier call kept, if it still runs.
    pub fn reclaim(&self, recipe: &str) -> Option<Process> {
        let (mut process, _timer) = self.kept.lock().remove(recipe)?;
        process.resume().then_some(process)
    }

    pub fn keep(&self, process: Process) {
        let (kept, recipe) = (Arc::downgrade(&self.kept), process.recipe.clone());
        let idle_stop = self.site.limits.idle_stop;
        let timer = tokio::spawn(async move {
            tokio::time::sleep(idle_stop).await;
            kept.upgrade().map(|kept| kept.lock().remove(&recipe));
        });
        self.kept.lock().insert(
            process.recipe.clone(),
            (process, AbortOnDropHandle::new(timer)),
        );
    }

    /// Saves what is unsaved and ends everything.
    pub async fn close(&self) {
        let kept = std::mem::take(&mut *self.kept.lock());
        let processes = kept.into_values().map(|(process, _)| process.stop());
        let bridges = self.bridges.values().map(|slot| slot.close());
        tokio::join!(
            futures::future::join_all(processes),
            futures::future::join_all(bridges)
        );
    }
}
