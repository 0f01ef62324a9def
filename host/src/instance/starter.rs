//! Starts a target's recipes.

use std::sync::Arc;

use anyhow::{Context, Result};
use libremodular_sys::process_tree::{Descriptors, Tree};

use super::notices::Notices;
use super::plan::Plan;
use super::{Programs, Quota};
use crate::call::Call;
use crate::outcome::Failure;
use crate::package::manifest::Recipe;
use crate::policy::Policy;
use crate::sync::Flag;

pub struct Starter {
    pub policy: Arc<Policy>,
    pub programs: Arc<Programs>,
    pub notices: Notices,
    /// Up while a bridge's program starts.
    pub starting: Flag,
}

impl Starter {
    pub(super) fn new(policy: Arc<Policy>) -> Self {
        Self {
            programs: Arc::new(Programs::new(policy.clone())),
            notices: Notices::new(
                policy
                    .paths
                    .locks()
                    .join(format!("{}.notices", policy.app.name)),
            ),
            starting: Flag::default(),
            policy,
        }
    }

    pub(super) fn recipe(&self, name: &str) -> Result<&Recipe> {
        self.policy
            .manifest()
            .recipes
            .get(name)
            .context("no such recipe")
    }

    /// The running program, and the bytes that its folders may hold.
    pub(super) async fn spawn(
        &self,
        call: &Call,
        name: &str,
        descriptors: Descriptors,
    ) -> Result<(Tree, u64), Failure> {
        let (recipe, programs, policy) = (self.recipe(name)?, &*self.programs, &self.policy);
        programs
            .find_prefixes(recipe.args.iter().chain(recipe.env.values()), Some(call))
            .await?;
        let plan = Plan {
            programs,
            recipe: Some(name),
            program: programs.declared(&recipe.program)?,
            path: &programs.find(&recipe.program, Some(call)).await?,
            args: &recipe.args,
            env: &recipe.env,
            work: &policy.work_dir,
            profile: &policy.paths.profile(&policy.app.name, name),
        };
        let quota = Quota(policy);
        let allowance = quota.allowance(name, &self.notices).await?;
        let mut launch = plan.prepare(&recipe.profile_files).await?;
        (launch.limits.disk_bytes, launch.limits.files) = allowance;
        launch.limits.quota_dirs = quota.folders().into();
        if descriptors.bridge.is_some() {
            launch.env.extend([
                ("LIBREMODULAR_BRIDGE_FD".into(), "3".into()),
                (
                    "LIBREMODULAR_USER_HOME".into(),
                    policy.paths.home.to_string_lossy().into(),
                ),
            ]);
        }
        call.launch(&format!("{name}: {}", plan.path.display()))?;
        let tree = Tree::spawn(&launch, descriptors).context("cannot start the supervisor")?;
        Ok((tree, launch.limits.disk_bytes))
    }
}
