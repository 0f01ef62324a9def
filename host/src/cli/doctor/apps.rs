//! Each enabled target: its folders, its application, its add-on and its bridge.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use super::report::{Report, Status, add_again, edit, move_aside};
use super::trial;
use crate::bridge::{PATIENCE, Port};
use crate::config::{App, Config};
use crate::desktop::files::{Content, Foreign, Record};
use crate::desktop::installation::{Cause, Installation, Unusable, examine};
use crate::desktop::{addon, running::Running};
use crate::instance::Programs;
use crate::package::Catalog;
use crate::policy::{Folder, Policy, Purpose, ThisMachine, forbidden};
use crate::text::shell_word;
use crate::user::Paths;

/// Suggested ports lie below the range from which the kernel hands out its own.
const SPARE_PORTS: std::ops::Range<u16> = 19_300..32_768;

pub struct Checker<'a> {
    pub paths: &'a Paths,
    pub config: &'a Config,
    pub record: &'a Record,
    pub has_token: bool,
    /// Whether programs can be asked for their version.
    pub can_run: bool,
}

impl Checker<'_> {
    pub async fn check(&self, report: &mut Report) {
        let mut seen = Vec::new();
        for app in self.config.apps.iter().filter(|app| app.enabled) {
            let policy = Policy::new(app, self.config, self.paths);
            if self.can_run && app.is_launched() {
                folders(&policy, report);
            }
            super::endpoint::check(&policy, report).await;
            // Targets that share an application and a bridge share their faults.
            let shared = application_of(app);
            if seen.contains(&shared) {
                continue;
            }
            seen.push(shared);
            if let Err(error) = app.module.package() {
                report.fail(shared.0, error, &add_again(self.paths, shared.0));
                continue;
            }
            let answers = match app.socket_port().filter(|_| self.has_token) {
                Some(number) => self.bridge(&policy, number, report).await,
                None => false,
            };
            if self.can_run || !policy.rights().is_confined {
                self.application(&policy, answers, report).await;
            }
        }
    }

    /// A bridge that answers proves its application, however that was installed.
    async fn application(&self, policy: &Arc<Policy>, answers: bool, report: &mut Report) {
        let (app, name) = (&policy.app, &policy.manifest().name);
        match examine(&Programs::new(policy.clone())).await {
            Ok(found) if app.socket_port().is_none() => self.instances(app, &found, report).await,
            Ok(found) => {
                report.ok(name, format!("{found}, in mode {}", app.mode));
                if policy.manifest().addon.is_some() {
                    self.addon(policy, &found, report);
                }
            }
            Err(unusable) => {
                let command = self.remedy(app, &unusable).await;
                report.add(name, Status::failing_if(!answers), unusable, &command);
            }
        }
    }

    /// A program that prints its version may still die when it is put to work.
    async fn instances(&self, first: &App, found: &Installation, report: &mut Report) {
        let (name, mut shown) = (first.module_name(), "the machine's policy forbids a script");
        let is_tried = |app: &&App| {
            app.enabled
                && application_of(app) == application_of(first)
                && forbidden(app, self.config, self.paths, &ThisMachine).is_none()
        };
        for app in self.config.apps.iter().filter(is_tried) {
            match trial::run(app, self.config, self.paths).await {
                Ok(words) => shown = words,
                Err(error) => {
                    let main = app.module.manifest.main_program();
                    let unusable = Unusable {
                        cause: Cause::Other,
                        message: format!("{found}, but `{}` {error:#}", app.name),
                        install: main.and_then(|it| it.1.install_command().cloned()),
                    };
                    let command = self.remedy(app, &unusable).await;
                    return report.fail(name, unusable, &command);
                }
            }
        }
        report.ok(name, format!("{found}, in mode {}; {shown}", first.mode));
    }

    async fn remedy(&self, app: &App, unusable: &Unusable) -> String {
        if app.program.is_some() {
            let mut usual = app.clone();
            usual.program = None;
            if let Ok(found) =
                examine(&Programs::new(Policy::new(&usual, self.config, self.paths))).await
                && let Some(program) = found.program
            {
                return format!("{} --program {}", setup(app), shell_word(&program));
            }
        }
        // An added module's text is shown in the message, never offered as a command.
        let is_trusted = app.module.is_bundled() && app.program.is_none();
        let install = unusable.install.clone().filter(|_| is_trusted);
        install.unwrap_or_else(|| edit(&self.paths.config_file()))
    }

    fn addon(&self, policy: &Policy, found: &Installation, report: &mut Report) {
        let (app, manifest) = (&policy.app, policy.manifest());
        let check = format!("{} add-on", manifest.name);
        let edits = match addon::edits(policy, found) {
            Ok(edits) => edits,
            Err(error) => return report.note(&check, format!("it cannot be installed: {error:#}")),
        };
        // Someone who never installed it may well launch the application or load the bridge.
        let is_expected = self.record.has_files(&addon::owner(app));
        let status = Status::failing_if(is_expected);
        for planned in &edits {
            let path = planned.path.display();
            let is_file = !matches!(planned.content, Content::Value(..));
            let (message, command) = match planned.plan(self.record) {
                Ok(None) => continue,
                Ok(Some(_)) if !is_expected => ("it is not installed".to_owned(), setup(app)),
                Ok(Some(_)) if !planned.path.exists() => (format!("{path} is missing"), setup(app)),
                Ok(Some(_)) if is_file => {
                    let why =
                        "the hub was upgraded, or the port, the token or the file's mode changed";
                    (format!("{path} is out of date: {why}"), setup(app))
                }
                Ok(Some(_)) => (format!("it is switched off in {path}"), setup(app)),
                Err(error) if is_file && error.is::<Foreign>() => {
                    let (aside, setup) = (move_aside(&planned.path), report.spelled(&setup(app)));
                    (format!("{path}: {error}"), format!("{aside} && {setup}"))
                }
                Err(error) => (format!("{path}: {error:#}"), edit(&planned.path)),
            };
            let message = match Running::find(manifest, self.paths) {
                Some(_) => message + ". Close the application first",
                None => message,
            };
            return report.add(&check, status, message, &command);
        }
        report.ok(&check, "installed and up to date");
    }

    async fn bridge(&self, policy: &Policy, number: u16, report: &mut Report) -> bool {
        let (app, manifest) = (&policy.app, policy.manifest());
        let (check, title) = (format!("{} bridge", manifest.name), &manifest.title);
        let port = Port::new(app.module.clone(), number, self.paths.token());
        if !port.is_taken().await {
            let free = format!("not running; port {number} is free");
            let launch = format!("libremodular-launch {}", manifest.name);
            match Running::find(manifest, self.paths) {
                Some(Running { pid, .. }) => {
                    let state = format!("{title} is running (process {pid}) with no bridge");
                    report.note(&check, format!("{state} on port {number}; restart it"));
                }
                None if manifest.launch.is_some() => report.suggest(&check, free, &launch),
                None => report.note(&check, free),
            }
            return false;
        }
        match port.versions(PATIENCE).await {
            Ok(versions) => {
                let running = versions.application.unwrap_or_default();
                let message = format!("{title} {running} answers on port {number}");
                report.ok(&check, message);
                if versions.bridge.as_deref() != Some(crate::VERSION) {
                    let message = format!("it is of another version than the hub; restart {title}");
                    report.note(&check, message);
                }
                true
            }
            Err(failure) => {
                let command = format!("{} --port {}", setup(app), self.spare_port(number));
                report.fail(&check, failure.message(), &command);
                false
            }
        }
    }

    /// It starts from the taken port, so that two suggestions differ.
    fn spare_port(&self, taken: u16) -> u16 {
        let is_spare = |port: &u16| {
            self.config.apps.iter().all(|app| app.port != Some(*port))
                && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
        };
        let mut ports = SPARE_PORTS.skip(usize::from(taken % 1000));
        ports.find(is_spare).unwrap_or(SPARE_PORTS.start)
    }
}

fn application_of(app: &App) -> (&str, Option<u16>, &Option<PathBuf>) {
    (app.module_name(), app.socket_port(), &app.program)
}

fn folders(policy: &Policy, report: &mut Report) {
    const CHECK: &str = "allowed folders";
    let rights = policy.rights();
    let removal = |folder: &Folder| {
        let word = shell_word(&folder.named);
        match folder.purpose.is_written() {
            true => format!("libremodular-mcp allow {word} --write --remove"),
            false => format!("libremodular-mcp allow {word} --remove"),
        }
    };
    for (folder, why) in &rights.refused {
        report.fail(CHECK, why, &removal(folder));
    }
    let roots = rights
        .folders_for(Purpose::ReadRoot)
        .chain(rights.folders_for(Purpose::WriteRoot));
    for root in roots.filter(|root| !root.real.exists()) {
        let message = format!("{} does not exist", root.named.display());
        report.suggest(CHECK, message, &removal(root));
    }
}

/// An added module keeps loading when the rules grow stricter.
pub fn older_grants(catalog: &Catalog, config: &Config, paths: &Paths, report: &mut Report) {
    for module in catalog.modules.iter().filter(|module| !module.is_bundled()) {
        let (name, mut apps) = (&module.manifest.name, config.apps.iter());
        let check = format!("module {name}");
        if let Err(error) = catalog.check_admissible(&module.manifest) {
            let message = format!("it would no longer be added: {error}");
            let command = format!("libremodular-mcp module remove {name}");
            report.suggest(&check, message, &command);
        }
        if module.shown_program_folders().is_none()
            && let Some(app) = apps.find(|app| app.module.manifest.name == *name)
            && let Some(folder) = Policy::new(app, config, paths)
                .rights()
                .program_folders()
                .next()
        {
            let folder = folder.display();
            let message = format!("its programs read {folder}, which its consent never showed");
            report.suggest(&check, message, &add_again(paths, name));
        }
    }
}

fn setup(App { name, .. }: &App) -> String {
    format!("libremodular-mcp setup --yes --no-clients --app {name}")
}
