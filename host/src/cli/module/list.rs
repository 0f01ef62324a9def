use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use crate::cli::environment::Environment;
use crate::cli::terminal::{CAUTION, label, say, say_json};
use crate::config::Config;
use crate::package::Module;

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
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let (config, catalog) = environment.configuration()?;
        let known = catalog.modules.iter().map(|it| Row::new(it, &config));
        let broken = catalog.broken.iter().map(|broken| Row {
            name: &broken.name,
            problem: Some(broken.problem.clone()),
            ..Row::default()
        });
        let rows: Vec<_> = known.chain(broken).collect();
        if self.json {
            return say_json(&rows).map(|()| ExitCode::SUCCESS);
        }
        let width = rows.iter().map(|row| row.name.len()).fold(6, usize::max);
        let header = ["MODULE", "VERSION", "ORIGIN", "ENABLED TARGETS"].map(String::from);
        for [name, version, origin, targets] in
            [header].into_iter().chain(rows.iter().map(Row::cells))
        {
            say(format!("{name:width$}  {version:8} {origin:8} {targets}"))?;
        }
        for problem in rows.iter().flat_map(|row| &row.problem) {
            label(CAUTION, "warning", problem);
        }
        Ok(ExitCode::SUCCESS)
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
            targets: targets.collect(),
        }
    }

    fn cells(&self) -> [String; 4] {
        let enabled = self.targets.iter().filter(|target| target.enabled);
        let enabled: Vec<_> = enabled
            .map(|it| format!("{} ({})", it.name, it.mode))
            .collect();
        let targets = match self.problem {
            Some(_) => "refused".into(),
            None if enabled.is_empty() => "none".into(),
            None => enabled.join(", "),
        };
        let origin = if self.bundled { "bundled" } else { "added" };
        [
            self.name.into(),
            self.version.unwrap_or("?").into(),
            origin.into(),
            targets,
        ]
    }
}
