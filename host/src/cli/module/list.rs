use anyhow::Result;
use serde::Serialize;

use crate::cli::environment::Environment;
use crate::cli::terminal::{CAUTION, label, say, say_json};
use crate::config::Config;
use crate::package::{Module, PublicKey};

/// List the bundled and the added modules
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  libremodular-mcp module list")]
pub struct List {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Row<'a> {
    name: &'a str,
    version: Option<&'a str>,
    bundled: bool,
    digest: Option<String>,
    /// What signed it, and so what its name is pinned to.
    key: Option<&'a PublicKey>,
    targets: Vec<Target<'a>>,
    /// Why the hub refuses the module.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Target<'a> {
    name: &'a str,
    enabled: bool,
    mode: &'a str,
}

impl List {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (config, catalog) = environment.configuration()?;
        let known = catalog.modules.iter().map(|it| Row::new(it, &config));
        let broken = catalog.broken.iter().map(|broken| Row {
            name: &broken.name,
            problem: Some(broken.problem.clone()),
            ..Row::default()
        });
        let rows: Vec<_> = known.chain(broken).collect();
        if self.json {
            return say_json(&rows);
        }
        let width = rows.iter().map(|row| row.name.len()).fold(6, usize::max);
        let line = |name: &str, version: &str, origin: &str, targets: &str| {
            say(format!("{name:width$}  {version:8} {origin:8} {targets}"))
        };
        line("MODULE", "VERSION", "ORIGIN", "ENABLED TARGETS")?;
        for row in &rows {
            let origin = if row.bundled { "bundled" } else { "added" };
            line(row.name, row.version.unwrap_or("?"), origin, &row.enabled())?;
        }
        for problem in rows.iter().flat_map(|row| &row.problem) {
            label(CAUTION, "warning", problem);
        }
        Ok(())
    }
}

impl<'a> Row<'a> {
    fn new(module: &'a Module, config: &'a Config) -> Self {
        let manifest = &module.manifest;
        let apps = config.apps.iter();
        let own = apps.filter(|app| app.module.manifest.name == manifest.name);
        let targets = own.map(|app| Target {
            name: &app.name,
            enabled: app.enabled,
            mode: &app.mode,
        });
        let package = module.package();
        Self {
            name: &manifest.name,
            version: Some(&manifest.version),
            bundled: module.is_bundled(),
            problem: package.as_ref().err().map(ToString::to_string),
            digest: package.ok().map(|(_, digest)| digest),
            key: module.key(),
            targets: targets.collect(),
        }
    }

    fn enabled(&self) -> String {
        let enabled = self.targets.iter().filter(|target| target.enabled);
        let enabled = Vec::from_iter(enabled.map(|it| format!("{} ({})", it.name, it.mode)));
        match self.problem {
            Some(_) => "refused".into(),
            None if enabled.is_empty() => "none".into(),
            None => enabled.join(", "),
        }
    }
}
