//! Whether an application is on this machine, in a form that the hub can work with.

use std::fmt;
use std::path::PathBuf;

use crate::instance::Programs;
use crate::outcome::Failure;
use crate::package::manifest::Program;
use crate::policy::wrapper::Wrapper;
use crate::policy::{Policy, Rights};
use crate::text::numbers_in;

#[derive(Default)]
pub struct Installation {
    pub program: Option<PathBuf>,
    pub version: Option<String>,
    /// If `program` is one, it stands for the whole application.
    pub wrapper: Option<Wrapper>,
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(path) = &self.program else {
            return f.write_str("you start it yourself");
        };
        if let Some(version) = &self.version {
            write!(f, "version {version} ")?;
        }
        write!(f, "at {}", path.display())?;
        let mut wrapper = self.wrapper.iter();
        wrapper.try_for_each(|it| write!(f, " ({})", it.noun()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Absent,
    TooOld,
    /// It fails even with the user's rights.
    Broken,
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

/// Checks the programs that the target's mode needs.
pub async fn examine(programs: &Programs) -> Result<Installation, Unusable> {
    let policy = &*programs.policy;
    let (manifest, rights) = (policy.manifest(), policy.decide_anew());
    if policy.app.socket_port().is_none() {
        return examine_plain(programs, &rights).await;
    }
    let chosen = match policy.app.program {
        Some(_) => manifest.main_program().map(|(name, _)| name),
        None => manifest.window_program(),
    };
    let first = chosen.and_then(|name| rights.programs[name].first());
    if let Some(wrapper) = first.and_then(|file| Wrapper::of(file)) {
        return examine_wrapped(programs, wrapper).await;
    }
    let plain = examine_plain(programs, &rights).await;
    let is_too_old = plain.as_ref().is_err_and(|it| it.cause == Cause::TooOld);
    match Wrapper::installed(policy).filter(|_| first.is_none() || is_too_old) {
        Some(wrapper) => examine_wrapped(programs, wrapper).await,
        None => plain,
    }
}

async fn examine_plain(programs: &Programs, rights: &Rights) -> Result<Installation, Unusable> {
    let policy = &*programs.policy;
    let mut found = Installation::default();
    for (name, program) in needed(policy, rights) {
        let is_first = found.program.is_none();
        let is_absent = is_first
            && rights.programs[name].is_empty()
            && !rights.withheld.contains_key(name)
            && Wrapper::installed(policy).is_none();
        let failed = |failure: Failure| Unusable {
            cause: match is_absent {
                true => Cause::Absent,
                false => Cause::Other,
            },
            message: failure.message().to_owned(),
            install: program.install_command().cloned(),
        };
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
            check_age(&found, program, policy)?;
        }
    }
    Ok(found)
}

/// A wrapper cannot be run confined, so it is run only where nothing can be done without its version.
async fn examine_wrapped(programs: &Programs, wrapper: Wrapper) -> Result<Installation, Unusable> {
    let policy = &*programs.policy;
    let mut found = Installation {
        program: Some(wrapper.command.clone()),
        ..Installation::default()
    };
    if let Some((_, program)) = policy.manifest().main_program()
        && policy.manifest().needs_version()
    {
        let printed = programs.version_of_wrapper(&wrapper, program).await;
        found.version = version_in(&printed.map_err(|failure| Unusable {
            cause: Cause::Broken,
            message: failure.message().to_owned(),
            install: None,
        })?);
        check_age(&found, program, policy)?;
    }
    found.wrapper = Some(wrapper);
    Ok(found)
}

fn check_age(found: &Installation, program: &Program, policy: &Policy) -> Result<(), Unusable> {
    let title = &policy.manifest().title;
    match found.version.as_ref().zip(program.oldest_version.as_ref()) {
        Some((version, oldest)) if numbers_in(version) < numbers_in(oldest) => Err(Unusable {
            cause: Cause::TooOld,
            message: format!("{title} {oldest} or newer is needed, and this is {found}"),
            install: program.install_command().cloned(),
        }),
        _ => Ok(()),
    }
}

/// The main program, then the others that the mode starts.
fn needed<'a>(policy: &'a Policy, rights: &Rights) -> Vec<(&'a String, &'a Program)> {
    let (manifest, has_window) = (policy.manifest(), policy.app.socket_port().is_some());
    let is_used = |name: &String| match has_window {
        true => manifest.window_program() == Some(name),
        false => manifest.recipes.values().any(|it| it.program == *name),
    };
    // The main one may be only for private instances, and then tells no more than the version.
    let is_spare = |name: &String| {
        has_window
            && rights.programs[name].is_empty()
            && policy.app.program.is_none()
            && !manifest.needs_version()
    };
    let mut needed = Vec::from_iter(&manifest.programs);
    needed.retain(|(name, program)| is_used(name) || (program.main && !is_spare(name)));
    needed.sort_by_key(|(_, program)| !program.main);
    needed
}

/// The first thing that looks like `1.2` or `1.2.3`.
fn version_in(printed: &str) -> Option<String> {
    let runs = printed.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut numbers = runs.map(|run| run.trim_matches('.'));
    let is_version = |run: &&str| run.contains('.') && !run.contains("..");
    numbers.find(is_version).map(Into::into)
}
