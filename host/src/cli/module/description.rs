//! What `inspect` and `add` show: a package's rights, and what the operator's settings add.

use serde::Serialize;

use super::rights::{Right, Rights, Topic};
use crate::config::Config;
use crate::package::{Manifest, Module, Package};
use crate::runtime::store::{MAX_COMPUTE, MAX_MEMORY_BYTES};
use crate::user::Paths;

#[derive(Serialize)]
pub struct Description<'a> {
    name: &'a str,
    version: &'a str,
    bundled: bool,
    digest: String,
    files: Vec<&'a String>,
    rights: Vec<Right>,
    manifest: &'a Manifest,
}

impl<'a> Description<'a> {
    pub fn new(module: &'a Module, package: &'a Package, config: &Config, paths: &Paths) -> Self {
        let manifest = &module.manifest;
        let mut rights = Rights::of(manifest);
        folders(&mut rights, manifest, config, paths);
        limits(&mut rights, config);
        Self {
            name: &manifest.name,
            version: &manifest.version,
            bundled: module.is_bundled(),
            digest: package.digest(),
            files: package.files.keys().collect(),
            rights: rights.0,
            manifest,
        }
    }

    pub fn text(&self) -> String {
        let (title, count) = (&self.manifest.title, self.files.len());
        format!(
            "{} {} ({title})\ndigest {} of {count} files\n{}",
            self.name,
            self.version,
            self.digest,
            by_topic(self.rights.iter().map(|right| ("", right))),
        )
    }

    pub fn changes_since(&self, granted: &Manifest) -> String {
        let (old, new) = (Rights::of(granted).0, Rights::of(self.manifest).0);
        let lost = old.iter().filter(|right| !new.contains(right));
        let gained = new.iter().filter(|right| !old.contains(right));
        let lost = lost.map(|right| ("- ", right));
        let mut changes: Vec<_> = lost.chain(gained.map(|right| ("+ ", right))).collect();
        changes.sort_by_key(|(_, right)| right.topic);
        let opening = format!("This replaces the code of version {}", granted.version);
        if changes.is_empty() {
            return format!("{opening}. No right changes.\n");
        }
        format!("{opening}, and its rights change:\n{}", by_topic(changes))
    }
}

/// Headings start at the margin, where no text from a module can.
fn by_topic<'a>(rights: impl IntoIterator<Item = (&'a str, &'a Right)>) -> String {
    let (mut text, mut topic) = (String::new(), None);
    for (mark, right) in rights {
        if topic.replace(right.topic) != Some(right.topic) {
            text += &format!("\n{}\n", right.topic.heading());
        }
        text += &format!("  {mark}{}\n", right.text);
    }
    text
}

fn folders(rights: &mut Rights, manifest: &Manifest, config: &Config, paths: &Paths) {
    for target in manifest.target_names() {
        let work_dir = paths.work_dir(target);
        let apps = config.apps.iter().filter(|app| app.name == target);
        let roots = apps.map(|app| &app.roots);
        let write = [&work_dir]
            .into_iter()
            .chain(roots.clone().flat_map(|it| &it.write));
        let read = roots.flat_map(|it| &it.read).map(|root| ("reads", root));
        for (verb, folder) in write.map(|root| ("reads and writes", root)).chain(read) {
            rights.add(
                Topic::Folders,
                format!("`{target}` {verb} {}", folder.display()),
            );
        }
    }
    if !manifest.programs.is_empty() {
        let text = if config.security.confine {
            "its programs also read the system's files and the package, and write a private profile"
        } else {
            "NOT CONFINED: your configuration says confine = false, so its programs have your rights"
        };
        rights.add(Topic::Folders, text);
    }
}

fn limits(rights: &mut Rights, config: &Config) {
    let hub = &config.hub;
    for text in [
        format!(
            "the component: {} MiB and {MAX_COMPUTE:?} of computing a call",
            MAX_MEMORY_BYTES >> 20
        ),
        format!(
            "each program: {} MiB and {} processes",
            hub.max_memory_bytes >> 20,
            hub.max_processes
        ),
        format!(
            "each work directory: {} MiB and {} files",
            hub.max_work_bytes >> 20,
            hub.max_work_files
        ),
        format!(
            "each script: {:?} by default, {:?} at most",
            hub.default_timeout, hub.max_timeout
        ),
    ] {
        rights.add(Topic::Limits, text);
    }
}
