//! Finds an application that this user has open.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::package::Manifest;
use crate::user::Paths;

/// The kernel keeps this much of a process's name.
const NAME_BYTES: usize = 15;

pub struct Running {
    pub pid: u32,
    environment: String,
}

impl Running {
    /// One of the manifest's `processes` that uses the user's own settings, as those that the hub
    /// starts do not.
    pub fn find(manifest: &Manifest, paths: &Paths) -> Option<Self> {
        let names = &manifest.launch.as_ref()?.processes;
        let processes = fs::read_dir("/proc").ok()?.flatten();
        let mut named = processes.filter_map(|entry| Self::read(&entry.path(), names));
        named.find(|process| process.config_home().as_ref() == Some(&paths.config_home))
    }

    fn read(folder: &Path, names: &[String]) -> Option<Self> {
        let pid = folder.file_name()?.to_str()?.parse().ok()?;
        let name = fs::read_to_string(folder.join("comm")).ok()?;
        let is_called = |it: &String| it.get(..NAME_BYTES).unwrap_or(it) == name.trim_end();
        let is_own = folder.metadata().ok()?.uid() == rustix::process::geteuid().as_raw();
        if !is_own || !names.iter().any(is_called) {
            return None;
        }
        let environment = String::from_utf8_lossy(&fs::read(folder.join("environ")).ok()?).into();
        Some(Self { pid, environment })
    }

    pub fn would_overwrite(&self, manifest: &Manifest) -> String {
        format!(
            "{} is running (process {}) and would overwrite the change. Close it and run this again",
            manifest.title, self.pid
        )
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let mut pairs = self.environment.split('\0');
        pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    fn config_home(&self) -> Option<PathBuf> {
        let moved = self.variable("XDG_CONFIG_HOME").map(PathBuf::from);
        let usual = || Some(Path::new(self.variable("HOME")?).join(".config"));
        moved.filter(|path| path.is_absolute()).or_else(usual)
    }
}
