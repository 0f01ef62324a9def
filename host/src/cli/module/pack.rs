use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libremodular_sys::folders::usual_permissions;
use libremodular_sys::private_file;

use super::candidate::Candidate;
use super::description::signer;
use super::password;
use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::package::{Package, SecretKey, archive};

/// Write a package as one file to pass on, signed if you give a key
#[derive(clap::Args)]
#[command(after_help = "\
The file holds module.toml, module.wasm and bridge/. The same files and key always give the same \
bytes. A key's password comes from the terminal, or else from standard input.

Example:
  libremodular-mcp module pack ./demo --out demo.lmm --key ~/author.key")]
pub struct Pack {
    /// The package's folder
    dir: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Sign with this secret key, from `module keygen` or minisign
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl Pack {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (out, shown) = (std::path::absolute(&self.out)?, self.out.display());
        let is_empty = |found: std::fs::Metadata| found.is_file() && found.len() == 0;
        ensure!(
            out.metadata().map_or(true, is_empty) || archive::is_packed(&out),
            "{shown} exists and is no packed module; choose another name"
        );
        let mut candidate = Candidate::read(&self.dir, environment)?;
        if let Some(file) = &self.key {
            let key = SecretKey::read(file, password::ask)?;
            self.check_left_out(file, &candidate.package)?;
            candidate.package.sign(&key)?;
        }
        let (package, manifest) = (&candidate.package, candidate.manifest());
        let bytes = archive::pack(package)
            .with_context(|| format!("cannot pack {}", self.dir.display()))?;
        private_file::replace(&out, &bytes, usual_permissions(false))
            .with_context(|| format!("cannot write {shown}"))?;
        say(format!(
            "packed {} {} as {shown}\ndigest {}\n{}",
            manifest.name,
            manifest.version,
            package.digest(),
            signer(package.key())
        ))
    }

    fn check_left_out(&self, key: &Path, package: &Package) -> Result<()> {
        let (key, folder) = (key.canonicalize().ok(), self.dir.canonicalize()?);
        for name in package.files.keys() {
            ensure!(
                key != Some(folder.join(name)),
                "the secret key would be packed too, as {name}; move it out of the package"
            );
        }
        Ok(())
    }
}
