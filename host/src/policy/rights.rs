//! The decision.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use libremodular_sys::folders::comparable;
use libremodular_sys::sandbox::{IS_OFFERED, Sandbox, max_version};

use super::machine::Machine;
use super::roots::{Judge, write_root_over};
use super::{endpoint, programs};
use crate::config::{App, Config};
use crate::package::manifest::Program;
use crate::user::{Paths, token_copies};

/// Where fontconfig looks under a home folder.
const FONT_FOLDERS: [&str; 2] = [".fonts", ".local/share/fonts"];

/// All that one target may reach, besides the system's own files.
#[derive(Default)]
pub struct Rights {
    /// Whether the kernel holds the programs that the hub starts to this.
    pub is_confined: bool,
    pub folders: Vec<Folder>,
    /// Folders that were asked for, each with why it is not granted. Any of them stops a start.
    pub refused: Vec<(Folder, String)>,
    /// By each name in the manifest, the files that may be started, best first.
    pub programs: BTreeMap<String, Vec<PathBuf>>,
    /// By the same names, a file that was found where consent showed none.
    pub withheld: BTreeMap<String, PathBuf>,
    /// The hub's own files, which no folder exposes by containing them.
    pub hidden: Vec<PathBuf>,
    /// In an endpoint mode: the socket to connect to, or why there is none.
    pub socket: Option<Result<PathBuf, String>>,
}

#[derive(PartialEq, Eq)]
pub struct Folder {
    /// As the operator or the hub spells it.
    pub named: PathBuf,
    /// Where that leads. This is what is granted.
    pub real: PathBuf,
    pub purpose: Purpose,
}

#[derive(PartialEq, Eq)]
pub enum Purpose {
    Work,
    /// Of the recipe with this name.
    Profile(String),
    WriteRoot,
    ReadRoot,
    /// A read root that is another target's whole work directory.
    SharedWork,
    Replaced,
    Package,
    Fonts,
    /// Part of the installation of the program at this path.
    Installation(PathBuf),
}

/// A pure function of its arguments. `config` holds every target's settings, manifest and grant.
pub fn decide(app: &App, config: &Config, paths: &Paths, machine: &dyn Machine) -> Rights {
    let (manifest, target) = (&app.module.manifest, &app.name);
    // A copy of the token may be made while a program runs, though never in a write root.
    let mut hidden = token_copies::places(&paths.home, |folder| machine.entries(folder));
    hidden.retain(|place| write_root_over(place, app, machine).is_none());
    hidden.extend(paths.protected());
    // All that is started for it is the user's own application, to ask for its version.
    let is_only_asked = app.socket_port().is_some() && app.module.is_bundled();
    let mut rights = Rights {
        is_confined: config.security.confine && (IS_OFFERED || !is_only_asked),
        hidden: hidden.iter().map(|it| machine.route(it).end).collect(),
        ..Rights::default()
    };
    let mut wanted = Vec::new();
    let mut want = |folder, purpose| wanted.push((folder, purpose));
    want(paths.work_dir(target), Purpose::Work);
    for root in &app.roots.write {
        want(root.clone(), Purpose::WriteRoot);
    }
    for root in &app.roots.read {
        want(root.clone(), Purpose::of_read_root(root, paths));
    }
    for name in manifest.recipes.keys() {
        want(paths.profile(target, name), Purpose::Profile(name.clone()));
    }
    if !app.roots.write.is_empty() {
        want(paths.replaced(target), Purpose::Replaced);
    }
    if !manifest.programs.is_empty() {
        want(paths.unpacked(&manifest.name), Purpose::Package);
    }
    let uses_fonts = manifest.programs.values().any(|program| program.user_fonts);
    for folder in FONT_FOLDERS.map(|name| paths.home.join(name)) {
        if uses_fonts && machine.exists(&folder) {
            want(folder, Purpose::Fonts);
        }
    }
    for (name, program) in &manifest.programs {
        let allowed = rights.programs.entry(name.clone()).or_default();
        for file in programs::candidates(app, program, paths, machine) {
            let Some(folders) = programs::installation(&file, app, paths, machine) else {
                rights.withheld.entry(name.clone()).or_insert(file);
                continue;
            };
            for folder in folders {
                want(folder, Purpose::Installation(file.clone()));
            }
            allowed.push(file);
        }
    }

    let judge = Judge::new(config, paths, machine);
    rights.socket = endpoint::socket(app, config, &judge, machine);
    for (named, purpose) in wanted {
        // In the user's own application, roots only guide the guard.
        let is_root = matches!(purpose, Purpose::WriteRoot | Purpose::ReadRoot);
        let is_judged = rights.is_confined && (app.is_launched() || !is_root);
        let fault = judge.fault(&named, &purpose).filter(|_| is_judged);
        let folder = Folder {
            real: machine.route(&named).end,
            named,
            purpose,
        };
        match fault {
            Some(why) => rights.refused.push((folder, why)),
            None => rights.folders.push(folder),
        }
    }
    rights
}

impl Purpose {
    /// A part of a work directory would not do: a script there could swap it for a link.
    pub(super) fn of_read_root(root: &Path, paths: &Paths) -> Self {
        let is_shared = root.parent().map(comparable) == Some(comparable(&paths.work_dir("")))
            && root.file_name().is_some();
        if is_shared {
            Self::SharedWork
        } else {
            Self::ReadRoot
        }
    }

    pub fn is_written(&self) -> bool {
        matches!(self, Self::Work | Self::Profile(_) | Self::WriteRoot)
    }

    pub fn is_read_root(&self) -> bool {
        matches!(self, Self::ReadRoot | Self::SharedWork)
    }
}

impl Rights {
    pub fn folders_for(&self, purpose: Purpose) -> impl Iterator<Item = &Folder> {
        self.folders.iter().filter(move |it| it.purpose == purpose)
    }

    /// Whether these allow nothing that `other` does not.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_covered = |ours: &Folder| {
            let covers = |theirs: &Folder| {
                ours.real.starts_with(&theirs.real)
                    && (theirs.purpose.is_written() || !ours.purpose.is_written())
            };
            other.folders.iter().any(covers)
        };
        (self.is_confined || !other.is_confined) && self.folders.iter().all(is_covered)
    }

    /// What the kernel gets for one start: some of [`Self::folders`], and nothing else. Without a
    /// `recipe` it is a probe, which gets none of the user's files. `used` are the programs found.
    ///
    /// Fails with the reason if one of those folders is refused. None when unconfined.
    pub fn sandbox(
        &self,
        recipe: Option<&str>,
        program: &Program,
        used: &[PathBuf],
    ) -> Result<Option<Sandbox>, String> {
        let is_needed = |folder: &&Folder| match &folder.purpose {
            Purpose::Package => true,
            Purpose::Fonts => program.user_fonts,
            Purpose::Installation(file) => used.contains(file),
            Purpose::Profile(name) => recipe == Some(name),
            _ => recipe.is_some(),
        };
        if let Some((_, why)) = self.refused.iter().find(|(folder, _)| is_needed(&folder)) {
            return Err(why.clone());
        }
        let real = |is_written: bool| {
            let needed = self.folders.iter().filter(is_needed);
            let chosen = needed.filter(|folder| folder.purpose.is_written() == is_written);
            chosen.map(|folder| folder.real.clone()).collect()
        };
        Ok(self.is_confined.then(|| Sandbox {
            read: real(false),
            write: real(true),
            hidden: self.hidden.clone(),
            inert_sockets: program.inert_sockets,
            max_version: max_version(),
        }))
    }

    /// What a grant records of the programs' installations.
    pub fn program_folders(&self) -> impl Iterator<Item = PathBuf> {
        let is_installed = |folder: &&Folder| matches!(folder.purpose, Purpose::Installation(_));
        let installed = self.folders.iter().filter(is_installed);
        installed.map(|folder| folder.real.clone())
    }
}
