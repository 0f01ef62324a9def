use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::package::{self, MANIFEST, Manifest};

/// Start a module of your own, in a new folder
#[derive(clap::Args)]
#[command(after_help = "\
As generated, the module's target runs Python scripts in a confined python3.

Example:
  libremodular-mcp module new demo --lang python
  demo/build
  libremodular-mcp module check demo
  libremodular-mcp module add demo")]
pub struct New {
    /// The name of the module, of its target and of the folder
    name: String,
    /// The language of the component
    #[arg(long, ignore_case = true, default_value = "rust")]
    lang: Language,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    C,
}

impl Language {
    /// Its folder among the templates, and its main source file.
    fn template(self) -> (&'static str, &'static str) {
        match self {
            Self::Rust => ("rust", "src/lib.rs"),
            Self::Python => ("python", "module.py"),
            Self::Js => ("js", "module.js"),
            Self::C => ("c", "module.c"),
        }
    }
}

impl New {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (name, (template, source)) = (&self.name, self.lang.template());
        package::check_name(name)?;
        ensure!(
            Path::new(name).symlink_metadata().is_err(),
            "./{name} exists; choose another name"
        );
        // Written under another name first, so that a failure leaves no half of a module.
        let draft = tempfile::tempdir_in(".").context("cannot write in this folder")?;
        for (path, bytes) in environment.bundle.templates {
            let Some((_, path)) = path
                .split_once('/')
                .filter(|(folder, _)| ["common", template].contains(folder))
            else {
                continue;
            };
            let text = str::from_utf8(bytes)?;
            let text = text.replace("@NAME@", name).replace("@SOURCE@", source);
            if path == MANIFEST {
                let (catalog, manifest) =
                    (environment.catalog()?, Manifest::parse(text.as_bytes())?);
                catalog.check_free(&manifest)?;
                catalog.check_admissible(&manifest)?;
            }
            write(draft.path(), path, &text).with_context(|| format!("cannot write {path}"))?;
        }
        fs::rename(draft.path(), name).with_context(|| format!("cannot create ./{name}"))?;
        say(format!(
            "created {name}/\nNext: {name}/build && libremodular-mcp module check {name}"
        ))?;
        Ok(())
    }
}

fn write(folder: &Path, name: &str, text: &str) -> std::io::Result<()> {
    // Under its real name, the template would apply to this repository.
    let path = folder.join(name.replace("gitignore", ".gitignore"));
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    let mut file = libremodular_sys::folders::create_file(&path, text.starts_with("#!/"))?;
    file.write_all(text.as_bytes())
}
