//! `setup`: plan, show, ask, then write.

mod apps;
mod plan;
mod undo;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::environment::{Environment, block_on};
use super::init::initialise;
use super::terminal::{confirm, say};
use crate::config::Edit;
use crate::desktop::clients::Client;
use crate::desktop::files::Record;
use plan::Plan;

/// Connect the applications and MCP clients on this machine to the hub
#[derive(clap::Args)]
#[command(after_help = "\
It shows what it would change and asks first. Running it again changes only what is out of date.

Example:
  libremodular-mcp setup
  libremodular-mcp setup --yes --app blender --client cursor")]
pub struct Setup {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Only this module or target; repeatable
    #[arg(long = "app", value_name = "NAME", value_parser = |name: &str| anyhow::Ok(name.to_lowercase()))]
    apps: Vec<String>,
    /// Only this client, even if it was not found; repeatable
    #[arg(long = "client", value_name = "NAME", ignore_case = true)]
    clients: Vec<Client>,
    /// Leave the applications alone
    #[arg(long, conflicts_with_all = ["apps", "headless"])]
    no_apps: bool,
    /// Leave the clients alone
    #[arg(long, conflicts_with = "clients")]
    no_clients: bool,
    /// Let the hub run the applications itself, confined and without a window or an add-on
    #[arg(long)]
    headless: bool,
    /// The port for the bridge of the one --app
    #[arg(long, requires = "apps", value_parser = clap::value_parser!(u16).range(1024..))]
    port: Option<u16>,
    /// Where the program of the one --app is
    #[arg(long, value_name = "PATH", requires = "apps")]
    program: Option<PathBuf>,
    /// Take back what setup changed
    #[arg(long, conflicts_with_all = ["headless", "port", "program"])]
    undo: bool,
}

impl Setup {
    pub fn run(self, environment: &Environment) -> Result<()> {
        if self.undo {
            return self.take_back(environment);
        }
        ensure!(
            self.apps.len() <= 1 || (self.port.is_none() && self.program.is_none()),
            "--port and --program are for one application; name only one --app"
        );
        let paths = &environment.paths;
        let mut plan = Plan::new(Record::load(paths)?);
        let mut missing = vec![paths.config_file(), paths.token()];
        missing.retain(|it| it.symlink_metadata().is_err());
        if !missing.is_empty() {
            plan.heading("The hub");
        }
        for file in missing {
            plan.change(format!("create {}", file.display()));
        }
        if !self.no_apps {
            block_on(self.plan_apps(environment, &mut plan))?;
        }
        if !self.no_clients {
            self.plan_clients(environment, &mut plan)?;
        }

        say(&plan.text)?;
        if self.agrees(plan.changes)? {
            // It also keeps a second `setup` from the record.
            let _lock = Edit::open(paths, &environment.catalog()?)?;
            initialise(environment, false)?;
            let backups = plan.carry_out(&mut Record::load(paths)?);
            backups.iter().try_for_each(say)?;
            say("Done. Restart your MCP clients, so that they start the hub afresh.")?;
        }
        if !self.dry_run {
            plan.advice.iter().try_for_each(say)?;
        }
        conclude(&plan.problems)
    }

    fn plan_clients(&self, environment: &Environment, plan: &mut Plan) -> Result<()> {
        let paths = &environment.paths;
        let is_chosen = |client: &&Client| match self.clients.as_slice() {
            [] => client.is_installed(paths),
            named => named.contains(client),
        };
        let chosen: Vec<_> = Client::value_variants().iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            plan.heading("No MCP client was found");
            let planned = Client::ClaudeDesktop.planned(paths)?;
            plan.remark(format!("most clients take this:\n{}", planned.by_hand()));
        }
        for client in chosen {
            plan.heading(client.title());
            plan.add(vec![client.planned(paths)?], None);
        }
        Ok(())
    }

    /// Whether to make the changes that were just shown.
    fn agrees(&self, changes: usize) -> Result<bool> {
        if changes == 0 || self.dry_run {
            say(match changes {
                0 => "Nothing to change.",
                _ => "Nothing was changed, because this is a dry run.",
            })?;
            return Ok(false);
        }
        let is_agreed = confirm("Make these changes?", self.yes)?;
        ensure!(is_agreed, "nothing was changed");
        Ok(true)
    }
}

fn conclude(problems: &[String]) -> Result<()> {
    ensure!(problems.is_empty(), "{}", problems.join("\nerror: "));
    Ok(())
}
