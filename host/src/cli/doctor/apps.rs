//! Each enabled target: its folders, its application, its add-on and its bridge.

use std::net::{Ipv4Addr, TcpListener};

use super::report::{Report, Status, edit, move_aside};
use crate::bridge::{PATIENCE, Port};
use crate::config::{App, Config, Roots};
use crate::desktop::files::{Content, Foreign, Record};
use crate::desktop::installation::{Unusable, examine};
use crate::desktop::{addon, running::Running};
use crate::launch::Site;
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
            let site = Site::of(app, self.config, self.paths);
            if self.can_run && app.socket_port().is_none() {
                roots(&site, report);
            }
            // Targets that share an application and a bridge share their faults.
            let shared = (&app.module.manifest.name, app.socket_port(), &app.program);
            if seen.contains(&shared) {
                continue;
            }
            seen.push(shared);
            if let Err(error) = app.module.package() {
                let folder = shell_word(&self.paths.modules().join(shared.0));
                report.fail(
                    shared.0,
                    error,
                    &format!("libremodular-mcp module add {folder}"),
                );
                continue;
            }
            let answers = match app.socket_port().filter(|_| self.has_token) {
                Some(number) => self.bridge(&site, number, report).await,
                None => false,
            };
            if self.can_run {
                self.application(&site, answers, report).await;
            }
        }
    }

    /// A bridge that answers proves its application, however that was installed.
    async fn application(&self, site: &Site, answers: bool, report: &mut Report) {
        let (app, name) = (&site.app, &site.manifest().name);
        match examine(site).await {
            Ok(found) => {
                report.ok(name, format!("{found}, in mode {}", app.mode));
                if app.socket_port().is_some() && site.manifest().addon.is_some() {
                    self.addon(site, found.version.as_deref(), report);
                }
            }
            Err(unusable) => {
                let command = self.remedy(app, &unusable).await;
                report.add(name, Status::failing_if(!answers), unusable, &command);
            }
        }
    }

    async fn remedy(&self, app: &App, unusable: &Unusable) -> String {
        if app.program.is_some() {
            let mut usual = app.clone();
            usual.program = None;
            if let Ok(found) = examine(&Site::of(&usual, self.config, self.paths)).await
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

    fn addon(&self, site: &Site, version: Option<&str>, report: &mut Report) {
        let (app, manifest) = (&site.app, site.manifest());
        let check = format!("{} add-on", manifest.name);
        let wishes = match addon::wishes(site, version) {
            Ok(wishes) => wishes,
            Err(error) => return report.note(&check, format!("it cannot be installed: {error:#}")),
        };
        // Someone who never installed it may well launch the application or load the bridge.
        let is_expected = self.record.has_files(&addon::owner(app));
        let status = Status::failing_if(is_expected);
        for wish in &wishes {
            let (path, is_file) = (
                wish.path.display(),
                matches!(wish.content, Content::File { .. }),
            );
            let (message, command) = match wish.plan(self.record) {
                Ok(None) => continue,
                Ok(Some(_)) if !is_expected => ("it is not installed".to_owned(), setup(app)),
                Ok(Some(_)) if !wish.path.exists() => (format!("{path} is missing"), setup(app)),
                Ok(Some(_)) if is_file => {
                    let why = "the hub was upgraded, or the port or the file's mode has changed";
                    (format!("{path} is out of date: {why}"), setup(app))
                }
                Ok(Some(_)) => (format!("it is switched off in {path}"), setup(app)),
                Err(error) if is_file && error.is::<Foreign>() => {
                    let command = format!(
                        "{} && {}",
                        move_aside(&wish.path),
                        report.spelled(&setup(app))
                    );
                    (format!("{path}: {error}"), command)
                }
                Err(error) => (format!("{path}: {error:#}"), edit(&wish.path)),
            };
            let is_open = Running::find(manifest, self.paths).is_some();
            let first = if is_open {
                ". Close the application first"
            } else {
                ""
            };
            return report.add(&check, status, message + first, &command);
        }
        report.ok(&check, "installed and up to date");
    }

    async fn bridge(&self, site: &Site, number: u16, report: &mut Report) -> bool {
        let (app, manifest) = (&site.app, site.manifest());
        let (check, title) = (format!("{} bridge", manifest.name), &manifest.title);
        let port = Port::new(app.module.clone(), number, self.paths.token());
        if !port.is_taken().await {
            match Running::find(manifest, self.paths) {
                Some(open) => report.note(&check, format!(
                    "{title} is running (process {}) with no bridge on port {number}; restart it",
                    open.pid
                )),
                None if manifest.launch.is_some() => report.add(
                    &check,
                    Status::Note,
                    format!("not running; port {number} is free"),
                    &format!("libremodular-launch {}", manifest.name),
                ),
                None => report.note(&check, format!("not running; port {number} is free")),
            }
            return false;
        }
        match port.versions(PATIENCE).await {
            Ok(versions) => {
                let running = versions.application.unwrap_or_default();
                report.ok(
                    &check,
                    format!("{title} {running} answers on port {number}"),
                );
                if versions.bridge.as_deref() != Some(crate::VERSION) {
                    report.note(
                        &check,
                        format!("it is of another version than the hub; restart {title}"),
                    );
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

fn roots(site: &Site, report: &mut Report) {
    let Roots { read, write } = &site.app.roots;
    let all = read.iter().map(|root| (root, false));
    for (root, is_write) in all.chain(write.iter().map(|root| (root, true))) {
        let mut one = Roots::default();
        let list = if is_write {
            &mut one.write
        } else {
            &mut one.read
        };
        list.push(root.clone());
        let flag = if is_write { " --write" } else { "" };
        let command = format!("libremodular-mcp allow {}{flag} --remove", shell_word(root));
        match site.check_confinement(&one) {
            Err(failure) => report.fail("allowed folders", failure.message(), &command),
            Ok(()) if root.exists() || root.starts_with(&site.paths.data) => {}
            Ok(()) => {
                let message = format!("{} does not exist", root.display());
                report.add("allowed folders", Status::Note, message, &command);
            }
        }
    }
}

fn setup(app: &App) -> String {
    format!(
        "libremodular-mcp setup --yes --no-clients --app {}",
        app.name
    )
}
