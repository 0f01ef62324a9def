//! Whether an application is on this machine, in a form that the hub can work with.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::instance::Programs;
use crate::outcome::Failure;
use crate::package::Manifest;
use crate::package::manifest::Program;
use crate::policy::{Policy, wrapper_of};

const SYSTEM_FLATPAKS: &str = "/var/lib/flatpak/exports/bin";

#[derive(Default)]
pub struct Installation {
    pub program: Option<PathBuf>,
    pub version: Option<String>,
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.version, &self.program) {
            (Some(version), Some(path)) => write!(f, "version {version} at {}", path.display()),
            (None, Some(path)) => write!(f, "at {}", path.display()),
            (_, None) => f.write_str("no program is declared"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Absent,
    TooOld,
    Other,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unusable {
    pub cause: Cause,
    pub message: String,
    /// The manifest's command that installs what is missing.
    pub install: Option<String>,
}

/// Checks the programs that the target's mode needs, confined.
pub async fn examine(programs: &Programs) -> Result<Installation, Unusable> {
    let policy = &*programs.policy;
    let (manifest, rights) = (policy.manifest(), policy.decide_anew());
    let mut found = Installation::default();
    for (name, program) in needed(policy) {
        let candidates = &rights.programs[name];
        let is_first = found.program.is_none();
        let unusable = |message, cause| Unusable {
            cause,
            message,
            install: program.install.clone(),
        };
        let elsewhere = || flatpak(policy).filter(|_| is_first && policy.app.program.is_none());
        if let Some(path) = candidates.first().cloned().or_else(elsewhere)
            && let Some(kind) = wrapper_of(&path)
            && (rights.is_confined || candidates.is_empty() || policy.app.socket_port().is_some())
        {
            return Err(unusable(explain(manifest, kind, &path), Cause::Other));
        }
        let is_absent = is_first && candidates.is_empty() && !rights.withheld.contains_key(name);
        let cause = if is_absent {
            Cause::Absent
        } else {
            Cause::Other
        };
        let failed = |failure: Failure| unusable(failure.message().to_owned(), cause);
        let path = programs.find(name, None).await.map_err(failed)?;
        if is_first {
            // It is there, so installing it is no way out.
            let broken = |failure| Unusable {
                install: None,
                ..failed(failure)
            };
            let printed = programs.version(name, None).await.map_err(broken)?;
            found.version = version_in(&printed);
            found.program = Some(path);
            if let Some((version, oldest)) =
                found.version.as_ref().zip(program.oldest_version.as_ref())
                && numbers(version) < numbers(oldest)
            {
                let title = &manifest.title;
                let message = format!("{title} {oldest} or newer is needed, and this is {found}");
                return Err(unusable(message, Cause::TooOld));
            }
        }
    }
    Ok(found)
}

/// The main program, then the others that the mode starts.
fn needed(policy: &Policy) -> Vec<(&String, &Program)> {
    let manifest = policy.manifest();
    let is_used = |name: &str| match policy.app.socket_port() {
        Some(_) => {
            let first = manifest.launch.as_ref().and_then(|it| it.steps.first());
            first.is_some_and(|step| step.program == name)
        }
        None => manifest.recipes.values().any(|it| it.program == name),
    };
    let mut needed = Vec::from_iter(&manifest.programs);
    needed.retain(|(name, program)| program.main || is_used(name));
    needed.sort_by_key(|(_, program)| !program.main);
    needed
}

/// A Flatpak's command is its reversed domain name, which ends in the application's own.
fn flatpak(policy: &Policy) -> Option<PathBuf> {
    let ending = format!(".{}", policy.manifest().name);
    let user = policy.paths.data_home.join("flatpak/exports/bin");
    let folders = [user.read_dir(), Path::new(SYSTEM_FLATPAKS).read_dir()];
    let entries = folders.into_iter().flatten().flatten().flatten();
    let mut commands = entries.map(|entry| entry.path());
    commands.find(|path| path.to_string_lossy().to_lowercase().ends_with(&ending))
}

fn explain(manifest: &Manifest, kind: &str, path: &Path) -> String {
    format!(
        "{} is a {kind} ({}). Its sandbox cannot start inside the hub's, so the hub cannot run it; \
         it keeps its settings in a folder of its own, so it would not find the add-on; and it may \
         be barred from the token. Install the distribution's package, or name an unpacked copy \
         with `libremodular-mcp setup --app {} --program PATH`",
        manifest.title,
        path.display(),
        manifest.name
    )
}

/// The first thing that looks like `1.2` or `1.2.3`.
fn version_in(printed: &str) -> Option<String> {
    let runs = printed.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut numbers = runs.map(|run| run.trim_matches('.'));
    let is_version = |run: &&str| run.contains('.') && !run.contains("..");
    numbers.find(is_version).map(Into::into)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split('.').flat_map(str::parse).collect()
}
