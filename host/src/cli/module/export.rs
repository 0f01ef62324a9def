use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::text::quoted;

/// Write a module's self-contained bridge file, for loading into the application by hand
#[derive(clap::Args)]
#[command(after_help = "\
The file has the configured port and the token's path built in, never the token.

Example:
  libremodular-mcp module export blender ~/bridges")]
pub struct Export {
    /// The module
    name: String,
    /// The folder to write to
    dir: PathBuf,
    /// Leave the token's path out, so that the file works for any user
    #[arg(long)]
    portable: bool,
}

impl Export {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (config, _) = environment.configuration()?;
        let app = config.app_of(&self.name)?;
        let module = &app.module;
        let bridge = module.manifest.bridge.as_ref();
        let bridge = bridge.with_context(|| format!("{} has no bridge", quoted(&self.name)))?;
        let mut settings = app.bridge_settings(&environment.paths);
        settings.token_path.take_if(|_| self.portable);
        let source = module.assemble(&module.package()?.0, &settings)?;
        let file = self.dir.join(&bridge.file);
        let written =
            std::fs::create_dir_all(&self.dir).and_then(|()| std::fs::write(&file, source));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        say(file.to_string_lossy())
    }
}
