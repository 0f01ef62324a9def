//! Where the hub keeps things.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libremodular_sys::folders::{MACHINE_SETTINGS, real_path};
use libremodular_sys::session::{HOME_VARIABLE, user_folders};

pub const FOLDER: &str = "libremodular-mcp";

#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
    /// `$XDG_CONFIG_HOME` and `$XDG_DATA_HOME` themselves; on Windows `%APPDATA%` and `%LOCALAPPDATA%`.
    pub config_home: PathBuf,
    pub data_home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    pub captures: PathBuf,
    pub compiled: PathBuf,
    /// No variable moves it.
    pub machine_policy: PathBuf,
}

/// The folder that an environment variable names. The XDG specification says to ignore a relative one.
pub fn folder_in(variable: &str) -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os(variable)?)).filter(|it| it.is_absolute())
}

impl Paths {
    pub fn from_ambient_environment() -> Result<Self> {
        let home = env::home_dir()
            .filter(|home| home.is_absolute())
            .with_context(|| {
                format!("no home folder is known; set {HOME_VARIABLE} to an absolute path")
            })?;
        Ok(Self::under(home, folder_in))
    }

    /// The folders of a user with this home, whose environment `variable` gives.
    pub fn under(home: PathBuf, variable: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let folders = user_folders(FOLDER, &home, variable);
        Self {
            config: folders.config,
            data: folders.data,
            state: folders.state,
            captures: folders.runtime.join("captures"),
            compiled: folders.cache.join("compiled"),
            machine_policy: Path::new(MACHINE_SETTINGS).join(FOLDER).join("policy.toml"),
            cache: folders.cache,
            config_home: folders.config_home,
            data_home: folders.data_home,
            home,
        }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn token(&self) -> PathBuf {
        self.config.join("token")
    }

    pub fn audit_log(&self) -> PathBuf {
        self.state.join("audit.jsonl")
    }

    pub fn work_dir(&self, target: &str) -> PathBuf {
        self.data.join("work").join(target)
    }

    /// Beside the work directories that they guard, and outside every grant.
    pub fn locks(&self) -> PathBuf {
        self.data.join("locks")
    }

    pub fn written_once(&self) -> PathBuf {
        self.locks().join("written-once.json")
    }

    /// Holds the digest and the key of the removed package whose work directory this was.
    pub fn last_owner(&self, target: &str) -> PathBuf {
        self.locks().join(format!("{target}.owner"))
    }

    /// The earlier bytes of the files that the target's scripts wrote over.
    pub fn replaced(&self, target: &str) -> PathBuf {
        self.data.join("replaced").join(target)
    }

    /// The target's kept versions.
    pub fn versions(&self, target: &str) -> PathBuf {
        self.data.join("versions").join(target)
    }

    pub fn modules(&self) -> PathBuf {
        self.data.join("modules")
    }

    /// Where `setup` copies programs that run from a cache.
    pub fn programs(&self) -> PathBuf {
        self.data.join("bin")
    }

    pub fn profile(&self, target: &str, recipe: &str) -> PathBuf {
        self.cache.join("profiles").join(target).join(recipe)
    }

    pub fn unpacked(&self, module: &str) -> PathBuf {
        self.cache.join("packages").join(module)
    }

    pub fn probes(&self) -> PathBuf {
        self.cache.join("probes")
    }

    /// What no root may expose just by containing it.
    pub fn protected(&self) -> Vec<PathBuf> {
        let mut paths = vec![
            self.config.clone(),
            self.state.clone(),
            self.locks(),
            self.modules(),
            self.programs(),
            self.work_dir(""),
            self.replaced(""),
            self.versions(""),
            self.cache.clone(),
            self.captures.clone(),
        ];
        paths.extend(super::token_copies::existing(&self.home));
        // A dotfile manager keeps the real files elsewhere.
        let files = [self.config_file(), self.token()];
        let linked = files.iter().filter(|path| path.is_symlink());
        paths.extend(linked.flat_map(real_path));
        paths
    }

    /// Replaces a leading `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest).components().collect(),
            Err(_) => path.to_owned(),
        }
    }
}
