//! All that a manifest asks for, in plain words.
//!
//! Each right is one line that stands by itself, so that an update is a difference of lines.

use serde::Serialize;

use crate::package::desktop::Step;
use crate::package::manifest::{Capability, Environment, Program, Recipe};
use crate::package::{Manifest, Signature};
use crate::text::one_line;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Usage,
    Scripts,
    Programs,
    Operations,
    Connection,
    Launch,
    Addon,
    Folders,
    Limits,
}

#[derive(PartialEq, Serialize)]
pub struct Right {
    pub topic: Topic,
    pub text: String,
}

impl Topic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Usage => "It tells the model",
            Self::Scripts => "Scripts",
            Self::Programs => "It starts programs, confined to its folders and with no network",
            Self::Operations => "It asks its bridge for",
            Self::Connection => {
                "NOT CONFINED: a bridge loaded into your own application runs with your rights"
            }
            Self::Launch => {
                "NOT CONFINED: libremodular-launch starts these, with a window and with your rights"
            }
            Self::Addon => {
                "NOT CONFINED: setup installs this add-on, which then runs with your rights"
            }
            Self::Folders => "Folders",
            Self::Limits => "Limits",
        }
    }
}

#[derive(Default)]
pub struct Rights(pub Vec<Right>);

impl Rights {
    pub fn of(manifest: &Manifest) -> Self {
        let mut rights = Self::default();
        rights.scripts(manifest);
        for (name, program) in &manifest.programs {
            rights.program(name, program);
        }
        for (name, recipe) in &manifest.recipes {
            rights.recipe(name, recipe);
        }
        for (name, signature) in &manifest.operations {
            rights.add(Topic::Operations, format!("`{name}`{}", typed(signature)));
        }
        if !manifest.run_options.0.is_empty() {
            let options = typed(&manifest.run_options);
            rights.add(Topic::Operations, format!("scripts to be run{options}"));
        }
        rights.desktop(manifest);
        rights.0.sort_by_key(|right| right.topic);
        rights
    }

    /// Whatever the manifest put in `text`, it stays one line.
    pub fn add(&mut self, topic: Topic, text: impl AsRef<str>) {
        let text = one_line(text.as_ref());
        self.0.push(Right { topic, text });
    }

    fn scripts(&mut self, manifest: &Manifest) {
        for target in &manifest.targets {
            let usage = target.usage.replace("\r\n", "\n");
            self.add(Topic::Usage, format!("`{}`: {}", target.name, usage.trim()));
        }
        let guard = if manifest.is_python() {
            "the guard reads each one first"
        } else {
            "the Python guard does not apply, so they run only confined"
        };
        self.add(
            Topic::Scripts,
            format!("are {}; {guard}", manifest.language),
        );
        for (index, mode) in manifest.modes.iter().enumerate() {
            let default = if index == 0 { " (the default)" } else { "" };
            let names: Vec<_> = [&mode.name]
                .into_iter()
                .chain(&mode.aliases)
                .cloned()
                .collect();
            let place = match mode.capability {
                Capability::Launcher => "in a confined program",
                Capability::Socket => "in your own application, with your rights",
            };
            let names = names.join("` or `");
            self.add(
                Topic::Scripts,
                format!("in mode `{names}`{default} run {place}"),
            );
        }
        let rules = &manifest.guard;
        let writes = rules.writes.iter().map(|rule| rule.function.clone());
        for (kind, names) in [
            ("deleting files", &rules.deletes),
            ("starting programs", &rules.launches),
            ("using the network", &rules.network),
            ("bypassing it", &rules.bypasses),
            ("writing files", &writes.collect()),
        ] {
            if !names.is_empty() {
                let names = names.join(", ");
                self.add(
                    Topic::Scripts,
                    format!("the guard also counts as {kind}: {names}"),
                );
            }
        }
    }

    fn program(&mut self, name: &str, program: &Program) {
        let mut add = |text: String| self.add(Topic::Programs, format!("program `{name}` {text}"));
        add(format!(
            "is the first found of: {}",
            program.names.join(", ")
        ));
        for (purpose, arguments) in [
            ("for its version", &program.version),
            ("as a test", &program.check),
        ] {
            if let Some(arguments) = arguments {
                add(format!(
                    "is run {purpose}: {}",
                    command(&program.env, name, arguments)
                ));
            }
        }
        if program.user_fonts {
            add("may read your fonts in ~/.fonts and ~/.local/share/fonts".into());
        }
        if program.inert_sockets {
            add("may make Unix sockets, which nothing can connect to".into());
        }
        if let Some(advice) = &program.install {
            add(format!("when missing, has you advised: {advice}"));
        }
    }

    fn recipe(&mut self, name: &str, recipe: &Recipe) {
        let mut add = |text: String| self.add(Topic::Programs, format!("recipe `{name}` {text}"));
        add(format!(
            "runs: {}",
            command(&recipe.env, &recipe.program, &recipe.args)
        ));
        if recipe.bridge {
            add("runs scripts through the package's bridge".into());
        }
        if recipe.script_on_stdin {
            add("is sent the script on standard input".into());
        }
        if let Some(operation) = &recipe.checkpoint {
            add(format!("saves its documents with `{operation}`"));
        }
        for (path, source) in &recipe.profile_files {
            add(format!("gets {source} as {path} in its private profile"));
        }
        for line in recipe.lines.values() {
            add(format!(
                "may be sent the line {}{}",
                word(&line.text),
                typed(&line.arguments)
            ));
        }
    }

    fn desktop(&mut self, manifest: &Manifest) {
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
        for it in manifest.addon.iter().flat_map(|addon| &addon.lines) {
            let text = format!("adds to {} the line: {}", it.path, it.line);
            self.add(Topic::Addon, text);
            let text = format!("starts {}, if missing, as: {}", it.path, it.empty);
            self.add(Topic::Addon, text);
        }
        for it in manifest.addon.iter().flat_map(|addon| &addon.settings) {
            let text = format!(
                "sets {}={} under [{}] in {}",
                it.key, it.value, it.section, it.path
            );
            self.add(Topic::Addon, text);
        }
    }
}

fn command(env: &Environment, program: &str, arguments: &[String]) -> String {
    let variables = env
        .iter()
        .map(|(key, value)| format!("{key}={}", word(value)));
    let words = variables.chain([program.to_owned()]);
    let words: Vec<_> = words.chain(arguments.iter().map(|it| word(it))).collect();
    words.join(" ")
}

/// Quoted unless it is plainly one word, so that where an argument ends is never in doubt.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=./:,{}".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("{text:?}")
    }
}

fn typed(signature: &Signature) -> String {
    let arguments = signature.0.iter();
    let arguments: Vec<_> = arguments
        .map(|(name, kind)| format!("{name} ({kind})"))
        .collect();
    if arguments.is_empty() {
        String::new()
    } else {
        format!(" with {}", arguments.join(", "))
    }
}
