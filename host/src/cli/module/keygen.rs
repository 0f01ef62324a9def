use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use libremodular_sys::folders::usual_permissions;
use libremodular_sys::private_file;

use super::password;
use crate::cli::terminal::say;
use crate::package::SecretKey;

/// Make a key pair for signing packages
#[derive(clap::Args)]
#[command(after_help = "\
The keys are minisign's. Keep FILE secret and keep a copy of it: those who add your module take \
updates only under the same key. Give them FILE.pub.

Example:
  libremodular-mcp module keygen ~/author.key")]
pub struct Keygen {
    /// The secret key's file. The public key goes to FILE.pub
    file: PathBuf,
    /// Protect the secret key with a password, from the terminal or else from standard input
    #[arg(long)]
    password: bool,
}

impl Keygen {
    pub fn run(self) -> Result<()> {
        let secret_file = std::path::absolute(&self.file)?;
        let public_file = secret_file.with_added_extension("pub");
        let taken = |file: &PathBuf| format!("{} exists; choose another name", file.display());
        for file in [&secret_file, &public_file] {
            ensure!(file.symlink_metadata().is_err(), taken(file));
        }
        let password = self.password.then(password::choose).transpose()?;
        let (secret, public) = SecretKey::generate(password)?;
        ensure!(
            private_file::write_new(&secret_file, secret.as_bytes())?,
            taken(&secret_file)
        );
        let (text, permissions) = (public.file_text(), usual_permissions(false));
        private_file::replace(&public_file, text.as_bytes(), permissions)
            .with_context(|| format!("cannot write {}", public_file.display()))?;
        say(format!(
            "wrote {}, to keep secret\nwrote {}, to give out\nthe public key is {public}",
            secret_file.display(),
            public_file.display()
        ))
    }
}
