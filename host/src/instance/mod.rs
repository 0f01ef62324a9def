//! The programs that the hub starts for a target: finding, starting, keeping warm, checkpoints
//! and hand-over.

mod bridge_start;
mod checkpoint;
mod checkpoint_folder;
mod drain;
mod handover_lock;
mod idle;
mod notices;
mod plan;
mod process;
mod programs;
mod quota;
mod script;
mod session;
mod starter;
mod unpack;
mod versions;
mod warm_bridge;

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

pub use checkpoint_folder::CheckpointFolder;
pub use process::{Process, run_to_end};
pub use programs::Programs;
pub use quota::Quota;
pub use starter::Start;
use starter::Starter;
pub use unpack::Unpacked;
pub use warm_bridge::WarmBridge;

use crate::policy::Policy;
use crate::sync::Shared;

/// A process between calls, and the timer that ends it.
type Kept = (Process, AbortOnDropHandle<()>);

/// Everything that one target has running.
pub struct Launcher {
    pub starter: Arc<Starter>,
    bridges: BTreeMap<String, Arc<WarmBridge>>,
    kept: Arc<Shared<BTreeMap<String, Kept>>>,
}

impl Launcher {
    pub fn new(policy: Arc<Policy>) -> Self {
        let starter = Arc::new(Starter::new(policy));
        let recipes = starter
            .policy
            .manifest()
            .recipes
            .iter()
            .filter(|(_, recipe)| recipe.bridge);
        Self {
            bridges: recipes
                .map(|(name, _)| (name.clone(), WarmBridge::new(starter.clone(), name)))
                .collect(),
            kept: Arc::default(),
            starter,
        }
    }

    pub fn bridge(&self, recipe: &str) -> Option<&Arc<WarmBridge>> {
        self.bridges.get(recipe)
    }

    /// The bridge whose documents live in memory, and so have checkpoints and versions.
    pub fn keeper(&self) -> Option<&Arc<WarmBridge>> {
        let mut recipes = self.starter.policy.manifest().recipes.iter();
        self.bridge(recipes.find(|(_, it)| it.checkpoint.is_some())?.0)
    }

    /// How many processes of other recipes wait for a later call.
    pub fn kept_besides(&self, recipe: &str) -> usize {
        self.kept.lock().keys().filter(|it| *it != recipe).count()
    }

    /// The process that an earlier call kept, if it was started alike and still runs.
    pub fn reclaim(&self, start: &Start) -> Option<Process> {
        let (mut process, _timer) = self.kept.lock().remove(&start.recipe)?;
        (process.start == *start && process.resume()).then_some(process)
    }

    pub fn keep(&self, process: Process) {
        let (kept, recipe) = (Arc::downgrade(&self.kept), process.start.recipe.clone());
        let idle_stop = self.starter.policy.config.hub.idle_stop;
        let timer = tokio::spawn(async move {
            tokio::time::sleep(idle_stop).await;
            kept.upgrade().map(|kept| kept.lock().remove(&recipe));
        });
        self.kept.lock().insert(
            process.start.recipe.clone(),
            (process, AbortOnDropHandle::new(timer)),
        );
    }

    /// Ends everything, unless some work cannot be saved. Says whether it did.
    pub async fn retire(&self) -> bool {
        for bridge in self.bridges.values() {
            // A caller that gives up must not cut a checkpoint short.
            if !crate::sync::spawned(bridge.clone().retire()).await {
                return false;
            }
        }
        self.close().await;
        true
    }

    /// Saves what is unsaved and ends everything.
    pub async fn close(&self) {
        let kept = std::mem::take(&mut *self.kept.lock());
        let processes = kept.into_values().map(|(process, _)| process.stop());
        let bridges = self.bridges.values().map(|bridge| bridge.close());
        tokio::join!(
            futures::future::join_all(processes),
            futures::future::join_all(bridges)
        );
    }
}
