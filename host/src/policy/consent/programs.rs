//! What the hub starts for the model, confined.

use super::{Consent, Topic, command, typed, word};
use crate::package::manifest::{Program, Recipe};

impl Consent {
    pub(super) fn program(&mut self, name: &str, program: &Program) {
        let mut add = |text: String| self.add(Topic::Programs, format!("program `{name}` {text}"));
        let names = program.names.join(", ");
        add(format!("is the first found of: {names}"));
        for (purpose, arguments) in [
            ("for its version", &program.version),
            ("as a test", &program.check),
        ] {
            if let Some(arguments) = arguments {
                let command = command(&program.env, name, arguments);
                add(format!("is run {purpose}: {command}"));
            }
        }
        if let Some(version) = &program.oldest_version {
            add(format!("must be version {version} or later"));
        }
        if program.user_fonts {
            add("may read your fonts in ~/.fonts and ~/.local/share/fonts".into());
        }
        if program.inert_sockets {
            add("may make Unix sockets, which nothing can connect to".into());
        }
        if let Some(advice) = program.install_command() {
            add(format!("when missing, has you advised: {advice}"));
        }
    }

    pub(super) fn recipe(&mut self, name: &str, recipe: &Recipe) {
        let mut add = |text: String| self.add(Topic::Programs, format!("recipe `{name}` {text}"));
        let command = command(&recipe.env, &recipe.program, &recipe.args);
        add(format!("runs: {command}{}", typed(&recipe.arguments)));
        if recipe.bridge {
            add("runs scripts through the package's bridge".into());
        }
        if recipe.script_on_stdin {
            add("is sent the script on standard input".into());
        }
        if let Some(file) = &recipe.script_file {
            add(format!("gets the script as {file} in its private profile"));
        }
        if let Some(line) = &recipe.session {
            add(format!(
                "stays running, and for each script is sent the line {}",
                word(line)
            ));
        }
        if let Some(operation) = &recipe.checkpoint {
            add(format!("saves its documents with `{operation}`"));
        }
        for (path, source) in &recipe.profile_files {
            add(format!("gets {source} as {path} in its private profile"));
        }
        for line in recipe.lines.values() {
            let (text, arguments) = (word(&line.text), typed(&line.arguments));
            add(format!("may be sent the line {text}{arguments}"));
        }
    }
}
