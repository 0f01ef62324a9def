//! Turns a recipe into a launch: its arguments, its environment, and what the kernel allows it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libremodular_confine::{self as confine, Descriptors, Launch, Policy, Tree};
use tokio::sync::OnceCell;

use super::notices::Notices;
use super::unpack::Unpacked;
use crate::call::Call;
use crate::config::{App, Config, Limits, Roots};
use crate::contract::Failure;
use crate::package::manifest::{Environment, Program, Recipe};
use crate::package::{BridgeSettings, Manifest, fill};
use crate::sync::{Flag, Shared, blocking};
use crate::user::{Folder, Paths, private};

/// Lowers the Landlock ABI that is used, to show what an older kernel does. 0 means none.
const ABI_VARIABLE: &str = "LIBREMODULAR_LANDLOCK_ABI";
pub(super) const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Where fontconfig looks under a home folder.
const FONT_FOLDERS: [&str; 2] = [".fonts", ".local/share/fonts"];

/// What all launches for one target share.
pub struct Site {
    pub app: App,
    pub paths: Paths,
    pub limits: Limits,
    pub confine: bool,
    pub work_dir: PathBuf,
    pub notices: Notices,
    /// Up while a bridge's program starts.
    pub starting: Flag,
    /// Programs that were found, by their name in the manifest.
    pub(super) found: Shared<BTreeMap<String, PathBuf>>,
    unpacked: OnceCell<Unpacked>,
}

/// One start of one program.
pub(super) struct Plan<'a> {
    pub program: &'a Program,
    pub path: &'a Path,
    pub args: &'a [String],
    pub env: &'a Environment,
    pub work: &'a Path,
    pub profile: &'a Path,
    pub roots: &'a Roots,
}

impl Site {
    pub fn of(app: &App, config: &Config, paths: &Paths) -> Self {
        Self {
            work_dir: paths.work_dir(&app.name),
            app: app.clone(),
            paths: paths.clone(),
            limits: config.hub.clone(),
            confine: config.security.confine,
            notices: Notices::new(paths.locks().join(format!("{}.notices", app.name))),
            starting: Flag::default(),
            found: Shared::default(),
            unpacked: OnceCell::new(),
        }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.app.module.manifest
    }

    pub(super) fn recipe(&self, name: &str) -> Result<(&Recipe, &Program)> {
        let recipe = self
            .manifest()
            .recipes
            .get(name)
            .context("no such recipe")?;
        Ok((recipe, self.program(&recipe.program)?))
    }

    pub(super) fn program(&self, name: &str) -> Result<&Program> {
        self.manifest()
            .programs
            .get(name)
            .context("no such program")
    }

    /// The running program, and the bytes that its folders may hold.
    pub(super) async fn spawn(
        &self,
        call: &Call,
        name: &str,
        descriptors: Descriptors,
    ) -> Result<(Tree, u64), Failure> {
        let (recipe, program) = self.recipe(name)?;
        self.check_confinement(&self.app.roots)?;
        self.find_prefixes(recipe.args.iter().chain(recipe.env.values()), Some(call))
            .await?;
        let plan = Plan {
            program,
            path: &self.find(&recipe.program, Some(call)).await?,
            args: &recipe.args,
            env: &recipe.env,
            work: &self.work_dir,
            profile: &self.paths.profile(&self.app.name, name),
            roots: &self.app.roots,
        };
        let allowance = self.allowance(name).await?;
        let mut launch = self.prepare(&plan, &recipe.profile_files).await?;
        (launch.limits.disk_bytes, launch.limits.files) = allowance;
        if descriptors.bridge.is_some() {
            launch.env.extend([
                ("LIBREMODULAR_BRIDGE_FD".into(), "3".into()),
                ("LIBREMODULAR_USER_HOME".into(), text(&self.paths.home)),
            ]);
        }
        if let Some(policy) = &mut launch.policy
            && !self.app.roots.write.is_empty()
        {
            let kept = self.paths.replaced(&self.app.name);
            private::create_folder(&kept)?;
            policy.own_read.push(kept);
        }
        call.launch(&format!("{name}: {}", plan.path.display()))?;
        let tree = Tree::spawn(&launch, descriptors).context("cannot start the supervisor")?;
        Ok((tree, launch.limits.disk_bytes))
    }

    /// Refuses, with the reason, when the promised confinement cannot be had.
    pub fn check_confinement(&self, roots: &Roots) -> Result<(), Failure> {
        if !self.confine {
            return Ok(());
        }
        confine::landlock_abi(max_abi()).map_err(Failure::Denied)?;
        let protected = self.paths.protected();
        let reads = roots
            .read
            .iter()
            .filter(|root| !self.is_shared_work(root))
            .map(|root| (root, false));
        let mut all = reads.chain(roots.write.iter().map(|root| (root, true)));
        all.try_for_each(|(root, write)| confine::check_root(root, write, &protected))
            .map_err(Failure::Denied)
    }

    /// Whether a read root is a target's whole work directory. A part of one would not do: a
    /// script there could swap it for a link to anywhere.
    fn is_shared_work(&self, root: &Path) -> bool {
        root.parent() == Some(&self.paths.work_dir("")) && root.file_name().is_some()
    }

    /// Makes the plan's folders and files, and says how to launch it.
    pub(super) async fn prepare(
        &self,
        plan: &Plan<'_>,
        profile_files: &BTreeMap<String, String>,
    ) -> Result<Launch> {
        let unpacked = self.unpacked().await?;
        let fill = |template: &str| fill(template, |name| self.placeholder(name, plan, unpacked));
        Folder::open_ambient(plan.work)?;
        let profile = Folder::open_ambient(plan.profile)?;
        let damaged = || {
            format!(
                "cannot prepare the profile {}; it is safe to remove it",
                plan.profile.display()
            )
        };
        profile.create_folder("tmp").with_context(damaged)?;
        for (name, source) in profile_files {
            profile
                .write(name, unpacked.file(&fill(source)?)?)
                .with_context(damaged)?;
        }
        let (mut own_read, mut read): (Vec<_>, Vec<_>) = plan
            .roots
            .read
            .iter()
            .cloned()
            .partition(|root| self.is_shared_work(root));
        own_read
            .iter()
            .try_for_each(|shared| private::create_folder(shared))?;
        own_read.push(unpacked.folder.clone());
        read.extend(self.install_folders(plan)?);
        for name in FONT_FOLDERS.iter().filter(|_| plan.program.user_fonts) {
            let fonts = self.paths.home.join(name);
            if fonts.is_dir() {
                profile.link(name, &fonts).with_context(damaged)?;
                read.push(fonts);
            }
        }

        let mut env = self.base_environment(plan);
        for (key, template) in plan.env {
            env.insert(key.clone(), fill(template)?);
        }
        let own = vec![plan.work.to_owned(), plan.profile.to_owned()];
        let existing =
            |roots: &[PathBuf]| roots.iter().filter(|root| root.exists()).cloned().collect();
        Ok(Launch {
            program: plan.path.to_owned(),
            args: plan
                .args
                .iter()
                .map(|template| fill(template))
                .collect::<Result<_>>()?,
            env: env.into_iter().collect(),
            current_dir: plan.work.to_owned(),
            limits: confine::Limits {
                memory_bytes: self.limits.max_memory_bytes,
                processes: self.limits.max_processes,
                disk_bytes: self.limits.max_work_bytes,
                files: self.limits.max_work_files,
                quota_dirs: own.clone(),
            },
            policy: self.confine.then(|| Policy {
                own,
                own_read,
                read: existing(&read),
                write: existing(&plan.roots.write),
                protected: self.paths.protected(),
                inert_sockets: plan.program.inert_sockets,
                max_abi: max_abi(),
            }),
        })
    }

    fn base_environment(&self, plan: &Plan) -> Environment {
        let temporary = text(&plan.profile.join("tmp"));
        let variables = [
            ("PATH", SYSTEM_PATH.to_owned()),
            ("LANG", "C.UTF-8".to_owned()),
            ("HOME", text(plan.profile)),
            ("TMPDIR", temporary.clone()),
            ("XDG_CACHE_HOME", text(&plan.profile.join(".cache"))),
            ("XDG_RUNTIME_DIR", temporary),
            ("LMM_WORK_DIR", text(plan.work)),
            ("LMM_TARGET", self.app.name.clone()),
        ];
        variables
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    fn placeholder(&self, name: &str, plan: &Plan, unpacked: &Unpacked) -> Option<String> {
        Some(match name {
            "work" => text(plan.work),
            "profile" => text(plan.profile),
            "profile_url" => file_url(plan.profile),
            "package" => text(&unpacked.folder),
            "bridge" => text(&unpacked.folder.join(&self.manifest().bridge.as_ref()?.file)),
            _ => {
                let program = self
                    .found
                    .lock()
                    .get(name.strip_prefix("prefix:")?)?
                    .canonicalize()
                    .ok()?;
                text(program.parent()?.parent()?)
            }
        })
    }

    async fn unpacked(&self) -> Result<&Unpacked> {
        let unpack = || {
            let (module, paths) = (self.app.module.clone(), self.paths.clone());
            blocking(move || Unpacked::new(&module, &BridgeSettings::default(), &paths))
        };
        let unpacked = self.unpacked.get_or_try_init(unpack).await?;
        unpacked.restore()?;
        Ok(unpacked)
    }
}

pub fn max_abi() -> Option<u8> {
    std::env::var(ABI_VARIABLE).ok()?.parse().ok()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn file_url(path: &Path) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.');
    format!(
        "file://{}",
        percent_encoding::utf8_percent_encode(&text(path), ESCAPED)
    )
}
