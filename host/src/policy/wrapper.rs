//! Applications that come as a Flatpak, a Snap or an AppImage: one command that first builds a
//! world of its own, which cannot be done inside the hub's sandbox.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use libremodular_sys::desktop::program_folders;
use libremodular_sys::folders::Route;

use super::machine::Machine;
use super::programs::matches;
use super::{Policy, ThisMachine};
use crate::package::Manifest;

const SYSTEM_FLATPAKS: &str = "/var/lib/flatpak/exports/bin";
/// The second is for systems that allow no `/snap`.
const SNAPS: [&str; 2] = ["/snap/bin", "/var/lib/snapd/snap/bin"];
/// An AppImage says so from its ninth byte on.
const APPIMAGE_MARK: &[u8] = b"AI\x02";

#[derive(Clone)]
pub struct Wrapper {
    pub command: PathBuf,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Flatpak {
        id: String,
        /// The places outside its sandbox that it asks for, such as `xdg-config/NAME`.
        filesystems: Vec<String>,
    },
    Snap {
        name: String,
        /// It has no sandbox, and uses the user's own folders.
        is_classic: bool,
    },
    AppImage,
}

impl Wrapper {
    pub fn of(command: &Path) -> Option<Self> {
        if std::env::consts::OS != "linux" {
            return None;
        }
        let route = Route::to(command);
        let kind = flatpak(&route.end)
            .or_else(|| snap(&route))
            .or_else(|| is_appimage(&route.end).then_some(Kind::AppImage))?;
        let command = command.to_owned();
        Some(Self { command, kind })
    }

    /// One that has the module's name, unless the operator chose a program.
    pub fn installed(policy: &Policy) -> Option<Self> {
        let (name, paths) = (&policy.manifest().name, &policy.paths);
        let users_flatpaks = paths.data_home.join("flatpak/exports/bin");
        // A Flatpak's command is its reversed domain name, which ends in the application's own.
        let flatpaks = [users_flatpaks, SYSTEM_FLATPAKS.into()].map(|it| (it, format!("*.{name}")));
        let snaps = SNAPS.map(|folder| (PathBuf::from(folder), name.clone()));
        let mut folders = program_folders(&paths.home);
        folders.extend(["AppImages", ".local/bin"].map(|it| paths.home.join(it)));
        let images = folders.into_iter().flat_map(|folder| {
            let names = ["-*", "_*", ""];
            names.map(|rest| (folder.clone(), format!("{name}{rest}.appimage*")))
        });
        let places = flatpaks.into_iter().chain(snaps).chain(images);
        places
            .filter(|_| policy.app.program.is_none())
            .flat_map(|(folder, pattern)| matches(&folder, &pattern, &ThisMachine))
            .flat_map(|file| ThisMachine.executables(&file.to_string_lossy()))
            .find_map(|file| Self::of(&file))
    }

    /// With its article.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Flatpak { .. } => "a Flatpak",
            Kind::Snap { .. } => "a Snap",
            Kind::AppImage => "an AppImage",
        }
    }

    pub fn why_no_private_instance(&self, manifest: &Manifest) -> String {
        let (title, setup) = (&manifest.title, "libremodular-mcp setup --app");
        let (name, command, noun) = (&manifest.name, self.command.display(), self.noun());
        let (need, copy) = match self.kind {
            Kind::AppImage => (
                "mount itself",
                "unpack it with --appimage-extract and name the program inside",
            ),
            _ => (
                "ask the system for a sandbox of its own",
                "name an unpacked copy",
            ),
        };
        let mut text = format!(
            "{title} is {noun} ({command}), so it cannot be a private instance: it has to {need}, \
             which a confined program may not. Install the system's own package, or {copy}: \
             {setup} {name} --program PATH"
        );
        if manifest.port().is_some() {
            text += &format!(". It does work in its own window: {setup} {name} --window");
        }
        text
    }
}

fn flatpak(real: &Path) -> Option<Kind> {
    let (id, folder) = (real.file_name()?.to_str()?, real.parent()?);
    let is_exported = folder.ends_with("export/bin") || folder.ends_with("exports/bin");
    if !is_exported || id.split('.').count() < 3 {
        return None;
    }
    let metadata = fs::read_to_string(folder.join("../../metadata")).unwrap_or_default();
    let mut lines = metadata.lines();
    let listed = lines.find_map(|line| line.strip_prefix("filesystems="));
    let places = listed.unwrap_or_default().split(';');
    // After a colon comes the kind of access.
    let places = places.filter_map(|place| place.split(':').next());
    Some(Kind::Flatpak {
        id: id.into(),
        filesystems: places.map(Into::into).collect(),
    })
}

/// Every Snap's command is a link to the program `snap`, named `NAME` or `NAME.PART`.
fn snap(route: &Route) -> Option<Kind> {
    let is_command = |link: &&PathBuf| route.end.ends_with("snap") && link.is_file();
    let link = route.links.iter().rfind(is_command)?;
    let name = link.file_name()?.to_str()?.split('.').next()?;
    let facts = link.with_file_name("..").join(name);
    let facts = fs::read_to_string(facts.join("current/meta/snap.yaml")).unwrap_or_default();
    let is_classic = |line: &str| line.starts_with("confinement:") && line.contains("classic");
    Some(Kind::Snap {
        name: name.into(),
        is_classic: facts.lines().any(is_classic),
    })
}

fn is_appimage(real: &Path) -> bool {
    let mut start = [0; 8 + APPIMAGE_MARK.len()];
    let read = File::open(real).and_then(|mut file| file.read_exact(&mut start));
    (read.is_ok() && start.ends_with(APPIMAGE_MARK))
        || (real.extension()).is_some_and(|it| it.eq_ignore_ascii_case("appimage"))
}
