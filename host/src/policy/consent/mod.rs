//! All that a module may do, in plain words, for the operator to agree to.
//!
//! Each right is one line that stands by itself, so that an update is a difference of lines.

mod desktop;
mod folders;
mod programs;
mod protocol;

use serde::Serialize;

use crate::package::manifest::{Capability, Environment};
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
    Protocol,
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
            Self::Protocol => {
                "NOT CONFINED: it sends commands to your own application, which has your rights"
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
pub struct Consent(pub Vec<Right>);

impl Consent {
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
        rights.connection(manifest);
        manifest.protocol.iter().for_each(|it| rights.protocol(it));
        manifest.launch.iter().for_each(|it| rights.launch(it));
        manifest.addon.iter().for_each(|it| rights.addon(it));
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
        } else if manifest.protocol.is_some() {
            "the Python guard does not apply"
        } else {
            "the Python guard does not apply, so they run only confined"
        };
        let mut add = |text: String| self.add(Topic::Scripts, text);
        add(format!("are {}; {guard}", manifest.language));
        for (index, mode) in manifest.modes.iter().enumerate() {
            let default = if index == 0 { " (the default)" } else { "" };
            let mut names = mode.aliases.clone();
            names.insert(0, mode.name.clone());
            let place = match mode.capability {
                Capability::Launcher => "in a confined program",
                Capability::Socket | Capability::Endpoint => {
                    "in your own application, with your rights"
                }
            };
            let names = names.join("` or `");
            add(format!("in mode `{names}`{default} run {place}"));
        }
        for target in manifest.targets.iter().filter(|it| !it.honours.is_empty()) {
            let names = Vec::from_iter(target.honours.iter().map(|it| it.name())).join(", ");
            add(format!("and looks in `{}` take: {names}", target.name));
            for (set, views) in &target.view_sets {
                add(format!(
                    "and looks there show `{set}` as: {}",
                    views.join(", ")
                ));
            }
        }
        if !manifest.temporary_files.is_empty() {
            let patterns = manifest.temporary_files.join(", ");
            add(format!(
                "that are cut off have the hub move aside new files named: {patterns}"
            ));
        }
        if let Some(name) = &manifest.working_file {
            add(format!(
                "edit {name}, or the hub's copy of a file that it writes back within write roots"
            ));
        }
        if let Some(script) = &manifest.trial_script {
            let script = word(script);
            add(format!("include this one, which `doctor` tries: {script}"));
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
                add(format!("the guard also counts as {kind}: {names}"));
            }
        }
    }
}

fn command(env: &Environment, program: &str, arguments: &[String]) -> String {
    let mut words = Vec::from_iter(env.iter().map(|(key, it)| format!("{key}={}", word(it))));
    words.push(program.to_owned());
    words.extend(arguments.iter().map(|it| word(it)));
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
    let described = |(name, kind)| format!("{name} ({kind})");
    let arguments: Vec<_> = signature.0.iter().map(described).collect();
    if arguments.is_empty() {
        String::new()
    } else {
        format!(" with {}", arguments.join(", "))
    }
}
