use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::environment::Environment;
use crate::cli::terminal::say;
use crate::package::{self, Bundle, COMPONENT, MANIFEST, Manifest};

/// Start a module of your own, in a new folder
#[derive(clap::Args)]
#[command(after_help = "\
With --kind alone, the module has a ready-made component and needs no compiler. With --lang, or \
with neither, it has the source of one.

Example:
  libremodular-mcp module new demo --kind command
  libremodular-mcp module check demo
  libremodular-mcp module add demo")]
pub struct New {
    /// The name of the module, of its target and of the folder
    name: String,
    /// How it reaches its application [default: bridge]
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,
    /// The language of a component of your own [default without --kind: rust]
    #[arg(long, ignore_case = true)]
    lang: Option<Language>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// An application that has Python inside
    Bridge,
    /// A command-line tool or an interpreter
    Command,
    /// A running application that takes JSON lines on a Unix socket
    Socket,
}

impl Kind {
    /// Its folder among the templates.
    fn template(self) -> &'static str {
        match self {
            Self::Bridge => "bridge",
            Self::Command => "command",
            Self::Socket => "socket",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    C,
}

impl Language {
    /// Its folder among the templates, and its main source file.
    fn template(self) -> (&'static str, &'static str) {
        match self {
            Self::Rust => ("rust", "src/lib.rs"),
            Self::Python => ("python", "module.py"),
            Self::Js => ("js", "module.js"),
            Self::C => ("c", "module.c"),
        }
    }
}

impl New {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let (name, kind) = (&self.name, self.kind.unwrap_or(Kind::Bridge));
        let language = self.lang.or(self.kind.is_none().then_some(Language::Rust));
        package::check_name(name)?;
        ensure!(
            kind == Kind::Bridge || language.is_none_or(|it| it == Language::Rust),
            "this kind has source in Rust only; use --lang rust, or no --lang for a ready-made component"
        );
        ensure!(
            Path::new(name).symlink_metadata().is_err(),
            "./{name} exists; choose another name"
        );
        // Written under another name first, so that a failure leaves no half of a module.
        let draft = tempfile::tempdir_in(".").context("cannot write in this folder")?;
        let source = language.map_or("", |it| it.template().1);
        for (path, bytes) in files(environment.bundle, kind, language) {
            let bytes = match path {
                COMPONENT => bytes.to_vec(),
                _ => {
                    let text = str::from_utf8(bytes)?.replace("@NAME@", name);
                    text.replace("@SOURCE@", source).into_bytes()
                }
            };
            if path == MANIFEST {
                let (catalog, manifest) = (environment.catalog()?, Manifest::parse(&bytes)?);
                catalog.check_free(&manifest)?;
                catalog.check_admissible(&manifest)?;
            }
            write(draft.path(), path, &bytes).with_context(|| format!("cannot write {path}"))?;
        }
        fs::rename(draft.path(), name).with_context(|| format!("cannot create ./{name}"))?;
        let build = language.map_or(String::new(), |_| format!("{name}/build && "));
        say(format!(
            "created {name}/\nNext: read {name}/README.md, and run: {build}libremodular-mcp module check {name}{}",
            if kind == Kind::Socket {
                " --socket PATH"
            } else {
                ""
            }
        ))
    }
}

/// By their paths in the new folder. A later template's file replaces an earlier one's.
fn files(
    bundle: &Bundle,
    kind: Kind,
    language: Option<Language>,
) -> BTreeMap<&'static str, &'static [u8]> {
    let of = |template: &'static str| {
        let all = bundle.templates.iter();
        all.filter_map(move |(path, bytes)| {
            Some((path.strip_prefix(template)?.strip_prefix('/')?, *bytes))
        })
    };
    // A kind's crate builds its ready-made component, and only in this repository.
    let own = of(kind.template()).filter(|(path, _)| *path != "Cargo.toml");
    match language {
        None => own.filter(|(path, _)| !path.starts_with("src/")).collect(),
        Some(language) => {
            let own = own.filter(|(path, _)| *path != COMPONENT);
            of("common")
                .chain(of(language.template().0))
                .chain(own)
                .collect()
        }
    }
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    // Under its real name, the template would apply to this repository.
    let path = folder.join(name.replace("gitignore", ".gitignore"));
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    libremodular_sys::folders::create_file(&path, bytes.starts_with(b"#!/"))?.write_all(bytes)
}
