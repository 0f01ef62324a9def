//! The MCP clients that `setup` knows.

use serde_json::{Value, json};

use super::client_places::Base::{Home, Settings, StorePackage, Variable, Xdg};
use super::client_places::{LINUX, MACOS, Place, WINDOWS};
use crate::config::document::Syntax;

/// By default a call may wait five minutes for a person, then for a start, and run five more.
const LONGEST_CALL_S: u32 = 900;

#[derive(Clone)]
pub struct Client {
    /// On the command line, and in the record of `setup`.
    pub name: &'static str,
    pub title: &'static str,
    /// On PATH, it shows a client that has never run.
    pub(super) program: Option<&'static str>,
    /// The last is the usual one, and every system has one.
    pub(super) places: &'static [Place],
    pub(super) syntax: Syntax,
    /// The table that holds its servers.
    pub(super) section: &'static str,
    /// The entry's `type`, if it has one.
    pub(super) kind: Option<&'static str>,
    /// The key for the arguments. Without one, `command` is a list that holds them too.
    pub(super) arguments: Option<&'static str>,
    pub(super) variables: &'static str,
    /// Keys that the entry needs, with values that the user may change.
    pub(super) defaults: fn() -> Value,
}

/// What most clients take.
pub const USUAL: Client = Client {
    name: "",
    title: "",
    program: None,
    places: &[Home.has("", "")],
    syntax: Syntax::Json,
    section: "mcpServers",
    kind: None,
    arguments: Some("args"),
    variables: "env",
    defaults: || json!({}),
};

const CLAUDE_DESKTOP: &str = "Claude/claude_desktop_config.json";

pub static CLIENTS: [Client; 13] = [
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        program: Some("claude-desktop"),
        // The Store's build reads the usual file for as long as it has none of its own.
        places: &[
            StorePackage("Claude_")
                .has("Claude", CLAUDE_DESKTOP)
                .on(WINDOWS),
            Settings.has("Claude", CLAUDE_DESKTOP),
        ],
        ..USUAL
    },
    Client {
        name: "claude-code",
        title: "Claude Code",
        program: Some("claude"),
        places: &[
            Variable("CLAUDE_CONFIG_DIR").has("", ".claude.json"),
            Home.has(".claude", ".claude.json"),
        ],
        kind: Some("stdio"),
        ..USUAL
    },
    Client {
        name: "cursor",
        title: "Cursor",
        program: Some("cursor"),
        places: &[Home.has(".cursor", ".cursor/mcp.json")],
        ..USUAL
    },
    Client {
        name: "vscode",
        title: "VS Code",
        program: Some("code"),
        places: &[Settings.has("Code", "Code/User/mcp.json")],
        section: "servers",
        kind: Some("stdio"),
        ..USUAL
    },
    Client {
        name: "codex",
        title: "Codex",
        program: Some("codex"),
        places: &[
            Variable("CODEX_HOME").has("", "config.toml"),
            Home.has(".codex", ".codex/config.toml"),
        ],
        syntax: Syntax::Toml,
        section: "mcp_servers",
        defaults: || json!({ "tool_timeout_sec": LONGEST_CALL_S }),
        ..USUAL
    },
    Client {
        name: "gemini",
        title: "Gemini CLI",
        program: Some("gemini"),
        places: &[
            Variable("GEMINI_CLI_HOME").has(".gemini", ".gemini/settings.json"),
            Home.has(".gemini", ".gemini/settings.json"),
        ],
        ..USUAL
    },
    Client {
        name: "copilot",
        title: "Copilot CLI",
        program: Some("copilot"),
        places: &[
            Variable("COPILOT_HOME").has("", "mcp-config.json"),
            Home.has(".copilot", ".copilot/mcp-config.json"),
        ],
        kind: Some("local"),
        defaults: || json!({ "tools": ["*"] }),
        ..USUAL
    },
    Client {
        name: "lm-studio",
        title: "LM Studio",
        program: Some("lms"),
        places: &[Home.has(".lmstudio", ".lmstudio/mcp.json")],
        ..USUAL
    },
    Client {
        name: "windsurf",
        title: "Windsurf",
        program: Some("windsurf"),
        places: &[Home.has(".codeium/windsurf", ".codeium/windsurf/mcp_config.json")],
        ..USUAL
    },
    Client {
        name: "antigravity",
        title: "Antigravity",
        program: Some("antigravity"),
        places: &[Home.has(".gemini/config", ".gemini/config/mcp_config.json")],
        ..USUAL
    },
    Client {
        name: "kiro",
        title: "Kiro",
        program: Some("kiro"),
        places: &[Home.has(".kiro", ".kiro/settings/mcp.json")],
        ..USUAL
    },
    Client {
        name: "opencode",
        title: "opencode",
        program: Some("opencode"),
        places: &[
            Xdg.has("opencode", "opencode/opencode.jsonc"),
            Xdg.has("opencode", "opencode/opencode.json"),
        ],
        section: "mcp",
        kind: Some("local"),
        arguments: None,
        variables: "environment",
        ..USUAL
    },
    Client {
        name: "zed",
        title: "Zed",
        // ZFS has a program of that name too.
        program: None,
        places: &[
            Settings.has("Zed", "Zed/settings.json").on(WINDOWS),
            Home.has(".config/zed", ".config/zed/settings.json")
                .on(MACOS),
            Xdg.has("zed", "zed/settings.json").on(LINUX),
        ],
        section: "context_servers",
        ..USUAL
    },
];

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::super::client_places::User;
    use super::*;

    /// The client's file from the home folder, in which `variables` name folders too.
    fn file(name: &str, system: &str, home: &Path, variables: &[&str]) -> String {
        let variable = |name: &str| variables.contains(&name).then(|| home.join(name));
        let user = User {
            system,
            home,
            variable: &variable,
        };
        let client = CLIENTS.iter().find(|it| it.name == name).unwrap();
        let file = user.choose(client.places).file;
        let names = file.strip_prefix(home).unwrap().iter();
        Vec::from_iter(names.map(|it| it.to_string_lossy())).join("/")
    }

    #[test]
    fn each_system_has_its_places() {
        let home = tempfile::tempdir().unwrap();
        let differing = [
            (
                "claude-desktop",
                ".config/Claude APPDATA/Claude Library/Application_Support/Claude",
            ),
            (
                "vscode",
                ".config/Code/User APPDATA/Code/User Library/Application_Support/Code/User",
            ),
            ("zed", ".config/zed APPDATA/Zed .config/zed"),
        ];
        for name in CLIENTS.iter().map(|it| it.name) {
            let files = [LINUX, WINDOWS, MACOS].map(|it| file(name, it, home.path(), &["APPDATA"]));
            let folders = files
                .iter()
                .map(|it| it.rsplit_once('/').unwrap_or_default().0);
            let folders = Vec::from_iter(folders.map(|it| it.replace(' ', "_"))).join(" ");
            match differing.iter().find(|it| it.0 == name) {
                Some((_, expected)) => assert_eq!(folders, *expected),
                None => assert!(files.iter().all(|it| *it == files[0]), "{name}"),
            }
        }
    }

    #[test]
    fn the_stores_build_gets_its_own_file_unless_that_would_hide_the_usual_one() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let chosen = || file("claude-desktop", WINDOWS, home, &[]);
        let usual = format!("AppData/Roaming/{CLAUDE_DESKTOP}");
        let own = format!("AppData/Local/Packages/Claude_a1/LocalCache/Roaming/{CLAUDE_DESKTOP}");
        assert_eq!(chosen(), usual);
        for path in [&own, &usual] {
            fs::create_dir_all(home.join(path).parent().unwrap()).unwrap();
            assert_eq!(chosen(), *path);
        }
        for path in [&usual, &own] {
            fs::write(home.join(path), "{}").unwrap();
            assert_eq!(chosen(), *path);
        }
    }
}
