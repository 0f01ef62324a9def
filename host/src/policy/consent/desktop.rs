//! What reaches the user's own application, where nothing is confined.

use super::{Consent, Topic, command, word};
use crate::package::Manifest;
use crate::package::desktop::Step;

impl Consent {
    pub(super) fn desktop(&mut self, manifest: &Manifest) {
        if let Some(port) = manifest.port() {
            let (key, port) = (&port.key, port.default);
            let text =
                format!("the hub connects to 127.0.0.1:{port}, or to the `{key}` that you set");
            self.add(Topic::Connection, text);
            let text = "the bridge's code is the module's own, and no guard reads it";
            self.add(Topic::Connection, text);
        }
        for (key, setting) in &manifest.settings {
            let text = format!(
                "the bridge is told port {}, or the `{key}` that you set",
                setting.default
            );
            self.add(Topic::Connection, text);
        }
        for name in manifest.launch.iter().flat_map(|launch| &launch.processes) {
            self.add(
                Topic::Launch,
                format!("first looks for a running {}", word(name)),
            );
        }
        let shown = |step: &Step| command(&step.env, &step.program, &step.args);
        let steps = manifest.launch.iter().flat_map(|launch| &launch.steps);
        for (number, step) in (1..).zip(steps) {
            self.add(Topic::Launch, format!("step {number}: {}", shown(step)));
            if let Some(other) = &step.background {
                self.add(
                    Topic::Launch,
                    format!("step {number} with --background: {}", shown(other)),
                );
            }
        }
        for file in manifest.addon.iter().flat_map(|addon| &addon.files) {
            let kind = if file.executable { "program" } else { "file" };
            self.add(
                Topic::Addon,
                format!("writes the {kind} {} from {}", file.path, file.source),
            );
        }
        for it in manifest.addon.iter().flat_map(|addon| &addon.settings) {
            let text = format!(
                "sets {}={} under [{}] in {}",
                it.key, it.value, it.section, it.path
            );
            self.add(Topic::Addon, text);
        }
        for it in manifest.addon.iter().flat_map(|addon| &addon.lines) {
            let (line, before, empty) = (word(&it.line), word(&it.before), word(&it.empty));
            let text = format!(
                "puts the line {line} before {before} in {}, which if missing starts as {empty}",
                it.path
            );
            self.add(Topic::Addon, text);
        }
    }
}
