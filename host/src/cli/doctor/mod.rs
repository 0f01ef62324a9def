//! `doctor`: checks the installation, changes nothing, and says how to mend each fault.

mod apps;
mod clients;
mod endpoint;
mod files;
pub mod kernel;
mod machine_policy;
mod report;
mod trial;

use anyhow::{Result, ensure};

use super::environment::{Environment, block_on};
use super::terminal::{say_json, with_progress};
use report::Report;

/// Check the installation, and say how to mend what is wrong
#[derive(clap::Args)]
#[command(after_help = "\
It exits with 1 when something that is enabled cannot work.

Example:
  libremodular-mcp doctor")]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let paths = &environment.paths;
        let mut report = Report::new()?;
        let catalog = environment.catalog()?;
        let is_usable = machine_policy::file(paths, &mut report);
        let config = is_usable
            .then(|| files::configuration(paths, &catalog, &mut report))
            .flatten();
        let has_token = files::token(paths, config.as_ref(), &mut report);
        files::audit_log(paths, &mut report);
        files::folders(paths, config.as_ref(), &mut report);
        let record = files::record(paths, &mut report);
        if let Some(config) = &config {
            machine_policy::targets(config, paths, &mut report);
            files::named_pipes(config, paths, &mut report);
            apps::older_grants(&catalog, config, paths, &mut report);
            let applications = async {
                let checker = apps::Checker {
                    paths,
                    config,
                    record: &record,
                    has_token,
                    can_run: kernel::check(paths, config, &mut report).await,
                };
                checker.check(&mut report).await;
                Ok(())
            };
            let stage = || "checking the applications".into();
            block_on(with_progress(stage, applications))?;
        }
        clients::check(paths, &record, &mut report);

        let failures = report.failures();
        let printed = if self.json {
            say_json(&serde_json::json!({ "ok": failures == 0, "checks": report.findings }))
        } else {
            report.print()
        };
        ensure!(failures == 0, "{failures} of the checks failed");
        printed
    }
}
