//! What `inspect` and `add` show: a package's rights, and what the operator's settings add.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::config::{Config, Limits};
use crate::package::{Manifest, Module, Package, PublicKey};
use crate::policy::consent::{Consent, Right, Topic};
use crate::policy::{ThisMachine, decide};
use crate::runtime::store::{MAX_COMPUTE, MAX_MEMORY_BYTES};
use crate::user::Paths;

#[derive(Serialize)]
pub struct Description<'a> {
    name: &'a str,
    version: &'a str,
    bundled: bool,
    digest: String,
    /// What signed it.
    key: Option<&'a PublicKey>,
    files: Vec<&'a String>,
    rights: Vec<Right>,
    manifest: &'a Manifest,
    /// For the grant.
    #[serde(skip)]
    pub program_folders: Vec<PathBuf>,
}

impl<'a> Description<'a> {
    pub fn new(
        module: &'a Arc<Module>,
        package: &'a Package,
        config: &Config,
        paths: &Paths,
    ) -> Result<Self> {
        let manifest = &module.manifest;
        let mut rights = Consent::of(manifest);
        let mut program_folders = Vec::new();
        for app in config.apps_of(module, paths)? {
            let decided = decide(&app, config, paths, &ThisMachine);
            rights.folders(&app.name, &decided);
            program_folders.extend(decided.program_folders());
        }
        program_folders.sort();
        program_folders.dedup();
        let programs = match config.security.confine {
            true => "its programs also read the system's files, and a probe gets an empty folder",
            false => {
                "NOT CONFINED: your configuration says confine = false, so its programs have your rights"
            }
        };
        if !manifest.programs.is_empty() {
            rights.add(Topic::Folders, programs);
        }
        limits(&mut rights, &config.hub);
        Ok(Self {
            name: &manifest.name,
            version: &manifest.version,
            bundled: module.is_bundled(),
            digest: package.digest(),
            key: package.key(),
            files: package.files.keys().collect(),
            rights: rights.0,
            manifest,
            program_folders,
        })
    }

    pub fn text(&self) -> String {
        let (title, count) = (&self.manifest.title, self.files.len());
        let mut text = format!(
            "{} {} ({title})\ndigest {} of {count} files\n",
            self.name, self.version, self.digest
        );
        if !self.bundled {
            text += &format!("{}\n", signer(self.key));
        }
        let claims = self.manifest.claims();
        if !claims.is_empty() {
            text += "\nIts own claims, which nothing has checked\n";
        }
        for (key, claim) in claims {
            text += &format!("  {key}: {claim}\n");
        }
        text + &by_topic(self.rights.iter().map(|right| ("", right)))
    }

    pub fn changes_since(&self, granted: &Manifest) -> String {
        let (old, new) = (Consent::of(granted).0, Consent::of(self.manifest).0);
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

pub fn signer(key: Option<&PublicKey>) -> String {
    key.map_or("not signed".into(), |key| {
        format!("signed with the key {key}")
    })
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

fn limits(rights: &mut Consent, hub: &Limits) {
    let (component, program) = (MAX_MEMORY_BYTES >> 20, hub.max_memory_bytes >> 20);
    let processes = hub.max_processes;
    let (disk, files) = (hub.max_work_bytes >> 20, hub.max_work_files);
    let (usual, longest) = (hub.default_timeout, hub.max_timeout);
    for text in [
        format!("the component: {component} MiB and {MAX_COMPUTE:?} of computing a call"),
        format!("each program: {program} MiB and {processes} processes"),
        format!("each target, in its work directory and profiles: {disk} MiB and {files} files"),
        format!("each script: {usual:?} by default, {longest:?} at most"),
    ] {
        rights.add(Topic::Limits, text);
    }
}
