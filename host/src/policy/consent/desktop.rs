//! What reaches the user's own application, where nothing is confined.

use super::{Consent, Topic, command, word};
use crate::package::Manifest;
use crate::package::desktop::{Addon, Launch, Step};

impl Consent {
    pub(super) fn connection(&mut self, manifest: &Manifest) {
        let mut add = |text: String| self.add(Topic::Connection, text);
        if let Some(port) = manifest.port() {
            let (key, port) = (&port.key, port.default);
            add(format!(
                "the hub connects to 127.0.0.1:{port}, or to the `{key}` that you set"
            ));
            add("the bridge's code is the module's own, and no guard reads it".into());
            add(format!(
                "your application may also be a Flatpak, Snap or AppImage called {}",
                manifest.name
            ));
        }
        let version = manifest.main_program().and_then(|it| it.1.version.as_ref());
        if let Some(arguments) = version.filter(|_| manifest.needs_version()) {
            let command = command(&Default::default(), &manifest.name, arguments);
            add(format!(
                "setup, doctor and libremodular-launch run that with your rights: {command}"
            ));
        }
        for (key, setting) in &manifest.settings {
            let port = setting.default;
            add(format!(
                "the bridge is told port {port}, or the `{key}` that you set"
            ));
        }
    }

    pub(super) fn launch(&mut self, launch: &Launch) {
        let mut add = |text: String| self.add(Topic::Launch, text);
        for name in &launch.processes {
            add(format!("first looks for a running {}", word(name)));
        }
        let shown = |step: &Step| command(&step.env, &step.program, &step.args);
        for (number, step) in (1..).zip(&launch.steps) {
            add(format!("step {number}: {}", shown(step)));
            if let Some(other) = &step.background {
                add(format!("step {number} with --background: {}", shown(other)));
            }
        }
    }

    pub(super) fn addon(&mut self, addon: &Addon) {
        let mut add = |text: String| self.add(Topic::Addon, text);
        add("gives a Flatpak or Snap a copy of the token".into());
        for file in &addon.files {
            let kind = if file.executable { "program" } else { "file" };
            let (path, source) = (&file.path, &file.source);
            add(format!("writes the {kind} {path} from {source}"));
        }
        for it in &addon.settings {
            let (key, value, section, path) = (&it.key, &it.value, &it.section, &it.path);
            add(format!("sets {key}={value} under [{section}] in {path}"));
        }
        for it in &addon.lines {
            let (line, before, empty) = (word(&it.line), word(&it.before), word(&it.empty));
            add(format!(
                "puts the line {line} before {before} in {}, which if missing starts as {empty}",
                it.path
            ));
        }
    }
}
