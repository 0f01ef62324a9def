//! Starts a target's recipes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use libremodular_sys::process_tree::{Descriptors, Launch, Tree};

use super::notices::Notices;
use super::plan::Plan;
use super::{Programs, Quota};
use crate::call::Call;
use crate::outcome::Failure;
use crate::package::manifest::Recipe;
use crate::policy::Policy;
use crate::sync::Flag;

/// A recipe, with the checked values of its arguments.
#[derive(Clone, PartialEq, Eq)]
pub struct Start {
    pub recipe: String,
    pub arguments: BTreeMap<String, String>,
}

impl Start {
    pub(super) fn plain(recipe: &str) -> Self {
        Self {
            recipe: recipe.to_owned(),
            arguments: BTreeMap::new(),
        }
    }
}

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

    pub(super) fn profile(&self, recipe: &str) -> PathBuf {
        self.policy.paths.profile(&self.policy.app.name, recipe)
    }

    /// The running program, and the bytes that its folders may hold.
    pub(super) async fn spawn(
        &self,
        call: &Call,
        start: &Start,
        descriptors: Descriptors,
    ) -> Result<(Tree, u64), Failure> {
        let mut launch = self.prepare(call, start).await?;
        if let Some(bridge) = &descriptors.bridge {
            launch.env.extend([
                bridge.variable(),
                (
                    "LIBREMODULAR_USER_HOME".into(),
                    self.policy.paths.home.to_string_lossy().into(),
                ),
            ]);
        }
        let tree = Tree::spawn(&launch, descriptors).context("cannot start the supervisor")?;
        Ok((tree, launch.limits.disk_bytes))
    }

    /// All that can refuse a start, which it counts.
    pub(super) async fn prepare(&self, call: &Call, start: &Start) -> Result<Launch, Failure> {
        let name = start.recipe.as_str();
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
            profile: &self.profile(name),
        };
        let quota = Quota(policy);
        let allowance = quota.allowance(name, &self.notices).await?;
        let mut values = start.arguments.clone();
        if let Some(file) = &recipe.script_file {
            let path = plan.profile.join(file);
            values.insert("script".into(), path.to_string_lossy().into());
        }
        let mut launch = plan.prepare(&recipe.profile_files, &values).await?;
        (launch.limits.disk_bytes, launch.limits.files) = allowance;
        launch.limits.quota_dirs = quota.folders().into();
        call.launch(&format!("{name}: {}", plan.path.display()))?;
        Ok(launch)
    }
}
