//! `setup`: plan, show, ask, then write.

mod apps;
mod plan;
mod programs;
mod sharing;
mod unconfined;
mod undo;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use libremodular_sys::sandbox::IS_OFFERED;

use super::environment::{Environment, block_on};
use super::init::initialise;
use super::terminal::{confirm, say};
use crate::config::{Edit, MachinePolicy};
use crate::desktop::clients::{self, CLIENTS, Client};
use crate::desktop::files::Record;
use plan::Plan;

const TWO_WAYS: &str = if IS_OFFERED {
    TWO_WAYS_CONFINED
} else {
    TWO_WAYS_UNCONFINED
};
const TWO_WAYS_UNCONFINED: &str = "\
There are two ways to work. On this system, scripts have all your rights in both.
  In the window that you have open (--window), you watch the edits.
  In a private instance (--headless), there is no window.
";
const TWO_WAYS_CONFINED: &str = "\
There are two ways to work.
  In the window that you have open (--window), you watch the edits, and scripts have all your rights.
  In a private instance (--headless), there is no window, and scripts reach only the folders that you share.
";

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
    #[arg(long, conflicts_with_all = ["apps", "headless", "window"])]
    no_apps: bool,
    /// Leave the clients alone
    #[arg(long, conflicts_with = "clients")]
    no_clients: bool,
    /// Let the hub run the applications itself, confined and without a window or an add-on
    #[arg(long)]
    headless: bool,
    /// Work in the applications that you have open, also those that were set up with --headless
    #[arg(long, visible_alias = "no-headless", conflicts_with = "headless")]
    window: bool,
    /// Let private instances run with all your rights, as they must on Windows and macOS
    #[arg(long, conflicts_with_all = ["no_apps", "undo"])]
    unconfined: bool,
    /// Let scripts read and write in this folder
    #[arg(long, value_name = "DIR")]
    share: Option<PathBuf>,
    /// The port for the bridge of the one --app
    #[arg(long, requires = "apps", value_parser = clap::value_parser!(u16).range(1024..))]
    port: Option<u16>,
    /// The socket on which the one --app listens, if its module speaks its own protocol
    #[arg(long, value_name = "PATH", requires = "apps")]
    socket: Option<PathBuf>,
    /// Where the program of the one --app is
    #[arg(long, value_name = "PATH", requires = "apps")]
    program: Option<PathBuf>,
    /// Take back what setup changed
    #[arg(long, conflicts_with_all = ["headless", "window", "share", "port", "socket", "program"])]
    undo: bool,
}

impl Setup {
    pub fn run(mut self, environment: &Environment) -> Result<()> {
        if self.undo {
            return self.take_back(environment);
        }
        ensure!(
            self.apps.len() <= 1
                || (self.port.is_none() && self.socket.is_none() && self.program.is_none()),
            "--socket, --port and --program are for one application; name only one --app"
        );
        let paths = &environment.paths;
        if let Some(policy) = MachinePolicy::load(paths)?.filter(|it| it.confined_only) {
            ensure!(
                !self.window,
                policy.forbids("confined_only", "working in an open window")
            );
            self.headless = true;
        }
        let mut plan = Plan::new(Record::load(paths)?);
        let mut missing = vec![paths.config_file(), paths.token()];
        missing.retain(|it| it.symlink_metadata().is_err());
        if !missing.is_empty() {
            plan.heading("The hub");
        }
        for file in missing {
            plan.change(format!("create {}", file.display()));
        }
        programs::plan_lasting_copy(paths, &mut plan)?;
        if !self.no_apps {
            block_on(self.plan_apps(environment, &mut plan))?;
        }
        if !self.no_clients {
            self.plan_clients(environment, &mut plan)?;
        }

        if let Some(folder) = &self.share {
            plan.heading("Your files");
            plan.change(format!(
                "let scripts read and write in {}",
                folder.display()
            ));
        }

        say(format!(
            "{}{}",
            if self.no_apps || self.socket.is_some() {
                ""
            } else {
                TWO_WAYS
            },
            plan.text
        ))?;
        if self.agrees(plan.changes)? {
            // It also keeps a second `setup` from the record.
            let lock = Edit::open(paths, &environment.catalog()?)?;
            initialise(environment, false)?;
            let backups = plan.carry_out(&mut Record::load(paths)?);
            backups.iter().try_for_each(say)?;
            drop(lock);
            plan.problems.extend(
                self.offer_a_folder(environment)
                    .err()
                    .map(|it| format!("{it:#}")),
            );
            say("Done. Restart an MCP client that has not used the hub before.")?;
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
            named => named.iter().any(|it| it.name == client.name),
        };
        let chosen: Vec<_> = CLIENTS.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            plan.heading("No MCP client was found");
            let planned = clients::USUAL.planned(paths)?;
            plan.remark(format!("most clients take this:\n{}", planned.by_hand()));
        }
        for client in chosen {
            plan.heading(client.title);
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
