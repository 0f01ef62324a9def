//! Finds a manifest's programs and asks them questions, remembering the answers.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow};
use futures::future::BoxFuture;
use libremodular_confine::{Descriptors, Ending, Tree};

use super::drain::{Drain, Keep, output_pipe};
use super::site::{Plan, SYSTEM_PATH, Site};
use crate::call::Call;
use crate::config::Roots;
use crate::contract::Failure;
use crate::package::manifest::Program;
use crate::package::prefixes;
use crate::text::sha256;
use crate::user::private;

/// A large application on a cold disk needs several seconds to print its version.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PROBE_BYTES: usize = 4 << 10;
/// Clients often pass a bare PATH.
const OTHER_FOLDERS: &str = "/snap/bin:/var/lib/flatpak/exports/bin";

impl Site {
    /// The first of the program's candidates that passes its check.
    pub async fn find(&self, name: &str, call: Option<&Call>) -> Result<PathBuf, Failure> {
        if let Some(path) = self.found.lock().get(name).filter(|path| path.exists()) {
            return Ok(path.clone());
        }
        let program = self.program(name)?;
        self.find_prefixes(
            program.check.iter().flatten().chain(program.env.values()),
            call,
        )
        .await?;
        let mut problem = format!("{} was not found", self.names(program).join(" or "));
        for path in self.candidates(program) {
            if let Some(check) = &program.check
                && let Err(failure) = self.probe(program, &path, check, call).await
            {
                let Failure::Failed(words) = failure else {
                    return Err(failure);
                };
                problem = words;
                continue;
            }
            self.found.lock().insert(name.to_owned(), path.clone());
            return Ok(path);
        }
        Err(Failure::Unavailable(format!(
            "{} is not installed, or not whole: {}. {}",
            self.manifest().title,
            problem.trim_end().trim_end_matches('.'),
            self.remedy(program)
        )))
    }

    /// What the program prints for its `version` arguments.
    pub async fn version(&self, name: &str, call: Option<&Call>) -> Result<String, Failure> {
        let (program, path) = (self.program(name)?, self.find(name, call).await?);
        let Some(args) = &program.version else {
            return Ok(String::new());
        };
        self.find_prefixes(args.iter(), call).await?;
        self.probe(program, &path, args, call)
            .await
            .map_err(|failure| match failure {
                Failure::Failed(words) => Failure::Unavailable(format!(
                    "{} is installed, but failed when asked for its version: {}. Mend that \
                     installation, or name another as `program` under [apps.{}] in config.toml.",
                    self.manifest().title,
                    words.trim_end().trim_end_matches('.'),
                    self.app.name
                )),
                other => other,
            })
    }

    /// Where the program might be, unchecked, best first.
    pub fn candidates(&self, program: &Program) -> Vec<PathBuf> {
        let inherited = std::env::var("PATH").unwrap_or_default();
        // An application's other programs lie beside the one that the operator named.
        let beside = self.app.program.as_deref().and_then(Path::parent);
        let beside = beside.and_then(Path::to_str).filter(|it| !it.is_empty());
        let folders = beside
            .into_iter()
            .chain([&inherited, SYSTEM_PATH, OTHER_FOLDERS]);
        let search = folders.collect::<Vec<_>>().join(":");
        let mut seen = Vec::new();
        let mut paths = Vec::new();
        for name in self.names(program) {
            // A relative entry of PATH must not depend on where the client started the hub.
            for path in which::which_in_all(name, Some(&search), "/")
                .into_iter()
                .flatten()
            {
                let resolved = path.canonicalize().ok();
                if path.is_absolute() && !seen.contains(&resolved) {
                    seen.push(resolved);
                    paths.push(path);
                }
            }
        }
        paths
    }

    pub(super) fn remedy(&self, program: &Program) -> String {
        let install = program
            .install
            .as_ref()
            .map(|how| format!("To install it: {how}. "));
        let name = &self.app.name;
        let elsewhere = program.main.then(|| {
            format!("If it is elsewhere, set `program` under [apps.{name}] in config.toml.")
        });
        (install.unwrap_or_default() + &elsewhere.unwrap_or_default())
            .trim_end()
            .to_owned()
    }

    /// Makes sure that each `{prefix:NAME}` in `templates` has a value.
    pub(super) fn find_prefixes<'a>(
        &'a self,
        templates: impl Iterator<Item = &'a String>,
        call: Option<&'a Call>,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        let names = prefixes(templates);
        Box::pin(async move {
            for name in names {
                // Validation keeps these from needing a prefix themselves, so this ends.
                self.find(&name, call).await?;
            }
            Ok(())
        })
    }

    fn names(&self, program: &Program) -> Vec<String> {
        match &self.app.program {
            Some(path) if program.main => vec![path.to_string_lossy().into_owned()],
            _ => program.names.clone(),
        }
    }

    /// Runs the program confined, in a throwaway folder and with no roots. `Failed` if it fails.
    async fn probe(
        &self,
        program: &Program,
        path: &Path,
        args: &[String],
        call: Option<&Call>,
    ) -> Result<String, Failure> {
        let file = path.metadata().context("the program went away")?;
        let prefixes: Vec<_> = prefixes(args.iter())
            .iter()
            .map(|name| self.found.lock().get(name).cloned())
            .collect();
        let asked = (
            &self.manifest().name,
            args,
            &program.env,
            prefixes,
            self.confine,
        );
        let key = sha256(format!(
            "{path:?} {} {} {} {asked:?}",
            file.len(),
            file.ctime(),
            file.ctime_nsec()
        ));
        let memory = self.paths.probes().join(key);
        self.check_confinement(&Roots::default())?;
        if let Ok(Some(printed)) = private::read(&memory) {
            return Ok(printed);
        }

        let scratch = tempfile::Builder::new()
            .prefix("libremodular-probe-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        let plan = Plan {
            program,
            path,
            args,
            env: &program.env,
            work: &scratch.path().join("work"),
            profile: &scratch.path().join("profile"),
            roots: &Roots::default(),
        };
        let launch = self.prepare(&plan, &Default::default()).await?;
        if let Some(call) = call {
            call.launch(&format!("probe: {}", path.display()))?;
        }
        let start = || {
            let ((out, stdout), (err, stderr)) = (output_pipe()?, output_pipe()?);
            let descriptors = Descriptors {
                stdin: Stdio::null(),
                stdout: stdout.into(),
                stderr: stderr.into(),
                bridge: None,
                hold: None,
            };
            let drains = (
                Drain::new(out, Keep::First(MAX_PROBE_BYTES)),
                Drain::new(err, Keep::Last(MAX_PROBE_BYTES / 4)),
            );
            std::io::Result::Ok((Tree::spawn(&launch, descriptors)?, drains))
        };
        let (mut tree, (mut out, mut err)) = start().context("cannot start the supervisor")?;
        let Ok(ending) = tokio::time::timeout(PROBE_TIMEOUT, tree.ended()).await else {
            tree.stop().await;
            return Err(
                anyhow!("{} did not answer within {PROBE_TIMEOUT:?}", path.display()).into(),
            );
        };
        if !matches!(ending, Ending::Exited(0)) {
            return Err(Failure::Failed(format!(
                "{} {ending}.{}",
                path.display(),
                err.last_words().await
            )));
        }
        // Some programs print their version on standard error.
        let mut printed = out.finish().await;
        if printed.is_empty() {
            printed = err.finish().await;
        }
        let printed = String::from_utf8_lossy(&printed).into_owned();
        // Without the memory it is only slower.
        let _ = private::write(&memory, printed.as_bytes());
        Ok(printed)
    }
}
