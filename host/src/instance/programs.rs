//! Finds a manifest's programs among those that the policy allows, and asks them questions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use libremodular_sys::folders::real_path;
use libremodular_sys::folders::{Mark, Route};
use libremodular_sys::private_file;
use libremodular_sys::process_tree::{Ending, Launch, Limits};
use libremodular_sys::session::shell_word;
use tokio::sync::{Mutex, OnceCell};

use super::plan::Plan;
use super::process::run_to_end;
use super::unpack::Unpacked;
use crate::call::Call;
use crate::outcome::Failure;
use crate::package::manifest::Program;
use crate::package::{BridgeSettings, prefixes};
use crate::policy::Policy;
use crate::policy::wrapper::Wrapper;
use crate::sync::{Shared, blocking, spawned};
use crate::text::sha256;

/// A large application on a cold disk needs several seconds to print its version.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PROBE_BYTES: usize = 4 << 10;

pub struct Programs {
    pub policy: Arc<Policy>,
    /// By their names in the manifest.
    found: Shared<BTreeMap<String, PathBuf>>,
    unpacked: OnceCell<Unpacked>,
    asking: Arc<Mutex<()>>,
}

impl Programs {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self {
            policy,
            found: Shared::default(),
            unpacked: OnceCell::new(),
            asking: Arc::default(),
        }
    }

    /// The first of the program's candidates that passes its check.
    pub async fn find(&self, name: &str, call: Option<&Call>) -> Result<PathBuf, Failure> {
        if let Some(path) = self.found.lock().get(name).filter(|path| path.exists()) {
            return Ok(path.clone());
        }
        let (program, manifest) = (self.declared(name)?, self.policy.manifest());
        self.find_prefixes(
            program.check.iter().flatten().chain(program.env.values()),
            call,
        )
        .await?;
        let rights = self.policy.decide_anew();
        let mut problem = format!(
            "{} was not found",
            self.policy.app.names_of(program).join(" or ")
        );
        let (candidates, mut wrapper) = (&rights.programs[name], None);
        for path in candidates {
            if let Some(found) = Wrapper::of(path).filter(|_| rights.is_confined) {
                wrapper.get_or_insert(found);
                continue;
            }
            if let Some(check) = &program.check
                && let Err(failure) = self.probe(program, path, check, call).await
            {
                let Failure::Failed(words) = failure else {
                    return Err(failure);
                };
                problem = words;
                continue;
            }
            self.found.lock().insert(name.to_owned(), path.clone());
            return Ok(path.clone());
        }
        if let Some(path) = rights.withheld.get(name) {
            return Err(Failure::Denied(format!(
                "{} lies in a folder that was not shown when `{}` was granted. To review it, run \
                 with this hub's PATH: libremodular-mcp module add {}",
                path.display(),
                manifest.name,
                shell_word(&self.policy.paths.modules().join(&manifest.name))
            )));
        }
        if program.main && candidates.is_empty() {
            wrapper = Wrapper::installed(&self.policy);
        }
        if let Some(wrapper) = wrapper {
            let why = wrapper.why_no_private_instance(manifest);
            return Err(Failure::Unavailable(why));
        }
        Err(Failure::Unavailable(format!(
            "{} is not installed, or not whole: {}. {}",
            manifest.title,
            problem.trim_end().trim_end_matches('.'),
            self.remedy(program)
        )))
    }

    /// What the program prints for its `version` arguments.
    pub async fn version(&self, name: &str, call: Option<&Call>) -> Result<String, Failure> {
        let (program, path) = (self.declared(name)?, self.find(name, call).await?);
        let Some(args) = &program.version else {
            return Ok(String::new());
        };
        self.find_prefixes(args.iter(), call).await?;
        self.as_version(self.probe(program, &path, args, call).await)
    }

    /// Like [`Self::version`], but with the user's rights and variables, which a wrapper needs.
    /// Only for the operator's commands.
    pub async fn version_of_wrapper(
        &self,
        wrapper: &Wrapper,
        program: &Program,
    ) -> Result<String, Failure> {
        let Some(args) = &program.version else {
            return Ok(String::new());
        };
        let limits = &self.policy.config.hub;
        let variables = std::env::vars_os();
        let variables =
            variables.map(|(key, value)| key.into_string().ok().zip(value.into_string().ok()));
        let launch = Launch {
            program: wrapper.command.clone(),
            args: args.clone(),
            env: variables.flatten().collect(),
            current_dir: self.policy.paths.home.clone(),
            limits: Limits {
                memory_bytes: limits.max_memory_bytes,
                processes: limits.max_processes,
                disk_bytes: limits.max_work_bytes,
                files: limits.max_work_files,
                quota_dirs: Vec::new(),
            },
            sandbox: None,
        };
        self.as_version(printed_by(&launch).await)
    }

    fn as_version(&self, printed: Result<String, Failure>) -> Result<String, Failure> {
        match printed {
            Err(Failure::Failed(words)) => Err(Failure::Unavailable(format!(
                "{} is installed, but failed when asked for its version: {}. Mend that \
                 installation, or name another as `program` under [apps.{}] in config.toml.",
                self.policy.manifest().title,
                words.trim_end().trim_end_matches('.'),
                self.policy.app.name
            ))),
            answered => answered,
        }
    }

    /// [`Self::version`], one at a time. It goes on for the next caller if this one gives up.
    pub async fn version_aside(
        self: Arc<Self>,
        name: String,
        call: Arc<Call>,
    ) -> Result<String, Failure> {
        let turn = self.asking.clone().lock_owned().await;
        spawned(async move { (self.version(&name, Some(&call)).await, turn).0 }).await
    }

    pub(super) fn remedy(&self, program: &Program) -> String {
        let name = &self.policy.app.name;
        let install = program.install_command();
        let install = install.map(|how| format!("To install it: {how}."));
        let elsewhere =
            format!("If it is elsewhere, set `program` under [apps.{name}] in config.toml.");
        let advice: Vec<_> = install
            .into_iter()
            .chain(program.main.then_some(elsewhere))
            .collect();
        advice.join(" ")
    }

    pub(super) fn declared(&self, name: &str) -> Result<&Program> {
        self.policy
            .manifest()
            .programs
            .get(name)
            .context("no such program")
    }

    pub(super) fn found(&self) -> Vec<PathBuf> {
        self.found.lock().values().cloned().collect()
    }

    /// Of a program that was found.
    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        self.found.lock().get(name).cloned()
    }

    /// The folder above that of a program that was found.
    pub(super) fn prefix(&self, name: &str) -> Option<PathBuf> {
        let file = Route::to(&self.file(name)?).end;
        Some(file.parent()?.parent()?.to_owned())
    }

    /// Makes sure that each `{prefix:NAME}` and `{program:NAME}` in `templates` has a value.
    pub(super) fn find_prefixes<'a>(
        &'a self,
        templates: impl Iterator<Item = &'a String>,
        call: Option<&'a Call>,
    ) -> futures::future::BoxFuture<'a, Result<(), Failure>> {
        let names = prefixes(templates);
        Box::pin(async move {
            for name in names {
                // Validation keeps these from needing a prefix themselves, so this ends.
                self.find(&name, call).await?;
            }
            Ok(())
        })
    }

    /// The package's files, whole and on disk.
    pub(super) async fn unpacked(&self) -> Result<&Unpacked> {
        let policy = self.policy.clone();
        let unpack = move || {
            Unpacked::new(
                &policy.app.module,
                &BridgeSettings::default(),
                &policy.paths,
            )
        };
        let unpacked = self.unpacked.get_or_try_init(|| blocking(unpack)).await?;
        unpacked.restore()?;
        Ok(unpacked)
    }

    /// Runs the program confined, in a throwaway folder and with no roots. `Failed` if it fails.
    async fn probe(
        &self,
        program: &Program,
        path: &Path,
        args: &[String],
        call: Option<&Call>,
    ) -> Result<String, Failure> {
        let (policy, name) = (&self.policy, path.display());
        let file = Mark::of(path).context("the program went away")?;
        let prefixes: Vec<_> = prefixes(args.iter())
            .iter()
            .map(|name| self.prefix(name))
            .collect();
        let asked = (
            &policy.manifest().name,
            args,
            &program.env,
            prefixes,
            policy.config.security.confine,
        );
        let key = sha256(format!(
            "{path:?} {} {:?} {:?} {asked:?}",
            file.bytes,
            file.touched,
            libremodular_sys::sandbox::max_version()
        ));
        let memory = policy.paths.probes().join(key);
        if let Ok(Some(printed)) = private_file::read(&memory) {
            return Ok(printed);
        }

        let no_folder = "cannot make a temporary folder";
        let scratch = tempfile::TempDir::with_prefix("libremodular-probe-").context(no_folder)?;
        let folder = real_path(scratch.path()).context(no_folder)?;
        let plan = Plan {
            programs: self,
            recipe: None,
            program,
            path,
            args,
            env: &program.env,
            work: &folder.join("work"),
            profile: &folder.join("profile"),
        };
        let launch = plan.prepare(&BTreeMap::new(), &BTreeMap::new()).await?;
        call.map(|call| call.launch(&format!("probe: {name}")))
            .transpose()?;
        let printed = printed_by(&launch).await?;
        // Without the memory it is only slower.
        let _ = private_file::write(&memory, printed.as_bytes());
        Ok(printed)
    }
}

/// `Failed` if the program fails.
async fn printed_by(launch: &Launch) -> Result<String, Failure> {
    let name = launch.program.display();
    let ran = run_to_end(launch, b"", MAX_PROBE_BYTES, PROBE_TIMEOUT).await?;
    let (ending, output, mut errors) =
        ran.with_context(|| format!("{name} did not answer within {PROBE_TIMEOUT:?}"))?;
    if ending != Ending::Exited(0) {
        return Err(Failure::Failed(format!(
            "{name} {ending}.{}",
            errors.last_words().await
        )));
    }
    // Some programs print their version on standard error.
    let printed = if output.is_empty() {
        errors.finish().await
    } else {
        output
    };
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
